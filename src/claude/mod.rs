//! All that teamctl knows about Claude Code: finding it, launching it, and the formats that it speaks.

mod git;
pub mod hooks;
mod launch;
mod permissions;
mod program;
mod sandbox;
mod settings;
mod shell;
pub mod signals;

pub use launch::{Recipe, STATUS_LINE_VARIABLE};
pub use program::{OLDEST, PINNED, locate};
pub use sandbox::need_sandbox;
pub use settings::UserSettings;

/// Tells a hook where its own agent's inbox socket is.
pub const INBOX_VARIABLE: &str = "CLAUDE_CODE_MESSAGING_SOCKET";

/// One write to an inbox socket.
pub fn inbox_line(text: &str) -> String {
    serde_json::json!({"type": "user", "message": {"role": "user", "content": text}}).to_string() + "\n"
}
