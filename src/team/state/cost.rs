//! What one agent has spent in this run.

use crate::model::{Spending, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    cost_usd: f64,
    /// The conversation's own running total, as last reported.
    metered_usd: f64,
    /// What the requests since then come to. The next total takes its place.
    estimated_usd: f64,
    #[serde(skip)]
    metered_at: Option<Time>,
    #[serde(skip)]
    dearest_request: Option<f64>,
}

impl Cost {
    pub fn usd(&self) -> f64 {
        self.cost_usd + self.estimated_usd
    }

    pub fn dearest_request(&self) -> Option<f64> {
        self.dearest_request
    }

    /// The total falls back to nothing after a kill, and is restored by a resume, so what a process reports before it
    /// `has_spent` anything is only where the count starts.
    pub fn meter(&mut self, now: Time, total_usd: f64, has_spent: bool) {
        if has_spent {
            let counted = if total_usd < self.metered_usd { 0.0 } else { self.metered_usd };
            self.cost_usd += total_usd - counted;
            self.estimated_usd = 0.0;
        } else {
            self.keep_estimate();
        }
        self.metered_usd = total_usd;
        self.metered_at = Some(now);
    }

    pub fn estimate(&mut self, Spending { at, usd }: Spending) {
        self.dearest_request = Some(usd.max(self.dearest_request.unwrap_or_default()));
        if Some(at) > self.metered_at {
            self.estimated_usd += usd;
        }
    }

    /// No total will cover the estimate any more. If a resume restores one that does, it is not counted again.
    pub fn keep_estimate(&mut self) {
        self.cost_usd += self.estimated_usd;
        self.metered_usd += self.estimated_usd;
        self.estimated_usd = 0.0;
    }

    pub fn begin_conversation(&mut self) {
        self.keep_estimate();
        self.metered_usd = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Time {
        Time::from_second(second).unwrap()
    }

    #[test]
    fn a_restored_total_is_not_counted_twice() {
        let mut cost = Cost::default();
        for (total, has_spent) in [(2.0, true), (2.0, false), (3.0, true), (0.5, true)] {
            cost.meter(at(0), total, has_spent);
        }
        assert_eq!(cost.usd(), 3.5);
    }

    #[test]
    fn an_estimate_stands_until_a_total_covers_it_and_for_good_if_none_does() {
        let mut cost = Cost::default();
        cost.estimate(Spending { at: at(1), usd: 5.0 });
        assert_eq!(cost.usd(), 5.0);
        cost.meter(at(3), 4.0, true);
        cost.estimate(Spending { at: at(2), usd: 1.0 });
        assert_eq!(cost.usd(), 4.0);
        cost.estimate(Spending { at: at(4), usd: 2.0 });
        cost.meter(at(5), 6.0, false);
        cost.meter(at(6), 7.0, true);
        assert_eq!(cost.usd(), 7.0);
    }
}
