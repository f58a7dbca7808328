//! `up` and `down`.

use crate::rig::*;

#[test]
fn up_starts_five_briefed_agents_and_only_the_lead_makes_a_request() {
    let rig = Rig::web();
    rig.write("team.toml", &rig.read("team.toml").replace("constraints = []", "constraints = [\"No inline styles\"]"));
    rig.run(&["up", "-d", "Add a download button"]).ends(0, &["pm is ready", "qa is ready"]);
    let first = rig.hears("pm", "Add a download button");
    has(&first.system, &[rig.ok(&["prompt", "pm"]).trim()]);
    has(&first.new, &["[PM] No inline styles"]);
    assert!(first.team_tools().contains(&"send"), "the first request has the team's tools");
    rig.until_settled();
    assert_eq!(rig.model.requests().len(), 1);

    for agent in ["designer", "uiux", "fe", "qa"] {
        let request = rig.poke(agent);
        has(&request.system, &[rig.ok(&["prompt", agent]).trim()]);
        has(&request.new, &["Add a download button", "[PM] No inline styles"]);
    }
    insta::assert_snapshot!("whiteboard", rig.read("WHITEBOARD.md"));
    has(&rig.read("DISCUSSIONS.md"), &["# DISCUSSIONS"]);
}

#[test]
fn two_ups_at_once_give_one_team_and_boards_that_exist_are_kept() {
    let rig = Rig::new(SOLO);
    let boards =
        [("WHITEBOARD.md", "\u{feff}## ルール\r\nmine\r\n## 掲示板\r\n* [PM] 既存"), ("DISCUSSIONS.md", "Mine")];
    boards.iter().for_each(|(name, text)| rig.write(name, text));
    std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| rig.ok(&["up", "-d", "The goal"]))).map(|up| up.join().unwrap())
    });
    let before = rig.until_idle("pm");
    rig.up();
    assert_eq!((rig.agent("pm").pid, before.restarts), (before.pid, 0));
    has(&rig.hears("pm", "The goal").new, &["[PM] 既存"]);
    assert_eq!(rig.model.requests().len(), 1);
    boards.iter().for_each(|(name, text)| assert_eq!(rig.read(name), *text));
}

#[test]
fn the_team_outlives_the_terminal_that_started_it() {
    let rig = Rig::new(SOLO);
    let mut shell = rig.command("sh");
    shell.args(["-c", "\"$0\" up -d; echo returned; read line", TEAMCTL]);
    let tty = Tty::of(shell, Size::default());
    tty.shows("returned");
    signal(tty.pid, rustix::process::Signal::HUP);
    tty.exit();
    has(&rig.poke("pm").system, &["Lead with care."]);
}

/// Keys that come soon after the dialog put the choice back to No. If that is not drawn in time, the lead exits.
fn has_said_yes_to_trust(rig: &Rig) -> bool {
    let tty = rig.attach("pm");
    let is_open = |screen: &str| screen.contains("Trust this folder?");
    let is_on_yes = |screen: &str| screen.lines().any(|line| line.contains('❯') && line.contains("Yes"));
    while is_open(&tty.terminal.text()) {
        tty.insist("\x1b[B", |screen| is_on_yes(screen) || !is_open(screen));
        tty.insist("\r", |screen| !is_on_yes(screen));
    }
    rig.until_agent("pm", |pm| pm.ready || pm.state == AgentState::Stopped).ready
}

#[test]
fn the_trust_dialog_is_answered_once_and_the_rest_start_by_themselves() {
    let rig = Rig::new(PAIR);
    rig.onboard(false).unwrap();
    let is_trusted = (0..10).any(|_| {
        rig.ok(&["down"]);
        rig.run(&["up", "-d", "The goal"]).ends(3, &["teamctl attach pm"]);
        assert_eq!((rig.agent("pm").state, rig.agent("fe").pid), (AgentState::Blocked, None));
        has_said_yes_to_trust(&rig)
    });
    assert!(is_trusted);
    rig.until_idle("fe");
    rig.hears("pm", "The goal");
}

#[test]
fn a_claude_code_that_is_missing_too_old_or_dies_gives_the_reason() {
    let mut rig = Rig::new(PAIR);
    rig.0.claude = "/no/such/claude".into();
    rig.run(&["up", "-d"]).ends(1, &["/no/such/claude", "npm install"]);
    let rig = rig.with_script("2.1.9", "");
    rig.run(&["up", "-d"]).ends(1, &["2.1.9", "too old", "2.1.335"]);
    let rig = rig.with_script("2.1.358", "echo out of cheese; exit 7");
    rig.run(&["up", "-d"]).ends(1, &["pm exited with status 7 while starting", "│ out of cheese"]);
    assert!(!rig.project.socket.exists(), "no supervisor is left behind");
}

