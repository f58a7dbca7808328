//! API errors: waiting out a limit, backing off from a failing server, and knowing when only the user can help.

use crate::model::{Failure, Now, Time};
use std::time::Duration;

const LONGEST_WAIT: Duration = Duration::from_mins(30);
/// An agent may carry on by itself when its limit resets. It is given the time to, so that it is told once.
const AFTER_RESET: Duration = Duration::from_secs(60);

/// Each wait is twice the last. The first is never longer than `stall_after`.
struct BackOff {
    first_wait: Duration,
    attempts: u32,
}

fn back_off(failure: Failure) -> Option<BackOff> {
    match failure {
        Failure::Server => Some(BackOff { first_wait: Duration::from_secs(5), attempts: 6 }),
        Failure::Limit => Some(BackOff { first_wait: Duration::from_secs(30), attempts: 14 }),
        Failure::Login | Failure::TooLong | Failure::Other => None,
    }
}

#[derive(Clone, Default)]
pub struct Trouble {
    /// The error that ended its last turn.
    error: Option<ApiError>,
    /// Turns in a row that an error ended.
    failures: u32,
    /// When the usage limit that is used up resets.
    resets_at: Option<Time>,
}

#[derive(Clone)]
struct ApiError {
    failure: Failure,
    words: String,
    at: Now,
    /// A message is on its way that will have it try again.
    retrying: bool,
}

impl Trouble {
    pub fn error(&self) -> Option<(Failure, &str)> {
        self.error.as_ref().map(|error| (error.failure, error.words.as_str()))
    }

    pub fn resets_at(&self) -> Option<Time> {
        self.resets_at
    }

    pub fn has_been_failing(&self) -> bool {
        self.failures > 0
    }

    /// Whether each post would only fail as the last request did.
    pub fn bars_posts(&self) -> bool {
        self.unanswered().is_some_and(|error| matches!(error.failure, Failure::Limit | Failure::Login))
    }

    pub fn needs_user(&self) -> bool {
        self.unanswered().is_some_and(|error| back_off(error.failure).is_none_or(|plan| self.failures >= plan.attempts))
    }

    /// When to have it try again.
    pub fn next_retry(&self, now: Now, stall_after: Duration) -> Option<Duration> {
        let error = self.unanswered().filter(|_| !self.needs_user())?;
        if let Some(reset) = self.resets_at.filter(|reset| error.failure == Failure::Limit && *reset > error.at.wall) {
            // Worked out anew each time, since the wall clock runs on while the machine sleeps.
            return Some(
                now.awake + (reset + AFTER_RESET).duration_since(now.wall).try_into().unwrap_or(Duration::ZERO),
            );
        }
        let wait = back_off(error.failure)?.first_wait.min(stall_after) * 2_u32.pow(self.failures.saturating_sub(1));
        Some(error.at.awake + wait.min(LONGEST_WAIT))
    }

    pub fn turn_failed(&mut self, at: Now, failure: Failure, words: String) {
        self.failures += 1;
        self.error = Some(ApiError { failure, words, at, retrying: false });
    }

    pub fn turn_began(&mut self) {
        self.error = None;
    }

    pub fn request_succeeded(&mut self) {
        self.failures = 0;
    }

    pub fn mark_retrying(&mut self) {
        if let Some(error) = &mut self.error {
            error.retrying = true;
        }
    }

    pub fn set_resets_at(&mut self, resets_at: Option<Time>) {
        self.resets_at = resets_at;
    }

    pub fn forget_process(&mut self) {
        *self = Self { failures: self.failures, ..Self::default() };
    }

    fn unanswered(&self) -> Option<&ApiError> {
        self.error.as_ref().filter(|error| !error.retrying)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_bars_posts_until_its_reset_which_comes_closer_while_the_machine_sleeps() {
        let (mut trouble, start) = (Trouble::default(), Now::default());
        trouble.turn_failed(start, Failure::Limit, String::new());
        trouble.set_resets_at(Some(start.wall + Duration::from_secs(1000)));
        let woken = Now { wall: start.wall + Duration::from_secs(900), ..start };
        assert_eq!(trouble.next_retry(woken, Duration::MAX), Some(Duration::from_secs(100) + AFTER_RESET));
        assert!(trouble.bars_posts());
        trouble.mark_retrying();
        assert_eq!((trouble.bars_posts(), trouble.next_retry(woken, Duration::MAX)), (false, None));
    }
}
