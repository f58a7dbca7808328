//! Lessons that the lead proposes, until the user applies or drops them. They outlast a run.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    model::{Lesson, LessonId, LessonScope, Refusal},
    team::Ruling,
};

/// The most lessons that may wait for the user.
const LESSON_LIMIT: usize = 100;

#[derive(Clone, Default)]
pub struct Lessons {
    lessons: Table<LessonId, Lesson>,
    last_id: Single<LessonId>,
}

impl Stored for Lessons {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("lesson", &mut self.lessons), ("last_lesson", &mut self.last_id)]
    }
}

impl Lessons {
    pub fn get(&self, id: LessonId) -> Ruling<&Lesson> {
        self.lessons.get(&id).ok_or(Refusal::NoSuchLesson { lesson: id })
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Lesson> {
        self.lessons.values().filter(|lesson| !lesson.applied)
    }

    pub fn add(&mut self, text: String, scope: LessonScope) -> Ruling<Lesson> {
        if self.waiting().count() >= LESSON_LIMIT {
            return Err(Refusal::TooManyLessons { limit: LESSON_LIMIT });
        }
        let id = self.last_id.get().next();
        self.last_id.set(id);
        let lesson = Lesson { id, text, scope, applied: false };
        self.lessons.insert(id, lesson.clone());
        Ok(lesson)
    }

    pub fn mark_applied(&mut self, id: LessonId) -> Ruling<Lesson> {
        let lesson = Lesson { applied: true, ..self.get(id)?.clone() };
        self.lessons.insert(id, lesson.clone());
        Ok(lesson)
    }

    pub fn discard(&mut self, id: LessonId) -> Ruling<()> {
        if self.get(id)?.applied {
            return Err(Refusal::LessonApplied { lesson: id });
        }
        self.lessons.remove(&id);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_past_the_limit_is_refused_as_a_lesson_until_one_is_dealt_with() {
        let mut lessons = Lessons::default();
        let add = |lessons: &mut Lessons| lessons.add("text".into(), LessonScope::Team).map(|lesson| lesson.id.0);
        (1..=100).for_each(|n| assert_eq!(add(&mut lessons), Ok(n)));
        assert_eq!(add(&mut lessons), Err(Refusal::TooManyLessons { limit: 100 }));
        lessons.mark_applied(LessonId(1)).unwrap();
        assert_eq!(add(&mut lessons), Ok(101));
        assert_eq!(lessons.discard(LessonId(1)), Err(Refusal::LessonApplied { lesson: LessonId(1) }));
    }
}
