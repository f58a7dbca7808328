//! Real Claude Code against a scripted model on loopback: no account and no cost.
//!
//! It shows what reaches the model and what the harness does with an answer. It says nothing of what a real model
//! would answer.

mod install;
mod request;
mod script;
mod server;
mod stage;

pub use {
    install::install,
    request::{Purpose, Request},
    script::{Gate, Step},
    server::Model,
    stage::Stage,
};
