use super::*;
use crate::{
    model::{Language::*, Remark, TopicId},
    text,
};
use proptest::{prelude::*, test_runner::RngSeed};

const UNTIDY: &str = "\u{feff}# WHITEBOARD\r\n\r\n<!--\r\n## Board\r\n- [PM] in a comment\r\n-->\r\n```\r\n## Board\r\n```\r\n\
    ## 掲示板\r\n* ［ＰＭ］ one\r\n  - nested\r\n* [Odd] two\r\n* [決定] 右下（トピック２）\r\n\r\n| a | b |\r\n|---|---|\r\n\r\n\
    ## Notes\r\n- [PM] not an entry";

const ARTICLE: &str = "# DISCUSSIONS\n<!-- ### トピック9: 例 -->\n### トピック２：バッジの配置位置\n* [Designer] 右上\n\
    - **決定**: 右上に決定\n- **決定（修正）**：右下に変更。理由: 混同リスク\n→ 掲示板に転記済み\n\n## Notes\n- [PM] aside\n";

fn said(board: &Whiteboard) -> Vec<(&str, &str, Option<u64>)> {
    board.entries().map(|entry| (&*entry.tag, &*entry.text, entry.topic.map(|id| id.0))).collect()
}

/// Whether `new` is `old` with one stretch of bytes put in.
fn only_adds(old: &str, new: &str) -> bool {
    let same = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    new.len() > old.len() && new.as_bytes().ends_with(&old.as_bytes()[same..])
}

#[test]
fn a_new_topic_does_not_take_over_a_mark_that_was_in_the_file() {
    let old = "→ Posted to the board\n2) two\n  ```\n";
    let opened = Discussions::parse(old.into()).open(TopicId(5), "q", En).unwrap();
    let decided = opened.decide(TopicId(5), "d", "r", En).unwrap();
    assert_eq!(decided.text, format!("{old}  ```\n\n### Topic 5: q\n\n- **Decision**: d. Reason: r\n"));
}

#[test]
fn an_untidy_board_is_read_and_an_entry_goes_into_its_section() {
    let board = Whiteboard::parse(UNTIDY.into());
    assert_eq!(said(&board), [("ＰＭ", "one\n  - nested", None), ("Odd", "two", None), ("決定", "右下", Some(2))]);
    let added = board.add("PM", "three", En).unwrap();
    assert_eq!(added.text, UNTIDY.replace("２）\r\n", "２）\r\n- [PM] three\r\n"));
    assert_eq!(added.retire(added.entries().last().unwrap()).unwrap().text, UNTIDY);
}

#[test]
fn lone_carriage_returns_end_lines() {
    let board = Whiteboard::parse(UNTIDY.replace("\r\n", "\r"));
    assert_eq!(said(&board), said(&Whiteboard::parse(UNTIDY.into())));
    assert!(Discussions::parse(ARTICLE.replace('\n', "\r")).decided().next().unwrap().2);
}

#[test]
fn a_revision_replaces_its_topics_line_in_place() {
    let board = Whiteboard::parse(UNTIDY.into()).post(&[(TopicId(2), "左下".into())], Ja).unwrap();
    assert_eq!(board.text, UNTIDY.replace("* [決定] 右下（トピック２）", "- [決定] 左下（トピック2）"));
}

#[test]
fn a_revision_keeps_the_notes_under_its_line_but_not_the_rest_of_the_old_sentence() {
    let board = Whiteboard::parse("## Board\n- [Decision] Top (Topic 1)\n  and more\n  - my note\n".into());
    assert_eq!(
        board.post(&[(TopicId(1), "Left".into())], En).unwrap().text,
        "## Board\n- [Decision] Left (Topic 1)\n  - my note\n"
    );
}

/// Found by fuzzing: the indented text swallowed every place that was tried.
#[test]
fn an_entry_finds_a_place_among_indented_text_and_mixed_line_endings() {
    let board = Whiteboard::parse("## Board\n\t\tb\n\t\t\r\t\t-\n## Boar".into());
    assert_eq!(said(&board.add("PM", "x", En).unwrap()), [("PM", "x", None)]);
}

/// Found by fuzzing. The engine turns this into an error that asks for the comment to be closed.
#[test]
fn a_file_that_is_one_open_comment_has_it_closed() {
    let board = Whiteboard::parse("  <!--".into()).add("PM", "x", En).unwrap();
    assert_eq!(board.text, "  <!--\n-->\n\n## Board\n\n- [PM] x");
}

