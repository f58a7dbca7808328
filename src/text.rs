//! Making foreign text safe to store and to show.

use unicode_normalization::UnicodeNormalization;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The most that one message may hold, in bytes.
pub const MESSAGE_LIMIT: usize = 200_000;
/// The most that a goal, entry, opinion, decision, task or lesson may hold, in bytes.
pub const ENTRY_LIMIT: usize = 16_000;

/// Drops control characters and direction overrides. Line breaks become `\n`; tabs stay.
pub fn clean(text: &str) -> String {
    // Each character that is dropped or changed begins with one of these bytes, and most texts have none.
    let suspect = |byte: u8| (byte < b' ' && byte != b'\n') | matches!(byte, 0x7f | 0xc2 | 0xe2 | 0xef);
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) {
        return text.into();
    }
    let keep = |c| match c {
        '\n' | '\t' => Some(c),
        '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => None,
        _ => (!c.is_control()).then_some(c),
    };
    text.replace("\r\n", "\n").chars().filter_map(keep).collect()
}

/// A program's output, cleaned, and without the whole of each escape sequence.
pub fn without_colour(output: &str) -> String {
    clean(&anstream::adapter::strip_str(output).to_string())
}

/// The text with an escape such as `\u{1b}` for each character that a terminal acts on, or that cannot be seen.
/// Unlike [`clean`], it hides nothing, which matters in a diff or a command. Line feeds and tabs stay.
pub fn visible(text: &str) -> String {
    let is_hidden = |c: char| match c {
        '\n' | '\t' => false,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{2800}' | '\u{3164}' => true,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{205f}'..='\u{206f}' | '\u{feff}' | '\u{ffa0}' => true,
        '\u{fe00}'..='\u{fe0e}' | '\u{1680}' | '\u{17b4}' | '\u{17b5}' => true,
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' => true,
        _ => c.is_control(),
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// As one word for a shell.
pub fn quoted(text: &str) -> String {
    shlex::try_quote(text).map(String::from).unwrap_or_default()
}

/// A file's name, on one line and with nothing hidden.
pub fn name(path: &str) -> String {
    visible(path).replace('\n', "\\n").replace('\t', "\\t")
}

/// They come with text that is pasted from a web page or a chat, and look like any other space.
pub const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

/// The cleaned text, with plain spaces for those.
pub fn plain(text: &str) -> String {
    clean(text).replace(NO_BREAK_SPACES, " ")
}

/// The cleaned text on one line.
pub fn line(text: &str) -> String {
    let text = plain(text).replace('\t', " ");
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join(" ")
}

/// At most `columns` of the text, with `…` where it was cut.
pub fn clip(text: &str, columns: usize) -> String {
    let mut used = 0;
    let mut cut = 0;
    for (at, c) in text.char_indices() {
        if used < columns {
            cut = at;
        }
        used += c.width().unwrap_or(1);
        if used > columns {
            return format!("{}…", &text[..cut]);
        }
    }
    text.to_owned()
}

/// The end of the text, of at most so many lines and bytes, with `…` where it was cut.
pub fn tail(text: &str, lines: usize, bytes: usize) -> String {
    let by_lines = text.rmatch_indices('\n').nth(lines.saturating_sub(1)).map_or(0, |(at, _)| at);
    match text.len().saturating_sub(bytes).max(by_lines) {
        0 => text.into(),
        cut => format!("…{}", &text[text.ceil_char_boundary(cut)..]),
    }
}

/// How many of these sizes, from the first on, fit into `space` together.
pub fn fitting(sizes: impl Iterator<Item = usize>, space: usize) -> usize {
    let mut used = 0;
    let mut count = 0;
    for size in sizes {
        used += size;
        if used > space {
            break;
        }
        count += 1;
    }
    count
}

/// One line, cut into pieces of at most `columns` with nothing left out.
pub fn wrapped(line: &str, columns: usize) -> Vec<String> {
    let (mut pieces, mut piece, mut used) = (Vec::new(), String::new(), 0);
    for c in line.chars() {
        let width = c.width().unwrap_or(1);
        if used + width > columns && !piece.is_empty() {
            pieces.push(std::mem::take(&mut piece));
            used = 0;
        }
        piece.push(c);
        used += width;
    }
    pieces.push(piece);
    pieces
}

/// The text, then spaces up to `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(text.width())))
}

/// The line in pieces: each run of ASCII letters and digits, and every other character by itself.
pub fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let run = rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(run.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

/// Full-width ASCII as plain ASCII.
pub fn narrow(text: &str) -> String {
    let plain = |c| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '\u{3000}' => ' ',
        _ => c,
    };
    text.chars().map(plain).collect()
}

/// The form in which names are compared.
pub fn fold(name: &str) -> String {
    narrow(name).trim().to_lowercase()
}

/// With each accent and voicing mark joined to its letter. A file's name may have them either way.
pub fn composed(text: &str) -> String {
    text.nfc().collect()
}

/// The form in which macOS compares files' names.
pub fn fold_path(path: &str) -> String {
    composed(path).to_lowercase()
}

/// Reads a time such as `90s`, `5m` or `1h 30m`.
pub fn duration(given: &str) -> Option<std::time::Duration> {
    fold(given).parse::<jiff::SignedDuration>().ok()?.try_into().ok()
}

/// Formats a time in the user's time zone.
pub fn local_time(time: jiff::Timestamp, format: &str) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

/// A length of time in whole seconds, such as `1h 5m 3s`.
pub fn span(duration: jiff::SignedDuration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(duration.as_secs().max(0)))
}

/// `1 task`, `2 tasks`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_lose_their_escape() {
        assert_eq!(clean("a\x1b[2J\u{9b}b\r\nc\u{202e}"), "a[2Jb\nc");
        assert_eq!(line(" a\n\n\tb "), "a b");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("日本語です", 10), "日本語です");
        assert_eq!(clip("日本語です", 6), "日本…");
        assert_eq!(clip("abcdef", 4), "abc…");
    }
}