#[test]
fn a_silent_dialog_is_shown_and_down_types_nothing_into_it() {
    let rig = Rig::new(SOLO).with_script("2.1.358", "echo 'Use this key?'; exec cat > typed");
    rig.run(&["up", "-d"]).ends(3, &["Use this key?", "teamctl attach pm"]);
    rig.ok(&["down"]);
    assert_eq!(rig.read("typed"), "");
}

#[test]
fn down_ends_every_descendant_and_nothing_else() {
    let rig = Rig::new(SOLO);
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    let mut bystander = rig
        .command("sleep")
        .arg("600")
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    rig.up();
    // Each is in a session of its own, is orphaned, and ignores the polite signals. On Linux, one is also unmarked.
    let detach = "perl -MPOSIX -e '$SIG{HUP} = $SIG{TERM} = \"IGNORE\"; if ($p = fork) { print \"$p\\n\"; exit } setsid; close STDOUT; close STDERR; sleep 600' >> \"$HOME/pids\"";
    let unmarked = if teamctl::terminal::processes::uses_linux_features() { "env -i" } else { "" };
    let script = rig.executable("detach", &format!("{detach}\n{unmarked} {detach}"));
    rig.act("pm", [Step::bash(script.to_str().unwrap())]);
    let status = rig.status();
    let mut pids: Vec<u32> =
        std::fs::read_to_string(rig.home.join("pids")).unwrap().lines().map(|pid| pid.parse().unwrap()).collect();
    pids.extend(status.agents[0].pid);
    assert!(pids.len() == 3 && pids.iter().all(|pid| is_running(*pid)));
    rig.ok(&["down"]);
    assert!(!pids.iter().any(|pid| is_running(*pid)));
    assert_eq!(bystander.try_wait().unwrap(), None);
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    assert!(!rig.status().running);
    rig.ok(&["down"]);
}

#[test]
fn up_resumes_each_agents_own_latest_conversation() {
    let rig = Rig::started(PAIR);
    rig.ok(&["send", "pm", "lead's word", "--wait"]);
    let cleared = rig.poke("fe").conversation.clone();
    rig.until_idle("fe");
    rig.command_typed("fe", "/clear");
    rig.until_agent("fe", |fe| fe.session_id.as_ref() != Some(&cleared));
    let before = [rig.poke("pm"), rig.poke("fe")];
    rig.until_settled();
    rig.ok(&["down"]);
    let requests = rig.model.requests().len();
    rig.up();
    for before in &before {
        let after = rig.poke(&before.agent);
        assert_eq!((&after.conversation, &after.system), (&before.conversation, &before.system));
        assert!(after.heard.len() > after.new.len(), "it has its history");
        has(&after.new, &["Briefing"]);
    }
    assert_ne!(before[1].conversation, cleared);
    assert_eq!(rig.model.requests().len(), requests + 2);
}

#[test]
fn a_turn_that_down_cut_short_carries_on_and_a_lost_conversation_is_replaced() {
    let rig = Rig::started(SOLO);
    let _gate = rig.busy("pm", Step::say("Never sent."));
    rig.ok(&["down"]);
    std::fs::remove_dir_all(rig.home.join(".claude/projects")).unwrap();
    rig.up();
    has(&rig.hears("pm", "cut short").new, &["Your latest messages", "poke-"]);
    has(&rig.ok(&["log"]), &["could not resume"]);
}

#[test]
fn an_agent_does_not_inherit_the_session_that_ran_up() {
    let rig = Rig::new(SOLO).with_script("2.1.358", "env > seen");
    let mut up = rig.teamctl(&["up", "-d"]);
    up.envs([
        ("CLAUDECODE", "1"),
        ("CLAUDE_CODE_CHILD_SESSION", "1"),
        ("TMUX", "x"),
        ("CLAUDE_CODE_USE_BEDROCK", "kept"),
    ]);
    Run::of(up, "").ends(1, &[]);
    has(&rig.read("seen"), &["CLAUDE_CODE_USE_BEDROCK=kept"]);
    lacks(&rig.read("seen"), &["CLAUDECODE=", "CHILD_SESSION", "TMUX="]);
}
