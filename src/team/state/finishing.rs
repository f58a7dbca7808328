//! A `finish` that is under way: first the agents answer, then the lead proposes lessons, each within a time.

use std::time::Duration;

/// A longer time-out than this is taken to be this.
const LONGEST: Duration = Duration::from_hours(24);

#[derive(Clone, Copy)]
pub struct Finishing {
    stage: FinishStage,
    answers_until: Duration,
    lessons_until: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FinishStage {
    Answers,
    Lessons,
    Over,
}

impl Finishing {
    pub fn new(now: Duration, timeout: Duration) -> Self {
        let timeout = timeout.min(LONGEST);
        Self { stage: FinishStage::Answers, answers_until: now + timeout * 2 / 3, lessons_until: now + timeout }
    }

    pub fn over() -> Self {
        Self { stage: FinishStage::Over, answers_until: Duration::ZERO, lessons_until: Duration::ZERO }
    }

    pub fn stage(&self) -> FinishStage {
        self.stage
    }

    /// When this stage ends at the latest.
    pub fn deadline(&self) -> Option<Duration> {
        match self.stage {
            FinishStage::Answers => Some(self.answers_until),
            FinishStage::Lessons => Some(self.lessons_until),
            FinishStage::Over => None,
        }
    }

    pub fn end_stage(&mut self) {
        self.stage = if self.stage == FinishStage::Answers { FinishStage::Lessons } else { FinishStage::Over };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answers_have_two_thirds_of_the_time_and_no_time_is_too_long() {
        let mut finishing = Finishing::new(Duration::from_hours(1), Duration::MAX);
        for deadline in [Some(17), Some(25), None] {
            assert_eq!(finishing.deadline(), deadline.map(Duration::from_hours));
            finishing.end_stage();
        }
    }
}
