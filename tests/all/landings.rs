//! The merge queue: only green work, in its role's scope, lands on the run's branch.

use crate::{
    rig::{Rig, Size, Step, has, json, lacks},
    worktrees::{ONE, TWO, project},
};

/// A shell command that says so in ~/`name`, and then waits for a line there.
fn pause(name: &str) -> String {
    format!("if test -p ~/{name}; then echo > ~/{name}; read line < ~/{name}; fi")
}

fn until_paused(rig: &Rig, name: &str) {
    rig.sh(&format!("read line < ~/{name}"));
}

#[test]
fn a_conflict_and_a_pair_that_fails_together_go_back_to_the_second() {
    let rig = project(&format!("verify = ['! ls src/left src/right']\n{TWO}"));
    rig.up_trusting();
    rig.give("dev", "dev-1", "Go left");
    rig.give("dev", "dev-2", "Go right");
    rig.work("dev-1", 1, "echo left | tee src/a src/left");
    has(&rig.hears("pm", "Task 1 is done").new, &["they are green"]);
    rig.work("dev-2", 2, "echo right | tee src/a src/right");
    has(&rig.hears("dev-2", "conflicts with what landed first, in src/a").new, &["- task 1: ", "Go left"]);
    has(&rig.sh_in("dev-2", "cat src/a"), &["<<<<<<< HEAD\nleft\n=======\nright\n"]);
    rig.work("dev-2", 2, "true");
    rig.hears("dev-2", "conflict markers are left in src/a");
    rig.work("dev-2", 2, "echo both > src/a");
    has(&rig.hears("dev-2", "fails once merged").new, &["| src/right"]);
    assert_eq!(rig.landed(), "Go left\n");
    rig.work("dev-2", 2, "rm src/right");
    rig.hears("pm", "Task 2 is done");
    assert_eq!([rig.landed(), rig.on_branch("src/a")], ["Go left\nGo right\n", "both\n"]);

    rig.run(&["undo", "--task", "1"]).ends(1, &["src/a"]);
    rig.ok(&["undo", "--task", "2"]);
    assert_eq!([rig.landed(), rig.on_branch("src/a")], ["Go left\nGo right\nRevert \"Go right\"\n", "left\n"]);
    has(&rig.poke("dev-2").heard, &["I have undone", "of task 2"]);
}

#[test]
fn a_test_that_rightly_fails_lands_with_its_fix() {
    let verify = "verify = ['test ! -e tests/x || sh tests/x']";
    let rig = project(&format!("{verify}\n{ONE}[roles.qa]\nwrites = ['tests/**']\nallow = ['Bash']"));
    rig.up_trusting();
    rig.give("qa", "qa", "Test x");
    rig.ok(&["task", "assign", "dev", "Add x", "--after", "1"]);
    rig.work("qa", 1, "mkdir tests; echo 'test -e src/x' > tests/x; perl -e 'open(F, q(>src/x))'");
    rig.hears("qa", "what you may not edit: src/x");
    rig.sh_in("qa", "rm src/x");
    rig.until_idle("qa");
    rig.busy("qa", Step::team("task_done", json!({"task": 1, "summary": "It fails", "red": true}))).open();
    has(&rig.hears("pm", "Task 1 is handed over").new, &["tests/x"]);
    has(&rig.hears("dev", "Task 2 is yours").new, &["handed over is in your tree"]);
    assert_eq!([rig.landed(), rig.sh_in("dev", "cat tests/x")], ["", "test -e src/x\n"]);
    rig.run(&["task", "done", "1"]).ends(1, &["is already handed over", "in `after`"]);
    rig.work("dev", 2, "echo x > src/x");
    rig.hears("pm", "Task 2 is done");
    assert_eq!(rig.landed(), "Test x\nAdd x\n");
    lacks(&rig.ok(&["task"]), &["handed over", "open"]);

    rig.give("qa", "qa", "Test y");
    rig.sh_in("qa", "echo false > tests/y");
    rig.busy("qa", Step::team("task_done", json!({"task": 3, "summary": "It fails", "red": true}))).open();
    rig.ok(&["task", "assign", "dev", "Add y", "--after", "3"]);
    rig.hears("dev", "Task 4 is yours");
    rig.until_idle("dev");
    rig.ok(&["task", "cancel", "3"]);
    has(&rig.poke("dev").heard, &["builds on task 3, which has been cancelled"]);
    assert_eq!(rig.sh_in("dev", "ls tests"), "x\n");
    rig.run(&["finish", "--force"]).ends(0, &["Work of task-3 that has not landed is on the branch"]);
}

