//! A code fence or a comment that a file never closes. It would take in whatever is added at the end.

use super::blocks::{Kind, blocks};
use crate::text::NO_BREAK_SPACES;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The line that would close what the text ends in, if that is open.
pub fn closing_line(text: &str) -> Option<String> {
    closing_fence(text).or_else(|| {
        let last = blocks(text).pop().filter(|block| block.kind == Kind::Html)?;
        let source = Some(&text[last.range]).filter(|source| is_unclosed(source))?;
        let ends = ["-->", "</pre>", "</script>", "</style>", "</textarea>", "?>", "]]>"];
        ends.into_iter().find(|end| !is_unclosed(&format!("{source}\n{end}"))).map(String::from)
    })
}

/// Whether this one block would take in a heading that came after it.
pub fn is_unclosed(block: &str) -> bool {
    blocks(&format!("{block}\n\n#")).len() == 1
}

/// The fence may be nested in a list or a quotation, and is closed at its own indent.
fn closing_fence(text: &str) -> Option<String> {
    let is_fenced = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let text = &text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text = &text.replace(NO_BREAK_SPACES, " ").replace('\u{3000}', "  ");
    let last_fenced = |text: &str| {
        Parser::new(text).into_offset_iter().filter(|(event, _)| is_fenced(event)).map(|(_, range)| range).last()
    };
    let range = last_fenced(text)?;
    let start = range.start + text[range.clone()].find(['`', '~'])?;
    let mark = text[start..].chars().next()?;
    let fence: String = text[start..].chars().take_while(|c| *c == mark).collect();
    let before = text[..start].rsplit('\n').next()?;
    let indent: String = before.chars().map(|c| if matches!(c, '>' | '\t') { c } else { ' ' }).collect();
    let with_more = format!("{}\n{indent}more", text.trim_end());
    (last_fenced(&with_more)?.end == with_more.len()).then(|| indent + &fence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_left_open_at_the_end_is_closed_and_at_its_own_indent() {
        let cases = [
            ("a\n\n  ```sh\nls\n", Some("  ```")),
            ("~~~~\n```\n~~~\n", Some("~~~~")),
            ("1. a\n   ```\n   b", Some("   ```")),
            ("> ```\r\n> b\r\n", Some("> ```")),
            ("```", Some("```")),
            ("<!-- to do\n\nmore", Some("-->")),
            ("```\nb\n```\n", None),
            ("- ```\n  b\n\ntext", None),
            ("<!-- done -->", None),
        ];
        for (text, expected) in cases {
            assert_eq!(closing_line(text).as_deref(), expected, "{text:?}");
        }
    }
}
