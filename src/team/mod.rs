//! The rules of a team. No I/O and no clock: an event and the time go in, and effects come out.
//!
//! Each piece of state has one owner in [`state`]. [`Team`] holds the owners, and the other files here only say which
//! of them to call, and in what order.
//!
//! An event is an operation ([`Team::ask`]), an agent's report ([`Team::report`]), the end of a job, or a change to a
//! board file. It records what is now true or wanted. [`Team::advance`] then does whatever has become due.

mod agenda;
mod api_errors;
mod asks;
mod authority;
mod board;
mod calls;
mod changes;
mod checks;
mod context;
mod discussions;
mod finish;
mod input;
mod landings;
mod lifecycle;
mod messaging;
mod needs;
mod operations;
mod pause;
mod posts;
mod reports;
mod review;
mod roster;
mod stalls;
mod standstill;
mod state;
mod status;
#[cfg(test)]
pub mod tests;
mod trees;
mod undo;
mod work;

pub use operations::Outcome;
pub use reports::{HookDecision, Occasion};
pub use state::{
    changes::Changes,
    copies::{Copies, StrayText},
    old_copy::OldCopy,
    run::Run,
    saved_agents::SavedAgents,
    table::Stored,
};

use crate::{
    config::Config,
    model::{
        Actor, AgentName, Ask, Entry, InboxBatch, InboxLimits, Job, JobId, LandingOrder, LaunchId, LogEvent, Need, Now,
        PendingLogEntry, Refusal, Task, TaskId, Top, Topic, TreeName, TreeOrder, Verdict,
    },
};
use state::{
    agent::RunningAgent, asks::Asks, checks::Checks, entries::Entries, finishing::Finishing, history::History,
    jobs::Jobs, lessons::Lessons, log::Log, mailboxes::Mailboxes, progress::Progress, prose::Prose, rounds::Rounds,
    table::Rows, tasks::Tasks, topics::Topics, workspace::Workspace,
};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

/// What the supervisor is to do.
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
        batch: InboxBatch,
    },
    Escape(AgentName),
    /// Give it to the hook that waits.
    Answer {
        ask: Arc<Ask>,
        verdict: Verdict,
    },
    /// End its process and all that it started, then report `Exited`.
    End(AgentName),
    /// End it without giving it time for anything.
    Kill(AgentName),
    /// Run it, then call [`Team::job_ended`].
    StartJob(JobId, Job),
    /// See the files, call [`Team::check_begins`], run `verify`, see them again, and call [`Team::check_ended`].
    Check,
    /// Each of these ends with the call of a like name: `tree_prepared`, `tree_retired`, `landing_ended`.
    PrepareTree(TreeOrder),
    RetireTree(TreeName),
    Land(Box<LandingOrder>),
    /// Stop the team, then archive the run.
    Finish,
}

type Ruling<T = Outcome> = Result<T, Refusal>;

/// A copy costs little whatever the size of the team's work, since the two share their tables until one changes.
#[derive(Clone)]
pub struct Team {
    config: Arc<Config>,
    inbox_limits: InboxLimits,
    now: Now,

    // These are stored.
    mailboxes: Mailboxes,
    tasks: Tasks,
    entries: Entries,
    topics: Topics,
    copies: Copies,
    run: Run,
    saved: SavedAgents,
    lessons: Lessons,
    history: History,
    changes: Changes,
    checks: Checks,
    asks: Asks,
    workspace: Workspace,
    log: Log,

    // These last as long as the supervisor.
    prose: Prose,
    rounds: Rounds,
    /// Every agent of `config`, and any that has left it and still has a process.
    agents: BTreeMap<AgentName, RunningAgent>,
    jobs: Jobs,
    progress: Progress,
    finishing: Option<Finishing>,
    /// `up` has been run, and `down` has not.
    running: bool,
    /// The needs that the user has been told of.
    told: Vec<Need>,
    /// When an agent last tried again after an API error.
    last_retry: Option<Duration>,