#[test]
fn a_file_with_no_board_section_gains_one_even_before_an_open_fence() {
    let add = |text: &str| Whiteboard::parse(text.into()).add("PM", "x", En).unwrap().text;
    assert_eq!(add("# Notes"), "# Notes\n\n## Board\n\n- [PM] x");
    assert_eq!(add("# Notes\n```\nopen\n"), "# Notes\n\n## Board\n\n- [PM] x\n\n```\nopen\n");
}

#[test]
fn entries_that_a_slip_has_taken_in_are_told_from_those_that_were_put_aside() {
    let old = "## Board\n- a\n- b\n- a\n- c\n\n## Notes\n<!-- note -->\n```sh\n- c\n```\n";
    let hides = |from, to| Whiteboard::parse(old.replacen(from, to, 1)).hides(&Whiteboard::parse(old.into()));
    for (from, to, at) in [
        ("## Board\n- a\n- b\n- a\n- c", "## Baord\n- a\n- b", 0),
        ("- b", "```\n- b", 13),
        ("- b\n- a\n- c", "- b\n<!-- to do\n- a", 17),
        ("- b", "<details>\n- b", 13),
    ] {
        assert_eq!(hides(from, to).map(|(at, _)| at), Some(at), "{to}");
    }
    for (from, to) in [
        ("- b\n", "<!--\n- b\n-->\n"),
        ("- b", "## Done\n- b"),
        ("- c\n", ""),
        ("```sh", "```sh\n- b"),
        ("## Board\n- a\n- b\n- a\n- c", ""),
    ] {
        assert_eq!(hides(from, to), None, "{to}");
    }
}

#[test]
fn only_the_text_between_the_two_comments_is_regenerated() {
    let board = Whiteboard::parse("## Board\r\n- [PM] x\r\n".into()).with_rules("- old", En).unwrap();
    let board = Whiteboard::parse(board.text + "mine\r\n");
    assert_eq!(board.with_rules("- new", En).unwrap().text, board.text.replace("- old", "- new"));
    assert!(board.with_rules("- old", En).is_none());
    assert!(Whiteboard::parse("## ルール\n- mine\n".into()).with_rules("- new", En).is_none());
}

#[test]
fn the_articles_topic_is_read_with_its_revision() {
    let file = Discussions::parse(ARTICLE.into());
    let [(topic, _, true)] = file.decided().collect::<Vec<_>>()[..] else { panic!("one marked topic") };
    assert_eq!((topic.id, &*topic.question, topic.remarks.len()), (TopicId(2), "バッジの配置位置", 3));
    assert_eq!(
        topic.remarks[2],
        Remark::Decision { text: "右下に変更".into(), reason: "混同リスク".into(), revised: true }
    );
}

#[test]
fn deciding_again_keeps_both_decisions_and_moves_the_mark() {
    let file = Discussions::parse(ARTICLE.into()).decide(TopicId(2), "Left.", "Room", En).unwrap();
    assert!(!file.decided().next().unwrap().2);
    let revised = "- **Decision (revised)**: Left. Reason: Room\n→ Posted to the board";
    assert_eq!(file.mark(&[TopicId(2)], En).text, ARTICLE.replace("→ 掲示板に転記済み", revised));
}

#[test]
fn a_conflict_is_found_unless_it_is_an_example() {
    let conflicted = "## Board\n<<<<<<< HEAD\n- [PM] a\n=======\n- [PM] b\n>>>>>>> main\n";
    assert_eq!(conflict(conflicted), Some(2));
    assert_eq!(conflict(&format!("```\n{conflicted}```\n")), None);
}

fn pieces(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![6 => proptest::sample::select(pieces).prop_map(String::from), 1 => ".{0,3}"];
    proptest::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

fn any_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n",
        "\r\n",
        "- ",
        "[PM] ",
        "[Decision] ",
        "(Topic 1)",
        "## Board",
        "### Topic 7: ",
        "<!--",
        "-->",
        "```",
        "`",
        "\\",
        "<b>",
        "**Decision**: ",
        "Reason: ",
        "理由：",
        "→ Posted to the board",
        "#",
        " ",
        ":",
        "(",
        "x",
        "\x1b[2J",
        "\u{2028}",
    ];
    pieces(PIECES, 12)
        .prop_filter("some text", |text| !text::line(text).trim_end_matches(['.', '。']).trim().is_empty())
}

