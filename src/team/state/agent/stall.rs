//! An agent that owes work and makes no progress. The ladder: two re-briefs, then the lead is told, then the user.

use super::repeats::Repeats;
use crate::{
    model::{TaskId, ToolBatch, TopicId},
    text,
};
use std::{collections::BTreeMap, time::Duration};

/// How many re-briefs come before the lead is told.
const REBRIEFS: u32 = 2;
/// How many columns of an agent's last message are kept, to be passed on: as many as any message can have.
const LAST_WORDS: usize = text::MESSAGE_LIMIT / 4;

#[derive(Clone, Default)]
pub struct StallWatch {
    owed: Owed,
    ladder: Ladder,
    /// It has asked for something, and has had no message since.
    awaits: Option<Awaited>,
    last_words: String,
    tools: Tools,
    repeats: Repeats,
    /// For each subagent of this turn, by its id: its repeats, and when its running calls began.
    subagents: BTreeMap<String, (Repeats, Option<Duration>)>,
    /// The fingerprint of the last batch that changed a file.
    last_edit: Option<u64>,
}

/// Work that an agent could be doing now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owed {
    pub tasks: Vec<TaskId>,
    /// Topics that wait for its opinion or, if it is the lead, its decision.
    pub topics: Vec<TopicId>,
}

impl Owed {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.topics.is_empty()
    }
}

/// What has been done about its lack of progress.
#[derive(Clone, Default)]
struct Ladder {
    climbed: u32,
    /// When the last rung was climbed, or the watch began.
    since: Duration,
    stalled: bool,
    halted: bool,
    /// Turns that it has ended with a task open and without a word.
    silences: u32,
}

#[derive(Clone, Default)]
struct Tools {
    /// The batch that is running writes to a project file.
    editing: bool,
    /// A call of the batch that is running has failed.
    failed: bool,
    started: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    Teammate,
    User,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rung {
    Rebrief,
    TellLead,
    TellUser,
}

/// What to do about a turn that ended with a task open and nobody told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SilenceStep {
    Remind,
    TellLead,
}

impl StallWatch {
    pub fn owed(&self) -> &Owed {
        &self.owed
    }

    pub fn awaits(&self) -> Option<Awaited> {
        self.awaits
    }

    pub fn last_words(&self) -> &str {
        &self.last_words
    }

    pub fn is_stalled(&self) -> bool {
        self.ladder.stalled
    }

    pub fn is_on_ladder(&self) -> bool {
        self.ladder.climbed > 0
    }

    pub fn is_looping(&self) -> bool {
        self.repeats.is_looping()
    }

    /// Everything short of the user has been tried.
    pub fn needs_user(&self) -> bool {
        self.ladder.stalled && self.ladder.climbed > REBRIEFS + 1
    }

    /// When the next rung is to be climbed, if it does nothing after `last_active`.
    pub fn deadline(&self, last_active: Duration, stall_after: Duration) -> Option<Duration> {
        let at = if self.is_looping() { Duration::ZERO } else { last_active.max(self.ladder.since) + stall_after };
        (!self.needs_user()).then_some(at)
    }

    /// A change in what it owes starts the watch afresh.
    pub fn set_owed(&mut self, now: Duration, owed: Owed) {
        if self.owed != owed {
            self.owed = owed;
            self.start_afresh(now);
        }
    }

    pub fn start_afresh(&mut self, now: Duration) {
        self.ladder = Ladder { since: now, ..Ladder::default() };
    }

    /// The time until now does not count against it.
    pub fn excuse_until(&mut self, now: Duration) {
        self.ladder.since = now;
    }

    /// It has a reason to be idle.
    pub fn mark_not_stalled(&mut self) {
        self.ladder.stalled = false;
    }

    /// Its reminder is not owed again: an agent that edits and never reports must still reach the lead.
    pub fn leave_ladder(&mut self) {
        self.ladder.climbed = 0;
        self.ladder.stalled = false;
    }

    /// The lead has nobody but the user to turn to.
    pub fn climb(&mut self, now: Duration, is_lead: bool) -> Rung {
        if is_lead && self.ladder.climbed == REBRIEFS {
            self.ladder.climbed += 1;
        }
        let rung = match self.ladder.climbed {
            0..REBRIEFS => Rung::Rebrief,
            REBRIEFS => Rung::TellLead,
            _ => Rung::TellUser,
        };
        self.ladder.climbed += 1;
        self.ladder.since = now;
        self.ladder.stalled = true;
        self.repeats.mark_told();
        rung
    }

