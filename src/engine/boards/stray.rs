//! A board file that has changed while an agent's command was running.
//!
//! That may have been the command, and is not to be taken for the user's word. It is recorded as a stray change, and
//! the file is held until that is undone or the user has chosen.

use super::older::CHOICE;
use crate::{engine::BoardEditor, error::Error, files::Stamp, model::BoardFile, team::StrayText, text, tree::Tree};
use std::{fs, sync::Arc};

impl BoardEditor<'_> {
    /// Records the changes, so that the look that follows holds the files. Returns how many there were.
    /// `tree` is the user's folder.
    pub fn hold_strays(&mut self, tree: &Tree, calling: &[Arc<Tree>]) -> usize {
        let mut count = 0;
        for file in BoardFile::BOTH {
            let path = self.path(file);
            if self.boards.disk(file).stamp == Some(Stamp::of(&path)) {
                continue;
            }
            let by: Vec<_> = calling.iter().flat_map(|tree| tree.calls().suspects_for(&path)).collect();
            let text = fs::read(&path).unwrap_or_default();
            let is_known = |known: Option<&str>| known.is_none_or(|known| known.as_bytes() == text);
            let copies = self.team.copies();
            if by.is_empty()
                || is_known(copies.text(file))
                || copies.stray(file).is_some_and(|stray| is_known(Some(&stray.text)))
            {
                continue;
            }
            // What the file had may have been held itself, but what an undo is to bring back is what is in force.
            let change = tree.record_change_to(&path, self.boards.text(file).as_bytes(), by.clone()).ok();
            self.team.set_stray_text(file, Some(StrayText { text: String::from_utf8_lossy(&text).into(), by, change }));
            count += 1;
        }
        count
    }

    /// A stray text stays held if the user edits the file further, since it may still have a part of that text.
    pub(super) fn why_hold_stray(&mut self, file: BoardFile, text: &str) -> Option<Error> {
        if self.team.copies().text(file) == Some(text) {
            self.team.set_stray_text(file, None);
        }
        let StrayText { by, change, .. } = self.team.copies().stray(file)?;
        let name = self.team.config().file(file).display();
        let shown = change.map(|change| format!("`teamctl diff --change {change}` shows how. ")).unwrap_or_default();
        let cause =
            format!("{name} changed while a command of {} was running, so the edit is not in force", text::join(by));
        Some(Error::new(cause, format!("{shown}{CHOICE}")))
    }
}
