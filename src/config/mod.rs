//! team.toml and the files that it names, as a validated team.

pub mod amend;
mod grants;
pub mod keys;
mod load;
mod reader;
mod role;
mod secrets;
mod setup;
mod values;

pub use grants::{Grant, rule_grant};
pub use load::load;
pub use setup::{Setup, Sources};
pub use values::Kind;

use crate::{
    claude,
    claude::{Profile, Rule},
    guard::{Policy, Scope},
    model::{AgentName, BoardFile, Language, RoleName, WorkspaceKind},
    text,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Duration,
};

/// The most bytes in team.toml, a role file or a template.
pub const FILE_LIMIT: u64 = 1 << 20;
pub const ROLE_LIMIT: usize = 64;
/// Where roles' prompts are kept: the first, unless the project has another use for it.
pub const ROLE_FOLDERS: [&str; 2] = ["roles", "team-roles"];
/// Neither teamctl nor an agent writes into a folder of these names.
const CLOSED_FOLDERS: &[&str] = &[".git", claude::SETTINGS_FOLDER];

/// Paths are relative to `root`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// Left out when the team is sent to the supervisor, which knows it.
    #[serde(skip)]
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
    /// It was started by `run`, so not even a message will be answered.
    pub is_left_alone: bool,
    /// The `allow` of `[defaults]`, with which each role's begins.
    pub default_rules: Vec<Rule>,
    pub notify: Vec<String>,
    pub verify: Verify,
    pub checkpoints: bool,
    pub workspace: WorkspaceKind,
    pub copy: Vec<String>,
    pub setup: Vec<String>,
    pub roles: Vec<Role>,
    pub connections: Vec<Connection>,
    /// The files and folders that define the team or set up its tools, with links resolved.
    pub own_files: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verify {
    pub commands: Vec<String>,
    /// For each command.
    pub time_limit: Duration,
    /// The `env` of `[defaults]`, so that they run as an agent's would.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub name: RoleName,
    /// The agents that fill it.
    pub agents: Vec<AgentName>,
    pub title: String,
    pub duty: String,
    pub prompt: String,
    /// Where the prompt is, or would be. `None` if it is inline.
    pub prompt_file: Option<PathBuf>,
    pub depends_on: Vec<RoleName>,
    pub writes: Scope,
    pub profile: Profile,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub area: String,
    /// Each role, and what it looks after there.
    pub roles: Vec<(RoleName, String)>,
}

