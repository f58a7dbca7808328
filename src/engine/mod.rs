//! Runs the team's rules against the real files and database: load, decide, commit, and hand back the effects.
//!
//! Whoever holds the project's lock runs it: the supervisor, or a single command while the team is down.

mod agents;
mod archive;
mod audit;
mod boards;
mod lessons;
mod link;
mod setup;
mod survivors;

pub use audit::audit_boards;
pub use link::Link;
pub use setup::{Setup, untrusted};
pub use survivors::end_survivors;

use crate::{
    briefing::Renderer,
    config::Config,
    error::{Error, Result},
    model::{Actor, Answer, Done, LogEntry, MessageBody, Now, Op, Reply, Status, Time},
    project::{Lock, Project},
    store::Store,
    team::{Effect, Outcome, Saved, Team},
    text,
};
use boards::Boards;
use std::{
    cell::OnceCell,
    sync::Arc,
    time::{Duration, Instant},
};

pub struct Engine {
    pub project: Project,
    pub team: Team,
    store: Store,
    boards: Boards,
    /// For agents, and for the user.
    renderers: [OnceCell<Renderer>; 2],
    /// The zero of the `awake` clock.
    opened: Instant,
    /// Goes up with each commit that stored something.
    commits: u64,
    edits: setup::Edits,
    _lock: Lock,
}

impl Engine {
    pub fn open(project: Project, lock: Lock) -> Result<Self> {
        let setup = Setup::load(&project)?;
        let store = Store::open(&project.database())?;
        let mut saved = Saved::default();
        for (kind, table) in saved.tables() {
            store.load(kind, |key, value| table.load(key, value))?;
        }
        let team = Team::new(setup.config, saved, Now { wall: Time::now(), awake: Duration::ZERO });
        let (boards, renderers, opened) = (Boards::default(), Default::default(), Instant::now());
        let mut engine = Self {
            project,
            team,
            store,
            boards,
            renderers,
            opened,
            commits: 0,
            edits: Default::default(),
            _lock: lock,
        };
        engine.recall_boards();
        Ok(engine)
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.team.config
    }

    pub fn renderer(&self) -> &Renderer {
        self.renderers[0].get_or_init(|| Renderer::for_agents(self.config().clone()))
    }

    pub fn renderer_for(&self, reader: &Actor) -> &Renderer {
        match reader {
            Actor::User => self.renderers[1].get_or_init(|| Renderer::for_user(self.config().clone())),
            _ => self.renderer(),
        }
    }

    /// Carries out an operation. When this returns, it is stored.
    pub fn ask(&mut self, actor: &Actor, op: &Op) -> Result<Reply> {
        self.set_clock();
        self.team.authorise(actor, op).map_err(|refusal| self.renderer_for(actor).refuse(&refusal))?;
        // An editor can save a board between our reading and our writing it. The operation then starts over.
        for _ in 0..10 {
            self.sync_boards(op);
            // What agents have reported is stored first, so that undoing the operation undoes nothing else.
            let reply = match (self.commit(), op) {
                (_, Op::Read { .. }) => self.decide(actor, op),
                (Err(error), _) => return Err(error),
                (Ok(()), _) => self
                    .decide(actor, op)
                    .and_then(|reply| Ok(self.commit().map(|()| reply)?))
                    .inspect_err(|_| self.undo()),
            };
            match reply {
                Ok(reply) => return Ok(reply),
                Err(AttemptError::Error(error)) => return Err(error),
                Err(AttemptError::FileChanged) => {}
            }
        }
        Err(Error::new("the board files keep changing", "stop whatever is rewriting them, then try again"))
    }

