//! The end of a run.

use super::*;

impl Team {
    fn need_all_settled(&self) -> Ruling<()> {
        let tasks = text::join(self.saved.tasks.keys());
        let topics = text::join(self.topics.values().filter(|topic| topic.decision().is_none()).map(|topic| topic.id));
        if tasks.is_empty() && topics.is_empty() { Ok(()) } else { Err(Refusal::Unfinished { tasks, topics }) }
    }

    pub(super) fn goal_done(&mut self, actor: &Actor, given: &str) -> Ruling {
        let summary = accept("summary", given, text::ENTRY_LIMIT)?;
        self.need_all_settled()?;
        self.saved.run.edit().done = Some(summary.clone());
        self.mail(actor, &Actor::User, Notice::GoalDone { summary }, true);
        Ok(Answer::GoalDone.into())
    }
}
