//! `run`, the next goal, `runs` and `ls`.

use crate::rig::{Gate, PAIR, Rig, Run, SOLO, Step, has, is_running, json, lacks, signal};
use rustix::process::Signal;
use std::process::Stdio;

fn done(summary: &str) -> Step {
    Step::team("goal_done", json!({"summary": summary}))
}

#[test]
fn run_does_a_whole_run_with_nobody_there() {
    let rig = Rig::new("[team]\nverify = ['test -e made']\n[roles.pm]\nwrites = ['**']");
    let options = json!([{"label": "Red", "description": ""}, {"label": "Green", "description": ""}]);
    let question =
        json!({"questions": [{"question": "Which?", "header": "Colour", "options": options, "multiSelect": false}]});
    rig.model.script(
        "pm",
        [
            Step::tool("AskUserQuestion", question),
            Step::team("send", json!({"to": "user", "text": "Which colour?"})),
            Step::bash("npm install left-pad"),
            Step::write(&rig.path("made"), "x"),
            done("Made it"),
        ],
    );
    rig.run(&["run", "Make it"]).ends(3, &["verify", "--trust"]);
    let run =
        rig.run(&["run", "Make it", "--trust", "--json"]).ends(0, &["pm: change 1: made (added)", "verify is green"]);
    let result: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(
        [&result["met"], &result["summary"], &result["files"]],
        [&json!(true), &json!("Made it"), &json!(["made"])]
    );
    assert_eq!(result["denied"], json!([{"agent": "pm", "tool": "Bash", "summary": "npm install left-pad"}]));
    assert!(result["verify"][0]["passed"] == true && result["cost_usd"].as_f64().unwrap() > 0.0);
    has(
        &rig.read(&format!("{}/retro.md", result["archive"].as_str().unwrap())),
        &["Which colour?", "No agent answered"],
    );
    let requests = rig.requests("pm");
    assert_eq!(requests.len(), 5);
    requests[1..3]
        .iter()
        .for_each(|request| has(&request.new, &["nobody is there", "decide, and say what you assumed"]));
    assert!(!rig.status().running);

    rig.model.script(
        "pm",
        [
            Step::team("goal_done", json!({"summary": "No way", "met": false})),
            Step::team("retro", json!({"worked": "a", "problems": "b", "next": "c"})).when("The run is ending"),
        ],
    );
    has(
        &rig.run(&["run", "The impossible", "--retro"]).ends(5, &[]).out,
        &["The goal is not met. No way", "Files    none changed"],
    );
    rig.hears("pm", "The retrospective is in");
    let runs = rig.json(&["runs"]);
    assert_eq!([&runs[0]["outcome"], &runs[1]["outcome"], &runs[1]["goal"]], ["met", "not met", "The impossible"]);
    has(&rig.ok(&["runs"]), &["Make it", "team-runs/"]);
}

#[test]
fn run_stops_everything_and_keeps_the_state_at_a_time_out_a_signal_or_the_budget() {
    let rig = Rig::new(&format!("[team]\nbudget_usd = 1\n{SOLO}"));
    let never = Gate::default();
    for how in [Signal::INT, Signal::KILL] {
        rig.model.script("pm", [Step::say("Never.").behind(&never)]);
        let before = rig.model.requests().len();
        let mut child = rig.teamctl(&["run", "Go on"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        rig.request("pm", |request| request.index >= before);
        let (agent, statuses) = (rig.agent("pm").pid.unwrap(), rig.statuses(crate::rig::PATIENCE));
        rig.run(&["run", "Go on"]).ends(1, &["running already"]);
        let tether = rig.sh(&format!("pgrep -P {} -f at-end-of-inpu[t]", child.id())).trim().parse().unwrap();
        signal(child.id(), how);
        assert_eq!(child.wait().unwrap().code(), (how == Signal::INT).then_some(130));
        assert!(how == Signal::KILL || !is_running(tether), "it is left to stop the next run");
        statuses.for_each(drop);
        assert!(!is_running(agent));
    }
    rig.model.script("pm", [Step::say("Never.").behind(&never)]);
    rig.run(&["run", "--timeout", "3s"]).ends(1, &["the time is up", "its state is kept"]);
    assert!(!rig.status().running);

    let rig = Rig::new(&format!("[team]\nbudget_usd = 1\n{SOLO}"));
    rig.model.script("pm", [rig.glance().using(600_000), rig.glance()]);
    has(&rig.run(&["run", "Spend", "--json"]).ends(3, &["budget"]).out, &["\"met\":false"]);
    assert_eq!((rig.status().running, rig.status().goal), (false, Some("Spend".into())));
}

#[test]
fn run_says_what_to_do_in_a_folder_that_is_not_trusted() {
    let rig = Rig::new(PAIR);
    rig.onboard(false).unwrap();
    rig.run(&["run", "Go"]).ends(3, &["may not trust this folder yet", "Run `claude` here once"]);
    assert!(!rig.status().running);
}

#[test]
fn the_next_goal_goes_on_in_the_same_conversations_as_the_users_own_words() {
    let rig = Rig::new(PAIR);
    rig.model.script("pm", [Step::team("board_add", json!({"text": "A fact"})), done("First done")]);
    rig.ok(&["up", "-d", "First goal"]);
    assert_eq!(rig.json(&["wait"])["summary"], "First done");
    let (teammate, first) = (rig.poke("fe"), rig.hears("pm", "First goal"));

    let gate = rig.busy("pm", done("Follow-up done"));
    rig.ok(&["inbox"]);
    rig.run(&["wait", "--timeout", "1s"]).ends(1, &["the time is up"]);
    gate.open();
    assert_eq!(rig.ok(&["wait"]), "Follow-up done\n");

    let gate = Gate::default();
    rig.model.script("pm", [done("Second done").when("Second goal").behind(&gate)]);
    rig.ok(&["up", "-d", "Second goal"]);
    let second = rig.hears("pm", "The team's goal: Second goal");
    assert_eq!(second.conversation, first.conversation);
    has(&second.new, &["A fact"]);
    lacks(&second.new, &["Another Claude session"]);
    rig.run(&["wait", "--timeout", "1s"]).ends(1, &["the time is up"]);
    rig.run(&["up", "-d", "Third goal"]).ends(1, &["another goal is not finished"]);
    gate.open();
    assert_eq!(rig.ok(&["wait"]), "Second done\n");
    let later = rig.poke("fe");
    assert!(later.conversation == teammate.conversation && later.new.contains("Goal: Second goal"));

    rig.until_settled();
    let requests = rig.model.requests().len();
    has(&std::fs::read_to_string(rig.ok(&["finish", "--no-retro"]).trim()).unwrap(), &["Earlier goal**: First goal"]);
    assert_eq!(rig.model.requests().len(), requests);
}

#[test]
fn ls_lists_this_users_teams_with_those_that_need_them_first() {
    let rig = Rig::new(SOLO);
    rig.ok(&["up", "-d", "The goal"]);
    rig.until_idle("pm");
    rig.sh(&format!("mkdir ../another; cd ../another; {} init 2>&1; {0} board add x", crate::rig::TEAMCTL));
    rig.busy("pm", Step::bash("touch ~/a")).open();
    rig.ask(1);
    let mut ls = rig.teamctl(&["ls"]);
    ls.current_dir("/");
    let listed = Run::of(ls, "").ends(0, &[]).out;
    let lines: Vec<_> = listed.lines().collect();
    has(lines[1], &["/web ", "running", "The goal"]);
    has(lines[2], &["Needs you: pm: approve Bash"]);
    has(lines[3], &["/another", "down"]);
}
