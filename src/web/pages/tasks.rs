//! The tasks, and one of them.

use super::{Parameters, changes};
use crate::{
    model::{NoteKind, Setback, Task, TaskNote},
    view::Review,
    web::snapshot::Snapshot,
};
use serde_json::{Value, json};

pub const PAGE: usize = 100;

pub fn tasks(snapshot: &Snapshot, parameters: &Parameters) -> Value {
    let is_found = parameters.search();
    let found = snapshot.tasks.iter().filter(|task| is_found(&[&task.text, snapshot.title(&task.owner)]));
    // What is still to do is in its order, and then what is over, the latest first.
    let (unfinished, over): (Vec<_>, Vec<_>) = found.partition(|task| task.state.is_unfinished());
    json!({"list": parameters.listing(unfinished.into_iter().chain(over.into_iter().rev()), PAGE, |task| row(snapshot, task))})
}

pub fn row(snapshot: &Snapshot, task: &Task) -> Value {
    let link = |task: &Task| json!({"id": task.id, "is_unfinished": task.state.is_unfinished()});
    let is_queued = snapshot.status.queue.iter().any(|queued| queued.task == task.id);
    json!({
        "id": task.id,
        "text": task.text,
        "owner": snapshot.title(&task.owner),
        "state": if is_queued { json!("landing") } else { json!(task.state) },
        "is_unfinished": task.state.is_unfinished(),
        "corrections": task.corrections().count(),
        "is_sent_back": task.setback.is_some(),
        "after": snapshot.tasks.iter().filter(|other| task.after.contains(&other.id)).map(link).collect::<Value>(),
        "before": snapshot.tasks.iter().filter(|other| other.after.contains(&task.id)).map(link).collect::<Value>(),
    })
}

pub fn task(snapshot: &Snapshot, review: &Review) -> Option<Value> {
    // The snapshot's is the newer, but it has none of a finished run.
    let reviewed = review.task.as_ref()?;
    let task = snapshot.tasks.iter().find(|task| task.id == reviewed.id).unwrap_or(reviewed);
    let note = |note: &TaskNote| {
        let kind = match note.kind {
            NoteKind::Correction => "correction",
            NoteKind::Report if task.result().is_some_and(|result| std::ptr::eq(result, note)) => "result",
            NoteKind::Report => "earlier_report",
        };
        json!({"kind": kind, "by": note.by.as_ref().map(|by| snapshot.title_of(by)), "text": note.text})
    };
    // A red check is among the checks.
    let setback = task.setback.as_ref().filter(|setback| !matches!(setback, Setback::Red { .. }));
    Some(json!({
        "task": row(snapshot, task),
        "author": task.author.as_ref().map(|author| snapshot.title_of(author)),
        "notes": task.history.iter().map(note).collect::<Value>(),
        "setback": setback.map(Setback::to_string),
        "checks": review.checks.iter().rev().take(changes::CHECKS_SHOWN).map(changes::check).collect::<Value>(),
        "can_undo": review.changes.iter().any(|change| change.is_standing_work()),
        "is_undone": review.changes.iter().any(|change| change.undone_by.is_some() && change.blame.is_work()),
    }))
}
