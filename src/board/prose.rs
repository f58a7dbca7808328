//! What the whiteboard says besides its entries: people's own paragraphs, lists and tables.

use super::{
    Whiteboard,
    blocks::{self, Kind},
    inline,
};
use crate::{model::Section, text};

impl Whiteboard {
    /// The text under each heading, without entries, comments and the generated rules.
    pub fn sections(&self) -> Vec<Section> {
        let generated = self.generated_rules().unwrap_or_default();
        let mut sections = Vec::new();
        let mut headings: Vec<(u8, String)> = Vec::new();
        let mut current = None;
        for block in self.other_blocks().filter(|block| !generated.contains(&block.range.start)) {
            let source = self.text[block.range.clone()].trim();
            match block.kind {
                Kind::Heading(level) => {
                    sections.extend(current.take());
                    headings.retain(|(outer, _)| *outer < level);
                    headings.push((level, text::line(inline::heading(source))));
                }
                Kind::Rule => {}
                Kind::Html if source.starts_with("<!--") && source.ends_with("-->") => {}
                _ => {
                    let section =
                        current.get_or_insert_with(|| Section { heading: path(&headings), lines: Vec::new() });
                    let lines = blocks::lines(&self.text, block).map(|(line, _)| text::clean(line.trim_end()));
                    section.lines.extend(lines.filter(|line| !line.is_empty()));
                }
            }
        }
        sections.extend(current);
        sections
    }
}

/// Such as `API / Errors`. The file's title is left out where there is more.
fn path(headings: &[(u8, String)]) -> String {
    let skipped = usize::from(matches!(headings, [(1, _), _, ..]));
    headings[skipped..].iter().map(|(_, words)| words.as_str()).collect::<Vec<_>>().join(" / ")
}
