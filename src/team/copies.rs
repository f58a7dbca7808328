//! The last good text of each board file. It is stored whole now and then, and in between as the changes since.

use crate::model::{BoardFile, Splice, Tracked};

/// Each change costs a pass over the text when it is read back, so after this many it is stored whole again.
const SPLICES: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Copies {
    pub(super) wholes: Tracked<BoardFile, String>,
    pub(super) splices: Tracked<(BoardFile, usize), Splice>,
}

impl Copies {
    pub fn has(&self, file: BoardFile) -> bool {
        self.wholes.contains_key(&file)
    }

    fn since(&self, file: BoardFile) -> impl Iterator<Item = &Splice> {
        self.splices.range((file, 0)..=(file, SPLICES)).map(|(_, splice)| splice)
    }

    /// Empty if there is no copy.
    pub fn text(&self, file: BoardFile) -> String {
        let mut text = self.wholes.get(&file).cloned().unwrap_or_default();
        self.since(file).for_each(|splice| splice.apply(&mut text));
        text
    }

    /// `old` is the copy's text until now.
    pub fn replace(&mut self, file: BoardFile, old: &str, new: &str) {
        let (splice, count) = (Splice::between(old, new), self.since(file).count());
        let bytes: usize = self.since(file).chain([&splice]).map(|splice| splice.text.len()).sum();
        if self.has(file) && count < SPLICES && bytes < new.len() {
            return self.splices.insert((file, count), splice);
        }
        self.splices.retain(|(of, _), _| *of != file);
        self.wholes.insert(file, new.into());
    }

    pub(super) fn clear(&mut self) {
        self.wholes.clear();
        self.splices.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Table;

    #[test]
    fn a_copy_reads_back_after_every_edit_and_most_edits_store_little() {
        let (mut copies, mut random) = (Copies::default(), fastrand::Rng::with_seed(1));
        let (mut text, mut stored_whole) = (String::new(), 0);
        for round in 0..500 {
            let mut new = if round == 0 { "あいう abc\n".repeat(500) } else { text.clone() };
            let from = new.floor_char_boundary(random.usize(..=new.len()));
            let to = new.floor_char_boundary(from + random.usize(..9));
            new.replace_range(from..to, ["", "あ", "ぃ", "も", "a", "\nあいう"][random.usize(..6)]);
            copies.replace(BoardFile::Whiteboard, &text, &new);
            text = new;
            assert_eq!(copies.text(BoardFile::Whiteboard), text);
            stored_whole += copies.wholes.changes().unwrap().len();
            copies.wholes.keep();
        }
        assert_eq!(stored_whole, 500_usize.div_ceil(SPLICES + 1));
    }
}
