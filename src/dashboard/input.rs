//! What each key and each click does.

use super::{
    app::{App, Command, Mode, Question, Spot, View},
    keys,
};
use crate::{
    model::{Modes, Selection, op, op::Op},
    text,
    view::{NeedView, RebriefKind, Remedy},
};
use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use strum::VariantArray;
use tui_input::{InputRequest, backend::crossterm::EventHandler};

/// Shown under `?`.
pub const HELP: &[(&str, &str)] = &[
    ("↑ ↓  j k", "select; Home and End go to the ends"),
    ("Tab  ← →  1-8", "change the view"),
    ("Enter", "type into the selected agent's terminal"),
    ("Ctrl-\\", "come back from it"),
    ("n", "go to the next thing that needs you"),
    ("y  Y  N", "approve the ask on show; always; deny it"),
    ("1-9  w", "choose an answer; write one, or a reason to deny"),
    ("i", "read your messages"),
    ("m", "message the selected agent"),
    ("t", "give it a task"),
    ("b", "re-brief it, with a note"),
    ("r  s", "restart it; stop it"),
    ("p", "pause the team, or resume"),
    ("a  x", "add an entry; retire the selected one"),
    ("z", "undo the selected change or task, or the whole run"),
    ("d", "decide the selected topic, or revise it"),
    ("u", "run `teamctl up`: apply an edit, or start again"),
    ("PgUp  PgDn", "scroll"),
    ("mouse", "click selects; the wheel scrolls"),
    ("q", "leave; the team keeps running"),
];

/// Whether `n` goes to this need. A pause has its own key, and an edit cannot be made from here.
pub fn is_attendable(need: &NeedView) -> bool {
    need.remedy.is_some_and(|remedy| remedy != Remedy::Resume)
}

impl Question {
    pub fn label(&self) -> String {
        match self {
            Self::Message(agent) => format!("Message to {agent}"),
            Self::Note(agent, kind) => {
                let verb = match kind {
                    None => "Re-brief",
                    Some(RebriefKind::Interrupt) => "Interrupt and re-brief",
                    Some(RebriefKind::Fresh) => "Start a new conversation for",
                };
                format!("{verb} {agent}, with a note if you like")
            }
            Self::Task(agent) => format!("Task for {agent}"),
            Self::Entry => "New entry".into(),
            Self::Decision(topic) => format!("Decision on topic {topic}"),
            Self::Reason(..) => "Reason".into(),
            Self::Denial(ask) => format!("Deny ask {ask}, and say"),
            Self::Answer(ask) => format!("Answer to ask {ask}"),
        }
    }
}

impl App {
    pub(super) fn input(&mut self, input: Input) -> Option<Command> {
        match (input, &mut self.mode) {
            (Input::Key(key), _) if key.kind != KeyEventKind::Release => self.key(key),
            (Input::Mouse(mouse), _) => self.mouse(mouse),
            (Input::Paste(text), Mode::Typing) => self.type_in(|modes| keys::paste(&text, modes)),
            (Input::Paste(text), Mode::Entering(_, line)) => {
                let (at, pasted) = (line.cursor(), text::clean(&text));
                let value =
                    line.value().chars().take(at).chain(pasted.chars()).chain(line.value().chars().skip(at)).collect();
                *line = tui_input::Input::new(value);
                line.handle(InputRequest::SetCursor(at + pasted.chars().count()));
                None
            }
            _ => None,
        }
    }

    fn type_in(&self, bytes: impl FnOnce(&Modes) -> Vec<u8>) -> Option<Command> {
        let agent = &self.agent()?.name;
        let modes = self.screens.get(agent).map(|screen| screen.modes.clone()).unwrap_or_default();
        Some(Command::Keys(agent.clone(), bytes(&modes)))
    }

    fn key(&mut self, key: KeyEvent) -> Option<Command> {
        let control = |c| key.code == KeyCode::Char(c) && key.modifiers.contains(KeyModifiers::CONTROL);
        self.toast = None;
        // Most keys end a mode. An arm that keeps one puts it back.
        let mode = std::mem::take(&mut self.mode);
        match (mode, key.code) {
            // Without the kitty protocol, Ctrl-\ is the same byte as Ctrl-4.
            (Mode::Typing, _) if control('\\') || control('4') => None,
            (Mode::Typing, _) => {
                self.mode = Mode::Typing;
                self.type_in(|modes| keys::encode(key, modes))
            }
            (Mode::Entering(question, line), KeyCode::Enter) => self.answer(question, line.value()),
            (Mode::Entering(question, mut line), code) if code != KeyCode::Esc && !control('c') => {
                line.handle_event(&Input::Key(key));
                self.mode = Mode::Entering(question, line);
                None
            }
            (Mode::Confirming(_, op), KeyCode::Char('y' | 'Y') | KeyCode::Enter) => Some(Command::Perform(op)),
            (
                popup @ (Mode::Help | Mode::Inbox(_)),
                KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown,
            ) => {
                self.mode = popup;
                self.scroll_by(if matches!(key.code, KeyCode::Up | KeyCode::PageUp) { -5 } else { 5 })
            }
            (Mode::Browsing, _) if control('c') => Some(Command::Quit),
            (Mode::Browsing, code) if !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {
                self.browse(code)
            }
            _ => None,
        }
    }

