//! An agent's process: whether it has one, what has been asked for it, and restarts after a crash.

use crate::{
    config::Config,
    model::{Death, ExitCause, LaunchId},
};
use std::{sync::Arc, time::Duration};

/// The seconds before each restart of an agent that keeps dying. After the last, it stays stopped.
const BACK_OFF: [u64; 4] = [0, 1, 2, 4];
/// A process that has lived this long starts the count again.
const STABLE_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Process {
    state: ProcessState,
    /// What has been asked for, and is not done yet.
    wish: Option<Wish>,
    last_launch: LaunchId,
    /// About the process that it has now.
    launched: Option<Launched>,
    restarts: u32,
    /// Crashes in a row, each soon after its launch.
    crashes: usize,
    /// Its conversation could not be resumed, so the next launch starts a new one.
    resume_failed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProcessState {
    Stopped(Halt),
    /// Waits until the lead is past the first-time dialogs, which every process would otherwise show.
    BehindLead,
    /// To be launched at this time.
    Due(Duration),
    Running,
    Ending,
}

impl Default for ProcessState {
    fn default() -> Self {
        Self::Stopped(Halt::Asked)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Asked,
    /// The user quit it from inside.
    Quit,
    Died(Death),
}

#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Stop,
    Restart,
    /// Restart in a new conversation.
    Renew,
}

#[derive(Clone)]
struct Launched {
    at: Duration,
    /// The team as it was then.
    config: Arc<Config>,
    resuming: bool,
    /// Its role has changed since, so it restarts when its turn is over.
    outdated: bool,
    quit: bool,
    unguarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProcessStep {
    Launch,
    End,
    StayStopped,
}

/// Whose doing the end of a process was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Departure {
    Asked,
    Quit,
    Crash,
}

/// How far the lead has got, for those who wait behind it.
#[derive(Clone, Copy)]
pub enum LeadStart {
    Pending,
    Done,
    Abandoned,
}

impl Process {
    pub fn state(&self) -> &ProcessState {
        &self.state
    }

    pub fn is_running(&self) -> bool {
        self.state == ProcessState::Running
    }

    /// It runs, and nothing has been asked for it.
    pub fn is_staying(&self) -> bool {
        self.is_running() && self.wish.is_none()
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.state, ProcessState::Stopped(_)) && !matches!(self.wish, Some(Wish::Restart | Wish::Renew))
    }

    pub fn is_to_stop(&self) -> bool {
        self.wish == Some(Wish::Stop)
    }

    pub fn is_to_renew(&self) -> bool {
        self.wish == Some(Wish::Renew)
    }

    /// Whether a report with this number is from the process that it has now.
    pub fn is_current(&self, launch: LaunchId) -> bool {
        self.last_launch == launch && self.launched.is_some()
    }

    pub fn is_outdated(&self) -> bool {
        self.launched.as_ref().is_some_and(|launched| launched.outdated)
    }

    pub fn launched_at(&self) -> Duration {
        self.launched.as_ref().map(|launched| launched.at).unwrap_or_default()
    }

    pub fn launched_with(&self) -> Option<&Config> {
        self.launched.as_ref().map(|launched| &*launched.config)
    }

    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    pub fn resume_failed(&self) -> bool {
        self.resume_failed
    }

    /// Has it started now, after the end of any process that it has.
    pub fn want_started(&mut self, now: Duration) {
        self.crashes = 0;
        if self.launched.is_none() {
            self.state = ProcessState::Due(now);
            self.wish = None;
        } else if !self.is_to_renew() {
            self.wish = Some(Wish::Restart);
        }
    }

    pub fn want_renewed(&mut self, now: Duration) {
        self.want_started(now);
        self.wish = Some(Wish::Renew);
    }

    pub fn want_stopped(&mut self) {
        self.wish = Some(Wish::Stop);
    }

    /// Puts off a start that is due until the lead has started.
    pub fn wait_for_lead(&mut self) {
        if self.launched.is_none() {
            self.state = ProcessState::BehindLead;
        }
    }

    /// It is to count as having been launched with a change that it gets in another way.
    pub fn amend_config(&mut self, change: impl FnOnce(&Config) -> Config) {
        if let Some(launched) = &mut self.launched {
            launched.config = Arc::new(change(&launched.config));
        }
    }

    pub fn set_outdated(&mut self, outdated: bool) {
        if let Some(launched) = &mut self.launched {
            launched.outdated = outdated;
        }
    }

    /// What is to be done with it next, and when.
    pub fn next(&self, lead: LeadStart) -> Option<(Duration, ProcessStep)> {
        let step = match (&self.state, self.wish, lead) {
            (ProcessState::Ending, ..) | (ProcessState::Running, None, _) => return None,
            (ProcessState::Running, Some(_), _) => ProcessStep::End,
            (_, Some(Wish::Stop), _) => ProcessStep::StayStopped,
            (_, Some(Wish::Restart | Wish::Renew), _) => ProcessStep::Launch,
            (ProcessState::Due(at), None, _) => return Some((*at, ProcessStep::Launch)),
            (ProcessState::BehindLead, None, LeadStart::Done) => ProcessStep::Launch,
            (ProcessState::BehindLead, None, LeadStart::Abandoned) => ProcessStep::StayStopped,
            (ProcessState::BehindLead | ProcessState::Stopped(_), None, _) => return None,
        };
        Some((Duration::ZERO, step))
    }

    pub fn launch(&mut self, now: Duration, config: Arc<Config>, resuming: bool) -> LaunchId {
        if self.last_launch != LaunchId::default() && !self.resume_failed {
            self.restarts += 1;
        }
        self.state = ProcessState::Running;
        self.wish = None;
        self.launched = Some(Launched { at: now, config, resuming, outdated: false, quit: false, unguarded: false });
        self.last_launch = self.last_launch.next();
        self.last_launch
    }

    /// With no wish, its end counts towards the limit on restarts.
    pub fn begin_ending(&mut self) {
        self.state = ProcessState::Ending;
    }

    pub fn stay_stopped(&mut self) {
        self.state = ProcessState::default();
        self.wish = None;
    }

    pub fn mark_began(&mut self) {
        self.resume_failed = false;
    }

    pub fn mark_unguarded(&mut self) {
        if let Some(launched) = &mut self.launched {
            launched.unguarded = true;
        }
    }

    pub fn mark_quit(&mut self) {
        if let Some(launched) = &mut self.launched {
            launched.quit = true;
        }
    }

    /// `began` says whether it had got as far as a conversation.
    pub fn exited(&mut self, now: Duration, cause: &ExitCause, began: bool) -> Departure {
        let Some(Launched { at, resuming, quit, unguarded, .. }) = self.launched.take() else {
            return Departure::Asked;
        };
        let asked = self.state == ProcessState::Ending;
        let gave_up = !asked && !began && !was_killed(cause);
        self.resume_failed = gave_up && resuming;
        if now > at + STABLE_AFTER {
            self.crashes = 0;
        }
        let died = |death| ProcessState::Stopped(Halt::Died(death));
        self.state = match BACK_OFF.get(self.crashes) {
            _ if self.wish.is_some() => ProcessState::default(),
            _ if unguarded => died(Death::Unguarded),
            _ if quit => ProcessState::Stopped(Halt::Quit),
            _ if self.resume_failed => ProcessState::Due(now),
            _ if gave_up && self.crashes == 0 => died(Death::WhileStarting(cause.clone())),
            Some(seconds) => ProcessState::Due(now + Duration::from_secs(*seconds)),
            None => died(Death::Repeated(cause.clone())),
        };
        if matches!(self.state, ProcessState::Due(_)) && !self.resume_failed {
            self.crashes += 1;
        }
        match (asked || unguarded, quit) {
            (true, _) => Departure::Asked,
            (false, true) => Departure::Quit,
            (false, false) => Departure::Crash,
        }
    }
}

