//! What a tool call may change: write scopes, and what a shell or git command plainly does.
//!
//! Nothing here is particular to Claude Code.

mod git;
mod policy;
mod programs;
mod scope;
mod shell;
mod syntax;
mod wrappers;

pub use git::CommandPattern;
pub use policy::{Fence, Policy};
pub use programs::{effects, programs, target};
pub use scope::Scope;
pub use shell::is_simple;
