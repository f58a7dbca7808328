//! Whether a conversation has had its briefing, and knows the current roster.

use crate::model::ChangeId;

#[derive(Clone, Default)]
pub struct Awareness {
    briefed: bool,
    roster: Roster,
    /// The last stray change that one of its subagents has been told of.
    stray: ChangeId,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Roster {
    /// The one in its system prompt still holds.
    #[default]
    AsLaunched,
    Changed,
    /// It has been told of the change, and is told again with every briefing.
    Told,
}

impl Awareness {
    pub fn needs_briefing(&self) -> bool {
        !self.briefed
    }

    pub fn needs_roster(&self) -> bool {
        self.roster == Roster::Changed || (self.roster == Roster::Told && !self.briefed)
    }

    /// It has lost its context, or is to be briefed anyway.
    pub fn want_briefing(&mut self) {
        self.briefed = false;
    }

    pub fn last_stray_explained(&self) -> ChangeId {
        self.stray
    }

    pub fn mark_stray_explained(&mut self, change: ChangeId) {
        self.stray = change;
    }

    pub fn roster_changed(&mut self) {
        self.roster = Roster::Changed;
    }

    /// It has been given whatever it needed.
    pub fn mark_told(&mut self) {
        self.briefed = true;
        if self.roster == Roster::Changed {
            self.roster = Roster::Told;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_roster_is_told_once_and_again_with_each_briefing() {
        let mut awareness = Awareness::default();
        assert!(awareness.needs_briefing() && !awareness.needs_roster());
        awareness.roster_changed();
        awareness.mark_told();
        assert!(!awareness.needs_roster());
        awareness.want_briefing();
        assert!(awareness.needs_roster());
    }
}
