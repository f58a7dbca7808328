//! What a process is doing: its turn, as the hooks tell it, and its activity, as it reports that itself.

use crate::model::{DeliveredContext, ReportedActivity};
use std::time::Duration;

/// A turn that the agent calls idle is over after this, even if no hook says so, as when a hook blocked its prompt.
const UNREPORTED_END: Duration = Duration::from_secs(1);
/// An ask's hook and the report of its dialog come by different ways, and within this of each other.
const DIALOG_PATIENCE: Duration = Duration::from_secs(2);
/// How long posts wait for an Esc to be reported.
const ESCAPE_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Turns {
    current: Option<Turn>,
    has_had_turn: bool,
    /// Its last turn left a job running.
    left_background_job: bool,
    has_draft: bool,
    reported: Option<ReportedActivity>,
    /// When it last did or said anything.
    last_active: Duration,
    /// Until when an Esc is taken to be on its way.
    escaping_until: Option<Duration>,
    dialog_doubted_until: Option<Duration>,
}

#[derive(Clone, Default)]
struct Turn {
    /// `None` if it was first seen at a tool call. The user's own Stop hook can carry on a turn that we saw end.
    id: Option<String>,
    prompt: Prompt,
    tool_running: bool,
    /// The answer that is being carried out was written before the board's latest change.
    stale: bool,
    /// It has told someone something.
    spoke: bool,
    /// What the answer that is being carried out has reported.
    conclusion: Option<Conclusion>,
}

/// A report after which there may be nothing left to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion {
    Work,
    Retrospective,
}

