//! The last line: a question, a result, or the keys.

use super::parts::{badge, row};
use crate::{
    dashboard::app::{App, Mode, View},
    model::AskKind,
};
use ratatui::{
    Frame,
    layout::{
        Constraint::{Fill, Length, Max},
        Layout, Rect,
    },
    style::{Color, Stylize},
    text::Line,
};
use unicode_width::UnicodeWidthStr;

pub fn footer(frame: &mut Frame, app: &App, area: Rect) {
    let pause = ("p", if app.status.paused { "resume" } else { "pause" });
    let keys = match (&app.mode, &app.toast, app.view) {
        (Mode::Entering(question, input), ..) => {
            let label = format!(" {}: ", question.label());
            let [left, right] = Layout::horizontal([Max(label.width() as u16), Fill(1)]).areas(area);
            let shown = |text: String| text.replace(char::is_control, "↵");
            let before = shown(input.value().chars().take(input.cursor()).collect()).width();
            let scroll = before.saturating_sub(usize::from(right.width.saturating_sub(1)));
            row(frame, left, vec![label.cyan().bold()]);
            let mut rest = shown(input.value().into());
            let mut skipped = 0;
            while skipped < scroll && !rest.is_empty() {
                skipped += rest.remove(0).to_string().width();
            }
            row(frame, right, vec![rest.into()]);
            return frame.set_cursor_position((right.x + before.saturating_sub(skipped) as u16, right.y));
        }
        (Mode::Confirming(question, _), ..) => {
            return row(frame, area, vec![format!(" {question} ").cyan().bold(), "y or Enter confirms".into()]);
        }
        (Mode::Typing, ..) => {
            return row(
                frame,
                area,
                vec![badge("TYPING", Color::Green), " Ctrl-\\".cyan().bold(), " comes back".into()],
            );
        }
        (Mode::Help | Mode::Inbox(_), ..) => vec![("↑↓", "scroll"), ("Esc", "close")],
        (_, None | Some((_, true)), _) if let Some(ask) = app.ask_to_show() => match ask.kind {
            AskKind::Question => vec![("1-9", "choose"), ("w", "write"), ("N", "decline"), ("Esc", "later")],
            _ if ask.rules.is_empty() => {
                vec![("y", "approve"), ("N", "deny"), ("w", "deny with words"), ("Esc", "later")]
            }
            _ => vec![("y", "approve"), ("Y", "always"), ("N", "deny"), ("w", "deny with words"), ("Esc", "later")],
        },
        (_, Some((text, good)), _) => {
            return row(frame, area, vec![format!(" {text}").fg(if *good { Color::Green } else { Color::Red })]);
        }
        (.., View::Board) => vec![("a", "add"), ("x", "retire"), pause],
        (.., View::Topics) => vec![("d", "decide"), ("a", "add entry"), ("PgDn", "scroll"), pause],
        (.., View::Tasks | View::Changes) => vec![("z", "undo"), ("PgDn", "scroll"), ("i", "inbox"), pause],
        (.., View::Feed) => vec![("PgDn", "scroll"), ("i", "inbox"), pause],
        _ => vec![
            ("Enter", "type"),
            ("m", "message"),
            ("b", "re-brief"),
            ("r", "restart"),
            pause,
            ("t", "task"),
            ("a", "add entry"),
            ("d", "decide"),
            ("i", "inbox"),
        ],
    };
    let spans = |keys: &[(&'static str, &str)]| {
        keys.iter().flat_map(|(key, what)| [format!(" {key}").cyan().bold(), format!(" {what} ").dim()]).collect()
    };
    let [left, right] = Layout::horizontal([Fill(1), Length(16)]).areas(area);
    let fitting = (0..=keys.len())
        .rev()
        .map(|count| Line::from(spans(&keys[..count]) as Vec<_>))
        .find(|line| line.width() <= usize::from(left.width));
    frame.render_widget(fitting.unwrap_or_default(), left);
    row(frame, right, spans(&[("?", "keys"), ("q", "quit")]));
}
