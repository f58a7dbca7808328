//! The end of a run: the goal, the retrospective, its lessons, and starting clean.

use super::{
    Effect, Ruling, Team,
    input::accept_line,
    operations::Outcome,
    state::{
        agent::RunningAgent,
        finishing::{FinishStage, Finishing},
        prose::Prose,
    },
};
use crate::{
    model::{
        Actor, AgentName, Answer, BoardFile, Figures, FileChange, FinishProgress, LessonScope, LogEntry, LogEvent,
        LogKind, LogPosition, Message, MessageBody, Refusal, Retro, Retrospective, TaskState, op,
    },
    text,
};
use std::{path::PathBuf, sync::Arc, time::Duration};

/// The lead is given this much of each answer. retro.md has them whole.
const ANSWER_LENGTH: usize = 4000;

impl Team {
    pub(super) fn require_all_settled(&self) -> Ruling<()> {
        let tasks: Vec<_> = self.tasks.unfinished().map(|task| task.id).collect();
        let topics: Vec<_> = self.topics.undecided().iter().map(|topic| topic.id).collect();
        if tasks.is_empty() && topics.is_empty() { Ok(()) } else { Err(Refusal::Unfinished { tasks, topics }) }
    }

    pub(super) fn finish(&mut self, asked: &op::Finish) -> Ruling {
        let has_boards = BoardFile::BOTH.into_iter().any(|file| self.copies.text(file).is_some());
        if self.run.started().is_none() && !has_boards && self.tasks.count() == 0 {
            return Err(Refusal::NoRun);
        }
        if self.finishing.is_some() && !asked.no_retro {
            return Ok(Answer::Finishing.into());
        }
        if !asked.force {
            self.require_all_settled()?;
        }
        if !asked.force && self.running && self.run.claimed().is_some() {
            return Err(Refusal::Checking);
        }
        if !self.running {
            return Ok(Outcome::Archive);
        }
        self.finishing = Some(Finishing::new(self.now.awake, asked.timeout));
        self.record(Actor::User, None, LogEvent::Finishing);
        if asked.no_retro {
            self.finishing = Some(Finishing::over());
            self.effects.push(Effect::Finish);
            return Ok(Answer::Finishing.into());
        }
        if !self.is_over_budget() {
            // Work that a pause halted is not taken up again for the sake of a retrospective.
            self.run.unpause();
        }
        for name in self.config.clone().agents() {
            if self.can_answer(name) && !self.run.was_asked_for_retro(name) {
                self.run.ask_for_retro(name);
                self.prompt(name, MessageBody::Retro);
            }
        }
        Ok(Answer::Finishing.into())
    }

    fn can_answer(&self, name: &AgentName) -> bool {
        let is_able = |agent: &RunningAgent| !agent.process.is_stopped() && !agent.trouble.needs_user();
        self.agents.get(name).is_some_and(is_able) && self.saved.get(name).took_part() && self.run.paused().is_none()
    }

    /// Whether it may yet answer what it was asked. One that has ended its turn without answering will not.
    fn is_answering(&self, name: &AgentName) -> bool {
        let mut unsettled =
            self.mailboxes.waking(&name.into()).map(Arc::as_ref).chain(self.mailboxes.held(&name.into()));
        let is_asked =
            unsettled.any(|message| matches!(message.body, MessageBody::Retro | MessageBody::Lessons { .. }));
        self.can_answer(name) && (is_asked || self.saved.get(name).is_mid_turn())
    }

    pub(super) fn finish_progress(&self) -> Option<FinishProgress> {
        Some(match self.finishing?.stage() {
            FinishStage::Answers => FinishProgress::AwaitingAnswers(
                self.run.owing_retro().filter(|name| self.is_answering(name)).cloned().collect(),
            ),
            FinishStage::Lessons => FinishProgress::AwaitingLessons(self.lead()),
            FinishStage::Over => FinishProgress::Stopping,
        })
    }

    pub(super) fn finish_stage_end(&self) -> Option<Duration> {
        let deadline = self.finishing.filter(|_| self.running)?.deadline()?;
        let is_waiting = match self.finish_progress()? {
            FinishProgress::AwaitingAnswers(agents) => !agents.is_empty(),
            FinishProgress::AwaitingLessons(lead) => self.is_answering(&lead),
            FinishProgress::Stopping => false,
        };
        Some(if is_waiting { deadline } else { Duration::ZERO })
    }

    pub(super) fn end_finish_stage(&mut self) {
        let Some(finishing) = &mut self.finishing else { return };
        finishing.end_stage();
        if self.is_finished() {
            self.effects.push(Effect::Finish);
        } else if self.can_answer(&self.config.lead) {
            let answers = self.run.answers().iter().map(shortened).collect();
            self.prompt(&self.lead(), MessageBody::Lessons { answers });
        }
    }

    /// The retrospective is over, so the run is to be archived once the team has stopped.
    pub fn is_finished(&self) -> bool {
        self.finishing.is_some_and(|finishing| finishing.stage() == FinishStage::Over)
    }

    pub(super) fn retro(&mut self, actor: &Actor, asked: &op::Retro) -> Ruling {
        let agent = actor.agent().ok_or(Refusal::AgentsOnly)?.clone();
        // Having nothing to say under one heading is an answer too.
        let read =
            |field, text: &str| if text.trim().is_empty() { Ok(String::new()) } else { accept_line(field, text) };
        let worked = read("worked", &asked.worked)?;
        let problems = read("problems", &asked.problems)?;
        let next = read("next", &asked.next)?;
        self.record(&agent, None, LogEvent::RetroGiven);
        self.run.record_retro(Retro { agent, worked, problems, next });
        Ok(Answer::Retro.into())
    }

