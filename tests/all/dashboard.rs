//! The dashboard, through a real PTY. Each view has a snapshot in `src/dashboard`.

use crate::rig::*;

#[test]
fn up_opens_the_dashboard_where_a_dialog_is_answered_and_the_team_is_steered() {
    let rig = Rig::new(PAIR);
    rig.model.script("fe", [Step::bash("touch ../made")]);
    let tty = rig.terminal(&["up", "Paint it"], Size { columns: 80, rows: 24 });
    tty.until(|screen| screen.contains("Goal Paint it") && screen.contains("Nothing more for now."));
    tty.press("jmplease start\r");
    rig.hears("fe", "please start");
    tty.shows("NEEDS YOU  fe: approve Bash");
    tty.press("\r");
    tty.until(|screen| screen.contains("TYPING") && screen.contains("Do you want to proceed?"));
    tty.insist("\r", |screen| !screen.contains("Do you want to proceed?"));
    rig.hears("fe", "Bash completed");
    tty.press("入力\x1b[13;2u\x1b[200~two\x1b[201~");
    tty.shows("two");
    tty.press("\r");
    rig.hears("fe", "入力\ntwo");
    tty.press("\x1c");
    tty.shows("m message");

    rig.ok(&["topic", "open", "Which colour?"]);
    tty.shows("Topics ·1");
    tty.press("dBlue\rCalm\r");
    tty.shows("Decision: Blue. Reason: Calm");
    tty.press("3");
    tty.shows("new [Decision] Blue (Topic 1)");
    tty.press("p");
    rig.until(|status| status.paused);
    tty.press("q");
    assert_eq!(tty.exit(), Some(0));
    assert!(tty.frame().modes == Default::default() && rig.status().running);
    has(&tty.terminal.text(), &["keeps running"]);
}

#[test]
fn it_survives_a_resize_to_nothing_and_the_supervisors_death() {
    let rig = Rig::started(SOLO);
    let tty = rig.terminal(&["dashboard"], Size::default());
    tty.shows("❯");
    tty.terminal.resize(Size { columns: 2, rows: 1 });
    tty.until(|screen| screen == "T…");
    tty.terminal.resize(Size { columns: 250, rows: 70 });
    tty.until(|screen| screen.contains("❯") && screen.contains("Feed ─"));
    rig.kill_supervisor();
    tty.shows("u starts it again");
    tty.press("u");
    tty.until(|screen| screen.contains("running") && screen.contains("❯"));
    signal(tty.pid, rustix::process::Signal::TERM);
    assert_eq!(tty.exit(), None);
    tty.is_restored();
}
