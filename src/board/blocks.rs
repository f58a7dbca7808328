//! A Markdown file's top-level blocks, and splicing lines in between them.

use crate::text;
use pulldown_cmark::{Event, Parser, Tag};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Heading(u8),
    /// An item of a top-level list, with whatever is nested in it.
    Item,
    Paragraph,
    Html,
    Code,
    Rule,
    Quote,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: Kind,
    /// From the start of its first line to the end of its last, without that line's ending.
    pub range: Range<usize>,
}

/// Where the content begins, after any byte order mark.
pub fn start(text: &str) -> usize {
    text.len() - text.trim_start_matches('\u{feff}').len()
}

pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

/// To Markdown, only an ASCII space can follow a bullet or a `#`. To the person who typed it, any space can.
pub fn blocks(text: &str) -> Vec<Block> {
    let odd_spaces = text.match_indices(|c| text::NO_BREAK_SPACES.contains(&c) || c == '\u{3000}');
    let mut plain = String::new();
    // Where the text after each odd space begins: in `plain`, and in `text`.
    let mut resumes = vec![(0, 0)];
    for (at, space) in odd_spaces {
        plain += &text[resumes[resumes.len() - 1].1..at];
        plain += if space == "\u{3000}" { "  " } else { " " };
        resumes.push((plain.len(), at + space.len()));
    }
    plain += &text[resumes[resumes.len() - 1].1..];
    let original = |at: usize| {
        let (in_plain, in_text) = resumes[resumes.partition_point(|(in_plain, _)| *in_plain <= at) - 1];
        in_text + at - in_plain
    };
    let moved = |Block { kind, range }| Block { kind, range: original(range.start)..original(range.end) };
    parse(&plain).into_iter().map(moved).collect()
}

/// Where the last such comment is, among those that are not in code.
pub fn find_comment(text: &str, comment: &str) -> Option<usize> {
    let mut outside_code = blocks(text).into_iter().rev().filter(|block| block.kind != Kind::Code);
    outside_code.find_map(|block| Some(block.range.start + text[block.range].rfind(comment)?))
}

fn parse(text: &str) -> Vec<Block> {
    let skip = start(text);
    let mut blocks = Vec::new();
    let mut depth = 0;
    // The parser does not end a comment's line at a lone CR. This copy has the same offsets.
    let lone_cr = memchr::memchr_iter(b'\r', text.as_bytes())
        .any(|at| !text[at + 1..].starts_with('\n'))
        .then(|| text.replace("\r\n", " \n").replace('\r', "\n"));
    for (event, range) in Parser::new(&lone_cr.as_deref().unwrap_or(text)[skip..]).into_offset_iter() {
        let kind = match (&event, depth) {
            (Event::Start(Tag::Heading { level, .. }), 0) => Some(Kind::Heading(*level as u8)),
            (Event::Start(Tag::Item), 0) => Some(Kind::Item),
            (Event::Start(Tag::Paragraph), 0) => Some(Kind::Paragraph),
            (Event::Start(Tag::HtmlBlock), 0) => Some(Kind::Html),
            (Event::Start(Tag::CodeBlock(_)), 0) => Some(Kind::Code),
            (Event::Start(Tag::BlockQuote(_)), 0) => Some(Kind::Quote),
            (Event::Rule, 0) => Some(Kind::Rule),
            _ => None,
        };
        match event {
            Event::Start(Tag::List(_)) | Event::End(pulldown_cmark::TagEnd::List(_)) => {}
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        let Some(kind) = kind else { continue };
        let source = &text[skip..][range.clone()];
        let first = skip + range.end - source.trim_ascii_start().len();
        let last = (skip + range.start + source.trim_ascii_end().len()).max(first);
        let line_start = text[skip..first].rfind(['\r', '\n']).map_or(skip, |at| skip + at + 1);
        blocks.push(Block { kind, range: line_start..line_end(text, last) });
    }
    blocks
}

/// A block's lines, each with its range.
pub fn lines<'a>(text: &'a str, block: &Block) -> impl Iterator<Item = (&'a str, Range<usize>)> {
    let source = &text[block.range.clone()];
    source.split_inclusive(if source.contains('\n') { '\n' } else { '\r' }).scan(block.range.start, |at, whole| {
        let (line, start) = (whole.trim_end_matches(['\r', '\n']), *at);
        *at += whole.len();
        Some((line, start..start + line.len()))
    })
}

/// The line ending that the file uses.
pub fn newline(text: &str) -> &'static str {
    match text.find('\n') {
        Some(at) if text[..at].ends_with('\r') => "\r\n",
        None if text.contains('\r') => "\r",
        _ => "\n",
    }
}

/// The text with `lines` put in after the line that ends at `at`. `apart` sets them off with blank lines.
/// Adding before the old line ending is what keeps a missing final newline missing.
pub fn insert(text: &str, at: usize, lines: &str, apart: bool) -> String {
    let (before, after) = text.split_at(at);
    let followed = after.lines().nth(usize::from(at > start(text))).is_some_and(|next| !next.trim().is_empty());
    let lead = if at == start(text) { 0 } else { 1 + usize::from(apart) };
    let trail = usize::from(apart && followed) + usize::from(lead == 0);
    let added = format!("{}{lines}{}", "\n".repeat(lead), "\n".repeat(trail));
    [before, &added.replace('\n', newline(text)), after].concat()
}

/// The text without the lines in `range`.
pub fn remove(text: &str, range: &Range<usize>) -> String {
    let before = &text[..range.start];
    let before = before.strip_suffix('\n').unwrap_or(before);
    [before.strip_suffix('\r').unwrap_or(before), &text[range.end..]].concat()
}

/// The ends of the file's last two blocks, then its start. Something added at the very end would be swallowed if
/// the last block is a code fence or a comment that is never closed.
pub fn endings(text: &str, blocks: &[Block]) -> impl Iterator<Item = usize> + use<> {
    let last = line_end(text, text.trim_ascii_end().len().max(start(text)));
    let before_last = blocks.len().checked_sub(2).map(|at| blocks[at].range.end);
    [Some(last), before_last, Some(start(text))].into_iter().flatten()
}

/// The number of the line at which a merge conflict begins. One in a code fence is only an example.
pub fn conflict(text: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes(), b"\n>>>>>>>")?;
    let blocks = blocks(text);
    let outside_code = blocks.iter().filter(|block| block.kind != Kind::Code);
    let (_, range) = outside_code.flat_map(|block| lines(text, block)).find(|(line, _)| line.starts_with("<<<<<<<"))?;
    Some(text[..range.start].matches('\n').count() + 1)
}
