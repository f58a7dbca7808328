//! The views of the agents: their table with one live terminal, and the grid.

use super::{
    lists,
    parts::{column, look, marker, panel, row, visible},
};
use crate::{
    dashboard::app::{App, Mode, Spot, View},
    model::{Colour, Row, Size, TaskState},
    text,
    view::AgentStatus,
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Color, Modifier, Style, Stylize},
    text::{Line, Span},
    widgets::{Block, BorderType},
};
use unicode_width::UnicodeWidthStr;

/// From this width, the terminal stands beside the table, and the board and the feed fill the space under that.
const WIDE: u16 = 170;
/// Below this, an agent keeps a larger screen, and its bottom left is shown.
const SMALLEST: Size = Size { columns: 60, rows: 12 };
const TILE: Size = Size { columns: 38, rows: 6 };

pub fn team(frame: &mut Frame, app: &mut App, area: Rect) {
    let table_height = |most: u16| (app.status.agents.len() as u16 + 3).min(most.max(4));
    if area.width >= WIDE {
        let [left, right] = Layout::horizontal([Length((area.width * 2 / 5).max(84)), Fill(1)]).areas(area);
        let [top, board, feed] =
            Layout::vertical([Length(table_height(area.height * 3 / 5)), Fill(1), Fill(2)]).areas(left);
        table(frame, app, top);
        lists::latest(frame, app, View::Board, board);
        lists::latest(frame, app, View::Feed, feed);
        return terminal(frame, app, right);
    }
    // On a short screen, a dialog needs all the rows that there are.
    let zoomed = matches!(app.mode, Mode::Typing) && area.height < 32;
    let [top, bottom] =
        Layout::vertical([Length(if zoomed { 0 } else { table_height(area.height * 9 / 20) }), Fill(1)]).areas(area);
    if !zoomed {
        table(frame, app, top);
    }
    terminal(frame, app, bottom);
}

fn activity(app: &App, agent: &AgentStatus) -> Span<'static> {
    let task = app.tasks.iter().find(|task| task.owner == agent.name && task.state == TaskState::Open);
    match (agent.detail.as_str(), task) {
        ("", Some(task)) => format!("task {}: {}", task.id, text::line(&text::clip(&task.text, 300))).dim(),
        ("", None) if agent.queued > 0 => format!("{} waiting", text::count(agent.queued, "message")).dim(),
        (detail, _) => detail.to_owned().into(),
    }
}

fn gauge(percent: Option<u8>) -> [Span<'static>; 3] {
    let Some(percent) = percent else { return ["".into(), "─────".dim(), "    - ".dim()] };
    let filled = usize::from(percent.min(100)).div_ceil(20);
    [
        "━".repeat(filled).fg(if percent >= 80 { Color::Red } else { Color::Blue }),
        "─".repeat(5 - filled).dim(),
        format!(" {percent:3}% ").into(),
    ]
}

fn table(frame: &mut Frame, app: &mut App, area: Rect) {
    let (count, selected) = (app.status.agents.len(), app.selected(View::Team));
    let block = panel(" Agents ".bold());
    let [titles, lines] = Layout::vertical([Length(1), Fill(1)]).areas(block.inner(area));
    let position = Line::from(if count > usize::from(lines.height) {
        format!(" {} of {count} ", selected + 1)
    } else {
        String::new()
    });
    frame.render_widget(block.title_bottom(position.right_aligned()), area);
    let name = app.status.agents.iter().map(|agent| agent.title.width()).max().unwrap_or_default().clamp(5, 14);
    let doing = usize::from(lines.width).saturating_sub(name + 46).max(1);
    let heading = format!(
        " {} {}{}CONTEXT       COST TASKS BOARD",
        column("AGENT", name),
        column("STATE", 10),
        column("ACTIVITY", doing)
    );
    row(frame, titles, vec![heading.dim()]);
    for (at, line) in visible(app, View::Team, lines) {
        let agent = &app.status.agents[at];
        let ((sign, style), activity) = (look(agent.state), activity(app, agent));
        let title = column(&agent.title, name);
        let mut spans =
            vec![marker(at == selected), if at == selected { title.cyan().bold() } else { title.into() }, " ".into()];
        spans.push(Span::styled(column(&format!("{sign} {}", agent.state), 10), style));
        spans.push(Span::styled(column(&activity.content, doing), activity.style));
        spans.extend(gauge(agent.context_percent));
        spans.push(format!("{:>7} ", format!("${:.2}", agent.cost_usd)).into());
        spans.push(if agent.open_tasks == 0 { "    - ".dim() } else { format!("{:5} ", agent.open_tasks).into() });
        spans.push(match app.status.board_revision.0.saturating_sub(agent.board_revision.0) {
            0 => "    ✓".green(),
            behind => format!("{:>5}", format!("-{behind}")).magenta(),
        });
        row(frame, line, spans);
    }
}

