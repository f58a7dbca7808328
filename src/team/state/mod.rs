//! The owners. Each piece of the team's state belongs to one type, whose fields are private to its file.
//!
//! An owner keeps its own state consistent, and knows nothing of the others. What has to outlive the supervisor is in
//! the owner's tables, as JSON: a change to a type in a table needs a new format, and a migration in `store`.

pub mod agent;
pub mod asks;
pub mod changes;
pub mod checks;
pub mod copies;
pub mod cost;
pub mod entries;
pub mod finishing;
pub mod history;
pub mod jobs;
pub mod lessons;
pub mod log;
pub mod mailboxes;
pub mod old_copy;
pub mod progress;
pub mod prose;
pub mod rounds;
pub mod run;
pub mod saved_agents;
pub mod table;
pub mod tasks;
pub mod topics;
pub mod workspace;