#[test]
fn a_red_base_is_named_and_a_failing_hook_blocks() {
    let rig = project(&format!("verify = ['test -e src/x']\n{ONE}"));
    let hook = rig.executable("pre-commit", "! git grep --cached TODO -- src || { echo No TODOs here; exit 1; }");
    rig.sh(&format!("mkdir -p .git/hooks; cp {} .git/hooks", hook.display()));
    rig.up_trusting();
    rig.until(|status| status.check.is_some());
    has(&rig.poke("pm").heard, &["how the project stood at the start", "Nothing lands until they are green"]);
    rig.give("dev", "dev", "Add x");
    rig.work("dev", 1, "echo TODO > src/x");
    has(&rig.hears("dev", "a commit hook has refused it").new, &["No TODOs here"]);
    assert_eq!(rig.landed(), "");
    rig.work("dev", 1, "echo x > src/x");
    rig.hears("pm", "Task 1 is done");
}

#[test]
fn a_task_lands_once_wherever_the_supervisor_is_killed() {
    let rig = project(&format!("verify = ['{}']\n{ONE}", pause("checking")));
    let on_branch = |stage: &str| format!("if test $1 = {stage}; then {}; fi", pause(stage));
    let moving = format!("grep -q refs/heads/ || exit 0\n{}\n{}", on_branch("prepared"), on_branch("committed"));
    for (name, body) in [("pre-commit", pause("committing")), ("reference-transaction", moving)] {
        rig.sh(&format!("mkdir -p .git/hooks; cp {} .git/hooks", rig.executable(name, &body).display()));
    }
    rig.up_trusting();
    rig.until(|status| status.check.is_some());
    let steps = ["committing", "checking", "prepared", "committed"];
    for (task, step) in (1..).zip(steps) {
        rig.give("dev", "dev", step);
        rig.sh_in("dev", &format!("echo x > src/{step}; mkfifo ~/{step}"));
        rig.ok(&["task", "done", &task.to_string()]);
        until_paused(&rig, step);
        lacks(&rig.ok(&["log"]), &[&format!("task {task} is done"), &format!("finished task {task}")]);
        rig.kill_supervisor();
        rig.sh(&format!("rm ~/{step}"));
        rig.up();
        has(&rig.hears("pm", &format!("Task {task} is done")).new, &[&format!("changed src/{step}.")]);
    }
    assert_eq!(rig.landed(), steps.join("\n") + "\n");
}

#[test]
fn the_user_may_commit_to_the_branch_and_check_it_out() {
    let rig = project(&format!("verify = ['{}']\n{ONE}", pause("checking")));
    rig.up_trusting();
    let branch = rig.until(|status| status.check.is_some()).branch.unwrap();
    rig.give("dev", "dev", "Add x");
    rig.sh("mkfifo ~/checking");
    rig.work("dev", 1, "echo x > src/x");
    until_paused(&rig, "checking");
    has(&rig.ok(&["status"]), &["Merge queue: task 1 (dev, "]);
    rig.terminal(&["dashboard"], Size::default()).shows("task 1 (dev, ");
    rig.sh(&format!("git switch -q {branch}; echo mine > mine; git add mine; git commit -qm Mine"));
    rig.sh("exec 3> ~/checking; rm ~/checking; echo >&3");
    rig.until(|status| status.needs.iter().any(|need| need.text.contains("since it is checked out")));
    assert_eq!(rig.sh("git status --short src; git switch -q main"), "");
    rig.hears("pm", "Task 1 is done");
    assert_eq!(rig.landed(), "Mine\nAdd x\n");
}

#[test]
fn run_hands_back_a_checked_branch() {
    let rig = project(&format!("verify = ['test -e src/a']\n{TWO}"));
    let assign = |text: &str| Step::team("task_assign", json!({"to": "dev", "text": text}));
    let done = Step::team("goal_done", json!({"summary": "Both"})).when("Task 1 is done").when("Task 2 is done");
    rig.model.script("pm", [assign("Add 1").and(assign("Add 2")), Step::rest("Assigned."), done]);
    for task in [1, 2] {
        let report = Step::team("task_done", json!({"task": task, "summary": "Added"}));
        rig.model.script(&format!("dev-{task}"), [Step::bash(&format!("echo > src/{task}")).when("is yours"), report]);
    }
    let run = rig.run(&["run", "Add both", "--trust", "--json"]).ends(0, &["git merge teamctl/"]);
    let result: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!([&result["met"], &result["files"]], [&json!(true), &json!(["src/1", "src/2"])]);
    assert_eq!(rig.sh(&format!("git merge -q {}; ls src", result["branch"].as_str().unwrap())), "1\n2\na\n");
}

#[test]
fn the_lead_is_woken_when_its_own_task_has_landed_or_been_handed_over() {
    let rig = project("[roles.pm]\nwrites = ['src/**']\nallow = ['Bash']\n");
    rig.up_trusting();
    rig.give("pm", "pm", "Paint");
    rig.work("pm", 1, "echo red > src/x");
    has(&rig.hears("pm", "Task 1 is done").new, &["It has landed, and changed src/x"]);
    rig.give("pm", "pm", "A failing test");
    let report = Step::team("task_done", json!({"task": 2, "summary": "It fails", "red": true}));
    let gate = rig.busy("pm", Step::bash("echo test > src/y"));
    rig.model.script("pm", [report]);
    gate.open();
    rig.hears("pm", "Task 2 is handed over");
}
