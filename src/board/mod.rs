//! WHITEBOARD.md and DISCUSSIONS.md as text: what they say, and edits that leave every other byte alone.

mod blocks;
mod discussions;
mod inline;
mod reread;
mod slips;
#[cfg(test)]
mod tests;
mod whiteboard;

pub use blocks::conflict;
pub use discussions::Discussions;
pub use inline::escape;
pub use whiteboard::Whiteboard;

/// The most bytes in either file.
pub const FILE_LIMIT: u64 = 16 << 20;
