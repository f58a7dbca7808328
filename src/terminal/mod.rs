//! Terminals and processes: an agent's PTY and screen, the user's own terminal, and cleaning up.

mod detach;
mod leftovers;
mod osc;
mod painter;
pub mod processes;
mod pty;
mod screen;
pub mod sockets;
pub mod user;

pub use detach::DetachKey;
pub use leftovers::Leftovers;
pub use painter::Painter;
pub use pty::{Program, Terminal, share_one_heap};
pub use screen::Seen;
