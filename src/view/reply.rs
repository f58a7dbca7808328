//! What an operation gives back.

use super::{Review, status::Status, update::Update};
use crate::{
    error::{Error, Result},
    model::{
        Actor, Address, AgentName, Ask, Entry, Figures, LessonId, MessageId, Revision, Section, Task, Time, Topic,
    },
};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Declares the kinds of reply, and lets a caller take the kind that it asked for with `try_into`.
macro_rules! replies {
    ($($variant:ident($type:ty)),* $(,)?) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Reply { $($variant(Box<$type>)),* }

        $(
            impl From<$type> for Reply {
                fn from(value: $type) -> Self {
                    Self::$variant(Box::new(value))
                }
            }

            impl TryFrom<Reply> for $type {
                type Error = Error;

                fn try_from(reply: Reply) -> Result<Self> {
                    let Reply::$variant(value) = reply else { return Err(wrong_kind()) };
                    Ok(*value)
                }
            }
        )*
    };
}

replies! {
    Done(Done),
    Plan(Plan),
    Status(Status),
    Update(Update),
    Board(BoardView),
    Topics(Vec<Topic>),
    Topic(Topic),
    Tasks(Vec<Task>),
    Messages(Vec<MessageView>),
    Lessons(Vec<LessonView>),
    Review(Review),
    Asks(Vec<Ask>),
    Runs(Vec<Figures>),
    Screen(String),
}

fn wrong_kind() -> Error {
    Error::new("the supervisor gave the wrong kind of reply", "run `teamctl down`, then `teamctl up`")
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    pub text: String,
    /// Who else was told, in words. Empty if nobody was.
    pub told: String,
    /// Both of those in the team's language, if that is not English.
    pub translated: Option<String>,
    /// The messages that the operation sent.
    pub sent: Vec<Address>,
    /// The agents that it is starting or stopping.
    pub agents: Vec<AgentName>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoardView {
    pub revision: Revision,
    pub entries: Vec<Entry>,
    /// The headings under which the whiteboard has other text.
    pub sections: Vec<String>,
    /// That text.
    #[serde(default)]
    pub prose: Vec<Section>,
    /// Why this is the last good copy and not the file.
    pub problem: Option<String>,
}

/// A message, put into words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageView {
    pub id: MessageId,
    pub at: Time,
    pub from: Actor,
    pub text: String,
    /// The same in the team's language, if that is not English.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translated: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LessonView {
    pub id: LessonId,
    pub text: String,
    pub scope: String,
    /// What applying it would change. Empty if its file has it already.
    pub diff: String,
    /// Why it cannot be applied.
    pub problem: Option<String>,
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
