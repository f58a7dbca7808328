//! The figures in docs/performance.md. `cargo bench -- NAME` runs one part: job, start, peers, terminal, scale, work,
//! worktrees or web.
//!
//! hcom and tmux are measured too if they are on PATH. Memory and wake-ups are read from /proc, so only on Linux.

mod job;
mod measure;
mod peers;
#[allow(dead_code, unused_imports, reason = "the tests use the rest of it")]
#[path = "../../tests/all/rig/mod.rs"]
mod rig;
mod scale;
mod systems;
mod terminal;
mod web;
mod work;
mod worktrees;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts: [(&str, fn()); 8] = [
        ("job", job::run),
        ("start", peers::start),
        ("peers", peers::running),
        ("terminal", terminal::run),
        ("scale", scale::run),
        ("work", work::run),
        ("worktrees", worktrees::run),
        ("web", web::run),
    ];
    for (name, part) in
        parts.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}\n");
        part();
    }
}
