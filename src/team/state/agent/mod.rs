//! What is known about an agent only while the supervisor runs. Each part has its own owner.

pub mod askers;
pub mod awareness;
pub mod outbox;
pub mod process;
pub mod repeats;
pub mod stall;
pub mod startup;
pub mod trouble;
pub mod turns;

use crate::model::{Activity, AgentNeed, AgentState, Failure, ReportedActivity, RestartLoss};
use askers::Askers;
use awareness::Awareness;
use outbox::Outbox;
use process::{Halt, Process, ProcessState};
use stall::StallWatch;
use startup::Startup;
use trouble::Trouble;
use turns::Turns;

#[derive(Clone, Default)]
pub struct RunningAgent {
    pub process: Process,
    pub startup: Startup,
    pub turns: Turns,
    pub awareness: Awareness,
    pub askers: Askers,
    pub outbox: Outbox,
    pub trouble: Trouble,
    pub stall: StallWatch,
}

impl RunningAgent {
    pub fn is_ready(&self) -> bool {
        self.process.is_running() && self.startup.is_ready()
    }

    /// What a restart now would lose, between turns.
    pub fn restart_would_lose(&self) -> Option<RestartLoss> {
        let has_job = self.turns.is_only_in_background() && self.turns.is_busy();
        self.turns.has_draft().then_some(RestartLoss::Draft).or(has_job.then_some(RestartLoss::Job))
    }

    /// Forgets what held only for the process that has ended.
    pub fn forget_process(&mut self) {
        self.startup = Startup::default();
        self.turns = Turns::default();
        self.awareness = Awareness::default();
        self.outbox.forget_process();
        self.trouble.forget_process();
        self.stall.forget_process();
    }

    /// What it is doing. A pause is the team's, and is not among these.
    pub fn state(&self) -> (AgentState, Activity) {
        let in_turn = self.turns.is_in_turn();
        match self.process.state() {
            // Its next launch waits for its worktree.
            ProcessState::Stopped(_) if !self.process.is_stopped() => (AgentState::Starting, Activity::Restarting),
            ProcessState::Stopped(Halt::Asked) => (AgentState::Stopped, Activity::Nothing),
            ProcessState::Stopped(Halt::Quit) => (AgentState::Stopped, Activity::Quit),
            ProcessState::Stopped(Halt::Died(death)) => (AgentState::Stopped, Activity::Died(death.clone())),
            ProcessState::BehindLead => (AgentState::Starting, Activity::WaitsForLead),
            ProcessState::Ending if self.process.is_to_stop() => {
                (if in_turn { AgentState::Working } else { AgentState::Idle }, Activity::Stopping)
            }
            ProcessState::Due(_) | ProcessState::Ending => (AgentState::Starting, Activity::Restarting),
            ProcessState::Running => self.state_of_process(),
        }
    }

    fn state_of_process(&self) -> (AgentState, Activity) {
        let reported =
            |words: &str| if words.is_empty() { Activity::Nothing } else { Activity::Reported(words.into()) };
        match (self.turns.reported(), self.trouble.error()) {
            _ if self.turns.is_dialog_doubted() => (AgentState::Working, Activity::Nothing),
            (Some(ReportedActivity::Blocked(dialog)), _) => (AgentState::Blocked, reported(dialog)),
            _ if self.startup.is_late() => (AgentState::Blocked, Activity::LateToStart),
            _ if !self.is_ready() => (AgentState::Starting, Activity::Nothing),
            (_, Some((Failure::Limit, words))) => (AgentState::Limited, reported(words)),
            (_, Some((_, words))) => (AgentState::Error, reported(words)),
            _ if self.stall.is_stalled() => (AgentState::Stalled, Activity::NoProgress),
            (Some(ReportedActivity::Working(what)), _) if what.is_empty() && self.turns.is_only_in_background() => {
                (AgentState::Working, Activity::BackgroundJob)
            }
            (Some(ReportedActivity::Working(what)), _) => (AgentState::Working, reported(what)),
            _ if self.turns.is_in_turn() => (AgentState::Working, Activity::Nothing),
            // Its launch prompt is on its way.
            _ if self.outbox.awaits_receipt() && !self.turns.has_had_turn() => (AgentState::Working, Activity::Nothing),
            _ => (AgentState::Idle, Activity::Nothing),
        }
    }

    /// What it needs of the user.
    pub fn need(&self) -> Option<AgentNeed> {
        let hopeless_error = self.trouble.error().filter(|_| self.trouble.needs_user());
        Some(match (self.state(), hopeless_error) {
            ((AgentState::Blocked, activity), _) => AgentNeed::Blocked(activity),
            ((_, Activity::Died(death)), _) => AgentNeed::Died(death),
            ((AgentState::Error, _), Some((Failure::Login, words))) => AgentNeed::Login { words: words.into() },
            (_, Some((Failure::TooLong, _))) => AgentNeed::ContextFull,
            ((AgentState::Error | AgentState::Limited, _), Some((_, words))) => {
                AgentNeed::KeepsFailing { words: words.into() }
            }
            ((AgentState::Stalled, _), _) if self.stall.needs_user() => {
                AgentNeed::Stalled { in_turn: self.turns.is_in_turn() }
            }
            ((AgentState::Stopped, _), _) if !self.stall.owed().is_empty() => AgentNeed::StoppedWithWork,
            _ if self.outbox.is_deaf() => AgentNeed::Deaf,
            _ if self.startup.lacks_tools() => AgentNeed::NoTools,
            _ => AgentNeed::InboxClosed { setting: self.outbox.closed_by()?.into() },
        })
    }
}
