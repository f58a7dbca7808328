//! The `[roles]` tables: names, prompts and defaults.

use super::{
    Process, ROLE_LIMIT, Role, find, front_matter, keys,
    reader::{Node, Reader, Section, Text},
    scope::Scope,
};
use crate::{error::suggest, model::AgentName, text};
use std::path::{Path, PathBuf};
use toml::Spanned;

/// Names that mean something else in a message's address or in a board's tag.
const RESERVED: &[&str] = &["all", "user", "teamctl", "decision", "決定", "ユーザー"];
/// Arguments that would undo what teamctl passes, and with it the role, the conversation or the write guard.
const OWN_ARGUMENTS: &[&str] = &[
    "--",
    "--settings",
    "--append-system-prompt",
    "--append-system-prompt-file",
    "--system-prompt-snapshot",
    "--resume",
    "-r",
    "--continue",
    "-c",
    "--session-id",
    "--print",
    "-p",
    "--bare",
    "--safe-mode",
    "--worktree",
    "-w",
];

pub struct Roles {
    pub list: Vec<Role>,
    pub lead: AgentName,
}

impl Reader<'_> {
    pub fn roles(&mut self, mut nodes: Vec<(Text, &Node)>, defaults: &Section, lead: Option<&Text>) -> Roles {
        if nodes.is_empty() {
            self.error(0..0, "the team has no roles", "add a table such as [roles.pm], or start from `teamctl init`");
        }
        if let Some((key, _)) = nodes.get(ROLE_LIMIT) {
            let cause = format!("the team has {} roles, and the limit is {ROLE_LIMIT}", nodes.len());
            self.error(key.span(), cause, "remove some, or split the work between projects");
            nodes.truncate(ROLE_LIMIT);
        }
        let sections: Vec<_> = nodes
            .iter()
            .map(|(key, node)| self.section(node, keys::ROLE, &format!("[roles.{}]", key.get_ref())))
            .collect();
        let list: Vec<_> = nodes.iter().zip(&sections).map(|((key, _), own)| self.role(key, own, defaults)).collect();
        self.note_missing_prompts(&list);
        let mut roles = Roles { lead: list.first().map_or("lead".into(), |role| role.name.clone()), list };
        if let Some(lead) = lead.and_then(|lead| self.role_named(lead, &roles, "the lead is")) {
            roles.lead = lead;
        }
        for (at, ((key, _), own)) in nodes.iter().zip(&sections).enumerate() {
            let name = roles.list[at].name.clone();
            let section = own.over(defaults);
            for given in [Some(key), section.text("title")].into_iter().flatten() {
                self.claim(given, &name, &roles.list[..at], &roles.lead);
            }
            for other in section.texts("depends_on").into_iter().flatten() {
                match self.role_named(other, &roles, &format!("role `{name}` depends on")) {
                    Some(found) if found != name => roles.list[at].depends_on.push(found),
                    Some(_) if own.texts("depends_on").is_some() => {
                        self.error(other.span(), format!("role `{name}` depends on itself"), "remove it from the list");
                    }
                    _ => {}
                }
            }
        }
        roles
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

    pub fn role_named(&mut self, name: &Text, roles: &Roles, what: &str) -> Option<AgentName> {
        let found = find(&roles.list, name.get_ref()).map(|role| role.name.clone());
        let found = found.or_else(|| (text::fold(name.get_ref()) == "lead").then(|| roles.lead.clone()));
        if found.is_none() {
            let hint = suggest(name.get_ref(), "roles", roles.list.iter().map(|role| role.name.as_str()));
            self.error(name.span(), format!("{what} `{}`, which is not a role", name.get_ref()), hint);
        }
        found
    }

    /// Checks that a key or title names this role and nothing else.
    fn claim(&mut self, given: &Text, role: &AgentName, earlier: &[Role], lead: &AgentName) {
        let (name, folded) = (given.get_ref(), text::fold(given.get_ref()));
        if RESERVED.contains(&folded.as_str()) || (folded == "lead" && role != lead) {
            self.error(given.span(), format!("`{name}` is reserved, and cannot name this role"), "choose another name");
        } else if let Some(other) = find(earlier, name) {
            let cause = format!("`{name}` names both `{}` and `{role}`", other.name);
            self.error(given.span(), cause, "keys and titles must differ by more than letter case");
        }
    }

    fn role(&mut self, key: &Text, own: &Section, defaults: &Section) -> Role {
        let (name, section) = (key.get_ref(), own.over(defaults));
        let word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(word) || name.chars().count() > 32 {
            let hint = "use up to 32 letters, digits, - and _; `title` may have other characters";
            self.error(key.span(), format!("`{name}` cannot be a role's key"), hint);
        }
        let title = section.text("title").unwrap_or(key);
        let tag = title.get_ref().trim();
        if tag.is_empty()
            || tag.chars().count() > 40
            || tag.contains(|c: char| c.is_control() || "[]［］【】<>`\\|".contains(c))
        {
            let hint = "use up to 40 characters, without brackets, backquotes, | or \\";
            self.error(title.span(), format!("`{tag}` cannot be a tag on the boards"), hint);
        }

        let sets_prompt = own.text("prompt").or(own.text("prompt_file")).is_some();
        let (prompt, prompt_file) = self.prompt(key, if sets_prompt { own } else { defaults });
        let agent = front_matter::split(&prompt, prompt_file.is_some());
        if let (Some(path), false) = (&prompt_file, agent.ignored.is_empty()) {
            self.notes.push(format!("{}: these keys are ignored: {}", path.display(), agent.ignored.join(", ")));
        }
        let choose = |key, from_file| own.string(key).or(from_file).or(defaults.string(key));
        let added = |key| [defaults.strings(key), own.strings(key)].concat();
        let env = defaults.map("env").into_iter().chain(own.map("env")).flatten();
        for (name, value) in env.clone() {
            let variable = name.get_ref();
            if variable.is_empty()
                || variable.contains(['=', '\0'])
                || value.contains('\0')
                || variable.starts_with("TEAMCTL_")
            {
                self.error(
                    name.span(),
                    format!("`{variable}` cannot be set"),
                    "use a plain name that does not begin with TEAMCTL_",
                );
            }
        }
        for argument in section.texts("args").into_iter().flatten() {
            let flag = argument.get_ref().split('=').next().unwrap_or_default();
            if OWN_ARGUMENTS.contains(&flag) {
                self.error(
                    argument.span(),
                    format!("`{flag}` would undo what teamctl sets up"),
                    "remove it from `args`",
                );
            }
        }
        let patterns = section.texts("writes").into_iter().flatten().filter(|pattern| {
            let problem = Scope::check(pattern.get_ref()).err();
            let hint = "write it as in .gitignore, relative to the project: \"src/**\", \"!tests/**\"";
            problem.map(|cause| self.error(pattern.span(), cause, hint)).is_none()
        });
        let process = Process {
            writes: Scope::new(patterns.map(|pattern| pattern.get_ref().clone()).collect()),
            model: choose("model", agent.model),
            effort: choose("effort", agent.effort),
            permission_mode: section.string("permission_mode"),
            allow: added("allow"),
            deny: added("deny"),
            sandbox: section.flag("sandbox") == Some(&true),
            env: env.map(|(name, value)| (name.get_ref().clone(), value.clone())).collect(),
            args: section.strings("args"),
        };
        Role {
            name: name.as_str().into(),
            title: tag.into(),
            duty: text::line(&section.string("duty").unwrap_or_default()),
            prompt: text::clean(agent.body.trim()),
            prompt_file,
            depends_on: Vec::new(),
            process,
        }
    }

    fn prompt(&mut self, key: &Text, section: &Section) -> (String, Option<PathBuf>) {
        let named = section.text("prompt_file");
        if let Some(prompt) = section.text("prompt") {
            if named.is_some() {
                self.error(prompt.span(), "`prompt` and `prompt_file` are both set", "keep one of them");
            }
            return (prompt.get_ref().clone(), None);
        }
        let usual = Spanned::new(key.span(), format!("roles/{}.md", key.get_ref()));
        let given = named.unwrap_or(&usual);
        self.sources.push(given.get_ref().into());
        if !self.root.join(given.get_ref()).exists() && named.is_none() {
            return (String::new(), Some(usual.into_inner().into()));
        }
        let path = self.path(given);
        (path.as_ref().and_then(|path| self.file(path, given.span())).unwrap_or_default(), path)
    }
}
