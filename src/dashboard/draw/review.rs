//! Changes, checks and diffs, as the lists show them.

use super::parts::{column, paragraphs};
use crate::{
    dashboard::App,
    model::{Check, CheckReason, Selection, TaskId},
    view::{DiffLine, diff_lines},
};
use ratatui::{
    style::{Style, Stylize},
    text::{Line, Span},
};

/// A longer diff is for `teamctl diff` and a pager.
const DIFF_LINES: usize = 3000;

pub fn summary(app: &App, row: usize) -> Vec<Span<'static>> {
    let Some(change) = app.change(row) else { return vec!["    The team's work in this run".into()] };
    let task = change.task.map(|task| format!("task {task}")).unwrap_or_default();
    let words = match change.undone_by {
        Some(_) => change.words().dim(),
        None if change.blame.is_stray() => change.words().magenta(),
        None => change.words().into(),
    };
    vec![
        format!("{:>3} ", change.id.0).dim(),
        app.clock(change.at, "%T ").dim(),
        column(&change.author(), 9).bold(),
        column(&task, 7).dim(),
        words,
    ]
}

pub fn detail(app: &App, row: usize) -> (String, Vec<Line<'static>>) {
    match app.change(row) {
        Some(change) => {
            (format!(" Change {} by {} ", change.id, change.author()), diff(app, Selection::Change(change.id)))
        }
        None => (" This run ".into(), [checks(app.review.checks.last()), diff(app, Selection::Run(None))].concat()),
    }
}

/// What follows a task's own text.
pub fn of_task(app: &App, task: TaskId) -> Vec<Line<'static>> {
    let check = app.review.checks.iter().rfind(|check| check.reasons.contains(&CheckReason::Task(task)));
    [vec![Line::default()], checks(check), diff(app, Selection::Task(task))].concat()
}

fn checks(check: Option<&Check>) -> Vec<Line<'static>> {
    let Some(check) = check else { return Vec::new() };
    let mut lines = paragraphs(&format!("Verify is {}", check.story()));
    if let Some(first) = lines.first_mut() {
        *first = if check.is_green() { first.clone().green() } else { first.clone().red() };
    }
    lines.push(Line::default());
    lines
}

fn diff(app: &App, what: Selection) -> Vec<Line<'static>> {
    let Some((_, diff)) = app.diff.as_ref().filter(|(of, _)| *of == what) else { return Vec::new() };
    if diff.is_empty() {
        return vec!["No file is changed.".dim().into()];
    }
    let line = |(kind, text): (DiffLine, &str)| Line::styled(text.replace('\t', "    "), style(kind));
    let is_worth_a_row = |(kind, text): &(DiffLine, &str)| {
        *kind != DiffLine::Header || !["index ", "--- ", "+++ "].iter().any(|start| text.starts_with(start))
    };
    let mut all = diff_lines(diff).filter(is_worth_a_row);
    let mut lines: Vec<_> = all.by_ref().take(DIFF_LINES).map(line).collect();
    lines.extend(all.next().map(|_| "`teamctl diff` has the rest.".dim().into()));
    lines
}

pub fn style(line: DiffLine) -> Style {
    match line {
        DiffLine::Header => Style::new().bold(),
        DiffLine::Hunk => Style::new().cyan(),
        DiffLine::Added => Style::new().green(),
        DiffLine::Removed => Style::new().red(),
        DiffLine::Context => Style::new(),
    }
}
