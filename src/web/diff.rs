//! One file's diff as rows of HTML, with line numbers, and with the words that differ marked.

use crate::{
    text,
    view::{DiffLine, diff_lines},
};
use handlebars::html_escape;
use similar::{Algorithm, DiffTag};
use std::fmt::Write;

/// The browser lays out a long file in blocks of so many rows, as they come into view.
const BLOCK: usize = 100;
/// Longer lines are not compared word by word.
const COMPARED_BYTES: usize = 1000;
/// Of two lines that share less than this, marks would only be noise.
const LEAST_SHARED: f64 = 0.4;
/// These say nothing that the file's heading does not.
const PLAIN_HEADERS: &[&str] =
    &["diff ", "index ", "--- ", "+++ ", "new file mode 100644", "deleted file ", "similarity ", "rename "];

struct Row<'a> {
    kind: DiffLine,
    old: Option<usize>,
    new: Option<usize>,
    html: String,
    text: &'a str,
}

/// `diff` has nothing hidden in it. With `takes_comments`, each line's number is a button.
pub fn rows(diff: &str, takes_comments: bool) -> String {
    let mut rows = numbered(diff);
    let is_changed = |row: &Row| matches!(row.kind, DiffLine::Removed | DiffLine::Added);
    for run in rows.chunk_by_mut(|a, b| is_changed(a) && is_changed(b)) {
        let (removed, added) = run.split_at_mut(run.iter().take_while(|row| row.kind == DiffLine::Removed).count());
        removed.iter_mut().zip(added).for_each(|(old, new)| mark_words(old, new));
    }
    let mut html = String::from("<div>");
    // Tab reaches the first line, and the arrow keys the rest.
    let mut tab_index = 0;
    for (at, Row { kind, old, new, html: code, .. }) in rows.into_iter().enumerate() {
        if at > 0 && at % BLOCK == 0 {
            html += r#"</div><div class="block">"#;
        }
        let class = match kind {
            DiffLine::Added => "add",
            DiffLine::Removed => "del",
            DiffLine::Context if old.is_some() => "same",
            _ => "hunk",
        };
        let [old, new] = [old, new].map(|number| number.map(|number| number.to_string()).unwrap_or_default());
        let numbers = format!("<i>{old}</i><i>{new}</i>");
        let _ = if takes_comments && class != "hunk" {
            let tab_index = std::mem::replace(&mut tab_index, -1);
            write!(html, r#"<div class="line {class}"><button class="n" tabindex="{tab_index}">{numbers}</button>"#)
        } else {
            write!(html, r#"<div class="line {class}"><span class="n">{numbers}</span>"#)
        };
        let _ = write!(html, "<code>{code}</code></div>");
    }
    html + "</div>"
}

/// The file that a diff of one file is of.
pub fn file_name(diff: &str) -> Option<&str> {
    diff.lines().find_map(|line| line.strip_prefix("+++ "))
}

fn numbered(diff: &str) -> Vec<Row<'_>> {
    let (mut old, mut new) = (0.., 0..);
    let mut rows = Vec::new();
    for (kind, line) in diff_lines(diff) {
        let rest = line.get(1..).unwrap_or_default();
        let (old, new, text) = match kind {
            DiffLine::Header if PLAIN_HEADERS.iter().any(|start| line.starts_with(start)) => continue,
            DiffLine::Hunk => {
                old = first_number(line, '-')..;
                new = first_number(line, '+')..;
                (None, None, line)
            }
            DiffLine::Added => (None, new.next(), rest),
            DiffLine::Removed => (old.next(), None, rest),
            DiffLine::Context if !line.starts_with('\\') => (old.next(), new.next(), rest),
            DiffLine::Header | DiffLine::Context => (None, None, line),
        };
        rows.push(Row { kind, old, new, html: html_escape(text), text });
    }
    rows
}

/// From a line such as `@@ -3,4 +5,6 @@`.
fn first_number(hunk: &str, sign: char) -> usize {
    let number = hunk.split(' ').find_map(|range| range.strip_prefix(sign)?.split(',').next()?.parse::<u32>().ok());
    number.unwrap_or_default() as usize
}

fn mark_words(old: &mut Row, new: &mut Row) {
    let length = old.text.len().max(new.text.len());
    if length > COMPARED_BYTES {
        return;
    }
    let (old_words, new_words) = (text::words(old.text), text::words(new.text));
    let (mut marked, mut shared) = ([String::new(), String::new()], 0);
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
        let parts = [old_words[step.old_range()].concat(), new_words[step.new_range()].concat()];
        let is_same = step.tag() == DiffTag::Equal;
        shared += if is_same { parts[0].len() } else { 0 };
        for (html, part) in marked.iter_mut().zip(parts).filter(|(_, part)| !part.is_empty()) {
            *html += &if is_same { html_escape(&part) } else { format!("<mark>{}</mark>", html_escape(&part)) };
        }
    }
    if shared as f64 >= length as f64 * LEAST_SHARED {
        [old.html, new.html] = marked;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn lines_are_numbered_from_their_hunk_and_the_words_that_differ_are_marked() {
        let html =
            rows("--- a/x\n+++ b/x\n@@ -7,2 +9,2 @@ -1\n same\n-let a = <b>;\n+let a = <c>;\n\\ No newline\n", false);
        let lines: Vec<_> =
            html.split("<span class=\"n\">").skip(2).map(|row| row.split("</code>").next().unwrap()).collect();
        assert_eq!(
            lines,
            [
                "<i>7</i><i>9</i></span><code>same",
                "<i>8</i><i></i></span><code>let a &#x3D; &lt;<mark>b</mark>&gt;;",
                "<i></i><i>10</i></span><code>let a &#x3D; &lt;<mark>c</mark>&gt;;",
                "<i></i><i></i></span><code>\\ No newline",
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_diff_stays_text(diff in r"((@@ -[0-9]{0,22} \+[0-9]{1,3} @@|[-+ \\é]?[<>a-c &é語]{0,12})\n){0,12}") {
            let html = rows(&diff, true);
            for code in html.split("<code>").skip(1).map(|rest| rest.split_once("</code></div>").unwrap().0) {
                prop_assert!(!code.replace("<mark>", "").replace("</mark>", "").contains(['<', '>']));
            }
        }
    }
}
