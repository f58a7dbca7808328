//! DISCUSSIONS.md: topics, opinions, decisions, and the mark that a decision is on the board.

use super::{
    blocks::{self, Block, Kind},
    inline,
    reread::reread,
    unclosed::closing_line,
};
use crate::{
    model::{Language, Remark, Topic, TopicId},
    text,
};
use std::{collections::BTreeMap, ops::Range};

const MARKS: [&str; 2] = ["Posted to the board", "掲示板に転記済み"];
const REASONS: [&str; 2] = ["Reason", "理由"];

#[derive(Clone, Debug, Default)]
pub struct Discussions {
    pub text: String,
    blocks: Vec<Block>,
    threads: BTreeMap<TopicId, Thread>,
    /// The headings that repeat an earlier topic's number. What is under them is read as part of that topic.
    pub repeats: Vec<(TopicId, Range<usize>)>,
    /// The blocks of the last topic in the file.
    last: Option<Range<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Thread {
    topic: Topic,
    /// Where the heading ends, and where the last remark or mark does.
    heading_end: usize,
    end: Option<usize>,
    /// Where its last block ends, whatever that is.
    last_block_end: usize,
    /// The latest decision.
    decision: Option<Range<usize>>,
    marks: Vec<Range<usize>>,
}

impl Thread {
    fn is_marked(&self) -> bool {
        self.decision.as_ref().is_some_and(|decision| self.marks.iter().any(|mark| mark.start > decision.start))
    }

    fn read(&mut self, text: &str, block: &Block) {
        let (marks, lines): (Vec<_>, Vec<_>) = blocks::lines(text, block).partition(|(line, _)| is_mark(line));
        // A decision counts without its bullet too.
        let is_bare = block.kind == Kind::Paragraph
            && lines.first().is_some_and(|(line, _)| line.starts_with("**") && decision(line).is_some());
        if !marks.is_empty() || block.kind == Kind::Item || is_bare {
            self.end = Some(block.range.end);
        }
        self.marks.extend(marks.into_iter().map(|(_, range)| range));
        let Some((_, last)) = lines.last().filter(|_| block.kind == Kind::Item || is_bare) else { return };
        let source = lines.iter().map(|(line, _)| *line).collect::<Vec<_>>().join("\n");
        let item = text::plain(if is_bare { &source } else { inline::item(&source) });
        let (tag, body) = inline::tagged(&item);
        if let Some((decision, marked)) = decision(&item) {
            self.decision = Some(block.range.start..last.end);
            self.marks.extend(marked.then_some(last.end..last.end));
            self.topic.remarks.push(decision);
        } else if !item.is_empty() {
            self.topic.remarks.push(Remark::Opinion { by: tag.into(), text: inline::unescape(body) });
        }
    }
}

impl Discussions {
    pub fn parse(text: String) -> Self {
        Self::default().edited(text)
    }

    /// The file that this text is. The Markdown that it shares with this file is not parsed again.
    pub fn edited(&self, text: String) -> Self {
        let blocks = reread(&self.text, &self.blocks, &text).blocks;
        let mut found = Self::default();
        let mut inside = None;
        for (at, block) in blocks.iter().enumerate() {
            let source = &text[block.range.clone()];
            // A mark with `---` under it is, to Markdown, a heading.
            if let (Kind::Heading(level), false) = (block.kind, is_mark(source.lines().next().unwrap_or_default())) {
                inside = inside.filter(|(_, own)| level > *own);
                if let Some((id, question)) = inline::topic(inline::heading(source).trim_start_matches('*')) {
                    let question = question.trim_start().strip_prefix([':', '：', '.', '-', '—']).unwrap_or(question);
                    let question = inline::unescape(&text::line(question)).replace("\\#", "#");
                    found.repeats.extend(found.threads.contains_key(&id).then(|| (id, block.range.clone())));
                    let new = || Thread { topic: Topic { id, question, ..Topic::default() }, ..Thread::default() };
                    let thread = found.threads.entry(id).or_insert_with(new);
                    thread.heading_end = block.range.end;
                    thread.end = None;
                    inside = Some((id, level));
                    found.last = Some(at..at);
                }
            }
            let Some(thread) = inside.and_then(|(id, _)| found.threads.get_mut(&id)) else { continue };
            found.last = found.last.map(|last| last.start..at + 1);
            thread.last_block_end = block.range.end;
            if !matches!(block.kind, Kind::Code | Kind::Html) {
                thread.read(&text, block);
            }
        }
        Self { text, blocks, ..found }
    }

