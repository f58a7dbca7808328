//! The rules of a team. No I/O and no clock: an event and the time go in, and effects come out.
//!
//! An event only records what is now true or wanted. [`Team::advance`] then compares that with what is running,
//! so each launch, post and deadline is decided in one place.

mod authority;
mod boards;
mod context;
mod copies;
mod guard;
mod lessons;
mod lifecycle;
mod live;
mod mail;
mod needs;
mod pause;
mod posts;
mod roster;
mod run;
mod saved;
mod stalls;
mod standstill;
mod status;
mod tasks;
#[cfg(test)]
mod tests;
mod topics;
mod trouble;
mod turns;

pub use saved::Saved;
pub use turns::HookDecision;

use crate::{
    config::Config,
    error::Error,
    model::{
        Actor, Address, AgentName, Answer, BoardEdit, Entry, InboxBatch, LaunchId, Lesson, LogEntry, LogKind, Message,
        MessageBody, Need, Now, Op, Refusal, Reply, Top, Topic, TopicId, Up,
    },
    text,
};
use live::RunningAgent;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Launch {
        agent: AgentName,
        launch: LaunchId,
        resume: Option<String>,
        prompt: Option<InboxBatch>,
    },
    Post {
        agent: AgentName,
        post: InboxBatch,
    },
    Escape(AgentName),
    /// End its process and all that it started, then report `Exited`.
    End(AgentName),
    Notify(String),
    /// Stop the team, then archive the run.
    Finish,
}

/// A log entry whose words may still have to be found.
#[derive(Clone, Debug, PartialEq)]
pub struct PendingLogEntry {
    pub entry: LogEntry,
    pub notice: Option<MessageBody>,
}

/// What an operation comes to.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// Done, once the edit has been made.
    Done {
        answer: Answer,
        edit: Option<BoardEdit>,
        sent: Vec<Address>,
    },
    Mail(Vec<Message>),
    View(Reply),
    Lessons(Vec<Lesson>),
    /// team.toml is to be read, and the team made to match it.
    Up(Up),
    /// The lesson is to be written into its file.
    Apply(Lesson),
    /// No agent is running, so the run is to be archived at once.
    Archive,
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        Self::Done { answer, edit: None, sent: Vec::new() }
    }
}

impl Answer {
    fn after(self, edit: BoardEdit) -> Outcome {
        Outcome::Done { answer: self, edit: Some(edit), sent: Vec::new() }
    }
}

type Ruling<T = Outcome> = Result<T, Refusal>;

pub struct Team {
    pub config: Arc<Config>,
    pub saved: Saved,
    pub now: Now,
    pub effects: Vec<Effect>,
    pub log: Vec<PendingLogEntry>,
    /// Why a board file cannot be used just now.
    pub board_problem: Option<Error>,
    topics: BTreeMap<TopicId, Topic>,
    live: BTreeMap<AgentName, RunningAgent>,
    /// `up` has been run, and `down` has not.
    running: bool,
    alarm: Option<Duration>,
    /// The needs that the user has been told of.
    told: Vec<Need>,
    /// Counts changes to entries, topics and tasks.
    changes: u64,
    /// The value of `changes` for which `highlights` and each agent's `owed` were worked out.
    reckoned: Option<u64>,
    highlights: (Top<Entry>, Top<Topic>),
    standstill: standstill::Standstill,
    /// When the next agent may try again after a limit.
    next_retry: Duration,
    finishing: Option<run::Finishing>,
}

impl Team {
    pub fn new(config: Arc<Config>, saved: Saved, now: Now) -> Self {
        Self {
            live: config.agents().map(|name| (name.clone(), RunningAgent::default())).collect(),
            config,
            saved,
            now,
            effects: Vec::new(),
            log: Vec::new(),
            board_problem: None,
            topics: BTreeMap::new(),
            running: false,
            alarm: None,
            told: Vec::new(),
            changes: 0,
            reckoned: None,
            highlights: Default::default(),
            standstill: Default::default(),
            next_retry: Duration::ZERO,
            finishing: None,
        }
    }

    /// Carries out an operation. After a refusal, the caller undoes `saved`.
    pub fn ask(&mut self, actor: &Actor, op: &Op) -> Ruling {
        self.authorise(actor, op)?;
        let outcome = self.carry_out(actor, op)?;
        if let Actor::Agent(agent) = actor {
            self.has_asked(agent, op);
        }
        Ok(outcome)
    }

