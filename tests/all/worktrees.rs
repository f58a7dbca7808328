//! Each agent's worktree: what it starts with, what it may touch, and what becomes of it.

use crate::rig::{Request, Rig, Run, Size, Step, has, json, lacks};
use std::{fs, path::PathBuf, sync::Arc};

pub const ONE: &str = "[roles.pm]\n[roles.dev]\nwrites = ['src/**']\nallow = ['Bash']\n";
pub const TWO: &str = "[roles.pm]\n[roles.dev]\nwrites = ['src/**']\nallow = ['Bash']\ncount = 2\n";

/// A repository with one commit. `rest` follows `workspace` in team.toml.
pub fn project(rest: &str) -> Rig {
    let rig = Rig::new(&format!("[team]\nworkspace = 'worktrees'\n{rest}"));
    rig.write("src/a", "one\ntwo\nthree\n");
    rig.write(".gitignore", ".env\n.venv/\nnode_modules/\n");
    rig.commit_all();
    rig
}

impl Rig {
    pub fn up_trusting(&self) -> Run {
        self.run(&["up", "-d", "--trust"]).ends(0, &[])
    }

    pub fn tree(&self, agent: &str) -> PathBuf {
        self.agent(agent).folder.into()
    }

    /// Runs a shell script in the agent's tree, unseen by teamctl.
    #[track_caller]
    pub fn sh_in(&self, agent: &str, script: &str) -> String {
        self.sh(&format!("cd '{}'; {script}", self.tree(agent).display()))
    }

    /// Assigns a task, and returns the request in which `taker` gets it.
    #[track_caller]
    pub fn give(&self, to: &str, taker: &str, text: &str) -> Arc<Request> {
        self.ok(&["task", "assign", to, text]);
        let request = self.hears(taker, &format!("is yours: {text}"));
        self.until_idle(taker);
        request
    }

    /// Has the agent run the command and report the task.
    #[track_caller]
    pub fn work(&self, agent: &str, task: u32, command: &str) {
        self.until_idle(agent);
        let gate = self.busy(agent, Step::bash(command));
        self.model.script(agent, [Step::team("task_done", json!({"task": task, "summary": "It is there"}))]);
        gate.open();
    }

    /// The subjects of what is on the run's branch and not on the user's, oldest first.
    pub fn landed(&self) -> String {
        self.sh(&format!("git log --reverse --format=%s HEAD..{}", self.status().branch.unwrap()))
    }

    pub fn on_branch(&self, path: &str) -> String {
        self.sh(&format!("git show {}:{path}", self.status().branch.unwrap()))
    }
}

#[test]
fn a_run_leaves_the_checkout_alone_and_ends_as_one_branch() {
    let rig = project(TWO);
    rig.sh("git switch -qc unpushed; echo b > src/b; git add src/b; git commit -qm Unpushed");
    rig.sh("echo staged > src/c; git add src/c; echo mine >> src/a");
    let checkout = || rig.sh("git status --short src; git diff HEAD; git rev-parse HEAD; git branch --show-current");
    let before = checkout();
    let up = rig.run(&["up", "-d", "--trust", "Add two things"]);
    up.ends(0, &["uncommitted changes are not in the run: src/a, src/c", "lands on the branch teamctl/"]);
    assert_eq!(rig.sh_in("dev-1", "cat src/*"), "one\ntwo\nthree\nb\n");

    rig.give("dev", "dev-1", "Add x. It has a second sentence");
    has(&rig.give("dev", "dev-2", "Add y").new, &["dev-1, task 1: Add x"]);
    has(&rig.ok(&["task", "assign", "dev", "Copy x"]), &["when an agent is free"]);
    let ports = ["dev-1", "dev-2"].map(|agent| {
        rig.act(agent, [Step::bash("echo $TEAMCTL_AGENT_NUMBER $PORT $TEAMCTL_PORTS > src/ports")]);
        let noted = rig.sh_in(agent, "cat src/ports; rm src/ports");
        noted.trim().split([' ', '-']).map(|number| number.parse().unwrap()).collect::<Vec<u16>>()
    });
    assert!(ports[0][0] != ports[1][0] && ports[0][1] == ports[0][2] && ports[0][3] < ports[1][2], "{ports:?}");
    has(&rig.poke("dev-1").heard, &["dev-2 is changing src/ports too"]);

    rig.work("dev-1", 1, "echo x > src/x");
    has(&rig.hears("pm", "Task 1 is done").new, &["It has landed, and changed src/x"]);
    rig.hears("dev-1", "Task 3 is yours");
    rig.work("dev-2", 2, "echo y > src/y; git add src; git commit -qm 'Say y'; echo more >> src/y");
    rig.hears("pm", "Task 2 is done");
    rig.work("dev-1", 3, "cp src/x src/z");
    rig.hears("pm", "Task 3 is done");
    assert_eq!([rig.landed(), rig.on_branch("src/y")], ["Add x\nSay y\nCopy x\n", "y\nmore\n"]);
    has(&rig.act("pm", [Step::bash("cat src/z src/y")])[0].new, &["x\ny\nmore"]);
    has(&rig.ok(&["diff"]), &["b/src/x", "b/src/y", "b/src/z"]);
    lacks(&rig.ok(&["diff", "--task", "2"]), &["src/x"]);
    has(&rig.ok(&["task", "show", "2"]), &["Landed as ", "src/y"]);

    let (branch, tree) = (rig.status().branch.unwrap(), rig.tree("dev-1"));
    let finish = rig.run(&["finish", "--force"]).ends(0, &[&format!("git merge {branch}"), "gh pr create"]);
    let description = fs::read_to_string(PathBuf::from(finish.out.trim()).with_file_name("pull-request.md")).unwrap();
    has(&description, &["# Add two things", "- Add y: It is there"]);
    assert_eq!(checkout(), before);
    assert_eq!(rig.sh("git branch --format='%(refname:short)'"), format!("main\n{branch}\nunpushed\n"));
    assert!(rig.sh("git worktree list").lines().count() == 1 && !tree.parent().unwrap().exists());
    has(&rig.ok(&["undo", "--task", "3"]), &[&format!("a commit on the branch {branch}")]);
    assert_eq!(rig.sh(&format!("git ls-tree --name-only {branch} src/")), "src/a\nsrc/b\nsrc/x\nsrc/y\n");
}

