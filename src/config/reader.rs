//! Reads TOML tables into their types, and gathers every error with its place.

use super::{
    FILE_LIMIT,
    keys::{Key, Table},
    secrets::may_be_secret,
    setup::Sources,
    values::{Node, Problem, Text},
};
use crate::{
    error::{Error, Place, Result, suggest},
    files,
    model::TEAM_FILE,
    text,
};
use std::{
    ops::Range,
    path::{Path, PathBuf},
};
use toml::{Spanned, de::DeString};

/// Finding an error's place takes a pass over the file, and nobody reads more than this many.
pub const ERROR_LIMIT: usize = 100;

pub struct Reader<'a> {
    pub root: &'a Path,
    pub source: &'a str,
    pub errors: Vec<Error>,
    pub sources: Sources,
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn error(&mut self, span: Range<usize>, cause: impl Into<String>, hint: impl Into<String>) {
        if self.errors.len() == ERROR_LIMIT {
            return;
        }
        let is_secret = may_be_secret(self.source, span.start);
        let place = Place::new(TEAM_FILE, self.source, span);
        let error = Error::new(cause, hint).at(if is_secret { place.unquoted() } else { place });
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

    /// `table`, with each well-formed key of `node` set.
    pub fn table<T: Table>(&mut self, mut table: T, node: &Node, what: &str) -> T {
        let keys = T::keys();
        let mut seen = Vec::new();
        for (given, node) in self.pairs(node, what) {
            let Some(Key { name, kind, .. }) = keys.iter().find(|key| key.name == text::fold(given.get_ref())) else {
                let hint = suggest(given.get_ref(), "keys here", keys.iter().map(|key| key.name));
                self.error(given.span(), format!("unknown key `{}` in {what}", given.get_ref()), hint);
                continue;
            };
            if seen.contains(name) {
                self.error(given.span(), format!("`{name}` is set twice in {what}"), "remove one of them");
            }
            seen.push(name);
            match table.set(name, node) {
                Ok(()) => {}
                Err(Problem::Invalid { cause, hint }) => self.error(node.span(), cause, hint),
                Err(Problem::WrongKind) => {
                    let hint = format!("write it as {name} = {}", kind.example());
                    self.error(node.span(), format!("`{name}` must be {}", kind.describe()), hint);
                }
            }
        }
        table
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
        match read(&self.root.join(path)) {
            Ok(text) => Some(text),
            Err(error) => {
                self.error(span, error.cause, error.hint);
                None
            }
        }
    }
}

/// A file's text with no byte order mark, and `\n` at the ends of its lines.
pub fn read(path: &Path) -> Result<String> {
    let text = files::read(path, FILE_LIMIT)?;
    let text = text.ok_or_else(|| Error::io("read", path, rustix::io::Errno::NOENT.into()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
