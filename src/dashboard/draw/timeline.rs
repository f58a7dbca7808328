//! Who worked, waited and compacted when.

use super::parts::{column, marker, panel, row, visible};
use crate::{
    dashboard::app::{App, View},
    model::{AgentState, LogKind, Time},
    text,
    view::spells,
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Color, Stylize},
    text::Span,
};
use unicode_width::UnicodeWidthStr;

/// When several fall into one cell, the later in this list is shown.
const SIGNS: [(&str, &str, Color); 6] = [
    ("·", "idle", Color::Reset),
    ("█", "working", Color::Green),
    ("!", "waiting for you", Color::Red),
    ("?", "stuck", Color::Magenta),
    ("◆", "decided", Color::Blue),
    ("C", "compacted", Color::Cyan),
];

fn sign(at: usize) -> Span<'static> {
    let span = SIGNS[at].0.fg(SIGNS[at].2);
    if at == 0 { span.dim() } else { span.bold() }
}

pub fn timeline(frame: &mut Frame, app: &mut App, area: Rect) {
    let block = panel(" Timeline ".bold());
    let [axis, lines, legend] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(block.inner(area));
    frame.render_widget(block, area);
    let entry = |at: usize| [" ".into(), sign(at), format!(" {} ", SIGNS[at].1).dim()];
    row(frame, legend, (0..SIGNS.len()).flat_map(entry).collect());

    let name = app.status.agents.iter().map(|agent| agent.title.width()).max().unwrap_or_default().min(14);
    let width = usize::from(lines.width).saturating_sub(name + 3).max(1);
    let start = app.log.front().map_or(app.now, |entry| entry.at);
    let length = app.now.duration_since(start).as_secs_f64().max(1.0);
    let cell =
        |time: Time| ((time.duration_since(start).as_secs_f64() / length * width as f64) as usize).min(width - 1);
    let format = if length < 3600.0 { "%T" } else { "%a %H:%M" };
    let label = |at: usize| start + std::time::Duration::from_secs_f64(length * at as f64 / width as f64);
    let labels = (0..width.saturating_sub(10))
        .step_by(20)
        .map(|at| text::pad(&format!("╷{}", app.clock(label(at), format)), 20));
    row(frame, axis, vec![" ".repeat(name + 2).into(), labels.collect::<String>().trim_end().to_owned().dim()]);

    let (spells, selected) = (spells(&app.log, app.now), app.selected(View::Timeline));
    for (at, line) in visible(app, View::Timeline, lines) {
        let agent = &app.status.agents[at];
        let states = spells.iter().filter(|spell| spell.agent == agent.name).filter_map(|spell| {
            let sign = match spell.state {
                AgentState::Idle => 0,
                AgentState::Working => 1,
                AgentState::Blocked => 2,
                AgentState::Stalled | AgentState::Limited | AgentState::Error => 3,
                AgentState::Starting | AgentState::Stopped => return None,
            };
            Some((cell(spell.from)..=cell(spell.to), sign))
        });
        let events = app.log.iter().filter(|entry| entry.from.agent() == Some(&agent.name)).filter_map(|entry| {
            match entry.kind {
                LogKind::Decision | LogKind::Revision => Some((cell(entry.at)..=cell(entry.at), 4)),
                LogKind::Compaction => Some((cell(entry.at)..=cell(entry.at), 5)),
                _ => None,
            }
        });
        let mut cells = vec![None; width];
        for (range, sign) in states.chain(events) {
            for at in range {
                cells[at] = cells[at].max(Some(sign));
            }
        }
        let mut spans = vec![marker(at == selected), column(&agent.title, name).bold()];
        spans.extend(cells.into_iter().map(|cell| cell.map_or(" ".into(), sign)));
        row(frame, line, spans);
    }
}