#[test]
fn a_tree_gets_its_ignored_files_and_its_setup_and_never_a_python_environment() {
    let setup = "test -e ~/online || { echo no network; exit 7; }; mkdir node_modules; echo > generated";
    let rig = project(&format!("copy = ['.env', '.venv']\nsetup = ['{setup}']\n{ONE}"));
    rig.write(".env", "KEY=1");
    rig.write(".venv/pyvenv.cfg", "");
    rig.run(&["up", "-d"]).ends(3, &["copy \".env\"", "setup \"test -e"]);
    rig.run(&["up", "-d", "--trust"]).ends(1, &[".venv is not copied", "`setup` has failed", "no network"]);

    rig.sh("touch ~/online");
    rig.up();
    assert_eq!(rig.sh_in("dev", "ls -d .env .venv node_modules 2>/dev/null || true"), ".env\nnode_modules\n");
    has(&rig.ok(&["log"]), &["in dev's tree: running test -e"]);
    rig.give("dev", "dev", "Add x");
    rig.work("dev", 1, "echo x > src/x");
    has(&rig.hears("pm", "Task 1 is done").new, &["changed src/x."]);
}

#[test]
fn work_that_has_not_landed_outlasts_a_smaller_count_a_crash_and_a_forced_finish() {
    let rig = project(&TWO.replace("count = 2", "count = 3"));
    rig.up_trusting();
    for (agent, text) in [("dev-1", "First"), ("dev-2", "Second"), ("dev-3", "Third")] {
        rig.give("dev", agent, text);
        rig.sh_in(
            agent,
            &format!("echo c > src/c; git add src; git commit -qm {text}; echo {text} | tee src/a src/new"),
        );
    }
    rig.write("team.toml", &rig.read("team.toml").replace("count = 3", "count = 2"));
    rig.up_trusting();
    let saved = rig.until(|status| !status.saved.is_empty()).saved.remove(0).branch.unwrap();
    assert_eq!(rig.sh(&format!("git show {saved}:src/a {saved}:src/new {saved}^:src/c")), "Third\nThird\nc\n");
    has(&rig.ok(&["inbox"]), &["Work of dev-3", &saved]);
    rig.work("dev-2", 2, "rm src/new");
    rig.hears("dev-2", "Task 3 is yours");

    rig.kill_supervisor();
    rig.up();
    assert_eq!(rig.sh_in("dev-1", "cat src/a src/c src/new"), "First\nc\nFirst\n");

    let (branch, tree) = (rig.status().branch.unwrap(), rig.tree("dev-1"));
    rig.run(&["finish", "--force"]).ends(0, &[&format!("on the branch {branch}-dev-1, and in {}", tree.display())]);
    assert_eq!(rig.sh(&format!("git log -2 --format=%s {branch}-dev-1")), "Work of dev-1 that has not landed\nFirst\n");
    assert_eq!(fs::read_to_string(tree.join("src/new")).unwrap(), "First\n");
}

