//! The feed and the timeline.

use super::Parameters;
use crate::{
    model::{LogEntry, LogKind, Time},
    view::{AgentStatus, LOG_LENGTH, Sign, Timeline},
    web::snapshot::Snapshot,
};
use serde_json::{Value, json};
use strum::VariantArray;

const PAGE: usize = 100;
const CELLS: usize = 240;
const GROUPS: [&str; 7] = ["messages", "board", "tasks", "work", "asks", "trouble", "states"];

/// The filter that an entry comes under.
fn group(kind: LogKind) -> &'static str {
    match kind {
        LogKind::Message | LogKind::Notice => "messages",
        LogKind::Entry | LogKind::Topic | LogKind::Opinion | LogKind::Decision | LogKind::Revision => "board",
        LogKind::Task | LogKind::Reopened => "tasks",
        LogKind::Change | LogKind::Undo | LogKind::Check => "work",
        LogKind::Ask | LogKind::Denial => "asks",
        LogKind::Stray | LogKind::Stall | LogKind::Refusal | LogKind::Rebrief | LogKind::Compaction => "trouble",
        LogKind::State | LogKind::Event | LogKind::Up => "states",
    }
}

fn words(entry: &LogEntry) -> &str {
    entry.translated.as_ref().unwrap_or(&entry.text)
}

pub fn involves(entry: &LogEntry, party: &str) -> bool {
    entry.from.as_str() == party || entry.to.as_ref().is_some_and(|to| to.as_str() == party)
}

pub fn log(snapshot: &Snapshot, parameters: &Parameters) -> Value {
    let is_found = parameters.search();
    let is_wanted = |entry: &&LogEntry| {
        let has_kind = match parameters.kind.as_str() {
            "" => entry.kind != LogKind::State,
            wanted => group(entry.kind) == wanted,
        };
        has_kind && (parameters.agent.is_empty() || involves(entry, &parameters.agent)) && is_found(&[words(entry)])
    };
    json!({
        "list": parameters.listing(snapshot.log.iter().rev().filter(is_wanted), PAGE, |entry| row(snapshot, entry)),
        "kept": (snapshot.log.len() == LOG_LENGTH).then_some(LOG_LENGTH),
        "groups": GROUPS,
        "timeline": timeline(snapshot),
    })
}

pub fn row(snapshot: &Snapshot, entry: &LogEntry) -> Value {
    json!({
        "at": entry.at,
        "kind": entry.kind,
        "state": entry.state,
        "group": group(entry.kind),
        "from": snapshot.title_of(&entry.from),
        "to": entry.to.as_ref().map(|to| snapshot.title_of(to)),
        "text": words(entry),
    })
}

fn timeline(snapshot: &Snapshot) -> Option<Value> {
    let start = snapshot.log.front()?.at;
    let end = if snapshot.status.running { Time::now() } else { snapshot.log.back()?.at };
    let timeline = Timeline::new(&snapshot.log, start, end, CELLS);
    let line = |agent: &AgentStatus| {
        let cells: Vec<_> = timeline.of(&agent.name).into_iter().enumerate().collect();
        let stretches = cells.chunk_by(|a, b| a.1 == b.1);
        let bars =
            stretches.filter_map(|cells| Some(json!({"x": cells[0].0, "width": cells.len(), "sign": cells[0].1?})));
        json!({"title": agent.title, "bars": bars.collect::<Value>()})
    };
    let lines: Value = snapshot.status.agents.iter().map(line).collect();
    Some(json!({"start": start, "end": end, "cells": CELLS, "lines": lines, "signs": Sign::VARIANTS}))
}
