//! The team keeps moving, or says why it cannot. The rules themselves are tested in `src/team/tests`.

use crate::rig::{AgentState::*, *};
use rustix::process::Signal;

fn notifying(team: &str) -> Rig {
    let rig = Rig::new("");
    let notify = rig.executable("notify", "echo \"$1\" >> \"$HOME/notified\"; echo \"$1\" > \"$HOME/fifo\"");
    let mut fifo = rig.command("mkfifo");
    fifo.arg(rig.home.join("fifo"));
    Run::of(fifo, "").ends(0, &[]);
    rig.write("team.toml", &format!("[team]\nnotify = [{notify:?}]\n{team}"));
    rig.ok(&["up", "-d", "--trust"]);
    rig
}

/// From now on a slow turn is a stall too, so a test does this once the slow first turns are over.
fn grow_impatient(rig: &Rig) {
    rig.write("team.toml", &rig.read("team.toml").replace("[team]", "[team]\nstall_after = '2s'"));
    rig.up();
}

/// Waits for `notify` to run, and returns every line that it has had.
fn notified(rig: &Rig) -> String {
    let mut read = rig.command("cat");
    read.args(["fifo", "notified"]).current_dir(&rig.home);
    Run::of(read, "").out.split_once('\n').unwrap().1.into()
}

#[test]
fn a_stalled_agent_is_reminded_and_rebriefed_and_then_the_lead_and_the_user_are_told() {
    let rig = notifying(&format!(
        "{PAIR}allow = [\"Bash\"]\n[roles.qa]\nallow = [\"Bash\"]\n[roles.ops]\nallow = [\"Bash\"]"
    ));
    // Waiting for a background job is no stall, though a task is open.
    let in_background = Step::tool("Bash", json!({"command": "tail -f /dev/null", "run_in_background": true}));
    rig.model.script("ops", [in_background, Step::say("It is running.")]);
    rig.ok(&["task", "assign", "ops", "Serve it"]);
    // A long tool call is no stall, and it keeps the team from a standstill.
    rig.sh("mkfifo ~/begun");
    rig.busy("qa", Step::bash("echo > ~/begun; tail -f /dev/null")).open();
    rig.sh("cat ~/begun");
    rig.until_agent("ops", |ops| ops.detail.contains("still running"));
    rig.model.script("fe", ["Hm.", "Still thinking.", "Hm.", "I am lost."].map(Step::say));
    rig.ok(&["task", "assign", "fe", "Build it"]);
    let pid = rig.agent("fe").pid;
    rig.hears("fe", "told nobody");
    rig.hears("pm", "despite a reminder.\nIts last words: Still thinking.");
    rig.until_idle("pm");
    grow_impatient(&rig);
    has(&rig.hears("fe", "no progress").new, &["Briefing.", "Task 2 (FE, open): Build it"]);
    rig.hears("pm", "two briefings have not helped. Make its task smaller, give it to someone else, or tell the user.\nIts last words: I am lost.");
    rig.run(&["wait"]).ends(3, &["fe: is stalled", "teamctl rebrief --fresh fe"]);
    assert_eq!(notified(&rig).lines().count(), 1);
    assert_eq!((rig.agent("fe").state, rig.agent("fe").pid, rig.requests("fe").len()), (Stalled, pid, 4));
    assert_eq!((rig.agent("qa").state, rig.agent("ops").state, rig.requests("ops").len()), (Working, Working, 2));
}

#[test]
fn repeating_a_failing_call_gets_a_rebrief() {
    let rig = Rig::new("[roles.pm]\nallow = [\"Bash\"]");
    rig.ok(&["up", "-d", "--trust"]);
    let [.., third, fourth] = rig.act("pm", [(); 4].map(|()| Step::bash("exit 9")));
    lacks(&third.heard, &["keep repeating"]);
    has(&fourth.new, &["You keep repeating a call", "Briefing."]);
}

#[test]
fn a_standstill_ends_with_the_leads_question_and_wait_tells_it_from_a_goal_that_is_done() {
    let rig = notifying(SOLO);
    rig.run(&["wait", "--timeout", "0.1s"]).ends(1, &["time is up"]);
    let done = Step::team("goal_done", json!({"summary": "It is blue."})).when("Make it blue");
    rig.model.script("pm", [Step::say("Hm."), Step::say("Red or blue?").when("Everyone is idle"), done]);
    rig.ok(&["up", "-d", "Paint it"]);
    rig.hears("pm", "Paint it");
    rig.until_idle("pm");
    grow_impatient(&rig);
    rig.run(&["wait"]).ends(3, &["Red or blue?", "teamctl inbox"]);
    has(&notified(&rig), &["Red or blue? (teamctl inbox)"]);
    has(&rig.ok(&["inbox"]), &["Red or blue?"]);
    assert_eq!((rig.ok(&["inbox", "--json"]).trim(), rig.requests("pm").len()), ("[]", 2));
    rig.ok(&["send", "pm", "Make it blue"]);
    assert_eq!(rig.ok(&["wait"]), "It is blue.\n");
    rig.ok(&["down"]);
    rig.ok(&["wait"]);
}

