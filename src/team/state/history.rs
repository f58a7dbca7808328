//! What is remembered of a project from one run to the next.

use super::table::{Rows, Single, Stored, Table};
use crate::model::{Figures, RunId};

#[derive(Clone, Default)]
pub struct History {
    runs: Table<usize, Figures>,
    has_started: Single<bool>,
    /// The changes and checks of earlier runs have been dropped.
    first_kept: Single<RunId>,
}

impl Stored for History {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![
            ("past_run", &mut self.runs),
            ("has_started", &mut self.has_started),
            ("first_kept_run", &mut self.first_kept),
        ]
    }
}

impl History {
    /// Oldest first.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Figures> {
        self.runs.values()
    }

    /// Whether an agent has ever started here, so that the first-time dialogs have been answered.
    pub fn has_started(&self) -> bool {
        *self.has_started.get()
    }

    pub fn first_kept(&self) -> RunId {
        RunId(1).max(*self.first_kept.get())
    }

    pub fn set_first_kept(&mut self, run: RunId) {
        self.first_kept.set(run);
    }

    pub fn mark_started(&mut self) {
        self.has_started.set(true);
    }

    pub fn add_run(&mut self, figures: Figures) {
        self.runs.insert(self.runs.len(), figures);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_keep_their_order_through_the_database() {
        let (mut history, mut loaded) = (History::default(), History::default());
        (0..12).for_each(|tasks| history.add_run(Figures { tasks, ..Figures::default() }));
        loaded.load(&history.unstored().unwrap()).unwrap();
        assert!(loaded.runs().map(|run| run.tasks).eq(0..12));
    }
}
