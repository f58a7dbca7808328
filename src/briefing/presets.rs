//! The teams that `init` can write, and the words of the demo.

use super::templates::TEMPLATES;
use crate::model::Language;
use include_dir::{Dir, include_dir};

static ROLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/roles");

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Preset {
    /// PM, Designer, UI/UX, FE (the only implementer) and QA (tests only)
    Web,
    /// A lead, a developer and QA
    Trio,
    /// A lead, three developers and QA, each in a git worktree
    Squad,
    /// A lead and three read-only reviewers
    Review,
}

impl Preset {
    fn file(self, language: Language, name: &str) -> Option<&'static str> {
        TEMPLATES.get_file(format!("presets/{self}/{}/{name}", language.code()))?.contents_utf8()
    }

    /// The repository's own team.toml is the English `web` team.
    pub fn team(self, language: Language) -> &'static str {
        self.file(language, "team.toml").unwrap_or(include_str!("../../team.toml"))
    }

    pub fn role(self, language: Language, key: &str) -> &'static str {
        let shared = || ROLES.get_file(format!("{}{key}.md", language.pick("", "ja/")))?.contents_utf8();
        self.file(language, &format!("{key}.md")).or_else(shared).unwrap_or_default()
    }
}

pub fn demo_words(language: Language) -> &'static str {
    TEMPLATES
        .get_file(format!("demo/{}.toml", language.code()))
        .and_then(|file| file.contents_utf8())
        .unwrap_or_default()
}
