//! teamctl runs the project's checks itself.

use crate::rig::{Rig, SOLO, Step, has, json, lacks};

/// `team` goes into `[team]`. Each run of `counted` adds a line to ~/runs.
fn project(team: &str) -> Rig {
    let team = team.replace("counted", "echo >> ~/runs;");
    let rig = Rig::new(&format!("[team]\n{team}\n[roles.pm]\n[roles.fe]\nwrites = ['**']"));
    rig.write("state", "good");
    rig
}

fn goal_done(rig: &Rig, arguments: serde_json::Value) {
    rig.until_idle("pm");
    rig.busy("pm", Step::team("goal_done", arguments)).open();
}

fn runs(rig: &Rig) -> usize {
    std::fs::read_to_string(rig.home.join("runs")).unwrap().len()
}

#[test]
fn a_report_has_its_check_and_the_goal_stands_only_on_green() {
    let rig = project("verify = ['counted grep -q good state || { echo it is $(cat state); exit 1; }', 'true']");
    rig.run(&["up", "-d", "Ship it"]).ends(3, &["verify \"echo >> ~/runs;"]);
    rig.ok(&["up", "-d", "--trust", "Ship it"]);
    rig.until(|status| status.check.is_some());
    let task = |number: u32, steps: Vec<Step>| {
        let done = Step::team("task_done", json!({"task": number, "summary": "All tests pass"}));
        let first =
            Step::tool("Read", json!({"file_path": rig.path("state")})).when(&format!("Task {number} is yours"));
        rig.model.script("fe", [first].into_iter().chain(steps).chain([done]));
        rig.ok(&["task", "assign", "fe", "Work"]);
        rig.hears("pm", &format!("Task {number} is done")).new.clone()
    };
    let report = task(1, vec![Step::write(&rig.path("state"), "broken")]);
    has(&report, &["It changed state.", "they are red", "exited with status 1\n  | it is broken", "`true` passed"]);
    has(&rig.ok(&["task", "show", "1"]), &["red for task 1", "│ it is broken"]);

    goal_done(&rig, json!({"summary": "All tests pass"}));
    has(&rig.hears("pm", "`goal_done` does not stand").new, &["it is broken", "met false"]);
    assert!(!rig.status().goal_done);
    let before = runs(&rig);
    lacks(&task(2, Vec::new()), &["ran the checks"]);
    has(&task(3, vec![Step::write(&rig.path("state"), "good again")]), &["they are green"]);
    goal_done(&rig, json!({"summary": "Shipped"}));
    assert_eq!(rig.run(&["wait"]).ends(0, &["Checked: ", "`true` passed"]).out, "Shipped\n");
    assert_eq!(runs(&rig), before + 1);
    has(
        &std::fs::read_to_string(rig.ok(&["finish"]).trim()).unwrap(),
        &["| task 1 | red: echo", "| the goal | green |"],
    );
}

#[test]
fn the_result_says_when_nothing_was_checked_and_the_lead_can_give_up() {
    let rig = Rig::new(SOLO);
    rig.ok(&["up", "-d", "Ship it"]);
    goal_done(&rig, json!({"summary": "Shipped"}));
    rig.run(&["wait"]).ends(0, &["Nothing was checked"]);
    has(&rig.ok(&["inbox"]), &["Nothing was checked"]);
    rig.ok(&["task", "assign", "pm", "The impossible"]);
    goal_done(&rig, json!({"summary": "It cannot be done", "met": false}));
    assert_eq!(rig.run(&["wait"]).ends(5, &["not met"]).out, "It cannot be done\n");
    has(&rig.ok(&["status"]), &["goal not met"]);
}

#[test]
fn a_check_that_hangs_is_ended_with_its_children() {
    let rig = project("verify_timeout = '2s'\nverify = ['sleep 600 & echo $! > ~/pid; wait']");
    rig.ok(&["up", "-d", "--trust"]);
    rig.until(|status| status.check.is_some());
    has(&rig.ok(&["status"]), &["it was stopped after 2 s, its time limit"]);
    has(&rig.poke("pm").new, &["how the project stood at the start", "ran out of time"]);
    assert!(!crate::rig::is_running(rig.sh("cat ~/pid").trim().parse().unwrap()));
}

#[test]
fn a_flood_a_missing_program_and_a_refusal_each_have_a_clear_result() {
    let rig = project(&format!(
        "verify = ['yes | head -c 30000000; echo end; exit 3', 'no-such', '{} down']",
        crate::rig::TEAMCTL
    ));
    rig.ok(&["up", "-d", "--trust"]);
    rig.until(|status| status.check.is_some());
    has(&rig.ok(&["status"]), &["failed with status 3", "a program was not found"]);
    has(&rig.poke("pm").new, &["| end", "only the user may"]);
}

#[test]
fn a_check_that_writes_files_is_made_again_on_what_it_has_left() {
    let rig = project(
        "verify = ['counted grep -q good state && echo $$ > report; if [ -e bomb ]; then echo bad > state; fi']",
    );
    rig.ok(&["up", "-d", "--trust", "Ship it"]);
    rig.until(|status| status.check.is_some());
    goal_done(&rig, json!({"summary": "Shipped"}));
    rig.ok(&["wait"]);
    has(&rig.ok(&["inbox"]), &["Changed while they ran: report"]);
    assert_eq!((runs(&rig), rig.ok(&["diff"])), (2, String::new()));

    rig.write("team.toml", &rig.read("team.toml").replace("&& echo $$ > report;", "|| exit 1;"));
    rig.ok(&["up", "-d", "--trust"]);
    rig.until(|status| !status.checking);
    rig.write("bomb", "");
    goal_done(&rig, json!({"summary": "Shipped again"}));
    has(&rig.hears("pm", "`goal_done` does not stand").new, &["they are red"]);
}

#[test]
fn a_check_that_a_crash_cuts_short_is_made_again() {
    let rig = project("verify = ['[ ! -e ~/armed ] || { rm ~/armed; echo $$ > ~/reached; sleep 600; }']");
    rig.ok(&["up", "-d", "--trust", "Ship it"]);
    rig.until(|status| status.check.is_some());
    rig.sh("mkfifo ~/reached; touch ~/armed new");
    goal_done(&rig, json!({"summary": "Shipped"}));
    let shell = rig.sh("cat ~/reached").trim().parse().unwrap();
    rig.run(&["finish"]).ends(1, &["the goal is being checked"]);
    rig.kill_supervisor();
    rig.up();
    assert_eq!(rig.ok(&["wait"]), "Shipped\n");
    assert!(!crate::rig::is_running(shell));
}

#[test]
fn verify_is_no_way_out_of_the_sandbox() {
    let rig = project("verify = ['make test']\n[defaults]\nsandbox = true");
    rig.run(&["check"]).ends(1, &["what role `fe` writes outside the sandbox", "team.toml:2:"]);
}
