//! A permission request as an ask, and the user's answer as the hook's output.

use super::profile::{PermissionMode, Rule};
use crate::{
    files, guard,
    model::{Ask, AskKind, Question, Refusal, Verdict},
    text,
};
use serde_json::{Map, Value, json};
use std::{path::Path, time::Duration};

pub(super) const QUESTION_TOOL: &str = "AskUserQuestion";
const PLAN_TOOL: &str = "ExitPlanMode";
/// Of a larger file, a write is shown as new text alone.
const OLD_FILE_LIMIT: u64 = 1 << 20;

pub(super) fn read(tool: &str, input: Value, suggestions: &[Value], folder: &Path) -> Ask {
    let mut rest = input.as_object().cloned().unwrap_or_default();
    let mut ask =
        Ask { tool: text::clip(&text::name(tool), 200), rules: suggested_rules(suggestions), ..Ask::default() };
    let subject = match tool {
        QUESTION_TOOL => {
            ask.kind = AskKind::Question;
            ask.body.questions = input["questions"].as_array().into_iter().flatten().map(question).collect();
            rest.clear();
            ask.body.questions.first().map(|question| question.text.clone())
        }
        PLAN_TOOL => {
            ask.kind = AskKind::Plan;
            ask.body.text = text::visible(&take(&mut rest, "plan"));
            rest.clear();
            ask.body.text.lines().find(|line| !line.trim().is_empty()).map(String::from)
        }
        "Bash" | "Monitor" => {
            let command = take(&mut rest, "command");
            ask.is_plain =
                narrow_rules(&mut ask.rules, &command) && rest.get("dangerouslyDisableSandbox") != Some(&true.into());
            ask.body.command = Some(text::visible(&command));
            ask.body.command.clone()
        }
        "Edit" | "Write" => {
            let path = guard::target(folder, &take(&mut rest, "file_path")).path;
            ask.body.diff = Some(edit(&path, &mut rest));
            ask.rules = vec![super::permissions::edit_rule(&path)];
            Some(path.to_string_lossy().into())
        }
        _ => {
            ask.is_plain = true;
            ["url", "query", "file_path", "notebook_path"].iter().find_map(|key| input[key].as_str()).map(String::from)
        }
    };
    for (key, value) in rest {
        let value = value.as_str().map_or(value.to_string(), String::from);
        ask.body.text += &format!("{}: {}\n", text::name(&key), text::visible(&value).replace('\n', "\n  "));
    }
    ask.rules.retain(|_| ask.kind == AskKind::Permission);
    Ask { summary: text::clip(&text::name(&subject.unwrap_or_default()), 160), input, ..ask }
}

fn take(arguments: &mut Map<String, Value>, key: &str) -> String {
    arguments.remove(key).and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

fn question(given: &Value) -> Question {
    let words = |value: &Value| text::name(value.as_str().unwrap_or_default());
    let options = given["options"].as_array().into_iter().flatten();
    Question {
        text: text::visible(given["question"].as_str().unwrap_or_default()),
        options: options.map(|option| (words(&option["label"]), words(&option["description"]))).collect(),
        takes_several: given["multiSelect"] == true,
    }
}

fn edit(path: &Path, arguments: &mut Map<String, Value>) -> String {
    let file = files::read(path, OLD_FILE_LIMIT).ok().flatten().unwrap_or_default();
    let [old, new, content] = ["old_string", "new_string", "content"].map(|key| take(arguments, key));
    let times = if arguments.get("replace_all") == Some(&true.into()) { usize::MAX } else { 1 };
    let (before, after) = match old.is_empty() {
        true => (file, content + &new),
        false if file.contains(&old) => (file.clone(), file.replacen(&old, &new, times)),
        false => (old, new),
    };
    arguments.retain(|key, value| key != "replace_all" || *value == true);
    let name = text::name(&path.to_string_lossy());
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(&before, &after);
    text::visible(&diff.unified_diff().header(&name, &name).to_string().replace("\r\n", "\n"))
}

/// Only rules are taken up. A change of mode, or another folder, would allow far more than the call.
fn suggested_rules(suggestions: &[Value]) -> Vec<String> {
    let adding =
        suggestions.iter().filter(|suggestion| suggestion["type"] == "addRules" && suggestion["behavior"] == "allow");
    let rule = |rule: &Value| match (rule["toolName"].as_str()?, rule["ruleContent"].as_str()) {
        (tool, Some(content)) => Some(format!("{tool}({content})")),
        (tool, None) => Some(tool.into()),
    };
    adding.filter_map(|suggestion| suggestion["rules"].as_array()).flatten().filter_map(rule).collect()
}

/// In team.toml, a rule such as `git reset *` would also lift the guard, so it gives way to the exact command.
/// Returns whether the command is one program with plain arguments, which a rule matches.
fn narrow_rules(rules: &mut Vec<String>, command: &str) -> bool {
    let patterns = |rules: &[String]| rules.iter().filter_map(|rule| Rule(rule.clone()).commands()).collect::<Vec<_>>();
    let is_simple = guard::is_simple(command);
    if patterns(rules).iter().any(|pattern| pattern.lifts_the_guard()) {
        *rules = Vec::from_iter((is_simple && !command.contains('*')).then(|| format!("Bash({command})")));
    }
    is_simple && patterns(rules).iter().any(|pattern| pattern.matches(command))
}

/// What the hook prints. After a plan, the agent goes on in `mode`.
pub fn output(ask: &Ask, verdict: &Verdict, mode: Option<PermissionMode>, say: impl Fn(&Refusal) -> String) -> String {
    let decision = match verdict {
        Verdict::Deny(refusal) => json!({"behavior": "deny", "message": say(refusal)}),
        Verdict::Answers(answers) => {
            let questions = ask.input["questions"].as_array().into_iter().flatten();
            let mut input = ask.input.clone();
            input["answers"] =
                questions.filter_map(|question| question["question"].as_str()).zip(answers.clone()).collect();
            json!({"behavior": "allow", "updatedInput": input})
        }
        Verdict::Allow(_) if ask.kind == AskKind::Plan => {
            let mode = mode.filter(|mode| mode.asks_less()).unwrap_or(PermissionMode::Default).to_string();
            let permissions = [json!({"type": "setMode", "mode": mode, "destination": "session"})];
            json!({"behavior": "allow", "updatedInput": ask.input, "updatedPermissions": permissions})
        }
        Verdict::Allow(rules) if rules.is_empty() => json!({"behavior": "allow"}),
        Verdict::Allow(rules) => {
            let rule = |rule: &String| match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
                Some((tool, content)) => json!({"toolName": tool, "ruleContent": content}),
                None => json!({"toolName": rule}),
            };
            let rules: Vec<_> = rules.iter().map(rule).collect();
            let permissions =
                [json!({"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"})];
            json!({"behavior": "allow", "updatedPermissions": permissions})
        }
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}).to_string()
}
