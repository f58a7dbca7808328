//! Above every view: the team, what needs the user, and the tabs.

use super::parts::{badge, row};
use crate::{
    dashboard::{
        app::{App, Spot, View},
        input::is_attendable,
    },
    text,
    view::TeamPhase,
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
use strum::VariantArray;
use unicode_width::UnicodeWidthStr;

pub const NEEDS_SHOWN: usize = 3;

pub fn header(frame: &mut Frame, app: &App, title: Rect, goal: Rect) {
    let status = &app.status;
    let colour = match status.phase() {
        TeamPhase::Running | TeamPhase::GoalDone => Color::Green,
        TeamPhase::Down | TeamPhase::GoalNotMet => Color::Red,
        TeamPhase::Finishing | TeamPhase::Paused => Color::Magenta,
    };
    let pretend = if app.caption.is_some() { " (not real)" } else { "" };
    let totals = format!("board r{}  {}{pretend} ", status.board_revision, status.spent());
    let [left, right] = Layout::horizontal([Fill(1), Length(totals.width() as u16)]).areas(title);
    let mut spans = vec![badge(&status.team, Color::Blue), " ".into(), status.phase().to_string().fg(colour).bold()];
    spans.extend(match &status.check {
        _ if status.checking => Some("  checking…".dim()),
        Some(check) if check.is_green() => Some("  verify green".green()),
        Some(_) => Some("  verify red".red()),
        None => None,
    });
    spans.extend(status.finishing.iter().map(|progress| format!("  {progress}").into()));
    spans.extend((!status.running && app.caption.is_none()).then(|| "  u starts it again".into()));
    row(frame, left, spans);
    row(frame, right, vec![totals.into()]);
    let goal_text = status.goal.as_ref().map_or("none yet: teamctl up \"goal\"".dim(), |goal| text::line(goal).into());
    row(frame, goal, vec![" Goal ".dim(), goal_text]);
}

pub fn branch(frame: &mut Frame, app: &App, area: Rect) {
    let Some(branch) = &app.status.branch else { return };
    let queue = if app.status.queue.is_empty() { "empty".dim() } else { text::join(&app.status.queue).cyan() };
    row(frame, area, vec![" Queue ".dim(), queue, "  →  ".dim(), branch.clone().into()]);
}

pub fn needs_user(frame: &mut Frame, app: &mut App, area: Rect) {
    let needs = &app.status.needs;
    for ((at, need), line) in needs.iter().enumerate().take(NEEDS_SHOWN).zip(area.rows()) {
        let more = needs
            .len()
            .checked_sub(NEEDS_SHOWN + 1)
            .filter(|_| at + 1 == NEEDS_SHOWN)
            .map(|more| format!(" and {} more ", more + 1));
        let key = match need.remedy {
            _ if need.ask.is_some() && need.ask == app.ask_to_show().map(|ask| ask.id) => "below",
            _ if is_attendable(need) => "press n",
            Some(_) => "press p",
            None => &need.command,
        };
        let tail = format!("{} {key} ", more.unwrap_or_default());
        let [left, right] = Layout::horizontal([Fill(1), Max(tail.width() as u16)]).areas(line);
        row(frame, left, vec![badge("NEEDS YOU", Color::Red), " ".into(), need.line().bold()]);
        row(frame, right, vec![tail.red()]);
        app.spots.push((line, Spot::Need(at)));
    }
    if let Some((pending, line)) = app.status.pending.as_ref().zip(area.rows().next_back()) {
        row(frame, line, vec![badge("EDITED", Color::Magenta), format!(" {pending}").into()]);
    }
}

pub fn tab_bar(frame: &mut Frame, app: &mut App, area: Rect) {
    let mut left = area;
    for (number, view) in (1..).zip(View::VARIANTS) {
        let count = match view {
            View::Board => app.board.entries.iter().rev().take_while(|entry| app.is_new(entry)).count(),
            View::Topics => app.topics.iter().filter(|topic| topic.decision().is_none()).count(),
            View::Tasks => app.tasks.iter().filter(|task| task.state.is_unfinished()).count(),
            View::Changes => app.status.strays.len(),
            _ => 0,
        };
        let count = if count == 0 {
            String::new()
        } else {
            format!(" {}{count}", if *view == View::Board { '+' } else { '·' })
        };
        let mut tab = Line::from(vec![
            format!(" {number} ").dim(),
            view.to_string().into(),
            count.cyan(),
            if area.width < 90 { "" } else { " " }.into(),
        ]);
        if *view == app.view {
            tab = Line::from(tab.to_string().bold().reversed());
        }
        let [place, rest] = Layout::horizontal([Max(tab.width() as u16), Fill(1)]).areas(left);
        frame.render_widget(tab, place);
        app.spots.push((place, Spot::Tab(*view)));
        left = rest;
    }
}
