//! A file that had another purpose before the run. The team adds to it, and `finish` gives it back without that.

use super::BoardEditor;
use crate::{board, model::BoardFile};

impl BoardEditor<'_> {
    /// Someone else has given the file this text. What they have changed in their own part stays theirs.
    pub(super) fn keep_own_text(&mut self, file: BoardFile, text: &str) {
        let copies = self.team.copies();
        let has_board = match file {
            BoardFile::Whiteboard => self.boards.whiteboard.has_board(),
            BoardFile::Discussions => self.boards.discussions.has_board(),
        };
        let own = match (copies.text(file), copies.own_text(file)) {
            (None, _) => (!board::is_board(file, self.team.config().file(file), text)).then(|| text.to_owned()),
            (Some(before), _) if before == text => None,
            _ if !has_board => Some(text.to_owned()),
            (Some(before), own) => own.map(|own| board::own_text_after(own, before, text)),
        };
        if let Some(own) = own {
            self.team.set_own_text(file, &own);
        }
    }
}