    pub(super) fn lesson(&mut self, actor: &Actor, asked: &op::Lesson) -> Ruling {
        let text = accept_line("text", &asked.text)?;
        let scope = self.lesson_scope(&asked.scope)?;
        if let Some(same) = self.lessons.waiting().find(|lesson| lesson.text == text && lesson.scope == scope) {
            return Ok(Answer::Lesson { lesson: same.id }.into());
        }
        let lesson = self.lessons.add(text, scope)?;
        let answer = Answer::Lesson { lesson: lesson.id };
        self.run.record_lesson(lesson.id);
        self.record(actor.clone(), None, LogEvent::LessonProposed(lesson));
        Ok(answer.into())
    }

    /// `role:NAME` names a role even if it is called `project` or `team`.
    fn lesson_scope(&self, given: &str) -> Ruling<LessonScope> {
        match text::fold(given).as_str() {
            "project" => Ok(LessonScope::Project),
            "team" => Ok(LessonScope::Team),
            name => {
                let role = self
                    .config
                    .find_role(name)
                    .or(name.strip_prefix("role:").and_then(|name| self.config.find_role(name)));
                role.map(|role| LessonScope::Role(role.name.clone()))
                    .ok_or_else(|| self.unknown_name(given, &["project", "team"]))
            }
        }
    }

    pub fn set_archive(&mut self, folder: PathBuf) {
        self.run.set_archive(folder);
    }

    /// All that retro.md is made from. `log` and `files` are the run's.
    pub fn retrospective(&self, log: Vec<LogEntry>, files: Vec<FileChange>) -> Retrospective {
        let count = |kind| log.iter().filter(|entry| entry.kind == kind).count();
        let figures = Figures {
            goal: self.run.goal().map(String::from),
            earlier_goals: self.run.earlier_goals().into(),
            archive: self.run.archive().map(PathBuf::from).unwrap_or_default(),
            started: self.run.started().unwrap_or(self.now.wall),
            ended: self.now.wall,
            topics: count(LogKind::Topic),
            decisions: count(LogKind::Decision),
            revisions: count(LogKind::Revision),
            tasks: self.tasks.count(),
            reopened: count(LogKind::Reopened),
            compactions: count(LogKind::Compaction),
            denials: count(LogKind::Denial),
            stalls: count(LogKind::Stall),
            rebriefs: count(LogKind::Rebrief),
            messages: count(LogKind::Message),
            unread: self.unread_by_user().len(),
            cost_usd: self.saved.cost_usd(),
            met: self.run.last_result().map(|result| result.met),
            branch: None,
            saved: Vec::new(),
        };
        // An agent that was removed during the run still took part in it.
        let removed = self.saved.names().filter(|name| !self.config.has_agent(name));
        let agents: Vec<_> = self.config.agents().chain(removed).collect();
        let answer_of = |name: &&AgentName| self.run.answers().iter().find(|answer| answer.agent == **name).cloned();
        Retrospective {
            runs: self.history.runs().cloned().chain([figures]).collect(),
            result: self.run.last_result(),
            base: self.run.base().map(String::from),
            files,
            checks: self.checks.of_run(self.run_id()).filter(|_| self.run.started().is_some()).cloned().collect(),
            answers: agents.iter().filter_map(answer_of).collect(),
            lessons: self.run.lessons().iter().filter_map(|id| self.lessons.get(*id).ok()).cloned().collect(),
            done: self.tasks.all().into_iter().filter(|task| task.state == TaskState::Done).collect(),
            unfinished: self.tasks.unfinished().cloned().collect(),
            unread: self.unread_by_user(),
            costs: agents.into_iter().map(|name| (name.clone(), self.saved.get(name).cost_usd())).collect(),
            log,
        }
    }

    fn unread_by_user(&self) -> Vec<Message> {
        let waking = self.mailboxes.waking(&Actor::User).map(Arc::as_ref);
        let is_written = |message: &&Message| match message.body {
            MessageBody::Message { .. } => true,
            MessageBody::Reply { .. } => message.wake,
            _ => false,
        };
        let mut unread: Vec<_> = waking.chain(self.mailboxes.quiet(&Actor::User)).filter(is_written).cloned().collect();
        unread.sort_by_key(|message| message.id);
        unread
    }

    /// Forgets the run. `log_end` is the last log entry that belongs to it.
    pub fn close_run(&mut self, figures: Figures, log_end: LogPosition) {
        self.history.add_run(figures);
        self.run.close(log_end);
        self.mailboxes.close_run();
        self.saved.close_run();
        self.entries.close_run();
        self.prose = Prose::default();
        self.topics.close_run();
        self.copies.close_run();
        self.tasks.close_run();
        self.changes.close_run();
        self.checks.close_run();
        self.workspace.close_run();
        self.finishing = None;
        self.mark_changed();
    }
}

fn shortened(answer: &Retro) -> Retro {
    let [worked, problems, next] =
        [&answer.worked, &answer.problems, &answer.next].map(|text| text::clip(text, ANSWER_LENGTH));
    Retro { agent: answer.agent.clone(), worked, problems, next }
}
