//! Those who have sent an agent a message and have had nothing back.
//!
//! A model often answers in plain text, which only its own terminal shows. These are the ones to pass that on to.

use crate::model::Actor;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Askers(BTreeMap<Actor, Asker>);

#[derive(Clone, Copy, Default)]
struct Asker {
    asked_a_question: bool,
    /// It has been given the words of a turn that left a job running.
    had_interim_answer: bool,
}

impl Askers {
    pub fn has(&self, asker: &Actor) -> bool {
        self.0.contains_key(asker)
    }

    pub fn has_open_question(&self) -> bool {
        self.0.values().any(|asker| asker.asked_a_question)
    }

    /// Each, and whether it asked a question.
    pub fn all(&self) -> Vec<(Actor, bool)> {
        self.0.iter().map(|(actor, asker)| (actor.clone(), asker.asked_a_question)).collect()
    }

    /// An answer calls for nothing in return, unless it asks something too.
    pub fn add(&mut self, from: &Actor, text: &str, is_answer: bool) {
        let is_question = text.contains(['?', '？']) || text.trim_end_matches(['。', ' ', '\n']).ends_with('か');
        if is_question || !is_answer {
            let asker = self.0.entry(from.clone()).or_default();
            asker.asked_a_question |= is_question;
            asker.had_interim_answer = false;
        }
    }

    pub fn mark_answered(&mut self, asker: &Actor) {
        self.0.remove(asker);
    }

    /// If the turn left a job running, the real answer may come with the next one.
    pub fn end_turn(&mut self, left_a_job: bool) {
        self.0.retain(|_, asker| left_a_job && !asker.had_interim_answer);
        for asker in self.0.values_mut() {
            asker.had_interim_answer = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_calls_for_one_in_return_only_if_it_is_a_question() {
        let mut askers = Askers::default();
        askers.add(&Actor::User, "Port 80.", true);
        assert_eq!(askers.all(), []);
        askers.add(&Actor::User, "どちらですか。", true);
        assert_eq!(askers.all(), [(Actor::User, true)]);
    }

    #[test]
    fn a_background_job_keeps_an_asker_for_one_more_turn() {
        let mut askers = Askers::default();
        askers.add(&Actor::User, "Look into it", false);
        for is_kept in [true, false] {
            askers.end_turn(true);
            assert_eq!(askers.has(&Actor::User), is_kept);
        }
    }
}
