//! The team's status, as it is shown.

use super::{Queued, need::NeedView};
use crate::{
    model::{
        Activity, AgentName, AgentState, Change, ChangeId, Check, Death, Denial, ExitCause, FinishProgress, GoalResult,
        Language, Revision, RoleName, SavedWork, Time,
    },
    text,
};
use serde::{Deserialize, Serialize};
use std::{fmt, path::PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub team: String,
    #[serde(default)]
    pub language: Language,
    pub running: bool,
    pub supervisor_pid: Option<u32>,
    /// When this run began.
    pub started: Option<Time>,
    /// How many runs have been finished, and where the last one's boards are.
    pub runs_finished: usize,
    pub last_archive: Option<PathBuf>,
    /// How many messages the user had not read at the end of that run.
    pub left_unread: usize,
    /// How many lessons wait to be applied or dropped.
    #[serde(default)]
    pub lessons: usize,
    pub goal: Option<String>,
    pub goal_done: bool,
    /// The lead's, once the goal is done.
    pub summary: Option<String>,
    /// The same, with whether it is met and how that was checked.
    pub result: Option<GoalResult>,
    /// The latest check of this run, and whether another is under way.
    pub check: Option<Check>,
    pub checking: bool,
    pub last_change: ChangeId,
    /// The latest stray changes that have not been undone, the newest first.
    pub strays: Vec<Change>,
    /// The calls that have been denied with nobody asked since the team came up.
    pub denied: Vec<Denial>,
    /// With worktrees: where the work lands, what waits to, and where work that will not has been put.
    pub branch: Option<String>,
    pub queue: Vec<Queued>,
    pub saved: Vec<SavedWork>,
    pub board_revision: Revision,
    /// Goes up when an entry, a topic or a task changes.
    pub changes: u64,
    pub cost_usd: f64,
    pub budget_usd: Option<f64>,
    pub paused: bool,
    /// What `up` would change, if team.toml or a file that it names was edited.
    pub pending: Option<String>,
    /// How far `finish` has got.
    pub finishing: Option<String>,
    pub needs_user: Vec<String>,
    /// `needs_user`, with the command for each.
    pub needs: Vec<NeedView>,
    pub agents: Vec<AgentStatus>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentStatus {
    pub name: AgentName,
    pub role: RoleName,
    pub title: String,
    /// Where it works.
    #[serde(default)]
    pub folder: String,
    pub lead: bool,
    pub state: AgentState,
    #[serde(default)]
    pub activity: Activity,
    /// `activity`, in words.
    pub detail: String,
    /// It has finished starting.
    pub ready: bool,
    pub pid: Option<u32>,
    pub session_id: Option<String>,
    pub board_revision: Revision,
    pub queued: usize,
    /// Some of what is queued will wake it. So if it is idle, that is about to end, unless the team is paused.
    #[serde(default)]
    pub to_be_woken: bool,
    /// Calls that auto mode or `unattended` has denied in this run.
    #[serde(default)]
    pub denials: usize,
    pub open_tasks: usize,
    pub restarts: u32,
    /// When the usage limit that holds it up resets, if that is known.
    pub resets_at: Option<Time>,
    pub context_percent: Option<u8>,
    pub cost_usd: f64,
}

/// Where the team as a whole stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum TeamPhase {
    Down,
    Finishing,
    Paused,
    #[strum(to_string = "goal done")]
    GoalDone,
    #[strum(to_string = "goal not met")]
    GoalNotMet,
    Running,
}

impl Status {
    pub fn phase(&self) -> TeamPhase {
        match self {
            Self { running: false, .. } => TeamPhase::Down,
            Self { finishing: Some(_), .. } => TeamPhase::Finishing,
            Self { paused: true, .. } => TeamPhase::Paused,
            Self { result: Some(GoalResult { met: false, .. }), .. } => TeamPhase::GoalNotMet,
            Self { goal_done: true, .. } => TeamPhase::GoalDone,
            _ => TeamPhase::Running,
        }
    }

    pub fn spent(&self) -> String {
        spent(self.cost_usd, self.budget_usd)
    }

    pub fn agent(&self, name: &str) -> Option<&AgentStatus> {
        self.agents.iter().find(|agent| agent.name.as_str() == name)
    }

    /// What is left of this status once its supervisor has gone.
    pub fn into_down(self) -> Self {
        let stopped = |agent| AgentStatus {
            state: AgentState::Stopped,
            activity: Activity::Nothing,
            detail: String::new(),
            pid: None,
            ..agent
        };
        let agents = self.agents.into_iter().map(stopped).collect();
        Self {
            running: false,
            needs: Vec::new(),
            needs_user: Vec::new(),
            pending: None,
            finishing: None,
            checking: false,
            agents,
            ..self
        }
    }
}

/// `$0.82`, or `$0.82 of $20.00`.
pub fn spent(cost_usd: f64, budget_usd: Option<f64>) -> String {
    format!("${cost_usd:.2}{}", budget_usd.map(|budget| format!(" of ${budget:.2}")).unwrap_or_default())
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "",
            Self::Reported(words) => words,
            Self::WaitsForLead => "waits for the lead to start",
            Self::LateToStart => "has not started; it may be showing a dialog or a login",
            Self::Restarting => "restarting",
            Self::Preparing(step) if step.is_empty() => "preparing its worktree",
            Self::Preparing(step) => return write!(f, "preparing its worktree: {step}"),
            Self::Stopping => "stopping",
            Self::NoProgress => "owes work, and is making no progress",
            Self::BackgroundJob => "waits for a background job",
            Self::Paused => "paused",
            Self::Quit => "quit by the user",
            Self::Died(death) => return death.fmt(f),
        })
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unguarded => f.write_str("was stopped: it began to work without its hooks, and so without the write guard. A setting or a policy has turned them off"),
            Self::NoTree(cause) => write!(f, "has no worktree: {cause}"),
Self::WhileStarting(cause) => write!(f, "{cause} while starting"),
            Self::Repeated(cause) => write!(f, "keeps dying, and last {cause}"),
        }
    }
}

impl fmt::Display for ExitCause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "exited with status {status}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::Ended => f.write_str("had to be ended"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::NotStarted(why) => f.write_str(why),
        }
    }
}

impl fmt::Display for FinishProgress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AwaitingAnswers(agents) => write!(f, "Waiting for the retrospective from {}", text::join(agents)),
            Self::AwaitingLessons(lead) => write!(f, "Waiting for {lead} to propose lessons"),
            Self::Stopping => f.write_str("Stopping the team"),
        }
    }
}
