//! How a message, an answer or a refusal fills in its phrase.
//!
//! The rules hold ids, names and lists. A phrase is given titles, and each list as one text.

use super::Renderer;
use crate::{
    model::{Answer, CheckReason, Debt, MessageBody, Refusal, TaskState},
    text,
    view::spent,
};
use serde::Serialize;
use serde_json::{Value, json};

/// A value whose `kind` names a phrase in one table of phrases.toml, and whose fields fill it in.
pub trait Phrase: Serialize {
    const TABLE: &'static str;

    /// The fields that the phrase is given in another form than the value has them.
    fn worded(&self, renderer: &Renderer) -> Value;
}

impl Phrase for MessageBody {
    const TABLE: &'static str = "notice";

    fn worded(&self, renderer: &Renderer) -> Value {
        let config = &renderer.config;
        let debt = |Debt { agent, tasks, topics, stopped }: &Debt| {
            json!({
                "agent": config.title(agent),
                "tasks": text::join(tasks),
                "topics": text::join(topics),
                "stopped": stopped,
            })
        };
        match self {
            Self::Copy { to, .. } => json!({"to": config.title(to), "rest": null}),
            Self::Task { history, earlier, others, .. } => {
                let mut fields = renderer.task_message(history, earlier);
                fields["others"] = others
                    .iter()
                    .map(|(task, owner, text)| json!({"task": task, "owner": config.title(owner), "text": text}))
                    .collect();
                fields["carries"] = earlier.iter().any(|task| task.state == TaskState::HandedOver).into();
                fields
            }
            Self::SentBack { setback, .. } => json!({"setback": renderer.setback(setback)}),
            Self::HandedOver { files, waiting, .. } => {
                json!({"files": renderer.file_list(files), "waiting": text::join(waiting)})
            }
            Self::SameFiles { other, files } => json!({"other": config.title(other), "files": names(files)}),
            Self::TreeConflicts { files } => json!({"files": names(files)}),
            Self::WorkSaved { saved } => json!(saved),
            Self::UserAssigned { owner, .. } | Self::UserCorrected { owner, .. } => {
                json!({"owner": config.title(owner)})
            }
            Self::TaskResult { owner, .. } => json!({"owner": config.title(owner)}),
            Self::Stranded { waiting, .. } => json!({"waiting": text::join(waiting)}),
            Self::TaskDone { waiting, files, check, .. } => {
                json!({
                    "waiting": text::join(waiting),
                    "diff": null,
                    "files": renderer.file_list(files),
                    "check": check.as_ref().map(|check| renderer.check(check)),
                })
            }
            Self::CheckFailed { reason, check } => {
                let task = if let CheckReason::Task(task) = reason { Some(task) } else { None };
                json!({"goal": *reason == CheckReason::Goal, "task": task, "check": renderer.check(check)})
            }
            Self::GoalDone { check, .. } => json!({"check": check.as_ref().map(|check| renderer.check(check))}),
            Self::CheckOvertaken { files } => json!({"files": renderer.file_list(files)}),
            Self::OwnStray { files, owners, .. } => {
                json!({"files": renderer.file_list(files), "owners": config.titles(owners)})
            }
            Self::Stray { files, by, .. } => json!({"files": renderer.file_list(files), "by": config.titles(by)}),
            Self::Undone { changes, tasks, files } => {
                json!({
                    "changes": text::clip(&text::join(changes), 100),
                    "tasks": text::join(tasks),
                    "files": renderer.file_list(files),
                })
            }
            Self::Orphaned { agent, tasks } => json!({"role": agent, "tasks": text::join(tasks)}),
            Self::Reminder { tasks, topics } => json!({"tasks": text::join(tasks), "topics": text::join(topics)}),
            Self::TeammateStalled { agent, .. } => json!({"agent": config.title(agent)}),
            Self::TeammateSilent { agent, tasks, .. } => {
                json!({"agent": config.title(agent), "tasks": text::join(tasks)})
            }
            Self::AllIdle { debts } => json!({"debts": debts.iter().map(debt).collect::<Vec<_>>()}),
            _ => json!({}),
        }
    }
}

impl Phrase for Answer {
    const TABLE: &'static str = "answer";

    fn worded(&self, renderer: &Renderer) -> Value {
        let config = &renderer.config;
        match self {
            Self::Sent { to, stopped, .. } => json!({"to": text::join(to), "stopped": text::join(stopped)}),
            Self::Rebriefed { agents, stopped } => {
                json!({"agents": text::join(agents), "stopped": text::join(stopped)})
            }
            Self::Opened { asked, .. } => json!({"asked": config.titles(asked)}),
            Self::Assigned { to, stopped, .. } => json!({"to": config.title(to), "stopped": text::join(stopped)}),
            Self::Approved { rules, .. } => json!({"rules": text::join(rules.iter().map(|rule| text::name(rule)))}),
            Self::Answered { answers, .. } => json!({"answers": answers.join("; ")}),
            Self::Undone { undone, .. } => renderer.undone(undone),
            Self::Cancelled { waiting, .. } => json!({"waiting": text::join(waiting)}),
            _ => json!({}),
        }
    }
}

impl Phrase for Refusal {
    const TABLE: &'static str = "refusal";

    fn worded(&self, renderer: &Renderer) -> Value {
        let config = &renderer.config;
        match self {
            Self::NoSuchAgent { known, .. } | Self::NoSuchConnection { known, .. } => {
                json!({"known": text::join(known)})
            }
            Self::TaskWaiting { after, .. } => json!({"after": text::join(after)}),
            Self::NotOwnChange { by, .. } => json!({"by": config.titles(by)}),
            Self::UndoConflicts { files } => {
                json!({"files": names(files)})
            }
            Self::SeveralAgents { agents, .. } => json!({"agents": text::join(agents)}),
            Self::Unlanded { agent, files } => {
                json!({"agent": config.title(agent), "files": renderer.file_list(files)})
            }
            Self::NotOwner { owner, .. } => json!({"owner": config.title(owner)}),
            Self::OutOfScope { owners, .. } => json!({"owners": config.role_titles(owners)}),
            Self::OverBudget { cost_usd, budget_usd } => json!({"spent": spent(*cost_usd, *budget_usd)}),
            Self::Unfinished { tasks, topics } => json!({"tasks": text::join(tasks), "topics": text::join(topics)}),
            _ => json!({}),
        }
    }
}

fn names(files: &[String]) -> String {
    text::clip(&text::join(files.iter().map(|path| text::name(path))), 4000)
}
