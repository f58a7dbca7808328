//! What the user or an agent can ask for, and the answers.

use super::{
    ids::{Actor, AgentName, EntryId, LessonId, MessageId, TaskId, TopicId},
    message::MessageView,
    run::LessonView,
    status::Status,
    work::{BoardView, Task, Topic},
};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// One operation. An agent's tool of the same name takes the same fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "op", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Op {
    Up(Up),
    Read {
        what: Subject,
        id: Option<u64>,
    },
    Send {
        to: String,
        text: String,
        #[serde(default)]
        fyi: bool,
    },
    Rebrief {
        agent: String,
        note: Option<String>,
        #[serde(default)]
        interrupt: bool,
        #[serde(default)]
        fresh: bool,
    },
    Restart {
        agent: String,
    },
    Stop {
        agent: String,
    },
    /// The user's unread messages, which become read. With `all`, the latest read ones too.
    Inbox {
        all: bool,
    },
    BoardAdd {
        text: String,
    },
    BoardRetire {
        entry: EntryId,
    },
    BoardPropose {
        text: String,
    },
    TopicOpen {
        question: String,
        ask: Option<Vec<String>>,
        connection: Option<String>,
    },
    TopicSay {
        topic: TopicId,
        text: String,
    },
    TopicDecide {
        topic: TopicId,
        decision: String,
        reason: String,
    },
    TaskAssign {
        to: String,
        text: String,
        after: Option<Vec<TaskId>>,
    },
    TaskDone {
        task: TaskId,
        summary: String,
    },
    TaskReopen {
        task: TaskId,
        reason: String,
    },
    TaskCancel {
        task: TaskId,
    },
    Pause,
    Resume,
    GoalDone {
        summary: String,
    },
    Retro {
        worked: String,
        problems: String,
        next: String,
    },
    Lesson {
        text: String,
        scope: String,
    },
    Finish {
        force: bool,
        timeout: std::time::Duration,
    },
    /// The lessons that are neither applied nor dropped.
    Lessons,
    LessonApply {
        lesson: LessonId,
    },
    LessonDrop {
        lesson: LessonId,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Up {
    pub goal: Option<String>,
    pub claude: PathBuf,
    pub dry_run: bool,
    /// The digests of the grants that the user has just accepted.
    pub trust: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Board,
    Topics,
    Topic,
    Tasks,
    Team,
    Messages,
}

/// Names one message in one mailbox.
pub type Address = (Actor, MessageId);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Done(Done),
    Plan(Plan),
    Status(Box<Status>),
    Board(BoardView),
    Topics(Vec<Topic>),
    Topic(Topic),
    Tasks(Vec<Task>),
    Messages(Vec<MessageView>),
    Lessons(Vec<LessonView>),
    Screen(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    pub text: String,
    /// The messages that the operation sent.
    pub sent: Vec<Address>,
    /// The agents that it is starting or stopping.
    pub agents: Vec<AgentName>,
}

/// What `up` does, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub start: Vec<AgentName>,
    pub restart: Vec<AgentName>,
    pub stop: Vec<AgentName>,
    pub keep: Vec<AgentName>,
    /// The settings that change without a restart.
    pub apply: Vec<String>,
    /// The board files that are written or updated.
    pub write: Vec<PathBuf>,
}

impl Plan {
    /// Each verb that has something to do, with what it applies to.
    pub fn changes(&self) -> impl Iterator<Item = (&'static str, Vec<&str>)> {
        let agents = [("start", &self.start), ("restart", &self.restart), ("stop", &self.stop)];
        let agents = agents.map(|(verb, agents)| (verb, agents.iter().map(AgentName::as_str).collect::<Vec<_>>()));
        let settings = ("apply", self.apply.iter().map(String::as_str).collect());
        agents.into_iter().chain([settings]).filter(|(_, names)| !names.is_empty())
    }
}

/// Lets a caller take the kind of reply that it asked for.
macro_rules! replies {
    ($($variant:ident($value:ident) => $type:ty = $take:expr),* $(,)?) => {$(
        impl TryFrom<Reply> for $type {
            type Error = Error;
            fn try_from(reply: Reply) -> Result<Self> {
                match reply {
                    Reply::$variant($value) => Ok($take),
                    _ => Err(Error::new("the supervisor gave the wrong kind of reply", "run `teamctl down`, then `teamctl up`")),
                }
            }
        }
    )*};
}

replies! {
    Done(done) => Done = done,
    Plan(plan) => Plan = plan,
    Status(status) => Status = *status,
    Board(board) => BoardView = board,
    Topics(topics) => Vec<Topic> = topics,
    Topic(topic) => Topic = topic,
    Tasks(tasks) => Vec<Task> = tasks,
    Messages(letters) => Vec<MessageView> = letters,
    Lessons(lessons) => Vec<LessonView> = lessons,
    Screen(screen) => String = screen,
}
