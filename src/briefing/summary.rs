//! The briefing, fitted into one hook's context. An agent's own corrections come first, then team.toml's constraints and
//! the user's entries. The rest shares what is left.

use super::{
    Renderer,
    context::nested,
    fit::{Fitted, List, fit, length},
};
use crate::{
    model::{Briefing, NoteKind, Section, Task, TaskId},
    text,
};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Room for naming the sections that are left out.
const NAMES: usize = 600;
/// An entry of the user's, or a section, is cut only if it is longer than this. A shorter one is whole or left out.
const KEPT_WHOLE: usize = 2000;

pub struct FittedBriefing {
    pub text: String,
    /// The agent's own tasks whose corrections did not fit, and have to be sent another way.
    pub overflow: Vec<TaskId>,
}

/// The lists of briefing.md.
#[derive(Default)]
pub(super) struct Parts {
    tasks: Fitted,
    board: Fitted,
    sections: Fitted,
    topics: Fitted,
    messages: Fitted,
    /// The headings of the sections that are cut or left out.
    unshown: String,
}

impl Renderer {
    pub(super) fn briefing(&self, briefing: &Briefing, limit: usize) -> FittedBriefing {
        let mut room = limit.saturating_sub(self.frame_length(briefing));
        let own = &briefing.tasks.items[..briefing.own_tasks.min(briefing.tasks.items.len())];
        let corrections = self.corrections_that_fit(own, room / 2);
        room -= corrections.values().map(|lines| length(lines)).sum::<usize>();

        let is_own = |task: &Task| own.iter().any(|own| own.id == task.id);
        let task = |task: &Task| match is_own(task) {
            true => self.own_task(task, corrections.contains_key(&task.id)),
            false => self.task(task),
        };
        let tasks = List::top(&briefing.tasks, 5, task);
        let pinned = List { shortest: KEPT_WHOLE, ..List::top(&briefing.pinned, 1, |entry| self.entry(entry)) };
        let [pinned] = fit([pinned], room - tasks.length().min(room / 4));
        room -= pinned.length();

        let mut entries = List::top(&briefing.entries, 5, |entry| self.entry(entry));
        let mut sections = List { shortest: KEPT_WHOLE, ..self.sections(&briefing.sections, 4) };
        if pinned.left_out > 0 {
            entries.items.clear();
            sections.items.clear();
        }
        let topics = List::top(&briefing.topics, 1, |topic| self.topic(topic));
        let messages = List::top(&briefing.messages, 3, |message| (message.id.0, self.envelope(message)));
        let [mut tasks, entries, sections, topics, messages] = fit([tasks, entries, sections, topics, messages], room);

        for (id, lines) in &corrections {
            tasks.append(id.0, lines);
        }
        let is_shown = |task: &&Task| corrections.contains_key(&task.id) && tasks.has(task.id.0);
        let overflow = own.iter().filter(|task| task.corrections().next().is_some() && !is_shown(task));
        let overflow = overflow.map(|task| task.id).collect();
        let unshown = (0..).zip(briefing.sections.iter()).filter(|(at, _)| !sections.has_whole(*at));
        let unshown = text::clip(&text::join(unshown.map(|(_, section)| &section.heading)), NAMES / 2);
        let parts = Parts { tasks, board: pinned.merged(entries), sections, topics, messages, unshown };
        FittedBriefing { text: self.render("briefing.md", self.briefing_fields(briefing, &parts)), overflow }
    }

    /// What the template's own words can take.
    fn frame_length(&self, briefing: &Briefing) -> usize {
        let has_sections = !briefing.sections.is_empty();
        let parts = Parts {
            tasks: Fitted::largest(),
            board: Fitted::largest(),
            sections: if has_sections { Fitted::largest() } else { Fitted::default() },
            topics: Fitted::largest(),
            messages: Fitted::largest(),
            unshown: "x".repeat(if has_sections { NAMES } else { 0 }),
        };
        length(&self.render("briefing.md", self.briefing_fields(briefing, &parts)))
    }

    /// For each task whose corrections fit whole, the lines to put after it.
    fn corrections_that_fit(&self, tasks: &[Task], mut room: usize) -> BTreeMap<TaskId, String> {
        let mut fitting = BTreeMap::new();
        for task in tasks {
            let lines: String =
                self.history(task.corrections(), None).iter().map(|line| nested(&format!("\n{line}"))).collect();
            if let Some(left) = room.checked_sub(length(&lines)) {
                room = left;
                fitting.insert(task.id, lines);
            }
        }
        fitting
    }

    /// The part of the agent's own task that may be cut: all but its corrections.
    fn own_task(&self, task: &Task, corrections_fit: bool) -> (u64, String) {
        let mut lines = self.history(task.history.iter().filter(|note| note.kind == NoteKind::Report), None);
        if !corrections_fit {
            lines.push(self.render("line.corrections_follow", json!({"id": task.id})));
        }
        self.task_with(&Task { history: Vec::new(), ..task.clone() }, lines)
    }

    pub(super) fn sections(&self, sections: &[Section], weight: usize) -> List {
        let section = |(at, Section { heading, lines }): (u64, &Section)| {
            // No more than this could be shown, however much there is.
            let shown = text::fitting(lines.iter().map(String::len), 100_000).max(1).min(lines.len());
            (at, nested(&format!("{heading}:\n{}", lines[..shown].join("\n"))))
        };
        List { total: sections.len(), ..List::of((0..).zip(sections).take(200).map(section).collect(), weight) }
    }

    pub(super) fn briefing_fields(&self, briefing: &Briefing, parts: &Parts) -> Value {
        let checks = self.config.verify.commands.iter().map(|command| format!("`{}`", text::line(command)));
        json!({
            "checks": text::clip(&text::join(checks), 500),
            "goal": briefing.goal.as_ref().map(|goal| text::clip(&text::line(goal), 2000)),
            "revision": briefing.revision,
            "tasks": parts.tasks,
            "board": parts.board,
            "sections": parts.sections,
            "unshown": parts.unshown,
            "topics": parts.topics,
            "messages": parts.messages,
        })
    }
}
