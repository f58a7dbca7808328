//! What goes into a hook's context: the briefing, board news and quiet messages.

use super::{Team, reports::Occasion, state::agent::RunningAgent};
use crate::model::{
    Actor, AgentName, Briefing, DeliveredContext, Digest, Message, MessageBody, MessageId, News, Task, TaskId,
    TaskState, Top,
};
use std::sync::Arc;

impl Team {
    /// What the agent has yet to hear. Nothing changes until [`Team::hand_over`].
    pub fn digest(&self, name: &AgentName, occasion: &Occasion) -> Digest {
        let RunningAgent { awareness, turns, .. } = &self.agents[name];
        let briefing = awareness.needs_briefing().then(|| self.briefing(name, &occasion.fresh));
        Digest {
            roster: awareness.needs_roster(),
            is_for_lead: *name == self.config.lead,
            news: self
                .news_for(name)
                .filter(|_| briefing.is_none())
                .map(|news| News { while_writing: occasion.after_edit, ..news }),
            briefing,
            // Context that is given between turns is lost if the process ends before the next one.
            messages: Top::of(self.mailboxes.quiet(&name.into()).take_while(|_| turns.is_in_turn())).items,
        }
    }

    fn briefing(&self, name: &AgentName, fresh: &[MessageId]) -> Briefing {
        let is_lead = *name == self.config.lead;
        let is_of_interest = |task: &Task| is_lead || (self.site().is_some() && task.state == TaskState::Open);
        let delegated = self.tasks.unfinished().filter(|task| is_of_interest(task) && task.owner != *name);
        let latest = self.mailboxes.latest(&name.into()).filter(|message| !fresh.contains(&message.id));
        let just_come: Vec<_> =
            self.mailboxes.held(&name.into()).filter(|message| fresh.contains(&message.id)).collect();
        let has_just_come =
            |id| just_come.iter().any(|message| matches!(message.body, MessageBody::Task { task, .. } if task == id));
        let own: Vec<_> = self.tasks.unfinished_of(name).filter(|task| !has_just_come(task.id)).collect();
        let derived = self.derived.clone().unwrap_or_default();
        Briefing {
            goal: self.run.goal().map(String::from),
            revision: self.entries.revision(),
            tasks: Top::of(own.iter().copied().chain(delegated)),
            own_tasks: own.len(),
            pinned: derived.pinned.clone(),
            entries: derived.entries.clone(),
            sections: self.prose.sections().clone(),
            topics: derived.undecided.clone(),
            messages: Top::of(latest),
        }
    }

    fn news_for(&self, name: &AgentName) -> Option<News> {
        let known = self.saved.get(name).revision();
        let (added_text, removed_text) = self.prose.news(known);
        let has_text = !added_text.is_empty() || !removed_text.is_empty();
        let news = self.entries.news(known).or_else(|| has_text.then(News::default))?;
        Some(News { revision: self.entries.revision(), added_text, removed_text, ..news })
    }

    /// The agent is being given the digest, with the first `taken` of its messages.
    pub fn hand_over(&mut self, name: &AgentName, digest: &Digest, taken: usize) -> DeliveredContext {
        let recipient = Actor::from(name);
        let delivered = DeliveredContext {
            messages: digest.messages[..taken].iter().map(|message| message.id).collect(),
            revision: self.saved.get(name).revision(),
            briefing: digest.briefing.is_some() || digest.roster,
        };
        for id in &delivered.messages {
            self.mailboxes.receive(&recipient, *id);
        }
        // What is too much for a hook goes through the inbox, now that the agent is awake anyway.
        if taken < digest.messages.len() {
            self.mailboxes.wake_for_quiet(&recipient);
            self.post_at_boundary(name);
        }
        self.saved.edit(name).set_revision(self.entries.revision());
        let agent = self.agent_mut(name);
        agent.awareness.mark_told();
        agent.turns.context_delivered(&delivered);
        delivered
    }

    /// Sends the agent these tasks whole, through its inbox, since its briefing had no room for their corrections.
    pub fn resend_tasks(&mut self, name: &AgentName, tasks: &[TaskId]) {
        for id in tasks {
            let is_it = |message: &Arc<Message>| matches!(message.body, MessageBody::Task { task, .. } if task == *id);
            let is_queued = self.mailboxes.waking(&name.into()).any(is_it);
            let Some(Task { text, history, .. }) =
                self.tasks.get(*id).ok().filter(|task| task.state == TaskState::Open && !is_queued).cloned()
            else {
                continue;
            };
            self.tell(
                &Actor::Teamctl,
                name,
                MessageBody::Task {
                    task: *id,
                    text,
                    history,
                    earlier: Vec::new(),
                    others: Vec::new(),
                    from_user: false,
                },
                true,
            );
        }
        self.post_at_boundary(name);
    }

    /// What was handed over has not reached the model.
    pub(super) fn take_back(&mut self, name: &AgentName, delivered: &DeliveredContext) {
        for id in &delivered.messages {
            self.mailboxes.requeue(&name.into(), *id);
        }
        // News may have got through after all. A difference would then be wrong, and a briefing is right either way.
        if delivered.briefing || self.saved.get(name).revision() != delivered.revision {
            self.agent_mut(name).awareness.want_briefing();
        }
        self.saved.edit(name).set_revision(delivered.revision);
    }

    /// Whether the answer that the agent is carrying out was written before the board's latest change.
    pub(super) fn is_stale(&self, name: &AgentName) -> bool {
        let RunningAgent { awareness, turns, .. } = &self.agents[name];
        let is_behind = awareness.needs_briefing() || self.news_for(name).is_some();
        turns.is_stale() || (turns.is_in_turn() && is_behind)
    }

    /// A report is being refused as stale. So is any other in the same answer, though this refusal brings the news.
    pub fn mark_stale(&mut self, name: &AgentName) {
        self.refresh_derived();
        self.agent_mut(name).turns.mark_stale();
    }
}