#[test]
fn a_killed_agent_comes_back_in_its_conversation_briefed_with_its_unfinished_mail() {
    let rig = Rig::started(&format!("[team]\nconstraints = [\"The rule\"]\n{SOLO}"));
    let first = rig.poke("pm");
    rig.until_idle("pm");
    // A clean restart makes sure that the conversation is on disk: Claude Code writes it a moment after the turn.
    rig.ok(&["restart", "pm"]);
    rig.model.script("pm", [Step::say("Never sent.").behind(&Gate::default())]);
    rig.ok(&["send", "pm", "unfinished"]);
    rig.hears("pm", "unfinished");
    signal(rig.agent("pm").pid.unwrap(), Signal::KILL);
    let back = rig.hears("pm", "cut short");
    has(&back.new, &["(repeated after a restart; you may have had it):\nunfinished", "[PM] The rule"]);
    assert_eq!((&back.conversation, rig.agent("pm").restarts), (&first.conversation, 2));
}

#[test]
fn an_agent_whose_tool_server_died_is_restarted() {
    let rig = Rig::started(SOLO);
    let mut find = rig.command("pgrep");
    find.args(["-P", &rig.agent("pm").pid.unwrap().to_string(), "-f", "teamctl mcp"]);
    signal(Run::of(find, "").out.trim().parse().unwrap(), Signal::KILL);
    rig.until_agent("pm", |pm| pm.restarts == 1);
    rig.ok(&["send", "pm", "after", "--wait"]);
    assert!(rig.hears("pm", "after").team_tools().contains(&"send"));
}

#[test]
fn an_agent_that_keeps_dying_stops_with_its_last_screen() {
    let rig = Rig::new(SOLO).with_script("2.1.358", "echo last gasp; kill -9 $$");
    rig.run(&["up", "-d"]).ends(1, &["keeps dying", "signal 9", "last gasp"]);
}

#[test]
fn after_the_supervisor_is_killed_up_clears_its_survivors_and_loses_nothing() {
    let rig = Rig::started(PAIR);
    rig.ok(&["topic", "open", "Where?"]);
    rig.ok(&["topic", "decide", "1", "Left", "--reason", "Room"]);
    rig.model.script("fe", [Step::say("Never sent.").behind(&Gate::default())]);
    rig.ok(&["task", "assign", "fe", "Build it"]);
    rig.hears("fe", "Build it");
    rig.ok(&["send", "fe", "still queued"]);
    let before = rig.status();
    // Stopped, it cannot act on the hang-up, and so outlives the supervisor.
    let survivor = before.agent("fe").unwrap().pid.unwrap();
    signal(survivor, Signal::STOP);
    rig.kill_supervisor();
    rig.up();
    assert!(!is_running(survivor));
    has(&rig.hears("fe", "cut short").new, &["still queued", "Task 1 is yours: Build it", "[Decision] Left"]);
}

#[test]
fn a_message_that_is_not_taken_is_tried_three_times_and_then_heard_once() {
    let rig = Rig::started(SOLO);
    let pid = rig.agent("pm").pid.unwrap();
    // The posts wait in its socket, and all three arrive when it runs again.
    signal(pid, Signal::STOP);
    rig.ok(&["send", "pm", "only once"]);
    rig.run(&["wait"]).ends(3, &["pm: does not take its messages"]);
    signal(pid, Signal::CONT);
    rig.until(|status| status.needs.is_empty());
    once(&rig.poke("pm").heard, "only once");
}

