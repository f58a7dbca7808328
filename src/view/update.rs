//! The one subscription: a front end says what it wants to follow, and is sent an update after each change.

use super::{Review, reply::BoardView, status::Status};
use crate::model::{Ask, EntryId, LogEntry, Task, Topic};
use serde::{Deserialize, Serialize};

/// A first update has at most this many log entries, and so has each later one.
pub const LOG_LENGTH: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interest {
    /// An update also comes when only the log has grown.
    Status,
    Everything,
}

/// The status, and whatever else has changed since the last update.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// It is the subscription's first, and replaces all that the front end had.
    pub is_first: bool,
    pub status: Status,
    pub board: Option<BoardUpdate>,
    pub work: Option<(Vec<Topic>, Vec<Task>)>,
    /// The run's latest changes, and its checks.
    pub review: Option<Review>,
    pub asks: Option<Vec<Ask>>,
    /// The new entries of this run, with long texts cut.
    pub log: Vec<LogEntry>,
}

/// The board, without the entries that the front end has already. An entry never changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoardUpdate {
    /// Those of them that are still on the board, in order.
    pub kept: Vec<EntryId>,
    /// Its entries are the ones that have come since.
    pub rest: BoardView,
}

impl BoardUpdate {
    pub fn apply_to(self, board: &mut BoardView) {
        let mut entries = std::mem::take(&mut board.entries);
        entries.retain(|entry| self.kept.binary_search(&entry.id).is_ok());
        entries.extend(self.rest.entries);
        *board = BoardView { entries, ..self.rest };
    }
}
