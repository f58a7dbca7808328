//! Stalls, standstills, crashes, limits and pauses.

use super::{work::assign, *};
use crate::{
    model::AgentState::{Error, Idle, Limited, Stalled, Stopped, Working},
    view::NeedView,
};
const STALL: f64 = 300.0;

/// FE has a task, has said that it is on it, and is idle.
fn owing() -> Bench {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    bench.take("fe");
    bench.ask("fe", json!({"op": "send", "to": "qa", "text": "on it", "fyi": true}));
    bench.rest("fe");
    // A turn that is waiting on a tool keeps the team from a standstill.
    bench.prompt("pm", None);
    bench.report("pm", Report::ToolStarting { call: ToolCall::default(), subagent: None });
    bench
}

fn with_goal() -> Bench {
    let mut bench = Bench::up(TRIO);
    bench.up_again(config(TRIO), Some("goal"));
    assert_eq!(bench.answer("pm"), ["goal"]);
    bench
}

fn fail(bench: &mut Bench, agent: &str, failure: Failure) {
    assert_ne!(bench.take(agent), []);
    bench.end_turn(agent, Ending::Failed { failure, words: "API Error".into() });
}

fn notified(bench: &Bench) -> Vec<NeedView> {
    let need = |effect: &Effect| match effect {
        Effect::StartJob(_, Job::Notify(need)) => Some(NeedView::from(need)),
        _ => None,
    };
    bench.outside.effects.iter().filter_map(need).collect()
}

#[test]
fn a_stall_gets_two_rebriefs_then_the_lead_then_the_user_and_no_kill() {
    let mut bench = owing();
    // It has had its reminders.
    for _ in 0..2 {
        bench.team.agent_mut(&"fe".into()).stall.count_silence();
    }
    for _ in 0..2 {
        bench.wait(STALL - 1.0);
        assert_eq!(bench.waiting("fe"), 0);
        bench.wait(1.0);
        assert_eq!((bench.answer("fe"), bench.state("fe")), (vec!["stalled".into()], Stalled));
    }
    bench.wait(STALL);
    let told = &bench.outside.inboxes[&"pm".into()][0].messages[0].body;
    assert_eq!(
        (told, bench.needs()),
        (&MessageBody::TeammateStalled { agent: "fe".into(), words: "fe's last words".into() }, String::new())
    );
    bench.wait(100.0 * STALL);
    assert!(
        matches!(&notified(&bench)[..], [need] if need.command == "teamctl rebrief --fresh fe")
            && bench.outside.effects.len() == 1
    );
    assert_eq!((bench.waiting("fe"), bench.team.alarm()), (0, None));
    bench.report("fe", edit("a"));
    bench.tool("fe");
    assert_eq!((bench.state("fe"), bench.needs()), (Working, String::new()));
}

#[test]
fn these_are_not_stalls() {
    let excuses: [fn(&mut Bench); 7] = [
        |bench| drop(bench.ask("user", json!({"op": "task_cancel", "task": 1}))),
        |bench| bench.send("fe", "user", "which?"),
        |bench| drop(bench.report("fe", Report::ToolStarting { call: ToolCall::default(), subagent: None })),
        |bench| drop(bench.report("fe", Report::Activity(ReportedActivity::Working(String::new())))),
        |bench| drop(bench.report("fe", Report::Activity(ReportedActivity::Blocked("approve".into())))),
        |bench| {
            let resets_at = Some(bench.team.now().wall + Duration::from_secs(9999));
            bench.report("fe", Report::Usage(Usage { conversation: "fe".into(), resets_at, ..Usage::default() }));
            bench.end_turn("fe", Ending::Failed { failure: Failure::Limit, words: String::new() });
        },
        |bench| drop(bench.ask("user", json!({"op": "pause"}))),
    ];
    for (at, excuse) in excuses.into_iter().enumerate() {
        let mut bench = owing();
        assign(&mut bench, "qa", &[1]);
        if at == 2 {
            bench.prompt("fe", None);
        }
        excuse(&mut bench);
        bench.wait(5.0 * STALL);
        assert!(!bench.team.unstored_log().any(|entry| matches!(entry.event, LogEvent::Stalled { .. })), "excuse {at}");
    }
    let mut asleep = owing();
    asleep.team.now.wall += Duration::from_secs(86_400);
    asleep.wait(1.0);
    assert_eq!(asleep.state("fe"), Idle);
}

