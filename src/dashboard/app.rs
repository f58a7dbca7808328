//! What the dashboard knows and shows. It does no I/O: events come in, and commands go out.

use super::asks::ShownAsk;
use crate::{
    error::{Error, Result},
    model::{
        AgentName, Ask, AskId, Change, ChangeId, Entry, Frame, LogEntry, LogKind, Modes, Revision, Row, Selection,
        Size, Task, Time, Topic, TopicId, op::Op,
    },
    text,
    view::{
        AgentStatus, BoardView, Caption, LOG_LENGTH, MessageView, NeedView, RebriefKind, Reply, Review, Status, Update,
    },
};
use ratatui::layout::Rect;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub enum Event {
    Input(crossterm::event::Event),
    Update(Box<Update>),
    Frame(AgentName, Frame),
    Outcome(Box<Result<Reply>>),
    Diff(WantedDiff, Result<String>),
    Caption(Caption),
    /// The team could not be followed.
    Lost(Error),
    Close,
}

#[derive(Debug, PartialEq)]
pub enum Command {
    Perform(Op),
    Keys(AgentName, Vec<u8>),
    /// Do what `teamctl up -d` does.
    Up,
    Quit,
    Fail(Error),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
pub enum View {
    #[default]
    Team,
    Grid,
    Board,
    Topics,
    Tasks,
    Feed,
    Timeline,
    Changes,
}

/// What a diff is of, and the last change that it may depend on.
pub type WantedDiff = (Selection, ChangeId);

#[derive(Default)]
pub enum Mode {
    #[default]
    Browsing,
    /// Keys go to the selected agent.
    Typing,
    Entering(Question, tui_input::Input),
    Confirming(String, Op),
    Help,
    Inbox(Vec<MessageView>),
}

#[derive(Clone, Debug)]
pub enum Question {
    Message(AgentName),
    Note(AgentName, Option<RebriefKind>),
    Task(AgentName),
    Entry,
    Decision(TopicId),
    Reason(TopicId, String),
    Denial(AskId),
    Answer(AskId),
}

/// What a click at some place means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    Tab(View),
    Row(usize),
    Need(usize),
    Terminal,
    Detail,
}

/// An agent's screen, put together from its frames.
#[derive(Default)]
pub struct Screen {
    pub rows: Vec<Row>,
    pub cursor: (u16, u16),
    pub modes: Modes,
}

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub selected: usize,
    /// The first row that is shown.
    pub top: usize,
}

pub struct App {
    pub status: Status,
    pub board: BoardView,
    pub topics: Vec<Topic>,
    pub tasks: Vec<Task>,
    /// The run's latest changes, and its checks.
    pub review: Review,
    pub asks: Vec<Ask>,
    pub shown_ask: Option<ShownAsk>,
    /// The asks that are not shown until the user goes to them.
    pub put_aside: BTreeSet<AskId>,
    /// The last diff that has come.
    pub diff: Option<(Selection, String)>,
    pub log: VecDeque<LogEntry>,
    /// The log without the changes of state, which the timeline shows.
    pub feed: VecDeque<LogEntry>,
    pub screens: BTreeMap<AgentName, Screen>,
    /// Entries that came after this revision are marked as new.
    pub seen: Option<Revision>,
    /// The need that the user went to last.
    pub attended: Option<NeedView>,
    pub view: View,
    pub mode: Mode,
    cursors: BTreeMap<View, Cursor>,
    /// How far the detail pane, or a pop-up, is scrolled.
    pub scroll: u16,
    /// The result of the last command, and whether it succeeded.
    pub toast: Option<(String, bool)>,
    /// The demo's label, and what it is showing now.
    pub caption: Option<(String, String)>,
    pub now: Time,
    pub zone: jiff::tz::TimeZone,
    pub colour: bool,
    /// Set by each drawing: what is where, and the terminals that it showed, with the size that each should have.
    pub spots: Vec<(Rect, Spot)>,
    pub wanted: BTreeMap<AgentName, Option<Size>>,
    pub grid_columns: usize,
}

