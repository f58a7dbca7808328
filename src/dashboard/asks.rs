//! The ask that is on show, and the keys that answer it.
//!
//! A key counts only for an ask that has been on the screen for a moment in which no such key came. So one that is held
//! down, pressed twice or meant for an ask that has just gone never lands on the next.

use super::app::{App, Command, Mode, Question};
use crate::model::{Ask, AskId, AskKind, Time, op};
use crossterm::event::KeyCode;
use std::{mem, time::Duration};

const ARMING: Duration = Duration::from_millis(600);

pub struct ShownAsk {
    pub id: AskId,
    since: Time,
    /// Its last line has been on the screen.
    pub was_shown_whole: bool,
    pub scroll: usize,
    /// How many lines there is room for.
    pub page: usize,
    /// To the questions before the one on show.
    pub answers: Vec<String>,
}

impl App {
    /// The oldest that the user has not put aside.
    pub fn ask_to_show(&self) -> Option<&Ask> {
        let is_free =
            matches!(self.mode, Mode::Browsing | Mode::Entering(Question::Denial(_) | Question::Answer(_), _));
        self.asks.iter().find(|ask| !self.put_aside.contains(&ask.id)).filter(|_| is_free && self.status.running)
    }

    /// To be called as it is drawn, or with `None` when none is.
    pub fn mark_shown(&mut self, id: Option<AskId>) {
        if self.shown_ask.as_ref().map(|shown| shown.id) != id {
            self.shown_ask = id.map(|id| ShownAsk {
                id,
                since: self.now,
                was_shown_whole: false,
                scroll: 0,
                page: 1,
                answers: Vec::new(),
            });
        }
    }

    /// `None` if the key is not for the ask.
    pub(super) fn ask_key(&mut self, code: KeyCode) -> Option<Option<Command>> {
        let shown = self.shown_ask.as_mut()?;
        let ask = self.asks.iter().find(|ask| ask.id == shown.id);
        let is_question = ask.is_some_and(|ask| ask.kind == AskKind::Question);
        match code {
            KeyCode::PageDown | KeyCode::Char(' ') => shown.scroll += shown.page,
            KeyCode::PageUp => shown.scroll = shown.scroll.saturating_sub(shown.page),
            KeyCode::Esc => self.put_aside.extend(self.asks.iter().map(|ask| ask.id)),
            KeyCode::Char(key) if "yYNw".contains(key) || (is_question && key.is_ascii_digit()) => {
                let is_armed = self.now >= shown.since + ARMING;
                shown.since = self.now;
                return Some(ask.cloned().filter(|_| is_armed).and_then(|ask| self.answer_with(&ask, key)));
            }
            _ => return None,
        }
        Some(None)
    }

    fn answer_with(&mut self, ask: &Ask, key: char) -> Option<Command> {
        let shown = self.shown_ask.as_mut()?;
        match (key, ask.kind) {
            ('N', _) => Some(Command::Perform(op::Deny { ask: ask.id, reason: None }.into())),
            ('w', AskKind::Question) => self.open_field(Question::Answer(ask.id)),
            ('w', _) => self.open_field(Question::Denial(ask.id)),
            (_, AskKind::Question) => {
                let option = ask
                    .body
                    .questions
                    .get(shown.answers.len())?
                    .options
                    .get((key.to_digit(10)? as usize).checked_sub(1)?)?;
                self.answer_question(ask.id, option.0.clone())
            }
            // The end of a command is as much a part of it as the start.
            _ if ask.body.command.is_some() && !shown.was_shown_whole => {
                shown.scroll += shown.page;
                None
            }
            _ => Some(Command::Perform(op::Approve { ask: ask.id, always: key == 'Y' }.into())),
        }
    }

    /// The ask is answered once each of its questions is.
    pub(super) fn answer_question(&mut self, id: AskId, answer: String) -> Option<Command> {
        let count = self.asks.iter().find(|ask| ask.id == id).map_or(0, |ask| ask.body.questions.len());
        let Some(shown) = self.shown_ask.as_mut().filter(|shown| shown.id == id) else {
            self.toast = Some((format!("Ask {id} is no longer open."), false));
            return None;
        };
        shown.answers.push(answer);
        (shown.answers.len() >= count)
            .then(|| Command::Perform(op::Answer { ask: id, answers: mem::take(&mut shown.answers) }.into()))
    }
}
