//! Text from the user or an agent, cleaned and checked against its limit.

use super::Ruling;
use crate::{model::Refusal, text};

pub fn accept(field: &'static str, given: &str, limit: usize) -> Ruling<String> {
    if given.len() > limit {
        return Err(Refusal::TooLong { field, bytes: given.len(), limit });
    }
    let cleaned = text::clean(given);
    if cleaned.trim().is_empty() { Err(Refusal::Empty { field }) } else { Ok(cleaned.trim_end().into()) }
}

/// Text for one line of a board file.
pub fn accept_line(field: &'static str, given: &str) -> Ruling<String> {
    accept(field, given, text::ENTRY_LIMIT).map(|text| text::line(&text))
}

/// A name that was not found, fit to be quoted.
pub fn quoted_name(given: &str) -> String {
    text::clip(&text::line(given), 60)
}
