//! All that teamctl knows about Claude Code: finding it, launching it, and the formats that it speaks.

mod agent_file;
pub mod asks;
#[cfg(test)]
mod fuzz;
pub mod hooks;
pub mod inbox;
mod launch;
pub mod memory;
mod permissions;
mod profile;
mod program;
mod sandbox;
mod settings;
pub mod signals;
mod tools;
mod transcript;

pub use agent_file::AgentFile;
pub use launch::{Recipe, STATUS_LINE_VARIABLE};
pub use profile::{Effort, PermissionMode, Profile, Rule, reserved_flag};
pub use program::{OLDEST, PINNED, locate};
pub use sandbox::require_sandbox;
pub use settings::{LOCAL_SETTINGS, SETTINGS_FOLDER, SETUP_PATHS, SKILL_FOLDERS, UserSettings};
pub use tools::{KNOWN_TOOLS, Toolset, is_mcp_tool, known_tool};
pub use transcript::Transcripts;
