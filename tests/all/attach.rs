//! `attach`, through a real PTY.

use crate::rig::*;
use teamctl::model::Colour;

#[test]
fn attach_passes_on_colour_wide_text_paste_shift_enter_and_size() {
    let rig = Rig::started(SOLO);
    let tty = rig.attach("pm");
    tty.press("日本語");
    tty.shows("❯\u{a0}日本語");
    tty.until(|_| tty.frame().cursor.0 == 8);
    let frame = tty.frame();
    assert!(frame.rows.iter().flat_map(|(_, row)| row).any(|(look, _)| look.fg != Colour::Default));
    assert!(frame.modes.private.contains(&2004) && frame.modes.private.contains(&1006) && frame.modes.keyboard != 0);

    tty.press("\x1b[13;2u");
    tty.press("\x1b[200~pasted\x1b[201~");
    tty.shows("pasted");
    let second = rig.terminal(&["attach", "pm"], Size { columns: 70, rows: 20 });
    let rule = |columns| move |screen: &str| screen.lines().any(|line| line == "─".repeat(columns));
    has(&second.until(rule(70)), &["pasted"]);
    tty.until(rule(70));
    second.terminal.resize(Size { columns: 90, rows: 30 });
    second.until(rule(90));
    second.press("\r");
    rig.hears("pm", "日本語\npasted");
    tty.shows("Nothing more for now.");

    rig.act("pm", [Step::say(&(0..99).map(|n| format!("line {n}.\n\n")).collect::<String>()).and(rig.glance())]);
    lacks(&second.shows("line 98."), &["line 70."]);
    second.insist(&"\x1b[<64;5;5M".repeat(5), |screen| !screen.contains("line 98."));
}

#[test]
fn the_terminal_is_restored_however_attach_ends() {
    let rig = Rig::started(SOLO);
    rig.run(&["attach", "pm"]).ends(2, &["needs a terminal"]);
    for key in ["\x1c", "\x1b[92;5u"] {
        let tty = rig.attach("pm");
        tty.press(key);
        assert_eq!(tty.exit(), Some(0));
        tty.is_restored();
    }
    let tty = rig.attach("pm");
    signal(tty.pid, rustix::process::Signal::TERM);
    assert_eq!(tty.exit(), None);
    tty.is_restored();

    let mut shell = rig.command("sh");
    shell.args(["-c", "before=$(stty -g); \"$0\" attach pm; [ \"$(stty -g)\" = \"$before\" ]", TEAMCTL]);
    let tty = Tty::of(shell, Size::default());
    tty.shows("❯");
    assert_eq!(rig.agent("pm").restarts, 0);
    rig.ok(&["down"]);
    assert_eq!(tty.exit(), Some(0));
    tty.is_restored();
}