#[test]
fn the_work_of_a_cancelled_task_is_kept_and_does_not_land_with_the_next() {
    let rig = project(ONE);
    rig.up_trusting();
    rig.give("dev", "dev", "Add x");
    rig.act("dev", [Step::bash("echo x > src/x")]);
    rig.ok(&["task", "cancel", "1"]);
    rig.give("dev", "dev", "Add y");
    rig.act("dev", [Step::bash("echo wrong > src/a")]);
    has(&rig.ok(&["diff", "--task", "2"]), &["+wrong"]);
    rig.ok(&["undo", "--task", "2"]);
    rig.work("dev", 2, "echo y > src/y");
    has(&rig.hears("pm", "Task 2 is done").new, &["changed src/y."]);
    assert_eq!(rig.sh(&format!("git show {}-task-1:src/x", rig.status().branch.unwrap())), "x\n");

    rig.ok(&["task", "reopen", "1", "After all"]);
    rig.hears("dev", "After all");
    rig.sh_in("dev", "echo by hand > src/z");
    has(&rig.ok(&["diff", "--task", "1"]), &["b/src/x", "+by hand"]);
    rig.work("dev", 1, "true");
    rig.hears("pm", "Task 1 is done");
    assert_eq!(rig.on_branch("src/x") + &rig.on_branch("src/z"), "x\nby hand\n");
}

#[test]
fn nor_does_it_land_if_a_call_keeps_it_in_the_tree_until_the_next_is_reported() {
    let rig = project(ONE);
    rig.up_trusting();
    rig.give("dev", "dev", "Add x");
    rig.sh("mkfifo ~/begun ~/gate");
    rig.busy("dev", Step::bash("echo x > src/x; echo > ~/begun; cat ~/gate")).open();
    rig.sh("cat ~/begun");
    for command in ["task cancel 1", "task assign dev Nothing", "task done 2"] {
        rig.ok(&command.split(' ').collect::<Vec<_>>());
    }
    assert_eq!(rig.status().queue[0].step, None);
    rig.sh("echo > ~/gate");
    has(&rig.hears("pm", "Task 2 is done").new, &["changed no file"]);
    assert_eq!(rig.sh(&format!("git show {}-task-1:src/x", rig.status().branch.unwrap())), "x\n");
}

#[test]
fn git_is_free_in_a_tree_but_for_what_is_shared() {
    let rig = project(TWO);
    rig.write("WHITEBOARD.md", "# Whiteboard\n\nAn old rule\n");
    rig.commit_all();
    rig.up_trusting();
    let other = rig.tree("dev-2");
    let [free, stash, switch, delete, checkout, others, board] = rig.act(
        "dev-1",
        [
            Step::bash("echo x > src/x; git add -A; git commit -qam X; git reset -q --hard HEAD~; echo $((6 * 7))"),
            Step::bash("git stash"),
            Step::bash("git switch main"),
            Step::bash("git branch -D main"),
            Step::write(&rig.path("src/x"), "x"),
            Step::bash(&format!("git -C {} reset --hard", other.display())),
            Step::bash("cat WHITEBOARD.md; git status --short"),
        ],
    );
    has(&free.new, &["42"]);
    has(&stash.new, &["The stash is shared"]);
    [switch, delete].iter().for_each(|request| has(&request.new, &["not yours"]));
    [checkout, others].iter().for_each(|request| has(&request.new, &["in the user's checkout or in another's"]));
    has(&board.new, &["out of date", &rig.path("WHITEBOARD.md").to_string_lossy()]);
    lacks(&board.new, &["An old rule", "M WHITEBOARD"]);
    has(&rig.sh_in("dev-1", &format!("{} status", crate::rig::TEAMCTL)), &["dev-2"]);
}

#[test]
fn the_sandbox_keeps_an_agent_in_its_tree() {
    let rig = project(&format!("{ONE}sandbox = true"));
    rig.sh("git config core.hooksPath src/hooks");
    rig.run(&["check"]).ends(1, &["src/hooks would run what a role writes outside its sandbox"]);
    rig.sh("git config --unset core.hooksPath");
    rig.up_trusting();
    rig.give("dev", "dev", "Add x");
    let perl = |path: &str| format!("perl -e 'open(F, q(>{path})) or die qq(refused: $!); print F q(x)'");
    let outside = [rig.path("src/x"), rig.tree("pm").join("src/x")];
    let refused = rig.act("dev", outside.map(|path| Step::bash(&perl(&path.to_string_lossy()))));
    refused.iter().for_each(|request| has(&request.new, &["refused: "]));
    rig.work("dev", 1, &perl("src/x"));
    has(&rig.hears("pm", "Task 1 is done").new, &["changed src/x."]);
}

