//! WHITEBOARD.md and DISCUSSIONS.md as text: what they say, and edits that leave every other byte alone.

mod blocks;
mod discussions;
mod inline;
mod prose;
mod reread;
mod slips;
#[cfg(test)]
mod tests;
mod unclosed;
mod whiteboard;

pub use blocks::{conflict, find_comment};
pub use discussions::Discussions;
pub use inline::escape;
pub use unclosed::closing_line;
pub use whiteboard::Whiteboard;

/// The most bytes in either file.
pub const FILE_LIMIT: u64 = 16 << 20;
