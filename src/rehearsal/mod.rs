//! Real Claude Code against a scripted model on loopback: no account and no cost.
//!
//! It shows what reaches the model and what the harness does with an answer. It says nothing of what a real model
//! would answer.

mod install;
mod live;
mod request;
mod script;
mod server;
mod stage;
mod story;

pub use install::install;
pub use live::prove;
pub use request::{Purpose, Request};
pub use script::{Gate, Step};
pub use server::Model;
pub use stage::Stage;
pub use story::Story;
