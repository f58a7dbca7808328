//! The board and the topics.

use super::Parameters;
use crate::{
    model::{Entry, Remark, Revision, Section, Topic, TopicId},
    web::snapshot::Snapshot,
};
use serde_json::{Value, json};

const ENTRIES: usize = 100;
const TOPICS: usize = 20;
/// Of each section of the whiteboard's other text, and of the sections themselves.
const PROSE_SHOWN: usize = 200;

/// The agents that have not had this revision.
fn behind(snapshot: &Snapshot, revision: Revision) -> Vec<&str> {
    let agents = snapshot.status.agents.iter().filter(|agent| agent.board_revision < revision);
    agents.map(|agent| agent.title.as_str()).collect()
}

pub fn board(snapshot: &Snapshot, parameters: &Parameters) -> Value {
    let is_found = parameters.search();
    let entries = snapshot.board.entries.iter().rev().filter(|entry| is_found(&[&entry.line.text, &entry.line.tag]));
    let row = |entry: &Entry| {
        let topic = entry.line.topic.and_then(|id| snapshot.topics.iter().find(|topic| topic.id == id));
        json!({
            "id": entry.id,
            "tag": entry.line.tag,
            "text": entry.line.text,
            "topic": entry.line.topic,
            "revisions": topic.map_or(0, |topic| topic.decisions().count().saturating_sub(1)),
            "behind": behind(snapshot, entry.revision).join(", "),
        })
    };
    json!({
        "list": parameters.listing(entries, ENTRIES, row),
        "behind": behind(snapshot, snapshot.board.revision).join(", "),
        "problem": snapshot.board.problem,
        "prose": snapshot.board.prose.iter().take(PROSE_SHOWN).map(section).collect::<Value>(),
    })
}

/// A section has lost its blank lines, and a table needs one on either side.
fn section(Section { heading, lines }: &Section) -> Value {
    let shown = &lines[..lines.len().min(PROSE_SHOWN)];
    let blocks: Vec<_> =
        shown.chunk_by(|a, b| a.starts_with('|') == b.starts_with('|')).map(|lines| lines.join("\n")).collect();
    json!({"heading": heading, "text": blocks.join("\n\n"), "more": lines.len() - shown.len()})
}

pub fn topics(snapshot: &Snapshot, parameters: &Parameters) -> Value {
    let is_found = parameters.search();
    let has_it = |topic: &&Topic| is_found(&[&topic.question, topic.decision().unwrap_or_default()]);
    let mut topics: Vec<_> = snapshot.topics.iter().rev().filter(has_it).collect();
    topics.sort_by_key(|topic| topic.decision().is_some());
    json!({"list": parameters.listing(topics.into_iter(), TOPICS, |topic| topic_row(snapshot, topic))})
}

pub fn topic(snapshot: &Snapshot, id: TopicId) -> Option<Value> {
    Some(json!({"topic": topic_row(snapshot, snapshot.topics.iter().find(|topic| topic.id == id)?)}))
}

fn topic_row(snapshot: &Snapshot, topic: &Topic) -> Value {
    let in_force = topic.remarks.iter().rposition(|remark| matches!(remark, Remark::Decision { .. }));
    let remark = |(at, remark): (usize, &Remark)| {
        let mut row = json!(remark);
        row["is_in_force"] = (Some(at) == in_force).into();
        row
    };
    let standing = match topic.decisions().count() {
        0 => "open",
        1 => "decided",
        _ => "revised",
    };
    json!({
        "id": topic.id,
        "question": topic.question,
        "standing": standing,
        "waiting_for": topic.waiting_for.iter().map(|agent| snapshot.title(agent)).collect::<Vec<_>>().join(", "),
        "remarks": topic.remarks.iter().enumerate().map(remark).collect::<Value>(),
    })
}