    pub fn topics(&self) -> impl Iterator<Item = &Topic> {
        self.threads.values().map(|thread| &thread.topic)
    }

    /// Whether it has a topic, or the comment that a new file is given.
    pub fn has_board(&self) -> bool {
        let is_seeded = self.text.starts_with("# DISCUSSIONS") && self.text.contains("<!--");
        is_seeded || !self.threads.is_empty()
    }

    pub fn topic(&self, id: TopicId) -> Option<&Topic> {
        self.threads.get(&id).map(|thread| &thread.topic)
    }

    /// Each decided topic, where its latest decision is, and whether that has the mark.
    pub fn decided(&self) -> impl Iterator<Item = (&Topic, Range<usize>, bool)> {
        self.threads.values().filter_map(|thread| Some((&thread.topic, thread.decision.clone()?, thread.is_marked())))
    }

    pub fn open(&self, id: TopicId, question: &str, language: Language) -> Option<Self> {
        // A heading drops the `#` marks at its end.
        let mut question = inline::escape(question);
        if question.ends_with('#') {
            question.insert(question.len() - 1, '\\');
        }
        let heading = format!("### {}{id}: {question}", language.pick("Topic ", "トピック"));
        let last = self.last.iter().flat_map(|last| self.blocks[last.clone()].iter().rev().take(2));
        let places = last.map(|block| block.range.end).chain(blocks::endings(&self.text, &self.blocks));
        let mut texts =
            places.map(|at| blocks::insert(&self.text, at, &heading, true)).chain(self.after_closing(&heading));
        // Indented text under the heading would become part of the first opinion.
        let takes_an_opinion = |new: &Self| {
            let trial = new.threads.get(&id).map(|thread| blocks::insert(&new.text, thread.heading_end, "- a", true));
            trial.is_some_and(|trial| new.has_only_gained(&new.edited(trial), id, "- a"))
        };
        // A remark or a mark that was in the file must not become the new topic's.
        let is_empty = |new: &Self| new.threads.get(&id).is_some_and(|thread| thread.end.is_none());
        texts.find_map(|text| Some(self.edited(text)).filter(|new| is_empty(new) && takes_an_opinion(new)))
    }

    pub fn say(&self, id: TopicId, tag: &str, plain: &str) -> Option<Self> {
        self.remark(id, &format!("- [{tag}] {}", inline::escape(plain)))
    }

    /// With the decision recorded, and the mark of an earlier one dropped.
    pub fn decide(&self, id: TopicId, decision: &str, reason: &str, language: Language) -> Option<Self> {
        let thread = self.threads.get(&id)?;
        let label = match thread.decision {
            None => language.pick("Decision", "決定"),
            Some(_) => language.pick("Decision (revised)", "決定（修正）"),
        };
        let mut decision = inline::escape(decision.trim().trim_end_matches(['.', '。']));
        for at in reasons(&decision).map(|(_, colon)| colon).collect::<Vec<_>>().into_iter().rev() {
            decision.insert(at, '\\');
        }
        let stop = if decision.ends_with(['!', '?', '！', '？']) { " " } else { language.pick(". ", "。") };
        let line = format!(
            "- **{label}**: {decision}{stop}{}: {}",
            language.pick(REASONS[0], REASONS[1]),
            inline::escape(reason)
        );
        let own_lines = thread.marks.iter().rev().filter(|mark| !mark.is_empty());
        self.edited(own_lines.fold(self.text.clone(), |text, mark| blocks::remove(&text, mark))).remark(id, &line)
    }

