//! The words for entries, topics, tasks and lessons.

use crate::{
    model::{BoardLine, LessonScope, NoteKind, Remark, Task, TaskNote, TaskState, Topic},
    text,
};
use std::fmt;

impl BoardLine {
    pub fn bracketed_tag(&self) -> String {
        if self.tag.is_empty() { String::new() } else { format!("[{}]", self.tag) }
    }

    /// The text, and for a decision its topic. `word` is what a topic is called.
    pub fn cited(&self, word: &str) -> String {
        self.topic.map_or(self.text.clone(), |topic| format!("{} ({word}{topic})", self.text))
    }
}

impl Remark {
    /// A label and a text.
    pub fn parts(&self) -> (String, String) {
        match self {
            Self::Opinion { by, text } => (if by.is_empty() { "-".into() } else { format!("[{by}]") }, text.clone()),
            Self::Decision { text, reason, revised } => (
                if *revised { "Decision (revised):" } else { "Decision:" }.into(),
                if reason.is_empty() { text.clone() } else { format!("{text}. Reason: {reason}") },
            ),
        }
    }
}

impl Topic {
    /// How far it has got.
    pub fn standing(&self) -> String {
        match self.decisions().count() {
            0 if self.waiting_for.is_empty() => "open".into(),
            0 => format!("waiting for {}", text::join(&self.waiting_for)),
            1 => "decided".into(),
            _ => "revised".into(),
        }
    }
}

impl Task {
    /// How far it has got.
    pub fn standing(&self) -> String {
        match self.state {
            TaskState::Waiting if self.after.is_empty() => "waiting for a free agent".into(),
            TaskState::Waiting => format!("waiting for {}", text::join(&self.after)),
            state => state.to_string(),
        }
    }

    /// Its text, its author, and each report and correction with its own.
    pub fn story(&self) -> String {
        let note = |note: &TaskNote| {
            let label = match note.kind {
                NoteKind::Correction => "Correction",
                NoteKind::Report if self.result().is_some_and(|result| std::ptr::eq(result, note)) => "Result",
                NoteKind::Report => "Earlier report",
            };
            let by = note.by.as_ref().map(|by| format!("[{by}] ")).unwrap_or_default();
            format!("\n{by}{label}: {}", note.text)
        };
        let author = self.author.iter().map(|author| format!("\nAssigned by {author}"));
        let setback = self.setback.iter().map(|setback| format!("\nSent back: {setback}"));
        let next = (self.state == TaskState::HandedOver)
            .then(|| format!("\nIt lands with a task that is assigned with --after {}", self.id));
        [self.text.clone()]
            .into_iter()
            .chain(author)
            .chain(self.history.iter().map(note))
            .chain(setback)
            .chain(next)
            .collect()
    }
}

/// As the `lesson` tool takes it.
impl fmt::Display for LessonScope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Project => f.write_str("project"),
            Self::Team => f.write_str("team"),
            Self::Role(role) if ["project", "team"].contains(&text::fold(role.as_str()).as_str()) => {
                write!(f, "role:{role}")
            }
            Self::Role(role) => f.write_str(role.as_str()),
        }
    }
}
