//! Seeded fuzzing of what reads a model's words: the shell reader, and the hooks that bring it a call or an ask.

use super::hooks::Hook;
use crate::{
    guard,
    model::{Reach, Report},
    text,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use std::path::Path;

const NOWHERE: &str = "/nowhere";
const PIECES: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    ";",
    "&&",
    "||",
    "|",
    "&",
    "(",
    ")",
    "{ ",
    " }",
    "$(",
    "$((",
    "`",
    "'",
    "\"",
    "\\",
    "<",
    ">",
    ">>",
    "2>&",
    "<<",
    "<<-",
    "<<<",
    "<(",
    "EOF",
    "'EOF'",
    "$a",
    "${a:-",
    "#",
    "*",
    "[[ ",
    " ]]",
    "=",
    "~/",
    "..",
    "/",
    "a",
    "-",
    "--",
    "-c",
    "-C",
    "-m",
    "-am",
    "-é",
    "-i",
    "-b",
    "if ",
    "then ",
    "fi",
    "for a in ",
    "do ",
    "done",
    "case ",
    "esac",
    "git ",
    "commit ",
    "add ",
    "stash ",
    "checkout ",
    "branch ",
    "rm ",
    "mv ",
    "cd ",
    "sh ",
    "sed ",
    "tee ",
    "env ",
    "xargs ",
    "timeout ",
    "echo ",
    "find ",
    "日本語",
    "é",
    "😀",
    "\u{202e}",
    "\u{1b}[2J",
    "\0",
];

fn script() -> impl Strategy<Value = String> {
    let piece = prop_oneof![20 => prop::sample::select(PIECES).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_script_that_follows_hides_a_plain_write(script in script()) {
        guard::programs(&script, NOWHERE.as_ref());
        let call = guard::effects(&format!("rm first\n{script}"), NOWHERE.as_ref());
        prop_assert_eq!(call.reach, Reach::Anywhere);
        prop_assert!(call.writes.iter().all(|target| target.path.is_absolute()));
    }

    #[test]
    fn a_quoted_word_is_only_ever_a_word(word in script()) {
        let word = word.replace(['\'', '\0'], "");
        let call = guard::effects(&format!("echo '{word}'"), NOWHERE.as_ref());
        prop_assert!(call.writes.is_empty() && call.git.is_empty(), "{call:?}");
    }

    #[test]
    fn an_ask_hides_nothing_whatever_its_tool_and_arguments(
        tool in prop::sample::select(&["Bash", "Edit", "Write", "AskUserQuestion", "ExitPlanMode", "mcp__a__b"][..]),
        [a, b] in [script(), script()],
    ) {
        let questions = json!([{"question": a, "options": [{"label": b, "description": a}, 1]}, null]);
        let input = json!({"command": a, "file_path": b, "old_string": a, "new_string": b, "plan": a, "questions": questions, &b: a});
        let rules = json!([{"type": "addRules", "behavior": "allow", "rules": [{"toolName": tool, "ruleContent": b}]}]);
        let hook = json!({
            "hook_event_name": "PermissionRequest",
            "cwd": Path::new(NOWHERE),
            "tool_name": tool,
            "tool_input": input,
            "permission_suggestions": rules,
        });
        let Some(Report::Asking(ask)) = Hook::parse(hook.to_string().as_bytes()).unwrap().report else { unreachable!() };
        let questions = ask.body.questions.iter().flat_map(|question| question.lines());
        let words = [ask.line(), ask.shown_rules(), ask.body.text.clone()];
        for shown in questions.chain(words).chain(ask.body.command.clone()).chain(ask.body.diff.clone()) {
            prop_assert_eq!(text::visible(&shown), shown);
        }
        prop_assert!(tool != "Bash" || ask.body.command == Some(text::visible(&a)));
    }
}
