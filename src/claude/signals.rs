//! What Claude Code says about itself outside its hooks: status reports on the terminal, and the status line's input.

use crate::{
    model::{ReportedActivity, Time, Usage},
    text,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

/// What is said of a dialog that Claude Code gives no text for.
pub const UNNAMED_DIALOG: &str = "is showing a dialog";

/// For the user to read: what the screen has under its last line across, where Claude Code draws a dialog.
pub fn dialog_text(screen: &str) -> Option<String> {
    let lines: Vec<_> =
        screen.lines().map(|line| line.trim_matches([' ', '│'])).filter(|line| !line.is_empty()).collect();
    let is_rule = |line: &&str| line.chars().all(|c| "─▔╭╮╰╯".contains(c));
    let dialog = lines.rsplit(is_rule).find(|lines| !lines.is_empty())?;
    Some(text::clip(&text::line(&dialog.join(" / ")), 300))
}

/// Reads the body of an OSC 7501 report.
pub fn activity(body: &str) -> Option<ReportedActivity> {
    let field = |name| body.split(':').find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
    // These are about a subagent or a background task.
    if field("id").is_some() {
        return None;
    }
    let message = field("msg").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()).unwrap_or_default();
    let message = text::clip(&text::line(&String::from_utf8_lossy(&message)), 200);
    match field("state")? {
        "idle" | "done" | "error" => Some(ReportedActivity::Idle),
        "working" => Some(ReportedActivity::Working(message)),
        "blocked" if message.is_empty() || message == "dialog open" => {
            Some(ReportedActivity::Blocked(UNNAMED_DIALOG.into()))
        }
        "blocked" => Some(ReportedActivity::Blocked(message)),
        _ => None,
    }
}

pub(super) fn usage(input: &[u8]) -> serde_json::Result<Usage> {
    let input: Value = serde_json::from_slice(input)?;
    let limits = input["rate_limits"].as_object().into_iter().flat_map(|limits| limits.values());
    let used_up = limits.filter(|limit| limit["used_percentage"].as_f64().is_some_and(|used| used >= 99.0));
    Ok(Usage {
        conversation: input["session_id"].as_str().unwrap_or_default().into(),
        cost_usd: input["cost"]["total_cost_usd"].as_f64().unwrap_or_default(),
        context_percent: input["context_window"]["used_percentage"].as_f64().map(|used| used.round() as u8),
        resets_at: used_up.filter_map(|limit| Time::from_second(limit["resets_at"].as_i64()?).ok()).max(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_loses_its_control_characters_and_a_subagents_is_ignored() {
        let body = format!("state=blocked:app=claude-code:msg={}", BASE64_STANDARD.encode("run\x1b[2J\nit"));
        assert_eq!(activity(&body), Some(ReportedActivity::Blocked("run[2J it".into())));
        assert_eq!(activity("state=done:id=task1"), None);
    }

    #[test]
    fn only_a_limit_that_is_used_up_gives_a_reset_time() {
        let input = r#"{"rate_limits": {"five_hour": {"used_percentage": 100, "resets_at": 50}, "seven_day": {"used_percentage": 9, "resets_at": 99}}}"#;
        assert_eq!(usage(input.as_bytes()).unwrap().resets_at, Time::from_second(50).ok());
    }
}
