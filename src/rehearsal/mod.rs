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

pub use {
    install::install,
    live::prove,
    request::{Purpose, Request},
    script::{Gate, Step},
    server::Model,
    stage::Stage,
    story::Story,
};