/// Esc before any output withdraws a typed prompt, and the context that came with it.
#[derive(Clone, Default)]
enum Prompt {
    /// It was a post, or the model has answered.
    #[default]
    Final,
    Withdrawable(Option<DeliveredContext>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnStep {
    Close,
    StopWaitingForEscape,
    BelieveDialog,
}

impl Turns {
    pub fn is_in_turn(&self) -> bool {
        self.current.is_some()
    }

    pub fn has_had_turn(&self) -> bool {
        self.has_had_turn
    }

    pub fn reported(&self) -> Option<&ReportedActivity> {
        self.reported.as_ref()
    }

    pub fn last_active(&self) -> Duration {
        self.last_active
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self.reported, Some(ReportedActivity::Blocked(_)))
    }

    pub fn is_dialog_doubted(&self) -> bool {
        self.dialog_doubted_until.is_some()
    }

    /// In a turn, behind a dialog, or waiting for a background job.
    pub fn is_busy(&self) -> bool {
        self.is_in_turn() || self.reported.as_ref().is_some_and(|reported| *reported != ReportedActivity::Idle)
    }

    pub fn is_only_in_background(&self) -> bool {
        self.left_background_job && !self.is_in_turn() && !self.is_blocked()
    }

    pub fn is_running_tool(&self) -> bool {
        self.current.as_ref().is_some_and(|turn| turn.tool_running)
    }

    pub fn is_stale(&self) -> bool {
        self.current.as_ref().is_some_and(|turn| turn.stale)
    }

    /// It is in a turn, and has told nobody anything in it.
    pub fn is_silent(&self) -> bool {
        self.current.as_ref().is_some_and(|turn| !turn.spoke)
    }

    pub fn conclusion(&self) -> Option<Conclusion> {
        self.current.as_ref()?.conclusion
    }

    pub fn has_draft(&self) -> bool {
        self.has_draft
    }

    /// Keys that answer a dialog are no draft.
    pub fn set_draft(&mut self, has_draft: bool) {
        if !self.is_blocked() {
            self.has_draft = has_draft;
        }
    }

    pub fn is_escaping(&self) -> bool {
        self.escaping_until.is_some()
    }

    /// An Esc with no turn to stop, or a second one, would open a menu.
    pub fn can_be_interrupted(&self) -> bool {
        self.is_in_turn() && self.reported != Some(ReportedActivity::Idle) && !self.is_escaping()
    }

    /// The end of an interrupted turn can be reported after the next turn has begun.
    pub fn is_superseded(&self, id: &str) -> bool {
        self.current.as_ref().and_then(|turn| turn.id.as_deref()).is_some_and(|current| current != id)
    }

    /// What would not have reached the model if the turn were interrupted now.
    pub fn withdrawable(&self) -> Option<&DeliveredContext> {
        match &self.current.as_ref()?.prompt {
            Prompt::Withdrawable(delivered) => delivered.as_ref(),
            Prompt::Final => None,
        }
    }

    pub fn next(&self) -> Option<(Duration, TurnStep)> {
        let seems_over = self.is_in_turn() && self.reported == Some(ReportedActivity::Idle);
        let close = seems_over.then_some((self.last_active + UNREPORTED_END, TurnStep::Close));
        let escape = self.escaping_until.map(|until| (until, TurnStep::StopWaitingForEscape));
        let dialog = self.dialog_doubted_until.map(|until| (until, TurnStep::BelieveDialog));
        escape.into_iter().chain(close).chain(dialog).min_by_key(|(at, _)| *at)
    }

    pub fn mark_active(&mut self, now: Duration) {
        self.last_active = now;
    }

    pub fn set_reported(&mut self, now: Duration, activity: ReportedActivity) {
        self.reported = Some(activity);
        self.doubt_dialog(now);
    }

    /// In a turn, a dialog may be that of an ask which has yet to come, or has just been answered.
    pub fn doubt_dialog(&mut self, now: Duration) {
        self.dialog_doubted_until = (self.is_blocked() && self.is_in_turn()).then_some(now + DIALOG_PATIENCE);
    }

    pub fn believe_dialog(&mut self) {
        self.dialog_doubted_until = None;
    }

    /// A prompt begins a turn, or joins the one that has its id.
    pub fn prompted(&mut self, id: String, typed: bool) {
        if self.current.as_ref().is_none_or(|turn| turn.id.as_ref() != Some(&id)) {
            let prompt = if typed { Prompt::Withdrawable(None) } else { Prompt::Final };
            self.current = Some(Turn { id: Some(id), prompt, ..Turn::default() });
        }
        self.has_had_turn = true;
        self.left_background_job = false;
    }

    pub fn context_delivered(&mut self, delivered: &DeliveredContext) {
        if let Some(Turn { prompt: Prompt::Withdrawable(first @ None), .. }) = &mut self.current {
            *first = Some(delivered.clone());
        }
    }

    pub fn tool_started(&mut self) {
        let turn = self.current.get_or_insert_default();
        turn.prompt = Prompt::Final;
        turn.tool_running = true;
    }

    /// The model is about to be asked again.
    pub fn tools_ended(&mut self) {
        let turn = self.current.get_or_insert_default();
        turn.prompt = Prompt::Final;
        turn.tool_running = false;
        turn.stale = false;
        turn.conclusion = None;
    }

    pub fn mark_stale(&mut self) {
        if let Some(turn) = &mut self.current {
            turn.stale = true;
        }
    }

    pub fn mark_spoke(&mut self) {
        if let Some(turn) = &mut self.current {
            turn.spoke = true;
        }
    }

    pub fn mark_concluded(&mut self, conclusion: Conclusion) {
        if let Some(turn) = &mut self.current {
            turn.conclusion = Some(conclusion);
        }
    }

    /// No hook tells whether such a turn leaves a job running. If the agent goes on working, that is why.
    pub fn end_without_request(&mut self) {
        self.left_background_job = true;
    }

    pub fn set_background_job(&mut self, running: bool) {
        self.left_background_job = running;
    }

    pub fn begin_escape(&mut self, now: Duration) {
        self.escaping_until = Some(now + ESCAPE_PATIENCE);
    }

    pub fn end_escape(&mut self) {
        self.escaping_until = None;
    }

    pub fn close(&mut self) {
        self.current = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_prompts_context_can_be_withdrawn_until_the_model_has_answered() {
        let mut turns = Turns::default();
        let first = DeliveredContext { briefing: true, ..DeliveredContext::default() };
        turns.prompted("1".into(), true);
        turns.context_delivered(&first);
        turns.context_delivered(&DeliveredContext::default());
        assert_eq!(turns.withdrawable(), Some(&first));
        turns.tool_started();
        assert_eq!(turns.withdrawable(), None);
    }

    #[test]
    fn a_turn_that_was_first_seen_at_a_tool_call_is_ended_by_any_id() {
        let mut turns = Turns::default();
        turns.tool_started();
        assert!(!turns.is_superseded("1"));
        turns.prompted("2".into(), false);
        assert!(turns.is_superseded("1") && !turns.is_superseded("2"));
    }
}
