//! The project's files over time: checkpoints, whose each change was, diffs and undo.
//!
//! Everything here may take long, and is called off the engine's thread unless it says otherwise. The user's
//! repository is only ever read.

mod calls;
mod checkpoint;
mod coverage;
mod facts;
pub mod git;
mod patch;
mod reversal;
mod rules;
mod store;
#[cfg(test)]
mod tests;
mod undo;
mod version;
mod walk;

pub use calls::{Calls, Closing};
pub use checkpoint::{SharedStore, Tree};
pub use coverage::Coverage;
pub use facts::Committers;
pub use patch::{FilePatch, files, patches};
pub use store::SIZE_LIMIT;
pub use version::FILE_LIMIT;