    fn carry_out(&mut self, actor: &Actor, op: &Op) -> Ruling {
        match op {
            Op::Up(asked) => Ok(Outcome::Up(asked.clone())),
            Op::Read { what, id } => self.read(actor, *what, *id),
            Op::Send { to, text, fyi } => self.send(actor, to, text, *fyi),
            Op::Rebrief { agent, note, interrupt, fresh } => {
                self.rebrief(actor, agent, note.as_deref(), *interrupt, *fresh)
            }
            Op::Restart { agent } => self.restart(agent),
            Op::Stop { agent } => self.stop(agent),
            Op::Inbox { all } => Ok(Outcome::Mail(self.inbox(*all))),
            Op::BoardAdd { text } => self.board_add(actor, text),
            Op::BoardRetire { entry } => self.board_retire(*entry),
            Op::BoardPropose { text } => self.board_propose(actor, text),
            Op::TopicOpen { question, ask, connection } => {
                self.topic_open(actor, question, ask.as_deref().unwrap_or_default(), connection.as_deref())
            }
            Op::TopicSay { topic, text } => self.topic_say(actor, *topic, text),
            Op::TopicDecide { topic, decision, reason } => self.topic_decide(*topic, decision, reason),
            Op::TaskAssign { to, text, after } => {
                self.task_assign(actor, to, text, after.as_deref().unwrap_or_default())
            }
            Op::TaskDone { task, summary } => self.task_done(actor, *task, summary),
            Op::TaskReopen { task, reason } => self.task_reopen(actor, *task, reason),
            Op::TaskCancel { task } => self.task_cancel(actor, *task),
            Op::Pause => self.pause_asked(),
            Op::Resume => self.resume_asked(),
            Op::GoalDone { summary } => self.goal_done(actor, summary),
            Op::Retro { worked, problems, next } => self.retro(actor, [worked, problems, next]),
            Op::Lesson { text, scope } => self.lesson(actor, text, scope),
            Op::Finish { force, timeout } => self.finish(*force, *timeout),
            Op::Lessons => {
                Ok(Outcome::Lessons(self.saved.lessons.values().filter(|lesson| !lesson.applied).cloned().collect()))
            }
            Op::LessonApply { lesson } => self.lesson_apply(*lesson),
            Op::LessonDrop { lesson } => self.lesson_drop(*lesson),
        }
    }

    /// Does whatever has become due. Call it after each event, and at [`Team::alarm`].
    pub fn advance(&mut self) {
        self.alarm = None;
        let agents: Vec<_> = self.live.keys().cloned().collect();
        for agent in &agents {
            self.advance_turn(agent);
            self.advance_process(agent);
        }
        self.reckon();
        self.advance_budget();
        if self.running && self.saved.run.paused.is_none() && self.finishing.is_none() {
            for agent in &agents {
                self.advance_trouble(agent);
                self.advance_stall(agent);
            }
            self.advance_standstill();
        }
        self.advance_finish();
        for agent in &agents {
            self.advance_posts(agent, false);
            self.log_state(agent);
        }
        self.live.retain(|agent, live| !live.is_stopped() || self.config.role_of(agent).is_some());
        self.tell_user();
    }

    /// When, on the `awake` clock, `advance` next has something to do. An idle team has no alarm.
    pub fn alarm(&self) -> Option<Duration> {
        self.alarm
    }

    /// Whether the time has come. If not, the alarm is set for it.
    fn due(&mut self, at: Duration) -> bool {
        if at > self.now.awake {
            self.alarm = Some(self.alarm.map_or(at, |alarm| alarm.min(at)));
        }
        at <= self.now.awake
    }

    /// Works out again what follows from the entries, topics and tasks, if one has changed.
    fn reckon(&mut self) {
        if self.reckoned.replace(self.changes) != Some(self.changes) {
            self.pick_highlights();
            self.reckon_owed();
        }
    }

    fn live(&mut self, agent: &AgentName) -> &mut RunningAgent {
        self.live.entry(agent.clone()).or_default()
    }

    fn lead(&self) -> Actor {
        Actor::from(&self.config.lead)
    }

    /// Logs a change to an entry, a topic or a task.
    fn changed(&mut self, kind: LogKind, by: &Actor, to: Option<&AgentName>, text: String) {
        self.changes += 1;
        self.progressed();
        self.record(kind, by.clone(), to.map(Actor::from), text);
    }

    fn record(&mut self, kind: LogKind, from: impl Into<Actor>, to: Option<Actor>, text: impl Into<String>) {
        let entry = LogEntry { at: self.now.wall, kind, from: from.into(), to, text: text.into() };
        self.log.push(PendingLogEntry { entry, notice: None });
    }
}

/// Foreign text, cleaned and checked against its limit.
fn accept(field: &'static str, given: &str, limit: usize) -> Ruling<String> {
    if given.len() > limit {
        return Err(Refusal::TooLong { field, bytes: given.len(), limit });
    }
    let cleaned = text::clean(given);
    if cleaned.trim().is_empty() { Err(Refusal::Empty { field }) } else { Ok(cleaned.trim_end().into()) }
}

/// Text for one line of a board file.
fn accept_line(field: &'static str, given: &str) -> Ruling<String> {
    accept(field, given, text::ENTRY_LIMIT).map(|text| text::line(&text))
}