    /// Counts changes to entries, topics, tasks and the roster.
    edits: u64,
    derived: Option<Arc<Derived>>,
    effects: Vec<Effect>,
    alarm: Option<Duration>,
}

/// What follows from the entries and topics. It is kept, so that no hook has to go through a large board.
#[derive(Default)]
struct Derived {
    pinned: Top<Entry>,
    entries: Top<Entry>,
    undecided: Top<Topic>,
}

impl Stored for Team {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        let owners: [&mut dyn Stored; 13] = [
            &mut self.mailboxes,
            &mut self.tasks,
            &mut self.entries,
            &mut self.topics,
            &mut self.copies,
            &mut self.run,
            &mut self.saved,
            &mut self.lessons,
            &mut self.history,
            &mut self.changes,
            &mut self.checks,
            &mut self.asks,
            &mut self.workspace,
        ];
        owners.into_iter().flat_map(|owner| owner.tables()).collect()
    }
}

impl Team {
    /// A team that is down, and has nothing loaded.
    pub fn new(config: Arc<Config>, inbox_limits: InboxLimits) -> Self {
        Self {
            agents: config.agents().map(|name| (name.clone(), RunningAgent::default())).collect(),
            config,
            inbox_limits,
            now: Now::default(),
            mailboxes: Mailboxes::default(),
            tasks: Tasks::default(),
            entries: Entries::default(),
            topics: Topics::default(),
            copies: Copies::default(),
            run: Run::default(),
            saved: SavedAgents::default(),
            lessons: Lessons::default(),
            history: History::default(),
            changes: Changes::default(),
            checks: Checks::default(),
            asks: Asks::default(),
            workspace: Workspace::default(),
            log: Log::default(),
            prose: Prose::default(),
            rounds: Rounds::default(),
            jobs: Jobs::default(),
            progress: Progress::default(),
            finishing: None,
            running: false,
            told: Vec::new(),
            last_retry: None,
            edits: 0,
            derived: None,
            effects: Vec::new(),
            alarm: None,
        }
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn task(&self, id: TaskId) -> Option<&Task> {
        self.tasks.get(id).ok()
    }

    pub fn copies(&self) -> &Copies {
        &self.copies
    }

    pub fn now(&self) -> Now {
        self.now
    }

    pub fn set_time(&mut self, now: Now) {
        self.now = now;
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn unstored_log(&self) -> impl ExactSizeIterator<Item = &PendingLogEntry> {
        self.log.unstored()
    }

    /// The database now has all of [`Stored::unstored`] and [`Team::unstored_log`].
    pub fn mark_stored(&mut self) {
        for (_, table) in self.tables() {
            table.mark_stored();
        }
        self.log.mark_stored();
    }

    fn agent_mut(&mut self, agent: &AgentName) -> &mut RunningAgent {
        self.agents.entry(agent.clone()).or_default()
    }

    fn lead(&self) -> AgentName {
        self.config.lead.clone()
    }

    fn record(&mut self, from: impl Into<Actor>, to: Option<Actor>, event: LogEvent) {
        self.log.add(PendingLogEntry { at: self.now.wall, from: from.into(), to, event });
    }

    /// Logs a change to an entry, a topic or a task, which is progress.
    fn record_progress(&mut self, by: &Actor, to: Option<&AgentName>, event: LogEvent) {
        self.mark_changed();
        self.progress.mark(self.now.awake);
        self.record(by.clone(), to.map(Actor::from), event);
    }

    fn mark_changed(&mut self) {
        self.edits += 1;
        self.derived = None;
    }

    /// Works out again what follows from the entries, topics and tasks, if one has changed.
    fn refresh_derived(&mut self) {
        if self.derived.is_some() {
            return;
        }
        let (pinned, entries) = self.entries.by_importance(|entry| self.is_protected(entry));
        self.derived =
            Some(Arc::new(Derived { pinned, entries, undecided: Top::of(self.topics.undecided().iter().rev()) }));
        self.refresh_owed();
    }
}
