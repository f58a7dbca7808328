//! The team's status, as it is shown.

use super::ids::{AgentName, Revision, RoleName, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AgentState {
    Starting,
    Idle,
    Working,
    Blocked,
    Stalled,
    Limited,
    Error,
    #[default]
    Stopped,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub team: String,
    pub running: bool,
    pub supervisor_pid: Option<u32>,
    /// When this run began.
    pub started: Option<Time>,
    /// How many runs have been finished, and where the last one's boards are.
    pub runs_finished: usize,
    pub last_archive: Option<std::path::PathBuf>,
    pub goal: Option<String>,
    pub goal_done: bool,
    /// The lead's, once the goal is done.
    pub summary: Option<String>,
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
    pub needs: Vec<Need>,
    pub agents: Vec<AgentStatus>,
}

impl Status {
    /// Where the team as a whole stands, in a word or two.
    pub fn phase(&self) -> &'static str {
        match self {
            Self { running: false, .. } => "down",
            Self { finishing: Some(_), .. } => "finishing",
            Self { paused: true, .. } => "paused",
            Self { goal_done: true, .. } => "goal done",
            _ => "running",
        }
    }

    /// `$0.82`, or `$0.82 of $20.00`.
    pub fn spent(&self) -> String {
        format!(
            "${:.2}{}",
            self.cost_usd,
            self.budget_usd.map(|budget| format!(" of ${budget:.2}")).unwrap_or_default()
        )
    }

    pub fn agent(&self, name: &str) -> Option<&AgentStatus> {
        self.agents.iter().find(|agent| agent.name.as_str() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentStatus {
    pub name: AgentName,
    pub role: RoleName,
    pub title: String,
    pub lead: bool,
    pub state: AgentState,
    pub detail: String,
    /// It has finished starting.
    pub ready: bool,
    pub pid: Option<u32>,
    pub session_id: Option<String>,
    pub board_revision: Revision,
    pub queued: usize,
    pub open_tasks: usize,
    pub restarts: u32,
    /// When the usage limit that holds it up resets, if that is known.
    pub resets_at: Option<Time>,
    pub context_percent: Option<u8>,
    pub cost_usd: f64,
}

impl AgentStatus {
    /// The detail of an agent whose process is being ended for good.
    pub const STOPPING: &str = "stopping";
}

/// Something that only the user can deal with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub agent: Option<AgentName>,
    pub text: String,
    /// What deals with it, as the user would type it.
    pub command: String,
}

/// The verb that deals with a need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Remedy {
    Attach,
    Inbox,
    Rebrief,
    Restart,
    Resume,
    Send,
}

impl Remedy {
    /// A need that this verb deals with, given these arguments.
    pub fn need(self, text: impl Into<String>, arguments: &str) -> Need {
        let command = format!("teamctl {self} {arguments}").trim_end().into();
        Need { agent: None, text: text.into(), command }
    }
}

impl Need {
    /// One that no single verb deals with.
    pub fn advising(text: String, advice: &str) -> Self {
        Self { agent: None, text, command: advice.into() }
    }

    /// The verb of its last command, unless what it takes is an edit.
    pub fn remedy(&self) -> Option<Remedy> {
        self.command.rsplit("; ").next()?.strip_prefix("teamctl ")?.split(' ').next()?.parse().ok()
    }

    pub fn line(&self) -> String {
        match &self.agent {
            Some(agent) => format!("{agent}: {}", self.text),
            None => self.text.clone(),
        }
    }
}
