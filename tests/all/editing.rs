//! Editing the team while it runs, and trusting a team.toml.

use crate::rig::{AgentState::*, *};

#[test]
fn a_changed_role_restarts_after_its_turn_with_the_new_prompt_in_its_next_request() {
    let rig = Rig::started(PAIR);
    let (pm, fe) = (rig.agent("pm"), rig.agent("fe"));
    let gate = rig.busy("fe", Step::say("Finished the old way."));
    rig.write("team.toml", &PAIR.replace("Build with care.", "Build with speed."));
    has(&rig.ok(&["status"]), &["Change pending: `teamctl up` will restart fe"]);
    assert_eq!(rig.ok(&["up", "--dry-run"]), "restart fe\nkeep    pm\n");
    rig.up();
    assert_eq!(rig.agent("fe").pid, fe.pid);
    has(&rig.status().pending.unwrap(), &["end of the turn"]);

    rig.ok(&["send", "fe", "the next thing"]);
    gate.open();
    let next = rig.request("fe", |request| request.index == 1);
    has(&next.system, &["Build with speed."]);
    once(&next.heard, "the next thing");
    has(&next.body.to_string(), &["Finished the old way."]);
    assert_eq!(Some(&next.conversation), fe.session_id.as_ref());
    assert_eq!((rig.agent("pm").pid, rig.status().pending), (pm.pid, None));
}

#[test]
fn an_edited_template_restarts_its_readers_and_a_setting_restarts_nobody() {
    let rig = Rig::new(&format!("[team]\ntemplates = \"mine\"\n{SOLO}"));
    rig.write("mine/prompt.md", "# teamctl agent: {{name}}\nThe first wording.");
    rig.up();
    let before = rig.poke("pm");
    rig.write("mine/prompt.md", &rig.read("mine/prompt.md").replace("first", "second"));
    rig.up();
    rig.until_agent("pm", |pm| pm.restarts == 1);
    let after = rig.poke("pm");
    has(&after.system, &["The second wording."]);
    assert_eq!(after.conversation, before.conversation);

    rig.write("team.toml", &rig.read("team.toml").replace("[team]", "[team]\nbudget_usd = 9"));
    assert_eq!(rig.status().pending.unwrap(), "`teamctl up` will apply budget_usd");
    assert_eq!(rig.ok(&["up", "--dry-run"]), "apply   budget_usd\nkeep    pm\n");
    rig.up();
    assert_eq!((rig.status().budget_usd, rig.agent("pm").restarts), (Some(9.0), 1));
}

#[test]
fn new_roles_start_removed_ones_stop_and_the_rest_hear_of_it() {
    let rig = Rig::started(&format!("[team]\nconstraints = [\"Old\"]\n{PAIR}"));
    rig.ok(&["stop", "fe"]);
    has(&rig.ok(&["task", "assign", "fe", "Left undone"]), &["waits for the next start of fe"]);
    rig.hears("pm", "Left undone");
    rig.until_idle("pm");
    rig.write(
        "team.toml",
        "[team]\nconstraints = [\"New\"]\n[roles.pm]\ntitle = \"PM\"\n[roles.qa]\nduty = \"Breaks things\"",
    );
    let pm = rig.agent("pm").pid;
    rig.up();
    let told = rig.hears("pm", "fe has left the team, so these tasks are yours now: 1");
    has(&told.new, &["The team has changed", "- qa: Breaks things", "New:\n- #2 [PM] New"]);
    has(&rig.compact("pm").new, &["- qa: Breaks things", "Task 1 (PM, open): Left undone"]);
    has(&rig.read("WHITEBOARD.md"), &["| qa | Breaks things |"]);
    lacks(&rig.read("WHITEBOARD.md"), &["| FE |", "] Old"]);
    assert_eq!((rig.agent("pm").pid, rig.agent("qa").state), (pm, Idle));

    rig.write("team.toml", &(rig.read("team.toml") + "\nwrites = ['tests/**']\nallow = ['Bash(npm test)']"));
    rig.ok(&["up", "-d", "--trust"]);
    has(&rig.poke("pm").new, &["- qa: Breaks things. Edits ", "tests/", "Runs unasked: `npm test`"]);
    let qa = rig.until_agent("qa", |qa| qa.ready && qa.restarts == 1).pid.unwrap();
    rig.write("team.toml", "[roles.pm]\ntitle = \"PM\"");
    has(&rig.ok(&["up", "--dry-run"]), &["stop    qa", "write   WHITEBOARD.md"]);
    rig.up();
    rig.terminal(&["log", "-f", "-n", "3"], Size::default()).shows("qa: stopped");
    assert!(!is_running(qa));
}

#[test]
fn a_broken_file_leaves_the_running_team_untouched() {
    let rig = Rig::started(SOLO);
    let before = rig.agent("pm");
    rig.write("team.toml", "[roles.pm\n");
    rig.run(&["up", "-d"]).ends(1, &["team.toml:1:"]);
    has(&rig.status().pending.unwrap(), &["teamctl check"]);
    assert_eq!(rig.agent("pm"), before);
    rig.ok(&["restart", "pm"]);
    has(&rig.poke("pm").system, &["Lead with care."]);
    assert_eq!(rig.agent("pm").restarts, 1);
    rig.run(&["down"]).ends(0, &["is down"]);
}

#[test]
fn what_runs_programs_is_confirmed_once_for_each_content() {
    let team = "[team]\nnotify = [\"touch\", \"ran\"]\n[roles.pm]\npermission_mode = \"acceptEdits\"\nenv = { TOKEN = \"hunter2\" }\n";
    let rig = Rig::new(team);
    let refused =
        rig.run(&["up", "-d"]).ends(3, &["notify = [\"touch\",\"ran\"]", "acceptEdits", "env TOKEN", "up --trust"]);
    lacks(&refused.err, &["hunter2"]);
    for (answer, code) in [("n\r", 1), ("y\r", 0)] {
        assert!(!rig.status().running);
        let tty = rig.terminal(&["up", "-d"], Size::default());
        tty.shows("[y/N]");
        tty.press(answer);
        assert_eq!(tty.exit(), Some(code));
    }
    rig.write("team.toml", &format!("{team}# A comment changes nothing.\n"));
    rig.up();
    rig.write("team.toml", &team.replace("hunter2", "other"));
    lacks(&rig.run(&["up", "-d"]).ends(3, &["env TOKEN"]).err, &["notify"]);
    assert_eq!(rig.agent("pm").restarts, 0);
}
