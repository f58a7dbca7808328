//! The team's state as the user and the agents are shown it.

use super::*;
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
    pub role: AgentName,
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

/// Something that only the user can deal with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub agent: Option<AgentName>,
    pub text: String,
    pub command: String,
}

impl Need {
    pub fn line(&self) -> String {
        match &self.agent {
            Some(agent) => format!("{agent}: {}", self.text),
            None => self.text.clone(),
        }
    }
}

/// A line of the board, as it stands in the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Posted {
    pub tag: String,
    pub text: String,
    /// The topic that a decision came from.
    pub topic: Option<TopicId>,
}

impl Posted {
    /// The text without what is nested under it.
    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub fn bracketed_tag(&self) -> String {
        if self.tag.is_empty() { String::new() } else { format!("[{}]", self.tag) }
    }

    /// The text, and for a decision its topic. `word` is what a topic is called.
    pub fn cited(&self, word: &str) -> String {
        self.topic.map_or(self.text.clone(), |topic| format!("{} ({word}{topic})", self.text))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    #[serde(flatten)]
    pub line: Posted,
    /// The revision that brought it.
    pub revision: Revision,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoardView {
    pub revision: Revision,
    pub entries: Vec<Entry>,
    /// Why this is the last good copy and not the file.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topic {
    pub id: TopicId,
    pub question: String,
    pub remarks: Vec<Remark>,
    /// Those who were asked and have not answered.
    pub waiting_for: Vec<AgentName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Remark {
    Opinion { by: String, text: String },
    Decision { text: String, reason: String, revised: bool },
}

impl Remark {
    /// A label and a text, for the user.
    pub fn parts(&self) -> (String, String) {
        match self {
            Self::Opinion { by, text } => (if by.is_empty() { "-".into() } else { format!("[{by}]") }, text.clone()),
            Self::Decision { text, reason, revised } => (
                if *revised { "Decision (revised):" } else { "Decision:" }.into(),
                if reason.is_empty() { text.clone() } else { format!("{text}. Reason: {reason}") },
            ),
        }
    }
}

impl Topic {
    /// How far it has got, for the user.
    pub fn standing(&self) -> String {
        match self.decisions().count() {
            0 if self.waiting_for.is_empty() => "open".into(),
            0 => format!("waiting for {}", text::join(&self.waiting_for)),
            1 => "decided".into(),
            _ => "revised".into(),
        }
    }

    /// Its decisions, oldest first.
    pub fn decisions(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::Decision { text, .. } => Some(text.as_str()),
            Remark::Opinion { .. } => None,
        })
    }

    /// The decision in force.
    pub fn decision(&self) -> Option<&str> {
        self.decisions().next_back()
    }

    /// Each opinion's author and text.
    pub fn opinions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.remarks.iter().filter_map(|remark| match remark {
            Remark::Opinion { by, text } => Some((by.as_str(), text.as_str())),
            Remark::Decision { .. } => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub owner: AgentName,
    pub text: String,
    pub state: TaskState,
    pub after: Vec<TaskId>,
    /// Why it was reopened, oldest first.
    pub corrections: Vec<String>,
    pub summary: Option<String>,
}

impl Task {
    /// How far it has got, for the user.
    pub fn standing(&self) -> String {
        match self.state {
            TaskState::Waiting => format!("waiting for {}", text::join(&self.after)),
            state => state.to_string(),
        }
    }

    /// Its text, corrections and result, for the user.
    pub fn history(&self) -> String {
        let corrections = self.corrections.iter().map(|correction| format!("\nCorrection: {correction}"));
        [self.text.clone()]
            .into_iter()
            .chain(corrections)
            .chain(self.summary.iter().map(|summary| format!("\nResult: {summary}")))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TaskState {
    /// A task in `after` is not done.
    Waiting,
    Open,
    Done,
    Cancelled,
}

impl TaskState {
    pub fn unfinished(self) -> bool {
        matches!(self, Self::Waiting | Self::Open)
    }
}

/// A stored message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mail {
    pub id: MessageId,
    pub at: Time,
    pub from: Actor,
    pub notice: Notice,
    pub wake: bool,
    /// It may have arrived once already, before a crash.
    pub repeated: bool,
}

/// A message, put into words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub id: MessageId,
    pub at: Time,
    pub from: Actor,
    pub text: String,
}

/// Messages that go to an inbox together.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub id: PostId,
    pub attempt: u32,
    pub mail: Vec<Mail>,
}

impl Post {
    /// The first line. The attempt is in it because the inbox drops a text that it has just had.
    pub fn header(&self) -> String {
        format!("[teamctl:{}.{}]", self.id, self.attempt)
    }

    /// The post that a prompt is, if it is one.
    pub fn recognise(prompt: &str) -> Option<PostId> {
        prompt.strip_prefix("[teamctl:")?.split_once('.')?.0.parse().ok()
    }
}

/// What an agent has yet to hear.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digest {
    pub briefing: Option<Briefing>,
    /// The roster is not the one in its system prompt.
    pub roster: bool,
    pub news: Option<News>,
    pub mail: Vec<Mail>,
}

/// The first of `total` things, the most important first.
#[derive(Clone, Debug, PartialEq)]
pub struct Top<T> {
    pub items: Vec<T>,
    pub total: usize,
}

impl<T> Default for Top<T> {
    fn default() -> Self {
        Self { items: Vec::new(), total: 0 }
    }
}

impl<T: Clone> Top<T> {
    /// More than this cannot fit in a hook's context, so no more are copied.
    const MOST: usize = 400;

    pub fn of<'a>(mut all: impl Iterator<Item = &'a T>) -> Self
    where
        T: 'a,
    {
        let items: Vec<_> = all.by_ref().take(Self::MOST).cloned().collect();
        Self { total: items.len() + all.count(), items }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Briefing {
    pub goal: Option<String>,
    pub revision: Revision,
    pub tasks: Top<Task>,
    pub entries: Top<Entry>,
    pub topics: Top<Topic>,
    pub messages: Top<Mail>,
}

/// The difference between two revisions of the board.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct News {
    pub revision: Revision,
    pub added: Top<Entry>,
    /// Decisions that replace one which the agent knew.
    pub revised: Top<Entry>,
    pub removed: Top<Entry>,
}

/// A change to the two files. Tags and texts are plain, not Markdown.
#[derive(Clone, Debug, PartialEq)]
pub enum BoardEdit {
    Add { tag: String, text: String },
    Retire(Posted),
    Open { topic: TopicId, question: String },
    Say { topic: TopicId, tag: String, text: String },
    Decide { topic: TopicId, decision: String, reason: String },
}
