//! Lays out the screen: a view, the lines around it, and any pop-up.
//!
//! Only the terminal's own sixteen colours are used, and no backgrounds, so it reads on light and on dark.
//! Nothing is told by colour alone.

mod agents;
mod ask;
mod footer;
mod lists;
mod parts;
mod review;
mod timeline;
mod top;

use super::{
    app::{App, Mode, View},
    input::HELP,
};
use crate::view::MessageView;
use parts::{badge, column, paragraphs, row, scrolling};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length, Max},
        Layout, Rect,
    },
    style::{Color, Stylize},
    text::Line,
    widgets::Clear,
};

pub fn draw(frame: &mut Frame, app: &mut App) {
    app.spots.clear();
    app.wanted.clear();
    if frame.area().width < 40 || frame.area().height < 10 {
        return row(frame, frame.area(), vec!["Too small; q leaves".into()]);
    }
    let needs = app.status.needs.len().min(top::NEEDS_SHOWN) + usize::from(app.status.pending.is_some());
    let heights = [
        Length(1),
        Length(1),
        Length(app.status.branch.is_some().into()),
        Length(app.caption.is_some().into()),
        Length(needs as u16),
        Length(1),
        Fill(1),
        Length(1),
    ];
    let [title, goal, branch, caption, needs, tabs, body, keys] = Layout::vertical(heights).areas(frame.area());
    top::header(frame, app, title, goal);
    top::branch(frame, app, branch);
    if let Some((label, text)) = &app.caption {
        row(frame, caption, vec![badge(label, Color::Magenta), " ".into(), text.clone().bold()]);
    }
    top::needs_user(frame, app, needs);
    top::tab_bar(frame, app, tabs);
    let body = ask::ask(frame, app, body);
    match app.view {
        _ if body.height == 0 => {}
        View::Team => agents::team(frame, app, body),
        View::Grid => agents::grid(frame, app, body),
        View::Timeline => timeline::timeline(frame, app, body),
        view => lists::with_detail(frame, app, view, body),
    }
    footer::footer(frame, app, keys);
    popup(frame, app, body);
    if !app.colour {
        for cell in &mut frame.buffer_mut().content {
            cell.fg = Color::Reset;
            cell.bg = Color::Reset;
        }
    }
}

fn popup(frame: &mut Frame, app: &mut App, body: Rect) {
    let (title, lines): (_, Vec<_>) = match &app.mode {
        Mode::Help => (
            " Keys ",
            HELP.iter().map(|(keys, what)| Line::from(vec![column(keys, 14).cyan().bold(), (*what).into()])).collect(),
        ),
        Mode::Inbox(letters) if letters.is_empty() => (" Your messages ", vec!["There are none.".into()]),
        Mode::Inbox(letters) => {
            let letter = |letter: &MessageView| {
                let heading = Line::from(vec![letter.from.to_string().bold(), app.clock(letter.at, " %a %H:%M").dim()]);
                [heading].into_iter().chain(paragraphs(&letter.text)).chain([Line::default()])
            };
            (" Your messages, newest first ", letters.iter().rev().flat_map(letter).collect())
        }
        _ => return,
    };
    let area = body.centered(Max(80), Max(if matches!(app.mode, Mode::Help) { lines.len() as u16 + 2 } else { 30 }));
    frame.render_widget(Clear, area);
    scrolling(frame, app, area, title.into(), lines.into());
}
