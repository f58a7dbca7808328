//! Who may undo what, and who hears of an undo.

use super::{Outcome, Ruling, Team};
use crate::model::{Actor, Answer, Blame, Change, ChangeId, LogEvent, MessageBody, Refusal, Selection, Undone, op};
use std::collections::BTreeSet;

impl Team {
    pub(super) fn undo(&self, actor: &Actor, &op::Undo { what, dry_run }: &op::Undo) -> Ruling {
        let mut changes = self.review(what)?.changes;
        match (what, changes.first().and_then(|change| change.undone_by)) {
            (Selection::Change(change), Some(by)) => return Err(Refusal::AlreadyUndone { change, by }),
            (Selection::Change(change), None) if changes[0].is_settled => {
                return Err(Refusal::Settled { change, task: changes[0].task });
            }
            (Selection::Change(_), None) => {}
            (Selection::Task(_) | Selection::Run(_), _) => changes.retain(Change::is_standing_work),
        }
        let may_undo = |Change { blame, commit, .. }: &Change| match actor.agent() {
            None => true,
            Some(agent) if *agent == self.config.lead => !blame.by.is_empty(),
            Some(agent) => blame.by.contains(agent) && commit.is_none(),
        };
        if let Some(others) = changes.iter().find(|change| !may_undo(change)) {
            return Err(Refusal::NotOwnChange { change: others.id, by: others.blame.by.clone() });
        }
        if changes.is_empty() {
            return Ok(Answer::Undone { undone: Undone::default(), dry_run }.into());
        }
        let by = Vec::from_iter(actor.agent().cloned());
        let undoes = changes.iter().map(|change| change.id).collect();
        Ok(Outcome::Undo { blame: Blame { writers: by.clone(), by, undoes }, dry_run })
    }

    /// `by` has made this change, which is an undo. Nobody is woken: they might only do the work again.
    pub fn announce_undo(&mut self, by: &Actor, id: ChangeId) {
        let Ok(undo) = self.changes.get(id).cloned() else { return };
        self.record_progress(by, None, LogEvent::Changed(undo.clone()));
        match &undo.commit {
            Some(commit) if self.site().is_some() && undo.run == self.run_id() => self.branch_moved(commit.clone()),
            Some(commit) => self.workspace.set_tip(undo.run, commit.clone()),
            None => {}
        }
        if self.run.started().is_none() {
            return;
        }
        let undone: Vec<_> = undo.blame.undoes.iter().filter_map(|id| self.changes.get(*id).ok()).collect();
        let tasks = Vec::from_iter(BTreeSet::from_iter(undone.iter().filter_map(|change| change.task)));
        let authors = undone.iter().flat_map(|change| change.blame.authors()).cloned();
        let concerned: BTreeSet<_> = authors.chain(self.owners_of(&undo)).chain([self.lead()]).collect();
        let is_overtaken = |body: &MessageBody| match body {
            MessageBody::Stray { change, .. } | MessageBody::OwnStray { change, .. } => {
                undo.blame.undoes.contains(change)
            }
            _ => false,
        };
        for agent in concerned {
            self.mailboxes.withdraw_quiet(&Actor::from(&agent), is_overtaken);
            let changes = undo.blame.undoes.clone();
            self.tell(
                by,
                &agent,
                MessageBody::Undone { changes, tasks: tasks.clone(), files: undo.file_list() },
                false,
            );
        }
    }
}
