use super::*;
#[test]
fn an_idle_team_has_no_alarm() {
    let mut bench = Bench::up(TRIO);
    bench.send("user", "fe", "hello");
    assert_eq!(bench.answer("fe"), ["message"]);
    assert_eq!(bench.team.alarm(), None);
    assert_eq!(bench.answer("pm"), NOTHING);
}

#[test]
fn posts_stay_under_the_inboxs_rate_however_fast_they_are_taken() {
    let mut bench = Bench::up(TRIO);
    let (mut posts, mut heard) = (0, Vec::new());
    for n in 0..400 {
        bench.send("user", "pm", &n.to_string());
        bench.wait(0.05);
        posts += bench.waiting("pm");
        assert!(posts as f64 <= 30.0 + bench.team.now().awake.as_secs_f64() / 2.0);
        heard.extend(bench.take("pm"));
    }
    bench.wait(2.1);
    heard.extend(bench.take("pm"));
    assert!(heard.iter().map(|mail| mail.id.0).eq(1..=400));
}

#[test]
fn a_post_without_a_receipt_is_retried_twice_and_still_heard_once() {
    let mut bench = Bench::up(TRIO);
    bench.send("user", "fe", "hello");
    bench.wait(3600.0);
    assert_eq!((bench.waiting("fe"), bench.team.alarm()), (3, None));
    assert!(bench.needs().starts_with("fe: does not take its messages"));
    assert_eq!(bench.answer("fe"), ["message"]);
    assert_eq!(bench.needs(), "");
}

#[test]
fn a_dropped_post_is_retried_beside_a_background_job_and_again_once_the_inbox_works() {
    let mut bench = Bench::up(TRIO);
    bench.prompt("fe", None);
    let how = Ending::Done { words: String::new(), background: true };
    bench.report("fe", Report::TurnEnded { turn: "1".into(), how });
    bench.send("user", "fe", "dropped");
    bench.wait(600.0);
    assert_eq!(bench.outside.inboxes.remove(&"fe".into()).unwrap().len(), 3);
    bench.send("user", "fe", "taken");
    bench.answer("fe");
    bench.wait(20.0);
    assert_eq!((bench.take("fe")[0].id, bench.needs()), (MessageId(1), String::new()));
}

#[test]
fn a_post_behind_a_dialog_is_never_retried() {
    let mut bench = Bench::up(TRIO);
    bench.report("fe", Report::Activity(ReportedActivity::Blocked("approve".into())));
    bench.send("user", "fe", "hello");
    bench.wait(3600.0);
    assert_eq!(bench.waiting("fe"), 1);
}

#[test]
fn a_crash_repeats_only_the_unfinished_turns_mail_and_a_clean_stop_repeats_none() {
    for (crash, expected) in [(true, vec![(4, true)]), (false, vec![])] {
        let mut bench = Bench::up(TRIO);
        bench.send("user", "fe", "finished");
        bench.answer("fe");
        bench.send("user", "fe", "unfinished");
        bench.take("fe");
        if !crash {
            bench.ask("user", json!({"op": "stop", "agent": "fe"}));
        }
        bench.report("fe", killed());
        bench.up_again(config(TRIO), None);
        bench.boot("fe");
        let (carry_on, messages): (Vec<_>, Vec<_>) =
            bench.take("fe").into_iter().partition(|mail| mail.body == MessageBody::CarryOn);
        assert_eq!((carry_on.len(), messages.iter().map(|mail| (mail.id.0, mail.repeated)).collect()), (1, expected));
    }
}

