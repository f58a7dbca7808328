//! From the records of an older format to those of today's.
//!
//! Format 1 is format 2 without `splice` records, so one migration serves both. Format 4 only adds to format 3.

use crate::model::Record;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// Gives each entry about an agent's state that state as a field.
pub const LOG_FROM_2: &str =
    "UPDATE log SET entry = json_set(entry, '$.state', entry ->> 'text') WHERE entry ->> 'kind' = 'state'";

/// Each counter of format 2, and the kind of record that it has become.
const COUNTERS: [(&str, &str); 7] = [
    ("message", "last_message"),
    ("entry", "last_entry"),
    ("topic", "last_topic"),
    ("task", "last_task"),
    ("lesson", "last_lesson"),
    ("revision", "revision"),
    ("has_started", "has_started"),
];

/// A change to a board's last good copy: the bytes `from..to` give way to `text`.
#[derive(Deserialize)]
struct Splice {
    from: usize,
    to: usize,
    text: String,
}

pub fn records_from_2(old: &[Record]) -> serde_json::Result<Vec<Record>> {
    let mut new = Vec::new();
    for record in old {
        let mut add = |kind: &str, value: Value| {
            new.push(Record { kind: kind.into(), key: record.key.clone(), value: Some(value.to_string()) });
        };
        match record.kind.as_str() {
            "counters" => {
                let counters: Value = parse(record)?;
                for (field, kind) in COUNTERS.into_iter().filter(|(field, _)| counters.get(field).is_some()) {
                    add(kind, counters[field].clone());
                }
            }
            "copy" => add("copy", spliced(record, old)?.into()),
            "splice" => {}
            "mail" => add("message", message(parse(record)?).into()),
            "task" | "finished_task" => add(&record.kind, with_history(parse(record)?)),
            "seat" => add("agent", parse(record)?),
            "ask" => add("topic", parse(record)?),
            _ => new.push(record.clone()),
        }
    }
    Ok(new)
}

fn parse<T: serde::de::DeserializeOwned>(record: &Record) -> serde_json::Result<T> {
    serde_json::from_str(record.value.as_deref().unwrap_or_default())
}

/// The copy's text, with the changes that were stored after it.
fn spliced(copy: &Record, records: &[Record]) -> serde_json::Result<String> {
    let file: String = serde_json::from_str(&copy.key)?;
    let mut splices = BTreeMap::<usize, Splice>::new();
    for record in records.iter().filter(|record| record.kind == "splice") {
        let (of, number): (String, usize) = serde_json::from_str(&record.key)?;
        if of == file {
            splices.insert(number, parse(record)?);
        }
    }
    let mut text: String = parse(copy)?;
    for Splice { from, to, text: replacement } in splices.into_values() {
        if text.get(from..to).is_some() {
            text.replace_range(from..to, &replacement);
        }
    }
    Ok(text)
}

/// A body that named an agent by its title keeps that text, which is shown as it is.
fn message(mut message: serde_json::Map<String, Value>) -> serde_json::Map<String, Value> {
    let mut body = message.remove("notice").unwrap_or_default();
    if let Some(role) = body.get("role").cloned() {
        body["agent"] = role;
    }
    if body["kind"] == "task" {
        body = with_history(body);
    }
    split_numbers(&mut body);
    for debt in body.get_mut("debts").and_then(Value::as_array_mut).into_iter().flatten() {
        split_numbers(debt);
    }
    message.insert("body".into(), body);
    message
}

/// A task had its corrections and its last report, and no authors.
fn with_history(mut task: Value) -> Value {
    let Some(fields) = task.as_object_mut() else { return task };
    let [corrections, summary] = ["corrections", "summary"].map(|name| fields.remove(name).unwrap_or_default());
    let corrections =
        corrections.as_array().into_iter().flatten().map(|text| json!({"kind": "correction", "text": text}));
    let report = summary.as_str().map(|text| json!({"kind": "report", "text": text}));
    fields.insert("history".into(), corrections.chain(report).collect());
    task
}

/// Lists of numbers were stored as they were shown: `"3, 4"`.
fn split_numbers(fields: &mut Value) {
    for name in ["tasks", "topics", "waiting"] {
        let Some(shown) = fields[name].as_str() else { continue };
        fields[name] = shown.split(", ").filter_map(|number| number.parse::<u64>().ok()).collect();
    }
}