fn any_file() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n",
        "\r\n",
        "## Board\n",
        "## 掲示板\r\n",
        "## Notes\n",
        "### Topic 1: q\n",
        "- [PM] a\n",
        "* [決定] b（トピック１）\n",
        "  - nested\n",
        "1. one\n",
        "<!--\n",
        "-->\n",
        "```\n",
        "  ```\n",
        "-\u{a0}[PM] b\n",
        "text\n",
        "---\n",
        "| a |\n",
        "    code\n",
        "<div>\n",
        "> q\n",
        "- **Decision**: d\n",
        "→ Posted to the board\n",
        "- last",
        "\r",
        " ",
        "\t",
        "-",
        "2) two\n",
        "===\n",
        "[link]: to\n",
        "[",
    ];
    ("\u{feff}?", pieces(PIECES, 16)).prop_map(|(mark, text)| mark + &text)
}

proptest! {
    // PROPTEST_CASES and PROPTEST_RNG_SEED turn these into a fuzzer.
    #![proptest_config(ProptestConfig {
        rng_seed: match ProptestConfig::default().rng_seed { RngSeed::Random => RngSeed::Fixed(1), given => given },
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_file_that_is_read_again_in_part_says_what_it_says_when_read_whole(
        [head, old, new, tail] in [any_file(), any_file(), any_file(), any_file()],
        cut in 0..40_usize,
    ) {
        let [old, new] = [old, new].map(|middle| [&head, &middle[..middle.floor_char_boundary(cut)], &tail].concat());
        prop_assert_eq!(reread::reread(&old, &blocks::blocks(&old), &new).blocks, blocks::blocks(&new));
        let (in_part, whole) = (Whiteboard::parse(old).edited(new.clone()), Whiteboard::parse(new));
        prop_assert_eq!(said(&in_part), said(&whole));
    }

    #[test]
    fn any_text_is_one_entry_and_no_other_byte_changes(file in any_file(), plain in any_text()) {
        let old = Whiteboard::parse(file);
        let new = old.add("Author", &plain, En).unwrap();
        let (added, others): (Vec<_>, Vec<_>) = said(&new).into_iter().partition(|(tag, ..)| *tag == "Author");
        let plain = text::line(&plain);
        prop_assert_eq!(added, [("Author", &*plain, None)]);
        prop_assert_eq!(others, said(&old));
        prop_assert!(only_adds(&old.text, &new.text));
    }

    #[test]
    fn any_text_is_one_topic_and_one_opinion(file in any_file(), question in any_text(), plain in any_text()) {
        let old = Discussions::parse(file);
        let opened = old.open(TopicId(5), &question, Ja).unwrap();
        let new = opened.say(TopicId(5), "Author", &plain).unwrap();
        let (added, others): (Vec<_>, Vec<_>) = new.topics().partition(|topic| topic.id == TopicId(5));
        prop_assert_eq!(&added[0].remarks, &[Remark::Opinion { by: "Author".into(), text: text::line(&plain) }]);
        prop_assert_eq!(others, old.topics().collect::<Vec<_>>());
        prop_assert!(only_adds(&old.text, &opened.text) && only_adds(&opened.text, &new.text));
    }

    #[test]
    fn any_decision_is_read_back_unmarked_and_then_marked(file in any_file(), plain in any_text(), why in any_text()) {
        let opened = Discussions::parse(file).open(TopicId(5), "q", En).unwrap();
        let file = opened.decide(TopicId(5), &plain, &why, En).unwrap();
        prop_assert!(only_adds(&opened.text, &file.text));
        let state = |file: &Discussions| file.decided().last().map(|(topic, _, marked)| (topic.remarks.clone(), marked));
        let (remarks, marked) = state(&file).unwrap();
        let [Remark::Decision { reason, revised: false, .. }] = &remarks[..] else { panic!("{remarks:?}") };
        prop_assert_eq!((reason, marked), (&text::line(&why), false));
        prop_assert_eq!(state(&file.mark(&[TopicId(5)], En)), Some((remarks, true)));
    }
}
