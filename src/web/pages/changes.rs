//! The changes of a run, one of them, and checks.

use super::Parameters;
use crate::{
    model::{Change, Check, CheckReason, CommandResult, CommitId, ExitCause},
    text,
    view::Review,
    web::snapshot::Snapshot,
};
use serde_json::{Value, json};

/// The run's diff is under the list, and must not be far down.
const PAGE: usize = 10;
pub const CHECKS_SHOWN: usize = 5;

pub fn changes(snapshot: &Snapshot, review: &Review, parameters: &Parameters) -> Value {
    json!({
        "run": review.run,
        "list": parameters.listing(review.listed().rev(), PAGE, |change| row(snapshot, change)),
        "check": review.checks.last().map(check),
        "branch": review.site.as_ref().map(|site| &site.branch),
        "can_undo": review.changes.iter().any(Change::is_standing_work),
    })
}

pub fn change(snapshot: &Snapshot, review: &Review) -> Option<Value> {
    Some(json!({"change": row(snapshot, review.changes.first()?)}))
}

pub fn row(snapshot: &Snapshot, change: &Change) -> Value {
    let files = change.files.iter().take(3).map(|file| text::name(&file.path));
    json!({
        "id": change.id,
        "at": change.at,
        "by": text::join(change.blame.by.iter().map(|agent| snapshot.title(agent))),
        "task": change.task,
        // Each run numbers its tasks from 1.
        "has_task_page": change.run == snapshot.review.run,
        "files": text::join(files),
        "more": change.file_count.saturating_sub(3),
        "is_stray": change.blame.is_stray(),
        "undoes": text::clip(&text::join(&change.blame.undoes), 40),
        "undone_by": change.undone_by,
        "commit": change.commit.as_ref().map(CommitId::short),
        "tree": change.tree.as_ref().filter(|_| !change.is_settled),
        "can_undo": change.undone_by.is_none() && !change.is_settled,
    })
}

pub fn check(check: &Check) -> Value {
    let result = |result: &CommandResult| {
        json!({
            "command": result.command,
            "is_green": result.is_green(),
            "status": if let ExitCause::Status(status) = result.end { Some(status) } else { None },
            "ending": result.ending(),
            "seconds": result.seconds,
            "output": result.output,
        })
    };
    let reason = |reason: &CheckReason| match reason {
        CheckReason::Baseline => json!({"kind": "baseline", "task": null}),
        CheckReason::Task(task) => json!({"kind": "task", "task": task}),
        CheckReason::Goal => json!({"kind": "goal", "task": null}),
    };
    json!({
        "at": check.at,
        "colour": check.colour(),
        "reasons": check.reasons.iter().map(reason).collect::<Value>(),
        "results": check.results.iter().map(result).collect::<Value>(),
    })
}
