//! Topics, tasks and news.

use super::*;
use crate::model::op::Subject;
pub fn assign(bench: &mut Bench, to: &str, after: &[u64]) {
    bench.ask("pm", json!({"op": "task_assign", "to": to, "text": "job", "after": after}));
}

fn decide(bench: &mut Bench, decision: &str) {
    bench.ask("pm", json!({"op": "topic_decide", "topic": 1, "decision": decision, "reason": "why"}));
}

#[test]
fn only_the_last_opinion_wakes_the_lead() {
    let mut bench =
        Bench::up(&format!("{TRIO}[[connections]]\narea = 'Sidebar'\nroles = {{ pm = 'a', fe = 'b', qa = 'c' }}"));
    bench.ask("user", json!({"op": "topic_open", "question": "Where?", "connection": "sidebar"}));
    for agent in ["fe", "qa"] {
        assert_eq!((bench.waiting("pm"), bench.answer(agent)), (0, vec!["asked".into()]));
        bench.ask(agent, json!({"op": "topic_say", "topic": 1, "text": "here"}));
    }
    let opinions = vec!["[FE] here".into(), "[QA] here".into()];
    assert_eq!(
        bench.take("pm")[0].body,
        MessageBody::Undecided { topic: TopicId(1), question: "Where?".into(), opinions, shortened: false }
    );
}

#[test]
fn news_is_the_difference_and_comes_once() {
    let mut bench = Bench::up(TRIO);
    bench.prompt("qa", None);
    bench.prompt("pm", None);
    bench.ask("pm", json!({"op": "topic_open", "question": "Where?"}));
    decide(&mut bench, "top");
    bench.prompt("fe", None);
    bench.ask("pm", json!({"op": "board_add", "text": "short-lived"}));
    bench.ask("pm", json!({"op": "board_retire", "entry": 2}));
    decide(&mut bench, "left");
    decide(&mut bench, "bottom");
    let texts = |top: Top<Entry>| top.items.into_iter().map(|entry| entry.line.text).collect::<Vec<_>>();
    let mut hear = |agent| bench.tool(agent).1.news.map(|news| [news.revised, news.added, news.removed].map(texts));
    assert_eq!(hear("fe"), Some([vec!["bottom".to_owned()], vec![], vec![]]));
    assert_eq!(hear("qa"), Some([vec![], vec!["bottom".to_owned()], vec![]]));
    assert_eq!((hear("fe"), hear("pm")), (None, None));
}

#[test]
fn an_edit_that_predates_a_change_runs_but_a_report_does_not() {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    bench.take("fe");
    bench.ask("user", json!({"op": "board_add", "text": "rule"}));
    assert_eq!(bench.report("fe", edit("a")).0, HookDecision::Allow);
    let done = json!({"op": "task_done", "task": 1, "summary": "s"});
    assert_eq!(bench.try_ask("fe", done.clone()), Err(Refusal::Stale));
    assert!(bench.tool("fe").1.news.unwrap().while_writing);
    bench.ask("fe", done);
}

#[test]
fn a_turn_ends_with_its_report_only_if_nothing_else_waits() {
    let own = || ToolBatch { has_team_call: true, ..ToolBatch::default() };
    let cases = [
        (None, own(), true),
        (Some(json!({"op": "task_assign", "to": "fe", "text": "more"})), own(), false),
        (Some(json!({"op": "send", "to": "fe", "text": "note", "fyi": true})), own(), false),
        (None, ToolBatch { has_rejection: true, ..own() }, false),
        // A subagent made the report, and its parent has yet to see the result.
        (None, ToolBatch::default(), false),
    ];
    for (meanwhile, batch, rests) in cases {
        let mut bench = Bench::up(TRIO);
        assign(&mut bench, "fe", &[]);
        bench.take("fe");
        if let Some(op) = meanwhile.clone() {
            bench.ask("pm", op);
        }
        bench.ask("fe", json!({"op": "task_done", "task": 1, "summary": "s"}));
        let (decision, _) = bench.report("fe", Report::ToolsDone { batch, subagent: None });
        assert_eq!(decision == HookDecision::Rest, rests, "{meanwhile:?}");
    }
}

