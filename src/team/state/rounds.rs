//! Tasks that go from reported to reopened and back, while no file changes.

use crate::model::TaskId;
use std::collections::BTreeMap;

/// After this many rounds the two agents are told, and again after each of the next.
const ROUNDS: u32 = 5;
const WARNINGS: u32 = 2;

#[derive(Clone, Default)]
pub struct Rounds(BTreeMap<TaskId, u32>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RoundStep {
    Warn,
    Pause,
}

impl Rounds {
    /// A reported task has been reopened.
    pub fn count(&mut self, task: TaskId) -> Option<RoundStep> {
        let rounds = self.0.entry(task).or_default();
        *rounds += 1;
        Some(if rounds.checked_sub(ROUNDS)? < WARNINGS { RoundStep::Warn } else { RoundStep::Pause })
    }

    /// A file has changed, or the user has stepped in.
    pub fn forget(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::{RoundStep::*, *};

    #[test]
    fn five_rounds_bring_two_warnings_and_then_a_pause() {
        let mut rounds = Rounds::default();
        let steps = [(); 7].map(|()| rounds.count(TaskId(1)));
        assert_eq!(steps[3..], [None, Some(Warn), Some(Warn), Some(Pause)]);
        rounds.forget();
        assert_eq!(rounds.count(TaskId(1)), None);
    }
}
