//! A file that had another purpose before the run. The team adds to it, and `finish` gives it back without that.

use super::BoardEditor;
use crate::model::BoardFile;

impl BoardEditor<'_> {
    /// Someone else has given the file this text. What they have changed in their own part stays theirs.
    pub(super) fn keep_own_text(&mut self, file: BoardFile, text: &str) {
        let copies = self.team.copies();
        let is_board = match file {
            BoardFile::Whiteboard => self.boards.whiteboard.is_board(),
            BoardFile::Discussions => self.boards.discussions.is_board(),
        };
        let own = match (copies.text(file), copies.own_text(file)) {
            (before, _) if before == Some(text) => None,
            _ if !is_board => Some(text.to_owned()),
            // An edit to the team's part is a conflict, since the own text lacks that part.
            (Some(before), Some(own)) => diffy::merge(before, own, text).ok(),
            _ => None,
        };
        if let Some(own) = own {
            self.team.set_own_text(file, &own);
        }
    }
}
