//! The operations on tasks, and who hears of each.

use super::{Ruling, Team, input::accept};
use crate::{
    config::Role,
    model::{
        Actor, AgentName, Answer, Check, CheckReason, LogEvent, Message, MessageBody, Refusal, RoleName, Task, TaskId,
        TaskState, op,
    },
    text,
};
use std::{collections::BTreeSet, sync::Arc};

impl Team {
    pub(super) fn task_assign(&mut self, actor: &Actor, asked: &op::TaskAssign) -> Ruling {
        let owner = match self.agent_named(&asked.to, &[]) {
            Err(Refusal::SeveralAgents { name, .. }) => name.as_str().into(),
            one => one?,
        };
        let role = self.config.find_role(owner.as_str()).map(|role| role.name.clone());
        let text = accept("text", &asked.text, text::ENTRY_LIMIT)?;
        let task =
            self.tasks.add(actor, owner.clone(), role, text.clone(), asked.after.as_deref().unwrap_or_default())?;
        self.record_progress(actor, Some(&owner), LogEvent::TaskAssigned { task, text: text.clone() });
        self.reopen_goal();
        self.start_ready_tasks();
        let owner = self.tasks.get(task)?.owner.clone();
        self.tell_lead_of_users_word(actor, task, MessageBody::UserAssigned { task, owner: owner.clone(), text });
        let waiting = self.tasks.has_state(task, TaskState::Waiting);
        let is_busy = self.tasks.ready().iter().any(|ready| ready.id == task);
        Ok(Answer::Assigned {
            task,
            stopped: self.stopped_among(self.config.agents().filter(|agent| **agent == owner)),
            to: owner,
            waiting,
            is_busy,
        }
        .into())
    }

    pub(super) fn task_done(&mut self, actor: &Actor, asked: &op::TaskDone) -> Ruling {
        let task = self.tasks.get_unfinished(asked.task)?.clone();
        if task.state == TaskState::Waiting {
            return Err(Refusal::TaskWaiting { task: task.id, after: task.after });
        }
        if task.state == TaskState::HandedOver {
            return Err(Refusal::TaskOver { task: task.id, state: task.state });
        }
        if let Some(agent) = actor.agent() {
            self.may_report(agent, &task)?;
        }
        let summary = match actor {
            Actor::User if asked.summary.is_empty() => String::new(),
            _ => accept("summary", &asked.summary, text::ENTRY_LIMIT)?,
        };
        if self.own_tree_of(&task.owner).is_some() {
            return self.queue_landing(actor, &task, summary, asked.red);
        }
        self.finish_task(actor, &task, summary);
        let has_changes = self.changes.claim(self.run_id(), &task.owner, task.id);
        if has_changes && self.site().is_none() && !self.config.verify.commands.is_empty() {
            self.checks.want(CheckReason::Task(task.id));
        } else if !self.checks.is_wanted_for(CheckReason::Task(task.id)) {
            self.report_to_lead(task.id, None);
        }
        self.start_ready_tasks();
        Ok(Answer::TaskDone { task: task.id }.into())
    }

    /// Everyone hears of it but the lead, whose report may have to wait for a check.
    pub(super) fn finish_task(&mut self, by: &Actor, task: &Task, summary: String) {
        self.tasks.finish(task.id, by, summary.clone());
        self.record_progress(by, None, LogEvent::TaskDone { task: task.id, summary: summary.clone() });
        let lead = self.lead();
        if let Some(teammate) = by.agent().filter(|agent| **agent != lead && self.agents.contains_key(*agent)) {
            self.tasks.await_review(task.id);
            self.agent_mut(teammate).askers.mark_answered(&Actor::from(&lead));
        }
        for dependent in self.dependents_of(task) {
            let result = MessageBody::TaskResult { task: task.id, owner: task.owner.clone(), summary: summary.clone() };
            self.tell(by, &dependent, result, false);
        }
        self.tell_closed(by, task);
    }

    /// Passes the task's report on, with its files and its check, unless it has been reopened meanwhile.
    pub(super) fn report_to_lead(&mut self, id: TaskId, check: Option<Check>) {
        let Some(task) = self.tasks.get(id).ok().filter(|task| task.state == TaskState::Done).cloned() else { return };
        let (lead, report) = (self.lead(), task.result());
        let by = report.and_then(|report| report.by.clone()).unwrap_or(Actor::User);
        let is_own = by.agent() == Some(&lead);
        // Its call has told it that the task is done, unless that had to land first.
        if is_own && self.own_tree_of(&task.owner).is_none() {
            if let Some(check) = check.filter(|check| !check.is_green()) {
                self.prompt(&lead, MessageBody::CheckFailed { reason: CheckReason::Task(id), check });
            }
            return;
        }
        let body = MessageBody::TaskDone {
            task: id,
            summary: report.map(|report| report.text.clone()).unwrap_or_default(),
            waiting: if by == Actor::User || is_own { Vec::new() } else { self.tasks.waiting_for(id) },
            files: self.files_of_task(&task),
            was_red: check.as_ref().is_some_and(|check| !check.is_green()) && self.was_red_at_start(),
            check,
        };
        self.wake_lead_with_report(&by, body);
    }

