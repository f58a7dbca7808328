//! Running `verify`, and what waits for it: the lead's report of a task, and the goal.

use super::{
    Effect, Ruling, Team,
    agenda::{Due, Step},
    input::accept,
    state::{changes::files_of, checks::are_of},
};
use crate::{
    model::{Actor, Answer, Check, CheckReason, CommandResult, GoalResult, LogEvent, MessageBody, TreeId, op},
    text,
};
use std::time::Duration;

impl Team {
    pub(super) fn next_check_step(&self) -> Option<Due<Step>> {
        (self.running && self.checks.is_due() && !self.workspace.is_landing())
            .then_some((Duration::ZERO, Step::StartCheck))
    }

    pub(super) fn want_baseline(&mut self) {
        let is_checked = |check: &Check| are_of(&check.results, &self.config.verify.commands);
        let has_one = self.checks.is_wanted() || self.checks.of_run(self.run_id()).any(is_checked);
        if !has_one && !self.config.verify.commands.is_empty() {
            self.checks.want(CheckReason::Baseline);
        }
    }

    pub(super) fn start_check(&mut self) {
        self.checks.start();
        if self.config.verify.commands.is_empty() {
            // `verify` has been taken out of team.toml since the check was called for.
            return self.conclude_check(None, true);
        }
        self.effects.push(Effect::Check);
    }

    /// The files have been seen, and have this id if checkpoints can be made. Returns whether to run the commands.
    pub fn check_begins(&mut self, tree: Option<TreeId>) -> bool {
        let known = self.checks.set_tree(tree, self.changes.last_id(), &self.config.verify.commands);
        let Some(results) = known else { return true };
        self.conclude_check(Some(Check { results, reused: true, ..Check::default() }), true);
        false
    }

    /// The commands have been run, and the files have been seen again.
    pub fn check_ended(&mut self, results: Vec<CommandResult>, tree: Option<TreeId>) {
        let Some(mark) = self.checks.mark().filter(|_| are_of(&results, &self.config.verify.commands)) else {
            return self.checks.abandon();
        };
        let changes: Vec<_> = self.changes.since(mark).filter(|_| self.site().is_none()).cloned().collect();
        let holds = self.checks.take_results(&changes, &results, tree);
        self.conclude_check(Some(Check { results, changed: files_of(changes.iter()), ..Check::default() }), holds);
    }

    /// `holds` says that the result is that of the files as they are now.
    fn conclude_check(&mut self, check: Option<Check>, holds: bool) {
        let reasons = self.checks.end();
        let check = check.map(|check| Check { at: self.now.wall, reasons: reasons.clone(), ..check });
        if let Some(check) = &check {
            self.checks.keep(self.run_id(), check.clone());
            self.record_progress(&Actor::Teamctl, None, LogEvent::Checked(check.clone()));
        }
        let failed = check.clone().filter(|check| !check.is_green());
        // What has been asked for again meanwhile waits for the next check.
        for reason in reasons.into_iter().filter(|reason| !self.checks.is_wanted_for(*reason)).collect::<Vec<_>>() {
            match (reason, &failed) {
                (CheckReason::Baseline, Some(check)) => self.announce_red_start(check.clone()),
                (CheckReason::Baseline, None) => {}
                (CheckReason::Task(task), _) => self.report_to_lead(task, check.clone()),
                (CheckReason::Goal, _) => self.conclude_goal(check.clone(), holds),
            }
        }
    }

    /// With worktrees, nothing lands until that is mended, so the user hears too and the lead at once.
    fn announce_red_start(&mut self, check: Check) {
        let (body, has_worktrees) =
            (MessageBody::CheckFailed { reason: CheckReason::Baseline, check }, self.site().is_some());
        self.tell(&Actor::Teamctl, &self.lead(), body.clone(), has_worktrees && self.run.goal().is_some());
        if has_worktrees {
            self.mail(&Actor::Teamctl, &Actor::User, body, false);
        }
    }

    pub(super) fn was_red_at_start(&self) -> bool {
        let first = self.checks.of_run(self.run_id()).next();
        first.is_some_and(|check| check.reasons.contains(&CheckReason::Baseline) && !check.is_green())
    }

    pub(super) fn goal_done(&mut self, actor: &Actor, asked: &op::GoalDone) -> Ruling {
        let summary = accept("summary", &asked.summary, text::ENTRY_LIMIT)?;
        let met = asked.met.unwrap_or(true);
        if met {
            self.require_all_settled()?;
            self.require_all_landed()?;
        }
        if let Some(lead) = actor.agent() {
            self.agent_mut(lead).askers.mark_answered(&Actor::User);
        }
        if met && !self.config.verify.commands.is_empty() {
            self.reopen_goal();
            self.run.claim_done(summary);
            self.checks.want_goal();
            return Ok(Answer::GoalChecking.into());
        }
        self.end_goal(actor, GoalResult { summary, met, check: None });
        Ok(Answer::GoalDone.into())
    }

    fn conclude_goal(&mut self, check: Option<Check>, holds: bool) {
        // More may have been asked for since.
        let Some(summary) = self.run.claimed().map(String::from) else { return };
        let lead = self.lead();
        let objection = match check {
            Some(check) if !check.is_green() => MessageBody::CheckFailed { reason: CheckReason::Goal, check },
            Some(check) if !holds => MessageBody::CheckOvertaken { files: check.changed },
            check => return self.end_goal(&Actor::from(&lead), GoalResult { summary, met: true, check }),
        };
        if matches!(objection, MessageBody::CheckOvertaken { .. }) {
            let is_tried_again = self.checks.want_goal_again();
            if is_tried_again {
                return;
            }
        }
        self.run.mark_not_done();
        self.prompt(&lead, objection);
    }

    /// More has been asked for. The lead's report stays in the user's inbox, and no longer calls for them.
    pub(super) fn reopen_goal(&mut self) {
        self.run.mark_not_done();
        self.mailboxes.quieten(&Actor::User, |body| matches!(body, MessageBody::GoalDone { .. }));
    }

    fn end_goal(&mut self, by: &Actor, result: GoalResult) {
        self.run.mark_done(result.clone());
        let GoalResult { summary, met, check } = result;
        self.mail(by, &Actor::User, MessageBody::GoalDone { summary, unmet: !met, check }, true);
    }
}
