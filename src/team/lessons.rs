//! Lessons that the lead proposes, until the user applies or drops them.

use super::{Outcome, Ruling, Team, accept_line};
use crate::{
    model::{Actor, Answer, Lesson, LessonId, LessonScope, LogKind, Refusal},
    text,
};

/// The most lessons that may wait for the user.
const LESSON_LIMIT: usize = 100;

impl Team {
    pub(super) fn lesson(&mut self, actor: &Actor, given: &str, scope: &str) -> Ruling {
        let text = accept_line("text", given)?;
        let scope = match text::fold(scope).as_str() {
            "project" => LessonScope::Project,
            "team" => LessonScope::Team,
            _ => LessonScope::Role(self.named(scope, &["project", "team"])?.as_str().into()),
        };
        let waiting = || self.saved.lessons.values().filter(|lesson| !lesson.applied);
        if let Some(same) = waiting().find(|lesson| lesson.text == text && lesson.scope == scope) {
            return Ok(Answer::Lesson { lesson: same.id }.into());
        }
        if waiting().count() >= LESSON_LIMIT {
            return Err(Refusal::MailboxFull { to: Actor::User, limit: LESSON_LIMIT });
        }
        let id = self.saved.counters.edit().lesson.bump();
        self.record(LogKind::Event, actor.clone(), None, format!("proposed lesson {id} for {scope}: {text}"));
        self.saved.run.edit().lessons.push(id);
        self.saved.lessons.insert(id, Lesson { id, text, scope, applied: false });
        Ok(Answer::Lesson { lesson: id }.into())
    }

    pub(super) fn lesson_apply(&mut self, id: LessonId) -> Ruling {
        let lesson = self.saved.lessons.get_mut(&id).ok_or(Refusal::NoSuchLesson { lesson: id })?;
        lesson.applied = true;
        Ok(Outcome::Apply(lesson.clone()))
    }

    pub(super) fn lesson_drop(&mut self, id: LessonId) -> Ruling {
        match self.saved.lessons.remove(&id) {
            None => Err(Refusal::NoSuchLesson { lesson: id }),
            Some(lesson) if lesson.applied => Err(Refusal::LessonApplied { lesson: id }),
            Some(_) => Ok(Answer::LessonDropped { lesson: id }.into()),
        }
    }
}
