//! teamctl runs a team of Claude Code agents that share a whiteboard. docs/architecture.md is the map.
//!
//! The library exists for the program, its tests and its benchmarks. It is not a stable interface.

pub mod board;
pub mod briefing;
pub mod claude;
pub mod cli;
pub mod config;
pub mod dashboard;
pub mod engine;
pub mod error;
pub mod files;
pub mod guard;
pub mod hook;
pub mod link;
pub mod mcp;
pub mod model;
pub mod project;
pub mod protocol;
pub mod rehearsal;
pub mod store;
pub mod supervisor;
pub mod team;
pub mod terminal;
pub mod text;
pub mod tree;
pub mod view;
pub mod web;
pub mod worktree;
