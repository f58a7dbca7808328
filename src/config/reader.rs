//! Checks TOML tables against the key tables, and gathers every error with its place.

use super::{
    FILE_LIMIT,
    keys::{Key, Kind},
};
use crate::{
    error::{Error, Place, Result, suggest},
    files,
    model::TEAM_FILE,
    text,
};
use std::{
    collections::BTreeMap,
    ops::Range,
    path::{Path, PathBuf},
};
use toml::{
    Spanned,
    de::{DeString, DeValue},
};

/// Finding an error's place takes a pass over the file, and nobody reads more than this many.
pub const ERROR_LIMIT: usize = 100;

pub type Node<'a> = Spanned<DeValue<'a>>;
pub type Text = Spanned<String>;

#[derive(Clone)]
enum Value {
    Text(Text),
    Texts(Vec<Text>),
    Flag(bool),
    Number(f64),
    Map(Vec<(Text, String)>),
}

/// The well-formed keys of one table.
#[derive(Clone, Default)]
pub struct Section(BTreeMap<&'static str, Value>);

macro_rules! getters {
    ($($name:ident: $variant:ident -> $type:ty),*) => {$(
        pub fn $name(&self, key: &str) -> Option<&$type> {
            match self.0.get(key) {
                Some(Value::$variant(value)) => Some(value),
                _ => None,
            }
        }
    )*};
}

impl Section {
    getters!(text: Text -> Text, texts: Texts -> Vec<Text>, flag: Flag -> bool, number: Number -> f64,
        map: Map -> Vec<(Text, String)>);

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(|text| text.get_ref().clone())
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.texts(key).into_iter().flatten().map(|text| text.get_ref().clone()).collect()
    }

    /// This section, with `defaults` for the keys that it lacks.
    pub fn over(&self, defaults: &Self) -> Self {
        Self(defaults.0.clone().into_iter().chain(self.0.clone()).collect())
    }
}

pub struct Reader<'a> {
    pub root: &'a Path,
    pub source: &'a str,
    pub errors: Vec<Error>,
    pub sources: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn error(&mut self, span: Range<usize>, cause: impl Into<String>, hint: impl Into<String>) {
        if self.errors.len() == ERROR_LIMIT {
            return;
        }
        // Environment values may be secrets, so no line of an `env` table is quoted.
        let before = self.source[..self.source.ceil_char_boundary(span.start + 1)].to_lowercase();
        let mut lines = before.lines().rev();
        let here = self.source.lines().nth(before.lines().count().saturating_sub(1)).unwrap_or_default().to_lowercase();
        let table = lines.find(|line| line.trim_start().starts_with('[')).unwrap_or_default();
        let env = |line: &str| line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "env");
        let place = Place::new(TEAM_FILE, self.source, span);
        let error = Error::new(cause, hint).at(if env(&here) || env(table) { place.unquoted() } else { place });
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    /// A table's keys and values in the order of the file.
    pub fn pairs<'n, 'd>(&mut self, node: &'n Node<'d>, what: &str) -> Vec<(&'n Spanned<DeString<'d>>, &'n Node<'d>)> {
        let Some(table) = node.get_ref().as_table() else {
            self.error(node.span(), format!("{what} must be a table"), "see `teamctl schema`, or docs/team-toml.md");
            return Vec::new();
        };
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        pairs
    }

    pub fn section(&mut self, node: &Node, keys: &'static [Key], what: &str) -> Section {
        let mut section = Section::default();
        for (name, node) in self.pairs(node, what) {
            let Some(key) = keys.iter().find(|key| key.name == text::fold(name.get_ref())) else {
                let hint = suggest(name.get_ref(), "keys here", keys.iter().map(|key| key.name));
                self.error(name.span(), format!("unknown key `{}` in {what}", name.get_ref()), hint);
                continue;
            };
            let Some(value) = self.value(key, node) else {
                let (name, kind) = (key.name, key.kind.describe());
                let example = match key.kind {
                    Kind::Text => "\"…\"".into(),
                    Kind::Texts => "[\"…\", \"…\"]".into(),
                    Kind::Flag => "true".into(),
                    Kind::Number => "20".into(),
                    Kind::Choice(choices) => format!("\"{}\"", choices[0]),
                    Kind::Map => "{ name = \"…\" }".into(),
                };
                self.error(node.span(), format!("`{name}` must be {kind}"), format!("write it as {name} = {example}"));
                continue;
            };
            if section.0.insert(key.name, value).is_some() {
                self.error(name.span(), format!("`{}` is set twice in {what}", key.name), "remove one of them");
            }
        }
        section
    }

    fn value(&mut self, key: &Key, node: &Node) -> Option<Value> {
        let as_text = |node: &Node| Some(Spanned::new(node.span(), node.get_ref().as_str()?.to_owned()));
        let value = node.get_ref();
        Some(match key.kind {
            Kind::Text => Value::Text(as_text(node)?),
            Kind::Texts => Value::Texts(value.as_array()?.iter().map(as_text).collect::<Option<_>>()?),
            Kind::Flag => Value::Flag(value.as_bool()?),
            Kind::Number => {
                let digits = value.as_integer().map(|n| n.as_str()).or(value.as_float().map(|n| n.as_str()))?;
                Value::Number(digits.parse().ok().filter(|n: &f64| n.is_finite() && *n > 0.0)?)
            }
            Kind::Choice(choices) => {
                let given = text::fold(value.as_str()?);
                let choice = choices.iter().find(|choice| text::fold(choice) == given)?;
                Value::Text(Spanned::new(node.span(), choice.to_string()))
            }
            Kind::Map => {
                value.as_table()?;
                let pair = |(name, node): (&Spanned<DeString>, &Node)| {
                    Some((Spanned::new(name.span(), name.get_ref().to_string()), as_text(node)?.into_inner()))
                };
                Value::Map(self.pairs(node, key.name).into_iter().map(pair).collect::<Option<_>>()?)
            }
        })
    }

    /// The path relative to the root with its links resolved, if it stays in the project.
    pub fn path(&mut self, path: &Text) -> Option<PathBuf> {
        let real = files::resolve(&self.root.join(path.get_ref()));
        let inside = real.strip_prefix(self.root).ok().filter(|inside| !inside.as_os_str().is_empty());
        if inside.is_none() {
            let cause = format!("`{}` is not inside the project", path.get_ref());
            self.error(path.span(), cause, "give a path below team.toml's folder, with no link that leads out of it");
        }
        inside.map(PathBuf::from)
    }

    /// The text of a file in the project. An error is put at `span`.
    pub fn file(&mut self, path: &Path, span: Range<usize>) -> Option<String> {
        read(&self.root.join(path)).map_err(|error| self.error(span, error.cause, error.hint)).ok()
    }
}

/// A file's text with no byte order mark, and `\n` at the ends of its lines.
pub fn read(path: &Path) -> Result<String> {
    let text = files::read(path, FILE_LIMIT)?;
    let text = text.ok_or_else(|| Error::io("read", path, rustix::io::Errno::NOENT.into()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
