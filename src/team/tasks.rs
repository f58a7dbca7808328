//! Tasks. One can wait only for tasks that already exist, so there are no cycles.

use super::{Ruling, Team, accept, saved::DeliveryState};
use crate::{
    config::Role,
    model::{Actor, Answer, LogKind, MessageBody, Refusal, Subject, Task, TaskId, TaskState},
    text,
};

const UNFINISHED_LIMIT: usize = 1000;

impl Team {
    fn task(&self, id: TaskId) -> Ruling<&Task> {
        let task = self.saved.tasks.get(&id).or(self.saved.finished_tasks.get(&id));
        task.ok_or(Refusal::NoSuch { what: Subject::Tasks, id: id.0 })
    }

    fn unfinished(&self, id: TaskId) -> Ruling<Task> {
        let task = self.task(id)?;
        if task.state.unfinished() { Ok(task.clone()) } else { Err(Refusal::TaskOver { task: id, state: task.state }) }
    }

    fn has_state(&self, id: TaskId, state: TaskState) -> bool {
        self.task(id).is_ok_and(|task| task.state == state)
    }

    /// Stores a task that has changed.
    pub(super) fn file(&mut self, task: Task) {
        self.saved.tasks.remove(&task.id);
        self.saved.finished_tasks.remove(&task.id);
        if task.state.unfinished() && self.saved.run.done.is_some() {
            self.saved.run.edit().done = None;
        }
        if task.state == TaskState::Open {
            self.watch_afresh(&task.owner);
        }
        let shelf = if task.state.unfinished() { &mut self.saved.tasks } else { &mut self.saved.finished_tasks };
        shelf.insert(task.id, task);
    }

    /// Opens each task that has nothing more to wait for, and wakes its owner.
    fn release_tasks(&mut self, by: &Actor) {
        let free = |task: &&Task| {
            task.state == TaskState::Waiting && task.after.iter().all(|id| self.has_state(*id, TaskState::Done))
        };
        for task in self.saved.tasks.values().filter(free).cloned().collect::<Vec<_>>() {
            let notice =
                MessageBody::Task { task: task.id, text: task.text.clone(), corrections: task.corrections.clone() };
            // An owner that finished the task before this one must be told of this one too.
            let from = if by.agent() == Some(&task.owner) && !task.after.is_empty() { &Actor::Teamctl } else { by };
            self.tell(from, &task.owner, notice, true);
            self.file(Task { state: TaskState::Open, ..task });
        }
    }

    pub(super) fn task_assign(&mut self, actor: &Actor, to: &str, given: &str, after: &[TaskId]) -> Ruling {
        let (owner, text) = (self.agent(to)?, accept("text", given, text::ENTRY_LIMIT)?);
        if self.saved.tasks.len() >= UNFINISHED_LIMIT {
            return Err(Refusal::TooManyTasks { limit: UNFINISHED_LIMIT });
        }
        let after: Vec<_> = after.iter().copied().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        for earlier in &after {
            if self.task(*earlier)?.state == TaskState::Cancelled {
                return Err(Refusal::TaskOver { task: *earlier, state: TaskState::Cancelled });
            }
        }
        let id = self.saved.counters.edit().task.bump();
        self.changed(LogKind::Task, actor, Some(&owner), format!("assigned task {id}: {text}"));
        let (to, stopped) = (self.config.title(&owner).into(), self.stopped_among([&owner]));
        self.file(Task { id, owner, text, state: TaskState::Waiting, after, corrections: Vec::new(), summary: None });
        self.release_tasks(actor);
        Ok(Answer::Assigned { task: id, to, waiting: self.has_state(id, TaskState::Waiting), stopped }.into())
    }