#[test]
fn repeating_one_failing_call_is_a_stall_at_once() {
    let mut bench = Bench::up(TRIO);
    bench.prompt("fe", None);
    for (fingerprint, state) in [(1, Working), (2, Working), (2, Working), (2, Working), (2, Stalled)] {
        bench.report("fe", Report::ToolFailed);
        bench.report(
            "fe",
            Report::ToolsDone { batch: ToolBatch { fingerprint, ..ToolBatch::default() }, subagent: None },
        );
        assert_eq!(bench.state("fe"), state);
    }
    assert_eq!(bench.take("fe")[0].body, MessageBody::Stalled { looping: true });
}

#[test]
fn a_silent_teammate_is_reminded_once_and_then_its_words_go_to_the_lead() {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    assert_eq!([bench.answer("fe"), bench.answer("pm"), bench.answer("fe")].concat(), ["task", "reminder"]);
    assert_eq!([bench.answer("fe"), bench.answer("pm")].concat(), ["teammate_silent", "unreported"]);
}

#[test]
fn a_standstill_wakes_the_lead_once_and_then_gives_the_user_its_words() {
    let mut bench = with_goal();
    bench.wait(60.0);
    assert_eq!(bench.answer("pm"), ["all_idle"]);
    bench.wait(9999.0);
    assert_eq!(bench.needs(), "pm: everyone is idle; its last words were: pm's last words");
    bench.ask("user", json!({"op": "inbox", "all": false}));
    assert_eq!(bench.needs(), "everyone is idle, and the goal is not done");
    assert_eq!((notified(&bench).len(), bench.waiting("pm"), bench.team.alarm()), (1, 0, None));

    bench.send("user", "pm", "yes");
    bench.take("pm");
    bench.ask("pm", json!({"op": "goal_done", "summary": "shipped"}));
    bench.rest("pm");
    assert_eq!((bench.needs(), bench.team.alarm()), ("pm: the goal is done: shipped".into(), None));
}

#[test]
fn a_lead_that_has_asked_the_user_is_left_alone() {
    let mut bench = with_goal();
    bench.send("pm", "user", "Which one?");
    bench.wait(9999.0);
    assert_eq!((bench.waiting("pm"), notified(&bench).len(), bench.needs()), (0, 1, "pm: Which one?".into()));
}

#[test]
fn an_agent_that_keeps_dying_backs_off_and_stops_and_one_that_was_quit_stays_stopped() {
    let mut bench = Bench::up(TRIO);
    for delay in [0.0, 1.0, 2.0, 4.0] {
        bench.report("fe", killed());
        assert_eq!(bench.outside.effects.is_empty(), delay > 0.0);
        bench.wait(delay);
        assert!(matches!(&std::mem::take(&mut bench.outside.effects)[..], [Effect::Launch { resume: Some(_), .. }]));
    }
    bench.report("fe", killed());
    bench.report("qa", Report::Quit);
    bench.report("qa", Report::Exited(ExitCause::Status(0)));
    bench.wait(9999.0);
    assert_eq!((bench.state("fe"), bench.state("qa")), (Stopped, Stopped));
    assert!(
        matches!(&notified(&bench)[..], [need] if need.line().starts_with("fe: keeps dying"))
            && bench.outside.effects.len() == 1
    );
}

#[test]
fn limited_agents_carry_on_after_the_reset_staggered_and_once() {
    let mut bench = Bench::up(TRIO);
    let resets_at = Some(bench.team.now().wall + Duration::from_secs(1000));
    bench.send("user", "all", "go");
    for agent in ["pm", "fe", "qa"] {
        fail(&mut bench, agent, Failure::Limit);
        bench.report(agent, Report::Usage(Usage { conversation: agent.into(), resets_at, ..Usage::default() }));
    }
    bench.send("pm", "fe", "held until then");
    assert_eq!((bench.state("fe"), bench.team.status().agents[1].resets_at), (Limited, resets_at));
    bench.wait(1001.0);
    bench.prompt("qa", None);
    bench.rest("qa");
    let waiting = |bench: &Bench| ["pm", "fe", "qa"].map(|agent| bench.waiting(agent));
    assert_eq!(waiting(&bench), [0, 0, 0]);
    bench.wait(59.0);
    assert_eq!((waiting(&bench), bench.answer("fe")), ([0, 1, 0], vec!["message".into(), "carry_on".into()]));
    bench.wait(3.0);
    assert_eq!(bench.answer("pm"), ["carry_on", "reply"]);
    bench.wait(9999.0);
    assert_eq!(waiting(&bench), [0, 0, 0]);
}

