//! What is known about an agent only while the supervisor runs.

use crate::{
    config::Config,
    model::{
        Actor, AgentState, BatchId, DeliveredContext, Failure, LaunchId, MessageId, Now, ReportedActivity, TaskId,
        Time, TopicId,
    },
};
use std::{sync::Arc, time::Duration};

#[derive(Debug, Default)]
pub struct RunningAgent {
    pub phase: Phase,
    /// What has been asked for its process, and is not done yet.
    pub wish: Option<Wish>,
    pub launch: LaunchId,
    pub last_post: BatchId,
    pub restarts: u32,
    /// Its conversation could not be resumed, so the next launch starts a new one.
    pub resume_failed: bool,
    /// The state that was last logged.
    pub logged: AgentState,
    pub session: Session,
    /// Crashes in a row, each soon after its launch.
    pub crashes: u32,
    /// Turns in a row that an API error ended.
    pub api_failures: u32,
    pub last_words: String,
    /// The length of the longest chain of messages that has led to it since anything changed.
    pub hops: u32,
    pub owed: Owed,
    pub watch: Watch,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Stopped(Halt),
    /// Waits until the lead is past the trust dialog, which every process would otherwise show.
    BehindLead,
    Due(Duration),
    Running,
    Ending,
}

impl Default for Phase {
    fn default() -> Self {
        Self::Stopped(Halt::Asked)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Asked,
    Quit,
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wish {
    Stop,
    Restart,
    /// Restart in a new conversation.
    Renew,
}

/// One process.
#[derive(Debug, Default)]
pub struct Session {
    /// The team as it was at the launch.
    pub config: Option<Arc<Config>>,
    /// Its role has changed since, so it restarts when its turn is over.
    pub outdated: bool,
    pub roster_changed: bool,
    pub roster_told: bool,
    pub launched: Duration,
    pub resuming: bool,
    pub began: bool,
    pub tools_listed: Option<Duration>,
    /// How many servers have listed them and still run, and when one last ended.
    pub tool_servers: (u32, Duration),
    /// Its first request would have the team's tools, or there is no point in waiting for them any longer.
    pub equipped: bool,
    /// It is taking too long to start.
    pub late: bool,
    pub quit: bool,
    pub inbox_closed_by: Option<String>,
    pub pulse: Option<ReportedActivity>,
    pub turn: Option<Turn>,
    pub has_had_turn: bool,
    /// When it last did or said anything.
    pub active: Duration,
    pub briefed: bool,
    /// Until when posts wait for an Esc to take effect.
    pub interrupting: Option<Duration>,
    pub wants_escape: bool,
    pub posts: Vec<InFlight>,
    /// Posts that were made more than once, and have arrived.
    pub arrived_retries: Vec<BatchId>,
    /// When the inbox's allowance of posts will be whole again.
    pub allowance_whole: Duration,
    /// A post has had every attempt, and no receipt.
    pub deaf: bool,
    pub trouble: Option<Trouble>,
    pub resets_at: Option<Time>,
    /// Its last turn left a job running.
    pub background: bool,
    pub tool_running: bool,
    /// The batch that is running writes to a project file.
    pub editing: bool,
    /// A call of the batch that is running has failed.
    pub tool_failed: bool,
    /// The last batch that failed, and how often in a row it has.
    pub failing: (u64, u32),
}

#[derive(Debug, Default)]
pub struct Turn {
    pub id: String,
    /// What came with a typed prompt. Esc before any output withdraws it.
    pub withdrawable: Option<DeliveredContext>,
    pub typed: bool,
    /// The answer that is being carried out was written before the board's latest change.
    pub stale: bool,
    /// It has told someone something.
    pub spoke: bool,
}

#[derive(Debug)]
pub struct InFlight {
    pub id: BatchId,
    pub attempt: u32,
    pub last_attempt: u32,
    pub at: Duration,
    pub mail: Vec<MessageId>,
}

/// The API error that ended its last turn.
#[derive(Debug)]
pub struct Trouble {
    pub failure: Failure,
    pub words: String,
    pub at: Now,
    /// It is being tried again.
    pub retrying: bool,
}

/// Work that an agent could be doing now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owed {
    pub tasks: Vec<TaskId>,
    /// Topics that wait for its opinion or, if it is the lead, its decision.
    pub topics: Vec<TopicId>,
}

impl Owed {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.topics.is_empty()
    }
}

/// What has been done about an agent's lack of progress. Real progress starts it afresh.
#[derive(Debug, Default)]
pub struct Watch {
    /// How many steps of the ladder have been taken, and when the last was.
    pub rung: u32,
    pub since: Duration,
    pub stalled: bool,
    /// Turns that it has ended with a task open and without a word.
    pub silences: u32,
    /// It has asked for something, and has had no message since.
    pub awaits: Option<Actor>,
}

impl RunningAgent {
    pub fn is_ready(&self) -> bool {
        let session = &self.session;
        self.phase == Phase::Running && session.began && (session.tools_listed.is_some() || session.equipped)
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.session.pulse, Some(ReportedActivity::Blocked(_)))
    }

    /// In a turn, behind a dialog, or waiting for a background job.
    pub fn is_busy(&self) -> bool {
        self.session.turn.is_some() || self.session.pulse.as_ref().is_some_and(|pulse| *pulse != ReportedActivity::Idle)
    }

    pub fn is_stopped(&self) -> bool {
        matches!(self.phase, Phase::Stopped(_))
    }
}
