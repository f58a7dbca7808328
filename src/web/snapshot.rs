//! The team as the last update has left it. It is cheap to copy, so a page is made from one while the next comes.

use crate::{
    error::{Error, Result},
    model::{Actor, AgentName, Ask, LogEntry, Task, Topic},
    view::{BoardView, LOG_LENGTH, Review, Status, Update},
};
use imbl::Vector;
use serde::Serialize;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Snapshot {
    /// Goes up with each change.
    pub version: u64,
    /// The version at which a diff may last have changed.
    pub files_version: u64,
    pub status: Status,
    pub board: Arc<BoardView>,
    pub topics: Arc<Vec<Topic>>,
    pub tasks: Arc<Vec<Task>>,
    /// The run's latest changes, and its checks.
    pub review: Arc<Review>,
    pub asks: Arc<Vec<Ask>>,
    pub log: Vector<LogEntry>,
    /// Why the rest is out of date.
    pub problem: Option<Error>,
    pub demo: Option<Demo>,
}

#[derive(Clone, Serialize)]
pub struct Demo {
    pub label: String,
    /// What it is showing now.
    pub caption: String,
}

impl Snapshot {
    pub fn change(&mut self, change: impl FnOnce(&mut Self)) {
        self.version += 1;
        change(self);
    }

    pub fn take_in(&mut self, update: Result<Update>) {
        let Update { is_first, status, board, work, review, asks, log } = match update {
            Ok(update) => update,
            Err(problem) => {
                self.problem = Some(problem);
                self.status = self.status.clone().into_down();
                self.asks = Arc::default();
                return;
            }
        };
        self.problem = None;
        if status.started != self.status.started {
            self.files_version = self.version;
        }
        self.status = status;
        if let Some(board) = board {
            board.apply_to(Arc::make_mut(&mut self.board));
        }
        if let Some((topics, tasks)) = work {
            self.topics = topics.into();
            self.tasks = tasks.into();
        }
        if let Some(review) = review.filter(|review| *review != *self.review) {
            self.review = review.into();
            self.files_version = self.version;
        }
        if let Some(asks) = asks {
            self.asks = asks.into();
        }
        if is_first {
            self.log.clear();
        }
        self.log.extend(log);
        self.log = self.log.skip(self.log.len().saturating_sub(LOG_LENGTH));
    }

    /// What the team calls an agent, which may have left it.
    pub fn title<'a>(&'a self, agent: &'a AgentName) -> &'a str {
        self.status.agent(agent.as_str()).map_or(agent.as_str(), |agent| &agent.title)
    }

    pub fn title_of<'a>(&'a self, actor: &'a Actor) -> &'a str {
        actor.agent().map_or(actor.as_str(), |agent| self.title(agent))
    }
}
