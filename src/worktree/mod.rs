//! A run's branch and its worktrees, made and moved with the git program, so that the user's configuration, hooks,
//! submodules and LFS apply. The user's own checkout and index are only read, and nothing is pushed.
//!
//! Every tree is detached, so the run has one branch. Each step can be cut short and taken again: what it needs to know
//! is in git. Everything here waits for git, and is called off the engine's thread.

mod diff;
mod git;
mod landing;
mod repository;
mod revert;
mod supplies;
mod trees;

pub use diff::{files_between, net_ranges, patches_between};
pub use git::Git;
pub use landing::{Staged, Staging};
pub use repository::{Repository, new_site, require_no_hooks, require_usable, uncommitted};
pub use supplies::{Supplies, is_python_environment};
