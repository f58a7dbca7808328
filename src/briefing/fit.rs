//! Fitting lists into a limited space, the most important items first.

use crate::text;

/// No item is cut shorter than this. Past that point, whole items are left out instead.
const SHORTEST: usize = 300;
/// What an item costs besides its text: a bullet and a line break.
const OVERHEAD: usize = 3;

/// The length as Claude Code counts it, which is JavaScript's.
pub fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

#[derive(Default)]
pub struct List {
    /// Each item's place in the order that it is shown in, and its text. The most important comes first.
    pub items: Vec<(u64, String)>,
    /// How many there are in all, with those that are not in `items`.
    pub total: usize,
    /// Its claim on the space, beside the other lists'.
    pub weight: usize,
}

#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub struct Fitted {
    pub items: Vec<String>,
    pub left_out: usize,
    /// Something was left out or cut.
    pub partial: bool,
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
    let cost = |(_, text): &(u64, String)| length(text) + OVERHEAD;
    let claims = lists.each_ref().map(|list| (list.items.iter().map(cost).sum(), list.weight));
    let mut spaces = share(&claims, space).into_iter();
    lists.map(|List { items, total, .. }| {
        let space = spaces.next().unwrap_or_default();
        let kept = text::fitting(items.iter().map(|item| SHORTEST.min(cost(item))), space);
        let claims: Vec<_> = items[..kept].iter().map(|item| (cost(item), 1)).collect();
        let rooms = share(&claims, space);
        let mut shown: Vec<_> =
            items.into_iter().zip(&rooms).map(|((place, text), room)| (place, cut(text, room - OVERHEAD))).collect();
        shown.sort_by_key(|(place, _)| *place);
        let left_out = total - shown.len();
        let partial = left_out > 0 || claims.iter().zip(rooms).any(|((want, _), room)| room < *want);
        Fitted { items: shown.into_iter().map(|(_, text)| text).collect(), left_out, partial }
    })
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
        List {
            items: (0..).zip(sizes.iter().map(|size| "😀".repeat(size / 2))).collect(),
            total: sizes.len(),
            weight: 1,
        }
    }

    #[test]
    fn a_short_list_stays_whole_beside_a_long_one() {
        let [short, long] = fit([list(&[100, 100]), list(&[5000; 50])], 2000);
        assert_eq!((short.partial, long.items.len(), long.left_out), (false, 5, 45));
        assert!(short.items.iter().chain(&long.items).map(|item| length(item) + OVERHEAD).sum::<usize>() <= 2000);
    }
}