fn was_killed(cause: &ExitCause) -> bool {
    match cause {
        // A program that catches a signal and then exits says so with a status above 128.
        ExitCause::Status(status) => *status > 128,
        ExitCause::NotStarted(_) => false,
        ExitCause::Signal(_) | ExitCause::Ended | ExitCause::TimedOut => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::team::tests::config;

    const NOW: Duration = Duration::ZERO;

    #[test]
    fn a_failed_resume_is_tried_again_at_once_and_a_failed_start_is_not() {
        let mut process = Process::default();
        process.launch(NOW, config("[roles.pm]"), true);
        process.exited(NOW, &ExitCause::Status(1), false);
        assert_eq!((process.resume_failed(), process.next(LeadStart::Done)), (true, Some((NOW, ProcessStep::Launch))));
        process.launch(NOW, config("[roles.pm]"), false);
        process.exited(NOW, &ExitCause::Status(1), false);
        assert_eq!(process.state(), &ProcessState::Stopped(Halt::Died(Death::WhileStarting(ExitCause::Status(1)))));
        assert_eq!((process.restarts(), process.next(LeadStart::Done)), (0, None));
    }

    #[test]
    fn a_restart_does_not_cancel_a_new_conversation_and_a_late_report_is_not_current() {
        let mut process = Process::default();
        let launch = process.launch(NOW, config("[roles.pm]"), false);
        process.want_renewed(NOW);
        process.want_started(NOW);
        process.begin_ending();
        assert_eq!(process.exited(NOW, &ExitCause::Ended, true), Departure::Asked);
        assert!(process.is_to_renew() && !process.is_stopped() && !process.is_current(launch));
    }
}
