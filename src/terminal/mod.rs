//! Terminals and processes: an agent's PTY and screen, the user's own terminal, and cleaning up.

mod osc;
pub mod processes;
mod pty;
mod screen;
pub mod user;

pub use {
    pty::{Program, Terminal},
    screen::Seen,
};
