//! Builds the team from team.toml, and finds every error in one pass.

use super::{
    CLOSED_FOLDERS, Config, Connection, Source, Verify,
    keys::{ConnectionTable, RoleTable, Table, TeamTable},
    reader::{self, Reader},
    role::Roles,
    setup::{Setup, Sources},
    values::{Node, Text, strings},
};
use crate::{
    claude,
    error::{Error, Result, suggest},
    files,
    model::{Language, TEAM_FILE},
    text,
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// The team, and what is wrong with it. A team with errors is only good for finding more of them.
pub fn load(root: &Path) -> Result<(Setup, Vec<Error>)> {
    let mut sources = Sources::default();
    sources.add(root, TEAM_FILE);
    parse(root, &reader::read(&root.join(TEAM_FILE))?, sources)
}

fn parse(root: &Path, source: &str, sources: Sources) -> Result<(Setup, Vec<Error>)> {
    let mut reader = Reader { root, source, errors: Vec::new(), sources, notes: Vec::new() };
    let (table, syntax) = DeTable::parse_recoverable(source);
    if !syntax.is_empty() {
        return Err(reader.syntax(&syntax));
    }
    let config = Arc::new(reader.config(&Spanned::new(table.span(), DeValue::Table(table.into_inner()))));
    let Reader { mut errors, sources, notes, .. } = reader;
    errors.sort_by_key(|error| error.place.as_ref().map(|place| (place.line, place.column)));
    Ok((Setup { config, sources, notes }, errors))
}

#[cfg(test)]
impl Config {
    /// The team of a team.toml with this text, in a folder that does not exist.
    pub fn of(source: &str) -> Result<Self> {
        let (setup, errors) = parse("/project".as_ref(), source, Sources::default())?;
        Error::all(errors)?;
        Ok(Arc::unwrap_or_clone(setup.config))
    }
}

impl Reader<'_> {
    /// The first syntax error of each line. The rest of a line's are its echoes.
    fn syntax(mut self, errors: &[toml::de::Error]) -> Error {
        for error in errors.iter().take(reader::ERROR_LIMIT) {
            let span = error.span().unwrap_or_default();
            let line = self.source[..self.source.floor_char_boundary(span.start)].matches('\n').count();
            let text = self.source.lines().nth(line).unwrap_or_default();
            let hint = match text.contains(['＝', '［', '］', '“', '”', '\u{3000}', '，', '＂']) {
                true => "TOML needs plain ASCII quotes, spaces, brackets, commas and = outside its texts",
                false => "team.toml is TOML: texts go in \"quotes\", lists in [brackets], and each key stands once",
            };
            self.error(span, format!("team.toml cannot be read: {}", error.message()), hint);
        }
        let line = |error: &Error| error.place.as_ref().map(|place| place.line);
        self.errors.sort_by_key(line);
        self.errors.dedup_by_key(|error| line(error));
        let first = self.errors.remove(0);
        Error { more: self.errors, ..first }
    }

    fn config(&mut self, document: &Node) -> Config {
        let mut team = TeamTable::default();
        let mut defaults = RoleTable::default();
        let mut role_nodes = Vec::new();
        let mut connection_nodes = Vec::new();
        for (name, node) in self.pairs(document, "team.toml") {
            match (text::fold(name.get_ref()).as_str(), node.get_ref().as_array()) {
                ("team", _) => team = self.table(team, node, "[team]"),
                ("defaults", _) => defaults = self.table(defaults, node, "[defaults]"),
                ("roles", _) => role_nodes.extend(self.pairs(node, "[roles]")),
                ("connections", Some(nodes)) => connection_nodes.extend(nodes.iter()),
                ("connections", None) => {
                    self.error(name.span(), "`connections` must be a list", "write [[connections]]")
                }
                (other, _) => {
                    let hint = match TeamTable::keys().iter().any(|key| key.name == other) {
                        true => "put it under [team]".into(),
                        false => suggest(other, "tables", ["team", "defaults", "roles", "connections"]),
                    };
                    self.error(name.span(), format!("unknown key `{}`", name.get_ref()), hint);
                }
            }
        }
        let role_nodes =
            role_nodes.into_iter().map(|(key, node)| (Spanned::new(key.span(), key.get_ref().to_string()), node));
        let roles = self.roles(role_nodes.collect(), &defaults, team.lead.as_ref(), team.workspace);
        let connections = connection_nodes.into_iter().filter_map(|node| self.connection(node, &roles)).collect();
        for text in team.constraints.iter().chain(&team.goal) {
            if text.get_ref().len() > text::ENTRY_LIMIT {
                let cause = format!("this text is over the limit of {} bytes", text::ENTRY_LIMIT);
                self.error(text.span(), cause, "put the details in a file, and name the file here");
            }
        }

        let templates_folder = team.templates.as_ref().and_then(|folder| self.path(folder));
        let templates = match (&team.templates, &templates_folder) {
            (Some(named), Some(folder)) => self.templates(named, folder, team.language),
            _ => BTreeMap::new(),
        };
        let mut own_files = vec![PathBuf::from(TEAM_FILE)];
        own_files.extend(roles.list.iter().filter_map(|role| role.prompt_file.clone()));
        own_files.extend(templates.values().map(|source| source.path.clone()));
        own_files.extend(templates_folder);
        for name in claude::SETUP_PATHS.into_iter().chain([TEAM_FILE]) {
            own_files.extend(files::resolve(&self.root.join(name)).strip_prefix(self.root).map(PathBuf::from));
        }
        own_files.sort();
        own_files.dedup();
        let mut taken = own_files.clone();
        let whiteboard = self.board_path("whiteboard", &team.whiteboard, &mut taken);
        let discussions = self.board_path("discussions", &team.discussions, &mut taken);
        let archive = self.output_path("archive", &team.archive, &mut taken).unwrap_or_default();
        let verify = Verify {
            commands: self.commands("verify", &team.verify, &roles),
            time_limit: team.verify_timeout.0,
            env: defaults.env.0.iter().map(|(name, value)| (name.get_ref().clone(), value.clone())).collect(),
        };
        let setup = self.commands("setup", &team.setup, &roles);
        let copy = self.scope(&team.copy).into();
        let folder_name = self.root.file_name().unwrap_or("team".as_ref()).to_string_lossy();
        Config {
            root: self.root.into(),
            name: text::line(team.name.as_ref().map_or(&*folder_name, |name| name.get_ref())),
            goal: team.goal.map(|goal| text::clean(goal.get_ref().trim())).filter(|goal| !goal.is_empty()),
            lead: roles.lead.as_str().into(),
            language: team.language,
            constraints: strings(&team.constraints)
                .map(|text| text::line(&text))
                .filter(|text| !text.is_empty())
                .collect(),
            whiteboard,
            discussions,
            archive,
            templates,
            stall_after: team.stall_after.0,
            budget_usd: team.budget_usd.map(|amount| amount.0),
            unattended: team.unattended,
            is_left_alone: false,
            default_rules: strings(&defaults.allow).map(claude::Rule).collect(),
            notify: strings(&team.notify).collect(),
            verify,
            checkpoints: team.checkpoints,
            workspace: team.workspace,
            copy,
            setup,
            roles: roles.list,
            connections,
            own_files,
        }
    }

    /// Shell commands that teamctl runs itself.
    fn commands(&mut self, key: &str, given: &[Text], roles: &Roles) -> Vec<String> {
        for command in given {
            if command.get_ref().trim().is_empty() || command.get_ref().contains('\0') {
                self.error(command.span(), format!("`{key}` has a text that is no command"), "remove it from the list");
            }
        }
        if let Some((first, role)) =
            given.first().zip(roles.list.iter().find(|role| role.profile.sandbox && !role.writes.is_empty()))
        {
            let cause = format!(
                "`{key}` would run what role `{}` writes outside the sandbox that the role is kept in",
                role.name
            );
            self.error(
                first.span(),
                cause,
                format!("remove `{key}` and have the agents run those commands, or turn `sandbox` off"),
            );
        }
        given.iter().map(|command| command.get_ref().trim().to_owned()).collect()
    }

    fn board_path(&mut self, key: &str, named: &Text, taken: &mut Vec<PathBuf>) -> PathBuf {
        let Some(path) = self.output_path(key, named, taken) else { return PathBuf::new() };
        let name = text::fold(&path.to_string_lossy());
        if !name.ends_with(".md") && !name.ends_with(".markdown") {
            self.error(named.span(), format!("`{key}` must name a Markdown file"), "end its name with .md");
        }
        path
    }

    /// A path that teamctl writes to, which must be none of those `taken`, and is added to them.
    fn output_path(&mut self, key: &str, named: &Text, taken: &mut Vec<PathBuf>) -> Option<PathBuf> {
        let path = self.path(named)?;
        let name = text::fold(&path.to_string_lossy());
        let closed = name.split('/').any(|part| CLOSED_FOLDERS.contains(&part));
        if closed || taken.iter().any(|other| text::fold(&other.to_string_lossy()) == name) {
            let cause = format!("`{key}` names {}, which has another use", path.display());
            self.error(named.span(), cause, "give it a path of its own");
            return None;
        }
        taken.push(path.clone());
        Some(path)
    }

    fn connection(&mut self, node: &Node, roles: &Roles) -> Option<Connection> {
        let table = self.table(ConnectionTable::default(), node, "[[connections]]");
        let mut members = Vec::new();
        for (name, view) in table.roles.iter().flat_map(|roles| &roles.0) {
            let role = self.role_named(name, roles, "a connection names");
            members.extend(role.map(|role| (role, text::line(view))));
        }
        let (Some(area), Some(_)) = (table.area, table.roles) else {
            let hint = "write, say, area = \"Sidebar\" and roles = { designer = \"look\", fe = \"code\" }";
            self.error(node.span(), "a connection needs `area` and `roles`", hint);
            return None;
        };
        Some(Connection { area: text::line(area.get_ref()), roles: members })
    }

    /// The files in the folder, and over them those in its subfolder for the language.
    fn templates(&mut self, named: &Text, folder: &Path, language: Language) -> BTreeMap<String, Source> {
        if !self.root.join(folder).is_dir() {
            let cause = format!("there is no folder `{}`", named.get_ref());
            self.error(named.span(), cause, "create it, or remove `templates` to use the built-in ones");
        }
        let mut templates = BTreeMap::new();
        for folder in [folder.into(), folder.join(language.code())] {
            self.sources.add(self.root, &folder);
            for file in self.root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let name = file.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') || !(name.ends_with(".md") || name.ends_with(".toml")) {
                    continue;
                }
                self.sources.add(self.root, folder.join(&name));
                let file = Spanned::new(named.span(), folder.join(&name).to_string_lossy().into());
                let Some(path) = self.path(&file) else { continue };
                let Some(text) = self.file(&path, named.span()) else { continue };
                templates.insert(name, Source { path, text });
            }
        }
        templates
    }
}
