//! The blocks of a file that has changed, with only the part around the change parsed again.

use super::blocks::{Block, Kind, blocks};
use std::ops::Range;

pub struct Reread {
    pub blocks: Vec<Block>,
    /// How many blocks at the start, and at the end, are what they were.
    pub kept: (usize, usize),
}

/// Markdown carries nothing over the start of a list item or a `#` heading, so the parser can begin or stop there.
fn is_landmark(text: &str, block: &Block) -> bool {
    let source = &text[block.range.clone()];
    match block.kind {
        Kind::Item => true,
        Kind::Heading(_) => source.starts_with('#') && !source.contains(['\r', '\n']),
        _ => false,
    }
}

/// The block as it is placed once what was at `from` is at `to`.
fn moved(block: &Block, from: usize, to: usize) -> Block {
    Block { kind: block.kind, range: block.range.start - from + to..block.range.end - from + to }
}

pub fn reread(old: &str, known: &[Block], new: &str) -> Reread {
    let (changed, replacement) = changed_ranges(old, new);
    let shifted = |block| moved(block, changed.end, replacement.end);
    let before = &known[..known.partition_point(|block| block.range.end < changed.start)];
    let first = before.iter().rposition(|block| is_landmark(old, block));
    let (head, from) = first.map_or((&[][..], 0), |at| (&known[..at], known[at].range.start));
    let parse = |to| blocks(&new[from..to]).iter().map(|block| moved(block, 0, from)).collect::<Vec<_>>();

    let after = &known[known.partition_point(|block| block.range.start <= changed.end)..];
    let in_step = after.iter().position(|block| is_landmark(old, block)).and_then(|at| {
        let landmark = shifted(&after[at]);
        Some(parse(landmark.range.end)).filter(|found| found.last() == Some(&landmark)).zip(Some(&after[at + 1..]))
    });
    // Otherwise the change has opened something, such as a code fence, that takes in what follows.
    let (middle, tail) = in_step.unwrap_or_else(|| (parse(new.len()), &[]));
    Reread {
        blocks: head.iter().cloned().chain(middle).chain(tail.iter().map(shifted)).collect(),
        kept: (head.len(), tail.len()),
    }
}

/// What is left of each text without the start and the end that they share.
fn changed_ranges(old: &str, new: &str) -> (Range<usize>, Range<usize>) {
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
    let end = old[start..].bytes().rev().zip(new[start..].bytes().rev()).take_while(|(a, b)| a == b).count();
    (start..old.ceil_char_boundary(old.len() - end), start..new.ceil_char_boundary(new.len() - end))
}
