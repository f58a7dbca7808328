//! The words of the log.

use super::need::NeedView;
use crate::{
    model::{
        AskKind, Change, Denier, Language, Lesson, LogEntry, LogEvent, LogKind, MessageBody, Objection,
        PendingLogEntry, Refusal, Verdict,
    },
    text,
};

impl PendingLogEntry {
    /// `say` gives a message's words, which are in the team's language.
    pub fn worded(&self, language: Language, say: impl FnOnce(&MessageBody) -> String) -> LogEntry {
        let (kind, text) = describe(&self.event, say);
        let translated = (language == Language::Ja).then(|| super::japanese::describe(&self.event)).flatten();
        let state = if let LogEvent::State(state) = self.event { Some(state) } else { None };
        LogEntry { at: self.at, kind, from: self.from.clone(), to: self.to.clone(), text, translated, state }
    }
}

impl LogEntry {
    /// `pm → fe`, or `pm`.
    pub fn parties(&self) -> String {
        match &self.to {
            Some(to) => format!("{} → {to}", self.from),
            None => self.from.to_string(),
        }
    }
}

fn describe(event: &LogEvent, say: impl FnOnce(&MessageBody) -> String) -> (LogKind, String) {
    match event {
        LogEvent::Sent(MessageBody::Message { text, .. }) => (LogKind::Message, text.clone()),
        LogEvent::Sent(body @ (MessageBody::Rebrief { .. } | MessageBody::Stalled { .. })) => {
            (LogKind::Rebrief, say(body))
        }
        LogEvent::Sent(body) => (LogKind::Notice, say(body)),
        LogEvent::Up => (LogKind::Up, "the team is up".into()),
        LogEvent::Down => (LogKind::Event, "the team is going down".into()),
        LogEvent::Paused(need) => (LogKind::Event, NeedView::from(need).text),
        LogEvent::Resumed => (LogKind::Event, "the team carries on".into()),
        LogEvent::NotifyFailed(cause) => {
            (LogKind::Event, format!("the notify command {cause}; supervisor.log has its output"))
        }

        LogEvent::State(state) => (LogKind::State, state.to_string()),
        LogEvent::Exited(cause) => (LogKind::Event, cause.to_string()),
        LogEvent::Quit => (LogKind::Event, "was quit by the user".into()),
        LogEvent::LostTools => (LogKind::Event, "lost the team's tools, and is restarted".into()),
        LogEvent::CouldNotResume => (LogKind::Event, "could not resume its conversation, and began a new one".into()),
        LogEvent::Cleared => (LogKind::Event, "had its conversation cleared".into()),
        LogEvent::Compacted => (LogKind::Compaction, "had its context compacted".into()),
        LogEvent::Denied { tool, by: Denier::AutoMode } => (LogKind::Denial, format!("was denied {tool} by auto mode")),
        LogEvent::Denied { tool, by: Denier::Unattended } => {
            (LogKind::Denial, format!("was denied {tool}, since the team is unattended"))
        }
        LogEvent::SubagentHalted => (LogKind::Stall, "had a subagent ended, which kept repeating itself".into()),
        LogEvent::Stalled { looping: true } => (LogKind::Stall, "keeps repeating itself".into()),
        LogEvent::Stalled { looping: false } => (LogKind::Stall, "has made no progress".into()),
        LogEvent::Refused(Objection::UnlistedTool { tool }) => (LogKind::Refusal, format!("refused: {tool}")),
        LogEvent::Refused(Objection::Git { subcommand, .. }) => {
            (LogKind::Refusal, format!("was refused git {subcommand}"))
        }
        LogEvent::Refused(
            Objection::BoardFile { path, .. } | Objection::TeamFile { path } | Objection::OutOfScope { path, .. },
        ) => (LogKind::Refusal, format!("was refused a write to {}", text::line(&path.to_string_lossy()))),

        LogEvent::Refused(Objection::StagesOthers { path }) => {
            (LogKind::Refusal, format!("was refused a commit of {}", text::name(&path.to_string_lossy())))
        }
        LogEvent::Asked { ask, kind: AskKind::Permission, tool } => {
            (LogKind::Ask, format!("ask {ask}: may it use {tool}?"))
        }
        LogEvent::Asked { ask, kind, .. } => (LogKind::Ask, format!("ask {ask}: a {kind}")),
        LogEvent::Answered { ask, verdict } => (
            LogKind::Ask,
            match verdict {
                Verdict::Allow(rules) if rules.is_empty() => format!("approved ask {ask}"),
                Verdict::Allow(_) => format!("approved ask {ask}, and its like for the team"),
                Verdict::Answers(answers) => format!("answered ask {ask}: {}", answers.join("; ")),
                Verdict::Deny(Refusal::DeniedByUser { reason: Some(reason) }) => format!("denied ask {ask}: {reason}"),
                Verdict::Deny(_) => format!("denied ask {ask}"),
            },
        ),
        LogEvent::Refused(Objection::OtherTree { path, .. }) => (
            LogKind::Refusal,
            format!("was refused a change outside its worktree, in {}", text::name(&path.to_string_lossy())),
        ),
        LogEvent::TaskQueued(task) => (LogKind::Task, format!("put task {task} in the merge queue")),
        LogEvent::TaskLanded(task) => (LogKind::Task, format!("task {task}, which was handed over, has landed")),
        LogEvent::TaskHandedOver { task, summary } => {
            (LogKind::Task, with_detail(format!("handed task {task} over"), summary))
        }
        LogEvent::TaskSentBack { task, setback } => (LogKind::Task, format!("task {task} has not landed: {setback}")),
        LogEvent::LandingStuck(cause) | LogEvent::TreeFailed(cause) => (LogKind::Event, cause.clone()),
        LogEvent::TreeStep { tree, words } => (LogKind::Event, format!("in {}: {words}", tree.words())),
        LogEvent::Changed(change) => describe_change(change),
        LogEvent::Checked(check) => (LogKind::Check, format!("verify is {}", check.words())),
        LogEvent::CheckpointFailed(cause) => (LogKind::Event, format!("no checkpoint could be made: {cause}")),
        LogEvent::CheckpointsWork => (LogKind::Event, "checkpoints are being made again".into()),
        LogEvent::Posted(text) => (LogKind::Entry, format!("posted: {text}")),
        LogEvent::PostedAgain(text) => (LogKind::Entry, format!("posted again: {text}")),
        LogEvent::Retired(entry) => (LogKind::Entry, format!("retired entry {}: {}", entry.id, entry.line.text)),
        LogEvent::ProseChanged(headings) => {
            (LogKind::Entry, format!("changed the whiteboard's text: {}", text::join(headings)))
        }
        LogEvent::MergedOldCopy => {
            (LogKind::Event, "the whiteboard was saved from an old copy; what that undid has been put back".into())
        }
        LogEvent::TopicOpened { topic, question } => (LogKind::Topic, format!("opened topic {topic}: {question}")),
        LogEvent::TopicRemoved(topic) => (LogKind::Event, format!("removed topic {topic}")),
        LogEvent::Opinion { topic, text } => (LogKind::Opinion, format!("on topic {topic}: {text}")),
        LogEvent::Decided { topic, text, revised: false } => {
            (LogKind::Decision, format!("decided topic {topic}: {text}"))
        }
        LogEvent::Decided { topic, text, revised: true } => {
            (LogKind::Revision, format!("revised topic {topic}: {text}"))
        }

        LogEvent::TaskAssigned { task, text } => (LogKind::Task, format!("assigned task {task}: {text}")),
        LogEvent::TaskStarted(task) => (LogKind::Task, format!("task {task} waits no longer")),
        LogEvent::TaskDone { task, summary } => (LogKind::Task, with_detail(format!("finished task {task}"), summary)),
        LogEvent::TaskReopened { task, reason } => (LogKind::Reopened, format!("reopened task {task}: {reason}")),
        LogEvent::TaskCancelled(task) => (LogKind::Task, format!("cancelled task {task}")),

        LogEvent::Finishing => (LogKind::Event, "the run is being finished".into()),
        LogEvent::RetroGiven => (LogKind::Event, "gave its retrospective".into()),
        LogEvent::LessonProposed(Lesson { id, scope, text, .. }) => {
            (LogKind::Event, format!("proposed lesson {id} for {scope}: {text}"))
        }
    }
}

fn describe_change(change: &Change) -> (LogKind, String) {
    let (id, words) = (change.id, change.words());
    match &change.blame {
        blame if blame.is_undo() => (LogKind::Undo, format!("change {id}: {words}")),
        blame if blame.is_stray() => {
            (LogKind::Stray, format!("change {id}: {words}; `teamctl undo --change {id}` takes it back"))
        }
        blame if blame.is_work() => (LogKind::Change, format!("change {id}: {words}")),
        _ => (LogKind::Change, format!("change {id}, made while no agent's call was running: {words}")),
    }
}

fn with_detail(words: String, detail: &str) -> String {
    if detail.is_empty() { words } else { format!("{words}: {detail}") }
}
