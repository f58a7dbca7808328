//! What goes into a hook's context: the briefing, board news and quiet mail.

use super::{Team, saved::DeliveryState};
use crate::model::{
    Actor, AgentName, Briefing, DeliveredContext, Digest, Entry, EntryId, MessageId, News, Revision, Top,
};

impl Team {
    /// What the agent has yet to hear. Nothing changes until [`Team::hand_over`].
    pub fn digest(&self, agent: &AgentName, fresh: &[MessageId]) -> Digest {
        let session = &self.live[agent].session;
        let briefing = (!session.briefed).then(|| self.briefing(agent, fresh));
        Digest {
            roster: session.roster_changed && !(session.roster_told && session.briefed),
            news: briefing.is_none().then(|| self.news(self.saved.seat(agent).revision)).flatten(),
            briefing,
            // Context that is given between turns is lost if the process ends before the next one.
            mail: Top::of(self.lane(&agent.into(), DeliveryState::Quiet).take_while(|_| session.turn.is_some())).items,
        }
    }

    /// Picks the entries and topics for briefings, so that no hook has to go through a large board.
    pub(super) fn pick_highlights(&mut self) {
        // Constraints from team.toml hold for the whole run. After them, the newer an entry, the more it matters.
        let pinned = |entry: &&Entry| self.saved.run.constraints.contains(&entry.line.text);
        let entries = || self.saved.entries.values();
        let rest =
            |decisions| entries().rev().filter(move |entry| entry.line.topic.is_some() == decisions && !pinned(entry));
        let mut topics = Top::of(self.topics.values().rev().filter(|topic| topic.decision().is_none()));
        topics.items.iter_mut().for_each(|topic| topic.waiting_for = self.waiting_for(topic.id));
        self.highlights = (Top::of(entries().filter(pinned).chain(rest(true)).chain(rest(false))), topics);
    }

    fn briefing(&self, agent: &AgentName, fresh: &[MessageId]) -> Briefing {
        let is_lead = *agent == self.config.lead;
        let tasks =
            |own| self.saved.tasks.values().filter(move |task| (task.owner == *agent) == own && (own || is_lead));
        let (entries, topics) = self.highlights.clone();
        Briefing {
            goal: self.saved.run.goal.clone(),
            revision: self.saved.counters.revision,
            tasks: Top::of(tasks(true).chain(tasks(false))),
            entries,
            topics,
            messages: Top::of(self.latest(&agent.into()).into_iter().rev().filter(|mail| !fresh.contains(&mail.id))),
        }
    }

    /// How the board differs now from revision `known`.
    pub(super) fn news(&self, known: Revision) -> Option<News> {
        let revision = self.saved.counters.revision;
        if known >= revision {
            return None;
        }
        let gone = self.saved.retired.range((Revision(known.0 + 1), EntryId(0))..).map(|(_, entry)| entry);
        let gone: Vec<_> = gone.filter(|entry| entry.revision <= known).collect();
        // Numbers and revisions rise together, so the new entries are the last ones.
        let new: Vec<_> = self.saved.entries.values().rev().take_while(|entry| entry.revision > known).collect();
        let topics = |entries: &[&Entry]| {
            entries.iter().filter_map(|entry| entry.line.topic).collect::<std::collections::BTreeSet<_>>()
        };
        let replaced = &topics(&gone) & &topics(&new);
        let is_replaced = |entry: &&Entry| entry.line.topic.is_some_and(|topic| replaced.contains(&topic));
        (!gone.is_empty() || !new.is_empty()).then(|| News {
            revision,
            revised: Top::of(new.iter().copied().filter(is_replaced)),
            added: Top::of(new.iter().copied().filter(|entry| !is_replaced(entry))),
            removed: Top::of(gone.iter().copied().filter(|entry| !is_replaced(entry))),
        })
    }

    /// The agent is being given the digest, with the first `taken` of its messages.
    pub fn hand_over(&mut self, agent: &AgentName, digest: &Digest, taken: usize) -> DeliveredContext {
        let of = Actor::from(agent);
        let mail: Vec<_> = digest.mail[..taken].iter().map(|mail| mail.id).collect();
        for id in &mail {
            self.shift(&of, *id, DeliveryState::Quiet, DeliveryState::Held);
        }
        // What is too much for a hook goes through the inbox, now that the agent is awake anyway.
        if taken < digest.mail.len() {
            for id in self.ids(&of, DeliveryState::Quiet) {
                self.shift(&of, id, DeliveryState::Quiet, DeliveryState::Wake);
            }
            self.advance_posts(agent, true);
        }
        let revision = std::mem::replace(&mut self.saved.seats.edit(agent).revision, self.saved.counters.revision);
        let delivered = DeliveredContext { mail, revision, briefing: digest.briefing.is_some() || digest.roster };
        let session = &mut self.live(agent).session;
        (session.briefed, session.roster_told) = (true, true);
        if let Some(turn) = session.turn.as_mut().filter(|turn| turn.typed) {
            turn.withdrawable.get_or_insert_with(|| delivered.clone());
        }
        delivered
    }

    pub(super) fn take_back(&mut self, agent: &AgentName, delivered: DeliveredContext) {
        for id in delivered.mail {
            self.requeue(agent, id);
        }
        let seat = self.saved.seats.edit(agent);
        // News may have got through after all. A difference would then be wrong, and a briefing is right either way.
        let in_doubt = std::mem::replace(&mut seat.revision, delivered.revision) != delivered.revision;
        self.live(agent).session.briefed &= !delivered.briefing && !in_doubt;
    }
}
