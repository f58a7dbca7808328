//! The syntax tree of a shell script.
//!
//! The grammar is given a copy of the same length, without what it gets wrong. It reads out of bounds at some characters
//! that are not ASCII, misreads a backslash at the start of a line, and knows only some of the places where a
//! here-document may stand.

use std::ops::Range;
use tree_sitter::{Node, Parser, Tree};

/// Each one costs a parse. Any more are left to the grammar.
const HERE_DOCUMENTS: usize = 50;

pub struct Syntax<'a> {
    pub tree: Tree,
    script: &'a str,
    copy: Vec<u8>,
}

impl<'a> Syntax<'a> {
    pub fn of(script: &'a str) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
        let mut copy = masked(script);
        let mut tree = parser.parse(&copy, None)?;
        for _ in 0..HERE_DOCUMENTS {
            let Some(operator) = first_here_document(&tree) else { break };
            for part in here_document(script, &copy, operator) {
                copy[part].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            }
            tree = parser.parse(&copy, None)?;
        }
        Some(Self { tree, script, copy })
    }

    pub fn text(&self, node: Node) -> Option<&'a str> {
        self.script.get(node.byte_range())
    }

    /// Whether the node has one of these, with no backslash before it.
    pub fn has_unescaped(&self, node: Node, marks: &[u8]) -> bool {
        self.copy[node.byte_range()].iter().any(|byte| marks.contains(byte))
    }
}

/// With `_` for what is not ASCII, and for an escape. Those of quotes and line breaks stay, since they shape the script.
fn masked(script: &str) -> Vec<u8> {
    let mut copy: Vec<_> = script.bytes().map(|byte| if byte.is_ascii() { byte } else { b'_' }).collect();
    for at in 1..copy.len() {
        if copy[at - 1] == b'\\' && !b"'\"\n".contains(&copy[at]) {
            copy[at - 1..=at].fill(b'_');
        }
    }
    copy
}

/// Where its `<<` is.
fn first_here_document(tree: &Tree) -> Option<Range<usize>> {
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if ["<<", "<<-"].contains(&node.kind()) {
            return Some(node.byte_range());
        }
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        // In arithmetic, `<<` is a shift.
        let is_shift = |child: &Node| node.kind() == "binary_expression" && !child.is_named();
        pending.extend(children.into_iter().rev().filter(|child| !is_shift(child)));
    }
    None
}

/// The operator with its tag, and the lines from the next one to the one that has only that tag.
fn here_document(script: &str, copy: &[u8], operator: Range<usize>) -> [Range<usize>; 2] {
    let find =
        |from: usize, wanted: fn(&u8) -> bool| copy[from..].iter().position(wanted).map_or(copy.len(), |at| from + at);
    let tag_start = find(operator.end, |byte| !b" \t".contains(byte));
    let tag_end = match copy.get(tag_start) {
        Some(b'\'' | b'"') => copy.len().min(find(tag_start + 1, |byte| b"'\"\n".contains(byte)) + 1),
        _ => find(tag_start, |byte| b" \t\n;&|<>()".contains(byte)),
    };
    let tag = script.get(tag_start..tag_end).unwrap_or_default().replace(['\'', '"', '\\'], "");
    let start = find(tag_end, |byte| *byte == b'\n');
    let mut end = start;
    while end < copy.len() {
        let line = end + 1..find(end + 1, |byte| *byte == b'\n');
        end = line.end;
        // A line that an earlier here-document has taken is blank in the copy.
        let is_taken = copy[line.clone()].trim_ascii().is_empty();
        if !is_taken && script.get(line).is_some_and(|line| line.trim_start_matches('\t') == tag) {
            break;
        }
    }
    [operator.start..tag_end, start..end]
}
