//! Pausing the whole team: by hand, at the budget, or when agents only keep waking each other.

use super::{Ruling, Team, saved::Pause};
use crate::model::{Actor, AgentName, Answer, LogKind, Need, Refusal, Remedy};

/// A chain of this many messages, each waking the sender of the next, with nothing changed, is going nowhere.
const HOPS: u32 = 20;

impl Team {
    fn pause(&mut self, why: Pause) {
        if self.saved.run.edit().paused.replace(why) != Some(why) {
            let by = if why == Pause::Asked { Actor::User } else { Actor::Teamctl };
            self.record(LogKind::Event, by, None, self.pause_need().map(|need| need.text).unwrap_or_default());
        }
    }

    pub(super) fn resume(&mut self) {
        if self.saved.run.edit().paused.take().is_none() {
            return;
        }
        self.record(LogKind::Event, Actor::User, None, "the team carries on");
        self.progressed();
        let now = self.now.awake;
        for agent in self.live.keys().cloned().collect::<Vec<_>>() {
            let live = self.live(&agent);
            live.watch.since = now;
            let halted = live.session.began && live.session.turn.is_none() && live.session.trouble.is_none();
            if halted && std::mem::take(&mut self.saved.seats.edit(&agent).mid_turn) {
                self.carry_on(&agent);
            }
        }
    }

    pub(super) fn pause_asked(&mut self) -> Ruling {
        self.need_running()?;
        self.pause(self.saved.run.paused.unwrap_or(Pause::Asked));
        Ok(Answer::Paused.into())
    }

    pub(super) fn resume_asked(&mut self) -> Ruling {
        self.need_running()?;
        if self.is_over_budget() {
            return Err(Refusal::OverBudget { spent: self.status().spent() });
        }
        self.resume();
        self.retry_all(|_| true);
        Ok(Answer::Resumed.into())
    }

    pub(super) fn is_over_budget(&self) -> bool {
        self.config.budget_usd.is_some_and(|budget| self.cost() >= budget)
    }

    pub(super) fn advance_budget(&mut self) {
        match (self.is_over_budget(), self.saved.run.paused) {
            (true, None) => self.pause(Pause::Budget),
            (false, Some(Pause::Budget)) => self.resume(),
            _ => {}
        }
    }

    /// One agent is waking another.
    pub(super) fn count_hop(&mut self, from: &AgentName, to: &AgentName) {
        let hops = self.live(from).hops + 1;
        self.live(to).hops = hops.max(self.live(to).hops);
        if hops > HOPS && self.saved.run.paused.is_none() {
            self.pause(Pause::Chatter);
        }
    }

    pub(super) fn pause_need(&self) -> Option<Need> {
        Some(match self.saved.run.paused? {
            Pause::Asked => Remedy::Resume.need("the team is paused", ""),
            Pause::Budget => {
                let budget = self.config.budget_usd.unwrap_or_default();
                let text = format!("the team is paused: it has reached its budget of ${budget:.2}");
                Need::advising(text, "raise budget_usd in team.toml, then: teamctl up")
            }
            Pause::Chatter => {
                let text = format!("the team is paused: agents woke each other {HOPS} times, and nothing changed");
                Need::advising(text, "teamctl log -n 20; teamctl resume")
            }
        })
    }
}
