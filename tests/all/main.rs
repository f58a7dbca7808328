//! The integration tests, as one binary. Those with a team run real Claude Code against the scripted model.

mod abuse;
mod article;
mod attach;
mod boards;
mod briefings;
mod config;
mod corrections;
mod dashboard;
mod demo;
mod docs;
mod editing;
mod finishing;
mod formats;
mod init;
mod layers;
mod lifecycle;
mod messages;
mod old_boards;
mod rig;
mod scopes;
mod screenshot;
mod soak;
mod status;
mod tokens;
mod tools;
mod unattended;
