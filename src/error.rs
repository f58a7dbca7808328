//! The one error type: a cause, a place and a remedy.

use crate::text;
use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range, path::Path};
use unicode_width::UnicodeWidthStr;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The process's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Failed = 1,
    Usage = 2,
    UserNeeded = 3,
    TeamDown = 4,
    NotMet = 5,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub exit: Exit,
    pub cause: String,
    pub hint: String,
    pub place: Option<Box<Place>>,
    /// Further errors that were found in the same pass.
    pub more: Vec<Error>,
    /// The same in the team's language, if it is a refusal and that is not English.
    pub translated: Option<Box<Error>>,
}

impl Error {
    pub fn new(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            exit: Exit::Failed,
            cause: cause.into(),
            hint: hint.into(),
            place: None,
            more: Vec::new(),
            translated: None,
        }
    }

    pub fn team_down() -> Self {
        Self::new("the team is not running", "start it with `teamctl up`").exit(Exit::TeamDown)
    }

    /// A failed file operation, such as `io("read", path, error)`.
    pub fn io(verb: &str, path: &Path, error: std::io::Error) -> Self {
        use std::io::ErrorKind::{
            InvalidData, NotFound, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        let hint = match error.kind() {
            NotFound => "check the path, or restore what was there",
            PermissionDenied | ReadOnlyFilesystem => "check its permissions, and those of its folder",
            StorageFull | QuotaExceeded => "free some disk space, then try again",
            InvalidData => "save the file as UTF-8",
            _ => "put that right, then try again",
        };
        Self::new(format!("cannot {verb} {}: {error}", path.display()), hint)
    }

    /// In the team's language, where it has been put into that.
    pub fn localised(&self) -> &Self {
        self.translated.as_deref().unwrap_or(self)
    }

    pub fn exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Fails with every one of `errors`, if there are any.
    pub fn all(errors: Vec<Error>) -> Result<()> {
        let mut errors = errors.into_iter();
        errors.next().map_or(Ok(()), |first| Err(Self { more: errors.collect(), ..first }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "error: {}", text::clean(&self.cause))?;
        if let Some(place) = &self.place {
            write!(f, "\n{place}")?;
        }
        if !self.hint.is_empty() {
            write!(f, "\nhint: {}", text::clean(&self.hint))?;
        }
        self.more.iter().try_for_each(|error| write!(f, "\n\n{error}"))
    }
}

/// A stretch of one line of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text before the stretch, the stretch, and the text after it.
    quote: Option<[String; 3]>,
}

impl Place {
    pub fn new(file: impl fmt::Display, source: &str, span: Range<usize>) -> Self {
        let start = source.floor_char_boundary(span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |at| start + at);
        let end = source.floor_char_boundary(span.end.clamp(start, line_end));
        let part = |range: Range<usize>| text::clip(&text::clean(&source[range]).replace('\t', " "), 100);
        Self {
            file: text::line(&file.to_string()),
            line: source[..start].matches('\n').count() + 1,
            column: source[line_start..start].chars().count() + 1,
            quote: Some([part(line_start..start), part(start..end), part(end..line_end)]),
        }
    }

    /// The place without its text, for a line that may hold a secret.
    pub fn unquoted(self) -> Self {
        Self { quote: None, ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, line, column, quote } = self;
        let gutter = " ".repeat(line.to_string().len());
        write!(f, "{gutter}╭─[{file}:{line}:{column}]")?;
        let Some([before, stretch, after]) = quote else { return Ok(()) };
        let (indent, mark) = (" ".repeat(before.width()), "─".repeat(stretch.width().max(1)));
        write!(f, "\n{line}│ {before}{stretch}{after}\n{gutter}· {indent}{mark}")
    }
}

/// A hint that offers the nearest of `known`, or else lists them.
pub fn suggest<'a>(wrong: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let wrong = text::fold(&text::clip(wrong, 64));
    let distance = |name: &str| strsim::damerau_levenshtein(&wrong, &text::fold(name));
    match known.iter().min_by_key(|name| distance(name)) {
        Some(name) if distance(name) <= name.len().div_ceil(3) => format!("did you mean `{name}`?"),
        _ => format!("the {what} are {}", text::join(known)),
    }
}
