//! What one heading or list item says, in either language and however it was typed.

use crate::{model::TopicId, text};

/// Plain text as one line of Markdown, in which no HTML tag or comment can open.
pub fn escape(plain: &str) -> String {
    backslashes(&text::line(plain), |count| count * 2 + 1)
}

pub fn unescape(markdown: &str) -> String {
    backslashes(markdown, |count| if count % 2 == 1 { count / 2 } else { count })
}

/// Changes the number of backslashes before each `<` that could open HTML. Code spans need none.
fn backslashes(text: &str, change: fn(usize) -> usize) -> String {
    if !text.contains('<') {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    let mut ticks = (0, text.matches('`').count());
    for (at, c) in text.char_indices() {
        ticks.0 += usize::from(c == '`');
        let in_code = ticks.0 % 2 == 1 && ticks.0 < ticks.1;
        if c == '<' && !in_code && text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c)) {
            let bare = out.trim_end_matches('\\').len();
            let count = change(out.len() - bare);
            out.truncate(bare);
            out.extend(std::iter::repeat_n('\\', count));
        }
        out.push(c);
    }
    out
}

/// A heading's words, without its `#` marks or its underline.
pub fn heading(source: &str) -> &str {
    let line = source.lines().next().unwrap_or_default().trim().trim_start_matches('#');
    let open = line.trim_end_matches('#');
    if open.ends_with(' ') { open.trim() } else { line.trim() }
}

/// A heading's letters up to any bracket or colon, in lower case: `## 📌 **Board** (latest)` is `board`.
pub fn heading_name(source: &str) -> String {
    let name = text::fold(heading(source));
    name.split(['(', ':', '/']).next().unwrap_or_default().chars().filter(|c| c.is_alphabetic()).collect()
}

/// A list item without its bullet or number.
pub fn item(source: &str) -> &str {
    let marked = source.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    marked.get(1..).unwrap_or_default().trim()
}

/// The tag and the rest of `[PM] text`. Without a tag, all of it is the rest.
pub fn tagged(item: &str) -> (&str, &str) {
    let split = || {
        let bold = item.strip_prefix("**");
        let (tag, rest) = bold.unwrap_or(item).strip_prefix(['[', '［', '【'])?.split_once([']', '］', '】'])?;
        let rest = if bold.is_some() { rest.strip_prefix("**")? } else { rest };
        let is_link = rest.starts_with('(');
        (!is_link && !tag.contains('\n')).then(|| (tag.trim(), rest.trim_start_matches([':', '：']).trim_start()))
    };
    split().unwrap_or(("", item))
}

/// What follows the first of `words` that the text begins with, in any letter case.
pub fn after<'a>(text: &'a str, words: &[&str]) -> Option<&'a str> {
    words.iter().find_map(|word| {
        let (head, rest) = text.split_at_checked(word.len())?;
        head.eq_ignore_ascii_case(word).then_some(rest)
    })
}

/// The number and the rest of `Topic 2: …` or `トピック２：…`.
pub fn topic(text: &str) -> Option<(TopicId, &str)> {
    let rest = after(text, &["topic", "トピック"])?.trim_start().trim_start_matches('#');
    let tail = rest.trim_start_matches(|c| matches!(c, '0'..='9' | '０'..='９'));
    let number: TopicId = rest[..rest.len() - tail.len()].parse().ok()?;
    (number.0 <= u32::MAX.into()).then_some((number, tail))
}
