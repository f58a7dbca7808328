//! An agent that owes work and makes no progress: reminders, re-briefs, then the lead, then the user.

use super::{
    Team,
    live::{Owed, RunningAgent, Watch},
};
use crate::{
    model::{Actor, AgentName, LogKind, MessageBody, Op, TaskState, ToolBatch, TopicId},
    text,
};
use std::collections::BTreeMap;

/// The ladder's first rungs are re-briefs. This one tells the lead, and the next tells the user.
pub const TELL_LEAD: u32 = 2;
/// A call that has failed this often in a row, unchanged, is a loop.
const REPEATS: u32 = 4;

impl Team {
    pub(super) fn reckon_owed(&mut self) {
        let mut owed: BTreeMap<AgentName, Owed> = BTreeMap::new();
        for task in self.saved.tasks.values().filter(|task| task.state == TaskState::Open) {
            owed.entry(task.owner.clone()).or_default().tasks.push(task.id);
        }
        let undecided = |id: &TopicId| self.topics.get(id).is_some_and(|topic| topic.decision().is_none());
        for (topic, ask) in self.saved.asks.iter().filter(|(id, _)| undecided(id)) {
            let lead = ask.waiting_for.is_empty().then_some(&self.config.lead);
            ask.waiting_for
                .iter()
                .chain(lead)
                .for_each(|agent| owed.entry(agent.clone()).or_default().topics.push(*topic));
        }
        for agent in self.live.keys().cloned().collect::<Vec<_>>() {
            let owed = owed.remove(&agent).unwrap_or_default();
            if std::mem::replace(&mut self.live(&agent).owed, owed) != self.live[&agent].owed {
                self.watch_afresh(&agent);
            }
        }
    }

    pub(super) fn watch_afresh(&mut self, agent: &AgentName) {
        let since = self.now.awake;
        let watch = &mut self.live(agent).watch;
        *watch = Watch { since, awaits: watch.awaits.take(), ..Watch::default() };
    }

    /// Whatever was tried before the user's word, it is worth trying again after it.
    pub(super) fn user_stepped_in(&mut self, agent: &AgentName) {
        self.watch_afresh(agent);
        self.progressed();
        self.live(agent).session.trouble.iter_mut().for_each(|trouble| trouble.retrying = true);
    }

    /// Notes what an agent's operation says about why it may be idle next.
    pub(super) fn has_asked(&mut self, agent: &AgentName, op: &Op) {
        let awaits = match op {
            Op::Read { .. } => return,
            Op::Send { to, fyi: false, .. } if text::fold(to) == "user" => Some(Actor::User),
            // Who exactly makes no difference.
            Op::Send { fyi: false, .. } | Op::TopicOpen { .. } => Some(Actor::Teamctl),
            _ => None,
        };
        let live = self.live(agent);
        live.session.turn.iter_mut().for_each(|turn| turn.spoke = true);
        if live.watch.awaits != Some(Actor::User) {
            live.watch.awaits = awaits.or(live.watch.awaits.take());
        }
    }

    pub(super) fn watch_tools(&mut self, agent: &AgentName, batch: &ToolBatch) {
        let RunningAgent { session, watch, .. } = self.live(agent);
        let (failed, edited) =
            (std::mem::take(&mut session.tool_failed) || batch.rejected, std::mem::take(&mut session.editing));
        let repeats = if session.failing.0 == batch.fingerprint { session.failing.1 } else { 0 };
        (session.tool_running, session.failing) = (false, (batch.fingerprint, if failed { repeats + 1 } else { 0 }));
        watch.stalled &= failed;
        if edited && !failed {
            // Its reminder is not owed again: an agent that edits and never reports must still reach the lead.
            (watch.rung, watch.stalled) = (0, false);
            self.progressed();
        }
    }

    /// A teammate has ended its turn. With a task open and nobody told, nobody would know.
    pub(super) fn watch_silence(&mut self, agent: &AgentName) {
        let live = &self.live[agent];
        let told = live.watch.awaits.is_some() || live.session.turn.as_ref().is_none_or(|turn| turn.spoke);
        let will_wake = self.has_waking_mail(&agent.into());
        if *agent == self.config.lead || live.owed.tasks.is_empty() || told || will_wake || self.finishing.is_some() {
            return;
        }
        let (tasks, words) = (text::join(&live.owed.tasks), live.last_words.clone());
        let (to, notice) = match live.watch.silences {
            0 => (agent.into(), MessageBody::Reminder { tasks }),
            1 => (self.lead(), MessageBody::TeammateSilent { agent: self.config.title(agent).into(), tasks, words }),
            _ => return,
        };
        self.live(agent).watch.silences += 1;
        self.mail(&Actor::Teamctl, &to, notice, true);
    }

    pub(super) fn advance_stall(&mut self, agent: &AgentName) {
        let RunningAgent { session, watch, owed, wish, .. } = &self.live[agent];
        let is_lead = *agent == self.config.lead;
        let delegated = is_lead && self.live.iter().any(|(other, live)| other != agent && !live.owed.is_empty());
        // A turn is owed too: one that never ends would otherwise hold the team up unseen.
        let in_turn = session.turn.is_some();
        if !in_turn && (owed.is_empty() || watch.awaits.is_some() || delegated) {
            let settled = owed.is_empty() && !self.has_waking_mail(&agent.into());
            let watch = &mut self.live(agent).watch;
            (watch.stalled, watch.rung) = (false, if settled { 0 } else { watch.rung });
            return;
        }
        let live = &self.live[agent];
        let excused =
            live.is_blocked() || session.trouble.is_some() || session.tool_running || (!in_turn && live.is_busy());
        let at_the_top = watch.stalled && watch.rung > TELL_LEAD + 1;
        if !live.is_ready() || wish.is_some() || excused || at_the_top {
            return;
        }
        let looping = session.failing.1 >= REPEATS;
        if !looping && !self.due(session.active.max(watch.since) + self.config.stall_after) {
            return;
        }

        let now = self.now.awake;
        let RunningAgent { session, watch, last_words, .. } = self.live(agent);
        // The lead has nobody but the user to turn to.
        let rung = watch.rung + u32::from(is_lead && watch.rung == TELL_LEAD);
        let (was_stalled, words) = (watch.stalled, last_words.clone());
        (watch.rung, watch.since, watch.stalled, session.failing.1) = (rung + 1, now, true, 0);
        if !was_stalled {
            self.record(
                LogKind::Stall,
                agent,
                None,
                if looping { "keeps repeating a call that fails" } else { "has made no progress" },
            );
        }
        if rung < TELL_LEAD {
            self.mail(&Actor::Teamctl, &agent.into(), MessageBody::Stalled { looping }, true);
        } else if rung == TELL_LEAD {
            self.mail(
                &Actor::Teamctl,
                &self.lead(),
                MessageBody::TeammateStalled { agent: self.config.title(agent).into(), words },
                true,
            );
        }
        self.advance_stall(agent);
    }
}
