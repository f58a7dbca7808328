//! Runs the team's rules against the real files and database: load, decide, commit, and hand back the effects.
//!
//! Whoever holds the project's lock runs it: the supervisor, or a single command while the team is down.

mod agents;
mod always;
mod archive;
mod audit;
mod boards;
mod checkpoints;
mod consent;
mod journal;
mod ledger;
mod lessons;
mod renderers;
mod review;
mod setup;
#[cfg(test)]
mod simulation;
mod subscription;
mod survivors;
mod work;
mod workspace;

pub use archive::PULL_REQUEST;
pub use audit::audit_boards;
pub use consent::untrusted;
pub use review::{changed_files, patches};
pub use setup::load_setup;
pub use subscription::Subscription;
pub use survivors::{end_survivors, has_survivors};
pub use work::Work;

use self::checkpoints::Checkpoints;
use crate::{
    briefing::Renderer,
    config,
    config::{Config, Setup},
    error::{Error, Result},
    files,
    model::{
        Actor, Answer, JobEnd, JobId, Message, Now, Refusal, TEAM_FILE, Time, Told, op,
        op::{Op, Subject},
    },
    project::{Lock, Project},
    store::Store,
    team::{Effect, Outcome, Run, SavedAgents, Stored, Team},
    text,
    view::{Done, MessageView, NeedView, Reply, Status},
};
use boards::{BoardEditor, Boards};
use journal::{AttemptError, FileJournal};
use ledger::Ledger;
use renderers::Renderers;
use setup::Edits;
use std::{rc::Rc, sync::Arc, time::Instant};

/// An editor can save a file between our reading and our writing it. The operation then starts over, this often.
const ATTEMPTS: usize = 10;

type Attempt<T> = Result<T, AttemptError>;

pub struct Engine {
    project: Project,
    ledger: Ledger,
    boards: Boards,
    checkpoints: Checkpoints,
    renderers: Rc<Renderers>,
    edits: Edits,
    /// The zero of the `awake` clock.
    opened: Instant,
    _lock: Lock,
}

