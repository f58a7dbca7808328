//! PTY output and keys. A shell script stands in for the agent that floods or echoes.

use crate::{
    measure::{Samples, row, time},
    rig::{Rig, Size, Tty},
    systems::Hooks,
};
use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

const FLOOD: usize = 64 << 20;

fn floods() -> [(&'static str, String); 2] {
    let line =
        |n: usize| format!("{n:08} Compiling crate-{} with the usual options, 日本語も少し (/src/lib.rs)\r\n", n % 97);
    let redraw = |n: usize| {
        let rows = (1..=40).map(|row| {
            format!(
                "\x1b[{row};1H\x1b[38;5;{}m{:<60}\x1b[1;38;2;10;20;{row}m{n:<50}\x1b[0m",
                (n + row) % 256,
                "text of a row"
            )
        });
        rows.collect::<String>()
    };
    let fill = |piece: &dyn Fn(usize) -> String| (0..FLOOD / piece(0).len()).map(piece).collect();
    [("Plain output", fill(&line)), ("Full-screen redraws", fill(&redraw))]
}

pub fn run() {
    let rig = Rig::new("[roles.pm]\n[roles.fe]\n[roles.other]\nenv = { STAND_IN = \"1\" }");
    // It does as a FIFO in its HOME says, and answers through another when it has.
    let stand_in = "stty raw -echo; cd; while read -r command < orders; do eval \"$command\"; echo > done; done";
    let (real, script) = (rig.claude.clone(), rig.executable("stand-in", stand_in));
    let rig = rig.with_script("2.1.358", &format!("[ -n \"$STAND_IN\" ] && exec {script:?}; exec {real:?} \"$@\""));
    let under_tmux = rig.home.join("under-tmux");
    fs::create_dir(&under_tmux).unwrap();
    for home in [&rig.home, &under_tmux] {
        let mut fifos = rig.command("mkfifo");
        fifos.args(["orders", "done"]).current_dir(home);
        time(fifos, "");
    }
    let order = |command: &str| fs::write(rig.home.join("orders"), format!("{command}\n")).unwrap();
    let pour = |home: &Path| {
        let start = Instant::now();
        fs::write(home.join("orders"), format!("cat {:?}\n", rig.home.join("flood"))).unwrap();
        fs::read(home.join("done")).unwrap();
        start.elapsed()
    };
    let echo = |tty: &Tty| {
        order("printf '\\033[2J\\033[Hecho'; dd bs=1 count=201 2>/dev/null");
        tty.shows("echo");
        let samples = Samples::of(200, |n| {
            std::thread::sleep(Duration::from_millis(20));
            let start = Instant::now();
            tty.press("x");
            tty.until(|screen| screen.matches('x').count() > n);
            start.elapsed()
        });
        tty.press(".");
        fs::read(rig.home.join("done")).unwrap();
        samples
    };

    let tmux = |arguments: &[&str]| {
        let mut tmux = rig.command("tmux");
        tmux.env("HOME", &under_tmux).arg("-S").arg(rig.home.join("tmux")).args(arguments);
        tmux.status().is_ok_and(|status| status.success())
    };
    let direct = Tty::of(rig.command(&script), Size::default());
    let direct_echo = echo(&direct);
    drop(direct);

    rig.run(&["up", "-d", "--trust"]).ends(3, &["other"]);
    row(["", "teamctl", "tmux"].map(String::from));
    row(["---"; 3].map(String::from));
    let has_tmux = tmux(&["-u", "new", "-d", "-x", "120", "-y", "40", script.to_str().unwrap()]);
    let homes = &[&rig.home, &under_tmux][..1 + usize::from(has_tmux)];
    for (name, flood) in floods() {
        fs::write(rig.home.join("flood"), &flood).unwrap();
        // The two take turns, so that noise falls on both alike.
        let mut samples = vec![Samples::default(); homes.len()];
        (0..9).for_each(|_| samples.iter_mut().zip(homes).for_each(|(samples, home)| samples.0.push(pour(home))));
        let rate = |samples: &Samples| format!("{:.0} MB/s", flood.len() as f64 / samples.percentile(50) / 1000.0);
        row([name.to_string()].into_iter().chain(samples.iter().map(rate)));
    }
    tmux(&["kill-server"]);
    let attached = rig.terminal(&["attach", "other"], Size::default());
    println!("\nKey to echo (p50 / p95): {direct_echo} in a PTY of its own, {} through `attach`.", echo(&attached));

    rig.poke("fe");
    let of_fe = Hooks::of_teamctl(&rig);
    order("while :; do cat flood; done");
    let hooks = || Samples::of(1000, |_| of_fe.one_bash_call()).percentile(99);
    let watched = hooks();
    drop(attached);
    println!(
        "Another agent's hooks for one Bash call during a flood (p99): {:.2} ms, and {watched:.2} ms with a viewer attached.",
        hooks()
    );
}