impl App {
    pub fn new(zone: jiff::tz::TimeZone, colour: bool) -> Self {
        Self {
            status: Status::default(),
            board: BoardView::default(),
            topics: Vec::new(),
            tasks: Vec::new(),
            review: Review::default(),
            diff: None,
            asks: Vec::new(),
            shown_ask: None,
            put_aside: BTreeSet::new(),
            log: VecDeque::new(),
            feed: VecDeque::new(),
            screens: BTreeMap::new(),
            seen: None,
            attended: None,
            view: View::default(),
            mode: Mode::default(),
            cursors: BTreeMap::new(),
            scroll: 0,
            toast: None,
            caption: None,
            now: Time::default(),
            zone,
            colour,
            spots: Vec::new(),
            wanted: BTreeMap::new(),
            grid_columns: 1,
        }
    }

    pub fn handle(&mut self, event: Event) -> Option<Command> {
        match event {
            Event::Input(input) => return self.input(input),
            Event::Close => return Some(Command::Quit),
            Event::Lost(error) if self.status.agents.is_empty() => return Some(Command::Fail(error)),
            Event::Lost(error) => return self.handle(Event::Outcome(Box::new(Err(error)))),
            Event::Update(update) => self.update(*update),
            Event::Diff(wanted, diff) if self.wanted_diff() == Some(wanted) => {
                self.diff = Some((wanted.0, diff.unwrap_or_else(|error| error.to_string())))
            }
            Event::Diff(..) => {}
            Event::Caption(caption) => self.narrate(caption),
            Event::Outcome(outcome) => match *outcome {
                Ok(Reply::Messages(messages)) => self.open_popup(Mode::Inbox(*messages)),
                Ok(Reply::Done(done)) => {
                    self.toast = Some((format!("{} {}", done.text.replace('\n', "; "), done.told), true))
                }
                Ok(_) => {}
                Err(error) => {
                    self.toast =
                        Some((format!("{}; {}", text::clip(&text::line(&error.cause), 120), error.hint), false))
                }
            },
            Event::Frame(agent, frame) => {
                let screen = self.screens.entry(agent).or_default();
                screen.rows.resize(frame.size.rows.into(), Row::new());
                for (at, row) in frame.rows {
                    if let Some(old) = screen.rows.get_mut(usize::from(at)) {
                        *old = row;
                    }
                }
                screen.cursor = frame.cursor;
                screen.modes = frame.modes;
            }
        }
        None
    }

    /// The demo shows what it speaks of, unless the user is looking at something else.
    fn narrate(&mut self, Caption { text, agent, is_about_changes }: Caption) {
        if let Some((_, caption)) = &mut self.caption {
            *caption = text;
        }
        if !matches!((&self.mode, self.view), (Mode::Browsing, View::Team | View::Changes)) {
            return;
        }
        self.show(if is_about_changes { View::Changes } else { View::Team });
        if let Some(row) = self.status.agents.iter().position(|found| found.name.as_str() == agent) {
            self.cursor(View::Team).selected = row;
        }
    }

