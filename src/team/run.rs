//! The end of a run: the goal, the retrospective, and starting clean.

use super::{
    Effect, Outcome, Ruling, Team, accept, accept_line,
    saved::{Counters, DeliveryState, Run},
};
use crate::{
    model::{Actor, AgentName, Answer, BoardFile, Figures, LogKind, Message, MessageBody, Refusal, Retro, TaskId},
    text,
};
use std::time::Duration;

/// The lead is given this much of each answer. retro.md has them whole.
const ANSWER_LENGTH: usize = 800;

#[derive(Clone, Copy, Debug)]
pub struct Finishing {
    stage: Stage,
    answers_until: Duration,
    lessons_until: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Answers,
    Lessons,
    Over,
}

impl Team {
    fn need_all_settled(&self) -> Ruling<()> {
        let tasks = text::join(self.saved.tasks.keys());
        let topics = text::join(self.topics.values().filter(|topic| topic.decision().is_none()).map(|topic| topic.id));
        if tasks.is_empty() && topics.is_empty() { Ok(()) } else { Err(Refusal::Unfinished { tasks, topics }) }
    }

    pub(super) fn goal_done(&mut self, actor: &Actor, given: &str) -> Ruling {
        let summary = accept("summary", given, text::ENTRY_LIMIT)?;
        self.need_all_settled()?;
        let run = self.saved.run.edit();
        (run.done, run.last_summary) = (Some(summary.clone()), Some(summary.clone()));
        self.mail(actor, &Actor::User, MessageBody::GoalDone { summary }, true);
        Ok(Answer::GoalDone.into())
    }

    pub(super) fn finish(&mut self, force: bool, timeout: Duration) -> Ruling {
        let has_boards = BoardFile::BOTH.into_iter().any(|file| self.saved.copies.has(file));
        if self.saved.run.started.is_none() && !has_boards && self.saved.counters.task == TaskId(0) {
            return Err(Refusal::NoRun);
        }
        if self.finishing.is_some() {
            return Ok(Answer::Finishing.into());
        }
        if !force {
            self.need_all_settled()?;
        }
        if !self.running {
            return Ok(Outcome::Archive);
        }
        let (now, timeout) = (self.now.awake, timeout.min(Duration::from_secs(86_400)));
        self.finishing = Some(Finishing {
            stage: Stage::Answers,
            answers_until: now + timeout * 2 / 3,
            lessons_until: now + timeout,
        });
        if !self.is_over_budget() {
            // Work that a pause halted is not taken up again for the sake of a retrospective.
            self.saved.run.edit().paused = None;
        }
        for agent in self.config.clone().agents() {
            if self.can_answer(agent) && !self.saved.run.asked.contains(agent) {
                self.saved.run.edit().asked.push(agent.clone());
                self.mail(&Actor::Teamctl, &agent.into(), MessageBody::Retro, true);
            }
        }
        Ok(Answer::Finishing.into())
    }

    fn can_answer(&self, agent: &AgentName) -> bool {
        let running = self.live.get(agent).is_some_and(|live| !live.is_stopped());
        running
            && self.saved.seat(agent).took_part
            && self.saved.run.paused.is_none()
            && !self.trouble_needs_user(agent)
    }

    /// Whether it may yet answer what it was asked. One that has ended its turn without answering will not.
    fn is_answering(&self, agent: &AgentName) -> bool {
        let asked = |lane| {
            self.lane(&agent.into(), lane)
                .any(|mail| matches!(mail.body, MessageBody::Retro | MessageBody::Lessons { .. }))
        };
        self.can_answer(agent)
            && (asked(DeliveryState::Wake) || asked(DeliveryState::Held) || self.saved.seat(agent).mid_turn)
    }

    fn unanswered(&self) -> Vec<&AgentName> {
        let Run { asked, answers, .. } = &*self.saved.run;
        asked
            .iter()
            .filter(|agent| answers.iter().all(|answer| answer.agent != **agent) && self.is_answering(agent))
            .collect()
    }

    pub(super) fn advance_finish(&mut self) {
        let Some(mut finishing) = self.finishing.filter(|_| self.running) else { return };
        let lead = self.config.lead.clone();
        if finishing.stage == Stage::Answers && (self.unanswered().is_empty() || self.due(finishing.answers_until)) {
            finishing.stage = Stage::Lessons;
            let short = |answer: &Retro| {
                let [worked, problems, next] =
                    [&answer.worked, &answer.problems, &answer.next].map(|text| text::clip(text, ANSWER_LENGTH));
                Retro { agent: answer.agent.clone(), worked, problems, next }
            };
            if self.can_answer(&lead) {
                self.mail(
                    &Actor::Teamctl,
                    &self.lead(),
                    MessageBody::Lessons { answers: self.saved.run.answers.iter().map(short).collect() },
                    true,
                );
            }
        }
        if finishing.stage == Stage::Lessons && (!self.is_answering(&lead) || self.due(finishing.lessons_until)) {
            finishing.stage = Stage::Over;
            self.effects.push(Effect::Finish);
        }
        self.finishing = Some(finishing);
    }

    pub(super) fn finish_progress(&self) -> Option<String> {
        Some(match self.finishing?.stage {
            Stage::Answers => format!("Waiting for the retrospective from {}", text::join(self.unanswered())),
            Stage::Lessons => format!("Waiting for {} to propose lessons", self.config.lead),
            Stage::Over => "Stopping the team".into(),
        })
    }

    /// The retrospective is over, so the run is to be archived once the team has stopped.
    pub fn is_finished(&self) -> bool {
        self.finishing.is_some_and(|finishing| finishing.stage == Stage::Over)
    }

    pub(super) fn retro(&mut self, actor: &Actor, given: [&String; 3]) -> Ruling {
        let agent = actor.agent().ok_or(Refusal::AgentsOnly)?.clone();
        // Having nothing to say under one heading is an answer too.
        let read =
            |field, text: &String| if text.trim().is_empty() { Ok(String::new()) } else { accept_line(field, text) };
        let (worked, problems, next) =
            (read("worked", given[0])?, read("problems", given[1])?, read("next", given[2])?);
        self.record(LogKind::Event, &agent, None, "gave its retrospective");
        let answers = &mut self.saved.run.edit().answers;
        answers.retain(|answer| answer.agent != agent);
        answers.push(Retro { agent, worked, problems, next });
        Ok(Answer::Retro.into())
    }

    /// Forgets the run. `log_end` is the last log entry that belongs to it.
    pub fn close_run(&mut self, figures: Figures, log_end: i64) {
        // What teamctl told the user about this run is over with it. What agents wrote stays unread.
        let is_over = |mail: &&Message| !matches!(mail.body, MessageBody::Message { .. });
        for id in self.lane(&Actor::User, DeliveryState::Wake).filter(is_over).map(|mail| mail.id).collect::<Vec<_>>() {
            self.shift(&Actor::User, id, DeliveryState::Wake, DeliveryState::Read);
        }
        let saved = &mut self.saved;
        saved.past_runs.insert(saved.past_runs.len(), figures);
        *saved.run.edit() = Run { log_start: log_end, ..Run::default() };
        let Counters { message, lesson, has_started, .. } = *saved.counters;
        *saved.counters.edit() = Counters { message, lesson, has_started, ..Counters::default() };
        saved.mail.retain(|(to, ..), _| *to == Actor::User);
        saved.seats.clear();
        saved.entries.clear();
        saved.retired.clear();
        saved.copies.clear();
        saved.tasks.clear();
        saved.finished_tasks.clear();
        saved.asks.clear();
        self.finishing = None;
    }
}
