//! The budget holds, a pause stops everything, and loops end.

use crate::rig::{AgentState::*, *};

/// At the pinned Claude Code's default model, a request of this size costs $0.40.
const TOKENS: u32 = 100_000;

fn subagent() -> Step {
    Step::tool("Agent", json!({"description": "Help", "prompt": "Help", "run_in_background": false}))
}

fn same(n: u32) -> Step {
    Step::tool("Bash", json!({"command": "echo same", "description": format!("Check {n}")}))
}

fn count(rig: &Rig, purpose: Purpose) -> usize {
    rig.model.requests().iter().filter(|request| request.purpose == purpose).count()
}

fn until_paused_and_idle(rig: &Rig) -> Status {
    rig.until(|status| status.paused && status.agents.iter().all(|agent| agent.state == Idle))
}

#[test]
fn a_subagent_stops_within_two_requests_of_the_budget() {
    let rig = Rig::started(&format!("[team]\nbudget_usd = 3\n{SOLO}"));
    rig.model.script("pm/subagent", (0..50).map(|n| Step::bash(&format!("echo {n}")).using(TOKENS)));
    rig.model.script("pm", [subagent()]);
    rig.poke("pm");
    let status = until_paused_and_idle(&rig);
    let requests = count(&rig, Purpose::Subagent);
    assert!((8..=10).contains(&requests), "{requests}");
    assert!(status.cost_usd >= 3.0);
    // The last total may be a request old. The next one covers all, and each once.
    rig.write("team.toml", &format!("[team]\nbudget_usd = 99\n{SOLO}"));
    rig.up();
    rig.poke("pm");
    rig.until(|status| (status.cost_usd - 0.4 * requests as f64).abs() < 0.05);
}

#[test]
fn cost_is_counted_behind_a_dialog_and_kept_when_a_subagent_is_cut_off() {
    let rig = Rig::started(PAIR);
    // A total that is still on its way would take the place of an estimate, so each is waited for.
    let (small, has_total) =
        (|| Step::say("Small").using(10_000), |agent: &AgentStatus| agent.context_percent > Some(0));
    rig.model.script("fe", [small()]);
    rig.poke("fe");
    rig.until_agent("fe", has_total);
    rig.model.script("fe", [Step::bash("python3 -c 1").using(TOKENS)]);
    rig.poke("fe");
    rig.until_agent("fe", |fe| fe.state == Blocked && fe.cost_usd > 0.43);

    let (later, never) = (Gate::default(), Gate::default());
    rig.model.script("pm/subagent", [rig.glance().using(TOKENS).behind(&later), rig.glance().behind(&never)]);
    rig.model.script("pm", [subagent(), small()]);
    rig.poke("pm");
    rig.until_agent("pm", has_total);
    later.open();
    rig.until(|status| status.cost_usd > 0.87);
    rig.ok(&["down"]);
    rig.up();
    rig.poke("pm");
    rig.until_idle("pm");
    assert!((0.87..1.0).contains(&rig.status().cost_usd), "{}", rig.status().cost_usd);
}

#[test]
fn a_pause_stops_a_subagent_at_its_next_call() {
    let rig = Rig::started(PAIR);
    let gate = Gate::default();
    let write = |n| Step::write(&rig.path(&format!("src/{n}.ts")), "x").behind(&gate);
    rig.model.script("fe/subagent", (0..20).map(write));
    rig.model.script("fe", [subagent()]);
    rig.poke("fe");
    rig.model.wait(PATIENCE, |request| request.purpose == Purpose::Subagent).unwrap();
    // The subagent runs in the background, and its parent is told so at once.
    let first = rig.requests("fe")[0].index;
    rig.request("fe", |request| request.index > first);
    rig.ok(&["pause"]);
    gate.open();
    until_paused_and_idle(&rig);
    assert_eq!((count(&rig, Purpose::Subagent), count(&rig, Purpose::Turn), rig.path("src").exists()), (1, 2, false));
}

#[test]
fn a_job_that_ends_during_a_pause_makes_no_request_until_the_resume() {
    let rig = Rig::new(&format!("{SOLO}allow = [\"Bash\"]\n"));
    rig.ok(&["up", "-d", "--trust"]);
    let job = json!({"command": "until [ -e ~/go ]; do sleep 0.1; done", "run_in_background": true});
    rig.model.script("pm", [Step::tool("Bash", job), Step::say("Started")]);
    let first = rig.poke("pm");
    lacks(&json!(first.tools).to_string(), &["\"CronCreate\"", "\"ScheduleWakeup\"", "\"EnterWorktree\""]);
    rig.until_agent("pm", |pm| pm.detail.contains("still running"));
    rig.ok(&["pause"]);
    std::fs::write(rig.home.join("go"), "").unwrap();
    rig.until_agent("pm", |pm| pm.queued == 1);
    assert_eq!(rig.requests("pm").len(), 2);
    rig.ok(&["resume"]);
    has(&rig.hears("pm", "while the team was paused").new, &["completed"]);
}

#[test]
fn a_loop_that_succeeds_is_told_and_then_halted() {
    let rig = Rig::started(SOLO);
    rig.model.script("pm", (0..100).map(same));
    rig.poke("pm");
    rig.hears("pm", "You keep repeating a call");
    let status = rig.until(|status| status.needs.iter().any(|need| need.command == "teamctl rebrief --fresh pm"));
    assert_eq!(status.agents[0].state, Stalled);
    assert!((11..40).contains(&rig.requests("pm").len()), "{}", rig.requests("pm").len());
}

#[test]
fn a_subagent_in_a_loop_is_told_and_then_ended() {
    let rig = Rig::started(SOLO);
    let log = rig.terminal(&["log", "-f"], Size::default());
    rig.model.script("pm/subagent", (0..100).map(same));
    rig.model.script("pm", [subagent()]);
    rig.poke("pm");
    log.shows("had a subagent ended");
    rig.until_idle("pm");
    assert!(rig.model.requests().iter().any(|request| request.new.contains("You keep repeating a call")));
    // Fourteen, unless a call was so slow that it counted as a wait.
    let requests = count(&rig, Purpose::Subagent);
    assert!((14..40).contains(&requests), "{requests}");
}

#[test]
fn rounds_of_done_and_reopen_with_no_edit_pause_the_team() {
    let rig = Rig::started(PAIR);
    let done =
        |n| Step::team("task_done", json!({"task": 1, "summary": format!("Try {n}.")})).when(&format!("Again {n}."));
    let reopen = |n| {
        Step::team("task_reopen", json!({"task": 1, "reason": format!("Again {}.", n + 1)})).when(&format!("Try {n}."))
    };
    rig.model.script("fe", (0..25).map(done));
    rig.model.script("pm", (0..25).map(reopen));
    rig.ok(&["task", "assign", "fe", "Again 0."]);
    has(&until_paused_and_idle(&rig).needs_user.join("\n"), &["task 1 keeps being reported and reopened"]);
    rig.hears("pm", "no file has changed");
    lacks(&rig.ok(&["task"]), &["Try 8."]);
}

#[test]
fn init_writes_a_budget() {
    let rig = Rig::new("");
    rig.ok(&["init"]);
    assert_eq!(rig.status().budget_usd, Some(20.0));
}