    fn update(&mut self, Update { is_first, status, board, work, review, asks, log }: Update) {
        // Keys must go on reaching the same agent, wherever it now stands in the list.
        let selected = self.agent().map(|agent| agent.name.clone());
        self.status = status;
        match self.status.agents.iter().position(|agent| Some(&agent.name) == selected.as_ref()) {
            Some(at) if self.status.running => self.cursor(View::Team).selected = at,
            _ if matches!(self.mode, Mode::Typing) => self.mode = Mode::Browsing,
            _ => {}
        }
        if let Some(board) = board {
            board.apply_to(&mut self.board);
            self.seen.get_or_insert(self.board.revision);
        }
        if let Some((topics, tasks)) = work {
            self.topics = topics;
            self.tasks = tasks;
        }
        if let Some(review) = review {
            // The newest is at the top, and the selection stays on its change.
            let selected = self.change(self.selected(View::Changes)).map(|change| change.id);
            self.review = review;
            let row = self.review.changes.iter().rev().position(|change| Some(change.id) == selected);
            self.cursor(View::Changes).selected = row.map_or(0, |row| row + 1);
        }
        if let Some(asks) = asks {
            self.put_aside.retain(|id| asks.iter().any(|ask| ask.id == *id));
            self.asks = asks;
        }
        if is_first {
            self.log.clear();
            self.feed.clear();
        }
        let following = self.selected(View::Feed) + 1 >= self.feed.len();
        self.feed.extend(log.iter().filter(|entry| entry.kind != LogKind::State).cloned());
        self.log.extend(log);
        self.log.drain(..self.log.len().saturating_sub(LOG_LENGTH));
        let dropped = self.feed.drain(..self.feed.len().saturating_sub(LOG_LENGTH)).count();
        let last = self.feed.len().saturating_sub(1);
        let cursor = self.cursor(View::Feed);
        cursor.selected = if following { last } else { cursor.selected.saturating_sub(dropped) };
    }

    /// The views that list agents share one selection.
    fn list_of(view: View) -> View {
        if matches!(view, View::Grid | View::Timeline) { View::Team } else { view }
    }

    pub fn cursor(&mut self, view: View) -> &mut Cursor {
        self.cursors.entry(Self::list_of(view)).or_default()
    }

    pub fn length(&self, view: View) -> usize {
        match view {
            View::Team | View::Grid | View::Timeline => self.status.agents.len(),
            View::Board => self.board.entries.len(),
            View::Topics => self.topics.len(),
            View::Tasks => self.tasks.len(),
            View::Feed => self.feed.len(),
            // The first row is the whole run.
            View::Changes => {
                self.review.changes.len()
                    + usize::from(!self.review.changes.is_empty() || !self.review.checks.is_empty())
            }
        }
    }

    pub fn selected(&self, view: View) -> usize {
        self.cursors
            .get(&Self::list_of(view))
            .map_or(0, |cursor| cursor.selected)
            .min(self.length(view).saturating_sub(1))
    }

    pub fn select(&mut self, row: usize) {
        self.cursor(self.view).selected = row.min(self.length(self.view).saturating_sub(1));
        self.scroll = 0;
    }

    pub fn agent(&self) -> Option<&AgentStatus> {
        self.status.agents.get(self.selected(View::Team))
    }

    /// The change in this row of its view.
    pub fn change(&self, row: usize) -> Option<&Change> {
        self.review.changes.iter().nth_back(row.checked_sub(1)?)
    }

    /// The changes that the selected row stands for.
    pub fn selection(&self) -> Option<Selection> {
        let row = self.selected(self.view);
        match self.view {
            View::Tasks => Some(Selection::Task(self.tasks.get(row)?.id)),
            View::Changes if self.length(View::Changes) > 0 => {
                Some(self.change(row).map_or(Selection::Run(None), |change| Selection::Change(change.id)))
            }
            _ => None,
        }
    }

    pub fn wanted_diff(&self) -> Option<WantedDiff> {
        self.selection().map(|what| (what, if let Selection::Change(id) = what { id } else { self.status.last_change }))
    }

    pub fn show(&mut self, view: View) {
        if self.view == View::Board && view != View::Board {
            self.seen = Some(self.board.revision);
        }
        self.view = view;
        self.scroll = 0;
    }

    pub fn open_popup(&mut self, popup: Mode) {
        self.mode = popup;
        self.scroll = 0;
    }

    pub fn is_new(&self, entry: &Entry) -> bool {
        self.seen.is_some_and(|seen| entry.revision > seen)
    }

    pub fn clock(&self, time: Time, format: &str) -> String {
        time.to_zoned_datetime(self.zone.clone()).strftime(format).to_string()
    }
}
