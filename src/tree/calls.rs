//! The tool calls that are running, which is what tells whose a change is.
//!
//! A call is opened after a checkpoint and closed after another. So whoever has changed a file since it was last seen
//! still has a call open, unless it was no agent.

use super::{coverage::Coverage, version::now};
use crate::model::{AgentName, Blame, Caller, Reach};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

/// A call that was open when the supervisor was killed is taken to have run for at most this long.
const LONGEST_CALL: Duration = Duration::from_mins(10);

#[derive(Clone, Serialize, Deserialize)]
struct Call {
    caller: Caller,
    reach: Reach,
    began: Duration,
    #[serde(skip)]
    stage: Stage,
    /// It has asked for permission, and may not have got it yet.
    #[serde(skip)]
    has_asked: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    Running,
    /// It is over, and its last checkpoint is being made. The number tells that checkpoint's calls from another's.
    Closing(u64),
    /// It was open when an earlier supervisor ended.
    #[default]
    LeftOver,
}

pub struct Calls {
    open: Vec<Call>,
    /// The agents that are showing a dialog.
    blocked: BTreeSet<AgentName>,
    closings: u64,
    /// Has a copy of `open`, for the next supervisor.
    file: PathBuf,
}

/// Calls that have been marked as over.
pub struct Closing {
    number: u64,
    pub reaches: Vec<Reach>,
}

impl Calls {
    pub fn load(file: PathBuf) -> Self {
        let open = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        Self { open, blocked: BTreeSet::new(), closings: 0, file }
    }

    /// If this fails, a crash would leave their changes to nobody, and lose none.
    fn save(&self) {
        let _ = fs::write(&self.file, serde_json::to_vec(&self.open).unwrap_or_default());
    }

    pub fn open(&mut self, caller: Caller, reach: Reach) {
        self.open.push(Call { caller, reach, began: now(), stage: Stage::Running, has_asked: false });
        self.save();
    }

    pub fn begin_closing(&mut self, is_over: impl Fn(&Caller) -> bool) -> Option<Closing> {
        self.closings += 1;
        let mut reaches = Vec::new();
        for call in self.open.iter_mut().filter(|call| call.stage == Stage::Running && is_over(&call.caller)) {
            call.stage = Stage::Closing(self.closings);
            reaches.push(call.reach.clone());
        }
        (!reaches.is_empty()).then_some(Closing { number: self.closings, reaches })
    }

    pub fn close(&mut self, closing: &Closing) {
        self.open.retain(|call| call.stage != Stage::Closing(closing.number));
        self.save();
    }

    /// All that they did has been seen.
    pub fn forget_left_over(&mut self) {
        if self.has_left_over() {
            self.open.retain(|call| call.stage != Stage::LeftOver);
            self.save();
        }
    }

    pub fn forget_all(&mut self) {
        self.open.clear();
        self.save();
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn has_left_over(&self) -> bool {
        self.open.iter().any(|call| call.stage == Stage::LeftOver)
    }

    pub fn reaches_of(&self, agent: &AgentName) -> Vec<Reach> {
        self.open.iter().filter(|call| call.caller.agent == *agent).map(|call| call.reach.clone()).collect()
    }

    pub fn set_asking(&mut self, caller: &Caller, is_asking: bool) {
        for call in self.open.iter_mut().filter(|call| call.caller == *caller) {
            call.has_asked = is_asking;
        }
    }

    /// While a dialog waits for the user, its call does nothing, and the user may well be editing.
    pub fn set_blocked(&mut self, agent: &AgentName, is_blocked: bool) {
        if is_blocked {
            self.blocked.insert(agent.clone());
        } else {
            self.blocked.remove(agent);
        }
    }

    /// The agent's dialog has gone.
    pub fn end_asking(&mut self, agent: &AgentName) {
        self.set_blocked(agent, false);
        for call in self.open.iter_mut().filter(|call| call.caller.agent == *agent) {
            call.has_asked = false;
        }
    }

    fn active(&self, changed: Duration) -> impl Iterator<Item = &Call> {
        self.open.iter().filter(move |call| match call.stage {
            Stage::LeftOver => changed <= call.began + LONGEST_CALL,
            Stage::Running | Stage::Closing(_) => !(call.has_asked && self.blocked.contains(&call.caller.agent)),
        })
    }

    pub fn is_being_edited(&self, path: &Path) -> bool {
        self.open.iter().any(|call| call.reach == Reach::File(path.into()))
    }

    /// The agents with a command that could have made the last change to the file.
    pub fn suspects_for(&self, path: &Path) -> Vec<AgentName> {
        let changed = path.metadata().map_or(0, |file| file.ctime().max(0) as u64);
        self.with_reach(&Reach::Anywhere, Duration::from_secs(changed))
    }

    fn with_reach(&self, reach: &Reach, changed: Duration) -> Vec<AgentName> {
        let calls = self.active(changed).filter(|call| call.reach == *reach);
        Vec::from_iter(BTreeSet::from_iter(calls.map(|call| call.caller.agent.clone())))
    }

    /// Whose doing it is that the file has changed, at this time if that is known.
    pub(super) fn blame(&self, coverage: &Coverage, path: &Path, changed: Duration) -> Blame {
        let editors = self.with_reach(&Reach::File(path.into()), changed);
        let by = if editors.is_empty() { self.with_reach(&Reach::Anywhere, changed) } else { editors };
        let relative = path.strip_prefix(&coverage.root).unwrap_or(path);
        let writers = by.iter().filter(|agent| (coverage.may_edit)(agent, relative)).cloned().collect();
        Blame { by, writers, undoes: Vec::new() }
    }
}
