//! The `[roles]` tables: names, prompts and defaults.

use super::{
    ROLE_LIMIT, Role, find,
    keys::RoleTable,
    reader::Reader,
    values::{Node, Text, strings},
};
use crate::{
    claude,
    claude::{AgentFile, Profile, Rule, Toolset},
    error::suggest,
    guard::Scope,
    model::{AgentName, RoleName, WorkspaceKind},
    text,
};
use std::path::{Path, PathBuf};
use toml::Spanned;

/// Names that mean something else in a message's address or in a board's tag.
const RESERVED: &[&str] = &["all", "user", "teamctl", "decision", "決定", "ユーザー"];

pub struct Roles {
    pub list: Vec<Role>,
    pub lead: RoleName,
}

/// One `[roles.KEY]` table.
struct RoleSource {
    key: Text,
    /// What the table itself sets.
    own: RoleTable,
    /// The same, over `[defaults]`.
    merged: RoleTable,
}

impl Reader<'_> {
    pub fn roles(
        &mut self,
        mut nodes: Vec<(Text, &Node)>,
        defaults: &RoleTable,
        lead: Option<&Text>,
        workspace: WorkspaceKind,
    ) -> Roles {
        if nodes.is_empty() {
            self.error(0..0, "the team has no roles", "add a table such as [roles.pm], or start from `teamctl init`");
        }
        if let Some((key, _)) = nodes.get(ROLE_LIMIT) {
            let cause = format!("the team has {} roles, and the limit is {ROLE_LIMIT}", nodes.len());
            self.error(key.span(), cause, "remove some, or split the work between projects");
            nodes.truncate(ROLE_LIMIT);
        }
        let sources: Vec<_> = nodes.into_iter().map(|(key, node)| self.role_source(key, node, defaults)).collect();
        let list: Vec<_> = sources.iter().map(|source| self.role(source, defaults)).collect();
        self.note_missing_prompts(&list);
        let mut roles = Roles { lead: list.first().map_or("lead".into(), |role| role.name.clone()), list };
        let named_lead = lead.and_then(|lead| self.role_named(lead, &roles, "the lead is"));
        roles.lead = named_lead.unwrap_or(roles.lead);
        for (at, RoleSource { key, own, merged }) in sources.iter().enumerate() {
            let name = roles.list[at].name.clone();
            for given in [key].into_iter().chain(&merged.title) {
                self.claim(given, &name, &roles.list[..at], &roles.lead);
            }
            for other in &merged.depends_on {
                let found = self.role_named(other, &roles, &format!("role `{name}` depends on"));
                match found {
                    Some(found) if found != name => roles.list[at].depends_on.push(found),
                    Some(_) if !own.depends_on.is_empty() => {
                        self.error(other.span(), format!("role `{name}` depends on itself"), "remove it from the list");
                    }
                    _ => {}
                }
            }
        }
        for (at, source) in sources.iter().enumerate() {
            let agents = self.agents(source, &roles.list[at], &roles, workspace);
            roles.list[at].agents = agents;
        }
        roles
    }

    /// The lead is one, whatever `[defaults]` says.
    fn agents(&mut self, source: &RoleSource, role: &Role, roles: &Roles, workspace: WorkspaceKind) -> Vec<AgentName> {
        let (name, is_lead) = (&role.name, role.name == roles.lead);
        let given = if is_lead { &source.own.count } else { &source.merged.count };
        let Some(count) = given.as_ref().filter(|count| *count.get_ref() > 1) else { return role.agents.clone() };
        let others: usize = roles.list.iter().map(|role| role.agents.len()).sum::<usize>() - 1;
        let names: Vec<_> = (1..=ROLE_LIMIT.min(*count.get_ref())).map(|number| format!("{name}-{number}")).collect();
        let (cause, hint) = match names.iter().find(|agent| find(&roles.list, agent).is_some()) {
            _ if is_lead => (format!("`{name}` is the lead, and a team has one"), "remove `count`"),
            _ if count.get_ref().saturating_add(others) > ROLE_LIMIT => {
                (format!("the team would have more than {ROLE_LIMIT} agents, which is the limit"), "lower `count`")
            }
            _ if workspace == WorkspaceKind::Shared && !role.writes.is_empty() => (
                format!("several agents of `{name}` would overwrite each other in one tree"),
                "set workspace = \"worktrees\" under [team]",
            ),
            Some(taken) => (format!("`{taken}` would name both a role and an agent of `{name}`"), "rename that role"),
            None => return names.iter().map(|name| name.as_str().into()).collect(),
        };
        self.error(count.span(), cause, hint);
        role.agents.clone()
    }

    fn role_source(&mut self, key: Text, node: &Node, defaults: &RoleTable) -> RoleSource {
        let what = format!("[roles.{}]", key.get_ref());
        let own = self.table(RoleTable::default(), node, &what);
        let merged = self.table(defaults.clone(), node, &what);
        RoleSource { key, own, merged }
    }

    /// A role with no prompt is fine, but beside a file that no role uses it is likely a slip in a name.
    fn note_missing_prompts(&mut self, roles: &[Role]) {
        let Some(bare) = roles.iter().find(|role| role.prompt.is_empty()) else { return };
        let files = self
            .root
            .join("roles")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| Path::new("roles").join(file.file_name()));
        let is_unused = |file: &PathBuf| {
            file.extension().is_some_and(|end| end == "md")
                && roles.iter().all(|role| role.prompt_file.as_ref() != Some(file))
        };
        if let Some(unused) = files.filter(is_unused).min() {
            self.notes.push(format!("role `{}` has no prompt, and no role uses {}", bare.name, unused.display()));
        }
    }

    pub fn role_named(&mut self, name: &Text, roles: &Roles, what: &str) -> Option<RoleName> {
        let found = find(&roles.list, name.get_ref()).map(|role| role.name.clone());
        let found = found.or_else(|| (text::fold(name.get_ref()) == "lead").then(|| roles.lead.clone()));
        if found.is_none() {
            let hint = suggest(name.get_ref(), "roles", roles.list.iter().map(|role| role.name.as_str()));
            self.error(name.span(), format!("{what} `{}`, which is not a role", name.get_ref()), hint);
        }
        found
    }

    /// Checks that a key or title names this role and nothing else.
    fn claim(&mut self, given: &Text, role: &RoleName, earlier: &[Role], lead: &RoleName) {
        let (name, folded) = (given.get_ref(), text::fold(given.get_ref()));
        if RESERVED.contains(&folded.as_str()) || (folded == "lead" && role != lead) {
            self.error(given.span(), format!("`{name}` is reserved, and cannot name this role"), "choose another name");
        } else if let Some(other) = find(earlier, name) {
            let cause = format!("`{name}` names both `{}` and `{role}`", other.name);
            self.error(given.span(), cause, "keys and titles must differ by more than letter case");
        }
    }

    fn role(&mut self, source: &RoleSource, defaults: &RoleTable) -> Role {
        let RoleSource { key, own, merged } = source;
        let name = key.get_ref().as_str();
        let is_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_word) || name.chars().count() > 32 {
            let hint = "use up to 32 letters, digits, - and _; `title` may have other characters";
            self.error(key.span(), format!("`{name}` cannot be a role's key"), hint);
        }
        let title = self.title(merged.title.as_ref().unwrap_or(key));
        let sets_prompt = own.prompt.is_some() || own.prompt_file.is_some();
        let (prompt, prompt_file) = self.prompt(key, if sets_prompt { own } else { defaults });
        let file = if prompt_file.is_some() { AgentFile::parse(&prompt) } else { AgentFile::plain(&prompt) };
        if let Some(path) = prompt_file.as_ref().filter(|_| !file.ignored.is_empty()) {
            self.notes.push(format!("{}: these keys are ignored: {}", path.display(), file.ignored.join(", ")));
        }
        let profile = self.profile(source, &file, defaults);
        let writes = self.scope(&merged.writes);
        Role {
            name: name.into(),
            agents: vec![name.into()],
            title,
            duty: merged.duty.as_ref().map(|duty| text::line(duty.get_ref())).unwrap_or_default(),
            prompt: text::clean(file.body.trim()),
            prompt_file,
            depends_on: Vec::new(),
            writes,
            profile,
        }
    }

    fn title(&mut self, given: &Text) -> String {
        let tag = given.get_ref().trim();
        let is_markup = |c: char| c.is_control() || "[]［］【】<>`\\|".contains(c);
        if tag.is_empty() || tag.chars().count() > 40 || tag.contains(is_markup) {
            let hint = "use up to 40 characters, without brackets, backquotes, | or \\";
            self.error(given.span(), format!("`{tag}` cannot be a tag on the boards"), hint);
        }
        tag.into()
    }

    pub fn scope(&mut self, patterns: &[Text]) -> Scope {
        for pattern in patterns {
            if let Err(cause) = Scope::check(pattern.get_ref()) {
                let hint = "write it as in .gitignore, relative to the project: \"src/**\", \"!tests/**\"";
                self.error(pattern.span(), cause, hint);
            }
        }
        Scope::from(strings(patterns).collect::<Vec<_>>())
    }

    /// The role's own keys win over its agent file's, and those over `[defaults]`.
    fn profile(
        &mut self,
        RoleSource { own, merged, .. }: &RoleSource,
        file: &AgentFile,
        defaults: &RoleTable,
    ) -> Profile {
        let env = defaults.env.0.iter().chain(&own.env.0);
        for (name, value) in env.clone() {
            let variable = name.get_ref();
            let is_plain = !variable.is_empty() && !variable.contains(['=', '\0']) && !value.contains('\0');
            if !is_plain || variable.starts_with("TEAMCTL_") {
                let hint = "write NAME = \"value\", with a name that does not begin with TEAMCTL_";
                // What follows an `=` is a value.
                let shown = variable.split('=').next().unwrap_or_default();
                self.error(name.span(), format!("`{shown}` cannot be set in this way"), hint);
            }
        }
        for argument in &merged.args {
            if let Some(flag) = claude::reserved_flag(argument.get_ref()) {
                let cause = format!("`{flag}` would undo what teamctl sets up");
                self.error(argument.span(), cause, "remove it from `args`");
            }
        }
        let model = |table: &RoleTable| table.model.clone().map(Spanned::into_inner);
        let tools = Toolset {
            own: merged.tools.as_ref().map(|names| names.iter().map(|name| self.tool(name)).collect()),
            mcp: None,
        };
        Profile {
            tools: match &file.tools {
                Some(listed) => tools.narrowed_to(listed),
                None => tools,
            },
            model: model(own).or(file.model.clone()).or(model(defaults)),
            effort: own.effort.or(file.effort).or(defaults.effort),
            permission_mode: merged.permission_mode,
            allow: strings(&defaults.allow).chain(strings(&own.allow)).map(Rule).collect(),
            deny: strings(&defaults.deny)
                .chain(strings(&own.deny))
                .chain(file.disallowed_tools.clone())
                .map(Rule)
                .collect(),
            sandbox: merged.sandbox,
            env: env.map(|(name, value)| (name.get_ref().clone(), value.clone())).collect(),
            args: strings(&merged.args).collect(),
        }
    }

    /// The name as Claude Code spells it. Claude Code passes over one that it does not know, without a word.
    fn tool(&mut self, given: &Text) -> String {
        let name = given.get_ref().trim();
        if let Some(known) = claude::known_tool(name) {
            return known.into();
        }
        let cause = format!("`{name}` is not one of Claude Code's own tools");
        let is_slip = claude::KNOWN_TOOLS
            .iter()
            .any(|known| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase()) < 2);
        if claude::is_mcp_tool(name) || name.contains('(') {
            self.error(given.span(), cause, "put permission rules, and MCP tools, in `allow` or `deny`");
        } else if is_slip || name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            self.error(given.span(), cause, suggest(name, "tools", claude::KNOWN_TOOLS.iter().copied()));
        } else {
            self.notes.push(format!("teamctl does not know the tool `{name}`, and passes it on as it is"));
        }
        name.into()
    }

    fn prompt(&mut self, key: &Text, table: &RoleTable) -> (String, Option<PathBuf>) {
        let named = table.prompt_file.as_ref();
        if let Some(prompt) = &table.prompt {
            if named.is_some() {
                self.error(prompt.span(), "`prompt` and `prompt_file` are both set", "keep one of them");
            }
            return (prompt.get_ref().clone(), None);
        }
        let usual = Spanned::new(key.span(), format!("roles/{}.md", key.get_ref()));
        let given = named.unwrap_or(&usual);
        self.sources.add(self.root, given.get_ref());
        if !self.root.join(given.get_ref()).exists() && named.is_none() {
            return (String::new(), Some(usual.into_inner().into()));
        }
        let path = self.path(given);
        let prompt = path.as_ref().and_then(|path| self.file(path, given.span()));
        (text::clean(&prompt.unwrap_or_default()), path)
    }
}