    fn answer(&mut self, question: Question, text: &str) -> Option<Command> {
        let text = text.trim().to_owned();
        Some(Command::Perform(match question {
            Question::Note(agent, kind) => op::Rebrief {
                agent: agent.to_string(),
                note: Some(text),
                interrupt: kind == Some(RebriefKind::Interrupt),
                fresh: kind == Some(RebriefKind::Fresh),
            }
            .into(),
            // The decision is kept until it has a reason.
            Question::Reason(..) if text.is_empty() => return self.open_field(question),
            _ if text.is_empty() => return None,
            Question::Message(agent) => op::Send { to: agent.to_string(), text, fyi: false }.into(),
            Question::Task(agent) => op::TaskAssign { to: agent.to_string(), text, after: None }.into(),
            Question::Denial(ask) => op::Deny { ask, reason: Some(text) }.into(),
            Question::Answer(ask) => return self.answer_question(ask, text),
            Question::Entry => op::BoardAdd { text, replaces: None }.into(),
            Question::Decision(topic) => return self.open_field(Question::Reason(topic, text)),
            Question::Reason(topic, decision) => {
                op::TopicDecide { topic: Some(topic), question: None, decision, reason: text }.into()
            }
        }))
    }

    pub(super) fn open_field(&mut self, question: Question) -> Option<Command> {
        self.mode = Mode::Entering(question, Default::default());
        None
    }

    fn confirm(&mut self, question: String, op: impl Into<Op>) -> Option<Command> {
        self.mode = Mode::Confirming(question, op.into());
        None
    }

    fn scroll_by(&mut self, lines: i16) -> Option<Command> {
        self.scroll = self.scroll.saturating_add_signed(lines);
        None
    }

    fn move_by(&mut self, rows: isize) -> Option<Command> {
        self.select(self.selected(self.view).saturating_add_signed(rows));
        None
    }

    fn browse(&mut self, code: KeyCode) -> Option<Command> {
        // An input method may be on, and sends full-width letters.
        let code = match code {
            KeyCode::Char(c) => KeyCode::Char(text::narrow(&c.to_string()).chars().next()?),
            _ => code,
        };
        if let Some(command) = self.ask_key(code) {
            return command;
        }
        let (agent, view, views) = (self.agent().map(|agent| agent.name.clone()), self.view, View::VARIANTS);
        let in_grid = view == View::Grid;
        let step = if in_grid { self.grid_columns as isize } else { 1 };
        match code {
            KeyCode::Char('q') => return Some(Command::Quit),
            KeyCode::Char('?') => self.open_popup(Mode::Help),
            KeyCode::Up | KeyCode::Char('k') => return self.move_by(-step),
            KeyCode::Down | KeyCode::Char('j') => return self.move_by(step),
            KeyCode::Left | KeyCode::Char('h') if in_grid => return self.move_by(-1),
            KeyCode::Right | KeyCode::Char('l') if in_grid => return self.move_by(1),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            KeyCode::PageUp | KeyCode::PageDown if view == View::Team => {
                return self.type_in(|modes| keys::encode(code.into(), modes));
            }
            KeyCode::PageUp => return self.scroll_by(-5),
            KeyCode::PageDown => return self.scroll_by(5),
            KeyCode::Tab | KeyCode::Right | KeyCode::Char('l') => self.show(views[(view as usize + 1) % views.len()]),
            KeyCode::BackTab | KeyCode::Left | KeyCode::Char('h') => {
                self.show(views[(view as usize + views.len() - 1) % views.len()])
            }
            KeyCode::Char(digit @ '1'..='9') => self.show(*views.get(digit as usize - '1' as usize)?),
            KeyCode::Esc => self.show(View::Team),
            KeyCode::Enter if matches!(view, View::Team | View::Grid | View::Timeline) => self.start_typing(),
            KeyCode::Char('n') => return self.attend_to(self.next_need()?),
            KeyCode::Char('i') => return Some(Command::Perform(op::Inbox { all: true }.into())),
            KeyCode::Char('m') => return self.open_field(Question::Message(agent?)),
            KeyCode::Char('t') => return self.open_field(Question::Task(agent?)),
            KeyCode::Char('b') => return self.open_field(Question::Note(agent?, None)),
            KeyCode::Char('a') => return self.open_field(Question::Entry),
            KeyCode::Char('r') => {
                return self
                    .confirm(format!("Restart {}?", agent.as_ref()?), op::Restart { agent: agent?.to_string() });
            }
            KeyCode::Char('s') => {
                return self.confirm(format!("Stop {}?", agent.as_ref()?), op::Stop { agent: agent?.to_string() });
            }
            KeyCode::Char('p') => {
                return Some(Command::Perform(if self.status.paused {
                    op::Resume {}.into()
                } else {
                    op::Pause {}.into()
                }));
            }
            // The demo's team has an environment of its own, which `up` from here would lack.
            KeyCode::Char('u') if self.caption.is_none() => {
                self.toast = Some(("Running `teamctl up`…".into(), true));
                return Some(Command::Up);
            }
            KeyCode::Char('x') if view == View::Board => {
                let entry = self.board.entries.get(self.selected(view))?.id;
                return self.confirm(format!("Retire entry {entry}?"), op::BoardRetire { entry });
            }
            KeyCode::Char('z') => {
                let what = self.selection()?;
                let question = match what {
                    Selection::Change(change) => format!("Undo change {change}?"),
                    Selection::Task(task) => format!("Undo all that task {task} has changed?"),
                    Selection::Run(_) => "Undo all the team's work in this run?".into(),
                };
                return self.confirm(question, op::Undo { what, dry_run: false });
            }
            KeyCode::Char('d') => {
                self.show(View::Topics);
                if let Some(open) =
                    self.topics.iter().position(|topic| topic.decision().is_none()).filter(|_| view != View::Topics)
                {
                    self.select(open);
                }
                return self.open_field(Question::Decision(self.topics.get(self.selected(View::Topics))?.id));
            }
            _ => {}
        }
        None
    }

