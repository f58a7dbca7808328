//! The board, the topics, the tasks, the feed and the changes: a list, and the selected item in full.

use super::{
    parts::{column, marker, panel, paragraphs, row, scrolling, visible},
    review,
};
use crate::{
    dashboard::app::{App, Mode, Spot, View},
    model::{LogEntry, LogKind, Remark, TaskState},
    text,
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Max},
        Layout, Rect,
    },
    style::{Color, Style, Stylize},
    text::{Line, Span},
};

fn kind_style(entry: &LogEntry) -> Style {
    match entry.kind {
        LogKind::Decision | LogKind::Revision => Style::new().green().bold(),
        LogKind::Stray
        | LogKind::Undo
        | LogKind::Stall
        | LogKind::Refusal
        | LogKind::Reopened
        | LogKind::Rebrief
        | LogKind::Compaction => Style::new().magenta(),
        LogKind::Change | LogKind::Notice | LogKind::Event | LogKind::Up => Style::new().dim(),
        _ => Style::new(),
    }
}

fn summary(app: &App, view: View, at: usize) -> Vec<Span<'static>> {
    let brief = |foreign: &str| text::line(&text::clip(foreign, 400));
    let number = |id: u64| format!("{id:>3} ").dim();
    match view {
        View::Board => {
            let entry = &app.board.entries[at];
            let style = if entry.line.topic.is_some() { Style::new().green() } else { Style::new().blue() };
            let mut spans = vec![
                number(entry.id.0),
                Span::styled(entry.line.bracketed_tag() + " ", style),
                brief(&entry.line.cited("Topic ")).into(),
            ];
            spans.splice(1..1, app.is_new(entry).then(|| ["new".cyan().reversed(), " ".into()]).into_iter().flatten());
            spans
        }
        View::Topics => {
            let topic = &app.topics[at];
            let (standing, colour) = match topic.decision() {
                Some(_) => (topic.standing(), Color::Green),
                None => ("open".into(), Color::Magenta),
            };
            let decision = topic.decision().map(|decision| format!("  → {}", brief(decision))).unwrap_or_default();
            vec![number(topic.id.0), column(&standing, 8).fg(colour), brief(&topic.question).into(), decision.dim()]
        }
        View::Tasks => {
            let task = &app.tasks[at];
            let style = match task.state {
                TaskState::Open | TaskState::HandedOver => Style::new().magenta(),
                TaskState::Done => Style::new().green(),
                TaskState::Waiting | TaskState::Cancelled => Style::new().dim(),
            };
            vec![
                number(task.id.0),
                Span::styled(
                    column(
                        &if app.status.queue.iter().any(|queued| queued.task == task.id) {
                            "landing".into()
                        } else {
                            task.state.to_string()
                        },
                        9,
                    ),
                    style,
                ),
                column(task.owner.as_str(), 9).bold(),
                brief(&task.text).into(),
            ]
        }
        View::Changes => review::summary(app, at),
        _ => {
            let entry = &app.feed[at];
            vec![
                app.clock(entry.at, "%T ").dim(),
                format!("{} ", entry.parties()).bold(),
                Span::styled(brief(&entry.text), kind_style(entry)),
            ]
        }
    }
}

fn detail(app: &App, view: View, at: usize) -> (String, Vec<Line<'static>>) {
    match view {
        View::Board => {
            let entry = &app.board.entries[at];
            (
                format!(" Entry {}, since revision {} ", entry.id, entry.revision),
                paragraphs(&entry.line.cited("Topic ")),
            )
        }
        View::Topics => {
            let topic = &app.topics[at];
            let in_force = topic.remarks.iter().rposition(|remark| matches!(remark, Remark::Decision { .. }));
            let remark = |(at, remark): (usize, &Remark)| {
                let (label, words) = remark.parts();
                let words = format!(" {}", text::line(&words));
                Line::from_iter(match remark {
                    Remark::Opinion { .. } => [label.blue(), words.into()],
                    Remark::Decision { .. } if Some(at) == in_force => [label.green().bold(), words.into()],
                    Remark::Decision { .. } => [label.dim(), words.dim().crossed_out()],
                })
            };
            let lines = [Line::from(topic.question.clone().bold())]
                .into_iter()
                .chain(topic.remarks.iter().enumerate().map(remark));
            (format!(" Topic {}, {} ", topic.id, topic.standing()), lines.collect())
        }
        View::Tasks => {
            let task = &app.tasks[at];
            (
                format!(" Task {} for {}, {} ", task.id, task.owner, task.standing()),
                [paragraphs(&task.story()), review::of_task(app, task.id)].concat(),
            )
        }
        View::Changes => review::detail(app, at),
        _ => (format!(" {} ", app.feed[at].parties()), paragraphs(&app.feed[at].text)),
    }
}

fn framed(frame: &mut Frame, app: &App, view: View, area: Rect) -> Rect {
    let block = panel(format!(" {view} ").bold());
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let nothing = match view {
        View::Board => " The board is empty. a adds an entry.",
        View::Topics => " No topic has been opened.",
        View::Tasks => " No task has been assigned. t gives the selected agent one.",
        View::Changes => " No file has changed in this run.",
        _ => " Nothing has happened yet.",
    };
    if app.length(view) == 0 {
        row(frame, inner, vec![nothing.dim()]);
    }
    inner
}

pub fn with_detail(frame: &mut Frame, app: &mut App, view: View, area: Rect) {
    if app.length(view) == 0 {
        framed(frame, app, view, area);
        return;
    }
    let [list, whole] = match view {
        View::Tasks | View::Changes if area.width >= 150 => Layout::horizontal([Fill(2), Fill(3)]),
        _ if area.width >= 150 => Layout::horizontal([Fill(3), Fill(2)]),
        View::Changes => Layout::vertical([Max((app.length(view).min(999) as u16 + 2).min(area.height / 3)), Fill(1)]),
        View::Topics | View::Tasks => {
            Layout::vertical([Max((app.length(view).min(999) as u16 + 2).min(area.height / 2)), Fill(1)])
        }
        _ => Layout::vertical([Fill(3), Fill(1)]),
    }
    .areas(area);
    let (inner, selected) = (framed(frame, app, view, list), app.selected(view));
    for (at, line) in visible(app, view, inner) {
        let spans = summary(app, view, at).into_iter().map(|span| if at == selected { span.bold() } else { span });
        row(frame, line, [marker(at == selected)].into_iter().chain(spans).collect());
    }
    app.spots.push((whole, Spot::Detail));
    let (title, lines) = detail(app, view, selected);
    // A pop-up has the scroll position while it is open.
    let popup_scroll = matches!(app.mode, Mode::Help | Mode::Inbox(_)).then(|| std::mem::take(&mut app.scroll));
    scrolling(frame, app, whole, title, lines.into());
    app.scroll = popup_scroll.unwrap_or(app.scroll);
}

/// The end of a list, beside another view.
pub fn latest(frame: &mut Frame, app: &mut App, view: View, area: Rect) {
    let inner = framed(frame, app, view, area);
    for (at, line) in (app.length(view).saturating_sub(inner.height.into())..app.length(view)).zip(inner.rows()) {
        row(frame, line, [" ".into()].into_iter().chain(summary(app, view, at)).collect());
    }
    app.spots.push((area, Spot::Tab(view)));
}