    fn decide(&mut self, actor: &Actor, op: &Op) -> Result<Reply, AttemptError> {
        let outcome = self.team.ask(actor, op).map_err(|refusal| self.renderer_for(actor).refuse(&refusal))?;
        Ok(match outcome {
            Outcome::Done { answer, edit, sent } => {
                if let Some(edit) = edit {
                    self.edit_boards(&edit, actor)?;
                }
                let text = self.renderer_for(actor).say(&answer);
                match answer {
                    Answer::Restarting { agents } | Answer::Stopping { agents } => {
                        Reply::Done(Done { text, sent, agents })
                    }
                    _ => Reply::Done(Done { text, sent, agents: Vec::new() }),
                }
            }
            Outcome::Mail(mail) => {
                Reply::Messages(mail.iter().map(|mail| self.renderer_for(actor).letter(mail)).collect())
            }
            Outcome::View(Reply::Status(status)) => Reply::Status(Box::new(self.complete(*status))),
            Outcome::View(reply) => reply,
            Outcome::Up(asked) => Reply::Plan(self.up(asked)?),
            Outcome::Lessons(lessons) => Reply::Lessons(self.lesson_views(lessons)?),
            Outcome::Apply(lesson) => Reply::Done(Done { text: self.apply_lesson(&lesson)?, ..Done::default() }),
            Outcome::Archive => {
                end_survivors(&self.project);
                Reply::Done(self.archive().map(|()| Done::default())?)
            }
        })
    }

    pub fn status(&mut self) -> Status {
        self.complete(self.team.status())
    }

    /// Adds what the rules cannot know.
    fn complete(&mut self, mut status: Status) -> Status {
        for agent in &mut status.agents {
            if let Some(at) = agent.resets_at {
                agent.detail = format!("until {}: {}", text::local_time(at, "%a %H:%M"), agent.detail);
            }
        }
        let pending = status.running.then(|| self.pending()).flatten();
        Status { supervisor_pid: status.running.then(std::process::id), pending, ..status }
    }

    /// Does what has become due, stores it, and returns what the supervisor must now do.
    pub fn advance(&mut self) -> Vec<Effect> {
        self.set_clock();
        self.team.advance();
        // What an agent reported is true whether or not it can be stored, and the next commit tries again.
        if let Err(error) = self.commit() {
            tracing::warn!("{}", error.cause);
        }
        std::mem::take(&mut self.team.effects)
    }

    pub fn alarm(&self) -> Option<Instant> {
        self.team.alarm().map(|alarm| self.opened + alarm)
    }

    pub fn commits(&self) -> u64 {
        self.commits
    }

    fn set_clock(&mut self) {
        self.team.now = Now { wall: Time::now(), awake: self.opened.elapsed() };
    }

    fn commit(&mut self) -> Result<()> {
        let happenings = std::mem::take(&mut self.team.log);
        let worded = |happening: crate::team::PendingLogEntry| match happening.notice {
            Some(MessageBody::Message { text }) => LogEntry { text, ..happening.entry },
            Some(notice) => LogEntry { text: self.renderer().say(&notice), ..happening.entry },
            None => happening.entry,
        };
        let log: Vec<_> = happenings.into_iter().map(worded).collect();
        let mut tables = self.team.saved.tables();
        let mut records = Vec::new();
        for (kind, table) in &tables {
            let changes =
                table.changes().map_err(|error| Error::new(format!("cannot store the {kind}: {error}"), ""))?;
            records.extend(changes.into_iter().map(|record| (*kind, record)));
        }
        self.store.commit(&records, &log)?;
        self.commits += u64::from(!records.is_empty() || !log.is_empty());
        tables.iter_mut().for_each(|(_, table)| table.keep());
        Ok(())
    }

    /// Goes back to what is stored.
    fn undo(&mut self) {
        self.team.log.clear();
        self.team.saved.tables().iter_mut().for_each(|(_, table)| table.undo());
        self.recall_boards();
    }
}

/// As much as can be read of these kinds of record, without the lock.
fn stored(project: &Project, kinds: &[&str]) -> Saved {
    let mut saved = Saved::default();
    if let Ok(Some(store)) = Store::reader(&project.database()) {
        for (kind, table) in saved.tables().into_iter().filter(|(kind, _)| kinds.contains(kind)) {
            let _ = store.load(kind, |key, value| table.load(key, value));
        }
    }
    saved
}

/// Why a step did not go through.
enum AttemptError {
    Error(Error),
    /// A board file changed after it was read.
    FileChanged,
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
