//! Showing a lesson as a change to a file, and making that change.

use super::{AttemptError, Engine, setup::Setup};
use crate::{
    board,
    claude::memory,
    config::{self, Config, amend},
    error::{Error, Result},
    files::{self, Stamp},
    model::{Actor, Answer, Lesson, LessonScope, LessonView, TEAM_FILE},
    text,
};
use std::path::PathBuf;

struct Change {
    file: PathBuf,
    stamp: Stamp,
    old: String,
    new: String,
}

impl Engine {
    /// `config` is what the files say now, which a running team may not have taken up yet.
    fn change(&self, config: &Config, Lesson { text, scope, .. }: &Lesson) -> Result<Change> {
        let role = match scope {
            LessonScope::Role(name) => Some(
                config
                    .role(name)
                    .ok_or_else(|| Error::new(format!("`{name}` is no longer a role"), "drop the lesson"))?,
            ),
            _ => None,
        };
        let file = match scope {
            LessonScope::Project => memory::FILE.into(),
            _ => role.and_then(|role| role.prompt_file.clone()).unwrap_or(TEAM_FILE.into()),
        };
        let path = config.root.join(&file);
        if !files::resolve(&path).starts_with(&config.root) {
            return Err(Error::new(
                format!("{} is a link that leads out of the project", file.display()),
                "add the lesson to it by hand",
            ));
        }
        let stamp = Stamp::of(&path);
        let old = files::read(&path, config::FILE_LIMIT)?.unwrap_or_default();
        let new = match (scope, role) {
            (LessonScope::Project, _) => {
                amend::notes(&old, &self.renderer().lessons_heading(), &memory::without_imports(&board::escape(text)))
            }
            (_, Some(role)) if role.prompt.lines().any(|line| line == text) => old.clone(),
            (_, Some(role)) if role.prompt_file.is_some() => amend::paragraph(&old, text),
            (_, Some(role)) => amend::inline_prompt(&old, role, text)?,
            _ if config.constraints.contains(text) => old.clone(),
            _ => amend::constraint(&old, text)?,
        };
        Ok(Change { file, stamp, old, new })
    }

    pub(super) fn lesson_views(&self, lessons: Vec<Lesson>) -> Result<Vec<LessonView>> {
        let config = Setup::load(&self.project)?.config;
        let diff = |Change { file, old, new, .. }: Change| {
            let name = file.to_string_lossy();
            // A line of team.toml that is only nearby could hold an environment value.
            let context = if name == TEAM_FILE { 0 } else { 2 };
            text::clean(
                &similar::TextDiff::from_lines(&old, &new)
                    .unified_diff()
                    .context_radius(context)
                    .header(&name, &name)
                    .to_string(),
            )
        };
        let view = |lesson: Lesson| {
            let (diff, problem) = self
                .change(&config, &lesson)
                .map(diff)
                .map_or_else(|error| (String::new(), Some(error.cause)), |diff| (diff, None));
            LessonView { id: lesson.id, scope: lesson.scope.to_string(), text: lesson.text, diff, problem }
        };
        Ok(lessons.into_iter().map(view).collect())
    }

    pub(super) fn apply_lesson(&self, lesson: &Lesson) -> Result<String, AttemptError> {
        let Change { file, stamp, old, new } = self.change(&Setup::load(&self.project)?.config, lesson)?;
        let path = self.project.root.join(&file);
        files::make_folder_for(&path)?;
        if new != old && !files::replace(&path, &new, stamp)? {
            return Err(AttemptError::FileChanged);
        }
        Ok(self.renderer_for(&Actor::User).say(&Answer::LessonApplied {
            lesson: lesson.id,
            file: file.display().to_string(),
            changed: new != old,
        }))
    }
}
