//! The ask that waits, under the view.

use super::parts::panel;
use crate::{
    dashboard::App,
    model::{Ask, Question},
    text,
    view::diff_lines,
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Style, Stylize},
    text::Line,
    widgets::{BorderType, Padding, Paragraph},
};

/// The borders, the padding, a line's bar and one wide character.
const LEAST_WIDTH: u16 = 8;

/// Returns the room that is left for the view.
pub fn ask(frame: &mut Frame, app: &mut App, body: Rect) -> Rect {
    // What cannot be read takes no answer.
    let has_room = body.height > 2 && body.width >= LEAST_WIDTH;
    let ask = if has_room { app.ask_to_show().cloned() } else { None };
    app.mark_shown(ask.as_ref().map(|ask| ask.id));
    let Some((ask, shown)) = ask.zip(app.shown_ask.as_mut()) else { return body };
    let lines = lines(&ask, shown.answers.len(), body.width.saturating_sub(6).into());
    let wanted = u16::try_from(lines.len() + 2).unwrap_or(u16::MAX);
    let height = if wanted.saturating_add(8) > body.height { body.height } else { wanted };
    let [rest, area] = Layout::vertical([Fill(1), Length(height)]).areas(body);
    shown.page = usize::from(height.saturating_sub(2)).max(1);
    shown.scroll = shown.scroll.min(lines.len().saturating_sub(shown.page));
    let below = lines.len().saturating_sub(shown.scroll + shown.page);
    shown.was_shown_whole |= below == 0;

    let others = (app.asks.len() > 1).then(|| format!(" {} more waiting ", app.asks.len() - 1));
    let more = (below > 0).then(|| format!(" ↓ {}: PgDn ", text::count(below, "more line")));
    let block = panel(format!(" Ask {}: {} ", ask.id, ask.heading()).bold())
        .border_type(BorderType::Thick)
        .border_style(Style::new().red())
        .padding(Padding::horizontal(1))
        .title(Line::from(others.unwrap_or_default()).right_aligned())
        .title_bottom(more.unwrap_or_default().bold().reversed());
    let visible: Vec<_> = lines.into_iter().skip(shown.scroll).take(shown.page).collect();
    frame.render_widget(Paragraph::new(visible).block(block), area);
    rest
}

/// Wrapped here, so that it is known exactly how many there are.
fn lines(ask: &Ask, answered: usize, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut add = |bar: &'static str, text: &str, style: Style| {
        for (at, part) in text::wrapped(&text.replace('\t', "    "), width).into_iter().enumerate() {
            lines.push(Line::from(vec![
                if at == 0 { bar } else { "↪ " }.dim(),
                ratatui::text::Span::styled(part, style),
            ]));
        }
    };
    let body = &ask.body;
    body.command.iter().flat_map(|command| command.lines()).for_each(|line| add("$ ", line, Style::new().bold()));
    diff_lines(body.diff.as_deref().unwrap_or_default())
        .for_each(|(kind, line)| add("│ ", line, super::review::style(kind)));
    body.questions.get(answered).map(Question::lines).iter().flatten().for_each(|line| add("│ ", line, Style::new()));
    body.text.lines().for_each(|line| add("│ ", line, Style::new()));
    if !ask.rules.is_empty() {
        add("", &format!("Y allows the team {}", ask.shown_rules()), Style::new().cyan());
    }
    lines
}