#[test]
fn five_trees_are_made_while_a_lock_is_held_and_leave_no_branch() {
    let rig = project(&TWO.replace("count = 2", "count = 5"));
    let branch = format!("teamctl/{}-locked", rig.sh("date +%F").trim());
    let locks =
        ["index", "config", "packed-refs", &format!("refs/heads/{branch}")].map(|name| format!(".git/{name}.lock"));
    locks.iter().for_each(|lock| rig.write(lock, ""));
    let up = rig.terminal(&["up", "-d", "--trust", "Locked"], Size::default());
    up.shows("dev-5");
    rig.until(|status| status.agents.iter().all(|agent| agent.detail.contains("worktree")));
    locks.iter().for_each(|lock| fs::remove_file(rig.path(lock)).unwrap());
    assert_eq!(up.exit(), Some(0));
    assert_eq!((rig.status().branch, rig.sh("git worktree list").lines().count()), (Some(branch), 7));
    rig.ok(&["finish", "--force"]);
    assert_eq!(rig.sh("git branch; git worktree list | wc -l | tr -d ' '"), "* main\n1\n");
}

#[test]
fn a_tree_that_the_user_deletes_is_made_again() {
    let rig = project(ONE);
    rig.up_trusting();
    rig.give("dev", "dev", "Add x");
    rig.act("dev", [Step::bash("echo lost > src/x")]);
    fs::remove_dir_all(rig.tree("dev")).unwrap();
    rig.ok(&["task", "done", "1"]);
    rig.hears("dev", "worktree had been deleted");
    has(&rig.ok(&["diff", "--task", "1"]), &["+lost"]);
    rig.work("dev", 1, "echo x > src/x");
    rig.hears("pm", "Task 1 is done");
    assert_eq!(rig.on_branch("src/x"), "x\n");
}

#[test]
fn a_team_in_a_subfolder_has_its_submodules_and_lands_only_its_own_folder() {
    let rig = Rig::in_folder("mono/app", &format!("[team]\nworkspace = 'worktrees'\n{ONE}"));
    rig.write("src/a", "a");
    rig.sh("git config --global user.name Test; git config --global user.email test@example.invalid
        git init -q ~/lib; cd ~/lib; echo inner > file; git add .; git commit -qm Lib; cd - >/dev/null
        cd ..; git init -q -b main; git -c protocol.file.allow=always submodule -q add ~/lib lib
        git add -A; git commit -qm Start; rm -rf ~/lib");
    // Claude Code's trust is for the whole repository.
    rig.sh("sed 's|mono/app|mono|' ~/.claude.json > ~/answers; mv ~/answers ~/.claude.json");
    rig.up_trusting();
    assert_eq!(rig.sh_in("dev", "basename $PWD; cat ../lib/file"), "app\ninner\n");
    rig.give("dev", "dev", "Add x");
    rig.sh_in("dev", "echo x | tee src/x ../outside");
    rig.ok(&["task", "done", "1"]);
    rig.hears("dev", "what you may not edit: ../outside");
    rig.sh_in("dev", "rm ../outside");
    rig.ok(&["task", "done", "1"]);
    rig.hears("pm", "Task 1 is done");
    assert_eq!(rig.on_branch("app/src/x"), "x\n");
    has(rig.ok(&["changes"]).lines().last().unwrap(), &["on the branch"]);
}

#[test]
fn a_repository_in_which_nothing_could_land_is_refused_with_the_remedy() {
    let rig = Rig::new(&format!("[team]\nworkspace = 'worktrees'\n{ONE}"));
    let refused = |words: &[&str]| rig.run(&["up", "-d", "--trust"]).ends(1, words);
    refused(&["needs a git repository", "git init"]);
    rig.sh("git init -q -b main");
    refused(&["has none yet", "--allow-empty"]);
    rig.sh("echo '*.bin filter=lfs' > .gitattributes; git add -A; git -c user.name=A -c user.email=a@a commit -qm A");
    rig.sh("git config user.useConfigOnly true");
    refused(&["does not know your identity", "git config user.name"]);
    rig.commit_all();
    if rig.sh("git config filter.lfs.smudge || true").is_empty() {
        refused(&["LFS pointers", "git lfs install"]);
    }
    let signer = rig.executable("gpg", "read passphrase < /dev/tty || { echo no terminal >&2; exit 2; }");
    rig.sh(&format!(
        "git config filter.lfs.smudge cat; git config commit.gpgsign true; git config gpg.program {}",
        signer.display()
    ));
    refused(&["git signs commits here", "commit.gpgsign false"]);
    assert_eq!(rig.sh("git branch"), "* main\n");

    rig.write("team.toml", TWO);
    rig.run(&["check"]).ends(1, &["count", "worktrees"]);
}
