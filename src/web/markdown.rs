//! Markdown from agents and files, as HTML that can run nothing and load nothing.

use crate::text;
use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

pub fn html(foreign: &str) -> String {
    let source = text::clean(foreign);
    // For each link or image that is open, whether it has been kept as a link.
    let mut links = Vec::new();
    let tame = |event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. }) => {
            let is_kept = is_web_address(&dest_url) && !links.contains(&true);
            links.push(is_kept);
            // The title shows where it really leads.
            let link = Tag::Link { link_type, title: dest_url.clone(), dest_url, id };
            if is_kept { Event::Start(link) } else { Event::Text("".into()) }
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            if links.pop() == Some(true) {
                Event::End(TagEnd::Link)
            } else {
                Event::Text("".into())
            }
        }
        // No text may pass for one of the page's own headings.
        Event::Start(Tag::Heading { level, .. }) => {
            Event::Start(Tag::Heading { level: lowered(level), id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lowered(level))),
        // An alignment would be a style attribute, which the policy forbids.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        Event::SoftBreak => Event::HardBreak,
        other => other,
    };
    let mut html = String::new();
    let events = Parser::new_ext(&source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    pulldown_cmark::html::push_html(&mut html, events.map(tame));
    html
}

fn is_web_address(address: &str) -> bool {
    address.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_lowercase().as_str()))
}

fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn markup_is_rendered_and_html_scripts_and_images_are_not() {
        assert_eq!(html("**a** `<b>`"), "<p><strong>a</strong> <code>&lt;b&gt;</code></p>\n");
        assert_eq!(html("a <img src=x> [b](javascript:x) [c](/do)"), "<p>a &lt;img src=x&gt; b c</p>\n");
        assert_eq!(
            html("![d](https://e.example/f)"),
            "<p><a href=\"https://e.example/f\" title=\"https://e.example/f\">d</a></p>\n"
        );
    }

    const PIECES: &[&str] = &[
        "<",
        ">",
        "script",
        "<img src=x ",
        "[",
        "](",
        ")",
        "![",
        "javascript:",
        "https://a",
        "\"",
        "'",
        "`",
        "```",
        "\n",
        "\n\n",
        "|",
        "-:",
        " ",
        "&#",
        "# ",
        "]: ",
        "\\",
        "<!--",
        "a@b.c",
        "日本",
        "\0",
        "*",
        "- ",
        "onload=",
        "[a](",
        "<https://a>",
    ];
    const TAGS: &str = "p a br hr em strong del code pre ul ol li blockquote table thead tbody tr th td h3 h4 h5 h6";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_gives_only_plain_tags(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
            for tag in html(&pieces.concat()).split('<').skip(1).filter(|tag| !tag.starts_with('/')) {
                let tag = tag.split_once('>').unwrap().0.trim_matches(['/', ' ']);
                let (name, attributes) = tag.split_once(' ').unwrap_or((tag, ""));
                prop_assert!(TAGS.split(' ').any(|known| known == name), "{tag}");
                prop_assert!(name != "a" || attributes.starts_with("href=\"http"), "{tag}");
                let is_known = |name: &str| ["href=", "title=", "class=", "start=", ""].contains(&name.trim());
                prop_assert!(attributes.split('"').step_by(2).all(is_known), "{tag}");
            }
        }
    }
}
