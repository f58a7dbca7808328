//! The vocabulary that every other module shares. Data only: no rules and no I/O.

mod error;
mod frame;
mod ids;
mod log;
mod notice;
mod op;
mod report;
mod run;
pub mod text;
mod tracked;
mod view;

pub use {error::*, frame::*, ids::*, log::*, notice::*, op::*, report::*, run::*, tracked::*, view::*};
