//! What the user or an agent can ask for. A command, a dashboard key and an agent's tool all build one of these.

use super::{
    AskId, ChangeId, Selection,
    ids::{EntryId, LessonId, TaskId, TopicId},
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Declares each operation as a struct of its arguments, a variant of [`Op`] and a variant of [`OpKind`].
macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
            pub struct $name { $($(#[$attribute])* pub $field: $type),* }

            impl From<$name> for Op {
                fn from(arguments: $name) -> Self {
                    Self::$name(arguments)
                }
            }
        )*

        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "op", rename_all = "snake_case")]
        pub enum Op { $($name($name)),* }

        /// An operation without its arguments. Its name is that of the tool.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum OpKind { $($name),* }

        impl Op {
            pub fn kind(&self) -> OpKind {
                match self { $(Self::$name(_) => OpKind::$name),* }
            }
        }

        impl OpKind {
            /// The JSON Schema of its arguments.
            pub fn schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self { $(Self::$name => $name::json_schema(generator)),* }
            }
        }
    };
}

// Agents and roles are named by text here, since a title or `lead` will do as well as a name.
operations! {
    Send { to: String, text: String, #[serde(default)] fyi: bool }
    Read { what: Subject, id: Option<u64> }
    /// The user's unread messages, which become read. With `all`, the latest read ones too.
    Inbox { all: bool }

    TopicOpen { question: String, ask: Option<Vec<String>>, connection: Option<String> }
    TopicSay { topic: TopicId, text: String }
    /// With a `question` and no `topic`, it opens the topic too.
    TopicDecide { topic: Option<TopicId>, question: Option<String>, decision: String, reason: String }

    BoardPropose { text: String }
    BoardAdd { text: String, replaces: Option<EntryId> }
    BoardRetire { entry: EntryId }
    /// A board file has gone back to an older version. These two choose what is in force, and the file.
    BoardRestore {}
    BoardAccept {}

    TaskAssign { to: String, text: String, after: Option<Vec<TaskId>> }
    /// `red` is listed only where work lands through the merge queue.
    TaskDone { task: TaskId, summary: String, #[serde(default)] red: bool }
    TaskReopen { task: TaskId, reason: String }
    TaskCancel { task: TaskId }

    /// Only the user may set `interrupt` or `fresh`, so the tool does not list them.
    Rebrief {
        agent: String,
        note: Option<String>,
        #[serde(default)] #[schemars(skip)] interrupt: bool,
        #[serde(default)] #[schemars(skip)] fresh: bool,
    }
    Restart { agent: String }
    Stop { agent: String }
    Asks {}
    Approve { ask: AskId, always: bool }
    Deny { ask: AskId, reason: Option<String> }
    /// One text for each question.
    Answer { ask: AskId, answers: Vec<String> }
    /// The runs that have been finished.
    Runs {}
    Pause {}
    Resume {}

    GoalDone { summary: String, met: Option<bool> }
    /// The changes and checks of a run or a task.
    Review { #[schemars(skip)] what: Selection }
    Undo {
        #[serde(flatten)] #[schemars(with = "OneChange")] what: Selection,
        #[serde(default)] #[schemars(skip)] dry_run: bool,
    }
    Finish { force: bool, timeout: Duration, no_retro: bool }
    Retro { worked: String, problems: String, next: String }
    Lesson { text: String, scope: String }
    /// The lessons that are neither applied nor dropped.
    Lessons {}
    LessonApply { lesson: LessonId }
    LessonDrop { lesson: LessonId }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Board,
    Topics,
    Topic,
    Tasks,
    Team,
    Messages,
    Changes,
    Diff,
}

/// The only selection that the `undo` tool lists.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is there for its schema")]
struct OneChange {
    change: ChangeId,
}
