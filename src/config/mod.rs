//! team.toml and the files that it names, as a validated team.

pub mod amend;
mod front_matter;
mod grants;
pub mod keys;
mod load;
mod reader;
mod role;
mod scope;

pub use grants::Grant;
pub use load::load;
pub use scope::Scope;

use crate::{
    model::{AgentName, BoardFile, Language},
    text,
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

/// The most bytes in team.toml, a role file or a template.
pub const FILE_LIMIT: u64 = 1 << 20;
pub const ROLE_LIMIT: usize = 64;

/// Paths are relative to `root`.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub root: PathBuf,
    pub name: String,
    pub goal: Option<String>,
    pub lead: AgentName,
    pub language: Language,
    pub constraints: Vec<String>,
    pub whiteboard: PathBuf,
    pub discussions: PathBuf,
    pub archive: PathBuf,
    /// The user's templates, by file name.
    pub templates: BTreeMap<String, Source>,
    pub stall_after: Duration,
    pub budget_usd: Option<f64>,
    pub unattended: bool,
    pub notify: Vec<String>,
    pub roles: Vec<Role>,
    pub connections: Vec<Connection>,
    /// Every path that was looked at, present or not. If none has changed, neither has the team.
    pub sources: Vec<PathBuf>,
    /// The files and folders that define the team or set up Claude Code, with links resolved.
    pub own_files: Vec<PathBuf>,
    /// What `check` mentions, though it is no error.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub name: AgentName,
    pub title: String,
    pub duty: String,
    pub prompt: String,
    /// Where the prompt is, or would be. `None` if it is inline.
    pub prompt_file: Option<PathBuf>,
    pub depends_on: Vec<AgentName>,
    pub process: Process,
}

/// The part of a role that shapes its process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Process {
    pub writes: Scope,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission_mode: Option<String>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub sandbox: bool,
    pub env: BTreeMap<String, String>,
    pub args: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub area: String,
    /// Each role, and what it looks after there.
    pub roles: Vec<(AgentName, String)>,
}

impl Config {
    pub fn role(&self, name: &AgentName) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == *name)
    }

    /// The role that a key, a title or `lead` names, in any letter case.
    pub fn find(&self, name: &str) -> Option<&Role> {
        find(&self.roles, name).or_else(|| self.role(&self.lead).filter(|_| text::fold(name) == "lead"))
    }

    pub fn names(&self) -> impl Iterator<Item = &AgentName> {
        self.roles.iter().map(|role| &role.name)
    }

    pub fn title<'a>(&'a self, name: &'a AgentName) -> &'a str {
        self.role(name).map_or(name.as_str(), |role| &role.title)
    }

    /// Whether the agent's process would be the same under both. A change to the roster alone is only news.
    pub fn same_for(&self, other: &Self, agent: &AgentName) -> bool {
        fn shape<'a>(config: &'a Config, agent: &AgentName) -> impl PartialEq + use<'a> {
            let connections =
                config.connections.iter().filter(|connection| connection.roles.iter().any(|(name, _)| name == agent));
            let templates =
                ["prompt.md", "phrases.toml"].map(|name| config.templates.get(name).map(|source| &source.text));
            let team = (&config.lead, config.language, config.unattended, &config.whiteboard, &config.discussions);
            (config.role(agent), connections.collect::<Vec<_>>(), templates, team)
        }
        shape(self, agent) == shape(other, agent)
    }

    /// The keys of `[team]` that differ, among those that take effect without a restart.
    pub fn other_settings(&self, other: &Self) -> Vec<String> {
        let keys = [
            ("name", self.name != other.name),
            ("constraints", self.constraints != other.constraints),
            ("archive", self.archive != other.archive),
            ("stall_after", self.stall_after != other.stall_after),
            ("budget_usd", self.budget_usd != other.budget_usd),
            ("notify", self.notify != other.notify),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key.into()).collect()
    }

    pub fn same_roster(&self, other: &Self) -> bool {
        let member = |role: &Role| (role.name.clone(), role.title.clone(), role.duty.clone(), role.depends_on.clone());
        self.roles.iter().map(member).eq(other.roles.iter().map(member))
    }

    pub fn file(&self, file: BoardFile) -> &Path {
        match file {
            BoardFile::Whiteboard => &self.whiteboard,
            BoardFile::Discussions => &self.discussions,
        }
    }
}

fn find<'a>(roles: &'a [Role], name: &str) -> Option<&'a Role> {
    let name = text::fold(name);
    roles.iter().find(|role| text::fold(role.name.as_str()) == name || text::fold(&role.title) == name)
}
