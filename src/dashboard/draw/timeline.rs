//! Who worked, waited and compacted when.

use super::parts::{column, marker, panel, row, visible};
use crate::{
    dashboard::app::{App, View},
    text,
    view::{Sign, Timeline},
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::Stylize,
    text::Span,
};
use strum::VariantArray;
use unicode_width::UnicodeWidthStr;

fn sign(sign: Sign) -> Span<'static> {
    let symbol = sign.symbol();
    match sign {
        Sign::Idle => symbol.dim(),
        Sign::Working => symbol.green().bold(),
        Sign::Blocked => symbol.red().bold(),
        Sign::Stuck => symbol.magenta().bold(),
        Sign::Decided => symbol.blue().bold(),
        Sign::Compacted => symbol.cyan().bold(),
    }
}

pub fn timeline(frame: &mut Frame, app: &mut App, area: Rect) {
    let block = panel(" Timeline ".bold());
    let [axis, lines, legend] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(block.inner(area));
    frame.render_widget(block, area);
    let entry = |shown: &Sign| [" ".into(), sign(*shown), format!(" {shown} ").dim()];
    row(frame, legend, Sign::VARIANTS.iter().flat_map(entry).collect());

    let name = app.status.agents.iter().map(|agent| agent.title.width()).max().unwrap_or_default().min(14);
    let width = usize::from(lines.width).saturating_sub(name + 3).max(1);
    let start = app.log.front().map_or(app.now, |entry| entry.at);
    let length = app.now.duration_since(start).as_secs_f64().max(1.0);
    let format = if length < 3600.0 { "%T" } else { "%a %H:%M" };
    let label = |at: usize| start + std::time::Duration::from_secs_f64(length * at as f64 / width as f64);
    let labels = (0..width.saturating_sub(10))
        .step_by(20)
        .map(|at| text::pad(&format!("╷{}", app.clock(label(at), format)), 20));
    row(frame, axis, vec![" ".repeat(name + 2).into(), labels.collect::<String>().trim_end().to_owned().dim()]);

    let (timeline, selected) = (Timeline::new(&app.log, start, app.now, width), app.selected(View::Timeline));
    for (at, line) in visible(app, View::Timeline, lines) {
        let agent = &app.status.agents[at];
        let mut spans = vec![marker(at == selected), column(&agent.title, name).bold()];
        spans.extend(timeline.of(&agent.name).into_iter().map(|cell| cell.map_or(" ".into(), sign)));
        row(frame, line, spans);
    }
}
