//! A run, from `up` to `finish`: its goals, whether the team is paused, and the retrospective's answers.

use super::table::{Rows, Single, Stored};
use crate::{
    model::{AgentName, Check, GoalResult, LessonId, LogPosition, Pause, Refusal, Retro, Time},
    team::Ruling,
    text,
};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Run(Single<Saved>);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Saved {
    goal: Option<String>,
    /// The goal that team.toml had when the run got its own, so that an edit to it can be told.
    goal_in_file: Option<String>,
    earlier_goals: Vec<String>,
    started: Option<Time>,
    /// The last log entry before the run.
    log_start: LogPosition,
    /// The constraints of team.toml that have been put on the board.
    constraints: Vec<String>,
    paused: Option<Pause>,
    /// The lead's summary, while the goal is done.
    done: Option<String>,
    /// The lead's last summary, even if more has been asked for since.
    last_summary: Option<String>,
    /// These two go with `last_summary`.
    unmet: bool,
    check: Option<Check>,
    /// The lead's summary, while it waits for its check.
    claimed: Option<String>,
    /// The commit that was checked out when it began.
    base: Option<String>,
    /// Those who have been asked for a retrospective, and what they said.
    asked: Vec<AgentName>,
    answers: Vec<Retro>,
    lessons: Vec<LessonId>,
    /// Chosen before anything is moved, so that a `finish` that fails can be repeated.
    archive: Option<PathBuf>,
}

impl Stored for Run {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("run", &mut self.0)]
    }
}

impl Run {
    pub fn goal(&self) -> Option<&str> {
        self.0.get().goal.as_deref()
    }

    pub fn earlier_goals(&self) -> &[String] {
        &self.0.get().earlier_goals
    }

    pub fn started(&self) -> Option<Time> {
        self.0.get().started
    }

    pub fn log_start(&self) -> LogPosition {
        self.0.get().log_start
    }

    pub fn constraints(&self) -> &[String] {
        &self.0.get().constraints
    }

    pub fn paused(&self) -> Option<Pause> {
        self.0.get().paused
    }

    /// The lead's summary, if the goal is done.
    pub fn summary(&self) -> Option<&str> {
        self.0.get().done.as_deref()
    }

    /// What the lead last reported, even if more has been asked for since.
    pub fn last_result(&self) -> Option<GoalResult> {
        let run = self.0.get();
        Some(GoalResult { summary: run.last_summary.clone()?, met: !run.unmet, check: run.check.clone() })
    }

    pub fn claimed(&self) -> Option<&str> {
        self.0.get().claimed.as_deref()
    }

    pub fn base(&self) -> Option<&str> {
        self.0.get().base.as_deref()
    }

    pub fn has_unmet_goal(&self) -> bool {
        self.goal().is_some() && self.summary().is_none() && self.claimed().is_none()
    }

    pub fn was_asked_for_retro(&self, agent: &AgentName) -> bool {
        self.0.get().asked.contains(agent)
    }

    /// Those who were asked for a retrospective, and have not given it.
    pub fn owing_retro(&self) -> impl Iterator<Item = &AgentName> {
        self.0.get().asked.iter().filter(|agent| self.answers().iter().all(|answer| answer.agent != **agent))
    }

    pub fn answers(&self) -> &[Retro] {
        &self.0.get().answers
    }

    /// The lessons that were proposed in this run.
    pub fn lessons(&self) -> &[LessonId] {
        &self.0.get().lessons
    }

    pub fn archive(&self) -> Option<&Path> {
        self.0.get().archive.as_deref()
    }

    /// The goal after an `up` that is `given` one, or not, while team.toml has `in_file`. A run keeps its goal
    /// until the lead has reported on it.
    pub fn goal_after_up(&self, given: Option<&str>, in_file: Option<&str>) -> Ruling<Option<String>> {
        let edited = in_file.filter(|_| in_file != self.0.get().goal_in_file.as_deref());
        match (self.goal(), given.or(edited)) {
            (Some(current), Some(wanted)) if text::line(current) != text::line(wanted) => match self.summary() {
                Some(_) => Ok(Some(wanted.into())),
                None => Err(Refusal::OtherGoal { goal: text::line(&text::clip(current, 200)) }),
            },
            _ => Ok(self.goal().or(given).or(in_file).map(String::from)),
        }
    }

    /// Does nothing if the run has begun before.
    pub fn begin(&mut self, at: Time) {
        self.0.edit().started.get_or_insert(at);
    }

    pub fn set_goal(&mut self, goal: String, in_file: Option<String>) {
        let run = self.0.edit();
        run.earlier_goals.extend(run.goal.replace(goal));
        run.last_summary = None;
        run.goal_in_file = in_file;
        run.done = None;
    }

    pub fn set_base(&mut self, commit: Option<String>) {
        self.0.edit().base = commit;
    }

    pub fn claim_done(&mut self, summary: String) {
        self.mark_not_done();
        self.0.edit().claimed = Some(summary);
    }

    pub fn mark_done(&mut self, GoalResult { summary, met, check }: GoalResult) {
        let run = self.0.edit();
        run.done = Some(summary.clone());
        run.last_summary = Some(summary);
        run.unmet = !met;
        run.check = check;
        run.claimed = None;
    }

    /// More has been asked for, so the goal has to be reported again.
    pub fn mark_not_done(&mut self) {
        let run = self.0.edit();
        run.done = None;
        run.claimed = None;
    }

    pub fn set_constraints(&mut self, constraints: Vec<String>) {
        self.0.edit().constraints = constraints;
    }

    pub fn pause(&mut self, why: Pause) {
        self.0.edit().paused = Some(why);
    }

    pub fn unpause(&mut self) {
        self.0.edit().paused = None;
    }

    pub fn ask_for_retro(&mut self, agent: &AgentName) {
        self.0.edit().asked.push(agent.clone());
    }

    /// An agent's later answer replaces its earlier one.
    pub fn record_retro(&mut self, answer: Retro) {
        let answers = &mut self.0.edit().answers;
        answers.retain(|earlier| earlier.agent != answer.agent);
        answers.push(answer);
    }

    pub fn record_lesson(&mut self, lesson: LessonId) {
        self.0.edit().lessons.push(lesson);
    }

    pub fn set_archive(&mut self, folder: PathBuf) {
        self.0.edit().archive = Some(folder);
    }

    /// `log_end` is the last log entry that belongs to this run.
    pub fn close(&mut self, log_end: LogPosition) {
        self.0.set(Saved { log_start: log_end, ..Saved::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_keeps_its_goal_and_only_a_different_one_that_is_asked_for_is_refused() {
        let mut run = Run::default();
        assert_eq!(run.goal_after_up(Some("given"), Some("file")), Ok(Some("given".into())));
        run.set_goal("given".into(), Some("file".into()));
        assert_eq!(run.goal_after_up(None, Some("file")), Ok(Some("given".into())));
        assert!(run.goal_after_up(None, Some("edited")).is_err() && run.goal_after_up(Some("other"), None).is_err());
    }

    #[test]
    fn asking_for_more_undoes_the_goal_and_keeps_its_summary_for_the_retrospective() {
        let mut run = Run::default();
        run.set_goal("goal".into(), None);
        let result = GoalResult { summary: "shipped".into(), met: true, check: None };
        run.mark_done(result.clone());
        assert!(!run.has_unmet_goal());
        run.mark_not_done();
        assert_eq!((run.has_unmet_goal(), run.last_result()), (true, Some(result)));
    }
}
