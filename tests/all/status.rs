//! `status`, `peek` and `log`.

use crate::rig::{AgentState::*, *};
use unicode_width::UnicodeWidthStr;

#[test]
fn status_follows_turns_dialogs_escape_errors_and_exits() {
    let rig = Rig::started(PAIR);
    assert_eq!(rig.agent("fe").state, Idle);
    let gate = rig.busy("fe", Step::bash("npm test").using(410_000));
    rig.until_state("fe", Working);
    gate.open();
    rig.until_state("fe", Blocked);
    assert_eq!(rig.status().needs_user, ["fe: approve Bash: npm test"]);
    has(&rig.ok(&["status"]), &["teamctl attach fe"]);

    let tty = rig.attach("fe");
    tty.shows("Do you want to proceed?");
    has(&rig.ok(&["peek", "FE"]), &["Do you want to proceed?"]);
    tty.insist("\x1b[27u", |screen| !screen.contains("Do you want to proceed?"));
    let fe = rig.until_agent("fe", |fe| fe.state == Idle && fe.context_percent > Some(40));
    assert!(fe.cost_usd > 1.0 && rig.status().needs_user.is_empty());

    for (code, state) in [(500, Error), (429, Limited)] {
        rig.model.script("fe", [Step::fail(code)]);
        rig.poke("fe");
        has(&rig.until_state("fe", state).detail, &[&code.to_string()]);
    }
    rig.poke("fe");
    rig.until_idle("fe");

    tty.press("/exit");
    tty.shows("❯\u{a0}/exit");
    tty.press("\r");
    assert_eq!(rig.until_state("fe", Stopped).pid, None);
    assert_eq!(tty.exit(), Some(0));
    has(&tty.terminal.text(), &["teamctl restart fe"]);
    assert_eq!(rig.agent("pm").state, Idle);
}

#[test]
fn the_users_own_hooks_and_status_line_keep_working() {
    let rig = Rig::new(SOLO);
    let hook = json!([{"hooks": [{"type": "command", "command": "echo my own hook"}]}]);
    let line = json!({"type": "command", "command": "grep -q total_cost_usd && echo my own line"});
    rig.write(".claude/settings.json", &json!({"hooks": {"UserPromptSubmit": hook}, "statusLine": line}).to_string());
    rig.up();
    has(&rig.poke("pm").new, &["my own hook", "Briefing"]);
    rig.attach("pm").shows("my own line");
    rig.until_agent("pm", |pm| pm.cost_usd > 0.0);
}

#[test]
fn japanese_titles_line_up() {
    let rig = Rig::new("[roles.pm]\ntitle = \"進行役\"\n[roles.\"設計\"]\ntitle = \"デザイナー\"\n[roles.fe]");
    let status = rig.ok(&["status"]);
    let columns: Vec<_> = status.lines().filter_map(|line| Some(line.split_once("stopped")?.0.width())).collect();
    assert_eq!(columns, [columns[0]; 3], "{status}");
}

#[test]
fn log_follows_until_the_team_stops() {
    let rig = Rig::started(PAIR);
    rig.ok(&["send", "fe", "earlier", "--fyi"]);
    let tty = rig.terminal(&["log", "-f", "fe"], Size::default());
    tty.shows("user → fe: earlier");
    rig.ok(&["send", "pm", "for another", "--fyi"]);
    rig.ok(&["send", "fe", "later \x1b[2J", "--wait"]);
    lacks(&tty.shows("user → fe: later [2J"), &["for another"]);
    rig.ok(&["down"]);
    assert_eq!(tty.exit(), Some(0));
    has(&tty.terminal.text(), &["earlier", "fe: stopped"]);
}
