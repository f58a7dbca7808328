//! The team as people are shown it: serialisable views, and the English words for what `model` holds as data.
//!
//! Every front end draws from these. A field of text is only ever shown; what a program acts on is an enum or an id.

mod ask;
mod caption;
mod japanese;
mod log;
mod need;
mod outcome;
mod reply;
mod review;
mod status;
mod timeline;
mod update;
mod work;
mod workspace;

pub use caption::Caption;
pub use need::{NeedView, RebriefKind, Remedy};
pub use outcome::{RunOutcome, Verified};
pub use reply::{BoardView, Done, LessonView, MessageView, Plan, Reply};
pub use review::{DiffLine, Review, diff_lines};
pub use status::{AgentStatus, Status, TeamPhase, spent};
pub use timeline::{Sign, Spell, Timeline, spells};
pub use update::{BoardUpdate, Interest, LOG_LENGTH, Update};
pub use workspace::Queued;
