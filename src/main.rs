use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // Claude Code runs these two, and a hook on every tool call, so they do not wait for the argument parser.
    match arguments.get(1).and_then(|verb| verb.to_str()) {
        Some("hook") => teamctl::hook::main(&arguments[2..]),
        Some("mcp") => teamctl::mcp::main(),
        _ => teamctl::cli::main(),
    }
}
