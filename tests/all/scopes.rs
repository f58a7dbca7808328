//! What each role may write.

use crate::rig::*;

pub const TEAM: &str = r#"
[defaults]
allow = ["Bash"]
[roles.pm]
[roles.fe]
title = "FE"
writes = ["**", "!tests/**"]
[roles.qa]
title = "QA"
writes = ["tests/**"]
"#;

fn project(team: &str) -> Rig {
    let rig = Rig::new(team);
    for file in ["src/app.ts", "tests/app.test.ts", "roles/fe.md"] {
        rig.write(file, "original");
    }
    rig.ok(&["up", "-d", "--trust"]);
    rig
}

#[test]
fn an_edit_in_scope_needs_no_prompt_and_one_outside_names_the_owner() {
    let rig = project(TEAM);
    std::os::unix::fs::symlink("../src", rig.path("tests/link")).unwrap();
    let write = |path: &str| Step::write(&rig.path(path), "changed");
    let outside = ["src/new.ts", "new.ts", "tests/../new.ts", "tests/link/new.ts"];
    rig.act("qa", outside.map(write)).iter().for_each(|request| has(&request.new, &["It belongs to FE."]));
    has(&rig.act("fe", [write("tests/new.ts")])[0].new, &["It belongs to QA."]);
    has(&rig.act("pm", [write("notes.md")])[0].new, &["outside what your role may edit"]);
    assert!(!["src/new.ts", "new.ts", "tests/new.ts", "notes.md"].iter().any(|path| rig.path(path).exists()));

    rig.act("qa", [write("tests/deep/new.ts")]);
    rig.act("fe", [write("src/new.ts")]);
    assert_eq!([rig.read("tests/deep/new.ts"), rig.read("src/new.ts")], ["changed"; 2]);

    rig.model.script("qa/subagent", [write("new.ts"), write("src/other.ts"), write("tests/by-subagent.ts")]);
    rig.model.script(
        "qa",
        [Step::tool("Agent", json!({"description": "Help", "prompt": "Help", "subagent_type": "general-purpose"}))],
    );
    rig.poke("qa");
    let last = rig
        .model
        .wait(PATIENCE, |request| request.purpose == Purpose::Subagent && request.new.contains("File created"))
        .unwrap();
    assert_eq!(last.heard.matches("It belongs to FE.").count(), 2, "{}", last.heard);
    assert!(rig.path("tests/by-subagent.ts").exists() && !rig.path("new.ts").exists());
}

#[test]
fn shell_writes_the_teams_own_files_and_destructive_git_are_refused() {
    let rig = project(
        &TEAM
            .replace("title = \"QA\"", "title = \"QA\"\nallow = [\"Bash(git stash *)\", \"Bash(git reset --soft *)\"]"),
    );
    let qa = ["echo x > new.ts", "cd src && sed -i.bak s/o/x/ app.ts", "cp tests/app.test.ts src/", "rm -rf src"];
    rig.act("qa", qa.map(Step::bash)).iter().for_each(|request| has(&request.new, &["It belongs to FE."]));
    has(&rig.act("pm", [Step::bash("echo x | tee src/app.ts")])[0].new, &["It belongs to FE."]);

    let own = ["team.toml", "roles/fe.md", "roles/qa.md", ".claude/settings.json", ".git/hooks/pre-commit"];
    rig.act("fe", own.map(|path| Step::write(&rig.path(path), "x")))
        .iter()
        .for_each(|request| has(&request.new, &["no agent may change it"]));
    let git = ["git stash", "git reset --hard", "git clean -fd", "git checkout -- ."];
    rig.act("fe", git.map(Step::bash)).iter().for_each(|request| has(&request.new, &["could destroy your teammates'"]));
    assert_eq!([rig.read("src/app.ts"), rig.read("roles/fe.md")], ["original"; 2]);

    let [_, stash] = rig.act("qa", ["echo x > tests/made; cat src/app.ts > /dev/null", "git stash"].map(Step::bash));
    assert_eq!(rig.read("tests/made"), "x\n");
    has(&stash.new, &["not a git repository"]);
    has(&rig.act("qa", [Step::bash("git reset --hard")])[0].new, &["could destroy your teammates'"]);
}