impl Config {
    pub fn role(&self, name: &RoleName) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == *name)
    }

    /// `None` for an agent that has left the team.
    pub fn role_of(&self, agent: &AgentName) -> Option<&Role> {
        self.roles.iter().find(|role| role.agents.contains(agent))
    }

    pub fn agents(&self) -> impl Iterator<Item = &AgentName> {
        self.roles.iter().flat_map(|role| &role.agents)
    }

    pub fn has_agent(&self, agent: &AgentName) -> bool {
        self.role_of(agent).is_some()
    }

    /// The role that a key, a title, one of its agents' names or `lead` names, in any letter case.
    pub fn find_role(&self, name: &str) -> Option<&Role> {
        find(&self.roles, name)
            .or_else(|| self.role_of(self.agent_called(name)?))
            .or_else(|| self.role_of(&self.lead).filter(|_| text::fold(name) == "lead"))
    }

    /// The agent that goes by this name: a role's one agent goes by the role's.
    pub fn find_agent(&self, name: &str) -> Option<&AgentName> {
        let only = self.find_role(name).filter(|role| role.agents.len() == 1).and_then(|role| role.agents.first());
        only.or_else(|| self.agent_called(name))
    }

    fn agent_called(&self, name: &str) -> Option<&AgentName> {
        self.agents().find(|agent| text::fold(agent.as_str()) == text::fold(name))
    }

    /// Whether the agent is to have a worktree to itself.
    pub fn works_alone(&self, agent: &AgentName) -> bool {
        self.workspace == WorkspaceKind::Worktrees && self.role_of(agent).is_some_and(|role| !role.writes.is_empty())
    }

    /// One of several agents of a role goes by its name.
    pub fn title<'a>(&'a self, agent: &'a AgentName) -> &'a str {
        self.role_of(agent).filter(|role| role.agents.len() == 1).map_or(agent.as_str(), |role| &role.title)
    }

    pub fn role_title<'a>(&'a self, name: &'a RoleName) -> &'a str {
        self.role(name).map_or(name.as_str(), |role| &role.title)
    }

    pub fn titles(&self, agents: &[AgentName]) -> String {
        text::join(agents.iter().map(|agent| self.title(agent)))
    }

    pub fn role_titles(&self, roles: &[RoleName]) -> String {
        text::join(roles.iter().map(|role| self.role_title(role)))
    }

    /// As `run` starts it.
    pub fn leave_alone(&mut self) {
        self.unattended = true;
        self.is_left_alone = true;
    }

    /// The team as it would be loaded with these rules added to `[defaults]`.
    pub fn allowing(&self, rules: &[String]) -> Self {
        let mut config = self.clone();
        for rule in rules.iter().map(|rule| Rule(rule.clone())).filter(|rule| !self.default_rules.contains(rule)) {
            for role in &mut config.roles {
                role.profile.allow.insert(config.default_rules.len(), rule.clone());
            }
            config.default_rules.push(rule);
        }
        config
    }

    /// What the agent may change.
    pub fn policy(&self, agent: &AgentName) -> Policy<'_> {
        let role = self.role_of(agent);
        Policy {
            root: self.root.clone(),
            fence: None,
            boards: [&self.whiteboard, &self.discussions],
            team_files: &self.own_files,
            archive: &self.archive,
            role_folders: &ROLE_FOLDERS,
            closed_folders: CLOSED_FOLDERS,
            scopes: self.roles.iter().map(|role| (&role.name, &role.writes)).collect(),
            role: role.map(|role| &role.name),
            is_lead: *agent == self.lead,
            allowed: role.into_iter().flat_map(|role| &role.profile.allow).filter_map(Rule::commands).collect(),
        }
    }

    /// The paths that no agent may edit, in the project's root or a worktree's.
    pub fn protected_paths<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        self.own_files.iter().chain([&self.whiteboard, &self.discussions, &self.archive]).map(|path| root.join(path))
    }

    /// The folders in which teamctl replaces files.
    pub fn written_folders(&self) -> BTreeSet<PathBuf> {
        let folders = self.protected_paths(&self.root).filter_map(|path| path.parent().map(PathBuf::from));
        folders.filter(|folder| folder.starts_with(&self.root)).collect()
    }

    /// Whether the agent's process would be the same under both. A change to the roster alone is only news.
    pub fn same_for(&self, other: &Self, agent: &AgentName) -> bool {
        fn shape<'a>(config: &'a Config, agent: &AgentName) -> impl PartialEq + use<'a> {
            let role = config.role_of(agent);
            let is_own = |(name, _): &(RoleName, String)| role.is_some_and(|role| role.name == *name);
            let connections = config.connections.iter().filter(|connection| connection.roles.iter().any(is_own));
            let templates =
                ["prompt.md", "phrases.toml"].map(|name| config.templates.get(name).map(|source| &source.text));
            let team = (&config.lead, config.language, config.unattended, &config.whiteboard, &config.discussions);
            // How many agents fill its role is a matter of the roster.
            (
                role.map(|role| Role { agents: Vec::new(), ..role.clone() }),
                connections.collect::<Vec<_>>(),
                templates,
                team,
            )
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
            ("verify", self.verify.commands != other.verify.commands),
            ("verify_timeout", self.verify.time_limit != other.verify.time_limit),
            ("copy", self.copy != other.copy),
            ("setup", self.setup != other.setup),
            ("checkpoints", self.checkpoints != other.checkpoints),
        ];
        keys.into_iter().filter(|(_, differs)| *differs).map(|(key, _)| key.into()).collect()
    }

    /// Only the lead's roster says what each role may edit and run.
    pub fn same_roster_for(&self, other: &Self, agent: &AgentName) -> bool {
        let member = |role: &Role| {
            let rights = (*agent == other.lead).then(|| (role.writes.clone(), role.profile.allow.clone()));
            (role.agents.clone(), role.title.clone(), role.duty.clone(), role.depends_on.clone(), rights)
        };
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