impl Engine {
    pub fn open(project: Project, lock: Lock, setup: Setup) -> Result<Self> {
        let mut ledger = Ledger::open(Store::open(&project.database())?, setup.config.clone())?;
        for folder in setup.config.written_folders() {
            files::remove_unfinished(&folder);
        }
        let boards = Boards::recall(ledger.observe());
        let checkpoints = Checkpoints::default();
        let renderers = Rc::new(Renderers::new(setup.config));
        let edits = Edits::new(setup.sources);
        Ok(Self { project, ledger, boards, checkpoints, renderers, edits, opened: Instant::now(), _lock: lock })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn team(&self) -> &Team {
        self.ledger.team()
    }

    pub fn config(&self) -> &Arc<Config> {
        self.team().config()
    }

    /// The one for agents.
    pub fn renderer(&self) -> &Renderer {
        self.renderers.for_agents()
    }

    pub fn refuse(&self, reader: &Actor, refusal: &Refusal) -> Error {
        let translated = self.renderers.translator(reader).map(|translator| Box::new(translator.refuse(refusal)));
        Error { translated, ..self.renderers.for_reader(reader).refuse(refusal) }
    }

    /// Carries out an operation. When it is done, it is stored; if it fails, nothing has changed.
    pub fn ask(&mut self, actor: &Actor, op: Op) -> Work<Result<Reply>> {
        let reader = actor.clone();
        self.perform(actor, op).map(self, move |engine, reply| reply.map_err(|error| engine.explain(&reader, error)))
    }

    fn perform(&mut self, actor: &Actor, op: Op) -> Work<Attempt<Reply>> {
        self.set_clock();
        if let Err(refusal) = self.team().authorise(actor, &op) {
            return Work::Done(Err(refusal.into()));
        }
        let actor = actor.clone();
        self.before_operation(&actor, &op).and_then(self, move |engine, ()| match engine.decide(&actor, &op) {
            Ok((Outcome::Undo { blame, dry_run }, _)) => engine.undo(&actor, &blame, dry_run),
            Ok((Outcome::Diff(review), _)) => engine.diff_for_agent(*review),
            decided => Work::Done(decided.and_then(|(outcome, told)| engine.reply(&actor, outcome, &told))),
        })
    }

    fn decide(&mut self, actor: &Actor, op: &Op) -> Attempt<(Outcome, Told)> {
        let outcome = match op {
            Op::Read(read) => {
                // Looking at the status of a team that is down changes no file.
                self.look_at_boards(read.what != Subject::Team || self.team().is_running());
                self.team().read(actor, read)
            }
            Op::Review(op::Review { what }) => self.team().review(*what).map(|review| Outcome::View(review.into())),
            _ => return self.retrying(|engine| engine.attempt(actor, op)),
        };
        self.flush();
        Ok((outcome?, Told::default()))
    }

    fn retrying<T>(&mut self, attempt: impl Fn(&mut Self) -> Attempt<T>) -> Attempt<T> {
        for _ in 0..ATTEMPTS {
            let result = attempt(self);
            if !matches!(result, Err(AttemptError::FileChanged)) {
                return result;
            }
        }
        Err(AttemptError::FileChanged)
    }

    fn attempt(&mut self, actor: &Actor, op: &Op) -> Attempt<(Outcome, Told)> {
        if !matches!(op, Op::Stop(_) | Op::Pause(_) | Op::Inbox(_)) {
            self.require_root()?;
        }
        if !self.team().is_running()
            && !matches!(op, Op::Send(_) | Op::Inbox(_) | Op::Lessons(_) | Op::Asks(_) | Op::Runs(_))
        {
            consent::require_consent_to_write(&self.project, self.config())?;
        }
        // Hand edits are stored whatever becomes of the operation.
        self.look_at_boards(true);
        self.flush();
        let backups = self.project.state.join("replaced");
        let (mark, project) = (self.team().message_mark(), self.project.clone());
        let outcome = self.transact(self.renderers.clone(), |editor| match editor.team.ask(actor, op)? {
            Outcome::Done { answer, edit: Some(edit), sent } => {
                editor.apply(&edit, actor)?;
                Ok(Outcome::Done { answer, edit: None, sent })
            }
            Outcome::Apply(lesson) => Ok(lessons::apply(editor, &lesson)?.into()),
            Outcome::Allow { ask, rules } => {
                always::add_rules(editor, &rules)?;
                let roles = editor.team.config().roles.iter();
                let grants: Vec<_> =
                    roles.flat_map(|role| rules.iter().map(|rule| config::rule_grant(&role.name, rule))).collect();
                project.trust(grants.iter().map(String::as_str))?;
                Ok(Answer::Approved { ask, rules }.into())
            }
            Outcome::Restore => Ok(editor.restore(&backups)?.into()),
            Outcome::Accept => Ok(editor.accept()?.into()),
            outcome => Ok(outcome),
        })?;
        let written = match &outcome {
            Outcome::Done { answer: Answer::LessonApplied { file, .. }, .. } => Some(file.as_str()),
            Outcome::Done { answer: Answer::Approved { rules, .. }, .. } if !rules.is_empty() => Some(TEAM_FILE),
            _ => None,
        };
        written.into_iter().for_each(|file| self.record_users_edit(file));
        Ok((outcome, self.team().told_since(mark)))
    }

    /// Runs `change` on a copy of the team and of the boards. The copies, and `renderers`, take over if it is stored.
    fn transact<T>(
        &mut self,
        renderers: Rc<Renderers>,
        change: impl FnOnce(&mut BoardEditor) -> Attempt<T>,
    ) -> Attempt<T> {
        let mut boards = self.boards.clone();
        let mut transaction = self.ledger.begin();
        let (team, files) = transaction.team_and_files();
        let result = change(&mut BoardEditor { boards: &mut boards, team, files, renderer: renderers.for_agents() })?;
        transaction.commit(renderers.for_agents())?;
        self.boards = boards;
        self.renderers = renderers;
        Ok(result)
    }

    fn reply(&mut self, reader: &Actor, outcome: Outcome, told: &Told) -> Attempt<Reply> {
        let renderer = self.renderers.for_reader(reader);
        Ok(match outcome {
            Outcome::Done { answer, sent, .. } => {
                let translate =
                    |translator: &Renderer| translator.say(&answer) + "\n" + &translator.told(&answer, told);
                let translated = self.renderers.translator(reader).map(translate);
                let (text, told) = (renderer.say(&answer), renderer.told(&answer, told));
                let agents = match answer {
                    Answer::Restarting { agents } | Answer::Stopping { agents } => agents,
                    _ => Vec::new(),
                };
                Done { text, told, translated, sent, agents }.into()
            }
            Outcome::Messages(messages) => {
                let translate = |message: &Message| Some(self.renderers.translator(reader)?.say(&message.body));
                let view = |message| MessageView { translated: translate(message), ..renderer.view(message) };
                messages.iter().map(view).collect::<Vec<_>>().into()
            }
            Outcome::View(Reply::Status(status)) => self.complete_status(*status).into(),
            Outcome::View(reply) => reply,
            Outcome::Lessons(lessons) => lessons::views(&self.project.root, self.renderer(), lessons)?.into(),
            Outcome::Archive => {
                end_survivors(&self.project);
                self.archive()?;
                Done::default().into()
            }
            // These have been carried out by now.
            Outcome::Apply(_)
            | Outcome::Restore
            | Outcome::Accept
            | Outcome::Allow { .. }
            | Outcome::Undo { .. }
            | Outcome::Diff(_) => Done::default().into(),
        })
    }

    fn explain(&self, reader: &Actor, error: AttemptError) -> Error {
        match error {
            AttemptError::Refused(refusal) => self.refuse(reader, &refusal),
            AttemptError::Failed(error) => error,
            AttemptError::FileChanged => {
                Error::new("the files keep changing", "stop whatever is rewriting them, then try again")
            }
        }
    }

    /// Adds what the rules cannot know.
    fn complete_status(&mut self, mut status: Status) -> Status {
        for agent in &mut status.agents {
            if let Some(at) = agent.resets_at {
                agent.detail = format!("until {}: {}", text::local_time(at, "%a %H:%M"), agent.detail);
            }
        }
        if status.running && self.project.has_gone() {
            let Error { cause, hint, .. } = self.refuse(&Actor::User, &Refusal::RootGone);
            status.needs_user.insert(0, cause.clone());
            status.needs.insert(0, NeedView::needing_an_edit(cause, &hint));
        } else if status.running {
            self.edits.refresh(&self.project.root);
            status.pending = self.edits.pending(self.team());
        }
        if status.running {
            status.supervisor_pid = Some(std::process::id());
        }
        status
    }

    /// Does what has become due, stores it, and returns what the supervisor must now do.
    pub fn advance(&mut self) -> Vec<Effect> {
        self.set_clock();
        self.ledger.observe().advance();
        self.flush();
        self.ledger.observe().take_effects()
    }

    pub fn alarm(&self) -> Option<Instant> {
        self.team().alarm().map(|alarm| self.opened + alarm)
    }

    /// Stops every agent. It needs no commit, so it works on a full disk.
    pub fn down(&mut self) {
        self.set_clock();
        self.ledger.observe().down();
    }

    pub fn job_ended(&mut self, id: JobId, end: JobEnd) {
        self.set_clock();
        self.ledger.observe().job_ended(id, end);
    }

    /// Someone has saved a board file.
    pub fn boards_saved(&mut self) {
        self.set_clock();
        self.look_at_boards(true);
    }

    /// Takes in edits that were made by hand. With `repair`, it also finishes any decision that they leave half made.
    fn look_at_boards(&mut self, repair: bool) {
        if self.project.has_gone() {
            return;
        }
        let may_write =
            || self.team().is_running() || consent::require_consent_to_write(&self.project, self.config()).is_ok();
        let repair = repair && may_write();
        let trees = self.trees_with_calls();
        let mut files = FileJournal::default();
        let (team, renderer) = (self.ledger.observe(), self.renderers.for_agents());
        let mut editor = BoardEditor { boards: &mut self.boards, team, files: &mut files, renderer };
        let strays = trees.map(|(own, calling)| editor.hold_strays(&own, &calling)).unwrap_or_default();
        editor.look(repair);
        files.keep();
        if strays > 0 {
            self.take_changes();
        }
    }

    fn require_root(&self) -> Result<(), Refusal> {
        if self.project.has_gone() { Err(Refusal::RootGone) } else { Ok(()) }
    }

    fn flush(&mut self) {
        let flushed = self.ledger.flush(self.renderers.for_agents());
        if let Err(error) = flushed {
            tracing::warn!("{}", error.cause);
        }
    }

    fn set_clock(&mut self) {
        self.ledger.observe().set_time(Now { wall: Time::now(), awake: self.opened.elapsed() });
    }
}

/// The goal and the cost of a team that is down.
pub fn stored_run(project: &Project) -> (Option<String>, f64) {
    (stored::<Run>(project).goal().map(String::from), stored::<SavedAgents>(project).cost_usd())
}

/// As much as can be read of one owner's state, without the lock.
fn stored<T: Stored + Default>(project: &Project) -> T {
    let records = Store::reader(&project.database()).ok().flatten().and_then(|store| store.records().ok());
    let mut owner = T::default();
    let _ = owner.load(&records.unwrap_or_default());
    owner
}
