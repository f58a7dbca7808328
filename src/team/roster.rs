//! `up`: making the running team match team.toml.

use super::{
    Ruling, Team,
    input::accept,
    state::agent::{RunningAgent, process::Departure},
};
use crate::{
    config::Config,
    model::{Actor, AgentName, LogEvent, MessageBody, Refusal, RestartLoss, Task, TaskState, WorkspaceKind},
    text,
    view::Plan,
};
use std::{collections::BTreeMap, sync::Arc};

impl Team {
    /// The run's goal after `up` with these, or why it would be refused.
    pub fn goal_after_up(&self, config: &Config, given: Option<&str>) -> Ruling<Option<String>> {
        let given = given.map(|goal| accept("goal", goal.trim(), text::ENTRY_LIMIT)).transpose()?;
        if self.finishing.is_some() {
            return Err(Refusal::Finishing);
        }
        if self.run.started().is_some() && self.site().is_some() != (config.workspace == WorkspaceKind::Worktrees) {
            return Err(Refusal::OtherWorkspace { has_worktrees: self.site().is_some() });
        }
        self.run.goal_after_up(given.as_deref(), config.goal.as_deref())
    }

    /// What `up` with this team would do to the agents.
    pub fn plan(&self, config: &Config) -> Plan {
        let mut plan = Plan { apply: self.config.other_settings(config), ..Plan::default() };
        for name in config.agents() {
            let process = self.agents.get(name).map(|agent| &agent.process);
            let list = match process.filter(|process| {
                !process.is_stopped()
                    && !process.is_to_stop()
                    && (process.is_running() || self.tree_failure(name).is_none())
            }) {
                None => &mut plan.start,
                Some(process) if process.launched_with().is_some_and(|old| !old.same_for(config, name)) => {
                    &mut plan.restart
                }
                Some(_) => &mut plan.keep,
            };
            list.push(name.clone());
        }
        let removed = self.agents.iter().filter(|(name, agent)| !config.has_agent(name) && !agent.process.is_stopped());
        plan.stop = removed.map(|(name, _)| name.clone()).collect();
        plan
    }

    /// The first half of `up`: `config` is the team from now on. Agents that it changes will restart, and those that it
    /// lacks will stop.
    pub fn adopt(&mut self, config: Arc<Config>) {
        for name in config.agents() {
            self.agents.entry(name.clone()).or_default();
        }
        let has_next_goal = self.agents.contains_key(&config.lead) && self.awaits_launch_prompt(&config.lead);
        self.asks.keep_granted(|rule| config.default_rules.iter().any(|kept| kept.0 == *rule));
        for (name, agent) in &mut self.agents {
            if !config.has_agent(name) {
                agent.process.want_stopped();
            }
            let Some(launched_with) = agent.process.launched_with() else { continue };
            let outdated = !launched_with.same_for(&config, name) || (has_next_goal && *name == config.lead);
            agent.process.set_outdated(outdated);
            if !self.config.same_roster_for(&config, name) {
                agent.awareness.roster_changed();
            }
        }
        self.config = config;
        self.mark_changed();
        self.clear_up_after_removed();
    }

    /// The second half of `up`, once the boards are ready: starts every agent that is stopped.
    /// `goal` is the run's from now on.
    pub fn bring_up(&mut self, goal: Option<String>) {
        if !self.running {
            let lost: Vec<_> = self.saved.processes().map(|(name, _)| name.clone()).collect();
            for name in lost {
                self.clear_up_after_process(&name, Departure::Crash);
            }
            self.record(Actor::User, None, LogEvent::Up);
        }
        self.running = true;
        self.run.begin(self.now.wall);
        self.checks.doubt_failures();
        self.want_baseline();
        if let Some(goal) = goal.filter(|goal| self.run.goal() != Some(goal)) {
            let (lead, is_next) = (self.lead(), self.run.goal().is_some());
            self.reopen_goal();
            self.run.set_goal(goal.clone(), self.config.goal.clone());
            self.mail(&Actor::User, &Actor::from(&lead), MessageBody::Goal { goal }, true);
            if is_next {
                self.agent_mut(&lead).process.set_outdated(true);
                // The others have had a briefing with the last goal.
                self.agents.values_mut().for_each(|agent| agent.awareness.want_briefing());
            }
        }
        for name in self.plan(&self.config).start {
            self.start(&name);
            if !self.history.has_started() && name != self.config.lead {
                self.agent_mut(&name).process.wait_for_lead();
            }
        }
        self.workspace.retry();
        self.start_ready_tasks();
    }

    pub fn set_base(&mut self, commit: Option<String>) {
        self.run.set_base(commit);
    }

    pub fn restart_would_lose(&self, name: &AgentName) -> Option<RestartLoss> {
        self.agents[name].restart_would_lose()
    }

    /// The agents whose role has changed, and whose turn is not over yet.
    pub fn outdated(&self) -> Vec<&AgentName> {
        let waits = |agent: &RunningAgent| agent.process.is_outdated() && agent.process.is_staying();
        self.agents.iter().filter(|(_, agent)| waits(agent)).map(|(name, _)| name).collect()
    }

    /// The tasks of agents that are gone wait for another of the same role, or else go to the lead.
    pub(super) fn clear_up_after_removed(&mut self) {
        let (config, lead) = (self.config.clone(), self.lead());
        let is_gone = |name: &AgentName| !config.has_agent(name);
        let mut orphans: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let is_orphan = |task: &&Task| {
            is_gone(&task.owner) && !self.workspace.is_queued(task.id) && task.state != TaskState::HandedOver
        };
        for task in self.tasks.unfinished().filter(is_orphan).cloned().collect::<Vec<_>>() {
            match self.surviving_role(&task) {
                Some(role) => self.return_to_role(task.id, &role),
                None => orphans.entry(task.owner).or_default().push(task.id),
            }
        }
        for (agent, tasks) in orphans {
            for id in &tasks {
                self.tasks.hand_to(*id, &lead);
            }
            self.prompt(&lead, MessageBody::Orphaned { agent, tasks });
        }
        self.mailboxes.clear_up_after(is_gone);
        self.topics.stop_waiting_for(is_gone);
    }
}
