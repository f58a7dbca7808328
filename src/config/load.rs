//! Builds the team from team.toml, and finds every error in one pass.

use super::{
    Config, Connection, Source, keys,
    reader::{self, Node, Reader, Section, Text},
    role,
};
use crate::{
    error::{Error, Result, suggest},
    files,
    model::{Language, TEAM_FILE},
    text,
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// The team, and what is wrong with it. A team with errors is only good for finding more of them.
pub fn load(root: &Path) -> Result<(Config, Vec<Error>)> {
    Config::parse(root, &reader::read(&root.join(TEAM_FILE))?)
}

impl Config {
    pub fn parse(root: &Path, source: &str) -> Result<(Self, Vec<Error>)> {
        let sources = vec![TEAM_FILE.into()];
        let mut reader = Reader { root, source, errors: Vec::new(), sources, notes: Vec::new() };
        let (table, syntax) = DeTable::parse_recoverable(source);
        if !syntax.is_empty() {
            return Err(reader.syntax(&syntax));
        }
        let config = reader.config(&Spanned::new(table.span(), DeValue::Table(table.into_inner())));
        reader.errors.sort_by_key(|error| error.place.as_ref().map(|place| (place.line, place.column)));
        Ok((config, reader.errors))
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
        let (mut team, mut defaults) = (Section::default(), Section::default());
        let (mut role_nodes, mut connection_nodes) = (Vec::new(), Vec::new());
        for (name, node) in self.pairs(document, "team.toml") {
            match (text::fold(name.get_ref()).as_str(), node.get_ref().as_array()) {
                ("team", _) => team = self.section(node, keys::TEAM, "[team]").over(&team),
                ("defaults", _) => defaults = self.section(node, keys::ROLE, "[defaults]").over(&defaults),
                ("roles", _) => role_nodes.extend(self.pairs(node, "[roles]")),
                ("connections", Some(nodes)) => connection_nodes.extend(nodes.iter()),
                ("connections", None) => {
                    self.error(name.span(), "`connections` must be a list", "write [[connections]]")
                }
                (other, _) => {
                    let hint = match keys::TEAM.iter().any(|key| key.name == other) {
                        true => "put it under [team]".into(),
                        false => suggest(other, "tables", ["team", "defaults", "roles", "connections"]),
                    };
                    self.error(name.span(), format!("unknown key `{}`", name.get_ref()), hint);
                }
            }
        }
        let role_nodes =
            role_nodes.into_iter().map(|(key, node)| (Spanned::new(key.span(), key.get_ref().to_string()), node));
        let roles = self.roles(role_nodes.collect(), &defaults, team.text("lead"));
        let lead = roles.lead.clone();
        let connections = connection_nodes.into_iter().filter_map(|node| self.connection(node, &roles)).collect();
        for text in team.texts("constraints").into_iter().flatten().chain(team.text("goal")) {
            if text.get_ref().len() > text::ENTRY_LIMIT {
                let cause = format!("this text is over the limit of {} bytes", text::ENTRY_LIMIT);
                self.error(text.span(), cause, "put the details in a file, and name the file here");
            }
        }

        let language =
            if team.string("language").is_some_and(|code| code == "ja") { Language::Ja } else { Language::En };
        let templates_folder = team.text("templates").and_then(|folder| self.path(folder));
        let templates = match (team.text("templates"), &templates_folder) {
            (Some(named), Some(folder)) => self.templates(named, folder, language),
            _ => BTreeMap::new(),
        };
        let mut own_files = vec![PathBuf::from(TEAM_FILE)];
        own_files.extend(files::resolve(&self.root.join(TEAM_FILE)).strip_prefix(self.root).map(PathBuf::from));
        own_files.extend(roles.list.iter().filter_map(|role| role.prompt_file.clone()));
        own_files.extend(templates.values().map(|source| source.path.clone()));
        own_files.extend(templates_folder.clone());
        let tooling = [".claude", ".mcp.json"].map(|name| files::resolve(&self.root.join(name)));
        own_files.extend(tooling.iter().filter_map(|real| real.strip_prefix(self.root).ok()).map(PathBuf::from));
        own_files.sort();
        own_files.dedup();
        let mut taken = own_files.clone();
        let [whiteboard, discussions, archive] =
            [("whiteboard", "WHITEBOARD.md"), ("discussions", "DISCUSSIONS.md"), ("archive", "team-runs")]
                .map(|(key, default)| self.output(&team, key, default, &mut taken));
        let folder_name = self.root.file_name().unwrap_or("team".as_ref()).to_string_lossy();
        let lines =
            |texts: Vec<String>| texts.into_iter().map(|text| text::line(&text)).filter(|text| !text.is_empty());
        Config {
            root: self.root.into(),
            name: text::line(&team.string("name").unwrap_or(folder_name.into())),
            goal: team.string("goal").map(|goal| text::clean(goal.trim())).filter(|goal| !goal.is_empty()),
            lead,
            language,
            constraints: lines(team.strings("constraints")).collect(),
            whiteboard,
            discussions,
            archive,
            templates,
            stall_after: team
                .text("stall_after")
                .and_then(|span| self.duration(span))
                .unwrap_or(Duration::from_secs(300)),
            budget_usd: team.number("budget_usd").copied(),
            unattended: team.flag("unattended") == Some(&true),
            notify: team.strings("notify"),
            roles: roles.list,
            connections,
            sources: std::mem::take(&mut self.sources),
            own_files,
            notes: std::mem::take(&mut self.notes),
        }
    }

    /// A path that teamctl writes to, which must be none of those `taken`.
    fn output(&mut self, team: &Section, key: &str, default: &str, taken: &mut Vec<PathBuf>) -> PathBuf {
        let named = team.text(key).cloned().unwrap_or(Spanned::new(0..0, default.into()));
        let Some(path) = self.path(&named) else { return default.into() };
        let name = text::fold(&path.to_string_lossy());
        let hidden = Path::new(&name).iter().any(|part| part == ".git" || part == ".claude");
        if hidden || taken.iter().any(|other| text::fold(&other.to_string_lossy()) == name) {
            self.error(
                named.span(),
                format!("`{key}` names {}, which has another use", path.display()),
                "give it a path of its own",
            );
        } else if key != "archive" && !name.ends_with(".md") && !name.ends_with(".markdown") {
            self.error(named.span(), format!("`{key}` must name a Markdown file"), "end its name with .md");
        }
        taken.push(path.clone());
        path
    }

    fn duration(&mut self, given: &Text) -> Option<Duration> {
        let parsed = text::duration(given.get_ref());
        let duration = parsed.filter(|span| (Duration::from_secs(1)..=Duration::from_secs(86_400)).contains(span));
        if duration.is_none() {
            let cause = format!("`{}` is not a time from 1s to 24h", given.get_ref());
            self.error(given.span(), cause, "write it with a unit, as in \"90s\", \"5m\" or \"1h\"");
        }
        duration
    }

    fn connection(&mut self, node: &Node, roles: &role::Roles) -> Option<Connection> {
        let section = self.section(node, keys::CONNECTION, "[[connections]]");
        let members =
            section.map("roles").into_iter().flatten().filter_map(|(name, view)| {
                Some((self.role_named(name, roles, "a connection names")?, text::line(view)))
            });
        let roles = members.collect();
        let (Some(area), Some(_)) = (section.string("area"), section.map("roles")) else {
            let hint = "write, say, area = \"Sidebar\" and roles = { designer = \"look\", fe = \"code\" }";
            self.error(node.span(), "a connection needs `area` and `roles`", hint);
            return None;
        };
        Some(Connection { area: text::line(&area), roles })
    }

    /// The files in the folder, and over them those in its subfolder for the language.
    fn templates(&mut self, named: &Text, folder: &Path, language: Language) -> BTreeMap<String, Source> {
        if !self.root.join(folder).is_dir() {
            let cause = format!("there is no folder `{}`", named.get_ref());
            self.error(named.span(), cause, "create it, or remove `templates` to use the built-in ones");
        }
        let mut templates = BTreeMap::new();
        for folder in [folder.into(), folder.join(language.code())] {
            self.sources.push(folder.clone());
            for file in self.root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let name = file.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') || !(name.ends_with(".md") || name.ends_with(".toml")) {
                    continue;
                }
                self.sources.push(folder.join(&name));
                if let Some(path) = self.path(&Spanned::new(named.span(), folder.join(&name).to_string_lossy().into()))
                    && let Some(text) = self.file(&path, named.span())
                {
                    templates.insert(name, Source { path, text });
                }
            }
        }
        templates
    }
}
