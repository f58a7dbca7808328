//! Tool calls that an agent makes again and again, to no effect.

use crate::model::ToolBatch;
use imbl::{HashMap, HashSet};
use std::time::Duration;

/// A call that has failed this often in a row, unchanged, is a loop.
const FAILURES: u32 = 4;
/// So is one that has had the same result this often, with no new call, no edit and no wait between.
const SAME_RESULTS: u32 = 10;
/// Once it has been told, this many more are.
const SAME_RESULTS_AGAIN: u32 = 4;
/// Calls that take this long are a wait for something.
const WAIT: Duration = Duration::from_millis(950);

#[derive(Clone, Default)]
pub struct Repeats {
    last_calls: u64,
    /// How often in a row those calls have failed.
    failures: u32,
    /// Each batch that it has made, with its results.
    seen: HashSet<u64>,
    /// How often each has come since the last new one, which may have changed something.
    results: HashMap<u64, u32>,
    /// That count for the last batch.
    same_results: u32,
    is_looping: bool,
}

impl Repeats {
    pub fn is_looping(&self) -> bool {
        self.is_looping
    }

    /// Whether the last batch got it no further than an earlier one.
    pub fn is_repeating(&self) -> bool {
        self.failures > 0 || self.same_results > 1
    }

    pub fn count(&mut self, batch: &ToolBatch, failed: bool, took: Duration) {
        if took >= WAIT || batch.sleeps {
            self.forget_results();
        }
        let earlier = if self.last_calls == batch.fingerprint { self.failures } else { 0 };
        self.failures = if failed { earlier + 1 } else { 0 };
        self.last_calls = batch.fingerprint;
        let key = batch.fingerprint ^ batch.results;
        if self.seen.insert(key).is_none() {
            self.results.clear();
        }
        let same_results = self.results.entry(key).or_default();
        *same_results += u32::from(!failed);
        self.same_results = *same_results;
        let is_due = self.same_results.checked_sub(SAME_RESULTS).is_some_and(|more| more % SAME_RESULTS_AGAIN == 0);
        self.is_looping = self.failures >= FAILURES || (is_due && !failed);
    }

    /// Something has changed, or time has passed, so the same call may be worth making again.
    pub fn forget_results(&mut self) {
        self.seen.clear();
        self.results.clear();
        self.same_results = 0;
    }

    /// It has been a loop before, and is one again.
    pub fn has_relapsed(&self) -> bool {
        self.is_looping && (self.same_results > SAME_RESULTS || self.failures > FAILURES)
    }

    pub fn mark_told(&mut self) {
        self.failures = 0;
        self.is_looping = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers of the calls that are found to be a loop. Each letter is a call, and `w` waits.
    fn loops(calls: &str) -> Vec<usize> {
        let mut repeats = Repeats::default();
        let is_loop = |(_, call): &(usize, char)| {
            let took = if *call == 'w' { WAIT } else { Duration::ZERO };
            repeats.count(&ToolBatch { fingerprint: *call as u64, ..ToolBatch::default() }, false, took);
            repeats.is_looping()
        };
        (1..).zip(calls.chars()).filter(is_loop).map(|(number, _)| number).collect()
    }

    #[test]
    fn ten_of_the_same_are_a_loop_unless_there_are_waits_between() {
        assert_eq!(loops(&"a".repeat(15)), [10, 14]);
        assert_eq!(loops(&"ab".repeat(10)), [20]);
        assert_eq!(loops(&('A'..='Z').flat_map(|new| [new, 'a']).collect::<String>()), [0; 0]);
        assert_eq!(loops(&"aaw".repeat(50)), [0; 0]);
        assert_eq!(loops(&"w".repeat(50)), [0; 0]);
    }
}
