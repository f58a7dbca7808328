//! The pieces that the views are made of.

use crate::{
    dashboard::app::{App, Spot, View},
    model::AgentState,
    text,
};
use ratatui::{
    Frame,
    layout::Rect,
    style::{Color, Style, Stylize},
    text::{Line, Span, Text},
    widgets::{Block, BorderType, Padding, Paragraph, Wrap},
};
use unicode_width::UnicodeWidthStr;

/// One line of spans, cut with `…` at the edge.
pub fn row(frame: &mut Frame, area: Rect, spans: Vec<Span>) {
    let mut room = usize::from(area.width);
    let fit = |span: Span| {
        let shown =
            if room == 0 { String::new() } else { text::clip(&span.content, room).replace(char::is_control, " ") };
        room = room.saturating_sub(shown.width());
        Span::styled(shown, span.style)
    };
    frame.render_widget(Line::from_iter(spans.into_iter().map(fit)), area);
}

pub fn column(text: &str, width: usize) -> String {
    text::pad(&text::clip(text, width), width + 1)
}

pub fn badge(text: &str, colour: Color) -> Span<'static> {
    format!(" {text} ").fg(colour).reversed().bold()
}

pub fn panel<'a>(title: impl Into<Line<'a>>) -> Block<'a> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .title(title)
        .title_style(Style::new().not_dim())
}

/// A state's sign and style.
pub fn look(state: AgentState) -> (&'static str, Style) {
    match state {
        AgentState::Starting => ("◌", Style::new().cyan()),
        AgentState::Idle => ("○", Style::new()),
        AgentState::Working => ("●", Style::new().green()),
        AgentState::Blocked => ("!", Style::new().red().bold()),
        AgentState::Stalled => ("?", Style::new().magenta().bold()),
        AgentState::Limited => ("~", Style::new().magenta()),
        AgentState::Error => ("×", Style::new().red().bold()),
        AgentState::Stopped => ("-", Style::new().dim()),
    }
}

/// The rows of a view's list that fit, each with its line on the screen. The selected one is kept among them.
pub fn visible(app: &mut App, view: View, area: Rect) -> Vec<(usize, Rect)> {
    let (length, selected, height) = (app.length(view), app.selected(view), usize::from(area.height).max(1));
    let cursor = app.cursor(view);
    cursor.top = cursor.top.clamp((selected + 1).saturating_sub(height), selected).min(length.saturating_sub(height));
    let rows: Vec<_> = (cursor.top..length).zip(area.rows()).collect();
    app.spots.extend(rows.iter().map(|(at, line)| (*line, Spot::Row(*at))));
    rows
}

pub fn marker(selected: bool) -> Span<'static> {
    if selected { "▌".cyan() } else { " ".into() }
}

/// Wrapped text in a panel, scrolled no further than its end.
pub fn scrolling(frame: &mut Frame, app: &mut App, area: Rect, title: String, text: Text) {
    let block = panel(title.bold()).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let lines: usize =
        text.lines.iter().map(|line| line.width().div_ceil(usize::from(inner.width * 9 / 10).max(1)).max(1)).sum();
    app.scroll = app.scroll.min(lines.saturating_sub(inner.height.into()).try_into().unwrap_or(u16::MAX));
    frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: false }).scroll((app.scroll, 0)).block(block), area);
}

/// Foreign text as lines.
pub fn paragraphs(foreign: &str) -> Vec<Line<'static>> {
    text::clean(foreign).replace('\t', "    ").lines().map(|line| line.to_owned().into()).collect()
}