#[test]
fn what_came_with_a_withdrawn_prompt_or_a_failed_hook_comes_again() {
    let mut bench = Bench::up(TRIO);
    bench.ask("user", json!({"op": "send", "to": "fe", "text": "fyi", "fyi": true}));
    let (_, first) = bench.prompt("fe", None);
    bench.end_turn("fe", Ending::Interrupted);
    assert_eq!((first.messages.len(), &bench.prompt("fe", None).1), (1, &first));
    bench.report(
        "fe",
        Report::Undelivered(DeliveredContext {
            messages: vec![MessageId(1)],
            briefing: true,
            ..DeliveredContext::default()
        }),
    );
    let (_, again) = bench.tool("fe");
    assert!(again.briefing.is_some() && again.messages == first.messages);
    assert_eq!(bench.tool("fe").1, Digest::default());
}

#[test]
fn a_late_interrupt_a_subagent_and_an_earlier_launch_change_nothing() {
    let mut bench = Bench::up(TRIO);
    bench.prompt("fe", None);
    bench.ask("user", json!({"op": "send", "to": "fe", "text": "fyi", "fyi": true}));
    bench.report("fe", Report::TurnEnded { turn: "earlier".into(), how: Ending::Interrupted });
    bench.team.report(&"fe".into(), LaunchId(0), killed());
    assert_eq!(
        bench.report("fe", Report::ToolsDone { batch: ToolBatch::default(), subagent: Some("a".into()) }).0,
        HookDecision::Pass
    );
    assert!(bench.team.saved.get(&"fe".into()).is_mid_turn());
    assert_eq!((bench.state("fe"), bench.tool("fe").1.messages.len()), (AgentState::Working, 1));
}

#[test]
fn escape_goes_only_to_a_running_turn_and_the_rebrief_waits_for_it() {
    let mut bench = Bench::up(TRIO);
    bench.prompt("fe", None);
    for _ in 0..2 {
        bench.ask("user", json!({"op": "rebrief", "agent": "all", "interrupt": true}));
    }
    assert_eq!((&bench.outside.effects[..], bench.waiting("fe")), (&[Effect::Escape("fe".into())][..], 0));
    bench.end_turn("fe", Ending::Interrupted);
    assert_eq!(bench.answer("fe"), ["rebrief", "rebrief"]);
}

#[test]
fn cost_adds_up_across_resumes_kills_and_clears() {
    let mut bench = Bench::up(SOLO);
    let meter = |bench: &mut Bench, conversation: &str, cost_usd| {
        bench.report("pm", Report::Usage(Usage { conversation: conversation.into(), cost_usd, ..Usage::default() }));
    };
    // Each launch begins with what Claude Code restored: all of it after a clean exit, none after a kill.
    for (restored, reached) in [(0.0, 1.0), (1.0, 3.0), (0.0, 4.0)] {
        bench.ask("user", json!({"op": "restart", "agent": "pm"}));
        bench.report("pm", killed());
        bench.boot("pm");
        meter(&mut bench, "pm", restored);
        bench.prompt("pm", None);
        meter(&mut bench, "pm", reached);
    }
    bench.report("pm", Report::Began { conversation: "new".into(), how: Beginning::Cleared });
    meter(&mut bench, "pm", 4.0);
    meter(&mut bench, "new", 8.0);
    assert_eq!(bench.team.status().cost_usd, 15.0);
}

const SOLO: &str = "[roles.pm]";

#[test]
fn a_reply_wakes_its_asker_once_nobody_is_at_work_whichever_turn_ends_first() {
    for [first, second] in [["fe", "qa"], ["qa", "fe"]] {
        let mut bench = Bench::up(TRIO);
        let to_be_woken =
            |bench: &Bench| ["pm", "fe", "qa"].map(|name| bench.team.status().agent(name).unwrap().to_be_woken);
        bench.prompt("qa", None);
        bench.send("qa", "fe", "The contrast is too low");
        bench.take("fe");
        bench.rest(first);
        assert_eq!(to_be_woken(&bench), [false; 3]);
        bench.rest(second);
        assert_eq!(to_be_woken(&bench), [false, false, true]);
        assert_eq!(bench.answer("qa"), ["reply"]);
        assert_eq!(to_be_woken(&bench), [false; 3]);
    }
}