#[test]
fn a_closed_inbox_and_disabled_hooks_are_reported_by_name() {
    let rig = Rig::new(SOLO);
    rig.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    rig.run(&["up", "-d"]).ends(1, &["disableAllHooks", ".claude/settings.json"]);
    rig.write(".claude/settings.json", r#"{"crossSessionInbound": "refuse"}"#);
    rig.run(&["check"]).ends(1, &["crossSessionInbound"]);
    rig.run(&["up", "-d"]).ends(3, &["crossSessionInbound", ".claude/settings.json"]);
    rig.ok(&["send", "pm", "kept"]);
    rig.write(".claude/settings.json", "{}");
    rig.ok(&["restart", "pm"]);
    rig.hears("pm", "kept");
}

#[test]
fn limits_and_server_errors_are_retried_and_a_login_failure_keeps_the_mail() {
    let rig = notifying(PAIR);
    rig.model.script("fe", [Step::fail(429), Step::fail(500), Step::fail(401)]);
    rig.ok(&["send", "fe", "the job"]);
    rig.until_state("fe", Limited);
    grow_impatient(&rig);
    rig.run(&["wait"]).ends(3, &["fe: Please run /login", "teamctl attach fe"]);
    rig.act("pm", [Step::team("send", json!({"to": "fe", "text": "held back"}))]);
    assert_eq!((rig.requests("fe").len(), rig.agent("fe").queued), (3, 1));
    rig.ok(&["resume"]);
    once(&rig.hears("fe", "held back").heard, "the job");
}

#[test]
fn agents_that_only_wake_each_other_are_paused() {
    let rig = Rig::started(PAIR);
    for (agent, other) in [("pm", "fe"), ("fe", "pm")] {
        let thanks = |n| {
            Step::team("send", json!({"to": other, "text": format!("thanks {other} {n}.")}))
                .when(&format!("thanks {agent} {}.", n - 1))
        };
        rig.model.script(agent, (1..40).map(thanks));
    }
    rig.ok(&["send", "all", "thanks pm 0. thanks fe 0."]);
    rig.run(&["wait"]).ends(3, &["woke each other", "teamctl resume"]);
    rig.until_settled();
    assert_eq!(rig.model.unplayed().len(), 2);
}

#[test]
fn the_budget_and_pause_halt_at_a_tool_boundary_and_lose_nothing() {
    let team = |budget| format!("[team]\nbudget_usd = {budget}\n{SOLO}");
    let rig = Rig::started(&team(1));
    rig.model.script("pm", [Step::say("Dear.").using(150_000)]);
    rig.poke("pm");
    rig.until_idle("pm");
    let spent = rig.until(|status| status.cost_usd > 0.5).cost_usd;
    rig.ok(&["restart", "pm"]);
    let conversation = rig.agent("pm").session_id;
    rig.command_typed("pm", "/clear");
    rig.until_agent("pm", |pm| pm.session_id != conversation);
    assert_eq!(rig.status().cost_usd, spent);

    let gate = Gate::default();
    rig.model.script("pm", [rig.glance().using(150_000), rig.glance().behind(&gate)]);
    rig.poke("pm");
    rig.run(&["wait"]).ends(3, &["budget of $1.00"]);
    gate.open();
    rig.until_idle("pm");
    let halted = rig.requests("pm").len();
    rig.ok(&["send", "pm", "while paused"]);
    rig.run(&["resume"]).ends(1, &["raise budget_usd"]);
    rig.write("team.toml", &team(99));
    rig.up();
    let resumed = rig.request("pm", |request| request.index == halted);
    has(&resumed.new, &["while paused", "cut short"]);
    rig.until_idle("pm");

    let gate = rig.busy("pm", rig.glance());
    rig.ok(&["send", "pm", "posted before the pause"]);
    rig.ok(&["pause"]);
    let halted = rig.requests("pm").len();
    gate.open();
    rig.until_idle("pm");
    assert_eq!(rig.requests("pm").len(), halted);
    rig.ok(&["resume"]);
    once(&rig.hears("pm", "cut short. Check").heard, "while paused");
    once(&rig.hears("pm", "posted before the pause").heard, "posted before the pause");
}

#[test]
fn notify_is_a_job_that_may_act_as_the_user_and_whose_failure_is_logged() {
    let rig = Rig::new("");
    let notify = rig.executable("notify", &format!("{TEAMCTL} board add Seen >/dev/null; echo no display >&2; exit 7"));
    rig.write("team.toml", &format!("[team]\nnotify = [{notify:?}]\n{SOLO}"));
    rig.ok(&["up", "-d", "--trust"]);
    let log = rig.terminal(&["log", "-f"], Size::default());
    rig.act("pm", [Step::team("send", json!({"to": "user", "text": "Well?"}))]);
    has(&log.shows("the notify command exited with status 7"), &["user: posted: Seen"]);
    lacks(&rig.ok(&["log"]), &["no display"]);
}
