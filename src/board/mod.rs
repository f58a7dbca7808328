//! WHITEBOARD.md and DISCUSSIONS.md as text: what they say, and edits that leave every other byte alone.

mod blocks;
mod discussions;
mod inline;
mod own_text;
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
pub use own_text::own_text_after;
pub use unclosed::closing_line;
pub use whiteboard::Whiteboard;

use crate::model::BoardFile;
use std::path::Path;

/// The most bytes in either file.
pub const FILE_LIMIT: u64 = 16 << 20;
/// The most lines in each, not counting empty ones. A line costs far more memory than its bytes.
pub const LINE_LIMIT: usize = 250_000;

/// Whether teamctl has made this file, or someone has made it for a team. A README can have a `## Board` too.
pub fn is_board(file: BoardFile, path: &Path, text: &str) -> bool {
    let is_named = |word| path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(word));
    match file {
        BoardFile::Whiteboard => {
            let board = Whiteboard::parse(text.into());
            board.generated_rules().is_some() || (is_named("board") && board.has_board())
        }
        BoardFile::Discussions => {
            (is_named("discussion") || text.starts_with("# DISCUSSIONS")) && Discussions::parse(text.into()).has_board()
        }
    }
}
