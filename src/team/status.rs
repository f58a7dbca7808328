//! The team as views: its status, and what `read` lists.

use super::{Ruling, Team, operations::Outcome};
use crate::{
    config::Role,
    model::{
        Activity, Actor, AgentName, AgentState, Death, Refusal, Revision, Selection, Task, TaskId, Topic, TopicId,
        op::{self, Subject},
    },
    view::{AgentStatus, BoardUpdate, BoardView, NeedView, Reply, Status},
};

const STRAYS_SHOWN: usize = 10;

impl Team {
    pub fn read(&self, reader: &Actor, &op::Read { what, id }: &op::Read) -> Ruling {
        let selection = |task: Option<u64>| task.map_or(Selection::Run(None), |id| Selection::Task(TaskId(id)));
        let view: Reply = match (what, id) {
            (Subject::Team, _) => self.status().into(),
            (Subject::Board, _) => self.board_view().into(),
            (Subject::Topics, None) => self.topics.all().into(),
            (Subject::Topic, None) => return Err(Refusal::NeedsId),
            (Subject::Topics | Subject::Topic, Some(id)) => {
                self.topics.get(TopicId(id)).map_err(|_| Refusal::NoSuch { what, id })?.into()
            }
            (Subject::Tasks, None) => self.tasks.all().into(),
            (Subject::Tasks, Some(id)) => vec![self.tasks.get(TaskId(id))?.clone()].into(),
            (Subject::Changes, id) => self.review(selection(id))?.into(),
            (Subject::Diff, id) => return Ok(Outcome::Diff(Box::new(self.review(selection(id))?))),
            (Subject::Messages, None) => {
                return Ok(Outcome::Messages(self.mailboxes.received(reader).into_iter().cloned().collect()));
            }
            (Subject::Messages, Some(id)) => {
                let found = self.mailboxes.received(reader).into_iter().find(|message| message.id.0 == id);
                return Ok(Outcome::Messages(vec![found.ok_or(Refusal::NoSuch { what, id })?.clone()]));
            }
        };
        Ok(Outcome::View(view))
    }

    pub fn board_view(&self) -> BoardView {
        self.board_since(Revision::default()).rest
    }

    /// For a front end that has the board as it was at revision `known`.
    pub fn board_since(&self, known: Revision) -> BoardUpdate {
        let (kept, new): (Vec<_>, Vec<_>) = self.entries.all().partition(|entry| entry.revision <= known);
        let rest = BoardView {
            revision: self.entries.revision(),
            entries: new.into_iter().cloned().collect(),
            sections: self.prose.sections().iter().map(|section| section.heading.clone()).collect(),
            prose: self.prose.sections().to_vec(),
            problem: self.copies.problem().map(|problem| problem.cause.clone()),
        };
        BoardUpdate { kept: kept.iter().map(|entry| entry.id).collect(), rest }
    }

    pub fn topics_and_tasks(&self) -> (Vec<Topic>, Vec<Task>) {
        (self.topics.all(), self.tasks.all())
    }

    pub fn status(&self) -> Status {
        let needs: Vec<_> = self.needs().iter().map(NeedView::from).collect();
        let agents =
            self.config.roles.iter().flat_map(|role| role.agents.iter().map(|name| self.agent_status(role, name)));
        Status {
            team: self.config.name.clone(),
            language: self.config.language,
            running: self.running,
            lessons: self.lessons.waiting().count(),
            started: self.run.started(),
            runs_finished: self.history.runs().count(),
            last_archive: self.history.runs().next_back().map(|run| run.archive.clone()),
            left_unread: self.history.runs().next_back().map_or(0, |run| run.unread),
            goal: self.run.goal().map(String::from),
            goal_done: self.run.summary().is_some(),
            summary: self.run.summary().map(String::from),
            board_revision: self.entries.revision(),
            changes: self.edits,
            result: self.run.last_result().filter(|_| self.run.summary().is_some()),
            branch: self.site().map(|site| site.branch.clone()),
            queue: self.queue_view(),
            saved: self.workspace.saved().into(),
            denied: self.asks.denials().into(),
            last_change: self.changes.last_id(),
            strays: self.changes.strays().rev().take(STRAYS_SHOWN).cloned().collect(),
            check: self.checks.of_run(self.run_id()).next_back().filter(|_| self.run.started().is_some()).cloned(),
            checking: self.running && self.checks.is_wanted(),
            cost_usd: self.saved.cost_usd(),
            budget_usd: self.config.budget_usd,
            paused: self.run.paused().is_some(),
            finishing: self.finish_progress().map(|progress| progress.to_string()),
            needs_user: needs.iter().map(NeedView::line).collect(),
            needs,
            agents: agents.collect(),
            ..Status::default()
        }
    }

    pub(super) fn state_of(&self, name: &AgentName) -> (AgentState, Activity) {
        let asking = self.asks.of(name).next().map(|ask| (AgentState::Blocked, Activity::Reported(ask.line())));
        let own = asking.unwrap_or_else(|| self.agents[name].state());
        let awaits_tree = own.0 == AgentState::Starting && !self.agents[name].process.is_running();
        let Some(tree) = self.tree_of(name).filter(|_| awaits_tree || own.0 == AgentState::Idle) else { return own };
        match (self.workspace.failure_of(&tree), self.workspace.step_of(&tree)) {
            (Some(error), _) if awaits_tree => {
                (AgentState::Stopped, Activity::Died(Death::NoTree(error.cause.clone())))
            }
            (_, Some(step)) if awaits_tree || !step.is_empty() => (own.0, Activity::Preparing(step.into())),
            _ => own,
        }
    }

    fn agent_status(&self, role: &Role, name: &AgentName) -> AgentStatus {
        let (agent, saved) = (&self.agents[name], self.saved.get(name));
        let (state, activity) = match self.state_of(name) {
            (AgentState::Idle, Activity::Nothing) if self.run.paused().is_some() => {
                (AgentState::Idle, Activity::Paused)
            }
            own => own,
        };
        AgentStatus {
            name: name.clone(),
            role: role.name.clone(),
            title: self.config.title(name).into(),
            folder: self.folder_of(name).to_string_lossy().into(),
            lead: *name == self.config.lead,
            state,
            detail: activity.to_string(),
            activity,
            ready: agent.is_ready(),
            pid: saved.process().filter(|_| !agent.process.is_stopped()).map(|process| process.pid),
            session_id: saved.conversation().map(String::from),
            // A briefing is made when it is read.
            board_revision: if agent.awareness.needs_briefing() && agent.startup.has_begun() {
                self.entries.revision()
            } else {
                saved.revision()
            },
            denials: saved.denials(),
            queued: self.mailboxes.queued(&name.into()),
            to_be_woken: self.mailboxes.has_waking(&name.into()),
            open_tasks: self.tasks.unfinished_of(name).count(),
            restarts: agent.process.restarts(),
            resets_at: agent.trouble.resets_at().filter(|_| state == AgentState::Limited),
            context_percent: saved.context_percent(),
            cost_usd: saved.cost_usd(),
        }
    }
}
