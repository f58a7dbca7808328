//! The system prompt, and the first text of the two files.

use super::Renderer;
use crate::{
    board,
    claude::Rule,
    config::Role,
    model::{AgentName, BoardFile, Briefing, Figures, Retrospective, RoleName},
    text,
};
use serde_json::{Value, json};
use std::path::Path;

impl Renderer {
    /// `folder` is where the agent works.
    pub fn prompt(&self, agent: &AgentName, folder: &Path) -> String {
        self.render("prompt.md", self.prompt_fields(agent, folder)) + "\n"
    }

    /// What stands in a worktree in the place of an old copy of the board at `path`.
    pub fn old_board(&self, path: &Path) -> String {
        self.render("line.old_board", json!({"path": text::line(&path.to_string_lossy())})) + "\n"
    }

    /// The generated part of the whiteboard's rules.
    pub fn rules(&self, goal: Option<&str>) -> String {
        self.render("rules.md", self.rules_fields(goal))
    }

    pub fn seed(&self, file: BoardFile, goal: Option<&str>) -> String {
        let name = if file == BoardFile::Whiteboard { "whiteboard.md" } else { "discussions.md" };
        self.render(name, self.seed_fields(goal)) + "\n"
    }

    /// Data like that which the template of this name will be given, for `check`.
    pub(super) fn samples(&self, name: &str) -> Vec<Value> {
        let goals = [None, Some("goal")].into_iter();
        let samples = match name {
            "prompt.md" => self.config.agents().map(|agent| self.prompt_fields(agent, &self.config.root)).collect(),
            "pull-request.md" => vec![self.pull_request_fields(&Retrospective::default())],
            "rules.md" => goals.map(|goal| self.rules_fields(goal)).collect(),
            "briefing.md" => vec![self.briefing_fields(&Briefing::default(), &Default::default())],
            "retro.md" => {
                vec![self.retro_fields(&Retrospective { runs: vec![Figures::default()], ..Retrospective::default() })]
            }
            _ => goals.map(|goal| self.seed_fields(goal)).collect(),
        };
        samples.into_iter().map(|fields| self.common(name, fields)).collect()
    }

    pub(super) fn roster(&self, escape: fn(&str) -> String) -> Vec<Value> {
        let member = |role: &Role| {
            let (name, duty, writes) = (&role.name, escape(&role.duty), self.scope(&role.writes));
            json!({
                "name": name,
                "title": role.title,
                "duty": duty,
                "depends_on": self.config.role_titles(&role.depends_on),
                "writes": writes,
                "commands": commands(role),
                "agents": if role.agents.len() > 1 { text::join(&role.agents) } else { String::new() },
            })
        };
        self.config.roles.iter().map(member).collect()
    }

    fn members<'a>(&self, roles: impl Iterator<Item = &'a (RoleName, String)>) -> Vec<String> {
        roles.map(|(name, view)| format!("{} ({view})", self.config.role_title(name))).collect()
    }

    fn prompt_fields(&self, agent: &AgentName, folder: &Path) -> Value {
        let Some(role) = self.config.role_of(agent) else { return json!({}) };
        let connections = self.config.connections.iter().filter_map(|connection| {
            let (_, view) = connection.roles.iter().find(|(name, _)| *name == role.name)?;
            let others = self.members(connection.roles.iter().filter(|(name, _)| *name != role.name));
            Some(json!({"area": connection.area, "view": view, "others": others.join(", ")}))
        });
        json!({
            "team": self.config.name,
            "name": agent,
            "title": self.config.title(agent),
            "duty": role.duty,
            "role": role.prompt,
            "is_lead": role.agents.contains(&self.config.lead),
            "root": text::line(&folder.to_string_lossy()),
            "writes": self.scope(&role.writes),
            "commands": commands(role),
            "unattended": self.config.unattended,
            "left_alone": self.config.is_left_alone,
            "can_ask": role.profile.tools.can_ask_user() && !self.config.unattended,
            "roster": self.roster(str::to_owned),
            "connections": connections.collect::<Vec<_>>(),
        })
    }

    fn rules_fields(&self, goal: Option<&str>) -> Value {
        let connection = |connection: &crate::config::Connection| {
            let roles = self.members(connection.roles.iter()).join(" × ");
            json!({"area": board::escape(&connection.area), "roles": board::escape(&roles)})
        };
        json!({
            "team": self.config.name,
            "goal": goal.map(board::escape),
            "roster": self.roster(|cell| board::escape(cell).replace('|', "\\|")),
            "connections": self.config.connections.iter().map(connection).collect::<Vec<_>>(),
        })
    }

    fn seed_fields(&self, goal: Option<&str>) -> Value {
        let rules = board::Whiteboard::rules_block(&self.rules(goal), self.config.language);
        json!({"team": self.config.name, "goal": goal.map(board::escape), "rules": rules})
    }
}

/// The shell commands that team.toml allows the role.
fn commands(role: &Role) -> String {
    text::join(role.profile.allow.iter().filter_map(Rule::commands).map(|pattern| format!("`{}`", pattern.0)))
}
