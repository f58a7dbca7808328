//! WHITEBOARD.md: the board's entries, and the generated part of the rules.

use super::{
    blocks::{self, Block, Kind},
    inline,
    reread::{Reread, reread},
};
use crate::{
    model::{BoardLine, Language, TopicId},
    text,
};
use std::{collections::BTreeMap, ops::Range, sync::Arc};

const RULES_BEGIN: &str = "<!-- teamctl:rules";
const RULES_END: &str = "<!-- /teamctl:rules -->";

#[derive(Clone, Debug, Default)]
pub struct Whiteboard {
    pub text: String,
    pub(super) blocks: Vec<Block>,
    /// The entry that each block is, if it is one.
    entries: Vec<Option<Arc<BoardLine>>>,
    /// The blocks of the first board section, from its heading up to the next heading of any level.
    pub(super) section: Option<Range<usize>>,
}

impl Whiteboard {
    pub fn parse(text: String) -> Self {
        Self::default().edited(text)
    }

    /// The board that this text is. What it shares with this board is not read again.
    pub fn edited(&self, text: String) -> Self {
        let Reread { blocks, kept: (head, tail) } = reread(&self.text, &self.blocks, &text);
        let known = |at: usize| match blocks.len() - at {
            _ if at < head => self.entries[at].clone(),
            from_end if from_end <= tail => self.entries[self.entries.len() - from_end].clone(),
            _ => None,
        };
        let mut entries = vec![None; blocks.len()];
        let mut section = None;
        // The level of the board heading that the current block is under.
        let mut inside = None;
        for (at, block) in blocks.iter().enumerate() {
            let source = || &text[block.range.clone()];
            match block.kind {
                Kind::Heading(level) if ["board", "掲示板"].contains(&inline::heading_name(source()).as_str()) => {
                    inside = Some(level.max(2));
                    let body = blocks[at + 1..].iter().take_while(|block| !matches!(block.kind, Kind::Heading(_)));
                    section.get_or_insert(at..at + 1 + body.count());
                }
                Kind::Heading(level) => inside = inside.filter(|own| level > *own),
                Kind::Item if inside.is_some() => entries[at] = known(at).or_else(|| posted(source()).map(Arc::new)),
                _ => {}
            }
        }
        Self { text, blocks, entries, section }
    }