    /// The outcome of the lead's own report is news to it, and comes from teamctl.
    pub(super) fn wake_lead_with_report(&mut self, by: &Actor, body: MessageBody) {
        let lead = self.lead();
        let from = if by.agent() == Some(&lead) { &Actor::Teamctl } else { by };
        self.tell(from, &lead, body, true);
    }

    /// An agent reports a task only if it has heard all that bears on it.
    fn may_report(&self, agent: &AgentName, task: &Task) -> Ruling<()> {
        let corrects = |body: &MessageBody| match body {
            MessageBody::Reopened { task: id, .. } | MessageBody::UserCorrected { task: id, .. } => *id == task.id,
            MessageBody::Task { task: id, history, .. } => *id == task.id && !history.is_empty(),
            _ => false,
        };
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

    /// The lead has ended a turn. Each report that it had by then, and has not reopened, stands.
    pub(super) fn accept_reports(&mut self) {
        let lead = Actor::Agent(self.lead());
        for id in self.tasks.unreviewed() {
            let is_its_report = |message: &Arc<Message>| match message.body {
                MessageBody::TaskDone { task, .. } | MessageBody::HandedOver { task, .. } => task == id,
                _ => false,
            };
            if !self.mailboxes.waking(&lead).any(is_its_report) && !self.checks.is_wanted_for(CheckReason::Task(id)) {
                self.tasks.end_review(id);
            }
        }
        self.start_ready_tasks();
    }

    /// Adds a correction. It also opens a finished task, and frees one that waits for a cancelled one.
    pub(super) fn task_reopen(&mut self, actor: &Actor, asked: &op::TaskReopen) -> Ruling {
        let Task { id, owner, state, .. } = self.tasks.get(asked.task)?.clone();
        let reason = accept("reason", &asked.reason, text::ENTRY_LIMIT)?;
        self.tasks.correct(id, actor, reason.clone());
        self.record_progress(actor, Some(&owner), LogEvent::TaskReopened { task: id, reason: reason.clone() });
        self.reopen_goal();
        self.workspace.withdraw(id);
        let has_other_task = self.tasks.open().any(|other| other.owner == owner && other.id != id);
        if !self.config.has_agent(&owner) {
            match self.surviving_role(self.tasks.get(id)?) {
                Some(role) => self.return_to_role(id, &role),
                None => {
                    self.tasks.hand_to(id, &self.config.lead);
                    self.tasks.put_back(id);
                }
            }
        } else if self.config.works_alone(&owner) && has_other_task {
            self.tasks.put_back(id);
        }
        if self.tasks.has_state(id, TaskState::Open) {
            if state != TaskState::Open {
                self.sync_tree_of(&owner);
            }
            let from_user = *actor == Actor::User && owner == self.config.lead;
            self.tell(actor, &owner, MessageBody::Reopened { task: id, reason: reason.clone(), from_user }, true);
            self.watch_afresh(&owner);
        }
        // These would come after the correction, and contradict it.
        let says_it_is_over = |body: &MessageBody| matches!(body, MessageBody::TaskClosed { task } | MessageBody::TaskResult { task, .. } if *task == id);
        for agent in self.config.agents() {
            self.mailboxes.withdraw_quiet(&agent.into(), says_it_is_over);
        }
        for later in self.tasks.started_after(id).into_iter().filter(|later| later.owner != owner) {
            self.tell(
                actor,
                &later.owner,
                MessageBody::EarlierReopened { task: later.id, earlier: id, reason: reason.clone() },
                false,
            );
        }
        if state == TaskState::Done && *actor != Actor::User && self.config.has_agent(&owner) {
            self.count_round(id, &owner);
        }
        self.tell_lead_of_users_word(actor, id, MessageBody::UserCorrected { task: id, owner, reason });
        self.start_ready_tasks();
        Ok(Answer::Reopened { task: id }.into())
    }

    pub(super) fn task_cancel(&mut self, actor: &Actor, asked: &op::TaskCancel) -> Ruling {
        let task = self.tasks.get_unfinished(asked.task)?.clone();
        self.tasks.cancel(task.id);
        self.shelve(&task);
        // What was done for it must not pass for a part of the owner's next task.
        if task.state == TaskState::Open && self.tasks.open().all(|other| other.owner != task.owner) {
            self.changes.claim(self.run_id(), &task.owner, task.id);
        }
        self.record_progress(actor, Some(&task.owner), LogEvent::TaskCancelled(task.id));
        self.tell_closed(actor, &task);
        let waiting = self.tasks.waiting_for(task.id);
        if !waiting.is_empty() {
            self.tell(actor, &self.lead(), MessageBody::Stranded { task: task.id, waiting: waiting.clone() }, true);
        }
        self.tell_lead_of_users_word(actor, task.id, MessageBody::UserCancelled { task: task.id });
        self.start_ready_tasks();
        Ok(Answer::Cancelled { task: task.id, waiting }.into())
    }

    /// The lead keeps the board, which must not go on contradicting the user. Of its own open task it hears as the owner.
    fn tell_lead_of_users_word(&mut self, actor: &Actor, task: TaskId, body: MessageBody) {
        let lead = self.lead();
        let hears_as_owner = self.tasks.get(task).is_ok_and(|task| task.owner == lead && task.state == TaskState::Open);
        if *actor == Actor::User && !hears_as_owner {
            self.tell(actor, &lead, body, true);
        }
    }

    /// `task` is as it was before `by` ended it. An owner that had not been given it yet need not hear.
    fn tell_closed(&mut self, by: &Actor, task: &Task) {
        if task.state == TaskState::Open {
            self.tell(by, &task.owner, MessageBody::TaskClosed { task: task.id }, false);
        }
    }

    /// Opens each task that has nothing more to wait for, and wakes its owner with a message from its author.
    pub(super) fn start_ready_tasks(&mut self) {
        for task in self.tasks.ready() {
            let Some(owner) = self.taker_of(&task) else { continue };
            let Task { id, author, text, after, history, .. } = task;
            let others = self
                .tasks
                .open()
                .filter(|other| self.config.works_alone(&owner) && self.config.works_alone(&other.owner));
            let others = others
                .map(|other| (other.id, other.owner.clone(), text::line(&text::clip(&other.text, 120))))
                .collect();
            self.tasks.hand_to(id, &owner);
            self.sync_tree_of(&owner);
            self.mark_changed();
            // An agent knows of a task that it has just given itself, but must be woken for one that has waited.
            let is_own = author.as_ref().and_then(Actor::agent) == Some(&owner);
            let from = author.filter(|_| !is_own || after.is_empty()).unwrap_or(Actor::Teamctl);
            let earlier = after.iter().filter_map(|id| self.tasks.get(*id).ok()).cloned().collect();
            let from_user = from == Actor::User && owner == self.config.lead;
            self.tasks.start(id);
            if !after.is_empty() {
                self.record_progress(&Actor::Teamctl, Some(&owner), LogEvent::TaskStarted(id));
            }
            let is_repeated =
                |body: &MessageBody| matches!(body, MessageBody::TaskResult { task, .. } if after.contains(task));
            self.mailboxes.withdraw_quiet(&Actor::from(&owner), is_repeated);
            self.tell(&from, &owner, MessageBody::Task { task: id, text, history, earlier, others, from_user }, true);
            self.watch_afresh(&owner);
        }
    }

    /// Who is to start on it now, if anyone. An agent with a tree of its own has one task at a time, since all that is
    /// in that tree lands together.
    fn taker_of(&self, task: &Task) -> Option<AgentName> {
        let is_free = |agent: &&AgentName| self.tasks.open().all(|other| other.owner != **agent);
        if self.config.has_agent(&task.owner) {
            return (!self.config.works_alone(&task.owner) || is_free(&&task.owner)).then(|| task.owner.clone());
        }
        let agents = &self.config.find_role(task.owner.as_str())?.agents;
        let is_up = |agent: &&AgentName| self.agents.get(*agent).is_some_and(|agent| !agent.process.is_stopped());
        let has_any_up = agents.iter().any(|agent| is_up(&agent));
        agents.iter().filter(|agent| is_up(agent) || !has_any_up).find(is_free).cloned()
    }

    /// The role of the task's owner, unless that has been removed too.
    pub(super) fn surviving_role(&self, task: &Task) -> Option<RoleName> {
        let role = task.role.clone().unwrap_or(task.owner.as_str().into());
        self.config.role(&role).is_some().then_some(role)
    }

    /// Has the task wait for any agent of the role.
    pub(super) fn return_to_role(&mut self, task: TaskId, role: &RoleName) {
        self.tasks.hand_to(task, &role.as_str().into());
        self.tasks.put_back(task);
    }

    /// The teammates whose roles, or whose running tasks, build on this task. The lead hears of every task anyway.
    fn dependents_of(&self, task: &Task) -> BTreeSet<AgentName> {
        let builds_on_it =
            |role: &&Role| self.config.role_of(&task.owner).is_some_and(|own| role.depends_on.contains(&own.name));
        let by_role = self.config.roles.iter().filter(builds_on_it).flat_map(|role| role.agents.clone());
        let by_task = self.tasks.started_after(task.id).into_iter().map(|later| later.owner);
        by_role.chain(by_task).filter(|agent| *agent != self.config.lead).collect()
    }
}
