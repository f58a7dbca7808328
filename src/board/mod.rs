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

use crate::model::BoardFile;

/// The most bytes in either file.
pub const FILE_LIMIT: u64 = 16 << 20;
/// The most lines in each, not counting empty ones. A line costs far more memory than its bytes.
pub const LINE_LIMIT: usize = 250_000;

/// Whether a team has kept this file, or someone has made it for one.
pub fn is_board(file: BoardFile, text: &str) -> bool {
    match file {
        BoardFile::Whiteboard => Whiteboard::parse(text.into()).is_board(),
        BoardFile::Discussions => Discussions::parse(text.into()).is_board(),
    }
}