#[test]
fn the_guard_lets_the_harmless_through_and_refuses_plain_mistakes_with_git() {
    let rig = Rig::new(
        &TEAM
            .replace("\"!tests/**\"", "\"!tests/**\", \"!*.test.*\"")
            .replace("[\"tests/**\"]", "[\"tests/**\", \"*.test.*\"]"),
    );
    rig.sh("mkdir -p src/ui src/own coverage tests; touch src/ui/a.ts src/ui/a.test.ts src/own/b.ts coverage/c
        printf '*.log\\ncoverage/\\n.env\\n' > .gitignore; git init -q ../other");
    rig.commit_all();
    rig.ok(&["up", "-d", "--trust"]);
    let harmless =
        "echo ok > test.log; rm -rf coverage; cp -r src ../copy; git stash -h; git -C ../other checkout -b new
        (cd ../other && git stash)";
    lacks(&rig.act("qa", [Step::bash(harmless)])[0].new, &["PreToolUse", "denied"]);
    assert_eq!(
        rig.sh("cat test.log; ls ../copy; test ! -e coverage; git -C ../other branch --show-current"),
        "ok\nown\nui\nnew\n"
    );

    let cases = [
        ("rm -rf src/ui", "src/ui/a.ts is outside what your role may edit. It belongs to FE."),
        ("echo x > .env", "outside what your role may edit"),
        ("timeout 30 git reset --hard", "could destroy your teammates'"),
        ("git mv src/own/b.ts tests/", "It belongs to FE."),
        ("git add -A", "Name your own files"),
        ("git add .", "Name your own files"),
        ("git commit -am all", "Name your own files"),
        ("git add src/ui", "src/ui, which is not all yours"),
        ("git commit --amend --no-edit", "not one that you have just made"),
        ("git rebase HEAD", "would move the branch"),
        ("git checkout -b mine", "would move the branch"),
    ];
    let refused = rig.act("qa", cases.map(|(command, _)| Step::bash(command)));
    refused.iter().zip(cases).for_each(|(request, (_, words))| has(&request.new, &[words]));

    rig.sh("echo user > src/own/b.ts; git add src/own/b.ts");
    let commits = ["echo 1 > tests/t; git add tests", "git commit -qm staged", "git commit -qm named tests/t"];
    has(&rig.act("qa", commits.map(Step::bash))[1].new, &["src/own/b.ts, which is not all yours"]);
    rig.act("qa", [Step::bash("git commit -q --amend -m amended tests/t")]);
    has(&rig.act("fe", [Step::bash("git commit --amend -m mine")])[0].new, &["not one that you have just made"]);
    assert_eq!(rig.sh("git log --format=%s --name-only -1"), "amended\n\ntests/t\n");
    has(&rig.act("fe", ["rm -r src/own", "rm -r src/ui"].map(Step::bash))[1].new, &["a.test.ts", "It belongs to QA."]);
    assert!(!rig.path("src/own").exists());
}

#[test]
fn in_bypass_mode_messages_arrive_and_the_scope_holds_for_notebooks_too() {
    // Claude Code refuses this mode to root without the variable, and asks everyone without the setting.
    let rig = Rig::new(
        &TEAM
            .replace("[defaults]", "[defaults]\npermission_mode = \"bypassPermissions\"\nenv = { IS_SANDBOX = \"1\" }"),
    );
    std::fs::write(rig.home.join(".claude/settings.json"), r#"{"skipDangerousModePermissionPrompt": true}"#).unwrap();
    rig.ok(&["up", "-d", "--trust"]);
    rig.attach("qa").shows("bypass permissions on");
    // Made after the launch, it is in no deny rule.
    let notebook = json!({"cells": [{"id": "a", "cell_type": "markdown", "source": "original"}], "metadata": {}});
    rig.write("new.ipynb", &notebook.to_string());
    let path = rig.path("new.ipynb");
    let [_, refusals @ ..] = rig.act(
        "qa",
        [
            Step::tool("Read", json!({"file_path": path})),
            Step::tool("NotebookEdit", json!({"notebook_path": path, "cell_id": "a", "new_source": "changed"})),
            Step::bash("echo changed > new.ipynb"),
        ],
    );
    refusals.iter().for_each(|request| has(&request.new, &["It belongs to FE."]));
    assert_eq!(rig.read("new.ipynb"), notebook.to_string());
}

#[test]
fn the_users_own_ask_rule_still_asks_and_nothing_else_is_widened() {
    let rig = Rig::new("[roles.fe]\nwrites = [\"**\"]");
    rig.write(".claude/settings.json", r#"{"permissions": {"ask": ["Edit(secret.txt)"]}}"#);
    rig.up();
    let tty = rig.attach("fe");
    for step in [
        Step::write(&rig.path("secret.txt"), "x"),
        Step::write(&rig.home.join("outside"), "x"),
        Step::bash("touch made"),
    ] {
        rig.busy("fe", step).open();
        rig.until_state("fe", AgentState::Blocked);
        tty.shows("Do you want to");
        tty.insist("\x1b[27u", |screen| !screen.contains("Do you want to"));
        rig.until_idle("fe");
    }
}

#[test]
fn the_guard_fails_closed_and_other_hooks_fail_open() {
    let rig = Rig::new(SOLO);
    let hook = |arguments: &[&str]| {
        let mut command = rig.teamctl(arguments);
        command.env("TEAMCTL_SOCKET", &rig.project.socket);
        Run::of(command, "{}")
    };
    hook(&["hook", "guard", "the team is down"]).ends(2, &["the team is down"]);
    assert_eq!(hook(&["hook"]).ends(0, &[]).out, "");

    // With its socket gone, a running agent is as cut off as if the supervisor had died.
    rig.write("team.toml", "[roles.pm]\nwrites = [\"**\"]\npermission_mode = \"acceptEdits\"");
    rig.ok(&["up", "-d", "--trust"]);
    let gate = rig.busy("pm", Step::write(&rig.path("made"), "x"));
    let hidden = rig.project.socket.with_extension("hidden");
    std::fs::rename(&rig.project.socket, &hidden).unwrap();
    gate.open();
    let refused = rig.model.wait(PATIENCE, |request| request.index == 1).unwrap();
    std::fs::rename(&hidden, &rig.project.socket).unwrap();
    has(&refused.new, &["the team is not running"]);
    assert!(!rig.path("made").exists());
}

#[test]
fn the_sandbox_stops_what_the_rules_cannot_read() {
    let rig = project(&TEAM.replace("[defaults]", "[defaults]\nsandbox = true"));
    let perl =
        |path: &str| Step::bash(&format!("perl -e 'open(F, q(>{path})) or die qq(refused: $!); print F q(changed)'"));
    for (agent, closed) in [
        ("qa", ["src/app.ts", "src/new.ts"]),
        ("fe", ["tests/app.test.ts", "team.toml"]),
        ("pm", ["WHITEBOARD.md", "new"]),
    ] {
        rig.act(agent, closed.map(perl)).iter().for_each(|request| has(&request.new, &["refused: "]));
    }
    rig.act("qa", [perl("tests/app.test.ts")]);
    assert_eq!([rig.read("src/app.ts"), rig.read("tests/app.test.ts")], ["original", "changed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_sandbox_that_cannot_start_says_what_to_install() {
    let rig = Rig::new("[roles.pm]\nsandbox = true");
    let mut up = rig.teamctl(&["up", "-d"]);
    up.env("PATH", "/nowhere");
    Run::of(up, "").ends(1, &["sandbox = true", "bubblewrap and socat"]);

    for name in ["bwrap", "socat"] {
        rig.executable(name, "echo 'no user namespaces' >&2; exit 1");
    }
    let mut up = rig.teamctl(&["up", "-d"]);
    up.env("PATH", &rig.home);
    Run::of(up, "").ends(1, &["bubblewrap cannot start: no user namespaces", "turn `sandbox` off"]);
}

#[test]
fn every_role_key_reaches_the_process() {
    let rig = Rig::new(
        r#"
[team]
unattended = true
[defaults]
model = "haiku"
deny = ["WebFetch", "Skill"]
env = { SHARED = "one" }
[roles.pm]
[roles.fe]
prompt_file = ".claude/agents/builder.md"
permission_mode = "acceptEdits"
allow = ["Bash(printenv *)"]
deny = ["Agent"]
env = { OWN = "two" }
args = ["--disallowedTools", "AskUserQuestion"]
"#,
    );
    let agent_file = "---\r\nname: builder\r\ndescription: Use when: building\r\nmodel: opus\r\neffort: low\r\npermissionMode: bypassPermissions\r\n---\r\nYou build.\r\n";
    rig.write(".claude/agents/builder.md", agent_file);
    rig.run(&["check"]).ends(0, &["ignored: name, description, permissionMode"]);
    rig.ok(&["up", "-d", "--trust"]);
    let [printed, denied] = rig.act("fe", ["printenv SHARED OWN", "npm install"].map(Step::bash));
    has(&printed.new, &["one\ntwo"]);
    has(&denied.new, &["denied"]);
    has(&denied.system, &["You build."]);
    lacks(&denied.system, &["Use when: building"]);
    assert!(denied.model.contains("opus") && rig.poke("pm").model.contains("haiku"));
    assert_eq!(denied.body["output_config"]["effort"], "low");
    assert!(
        !denied.tools.iter().any(|tool| ["Agent", "Skill", "AskUserQuestion"].iter().any(|name| tool["name"] == *name))
    );
    has(&rig.ok(&["peek", "fe"]), &["accept edits on"]);
}
