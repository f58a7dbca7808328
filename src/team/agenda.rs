//! Everything that the team does by itself. Each rule says, from the state alone, what it would do next and when.
//! [`Team::advance`] takes the steps that are due, and sets the alarm for the earliest of the rest.

use super::{
    Team,
    stalls::StallStep,
    state::agent::{outbox::RetryStep, process::ProcessStep, startup::StartupStep, turns::TurnStep},
};
use crate::model::{Actor, AgentName, Pause, TreeName};
use std::time::Duration;

/// Taking a step must change the state so that its rule does not ask for it again.
pub(super) enum Step {
    Agent(AgentName, AgentStep),
    PauseAtBudget,
    ResumeWithinBudget,
    EscalateStandstill,
    EndFinishStage,
    StartCheck,
    PrepareTree(TreeName),
    RetireTree(TreeName),
    Land,
}

pub(super) enum AgentStep {
    Turn(TurnStep),
    RestartOutdated,
    Process(ProcessStep),
    Startup(StartupStep),
    RetryAfterError,
    Stall(StallStep),
    WakeForReply,
    Retry(RetryStep),
    Post,
}

/// A step and its time on the `awake` clock. Zero is at once.
pub(super) type Due<S> = (Duration, S);

impl Team {
    /// Does whatever has become due. Call it after each event, and at [`Team::alarm`].
    pub fn advance(&mut self) {
        let now = self.now.awake;
        self.alarm = loop {
            self.refresh_derived();
            match self.agenda().min_by_key(|(at, _)| now.max(*at)) {
                Some((at, step)) if at <= now => self.take_step(step),
                later => break later.map(|(at, _)| at),
            }
        };
        for name in self.agents.keys() {
            let (state, _) = self.state_of(name);
            self.log.note_state(self.now.wall, name, state);
        }
        self.agents.retain(|name, agent| !agent.process.is_stopped() || self.config.has_agent(name));
        self.announce_needs();
    }

    /// When, on the `awake` clock, `advance` next has something to do. An idle team has no alarm.
    pub fn alarm(&self) -> Option<Duration> {
        self.alarm
    }

    /// Of the steps that are due, the first here is taken first.
    fn agenda(&self) -> impl Iterator<Item = Due<Step>> + use<> {
        let mut agenda = Vec::from_iter(self.next_budget_step());
        agenda.extend(self.next_check_step());
        agenda.extend(self.next_tree_step());
        agenda.extend(self.next_landing_step());
        agenda.extend(self.for_each_agent(Self::next_turn_step));
        agenda.extend(self.for_each_agent(Self::next_process_step));
        // A team that is paused or finishing is not expected to make progress.
        if self.running && self.run.paused().is_none() && self.finishing.is_none() {
            agenda.extend(self.for_each_agent(Self::next_error_retry));
            agenda.extend(self.for_each_agent(Self::next_stall_step));
            agenda.extend(self.for_each_agent(Self::next_reply_step));
            agenda.extend(self.standstill_deadline().map(|at| (at, Step::EscalateStandstill)));
        }
        agenda.extend(self.finish_stage_end().map(|at| (at, Step::EndFinishStage)));
        agenda.extend(self.for_each_agent(Self::next_post_step));
        agenda.into_iter()
    }

    fn for_each_agent(&self, rule: fn(&Self, &AgentName) -> Option<Due<AgentStep>>) -> impl Iterator<Item = Due<Step>> {
        self.agents
            .keys()
            .filter_map(move |name| rule(self, name).map(|(at, step)| (at, Step::Agent(name.clone(), step))))
    }

    fn take_step(&mut self, step: Step) {
        match step {
            Step::PauseAtBudget => self.pause(Pause::Budget),
            Step::ResumeWithinBudget => self.resume(),
            Step::EscalateStandstill => self.escalate_standstill(),
            Step::StartCheck => self.start_check(),
            Step::PrepareTree(name) => self.prepare_tree(name),
            Step::RetireTree(name) => self.retire_tree(name),
            Step::Land => self.start_landing(),
            Step::EndFinishStage => self.end_finish_stage(),
            Step::Agent(agent, step) => match step {
                AgentStep::Turn(TurnStep::Close) => self.close_turn(&agent),
                AgentStep::Turn(TurnStep::StopWaitingForEscape) => self.agent_mut(&agent).turns.end_escape(),
                AgentStep::Turn(TurnStep::BelieveDialog) => self.agent_mut(&agent).turns.believe_dialog(),
                AgentStep::RestartOutdated => self.start(&agent),
                AgentStep::Process(step) => self.take_process_step(&agent, step),
                AgentStep::Startup(step) => self.take_startup_step(&agent, step),
                AgentStep::RetryAfterError => self.retry_in_turn(&agent),
                AgentStep::Stall(step) => self.take_stall_step(&agent, step),
                AgentStep::WakeForReply => self.mailboxes.wake_for_quiet(&Actor::Agent(agent)),
                AgentStep::Retry(step) => self.take_retry_step(&agent, step),
                AgentStep::Post => self.post_next_batch(&agent),
            },
        }
    }
}
