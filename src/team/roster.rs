//! `up`: making the running team match team.toml.

use super::{
    Ruling, Team, accept,
    live::{Phase, RunningAgent, Wish},
};
use crate::{
    config::Config,
    model::{Actor, AgentName, LogKind, MessageBody, Plan, Refusal, Task},
    text,
};
use std::{collections::BTreeMap, sync::Arc};

impl Team {
    /// The run's goal after `up` with these, or why it would be refused.
    pub fn goal_for(&self, config: &Config, goal: Option<&str>) -> Ruling<Option<String>> {
        let goal = goal.map(|goal| accept("goal", goal.trim(), text::ENTRY_LIMIT)).transpose()?;
        if self.finishing.is_some() {
            return Err(Refusal::Finishing);
        }
        let run = &self.saved.run;
        let wanted = goal.as_ref().or(config.goal.as_ref().filter(|_| config.goal != run.goal_in_file));
        if let Some((current, _)) =
            run.goal.as_ref().zip(wanted).filter(|(current, wanted)| text::line(current) != text::line(wanted))
        {
            return Err(Refusal::OtherGoal { goal: text::line(&text::clip(current, 200)) });
        }
        Ok(run.goal.clone().or(goal).or(config.goal.clone()))
    }

    /// Makes the team match `config`. A run that has no goal yet takes this one.
    pub fn up(&mut self, config: Arc<Config>, goal: Option<String>) -> Plan {
        let plan = self.plan(&config);
        if !self.running {
            let survivors: Vec<_> = self.saved.seats.iter().filter(|(_, seat)| seat.process.is_some()).collect();
            for agent in survivors.into_iter().map(|(agent, _)| agent.clone()).collect::<Vec<_>>() {
                self.vacate(&agent, true);
            }
            self.record(LogKind::Up, Actor::User, None, "the team is up");
        }
        self.running = true;
        self.adopt(config);
        if self.saved.run.started.is_none() {
            self.saved.run.edit().started = Some(self.now.wall);
        }
        if let (None, Some(goal)) = (&self.saved.run.goal, goal) {
            let run = self.saved.run.edit();
            (run.goal, run.goal_in_file, run.done) = (Some(goal.clone()), self.config.goal.clone(), None);
            self.mail(&Actor::User, &self.lead(), MessageBody::Goal { goal }, true);
        }
        for agent in &plan.start {
            self.start(agent);
            if !self.saved.counters.has_started && *agent != self.config.lead && self.live[agent].phase != Phase::Ending
            {
                self.live(agent).phase = Phase::BehindLead;
            }
        }
        plan
    }

    fn adopt(&mut self, config: Arc<Config>) {
        let same_roster = self.config.same_roster(&config);
        for agent in config.agents() {
            self.live(agent);
        }
        for (agent, RunningAgent { session, wish, .. }) in &mut self.live {
            if config.role_of(agent).is_none() {
                *wish = Some(Wish::Stop);
            }
            let Some(launched) = &session.config else { continue };
            session.outdated = !launched.same_for(&config, agent);
            session.roster_changed |= !same_roster;
            session.roster_told &= same_roster;
        }
        (self.config, self.changes) = (config, self.changes + 1);
        self.clear_up_after_removed();
    }

    /// Gives the lead the tasks of roles that are gone. Messages that people wrote to them wait, should they return.
    fn clear_up_after_removed(&mut self) {
        let config = self.config.clone();
        let mut orphans: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for task in
            self.saved.tasks.values().filter(|task| config.role_of(&task.owner).is_none()).cloned().collect::<Vec<_>>()
        {
            orphans.entry(task.owner.clone()).or_default().push(task.id);
            self.file(Task { owner: config.lead.clone(), ..task });
        }
        for (role, tasks) in orphans {
            self.mail(&Actor::Teamctl, &self.lead(), MessageBody::Orphaned { role, tasks: text::join(tasks) }, true);
        }
        let gone = |name: &AgentName| config.role_of(name).is_none();
        self.saved.mail.retain(|(to, ..), mail| mail.body.lasting() || !to.agent().is_some_and(gone));
        for topic in self.saved.asks.keys().copied().collect::<Vec<_>>() {
            self.saved.asks.edit(&topic).waiting_for.retain(|name| !gone(name));
        }
    }

    /// The agents whose role has changed, and whose turn is not over yet.
    pub fn outdated(&self) -> Vec<&AgentName> {
        self.live
            .iter()
            .filter(|(_, live)| live.session.outdated && live.wish.is_none())
            .map(|(agent, _)| agent)
            .collect()
    }

    pub fn plan(&self, config: &Config) -> Plan {
        let mut plan = Plan { apply: self.config.other_settings(config), ..Plan::default() };
        for agent in config.agents() {
            let list = match self.live.get(agent) {
                Some(live) if live.is_stopped() || live.wish == Some(Wish::Stop) => &mut plan.start,
                Some(live) if live.session.config.as_ref().is_some_and(|old| !old.same_for(config, agent)) => {
                    &mut plan.restart
                }
                Some(_) => &mut plan.keep,
                None => &mut plan.start,
            };
            list.push(agent.clone());
        }
        let removed = self.live.iter().filter(|(agent, live)| config.role_of(agent).is_none() && !live.is_stopped());
        plan.stop = removed.map(|(agent, _)| agent.clone()).collect();
        plan
    }
}
