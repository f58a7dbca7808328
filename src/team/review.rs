//! Which changes and checks a task or a run has.

use super::{Ruling, Team, state::changes::files_of};
use crate::{
    model::{
        Change, Check, CheckReason, FileList, InboxBatch, Message, MessageBody, Refusal, Selection, Task, TaskId,
        TaskState,
    },
    view::Review,
};

/// A report may bring its diff if it names no more files than this, and is among the first few in its batch.
const FEW_FILES: usize = 8;
const MOST_DIFFS: usize = 4;

impl Team {
    /// An unfinished task has what its owner has not reported yet, too.
    fn changes_of_task(&self, task: &Task) -> Vec<&Change> {
        let is_unreported = |change: &Change| {
            let is_in_own_tree = change.tree == Some((&task.owner).into()) && !change.is_settled;
            let is_owners = is_in_own_tree || change.blame.authors().contains(&task.owner);
            task.state == TaskState::Open && change.task.is_none() && is_owners
        };
        self.changes
            .of_run(self.run_id())
            .filter(|change| change.task == Some(task.id) || is_unreported(change))
            .collect()
    }

    pub(super) fn files_of_task(&self, task: &Task) -> FileList {
        files_of(self.changes_of_task(task).into_iter().filter(|change| change.is_standing_work()))
    }

    pub fn review(&self, what: Selection) -> Ruling<Review> {
        let mut review = Review { run: self.run_id(), ..Review::default() };
        let changes = match what {
            Selection::Change(id) => {
                let change = self.changes.get(id)?;
                review.run = change.run;
                review.add_to_diff(change);
                vec![change]
            }
            Selection::Task(id) => {
                let task = self.tasks.of_latest_run(id, self.run.started().is_some())?;
                let changes = self.changes_of_task(task);
                let is_for_it = |check: &&Check| check.reasons.contains(&CheckReason::Task(id));
                review.checks = self.checks.of_run(review.run).filter(is_for_it).cloned().collect();
                review.task = Some(task.clone());
                // What an agent has undone was never its work. What the user has undone can still be read.
                let by_agent = |undo| self.changes.get(undo).is_ok_and(|undo| !undo.blame.by.is_empty());
                // All that is in a worktree lands, whoever has put it there.
                let would_land = |change: &Change| change.tree.is_some() && !change.blame.is_undo();
                let was_work = |change: &&&Change| {
                    (change.blame.is_work() || would_land(change)) && !change.undone_by.is_some_and(by_agent)
                };
                let has_landed = changes.iter().any(|change| change.commit.is_some());
                for change in changes.iter().filter(was_work).filter(|change| !(has_landed && change.is_settled)) {
                    review.add_to_diff(change);
                }
                changes
            }
            Selection::Run(run) => {
                review.run = run.unwrap_or(review.run);
                if run.is_some_and(|run| run > self.run_id() || run < self.history.first_kept()) {
                    return Err(Refusal::NoSuchRun { run: review.run });
                }
                let changes: Vec<_> = self.changes.of_run(review.run).collect();
                review.checks = self.checks.of_run(review.run).cloned().collect();
                review.is_whole_branch = self.site_of(review.run).is_some();
                let is_diffed = |change: &&&Change| change.is_standing_work() && !review.is_whole_branch;
                review.diffed = changes.iter().filter(is_diffed).map(|change| change.id).collect();
                changes
            }
        };
        review.is_current_run = review.run == self.run_id() && self.run.started().is_some();
        Ok(Review {
            changes: changes.into_iter().cloned().collect(),
            site: self.site_of(review.run).cloned(),
            ..review
        })
    }

    /// For each report in the batch that names only a few files, what its diff is made of.
    pub fn reviews_for(&self, batch: &InboxBatch) -> Vec<(TaskId, Review)> {
        let review = |message: &Message| match &message.body {
            MessageBody::TaskDone { task, files, .. } if (1..=FEW_FILES).contains(&files.paths.len()) => {
                Some((*task, self.review(Selection::Task(*task)).ok()?))
            }
            _ => None,
        };
        batch.messages.iter().filter_map(review).take(MOST_DIFFS).collect()
    }

    /// The run's checks, and its last few changes.
    pub fn latest_changes(&self, most: usize) -> Review {
        let run = self.run_id();
        let mut changes: Vec<_> = self.changes.of_run(run).rev().take(most).cloned().collect();
        changes.reverse();
        Review { run, changes, checks: self.checks.of_run(run).cloned().collect(), ..Review::default() }
    }
}
