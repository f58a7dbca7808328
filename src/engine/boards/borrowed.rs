//! A file that had another purpose before the run. The team adds to it, and `finish` gives it back without that.

use super::BoardEditor;
use crate::{board, model::BoardFile};

impl BoardEditor<'_> {
    /// Someone else has given the file this text. What they have changed in their own part stays theirs.
    pub(super) fn keep_own_text(&mut self, file: BoardFile, text: &str) {
        let copies = self.team.copies();
        let own = match (copies.text(file), copies.own_text(file)) {
            (None, _) => (!board::is_board(file, text)).then(|| text.to_owned()),
            // An edit to the team's part is a conflict, since the own text lacks that part.
            (Some(before), Some(own)) if before != text => diffy::merge(before, own, text).ok(),
            _ => None,
        };
        if let Some(own) = own {
            self.team.set_own_text(file, &own);
        }
    }
}