    pub(super) fn task_done(&mut self, actor: &Actor, id: TaskId, given: &str) -> Ruling {
        let task = self.unfinished(id)?;
        let (lead, owner) = (self.config.lead.clone(), self.config.title(&task.owner).to_owned());
        if let Some(agent) = actor.agent() {
            if *agent != task.owner && *agent != lead {
                return Err(Refusal::NotOwner { task: id, owner });
            }
            if self.is_stale(agent) {
                return Err(Refusal::Stale);
            }
            if self
                .lane(actor, DeliveryState::Wake)
                .any(|mail| matches!(mail.body, MessageBody::Reopened { task, .. } if task == id))
            {
                return Err(Refusal::UnreadCorrection { task: id });
            }
        }
        let summary = if *actor == Actor::User && given.is_empty() {
            String::new()
        } else {
            accept("summary", given, text::ENTRY_LIMIT)?
        };
        self.changed(
            LogKind::Task,
            actor,
            None,
            format!("finished task {id}: {summary}").trim_end_matches([':', ' ']).into(),
        );
        self.tell(actor, &lead, MessageBody::TaskDone { task: id, summary: summary.clone() }, true);
        let config = self.config.clone();
        let depends =
            |role: &&Role| config.role_of(&task.owner).is_some_and(|owner| role.depends_on.contains(&owner.name));
        for agent in config.roles.iter().filter(depends).flat_map(|role| &role.agents).filter(|agent| **agent != lead) {
            self.tell(
                actor,
                agent,
                MessageBody::TaskResult { task: id, owner: owner.clone(), summary: summary.clone() },
                false,
            );
        }
        self.close(
            actor,
            Task { state: TaskState::Done, summary: Some(summary).filter(|text| !text.is_empty()), ..task },
        );
        self.release_tasks(actor);
        Ok(Answer::TaskDone { task: id }.into())
    }

    fn close(&mut self, by: &Actor, task: Task) {
        if self.has_state(task.id, TaskState::Open) {
            self.tell(by, &task.owner, MessageBody::TaskClosed { task: task.id }, false);
        }
        self.file(task);
    }

    /// Adds a correction. It also opens a finished task, and frees one that waits for a cancelled one.
    pub(super) fn task_reopen(&mut self, actor: &Actor, id: TaskId, given: &str) -> Ruling {
        let (mut task, reason) = (self.task(id)?.clone(), accept("reason", given, text::ENTRY_LIMIT)?);
        self.changed(LogKind::Reopened, actor, Some(&task.owner), format!("reopened task {id}: {reason}"));
        task.corrections.push(reason.clone());
        task.after.retain(|earlier| !self.has_state(*earlier, TaskState::Cancelled));
        if self.config.role_of(&task.owner).is_none() {
            (task.owner, task.state) = (self.config.lead.clone(), TaskState::Waiting);
        }
        let state = match task.state {
            TaskState::Open | TaskState::Done => TaskState::Open,
            TaskState::Waiting | TaskState::Cancelled => TaskState::Waiting,
        };
        if state == TaskState::Open {
            self.tell(actor, &task.owner, MessageBody::Reopened { task: id, reason }, true);
        }
        // An FYI would come after the correction, and undo it.
        self.saved.mail.retain(|(_, lane, _), mail| {
            *lane != DeliveryState::Quiet || mail.body != MessageBody::TaskClosed { task: id }
        });
        self.file(Task { state, summary: None, ..task });
        self.release_tasks(actor);
        Ok(Answer::Reopened { task: id }.into())
    }

    pub(super) fn task_cancel(&mut self, actor: &Actor, id: TaskId) -> Ruling {
        let task = self.unfinished(id)?;
        self.changed(LogKind::Task, actor, Some(&task.owner), format!("cancelled task {id}"));
        self.close(actor, Task { state: TaskState::Cancelled, ..task });
        let stranded =
            self.saved.tasks.values().filter(|task| task.state == TaskState::Waiting && task.after.contains(&id));
        let waiting = text::join(stranded.map(|task| task.id));
        if !waiting.is_empty() {
            self.tell(
                actor,
                &self.config.lead.clone(),
                MessageBody::Stranded { task: id, waiting: waiting.clone() },
                true,
            );
        }
        Ok(Answer::Cancelled { task: id, waiting }.into())
    }
}
