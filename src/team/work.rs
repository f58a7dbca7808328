//! The operations on tasks, and who hears of each.

use super::{Ruling, Team, input::accept};
use crate::{
    model::{Actor, AgentName, Answer, LogEvent, MessageBody, Refusal, Task, TaskState, op},
    text,
};

impl Team {
    pub(super) fn task_assign(&mut self, actor: &Actor, asked: &op::TaskAssign) -> Ruling {
        let owner = self.agent_named(&asked.to, &[])?;
        let text = accept("text", &asked.text, text::ENTRY_LIMIT)?;
        let task = self.tasks.add(owner.clone(), text.clone(), asked.after.as_deref().unwrap_or_default())?;
        self.record_change(actor, Some(&owner), LogEvent::TaskAssigned { task, text });
        self.run.mark_not_done();
        self.start_ready_tasks(actor);
        let waiting = self.tasks.has_state(task, TaskState::Waiting);
        Ok(Answer::Assigned { task, stopped: self.stopped_among([&owner]), to: owner, waiting }.into())
    }

    pub(super) fn task_done(&mut self, actor: &Actor, asked: &op::TaskDone) -> Ruling {
        let task = self.tasks.get_unfinished(asked.task)?.clone();
        if let Some(agent) = actor.agent() {
            self.may_report(agent, &task)?;
        }
        let summary = match actor {
            Actor::User if asked.summary.is_empty() => String::new(),
            _ => accept("summary", &asked.summary, text::ENTRY_LIMIT)?,
        };
        self.tasks.finish(task.id, summary.clone());
        self.record_change(actor, None, LogEvent::TaskDone { task: task.id, summary: summary.clone() });
        self.tell(actor, &self.lead(), MessageBody::TaskDone { task: task.id, summary: summary.clone() }, true);
        for dependent in self.dependents_of(&task.owner) {
            let result = MessageBody::TaskResult { task: task.id, owner: task.owner.clone(), summary: summary.clone() };
            self.tell(actor, &dependent, result, false);
        }
        self.tell_closed(actor, &task);
        self.start_ready_tasks(actor);
        Ok(Answer::TaskDone { task: task.id }.into())
    }

    /// An agent reports a task only if it has heard all that bears on it.
    fn may_report(&self, agent: &AgentName, task: &Task) -> Ruling<()> {
        let corrects = |body: &MessageBody| matches!(body, MessageBody::Reopened { task: id, .. } if *id == task.id);
        if *agent != task.owner && *agent != self.config.lead {
            Err(Refusal::NotOwner { task: task.id, owner: task.owner.clone() })
        } else if self.is_stale(agent) {
            Err(Refusal::Stale)
        } else if self.mailboxes.waking(&agent.into()).any(|message| corrects(&message.body)) {
            Err(Refusal::UnreadCorrection { task: task.id })
        } else {
            Ok(())
        }
    }

    /// Adds a correction. It also opens a finished task, and frees one that waits for a cancelled one.
    pub(super) fn task_reopen(&mut self, actor: &Actor, asked: &op::TaskReopen) -> Ruling {
        let Task { id, owner, .. } = self.tasks.get(asked.task)?.clone();
        let reason = accept("reason", &asked.reason, text::ENTRY_LIMIT)?;
        self.tasks.correct(id, reason.clone());
        self.record_change(actor, Some(&owner), LogEvent::TaskReopened { task: id, reason: reason.clone() });
        self.run.mark_not_done();
        if !self.config.has_agent(&owner) {
            self.tasks.hand_to(id, &self.config.lead);
            self.tasks.put_back(id);
        }
        if self.tasks.has_state(id, TaskState::Open) {
            self.tell(actor, &owner, MessageBody::Reopened { task: id, reason }, true);
            self.watch_afresh(&owner);
        }
        // This would come after the correction, and undo it.
        self.mailboxes.withdraw_quiet(&MessageBody::TaskClosed { task: id });
        self.start_ready_tasks(actor);
        Ok(Answer::Reopened { task: id }.into())
    }

    pub(super) fn task_cancel(&mut self, actor: &Actor, asked: &op::TaskCancel) -> Ruling {
        let task = self.tasks.get_unfinished(asked.task)?.clone();
        self.tasks.cancel(task.id);
        self.record_change(actor, Some(&task.owner), LogEvent::TaskCancelled(task.id));
        self.tell_closed(actor, &task);
        let waiting = self.tasks.waiting_for(task.id);
        if !waiting.is_empty() {
            self.tell(actor, &self.lead(), MessageBody::Stranded { task: task.id, waiting: waiting.clone() }, true);
        }
        Ok(Answer::Cancelled { task: task.id, waiting }.into())
    }

    /// `task` is as it was before `by` ended it. An owner that had not been given it yet need not hear.
    fn tell_closed(&mut self, by: &Actor, task: &Task) {
        if task.state == TaskState::Open {
            self.tell(by, &task.owner, MessageBody::TaskClosed { task: task.id }, false);
        }
    }

    /// Opens each task that has nothing more to wait for, and wakes its owner.
    fn start_ready_tasks(&mut self, by: &Actor) {
        for Task { id, owner, text, after, corrections, .. } in self.tasks.ready() {
            // An owner that finished the task before this one must be told of this one too.
            let from = if by.agent() == Some(&owner) && !after.is_empty() { &Actor::Teamctl } else { by };
            self.tasks.start(id);
            self.tell(from, &owner, MessageBody::Task { task: id, text, corrections }, true);
            self.watch_afresh(&owner);
        }
    }

    /// The teammates whose roles build on this agent's. The lead hears of every task anyway.
    fn dependents_of(&self, agent: &AgentName) -> Vec<AgentName> {
        let Some(role) = self.config.role_of(agent) else { return Vec::new() };
        let roles = self.config.roles.iter().filter(|other| other.depends_on.contains(&role.name));
        roles.flat_map(|role| &role.agents).filter(|agent| **agent != self.config.lead).cloned().collect()
    }
}