    /// With the mark under the latest decision of each of these topics.
    pub fn mark(&self, ids: &[TopicId], language: Language) -> Self {
        let mark = format!("→ {}", language.pick(MARKS[0], MARKS[1]));
        let mut ends: Vec<_> = ids.iter().filter_map(|id| Some(self.threads.get(id)?.decision.as_ref()?.end)).collect();
        ends.sort_unstable();
        self.edited(ends.iter().rev().fold(self.text.clone(), |text, at| blocks::insert(&text, *at, &mark, false)))
    }

    fn remark(&self, id: TopicId, line: &str) -> Option<Self> {
        let thread = self.threads.get(&id)?;
        let places = thread.end.map(|end| (end, false)).into_iter();
        let places = places.chain([(thread.heading_end, true), (thread.last_block_end, true)]);
        let texts =
            places.map(|(at, apart)| blocks::insert(&self.text, at, line, apart)).chain(self.after_closing(line));
        texts.map(|text| self.edited(text)).find(|new| self.has_only_gained(new, id, line))
    }

    /// Whether `new` has this line as the topic's last remark, just as it was written, and otherwise the same topics.
    fn has_only_gained(&self, new: &Self, id: TopicId, line: &str) -> bool {
        let alone = Self::parse(format!("# Topic {id}\n{line}"));
        let is_same = |(old, now): (&Topic, &Topic)| {
            let gained = alone.topic(old.id).map(|alone| &alone.remarks[..]).unwrap_or_default();
            old.id == now.id && now.remarks == [&old.remarks[..], gained].concat()
        };
        self.threads.len() == new.threads.len() && self.topics().zip(new.topics()).all(is_same)
    }

    /// The text with what it leaves open closed, and these lines after that.
    fn after_closing(&self, lines: &str) -> impl Iterator<Item = String> {
        std::iter::once(()).filter_map(move |()| {
            let end = blocks::endings(&self.text, &self.blocks).next()?;
            Some(blocks::insert(&self.text, end, &format!("{}\n\n{lines}", closing_line(&self.text)?), false))
        })
    }
}

fn is_mark(line: &str) -> bool {
    let line = line.replace(text::NO_BREAK_SPACES, " ");
    let arrow =
        inline::after(line.trim().trim_start_matches(['>', '*', ' ']).trim_start_matches("- "), &["→", "->", "⇒"]);
    let rest = arrow.and_then(|rest| inline::after(rest.trim_start(), &MARKS));
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Where each `Reason:` begins, and where its colon is.
fn reasons(text: &str) -> impl Iterator<Item = (usize, usize)> {
    text.match_indices([':', '：']).filter_map(|(colon, _)| {
        let starts = REASONS.iter().filter_map(|word| colon.checked_sub(word.len()));
        starts
            .into_iter()
            .find(|start| text.get(*start..colon).and_then(|word| inline::after(word, &REASONS)) == Some(""))
            .zip(Some(colon))
    })
}

/// Reads `**Decision (revised)**: text. Reason: why`, and says whether the mark ends the same line.
fn decision(item: &str) -> Option<(Remark, bool)> {
    let (label, rest) = item.split_once([':', '：'])?;
    let qualifier =
        inline::after(label.trim_matches(['*', '_', ' ']), &["decision", "決定"])?.trim_start_matches(['*', ' ']);
    if !qualifier.is_empty() && !qualifier.starts_with(['(', '（']) {
        return None;
    }
    let rest = if label.matches("**").count() == 1 { rest.strip_prefix("**").unwrap_or(rest) } else { rest };
    let (body, reason) = match reasons(rest).next() {
        Some((start, colon)) => (&rest[..start], rest[colon..].strip_prefix([':', '：']).unwrap_or_default()),
        None => (rest, ""),
    };
    // Only a decision with no reason is searched, so that no text given to `decide` can pass for the mark.
    let mark = body.rfind('→').filter(|at| reason.is_empty() && is_mark(&body[*at..]));
    let body = body[..mark.unwrap_or(body.len())].trim().trim_end_matches(['.', '。']);
    let text = inline::unescape(&text::line(body)).replace("\\:", ":").replace("\\：", "：");
    let decision = Remark::Decision { text, reason: inline::unescape(reason.trim()), revised: !qualifier.is_empty() };
    (!body.is_empty()).then_some((decision, mark.is_some()))
}
