//! The types that a key of team.toml can have, and how each is read.

use crate::{
    claude::{Effort, PermissionMode},
    model::{Language, WorkspaceKind},
    text,
};
use serde_json::json;
use std::{fmt, time::Duration};
use strum::VariantNames;
use toml::{Spanned, de::DeValue};

pub type Node<'a> = Spanned<DeValue<'a>>;
/// A text and its place in the file.
pub type Text = Spanned<String>;

/// A text that is not in the file.
pub fn default_text(text: &str) -> Text {
    Spanned::new(0..0, text.into())
}

pub fn strings(texts: &[Text]) -> impl Iterator<Item = String> {
    texts.iter().map(|text| text.get_ref().clone())
}

/// How a value is written in TOML.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Text,
    Texts,
    Flag,
    Number,
    Count,
    Choice(&'static [&'static str]),
    /// A table whose values are texts.
    Map,
}

impl Kind {
    pub fn describe(self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Texts => "a list of texts".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number".into(),
            Self::Count => "a whole number from 1".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Map => "a table of texts".into(),
        }
    }

    pub fn example(self) -> String {
        match self {
            Self::Text => "\"…\"".into(),
            Self::Texts => "[\"…\", \"…\"]".into(),
            Self::Flag => "true".into(),
            Self::Number => "20".into(),
            Self::Count => "3".into(),
            Self::Choice(choices) => format!("\"{}\"", choices[0]),
            Self::Map => "{ name = \"…\" }".into(),
        }
    }

    pub fn schema(self) -> serde_json::Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Number => json!({"type": "number", "exclusiveMinimum": 0}),
            Self::Count => json!({"type": "integer", "minimum": 1}),
            Self::Choice(choices) => json!({"type": "string", "enum": choices}),
            Self::Map => json!({"type": "object", "additionalProperties": {"type": "string"}}),
        }
    }
}

pub enum Problem {
    WrongKind,
    /// It is of the right kind, and still will not do.
    Invalid {
        cause: String,
        hint: &'static str,
    },
}

pub trait Value: Sized {
    const KIND: Kind;

    fn read(node: &Node) -> Result<Self, Problem>;

    /// As a default is shown in the reference. `None` if it is empty.
    fn shown(&self) -> Option<String> {
        None
    }
}

impl<T: Value> Value for Option<T> {
    const KIND: Kind = T::KIND;

    fn read(node: &Node) -> Result<Self, Problem> {
        T::read(node).map(Some)
    }
}

impl Value for Text {
    const KIND: Kind = Kind::Text;

    fn read(node: &Node) -> Result<Self, Problem> {
        Ok(Spanned::new(node.span(), node.get_ref().as_str().ok_or(Problem::WrongKind)?.into()))
    }

    fn shown(&self) -> Option<String> {
        Some(self.get_ref().clone())
    }
}

impl Value for Vec<Text> {
    const KIND: Kind = Kind::Texts;

    fn read(node: &Node) -> Result<Self, Problem> {
        node.get_ref().as_array().ok_or(Problem::WrongKind)?.iter().map(Text::read).collect()
    }
}

impl Value for bool {
    const KIND: Kind = Kind::Flag;

    fn read(node: &Node) -> Result<Self, Problem> {
        node.get_ref().as_bool().ok_or(Problem::WrongKind)
    }

    fn shown(&self) -> Option<String> {
        Some(self.to_string())
    }
}

/// Names and their texts, in the order of the file.
#[derive(Clone, Default)]
pub struct TextMap(pub Vec<(Text, String)>);

impl Value for TextMap {
    const KIND: Kind = Kind::Map;

    fn read(node: &Node) -> Result<Self, Problem> {
        let mut pairs = Vec::new();
        for (name, value) in node.get_ref().as_table().ok_or(Problem::WrongKind)? {
            pairs.push((Spanned::new(name.span(), name.get_ref().to_string()), Text::read(value)?.into_inner()));
        }
        pairs.sort_by_key(|(name, _)| name.span().start);
        Ok(Self(pairs))
    }
}

/// A number above zero.
#[derive(Clone, Copy)]
pub struct Amount(pub f64);

impl Value for Amount {
    const KIND: Kind = Kind::Number;

    fn read(node: &Node) -> Result<Self, Problem> {
        let value = node.get_ref();
        let digits = value.as_integer().map(|n| n.as_str()).or(value.as_float().map(|n| n.as_str()));
        let number = digits.and_then(|digits| digits.parse().ok()).filter(|n: &f64| n.is_finite() && *n > 0.0);
        number.map(Self).ok_or(Problem::WrongKind)
    }
}

impl Value for Spanned<usize> {
    const KIND: Kind = Kind::Count;

    fn read(node: &Node) -> Result<Self, Problem> {
        let count =
            node.get_ref().as_integer().and_then(|count| usize::from_str_radix(count.as_str(), count.radix()).ok());
        count.filter(|count| *count > 0).map(|count| Spanned::new(node.span(), count)).ok_or(Problem::WrongKind)
    }
}

/// A time from a second to a day.
#[derive(Clone, Copy)]
pub struct Wait(pub Duration);

impl Value for Wait {
    const KIND: Kind = Kind::Text;

    fn read(node: &Node) -> Result<Self, Problem> {
        let given = Text::read(node)?.into_inner();
        let allowed = Duration::from_secs(1)..=Duration::from_hours(24);
        text::duration(&given).filter(|wait| allowed.contains(wait)).map(Self).ok_or_else(|| Problem::Invalid {
            cause: format!("`{given}` is not a time from 1s to 24h"),
            hint: "write it with a unit, as in \"90s\", \"5m\" or \"1h\"",
        })
    }

    fn shown(&self) -> Option<String> {
        Some(format!("{:#}", jiff::SignedDuration::try_from(self.0).ok()?))
    }
}

/// An enum whose variants are written by name, in any letter case.
trait Choice: VariantNames + std::str::FromStr + fmt::Display {}

impl Choice for Language {}
impl Choice for Effort {}
impl Choice for WorkspaceKind {}
impl Choice for PermissionMode {}

impl<T: Choice> Value for T {
    const KIND: Kind = Kind::Choice(T::VARIANTS);

    fn read(node: &Node) -> Result<Self, Problem> {
        text::fold(Text::read(node)?.get_ref()).parse().map_err(|_| Problem::WrongKind)
    }

    fn shown(&self) -> Option<String> {
        Some(self.to_string())
    }
}