#[test]
fn a_server_error_is_retried_with_back_off_and_then_needs_the_user() {
    let mut bench = Bench::up(TRIO);
    bench.send("user", "fe", "go");
    for delay in [5.0, 10.0, 20.0, 40.0, 80.0] {
        fail(&mut bench, "fe", Failure::Server);
        bench.wait(delay - 0.5);
        assert_eq!((bench.waiting("fe"), bench.state("fe"), bench.needs()), (0, Error, String::new()));
        bench.wait(0.5);
    }
    fail(&mut bench, "fe", Failure::Server);
    assert_eq!((bench.needs(), bench.team.alarm()), ("fe: keeps failing: API Error".into(), None));
}

#[test]
fn answering_a_subagents_ask_does_not_call_off_a_retry() {
    let mut bench = Bench::up(TRIO);
    bench.send("user", "fe", "go");
    fail(&mut bench, "fe", Failure::Server);
    bench.report("fe", Report::Asking(Box::new(Ask { subagent: Some("helper".into()), ..Ask::default() })));
    bench.ask("user", json!({"op": "approve", "ask": 1, "always": false}));
    bench.wait(5.0);
    assert_eq!(bench.waiting("fe"), 1);
}

#[test]
fn a_login_failure_keeps_the_mail_until_one_agent_is_through() {
    let mut bench = Bench::up(TRIO);
    bench.send("user", "all", "go");
    ["fe", "qa"].into_iter().for_each(|agent| fail(&mut bench, agent, Failure::Login));
    bench.take("pm");
    bench.send("pm", "fe", "kept");
    bench.rest("pm");
    bench.wait(9999.0);
    assert_eq!((bench.waiting("fe"), bench.needs().matches("API Error").count()), (0, 2));
    bench.prompt("qa", None);
    bench.rest("qa");
    assert_eq!(bench.answer("fe"), ["message", "carry_on"]);
}

#[test]
fn agents_that_only_wake_each_other_are_paused_but_a_burst_or_real_work_is_not() {
    let mut bench = Bench::up(TRIO);
    (0..100).for_each(|_| bench.send("pm", "fe", "burst"));
    let rally = |bench: &mut Bench, rounds| {
        for _ in 0..rounds {
            bench.send("fe", "qa", "ping");
            bench.send("qa", "fe", "pong");
        }
        bench.team.status().paused
    };
    assert!(!rally(&mut bench, 9));
    bench.report("fe", edit("a"));
    bench.tool("fe");
    assert!(!rally(&mut bench, 10) && rally(&mut bench, 1));
    assert!(bench.needs().contains("woke each other"));
}

#[test]
fn the_budget_halts_at_the_next_tool_boundary_and_raising_it_loses_nothing() {
    let mut bench = Bench::up(&format!("[team]\nbudget_usd = 2\n{TRIO}"));
    bench.prompt("fe", None);
    bench.send("user", "qa", "already posted");
    bench.report("fe", Report::Usage(Usage { conversation: "fe".into(), cost_usd: 2.0, ..Usage::default() }));
    assert_eq!((bench.tool("fe").0, bench.take("qa")), (HookDecision::Halt, vec![]));
    assert!(matches!(bench.try_ask("user", json!({"op": "resume"})), Err(Refusal::OverBudget { .. })));
    bench.up_again(config(&format!("[team]\nbudget_usd = 3\n{TRIO}")), None);
    assert_eq!([bench.answer("fe"), bench.answer("qa")].concat(), ["carry_on", "message"]);
}

#[test]
fn a_notify_command_that_fails_is_logged_without_what_it_was_to_say() {
    let mut bench = Bench::up(TRIO);
    bench.report("fe", Report::Activity(ReportedActivity::Blocked("approve curl -H secret".into())));
    let [Effect::StartJob(id, _)] = bench.outside.effects[..] else { panic!() };
    bench.team.job_ended(
        id,
        JobEnd { cause: ExitCause::Status(2), output: "no display for fe: approve curl -H secret".into() },
    );
    let logged = bench.team.unstored_log().last().unwrap().worded(Language::En, |_| String::new());
    assert_eq!(logged.text, "the notify command exited with status 2; supervisor.log has its output");
}

#[test]
fn an_agent_that_works_before_its_first_hook_reports_is_killed_unless_that_hook_is_running() {
    for is_running in [false, true] {
        let mut bench = Bench::up(TRIO);
        bench.report("fe", killed());
        bench.wait(5.0);
        bench.report("fe", spawned());
        if is_running {
            bench.report("fe", Report::HookRunning);
        }
        bench.report("fe", Report::Activity(ReportedActivity::Working(String::new())));
        assert_eq!(bench.outside.effects.iter().any(|effect| matches!(effect, Effect::Kill(_))), !is_running);
    }
}