    /// Whether it has an entry, or the generated rules.
    pub fn has_board(&self) -> bool {
        self.entries().next().is_some() || self.generated_rules().is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = &BoardLine> {
        self.entries.iter().flatten().map(Arc::as_ref)
    }

    pub(super) fn lines(&self) -> impl DoubleEndedIterator<Item = (&BoardLine, &Block)> {
        self.entries.iter().zip(&self.blocks).filter_map(|(entry, block)| Some((entry.as_deref()?, block)))
    }

    pub(super) fn other_blocks(&self) -> impl Iterator<Item = &Block> {
        self.entries.iter().zip(&self.blocks).filter(|(entry, _)| entry.is_none()).map(|(_, block)| block)
    }

    /// Each topic's line.
    pub fn decisions(&self) -> BTreeMap<TopicId, &str> {
        self.entries().filter_map(|entry| Some((entry.topic?, entry.first_line()))).collect()
    }

    /// With one more entry at the end of the board. `None` if there is no place where it would be read back.
    pub fn add(&self, tag: &str, plain: &str, language: Language) -> Option<Self> {
        self.append(&[item(tag, plain)], language)
    }

    /// With each of these decisions as the only line for its topic.
    pub fn post(&self, decisions: &[(TopicId, String)], language: Language) -> Option<Self> {
        let line = |(topic, decision): &(TopicId, String)| match language {
            Language::En => (*topic, format!("- [Decision] {} (Topic {topic})", inline::escape(decision))),
            Language::Ja => (*topic, format!("- [決定] {}（トピック{topic}）", inline::escape(decision))),
        };
        // A line is taken out of the map when it has replaced its topic's last one.
        let mut lines: BTreeMap<_, _> = decisions.iter().map(line).map(|(topic, line)| (topic, Some(line))).collect();
        let mut text = self.text.clone();
        for (old, item @ Block { range, .. }) in self.lines().rev() {
            let replacement = old.topic.and_then(|topic| lines.get_mut(&topic)).map(Option::take);
            match replacement {
                Some(Some(line)) => {
                    // Notes that someone has nested under the line stay.
                    let is_nested = |line: &str| {
                        line.starts_with(char::is_whitespace)
                            && ["- ", "* ", "+ ", "1. "].iter().any(|bullet| line.trim_start().starts_with(bullet))
                    };
                    let own = blocks::lines(&self.text, item).skip(1).take_while(|(line, _)| !is_nested(line)).last();
                    text.replace_range(
                        range.start..own.map_or(blocks::line_end(&self.text, range.start), |(_, last)| last.end),
                        &line,
                    );
                }
                Some(None) => text = blocks::remove(&text, range),
                None => {}
            }
        }
        let new: Vec<_> = lines.into_values().flatten().collect();
        match (text == self.text, new.is_empty()) {
            (true, false) => self.append(&new, language),
            (false, false) => self.edited(text).append(&new, language),
            (_, true) => Some(self.edited(text)),
        }
    }

    pub fn retire(&self, entry: &BoardLine) -> Option<Self> {
        let (_, item) = self.lines().rfind(|(line, _)| *line == entry)?;
        Some(self.edited(blocks::remove(&self.text, &item.range)))
    }

    /// With a new entry in the place of this one.
    pub fn replace(&self, entry: &BoardLine, tag: &str, plain: &str) -> Option<Self> {
        let (_, Block { range, .. }) = self.lines().rfind(|(line, _)| *line == entry)?;
        let (line, source) = (item(tag, plain), &self.text[range.clone()]);
        let indent = &source[..source.len() - source.trim_start().len()];
        let new = self.edited([&self.text[..range.start], indent, &line, &self.text[range.end..]].concat());
        let wanted = posted(&line)?;
        (new.entries().count() == self.entries().count() && new.entries().any(|entry| *entry == wanted)).then_some(new)
    }

    /// With these entries of another version at the end of the board, as that version wrote them.
    pub fn with_items_of(&self, other: &Self, entries: &[BoardLine], language: Language) -> Option<Self> {
        let found = other.lines().filter(|(line, _)| entries.contains(line));
        let items: Vec<_> = found.map(|(_, block)| text::clean(other.text[block.range.clone()].trim_start())).collect();
        if items.is_empty() { Some(self.clone()) } else { self.append(&items, language) }
    }

    fn append(&self, items: &[String], language: Language) -> Option<Self> {
        let (wanted, line) = (posted(items.last()?)?, &items.join("\n"));
        let copies = |board: &Self| board.entries().filter(|entry| **entry == wanted).count();
        let tried = |text| {
            let count = self.entries().count() + items.len();
            Some(self.edited(text)).filter(|new| new.entries().count() == count && copies(new) > copies(self))
        };
        let section = &self.blocks[self.section.clone().unwrap_or_default()];
        let last_item = section.iter().rfind(|block| block.kind == Kind::Item);
        let others = section.iter().rev().filter(|block| block.kind != Kind::Rule).take(2);
        let in_section = last_item.into_iter().chain(others).chain(section.first());
        let in_section =
            in_section.map(|block| blocks::insert(&self.text, block.range.end, line, block.kind != Kind::Item));
        let new_section = format!("## {}\n\n{line}", language.pick("Board", "掲示板"));
        let elsewhere =
            blocks::endings(&self.text, &self.blocks).map(|at| blocks::insert(&self.text, at, &new_section, true));
        let after_closing = || {
            let end = blocks::endings(&self.text, &self.blocks).next()?;
            let added = if self.section.is_some() { line } else { &new_section };
            tried(blocks::insert(&self.text, end, &format!("{}\n\n{added}", super::closing_line(&self.text)?), false))
        };
        in_section.chain(elsewhere).find_map(tried).or_else(after_closing)
    }

    fn comment(&self, opening: &str, from: usize) -> Option<&Block> {
        let mut comments = self.blocks.iter().filter(|block| block.kind == Kind::Html && block.range.start >= from);
        comments.find(|block| self.text[block.range.clone()].trim_start().starts_with(opening))
    }

    /// What is between the two comments.
    pub(super) fn generated_rules(&self) -> Option<Range<usize>> {
        let begin = self.comment(RULES_BEGIN, 0)?.range.end;
        Some(begin..self.comment(RULES_END, begin)?.range.start)
    }

    /// With `rules` between the two comments. A file without them gains a section, unless it has rules of its own.
    pub fn with_rules(&self, rules: &str, language: Language) -> Option<Self> {
        let generated = |text: &str| text.replace('\n', blocks::newline(&self.text));
        if self.comment(RULES_BEGIN, 0).is_some() {
            let between = self.generated_rules()?;
            let mut text = self.text.clone();
            text.replace_range(between, &generated(&format!("\n\n{}\n\n", rules.trim())));
            return (text != self.text).then(|| self.edited(text));
        }
        if self.heading(&["rules", "ルール"]).is_some() {
            return None;
        }
        let section = format!("## {}\n\n{}", language.pick("Rules", "ルール"), Self::rules_block(rules, language));
        let mut tries = blocks::endings(&self.text, &self.blocks)
            .map(|at| self.edited(blocks::insert(&self.text, at, &section, true)));
        tries.find(|new| new.heading(&["rules", "ルール"]).is_some())
    }

    /// The generated rules with the two comments around them.
    pub fn rules_block(rules: &str, language: Language) -> String {
        let warning = language.pick(
            "generated from team.toml; edits here are overwritten",
            "team.toml から生成。ここへの編集は上書きされます",
        );
        format!("{RULES_BEGIN} ({warning}) -->\n\n{}\n\n{RULES_END}", rules.trim())
    }

    /// The heading of a section for decisions, which belong in the other file.
    pub fn decisions_section(&self) -> Option<Range<usize>> {
        self.heading(&[
            "decision",
            "decisions",
            "decisionlog",
            "keydecisions",
            "decisionsmade",
            "決定",
            "決定事項",
            "決定一覧",
        ])
    }

    fn heading(&self, names: &[&str]) -> Option<Range<usize>> {
        let headings = self.blocks.iter().filter(|block| matches!(block.kind, Kind::Heading(_)));
        headings
            .map(|block| block.range.clone())
            .find(|range| names.contains(&inline::heading_name(&self.text[range.clone()]).as_str()))
    }
}

fn item(tag: &str, plain: &str) -> String {
    format!("- [{tag}] {}", inline::escape(plain))
}

fn posted(source: &str) -> Option<BoardLine> {
    let item = text::plain(inline::item(source));
    let (tag, body) = inline::tagged(&item);
    let cited = || {
        let (first, nested) = body.split_at(body.find('\n').unwrap_or(body.len()));
        let (decision, citation) = first.trim_end().strip_suffix([')', '）'])?.rsplit_once(['(', '（'])?;
        Some((format!("{}{nested}", decision.trim_end()), inline::topic(citation.trim())?.0))
    };
    let cited = inline::after(tag, &["decision", "決定"])
        .filter(|rest| rest.is_empty() || rest.trim().starts_with(['(', '（']))
        .and_then(|_| cited());
    let (body, topic) = cited.map_or((body.to_owned(), None), |(decision, topic)| (decision, Some(topic)));
    (!item.is_empty()).then(|| BoardLine { tag: tag.into(), text: inline::unescape(&body), topic })
}
