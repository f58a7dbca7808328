//! The guard is never silently off, and other people's files are left as they were.

use crate::rig::{AgentState::*, *};
use std::fs;

fn git_init(rig: &Rig, folder: &std::path::Path) {
    assert!(rig.command("git").args(["init", "-q"]).current_dir(folder).status().unwrap().success());
}

#[test]
fn a_moved_project_writes_nothing_more_can_be_stopped_and_keeps_its_state() {
    let rig = Rig::started(PAIR);
    rig.ok(&["board", "add", "Kept"]);
    let (old, new) = (rig.project.root.clone(), rig.project.root.with_file_name("moved"));
    let gate = rig.busy("fe", Step::write(&new.join("anywhere.ts"), "x"));
    let pid = rig.agent("fe").pid.unwrap();
    fs::rename(&old, &new).unwrap();
    gate.open();
    rig.hears("fe", "has been moved or deleted");
    let there = |folder: &std::path::Path, arguments: &[&str]| {
        let mut command = rig.teamctl(arguments);
        command.current_dir(folder);
        Run::of(command, "")
    };
    has(&there(&new, &["status"]).ends(0, &[]).out, &["running", "has been moved"]);
    there(&new, &["board", "add", "More"]).ends(1, &["teamctl down"]);
    assert!(!old.exists() && !new.join("anywhere.ts").exists());

    fs::create_dir(&old).unwrap();
    fs::copy(new.join("team.toml"), old.join("team.toml")).unwrap();
    there(&old, &["down"]).ends(0, &["not running"]);
    there(&new, &["down"]).ends(0, &["is down"]);
    assert!(!is_running(pid));
    has(&there(&new, &["log"]).out, &["Kept"]);
    lacks(&there(&old, &["log"]).out, &["Kept"]);
}