    fn start_typing(&mut self) {
        self.show(View::Team);
        if self.agent().is_some_and(|agent| agent.pid.is_some()) {
            self.mode = Mode::Typing;
        }
    }

    /// The one after the last that the user went to.
    fn next_need(&self) -> Option<usize> {
        let needs = &self.status.needs;
        let first = needs.iter().position(|need| Some(need) == self.attended.as_ref()).map_or(0, |at| at + 1);
        (first..needs.len()).chain(0..first).find(|at| is_attendable(&needs[*at]))
    }

    fn attend_to(&mut self, need: usize) -> Option<Command> {
        let need = self.status.needs.get(need)?.clone();
        self.attended = Some(need.clone());
        let NeedView { agent, remedy, ask, rebrief, .. } = need;
        if let Some(wanted) = ask {
            self.put_aside = self.asks.iter().map(|ask| ask.id).filter(|id| *id < wanted).collect();
        }
        self.show(View::Team);
        let row =
            self.status.agents.iter().position(|found| agent.as_ref().map_or(found.lead, |name| *name == found.name));
        self.select(row?);
        match remedy? {
            Remedy::Attach => self.start_typing(),
            Remedy::Inbox => return self.browse(KeyCode::Char('i')),
            Remedy::Restart => return self.browse(KeyCode::Char('r')),
            Remedy::Rebrief => return self.open_field(Question::Note(self.agent()?.name.clone(), rebrief)),
            Remedy::Send => return self.browse(KeyCode::Char('m')),
            Remedy::Resume | Remedy::Approve | Remedy::Answer => {}
        }
        None
    }

    fn mouse(&mut self, mouse: MouseEvent) -> Option<Command> {
        let found = self.spots.iter().rfind(|(area, _)| area.contains((mouse.column, mouse.row).into())).copied();
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            _ => 0,
        };
        let (typing, clicked) =
            (matches!(self.mode, Mode::Typing), mouse.kind == MouseEventKind::Down(MouseButton::Left));
        match (&self.mode, found) {
            (Mode::Help | Mode::Inbox(_), _) => return self.scroll_by(wheel * 3),
            (Mode::Entering(..) | Mode::Confirming(..), _) | (_, None) => {}
            (_, Some((area, Spot::Terminal))) if typing || wheel != 0 => {
                let hidden =
                    self.screens.get(&self.agent()?.name)?.rows.len().saturating_sub(area.height.into()) as u16;
                return self
                    .type_in(|modes| keys::mouse(mouse, (mouse.column - area.x, mouse.row - area.y + hidden), modes));
            }
            (_, Some((_, Spot::Detail))) => return self.scroll_by(wheel * 3),
            (_, Some((_, Spot::Row(_)))) if wheel != 0 && !typing => return self.move_by(wheel.into()),
            (_, Some((_, spot))) if clicked => {
                self.mode = Mode::Browsing;
                match spot {
                    Spot::Tab(view) => self.show(view),
                    Spot::Row(row) => self.select(row),
                    Spot::Need(need) => return self.attend_to(need),
                    Spot::Terminal | Spot::Detail => self.start_typing(),
                }
            }
            _ => {}
        }
        None
    }
}
