//! A team in which everyone is idle and the goal is not done: the lead is woken once, then the user is told.

use super::{Team, live::RunningAgent};
use crate::{
    model::{Actor, AgentName, Debt, MessageBody, Need, Remedy},
    text,
};
use std::time::Duration;

/// How long everyone must be idle, unless `stall_after` is shorter.
const PATIENCE: Duration = Duration::from_secs(60);
/// Once the lead has had its chance, only long enough for a hook that is on its way.
const LAST_CALL: Duration = Duration::from_secs(1);
/// A background job is expected to wake its agent, but a dev server never will.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Default)]
pub struct Standstill {
    stage: Stage,
    /// When something last changed.
    since: Duration,
    /// `notify` has run for it.
    pub announced: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stage {
    #[default]
    Moving,
    LeadWoken,
    UserTold,
}

impl Team {
    /// A task, a topic, the board or a file has changed, or the user has spoken.
    pub(super) fn progressed(&mut self) {
        self.standstill = Standstill { since: self.now.awake, ..Standstill::default() };
        self.live.values_mut().for_each(|live| live.hops = 0);
    }

    fn is_at_a_standstill(&self) -> bool {
        let run = &self.saved.run;
        let owing = !self.saved.tasks.is_empty() || self.live.values().any(|live| !live.owed.is_empty());
        let idle = |(agent, live): (&AgentName, &RunningAgent)| {
            let at_rest = live.session.turn.is_none()
                && live.session.trouble.is_none()
                && !live.is_blocked()
                && live.wish.is_none();
            live.is_stopped() || (live.is_ready() && at_rest && !self.has_waking_mail(&agent.into()))
        };
        (owing || (run.goal.is_some() && run.done.is_none())) && self.live.iter().all(idle) && self.finishing.is_none()
    }

    pub(super) fn advance_standstill(&mut self) {
        let stage = self.standstill.stage;
        if stage == Stage::UserTold || !self.is_at_a_standstill() {
            return;
        }
        let since = self.live.values().map(|live| live.session.active).fold(self.standstill.since, Duration::max);
        let patience = match stage {
            _ if self.live.values().any(RunningAgent::is_busy) => BACKGROUND_PATIENCE,
            Stage::Moving => PATIENCE.min(self.config.stall_after),
            _ => LAST_CALL,
        };
        if !self.due(since + patience) {
            return;
        }
        let lead = &self.live[&self.config.lead];
        let (asked_user, words) = (lead.watch.awaits == Some(Actor::User), lead.last_words.clone());
        if stage == Stage::Moving && !asked_user && !lead.is_stopped() {
            self.standstill.stage = Stage::LeadWoken;
            self.mail(&Actor::Teamctl, &self.lead(), MessageBody::AllIdle { debts: self.debts() }, true);
            return;
        }
        let passes_on = !asked_user && !lead.is_stopped() && !words.is_empty();
        (self.standstill.stage, self.standstill.announced) = (Stage::UserTold, asked_user || passes_on);
        if passes_on {
            self.mail(&self.lead(), &Actor::User, MessageBody::Standstill { words }, true);
        }
    }

    fn debts(&self) -> Vec<Debt> {
        let debt = |agent: &AgentName| {
            // Those that wait are listed too: what they wait for may have been cancelled.
            let tasks = text::join(self.saved.tasks.values().filter(|task| task.owner == *agent).map(|task| task.id));
            let (live, agent) = (&self.live[agent], self.config.title(agent).into());
            Debt { agent, tasks, topics: text::join(&live.owed.topics), stopped: live.is_stopped() }
        };
        self.config.agents().map(debt).filter(|debt| !debt.tasks.is_empty() || !debt.topics.is_empty()).collect()
    }

    /// While the lead's message is unread, that is the one line that the user needs.
    pub(super) fn standstill_need(&self) -> Option<Need> {
        let lead = &self.config.lead;
        let stands = self.standstill.stage == Stage::UserTold && !self.has_waking_mail(&Actor::User);
        let text = "everyone is idle, and the goal is not done";
        (stands && self.is_at_a_standstill()).then(|| match self.live[lead].is_stopped() {
            true => Remedy::Restart.need(text, lead.as_str()),
            false => Remedy::Send.need(text, &format!("{lead} \"…\"")),
        })
    }
}
