//! Showing a lesson as a change to a file, and making that change.

use super::{boards::BoardEditor, journal::AttemptError, setup::load_setup};
use crate::{
    board,
    briefing::Renderer,
    claude::memory,
    config::{self, Config, amend},
    error::{Error, Result},
    files::{self, Stamp},
    model::{Answer, Lesson, LessonScope, TEAM_FILE},
    text,
    view::LessonView,
};
use std::path::{Path, PathBuf};

struct Amendment {
    file: PathBuf,
    stamp: Stamp,
    old: String,
    new: String,
}

impl Amendment {
    /// `config` is what the files say now, which a running team may not have taken up yet.
    fn new(config: &Config, renderer: &Renderer, Lesson { text, scope, .. }: &Lesson) -> Result<Self> {
        let gone = |name| Error::new(format!("`{name}` is no longer a role"), "drop the lesson");
        let role = match scope {
            LessonScope::Role(name) => Some(config.role(name).ok_or_else(|| gone(name))?),
            _ => None,
        };
        let file = match scope {
            LessonScope::Project => memory::FILE.into(),
            _ => role.and_then(|role| role.prompt_file.clone()).unwrap_or(TEAM_FILE.into()),
        };
        let path = config.root.join(&file);
        if !files::resolve(&path).starts_with(&config.root) {
            let cause = format!("{} is a link that leads out of the project", file.display());
            return Err(Error::new(cause, "add the lesson to it by hand"));
        }
        let stamp = Stamp::of(&path);
        let old = files::read(&path, config::FILE_LIMIT)?.unwrap_or_default();
        let new = match (scope, role) {
            (LessonScope::Project, _) => {
                amend::notes(&old, &renderer.lessons_heading(), &memory::without_imports(&board::escape(text)))
            }
            (_, Some(role)) if role.prompt.lines().any(|line| line == text) => old.clone(),
            (_, Some(role)) if role.prompt_file.is_some() => amend::paragraph(&old, text),
            (_, Some(role)) => amend::inline_prompt(&old, role, text)?,
            _ if config.constraints.contains(text) => old.clone(),
            _ => amend::constraint(&old, text)?,
        };
        Ok(Self { file, stamp, old, new })
    }

    fn diff(&self) -> String {
        let name = self.file.to_string_lossy();
        // A line of team.toml that is only nearby could hold an environment value.
        let context = if name == TEAM_FILE { 0 } else { 2 };
        let diff = similar::TextDiff::from_lines(&self.old, &self.new);
        text::clean(&diff.unified_diff().context_radius(context).header(&name, &name).to_string())
    }
}

pub fn views(root: &Path, renderer: &Renderer, lessons: Vec<Lesson>) -> Result<Vec<LessonView>> {
    let config = load_setup(root)?.config;
    let view = |lesson: Lesson| {
        let (diff, problem) = match Amendment::new(&config, renderer, &lesson) {
            Ok(amendment) => (amendment.diff(), None),
            Err(error) => (String::new(), Some(error.cause)),
        };
        LessonView { id: lesson.id, scope: lesson.scope.to_string(), text: lesson.text, diff, problem }
    };
    Ok(lessons.into_iter().map(view).collect())
}

pub fn apply(editor: &mut BoardEditor, lesson: &Lesson) -> Result<Answer, AttemptError> {
    let config = load_setup(&editor.team.config().root)?.config;
    let Amendment { file, stamp, old, new } = Amendment::new(&config, editor.renderer, lesson)?;
    let path = config.root.join(&file);
    if new != old {
        files::make_folder_for(&path)?;
        editor.files.replace(&path, &new, stamp)?;
    }
    Ok(Answer::LessonApplied { lesson: lesson.id, file: file.display().to_string(), changed: new != old })
}
