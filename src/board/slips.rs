//! Text in the whiteboard that someone may think is on the board, though it is not. Each finding is a place and why.

use super::{
    Whiteboard,
    blocks::{self, Block, Kind},
    unclosed::is_unclosed,
};
use std::collections::{HashMap, HashSet};

type Finding = (usize, &'static str);

const NO_HEADING: Finding = (0, "there is no `## Board` heading, so no entry is read");

impl Whiteboard {
    /// What can be told from this file alone.
    pub fn unread(&self) -> Option<Finding> {
        let last = self.blocks.last()?;
        let never_closed = matches!(last.kind, Kind::Code | Kind::Html) && is_unclosed(&self.text[last.range.clone()]);
        match &self.section {
            _ if never_closed => {
                Some((last.range.start, "this code fence or comment is never closed, so no entry after it is read"))
            }
            None => Some(NO_HEADING),
            Some(_) => None,
        }
    }

    /// What has taken in an entry of `old` whose line is still in the file.
    pub fn hides(&self, old: &Self) -> Option<Finding> {
        let known: HashSet<_> = old.passed_over().map(|(line, _)| line).collect();
        let mut suspects = self.passed_over().filter(|(line, _)| !known.contains(line)).peekable();
        suspects.peek()?;
        let mut lost = HashMap::<_, isize>::new();
        for (board, step) in [(old, 1), (self, -1)] {
            let first_lines = board.lines().filter_map(|(_, item)| blocks::lines(&board.text, item).next());
            for (line, _) in first_lines {
                *lost.entry(line.trim()).or_default() += step;
            }
        }
        suspects.find(|(line, _)| lost.get(line).is_some_and(|lost| *lost > 0)).map(|(_, finding)| finding)
    }

    /// The lines that are not read as entries, but for those that someone has plainly put aside.
    fn passed_over(&self) -> impl Iterator<Item = (&str, Finding)> {
        let is_one_comment = |source: &str| source.matches("<!--").count() == 1 && source.contains("-->");
        let finding = move |block: &Block| match block.kind {
            Kind::Code => Some((block.range.start, "the code block that begins here has taken in entries")),
            Kind::Html if is_one_comment(&self.text[block.range.clone()]) => None,
            Kind::Html => Some((block.range.start, "the comment or HTML that begins here has taken in entries")),
            _ => self.section.is_none().then_some(NO_HEADING),
        };
        let found = self.blocks.iter().filter_map(move |block| Some((block, finding(block)?)));
        found.flat_map(|(block, finding)| blocks::lines(&self.text, block).map(move |(line, _)| (line.trim(), finding)))
    }
}