fn cells(row: &Row) -> Line<'_> {
    let colour = |colour| match colour {
        Colour::Default => Color::Reset,
        Colour::Indexed(index) => Color::Indexed(index),
        Colour::Rgb(r, g, b) => Color::Rgb(r, g, b),
    };
    let modifiers = [
        (1, Modifier::BOLD),
        (2, Modifier::DIM),
        (3, Modifier::ITALIC),
        (4, Modifier::UNDERLINED),
        (7, Modifier::REVERSED),
        (8, Modifier::HIDDEN),
        (9, Modifier::CROSSED_OUT),
    ];
    Line::from_iter(row.iter().map(|(look, text)| {
        let set = modifiers.iter().filter(|(sgr, _)| look.attributes & (1 << sgr) != 0).map(|(_, modifier)| *modifier);
        Span::styled(text, Style::new().fg(colour(look.fg)).bg(colour(look.bg)).add_modifier(set.collect()))
    }))
}

fn agent_panel(agent: &AgentStatus, highlight: Option<Color>) -> Block<'static> {
    let (sign, style) = look(agent.state);
    let block = panel(Line::from(vec![
        format!(" {} ", agent.title).bold(),
        Span::styled(format!("{sign} {} ", agent.state), style),
    ]));
    highlight.map_or(block.clone(), |colour| block.border_type(BorderType::Thick).border_style(Style::new().fg(colour)))
}

fn terminal(frame: &mut Frame, app: &mut App, area: Rect) {
    let Some(agent) = app.agent().cloned() else { return };
    let typing = matches!(app.mode, Mode::Typing);
    let block = agent_panel(&agent, typing.then_some(Color::Green));
    let inner = block.inner(area);
    frame.render_widget(block, area);
    if !app.status.running {
        return;
    }
    app.spots.push((inner, Spot::Terminal));
    app.wanted.insert(
        agent.name.clone(),
        Some(Size { columns: inner.width.max(SMALLEST.columns), rows: inner.height.max(SMALLEST.rows) }),
    );
    let Some(screen) = app.screens.get(&agent.name) else { return };
    let hidden = screen.rows.len().saturating_sub(inner.height.into());
    for (row, line) in screen.rows[hidden..].iter().zip(inner.rows()) {
        frame.render_widget(cells(row), line);
    }
    let cursor = (inner.x + screen.cursor.0, inner.y + screen.cursor.1.saturating_sub(hidden as u16));
    if typing && inner.contains(cursor.into()) {
        frame.set_cursor_position(cursor);
    }
}

pub fn grid(frame: &mut Frame, app: &mut App, area: Rect) {
    let (count, selected) = (app.status.agents.len().max(1), app.selected(View::Grid));
    // As near to a square as the width allows. What does not fit is on further pages.
    let columns = ((count - 1).isqrt() + 1).min((area.width / TILE.columns).max(1).into());
    let rows = count.div_ceil(columns).min((area.height / TILE.rows).max(1).into());
    app.grid_columns = columns;
    let lines = Layout::vertical(vec![Fill(1); rows]).split(area);
    let tiles = lines.iter().flat_map(|line| Layout::horizontal(vec![Fill(1); columns]).split(*line).to_vec());
    let first = selected - selected % (columns * rows);
    for ((at, agent), tile) in app.status.agents.iter().enumerate().skip(first).zip(tiles) {
        let position =
            Line::from(if count > columns * rows { format!(" {} of {count} ", at + 1) } else { String::new() });
        let block = agent_panel(agent, (at == selected).then_some(Color::Cyan)).title_bottom(position.right_aligned());
        let inner = block.inner(tile);
        frame.render_widget(block, tile);
        app.spots.push((tile, Spot::Row(at)));
        app.wanted.extend(app.status.running.then(|| (agent.name.clone(), None)));
        // A tile is too small for the layout, so it has the last lines that say something.
        let says_something = |row: &&Row| {
            row.iter().any(|(_, text)| text.contains(char::is_alphanumeric)) && !row[0].1.starts_with("──")
        };
        let said: Vec<_> =
            app.screens.get(&agent.name).into_iter().flat_map(|screen| &screen.rows).filter(says_something).collect();
        for (row, line) in said[said.len().saturating_sub(inner.height.into())..].iter().zip(inner.rows()) {
            frame.render_widget(cells(row), line);
        }
    }
}
