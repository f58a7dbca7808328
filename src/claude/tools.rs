//! Which of Claude Code's tools a role has.

use serde::{Deserialize, Serialize};

/// Claude Code's own tools, as far as teamctl knows them. A newer version may have more.
pub const KNOWN_TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Bash",
    "Edit",
    "EnterPlanMode",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "LSP",
    "Monitor",
    "NotebookEdit",
    "Read",
    "Skill",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// Names that agent files still have for tools that have been renamed or merged.
const FORMER_NAMES: [(&str, &str); 3] = [("Task", "Agent"), ("MultiEdit", "Edit"), ("SlashCommand", "Skill")];
/// The tools of MCP servers are named `mcp__SERVER__TOOL`.
const MCP_PREFIX: &str = "mcp__";

/// `None` stands for all. The team's own tools are always there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolset {
    pub own: Option<Vec<String>>,
    /// Tools of other MCP servers, or whole servers.
    pub mcp: Option<Vec<String>>,
}

/// The name as Claude Code spells it, if it is a tool that teamctl knows.
pub fn known_tool(name: &str) -> Option<&'static str> {
    let names = KNOWN_TOOLS.iter().map(|tool| (*tool, *tool)).chain(FORMER_NAMES);
    names.into_iter().find(|(spelling, _)| spelling.eq_ignore_ascii_case(name)).map(|(_, tool)| tool)
}

pub fn is_mcp_tool(name: &str) -> bool {
    name.starts_with(MCP_PREFIX)
}

impl Toolset {
    /// Without what an agent file's `tools` does not list.
    pub fn narrowed_to(self, listed: &[String]) -> Self {
        // As in Claude Code, `Bash(git *)` there gives the whole tool.
        let names = listed.iter().map(|entry| entry.split('(').next().unwrap_or_default().trim());
        let (mcp, mut own): (Vec<_>, Vec<_>) =
            names.map(|name| known_tool(name).unwrap_or(name).to_owned()).partition(|name| is_mcp_tool(name));
        own.retain(|name| self.own.as_ref().is_none_or(|allowed| allowed.contains(name)));
        Self { own: Some(own), mcp: Some(mcp) }
    }

    pub fn can_ask_user(&self) -> bool {
        self.own.as_ref().is_none_or(|tools| tools.iter().any(|tool| tool == super::asks::QUESTION_TOOL))
    }

    pub fn has_mcp_tool(&self, tool: &str) -> bool {
        let names_it = |listed: &String| {
            let server = listed.trim_end_matches('*').trim_end_matches("__");
            listed == tool || tool.strip_prefix(server).is_some_and(|rest| rest.starts_with("__"))
        };
        self.mcp.as_ref().is_none_or(|listed| listed.iter().any(names_it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Vec<String> {
        list.split(',').map(String::from).collect()
    }

    #[test]
    fn an_agent_file_takes_tools_away_and_adds_none() {
        let role = Toolset { own: Some(names("Bash,Read,Agent")), mcp: None };
        assert!(role.has_mcp_tool("mcp__db__drop"));
        let narrowed = role.narrowed_to(&names("read,Write,Task(helper),mcp__web__*,mcp__db__query"));
        assert_eq!(narrowed.own, Some(names("Read,Agent")));
        let has = ["mcp__web__get", "mcp__db__query", "mcp__db__drop", "mcp__webby__get"]
            .map(|tool| narrowed.has_mcp_tool(tool));
        assert_eq!(has, [true, true, false, false]);
    }
}
