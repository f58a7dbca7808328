//! Fitting lists into a limited space, the most important items first.

use crate::{model::Top, text};
use serde::Serialize;

/// What an item costs besides its text: a bullet and a line break.
const OVERHEAD: usize = 3;

/// The length as Claude Code counts it, which is JavaScript's.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

pub struct List {
    /// Each item's place in the order that it is shown in, and its text. The most important comes first.
    pub items: Vec<(u64, String)>,
    /// How many there are in all, with those that are not in `items`.
    pub total: usize,
    /// Its claim on the space, beside the other lists'.
    pub weight: usize,
    /// No item is cut shorter than this. Past that point, whole items are left out instead.
    pub shortest: usize,
}

impl List {
    /// A list that has all of its items.
    pub fn of(items: Vec<(u64, String)>, weight: usize) -> Self {
        Self { total: items.len(), items, weight, shortest: 300 }
    }

    pub fn top<T>(top: &Top<T>, weight: usize, line: impl Fn(&T) -> (u64, String)) -> Self {
        Self { total: top.total, ..Self::of(top.items.iter().map(line).collect(), weight) }
    }

    /// The space that it would take whole.
    pub fn length(&self) -> usize {
        self.items.iter().map(|(_, text)| cost(text)).sum()
    }
}

/// A list as a template is given it.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Fitted {
    #[serde(serialize_with = "texts")]
    items: Vec<Shown>,
    pub left_out: usize,
    /// Something was left out or cut.
    pub partial: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Shown {
    place: u64,
    text: String,
    is_whole: bool,
}

fn texts<S: serde::Serializer>(items: &[Shown], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(items.iter().map(|item| &item.text))
}

impl Fitted {
    /// One for which a template has the most to say of its own.
    pub fn largest() -> Self {
        Self { items: vec![Shown::default()], left_out: 1_000_000, partial: true }
    }

    pub fn texts(&self) -> Vec<&str> {
        self.items.iter().map(|item| item.text.as_str()).collect()
    }

    pub fn length(&self) -> usize {
        self.items.iter().map(|item| cost(&item.text)).sum()
    }

    pub fn has(&self, place: u64) -> bool {
        self.items.iter().any(|item| item.place == place)
    }

    pub fn has_whole(&self, place: u64) -> bool {
        self.items.iter().any(|item| item.place == place && item.is_whole)
    }

    pub fn append(&mut self, place: u64, more: &str) {
        for item in self.items.iter_mut().filter(|item| item.place == place) {
            item.text += more;
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.items.extend(other.items);
        self.items.sort_by_key(|item| item.place);
        Self { items: self.items, left_out: self.left_out + other.left_out, partial: self.partial || other.partial }
    }
}

fn cost(text: &str) -> usize {
    length(text) + OVERHEAD
}

/// Shares out `space` by weight, giving none more than it wants. Each claim is a want and a weight.
fn share(claims: &[(usize, usize)], mut space: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..claims.len()).collect();
    order.sort_by_key(|at| claims[*at].0 / claims[*at].1.max(1));
    let mut weights: usize = claims.iter().map(|(_, weight)| weight).sum();
    let mut shares = vec![0; claims.len()];
    for at in order {
        let (want, weight) = claims[at];
        shares[at] = want.min(space * weight / weights.max(1));
        space -= shares[at];
        weights -= weight;
    }
    shares
}

pub fn fit<const N: usize>(lists: [List; N], space: usize) -> [Fitted; N] {
    let claims = lists.each_ref().map(|list| (list.length(), list.weight));
    let mut spaces = share(&claims, space).into_iter();
    lists.map(|list| fit_one(list, spaces.next().unwrap_or_default()))
}

fn fit_one(List { items, total, shortest, .. }: List, space: usize) -> Fitted {
    let kept = text::fitting(items.iter().map(|(_, text)| shortest.min(cost(text))), space);
    let claims: Vec<_> = items[..kept].iter().map(|(_, text)| (cost(text), 1)).collect();
    let show = |((place, text), room): ((u64, String), usize)| Shown {
        place,
        is_whole: cost(&text) <= room,
        text: cut(text, room - OVERHEAD),
    };
    let mut items: Vec<_> = items.into_iter().zip(share(&claims, space)).map(show).collect();
    items.sort_by_key(|item| item.place);
    let left_out = total - items.len();
    Fitted { partial: left_out > 0 || items.iter().any(|item| !item.is_whole), items, left_out }
}

/// The text with `…` in place of its middle, if it is too long. The end is kept since corrections come last.
fn cut(text: String, room: usize) -> String {
    if length(&text) <= room {
        return text;
    }
    let characters: Vec<_> = text.chars().collect();
    let head = text::fitting(characters.iter().map(|c| c.len_utf16()), room - room / 3 - 1);
    let tail = text::fitting(characters.iter().rev().map(|c| c.len_utf16()), room / 3);
    characters[..head].iter().chain(&['…']).chain(&characters[characters.len() - tail..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(sizes: &[usize]) -> List {
        List::of((0..).zip(sizes.iter().map(|size| "😀".repeat(size / 2))).collect(), 1)
    }

    #[test]
    fn a_short_list_stays_whole_beside_a_long_one() {
        let [short, long] = fit([list(&[100, 100]), list(&[5000; 50])], 2000);
        assert_eq!((short.partial, long.items.len(), long.left_out), (false, 5, 45));
        assert!(short.length() + long.length() <= 2000);
    }
}
