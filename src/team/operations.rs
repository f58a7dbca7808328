//! From an operation to the rule that carries it out, and what it can come to.

use super::{Ruling, Team};
use crate::{
    model::{
        Actor, Address, Answer, Ask, AskId, Blame, BoardEdit, Lesson, Message,
        op::{self, Op},
    },
    view::{Reply, Review},
};

/// What is left for the engine to do, once the rules have accepted an operation.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// Make the edit, then give the answer. `sent` are the messages that a caller can wait for.
    Done {
        answer: Answer,
        edit: Option<BoardEdit>,
        sent: Vec<Address>,
    },
    Messages(Vec<Message>),
    View(Reply),
    Lessons(Vec<Lesson>),
    /// Write the lesson into its file.
    Apply(Lesson),
    /// Write the last good copy over each board file that is held.
    Restore,
    /// Take each such file as it is.
    Accept,
    Undo {
        blame: Blame,
        dry_run: bool,
    },
    /// Write the rules into team.toml, and trust them.
    Allow {
        ask: AskId,
        rules: Vec<String>,
    },
    /// Make its diff.
    Diff(Box<Review>),
    /// No agent is running, so archive the run at once.
    Archive,
}

impl Outcome {
    pub(super) fn after_edit(edit: BoardEdit, answer: Answer) -> Self {
        Self::Done { answer, edit: Some(edit), sent: Vec::new() }
    }
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        Self::Done { answer, edit: None, sent: Vec::new() }
    }
}

impl Team {
    /// Carries out an operation. A refusal can leave it half done, so this is called on a transaction's copy.
    pub fn ask(&mut self, actor: &Actor, op: &Op) -> Ruling {
        self.authorise(actor, op)?;
        let outcome = match op {
            Op::Send(arguments) => self.send(actor, arguments),
            Op::Read(arguments) => self.read(actor, arguments),
            Op::Inbox(op::Inbox { all }) => Ok(Outcome::Messages(self.mailboxes.read_as_user(*all))),
            Op::TopicOpen(arguments) => self.topic_open(actor, arguments),
            Op::TopicSay(arguments) => self.topic_say(actor, arguments),
            Op::TopicDecide(arguments) => self.topic_decide(actor, arguments),
            Op::BoardPropose(arguments) => self.board_propose(actor, arguments),
            Op::BoardAdd(arguments) => self.board_add(actor, arguments),
            Op::BoardRetire(arguments) => self.board_retire(actor, arguments),
            Op::BoardRestore(_) => Ok(Outcome::Restore),
            Op::BoardAccept(_) => Ok(Outcome::Accept),
            Op::TaskAssign(arguments) => self.task_assign(actor, arguments),
            Op::TaskDone(arguments) => self.task_done(actor, arguments),
            Op::TaskReopen(arguments) => self.task_reopen(actor, arguments),
            Op::TaskCancel(arguments) => self.task_cancel(actor, arguments),
            Op::Rebrief(arguments) => self.rebrief(actor, arguments),
            Op::Restart(arguments) => self.restart(arguments),
            Op::Stop(arguments) => self.stop(arguments),
            Op::Asks(_) => Ok(Outcome::View(self.asks.all().map(|ask| Ask::clone(ask)).collect::<Vec<_>>().into())),
            Op::Approve(arguments) => self.approve(arguments),
            Op::Deny(arguments) => self.deny(arguments),
            Op::Answer(arguments) => self.answer(arguments),
            Op::Runs(_) => Ok(Outcome::View(self.history.runs().cloned().collect::<Vec<_>>().into())),
            Op::Pause(_) => self.pause_for_user(),
            Op::Resume(_) => self.resume_for_user(),
            Op::GoalDone(arguments) => self.goal_done(actor, arguments),
            Op::Review(op::Review { what }) => Ok(Outcome::View(self.review(*what)?.into())),
            Op::Undo(arguments) => self.undo(actor, arguments),
            Op::Finish(arguments) => self.finish(arguments),
            Op::Retro(arguments) => self.retro(actor, arguments),
            Op::Lesson(arguments) => self.lesson(actor, arguments),
            Op::Lessons(_) => Ok(Outcome::Lessons(self.lessons.waiting().cloned().collect())),
            Op::LessonApply(op::LessonApply { lesson }) => self.lessons.mark_applied(*lesson).map(Outcome::Apply),
            Op::LessonDrop(op::LessonDrop { lesson }) => {
                self.lessons.discard(*lesson)?;
                Ok(Answer::LessonDropped { lesson: *lesson }.into())
            }
        }?;
        if let Some(agent) = actor.agent() {
            self.note_operation(agent, op);
        }
        Ok(outcome)
    }
}
