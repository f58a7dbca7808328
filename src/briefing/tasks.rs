//! A task in words: who assigned it, and each report and correction with its author.

use super::{
    Renderer,
    context::nested,
    fit::{List, fit},
};
use crate::{
    model::{NoteKind, Task, TaskNote},
    text,
};
use serde_json::{Value, json};

/// A task that starts is told this much of those that it waited for. `read` has the rest.
const EARLIER_LIMIT: usize = 20_000;

impl Renderer {
    /// The whole task, as an item of a list.
    pub(super) fn task(&self, task: &Task) -> (u64, String) {
        self.task_with(task, self.history(&task.history, task.result()))
    }

    /// The task with these lines in the place of its history.
    pub(super) fn task_with(&self, task: &Task, mut history: Vec<String>) -> (u64, String) {
        history.extend(task.setback.iter().map(|setback| self.setback(setback)));
        let fields = json!({
            "id": task.id,
            "owner": self.config.title(&task.owner),
            "author": task.author.as_ref().map(|author| self.title(author)),
            "state": task.state,
            "after": text::join(&task.after),
            "text": task.text,
            "history": history,
            "corrections": corrections(&task.history),
            "summary": task.result().map(|result| &result.text),
        });
        (task.id.0, nested(&self.render("line.task", fields)))
    }

    /// A line for each note. `result` is the report that stands, if one does.
    pub(super) fn history<'a>(
        &self,
        notes: impl IntoIterator<Item = &'a TaskNote>,
        result: Option<&TaskNote>,
    ) -> Vec<String> {
        let line = |note: &TaskNote| {
            let fields = json!({
                "by": note.by.as_ref().map(|by| self.title(by)),
                "is_correction": note.kind == NoteKind::Correction,
                "is_result": result.is_some_and(|result| std::ptr::eq(result, note)),
                "text": note.text,
            });
            self.render("line.note", fields)
        };
        notes.into_iter().map(line).collect()
    }

    /// The fields of the message that starts a task.
    pub(super) fn task_message(&self, history: &[TaskNote], earlier: &[Task]) -> Value {
        let list = List::of(earlier.iter().map(|task| self.task(task)).collect(), 1);
        let [earlier] = fit([list], EARLIER_LIMIT);
        json!({"history": self.history(history, None), "corrections": corrections(history), "earlier": earlier})
    }
}

/// Their texts alone, for a user's phrase that lists them in its own way.
fn corrections(history: &[TaskNote]) -> Vec<&str> {
    history.iter().filter(|note| note.kind == NoteKind::Correction).map(|note| note.text.as_str()).collect()
}
