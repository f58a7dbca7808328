//! What several agents gain over one, and what a landing costs.

use crate::{
    measure::{Samples, table, time},
    rig::{AgentState, Rig, Step, json},
    work::repository,
};
use std::time::{Duration, Instant};

const TASKS: usize = 12;

fn team(count: usize, verify: &str) -> String {
    format!(
        "[team]\nworkspace = 'worktrees'\nverify = ['{verify}']\n[roles.pm]\n[roles.dev]\nwrites = ['**']\ncount = {count}"
    )
}

/// From the first assignment until the last task has landed. The model takes 5 s a task, and the check 1 s.
fn twelve_tasks(count: usize) -> Duration {
    let rig = repository(&team(count, "sleep 1"), 5000);
    rig.ok(&["up", "-d", "--trust"]);
    rig.until(|status| status.check.is_some());
    let start = Instant::now();
    (1..=TASKS).for_each(|task| drop(rig.ok(&["task", "assign", "dev", &format!("Add file {task}")])));
    std::thread::scope(|scope| {
        for task in 1..=TASKS {
            let rig = &rig;
            scope.spawn(move || do_task(rig, task));
        }
    });
    start.elapsed()
}

/// The script has to name the task, so it is written once it is known who has that.
fn do_task(rig: &Rig, task: usize) {
    let patience = Duration::from_mins(3);
    let given = rig.model.wait(patience, |request| request.new.contains(&format!("Task {task} is yours"))).unwrap();
    let agent = rig.until_state(&given.agent, AgentState::Idle);
    let write = Step::write(format!("{}/new/{task}.js", agent.folder).as_ref(), "x");
    let report = Step::team("task_done", json!({"task": task, "summary": "Added"}));
    rig.model.script(&given.agent, [write.paced(Duration::from_secs(5), 1000), report]);
    rig.ok(&["send", &given.agent, "Go on"]);
    rig.model.wait(patience, |request| request.new.contains(&format!("Task {task} is done"))).unwrap();
}

fn measure(files: usize) -> Vec<(&'static str, String)> {
    let rig = repository(&team(1, "true"), files);
    let command = |line: &str| time(rig.teamctl(&line.split(' ').collect::<Vec<_>>()), "");
    let ms = |time: Duration| format!("{:.0} ms", time.as_secs_f64() * 1000.0);
    let mut rows = vec![("`up -d`, which makes the trees", ms(command("up -d --trust")))];
    rig.until(|status| status.check.is_some());
    let mut starts = Vec::new();
    let landings = Samples::of(11, |n| {
        let (task, start) = (n + 1, Instant::now());
        command("task assign dev Add");
        rig.hears("dev", &format!("Task {task} is yours"));
        starts.push(start.elapsed());
        let tree = std::path::PathBuf::from(rig.until_state("dev", AgentState::Idle).folder);
        rig.act("dev", [Step::write(&tree.join(format!("new/{task}.js")), "x")]);
        // As a real task would have taken.
        std::thread::sleep(Duration::from_secs(2));
        let start = Instant::now();
        command(&format!("task done {task}"));
        rig.until(|status| status.queue.is_empty());
        let landed = start.elapsed();
        rig.hears("pm", &format!("Task {task} is done"));
        landed
    });
    rows.push(("A landing, from `task done`", landings.to_string()));
    rows.push(("From `task assign` to the agent's request", Samples(starts).to_string()));
    rows.extend([("`diff`", ms(command("diff"))), ("`undo --task`", ms(command("undo --task 3")))]);
    rows.push(("`finish --force`", ms(command("finish --force"))));
    rows
}

pub fn run() {
    table(["", "5,000 files", "20,000 files"], measure(5000), measure(20_000));
    let [one, four] = [1, 4].map(|count| twelve_tasks(count).as_secs_f64());
    println!("\nTwelve tasks: {one:.1} s with one agent, {four:.1} s with four, {:.1} times as fast.", one / four);
}
