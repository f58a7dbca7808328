//! What needs the user and what the agents are doing: the top of every page, the first page, and an agent's.

use super::{changes, log, tasks};
use crate::{
    model::{AgentName, Ask, LogEntry, LogKind, TaskState},
    text,
    view::{AgentStatus, NeedView},
    web::{diff, snapshot::Snapshot},
};
use serde_json::{Value, json};

const LATEST_ENTRIES: usize = 8;

/// For the browser's tab.
pub fn title(Snapshot { status, .. }: &Snapshot) -> String {
    match status.needs.len() {
        0 => format!("{} · teamctl", status.team),
        waiting => format!("({waiting}) {} · teamctl", status.team),
    }
}

pub fn top(snapshot: &Snapshot, section: &str) -> Value {
    let status = &snapshot.status;
    let tabs = [
        ("home", status.needs.len()),
        ("board", 0),
        ("topics", snapshot.topics.iter().filter(|topic| topic.decision().is_none()).count()),
        ("tasks", snapshot.tasks.iter().filter(|task| task.state.is_unfinished()).count()),
        ("changes", status.strays.len()),
        ("log", 0),
        ("runs", status.lessons),
    ];
    let tab = |(name, count)| {
        let path = if name == "home" { "" } else { name };
        json!({"name": name, "path": path, "count": count, "is_open": name == section})
    };
    let notice = |need: &NeedView| json!({"key": format!("{:?}{}", need.ask, need.line()), "text": need.line()});
    json!({
        "title": title(snapshot),
        "phase": status.phase(),
        "tabs": tabs.map(tab),
        "demo": snapshot.demo,
        "problem": snapshot.problem,
        "waiting": Value::from_iter(status.needs.iter().map(notice)).to_string(),
    })
}

pub fn home(snapshot: &Snapshot) -> Value {
    let status = &snapshot.status;
    let mut fields = attention(snapshot, None);
    fields["strays"] = status.strays.iter().map(|change| changes::row(snapshot, change)).collect();
    fields["agents"] = status.agents.iter().map(|agent| agent_row(snapshot, agent)).collect();
    fields["check"] = json!(status.check.as_ref().map(changes::check));
    fields["done"] = snapshot.tasks.iter().filter(|task| task.state == TaskState::Done).count().into();
    fields["tasks"] = snapshot.tasks.iter().filter(|task| task.state != TaskState::Cancelled).count().into();
    fields["latest"] = latest(snapshot, |entry| ![LogKind::Notice, LogKind::Change].contains(&entry.kind));
    fields
}

pub fn agent(snapshot: &Snapshot, agent: &AgentStatus) -> Value {
    let owed = snapshot.tasks.iter().filter(|task| task.owner == agent.name && task.state.is_unfinished());
    let mut fields = attention(snapshot, Some(&agent.name));
    fields["agent"] = agent_row(snapshot, agent);
    fields["tasks"] = owed.take(tasks::PAGE).map(|task| tasks::row(snapshot, task)).collect();
    fields["latest"] = latest(snapshot, |entry| log::involves(entry, agent.name.as_str()));
    fields
}

fn latest(snapshot: &Snapshot, is_wanted: impl Fn(&&LogEntry) -> bool) -> Value {
    let entries = snapshot.log.iter().rev().filter(|entry| entry.kind != LogKind::State).filter(is_wanted);
    entries.take(LATEST_ENTRIES).map(|entry| log::row(snapshot, entry)).collect()
}

fn agent_row(snapshot: &Snapshot, agent: &AgentStatus) -> Value {
    let mut row = json!(agent);
    row["task"] = json!(snapshot.tasks.iter().find(|task| task.owner == agent.name && task.state == TaskState::Open));
    row
}

/// The asks and the other needs, of the team or of one agent.
fn attention(snapshot: &Snapshot, only: Option<&AgentName>) -> Value {
    let is_wanted = |agent: &Option<AgentName>| only.is_none() || agent.as_ref() == only;
    let asks = snapshot.asks.iter().filter(|ask| is_wanted(&ask.agent));
    let needs = snapshot.status.needs.iter().filter(|need| need.ask.is_none() && is_wanted(&need.agent));
    let need_row = |need: &NeedView| {
        let mut row = json!(need);
        row["title"] = json!(need.agent.as_ref().map(|agent| snapshot.title(agent)));
        row
    };
    json!({
        "asks": asks.map(|ask| ask_row(snapshot, ask)).collect::<Value>(),
        "needs": needs.map(need_row).collect::<Value>(),
    })
}

fn ask_row(snapshot: &Snapshot, ask: &Ask) -> Value {
    json!({
        "id": ask.id,
        "at": ask.at,
        "agent": ask.agent,
        "kind": ask.kind,
        "is_on_screen": ask.is_only_on_screen(),
        "tool": text::name(&ask.tool),
        "title": ask.agent.as_ref().map(|agent| snapshot.title(agent)),
        "is_subagents": ask.subagent.is_some(),
        "body": ask.body,
        "file": ask.body.diff.as_deref().and_then(diff::file_name),
        "rows": ask.body.diff.as_ref().map(|diff| diff::rows(diff, false)),
        "is_one_choice": matches!(&ask.body.questions[..], [only] if !only.takes_several),
        "rules": ask.shown_rules(),
    })
}