#[test]
fn a_goal_that_comes_right_after_the_report_is_not_begun_in_the_same_turn() {
    let mut bench = Bench::up(TRIO);
    bench.up_again(config(TRIO), Some("First"));
    bench.take("pm");
    bench.ask("pm", json!({"op": "goal_done", "summary": "s"}));
    bench.up_again(config(TRIO), Some("Second"));
    let batch = ToolBatch { has_team_call: true, ..ToolBatch::default() };
    assert_eq!(bench.report("pm", Report::ToolsDone { batch, subagent: None }).0, HookDecision::Rest);
    bench.report("pm", Report::Activity(ReportedActivity::Idle));
    bench.report("pm", killed());
    let prompt: Vec<_> = bench.outside.inboxes[&"pm".into()].iter().flat_map(|post| &post.messages).collect();
    assert!(matches!(prompt[..], [Message { body: MessageBody::Goal { goal }, .. }] if goal == "Second"));
}

#[test]
fn a_task_starts_when_the_lead_has_had_its_turn_on_those_before_it() {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    assign(&mut bench, "qa", &[1]);
    assign(&mut bench, "fe", &[1]);
    let own_number = bench.try_ask("pm", json!({"op": "task_assign", "to": "fe", "text": "loop", "after": [4]}));
    assert_eq!(own_number, Err(Refusal::NoSuch { what: Subject::Tasks, id: 4 }));
    assert_eq!((bench.take("fe").len(), bench.waiting("qa")), (1, 0));
    let done = json!({"op": "task_done", "task": 1, "summary": "built"});
    assert!(matches!(bench.try_ask("qa", done.clone()), Err(Refusal::NotOwner { .. })));
    bench.ask("fe", done);
    bench.take("pm");
    bench.ask("pm", json!({"op": "task_reopen", "task": 1, "reason": "not yet"}));
    bench.rest("pm");
    assert_eq!(bench.waiting("qa"), 0);
    let early = bench.try_ask("qa", json!({"op": "task_done", "task": 2, "summary": "s"}));
    assert!(matches!(early, Err(Refusal::TaskWaiting { .. })));
    bench.take("fe");
    bench.ask("fe", json!({"op": "task_done", "task": 1, "summary": "mended"}));
    assert_eq!((bench.waiting("qa"), bench.answer("pm")), (0, vec!["task_done".into()]));
    assert_eq!(bench.answer("qa"), ["task"]);
    assert_eq!(bench.answer("fe"), ["task"]);
}

#[test]
fn the_lead_hears_of_tasks_that_wait_for_a_cancelled_one_and_can_free_them() {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    assign(&mut bench, "qa", &[1]);
    bench.ask("user", json!({"op": "task_cancel", "task": 1}));
    assert_eq!(bench.take("pm")[0].body, MessageBody::Stranded { task: TaskId(1), waiting: vec![TaskId(2)] });
    assert_eq!(bench.waiting("qa"), 0);
    bench.ask("pm", json!({"op": "task_reopen", "task": 2, "reason": "go ahead"}));
    assert_eq!(bench.answer("qa"), ["task"]);
}

#[test]
fn a_task_cannot_be_finished_past_a_correction_that_is_on_its_way() {
    let mut bench = Bench::up(TRIO);
    assign(&mut bench, "fe", &[]);
    bench.take("fe");
    bench.ask("pm", json!({"op": "task_reopen", "task": 1, "reason": "also this"}));
    let done = json!({"op": "task_done", "task": 1, "summary": "built"});
    assert_eq!(bench.try_ask("fe", done.clone()), Err(Refusal::UnreadCorrection { task: TaskId(1) }));
    bench.take("fe");
    bench.ask("fe", done);
}