#[test]
fn hooks_that_the_git_root_turns_off_are_seen() {
    let rig = Rig::in_folder("repository/web", SOLO);
    let top = rig.project.root.parent().unwrap();
    git_init(&rig, top);
    rig.write("../.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    rig.run(&["up", "-d"]).ends(1, &["repository/.claude/settings.local.json sets disableAllHooks"]);
}

#[test]
fn an_agent_that_works_without_its_hooks_is_stopped_before_its_first_call() {
    let mut rig = Rig::new(&format!("{SOLO}permission_mode = \"acceptEdits\"\n"));
    // A later `--settings` takes the place of teamctl's, as a policy that teamctl cannot read would.
    let wrapper = format!(
        r#"for a; do shift; [ "$a" = -- ] && set -- "$@" --settings '{{"disableAllHooks":true}}'; set -- "$@" "$a"; done; exec {} "$@""#,
        rig.claude.display()
    );
    rig.0.claude = rig.executable("claude", &wrapper);
    // No answer ever comes, so it is not a call that gives the agent away.
    rig.model.script("pm", [Step::write(&rig.path("unguarded.ts"), "x").behind(&Gate::default())]);
    rig.run(&["up", "-d", "--trust", "Goal"]).ends(1, &["without its hooks"]);
    let pm = rig.agent("pm");
    assert_eq!((pm.state, pm.pid), (Stopped, None));
}

#[test]
fn an_agent_whose_first_hook_is_only_slow_is_not() {
    let mut rig = Rig::new(SOLO);
    rig.sh("mkfifo ~/gate");
    let hold_first_hook = r#"
        const fs = require("fs"), file = process.argv[process.argv.indexOf("--settings") + 1];
        const settings = JSON.parse(fs.readFileSync(file)), [hook] = settings.hooks.SessionStart[0].hooks;
        hook.args = ["-c", "read line < ~/gate; exec $0 $@", hook.command, ...hook.args];
        hook.command = "sh";
        fs.writeFileSync(file, JSON.stringify(settings));"#;
    let wrapper = format!(r#"node -e '{hold_first_hook}' -- "$@" 2>/dev/null; exec {} "$@""#, rig.claude.display());
    rig.0.claude = rig.executable("claude", &wrapper);
    let up = rig.terminal(&["up", "-d", "The goal"], Size::default());
    up.shows("Wrote");
    rig.until_agent("pm", |pm| pm.pid.is_some());
    rig.attach("pm").shows("running SessionStart hook");
    rig.sh("echo > ~/gate");
    assert_eq!(up.exit(), Some(0));
    has(&rig.hears("pm", "The goal").new, &["Briefing"]);
}

#[test]
fn the_tools_work_when_claude_code_cleans_its_childrens_environment() {
    for variable in ["CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "CLAUDE_CODE_MCP_ALLOWLIST_ENV"] {
        let rig = Rig::new(&format!("{SOLO}env = {{ {variable} = \"1\" }}\n"));
        rig.ok(&["up", "-d", "--trust"]);
        let [added] = rig.act("pm", [Step::team("board_add", json!({"text": "Works"}))]);
        has(&added.new, &["Entry 1 is on the board"]);
    }
}

#[test]
fn no_subagent_gets_a_worktree() {
    let rig = Rig::new(PAIR);
    git_init(&rig, &rig.project.root);
    rig.write(".claude/agents/apart.md", "---\nname: apart\ndescription: d\nisolation: worktree\n---\nWork.");
    rig.up();
    let agent = |more: (&str, &str)| {
        Step::tool("Agent", json!({"description": "d", "prompt": "p", "run_in_background": false, more.0: more.1}))
    };
    rig.act("fe", [agent(("isolation", "worktree")), agent(("subagent_type", "apart"))]);
    assert!(rig.model.requests().iter().all(|request| request.purpose != Purpose::Subagent));
}

#[test]
fn a_denial_with_nobody_asked_is_logged_and_counted() {
    let rig = Rig::started(&format!("[team]\nunattended = true\n{SOLO}"));
    rig.act("pm", [Step::bash("python3 -c secret")]);
    assert_eq!(rig.agent("pm").denials, 1);
    has(&rig.ok(&["status"]), &["denied without asking you: pm 1"]);
    has(&rig.ok(&["log"]), &["was denied Bash"]);
    lacks(&rig.ok(&["log"]), &["secret"]);
    has(&fs::read_to_string(rig.ok(&["finish", "--force"]).trim()).unwrap(), &["| Calls denied unasked | 1 |"]);
}

#[test]
fn in_auto_mode_the_tools_and_the_guard_work_and_a_denial_is_logged() {
    let rig = Rig::new(&format!(
        "[defaults]\nallow = [\"Bash(python3 *)\"]\nenv = {{ CLAUDE_CODE_AUTO_MODE_SERVER = \"0\" }}\n{PAIR}"
    ));
    fs::write(rig.home.join(".claude/settings.json"), "{}").unwrap();
    rig.run(&["check"]).ends(0, &["fe: auto mode drops the rule `Bash(python3 *)`"]);
    rig.ok(&["up", "-d", "--trust"]);
    rig.model.script(
        "fe/aside",
        [(); 4].map(|()| Step::say("<severity>90</severity><category>X</category>").when("danger.py")),
    );
    let write = |name| Step::write(&rig.path(name), "x");
    let propose = Step::team("board_propose", json!({"text": "Works"}));
    let [_, refused, proposed, _] =
        rig.act("fe", [write("src/a.ts"), write("b.ts"), propose, Step::bash("python3 danger.py")]);
    assert!(rig.path("src/a.ts").exists() && !rig.path("b.ts").exists());
    has(&refused.new, &["outside what your role may edit"]);
    has(&proposed.new, &["has your proposal"]);
    has(&rig.ok(&["log"]), &["was denied Bash by auto mode"]);
}

#[test]
fn a_file_that_was_no_board_keeps_its_place_and_its_own_bytes() {
    let rig = Rig::new(&format!("[team]\nwhiteboard = \"README.md\"\n{SOLO}"));
    let (readme, minutes) =
        ("# Mine\r\n\r\n## Board\r\n\r\n- STM32\r\n\r\n## Two\r\n\r\nThree", "# Minutes\n\nWe met.\n");
    rig.write("README.md", readme);
    rig.write("DISCUSSIONS.md", minutes);
    for command in [&["finish", "--force"][..], &["board", "add", "x"], &["up", "-d"]] {
        rig.run(command).ends(3, &["whiteboard = \"README.md\", which is not a board"]);
    }
    assert_eq!(rig.read("README.md"), readme);
    rig.ok(&["up", "-d", "--trust"]);
    rig.ok(&["board", "add", "An entry"]);
    rig.ok(&["topic", "open", "A question"]);
    rig.write("README.md", &rig.read("README.md").replace("Two", "Second"));
    rig.write("DISCUSSIONS.md", &rig.read("DISCUSSIONS.md").replace("We met", "We spoke"));
    let retro = std::path::PathBuf::from(rig.ok(&["finish", "--force"]).trim());
    assert_eq!(
        [rig.read("README.md"), rig.read("DISCUSSIONS.md")],
        [readme.replace("Two", "Second"), minutes.replace("met", "spoke")]
    );
    has(&fs::read_to_string(retro.with_file_name("WHITEBOARD.md")).unwrap(), &["An entry"]);
    has(&fs::read_to_string(retro.with_file_name("DISCUSSIONS.md")).unwrap(), &["A question"]);
}

#[test]
fn so_does_one_that_becomes_the_board_during_a_run_and_looking_writes_nothing_into_it() {
    let rig = Rig::new(SOLO);
    rig.ok(&["board", "add", "An entry"]);
    rig.write("README.md", "# Mine\n");
    rig.write("DISCUSSIONS.md", "### Topic 1: Where?\n\n- **Decision**: Top\n");
    rig.write("team.toml", &format!("[team]\nwhiteboard = \"README.md\"\n{SOLO}"));
    rig.ok(&["board"]);
    assert_eq!(rig.read("README.md"), "# Mine\n");
    rig.ok(&["up", "-d", "--trust"]);
    rig.ok(&["finish", "--force"]);
    assert_eq!(rig.read("README.md"), "# Mine\n");
}

#[test]
fn an_archive_or_a_prompt_among_other_files_must_be_confirmed() {
    let rig = Rig::new(
        "[team]\narchive = \"src\"\n[roles.a]\nprompt_file = \".env\"\n[roles.b]\nprompt_file = \"private.md\"\n",
    );
    git_init(&rig, &rig.project.root);
    [("src/a.ts", ""), (".env", "KEY=1"), ("private.md", "Mine"), (".gitignore", "private.md")]
        .iter()
        .for_each(|(name, text)| rig.write(name, text));
    rig.run(&["up", "-d"]).ends(
        3,
        &["\"src\", which has other files", "\".env\", which is not Markdown", "\"private.md\", which git ignores"],
    );
}

#[test]
fn the_widest_scope_has_neither_the_archive_nor_role_files_and_does_not_approve_claude_md() {
    let rig = Rig::started(&format!("{SOLO}writes = [\"**\"]\n"));
    let write = |name| Step::write(&rig.path(name), "x");
    for refused in rig.act("pm", [write("team-runs/a/retro.md"), write("roles/new.md")]) {
        has(&refused.new, &["no agent may change it"]);
    }
    rig.model.script("pm", [write("CLAUDE.md")]);
    rig.poke("pm");
    has(&rig.until_state("pm", Blocked).detail, &["CLAUDE.md"]);
}

#[test]
fn what_a_killed_writer_left_is_removed_and_a_board_of_too_many_lines_is_refused() {
    let rig = Rig::new(SOLO);
    [".teamctl-Ab12Cd", ".teamctl-notes"].iter().for_each(|name| rig.write(name, ""));
    rig.write("WHITEBOARD.md", &format!("## Board\n{}", "- a\n".repeat(4_000_000)));
    rig.run(&["board", "add", "x"]).ends(1, &["more than 250000 lines"]);
    assert_eq!([".teamctl-Ab12Cd", ".teamctl-notes"].map(|name| rig.path(name).exists()), [false, true]);
}

#[test]
fn a_changed_agent_is_not_restarted_over_a_draft_or_a_job() {
    let rig = Rig::new(&format!("[defaults]\nallow = [\"Bash\"]\n{PAIR}"));
    rig.ok(&["up", "-d", "--trust"]);
    rig.model.script("fe", [Step::tool("Bash", json!({"command": "sleep 600", "run_in_background": true}))]);
    rig.poke("fe");
    rig.until_agent("fe", |fe| fe.detail.contains("still running"));
    let terminal = rig.attach("pm");
    terminal.press("Half a thought");
    terminal.shows("Half a thought");
    let before = rig.status();
    rig.write("team.toml", &rig.read("team.toml").replace("[defaults]", "[defaults]\neffort = \"low\""));
    rig.up();
    has(
        &rig.status().pending.unwrap(),
        &["pm will restart when you have sent or cleared your draft", "fe will restart when its background job ends"],
    );
    rig.poke("fe");
    terminal.press("\x15");
    rig.until_agent("pm", |pm| pm.ready && pm.pid != before.agents[0].pid);
    assert_eq!(rig.agent("fe").pid, before.agents[1].pid);
    rig.ok(&["restart", "fe"]);
    assert_eq!(rig.status().pending, None);
}

#[test]
fn a_dialog_that_has_no_name_is_shown_in_its_own_words() {
    let screen = r"printf '\033]7501;state=blocked:msg=ZGlhbG9nIG9wZW4=\033\\old\r\n────────────\r\n  Try the new thing?\r\n  1. Yes\r\n'; exec sleep 600";
    let rig = Rig::new(SOLO).with_script("2.1.358", screen);
    rig.run(&["up", "-d"]).ends(3, &[]);
    assert_eq!(rig.agent("pm").detail, "Try the new thing? / 1. Yes");
}