    pub fn count_silence(&mut self) -> Option<SilenceStep> {
        self.ladder.silences += 1;
        match self.ladder.silences {
            1 => Some(SilenceStep::Remind),
            2 => Some(SilenceStep::TellLead),
            _ => None,
        }
    }

    /// A question to the user outranks one to a teammate.
    pub fn begin_waiting(&mut self, whom: Awaited) {
        self.awaits = self.awaits.max(Some(whom));
    }

    pub fn end_waiting(&mut self) {
        self.awaits = None;
    }

    pub fn set_last_words(&mut self, words: &str) {
        self.last_words = text::clip(words.trim(), LAST_WORDS);
    }

    pub fn mark_editing(&mut self) {
        self.tools.editing = true;
    }

    pub fn mark_tool_failed(&mut self) {
        self.tools.failed = true;
    }

    /// Whether the batch that is ending has made an edit other than the last one.
    pub fn has_progressed(&self, batch: &ToolBatch) -> bool {
        self.has_edited(batch) && self.last_edit != Some(batch.fingerprint)
    }

    /// Whether the batch that is ending has changed a project file.
    pub fn has_edited(&self, batch: &ToolBatch) -> bool {
        self.tools.editing && !self.tools.failed && !batch.rejected
    }

    pub fn has_failure(&self, batch: &ToolBatch) -> bool {
        self.tools.failed || batch.has_rejection
    }

    pub fn tools_ended(&mut self, now: Duration, batch: &ToolBatch) {
        let took = now - self.tools.started.unwrap_or(now);
        if self.has_progressed(batch) {
            self.last_edit = Some(batch.fingerprint);
            self.repeats.forget_results();
        }
        self.repeats.count(batch, self.tools.failed || batch.rejected, took);
        self.tools = Tools::default();
        if !self.repeats.is_repeating() {
            self.mark_not_stalled();
        }
    }

    pub fn tool_started(&mut self, now: Duration, subagent: bool) {
        if !subagent {
            self.tools.started.get_or_insert(now);
            return;
        }
        // Every subagent's timer is started, which can only overestimate a wait.
        for (_, started) in self.subagents.values_mut() {
            started.get_or_insert(now);
        }
    }

    pub fn subagent_tools_ended(&mut self, now: Duration, subagent: String, batch: &ToolBatch) -> &Repeats {
        let (repeats, started) = self.subagents.entry(subagent).or_default();
        repeats.count(batch, batch.rejected, now - started.take().unwrap_or(now));
        repeats
    }

    pub fn turn_began(&mut self) {
        self.repeats.forget_results();
        self.subagents.clear();
        self.ladder.halted = false;
    }

    /// It goes on repeating itself, though everything short of the user has been tried.
    pub fn is_past_help(&self) -> bool {
        self.needs_user() && self.repeats.is_repeating()
    }

    /// Its turn was ended for that. It stays the user's to deal with, though it may owe nothing.
    pub fn is_halted(&self) -> bool {
        self.ladder.halted
    }

    pub fn mark_halted(&mut self) {
        self.ladder.halted = true;
    }

    pub fn forget_process(&mut self) {
        self.tools = Tools::default();
        self.repeats = Repeats::default();
    }
}

#[cfg(test)]
mod tests {
    use super::{Rung::*, *};

    const NOW: Duration = Duration::ZERO;

    #[test]
    fn the_ladder_ends_at_the_user_and_the_lead_is_not_told_about_itself() {
        for (is_lead, rungs) in
            [(false, &[Rebrief, Rebrief, TellLead, TellUser][..]), (true, &[Rebrief, Rebrief, TellUser])]
        {
            let mut watch = StallWatch::default();
            for rung in rungs {
                assert!(watch.deadline(NOW, NOW).is_some());
                assert_eq!(watch.climb(NOW, is_lead), *rung);
            }
            assert_eq!((watch.needs_user(), watch.deadline(NOW, NOW)), (true, None));
        }
    }

    #[test]
    fn only_a_change_in_what_is_owed_starts_the_watch_afresh() {
        let mut watch = StallWatch::default();
        watch.climb(NOW, false);
        watch.set_owed(NOW, Owed::default());
        assert!(watch.is_stalled());
        watch.set_owed(NOW, Owed { tasks: vec![TaskId(1)], topics: Vec::new() });
        assert!(!watch.is_stalled());
    }
}
