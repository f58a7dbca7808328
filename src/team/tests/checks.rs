//! When `verify` is run, and what waits for it.

use super::{Bench, TRIO};
use crate::{
    model::{
        Blame, Change, ChangeId, CommandResult, ExitCause, FileChange, FileChangeKind, Reach, Report, TaskState,
        ToolCall, TreeId,
    },
    team::Effect,
};
use serde_json::json;

impl Bench {
    fn verified() -> Self {
        let mut bench = Self::up(&format!("[team]\nverify = ['test']\n{TRIO}"));
        bench.outside.effects.push(Effect::Check);
        assert!(bench.check(1, true));
        bench
    }

    fn change(&mut self, by: &[&str], path: &str) {
        let by: Vec<_> = by.iter().map(|agent| (*agent).into()).collect();
        self.team.see_changes(vec![Change {
            id: self.team.changes.last_id().next(),
            blame: Blame { writers: by.clone(), by, undoes: Vec::new() },
            files: vec![FileChange { path: path.into(), kind: FileChangeKind::Modified }],
            file_count: 1,
            ..Change::default()
        }]);
    }

    /// Plays the check that has been asked for. Returns whether the command had to be run.
    #[track_caller]
    fn check_with(&mut self, tree: u64, is_green: bool, meanwhile: impl FnOnce(&mut Self)) -> bool {
        let asked = self.outside.effects.iter().position(|effect| *effect == Effect::Check);
        self.outside.effects.remove(asked.expect("no check was asked for"));
        let must_run = self.team.check_begins(Some(TreeId(tree)));
        if must_run {
            meanwhile(self);
            let end = ExitCause::Status((!is_green).into());
            let result = CommandResult { command: "test".into(), end, seconds: 1.0, output: String::new() };
            self.team.check_ended(vec![result], Some(TreeId(tree)));
        }
        self.settle();
        must_run
    }

    #[track_caller]
    fn check(&mut self, tree: u64, is_green: bool) -> bool {
        self.check_with(tree, is_green, |_| {})
    }

    fn goal_done(&mut self) {
        self.ask("pm", json!({"op": "goal_done", "summary": "Done"}));
    }
}

#[test]
fn a_task_that_waits_starts_only_after_the_lead_has_had_the_report_with_its_check() {
    let mut bench = Bench::verified();
    bench.ask("pm", json!({"op": "task_assign", "to": "fe", "text": "Build"}));
    bench.ask("pm", json!({"op": "task_assign", "to": "qa", "text": "Test", "after": [1]}));
    bench.take("fe");
    bench.change(&["fe"], "a");
    bench.ask("fe", json!({"op": "task_done", "task": 1, "summary": "Built"}));
    bench.rest("fe");
    bench.send("user", "pm", "How is it going?");
    assert_eq!(bench.answer("pm"), ["message"]);
    bench.wait(600.0);
    assert_eq!((bench.waiting("pm"), bench.team.tasks.all()[1].state), (0, TaskState::Waiting));
    bench.check(2, false);
    assert_eq!(bench.answer("pm"), ["task_done"]);
    assert_eq!(bench.team.tasks.all()[1].state, TaskState::Open);
}

#[test]
fn a_task_that_is_reported_twice_during_one_check_reaches_the_lead_once() {
    let mut bench = Bench::up(&format!("[team]\nverify = ['test']\n{TRIO}"));
    let report = |bench: &mut Bench, agent, task| {
        bench.take(agent);
        bench.change(&[agent], agent);
        bench.ask(agent, json!({"op": "task_done", "task": task, "summary": "Done"}));
    };
    for agent in ["fe", "qa"] {
        bench.ask("pm", json!({"op": "task_assign", "to": agent, "text": "Work"}));
    }
    bench.outside.effects.push(Effect::Check);
    bench.check_with(1, true, |bench| {
        report(bench, "fe", 1);
        report(bench, "qa", 2);
        bench.ask("pm", json!({"op": "task_reopen", "task": 1, "reason": "More"}));
        report(bench, "fe", 1);
    });
    bench.check(2, true);
    assert_eq!(bench.answer("pm"), ["task_done"; 2]);
}

#[test]
fn a_failure_is_believed_until_a_command_may_have_mended_it() {
    let mut bench = Bench::verified();
    let mut has_to_run = |is_after_a_command: bool| {
        if is_after_a_command {
            let call = ToolCall { reach: Reach::Anywhere, ..ToolCall::default() };
            bench.report("fe", Report::ToolStarting { call, subagent: None });
        }
        bench.goal_done();
        bench.check(2, false)
    };
    assert_eq!([false, false, true].map(&mut has_to_run), [true, false, true]);
    assert!(!bench.team.status().goal_done);
    bench.goal_done();
    assert!(!bench.check(1, false) && bench.team.status().goal_done);
}

#[test]
fn the_goal_does_not_stand_on_a_check_that_an_edit_or_a_new_task_has_overtaken() {
    let mut bench = Bench::verified();
    bench.goal_done();
    for tree in 2..5 {
        bench.check_with(tree, true, |bench| bench.change(&["fe"], "a"));
    }
    assert_eq!(bench.answer("pm"), ["check_overtaken"]);
    bench.goal_done();
    bench
        .check_with(5, true, |bench| drop(bench.ask("user", json!({"op": "task_assign", "to": "fe", "text": "More"}))));
    assert!(!bench.team.status().goal_done);
}

#[test]
fn undoing_an_undo_brings_back_what_it_took() {
    let mut bench = Bench::verified();
    bench.change(&["fe"], "a");
    let standing = [1, 2, 3].map(|undone| {
        let blame = Blame { undoes: vec![ChangeId(undone)], ..Blame::default() };
        bench.team.see_changes(vec![Change { id: ChangeId(undone + 1), blame, ..Change::default() }]);
        bench.team.changes.get(ChangeId(1)).unwrap().is_standing_work()
    });
    assert_eq!(standing, [false, true, false]);
}
