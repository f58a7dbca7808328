//! What one subscriber has been sent, and what it is to be sent next.

use super::Engine;
use crate::{
    error::Error,
    model::{Ask, LogEntry, LogPosition, Task, Topic},
    text,
    view::{Interest, LOG_LENGTH, Status, Update},
};

/// An update has this many columns of a long message. `teamctl log` has all of it.
const LOG_TEXT: usize = 4000;

/// An update has this many of the run's latest changes. `teamctl changes` has all.
const CHANGES: usize = 300;

pub struct Subscription {
    interest: Interest,
    /// The last status that was sent, and where the log ended then.
    sent: Option<(Status, LogPosition)>,
    /// The one that the last board was sent with. A slip in the file makes no revision.
    board_problem: Option<Error>,
    /// The last topics and tasks that were sent.
    work: Option<(Vec<Topic>, Vec<Task>)>,
}

impl Subscription {
    pub fn new(interest: Interest) -> Self {
        Self { interest, sent: None, board_problem: None, work: None }
    }
}

impl Engine {
    /// What has changed since the subscription's last update, if anything has.
    pub fn update(&mut self, subscription: &mut Subscription) -> Option<Update> {
        if subscription.sent.is_none() {
            self.look_at_boards(false);
        }
        let now = (self.complete_status(self.team().status()), self.ledger.store().log_end());
        if subscription.sent.as_ref() == Some(&now) {
            return None;
        }
        let (status, before) = (&now.0, subscription.sent.as_ref());
        let mut update = Update { is_first: before.is_none(), status: status.clone(), ..Update::default() };
        if subscription.interest == Interest::Everything {
            let known_board = before.map(|(before, _)| before.board_revision);
            let problem = self.team().copies().problem();
            if known_board != Some(status.board_revision) || problem != subscription.board_problem.as_ref() {
                subscription.board_problem = problem.cloned();
                update.board = Some(self.team().board_since(known_board.unwrap_or_default()));
            }
            let work_changed = before.is_none_or(|(before, _)| before.changes != status.changes);
            let work = work_changed.then(|| self.team().topics_and_tasks());
            if work.is_some() && work != subscription.work {
                subscription.work = work.clone();
                update.work = work;
            }
            let has_changed_files = before
                .is_none_or(|(before, _)| before.last_change != status.last_change || before.check != status.check);
            update.review = (work_changed || has_changed_files).then(|| self.team().latest_changes(CHANGES));
            let needs_changed = before.is_none_or(|(before, _)| before.needs != status.needs);
            update.asks = needs_changed.then(|| self.team().asks().map(|ask| Ask::clone(ask)).collect());
            update.log = self.log_since(before.map_or(self.team().run().log_start(), |(_, position)| *position));
        }
        subscription.sent = Some(now);
        Some(update)
    }

    fn log_since(&self, after: LogPosition) -> Vec<LogEntry> {
        let started = self.team().run().started();
        let entries = self.ledger.store().log(after, None, Some(LOG_LENGTH as u32)).unwrap_or_default();
        let this_run =
            entries.into_iter().map(|(_, entry)| entry).filter(|entry| started.is_none_or(|at| entry.at >= at));
        let clip = |text: String| text::clip(&text, LOG_TEXT);
        this_run
            .map(|entry| LogEntry { text: clip(entry.text), translated: entry.translated.map(clip), ..entry })
            .collect()
    }
}
