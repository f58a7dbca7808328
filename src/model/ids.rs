//! Names, numbers and times.

use crate::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc, time::Duration};

pub const TEAM_FILE: &str = "team.toml";

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub u64);

        impl $name {
            pub fn next(self) -> Self {
                Self(self.0 + 1)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = &'static str;
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text::narrow(text).trim_start_matches('#').parse().map(Self).map_err(|_| "give a number, as the listing shows it")
            }
        }
    )*};
}

numbers! {
    MessageId, TaskId, TopicId, EntryId, LessonId, JobId, ChangeId, AskId,
    /// Counts a project's runs, from 1.
    RunId,
    /// The same for the same files with the same contents.
    TreeId,
    /// Counts changes to the board's entries.
    Revision,
    /// Counts one agent's processes, so that a late report from an earlier one is dropped.
    LaunchId,
    /// Numbers the batches of messages that go to one agent's inbox.
    BatchId,
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                Self(name.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

names! {
    /// A role's key in team.toml. A role is a description: a prompt, a scope and settings.
    RoleName,
    /// An agent is a process that fills a role. It has a conversation, a mailbox and tasks.
    AgentName,
    /// A worktree of the run's.
    TreeName,
    CommitId,
}

impl CommitId {
    pub fn parent(&self) -> Self {
        format!("{self}^").as_str().into()
    }

    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

/// Whoever sends, receives or asks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    User,
    Teamctl,
    #[serde(untagged)]
    Agent(AgentName),
}

impl Actor {
    pub fn agent(&self) -> Option<&AgentName> {
        match self {
            Self::Agent(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::User => "user",
            Self::Teamctl => "teamctl",
            Self::Agent(name) => name.as_str(),
        }
    }
}

impl From<&AgentName> for Actor {
    fn from(name: &AgentName) -> Self {
        Self::Agent(name.clone())
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Wall-clock time.
pub type Time = jiff::Timestamp;

/// The two clocks. Deadlines use `awake`, which stands still while the machine sleeps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    pub wall: Time,
    pub awake: Duration,
}

/// A process. The start time tells it from a later one with the same pid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub started: u64,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Ja,
}

impl Language {
    pub fn code(self) -> &'static str {
        self.pick("en", "ja")
    }

    pub fn pick<T>(self, en: T, ja: T) -> T {
        match self {
            Self::En => en,
            Self::Ja => ja,
        }
    }
}

/// One of the two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BoardFile {
    Whiteboard,
    Discussions,
}

impl BoardFile {
    pub const BOTH: [Self; 2] = [Self::Whiteboard, Self::Discussions];
}

/// Names one message in one mailbox.
pub type Address = (Actor, MessageId);
