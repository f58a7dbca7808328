//! Everything that an agent reads, made from templates/.

mod check;
mod context;
mod documents;
mod fit;
mod listing;
mod phrases;
mod presets;
mod retro;
mod review;
mod scope;
mod summary;
mod tasks;
mod templates;
#[cfg(test)]
mod tests;
mod tools;

pub use check::check;
pub use context::Context;
pub use presets::{Preset, demo_words};

use crate::{
    claude,
    config::Config,
    error::{Error, Exit},
    model::{
        Actor, AgentName, Answer, InboxBatch, Language, Message, MessageBody, Refusal, TaskId, Told, WorkspaceKind,
    },
    text,
    tree::FilePatch,
    view::MessageView,
};
use phrases::Phrase;
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::Path, sync::Arc};
use templates::Templates;

/// How many columns the lead is given of a message to a teammate: from another teammate, and from the user.
const COPY_LENGTH: usize = 300;
const USER_COPY_LENGTH: usize = 4000;

/// Puts things into words for one team.
pub struct Renderer {
    config: Arc<Config>,
    templates: Templates,
    /// The reader is the user, who has commands where an agent has tools.
    to_user: bool,
}

impl Renderer {
    /// The team's language and templates.
    pub fn for_agents(config: Arc<Config>) -> Self {
        Self { templates: Templates::new(config.language, &config.templates), config, to_user: false }
    }

    pub fn for_user(config: Arc<Config>, language: Language) -> Self {
        Self { templates: Templates::new(language, &Default::default()), config, to_user: true }
    }

    pub fn language(&self) -> Language {
        self.config.language
    }

    pub fn say<P: Phrase>(&self, phrase: &P) -> String {
        self.say_with(phrase, json!({}))
    }

    /// `more` are fields that replace the phrase's own.
    fn say_with<P: Phrase>(&self, phrase: &P, more: Value) -> String {
        let mut fields = json!(phrase);
        for (name, value) in [phrase.worded(self), more].iter().filter_map(Value::as_object).flatten() {
            fields[name] = value.clone();
        }
        let key = format!("{}.{}", P::TABLE, fields["kind"].as_str().unwrap_or_default());
        self.render(&key, fields)
    }

    pub fn refuse(&self, refusal: &Refusal) -> Error {
        let words = self.say(refusal);
        let (cause, hint) = words.split_once('\n').unwrap_or((&words, ""));
        Error::new(cause, hint).exit(if *refusal == Refusal::TeamDown { Exit::TeamDown } else { Exit::Failed })
    }

    /// Renders a template or a phrase. Each is also given what `common` has.
    fn render(&self, name: &str, fields: Value) -> String {
        self.templates.render(name, &self.common(name, fields))
    }

    fn common(&self, name: &str, mut fields: Value) -> Value {
        let is_for_a_file = ["rules.md", "whiteboard.md", "discussions.md"].contains(&name);
        fields["user"] = self.to_user.into();
        fields["lead"] = self.config.title(&self.config.lead).into();
        let has_worktrees = self.config.workspace == WorkspaceKind::Worktrees;
        fields["worktrees"] = has_worktrees.into();
        // From a worktree, the boards are found only by their whole paths.
        let from = if has_worktrees && !is_for_a_file { &self.config.root } else { Path::new("") };
        fields["whiteboard"] = from.join(&self.config.whiteboard).to_string_lossy().into();
        fields["discussions"] = from.join(&self.config.discussions).to_string_lossy().into();
        fields
    }

    fn title<'a>(&'a self, actor: &'a Actor) -> &'a str {
        actor.agent().map_or(actor.as_str(), |name| self.config.title(name))
    }

    /// Those who were told, but for those whom the answer names already.
    pub fn told(&self, answer: &Answer, told: &Told) -> String {
        let is_named = |agent: &AgentName| match answer {
            Answer::Sent { to, .. } => to.contains(&agent.into()),
            Answer::Rebriefed { agents: named, .. } | Answer::Opened { asked: named, .. } => named.contains(agent),
            Answer::Assigned { to, .. } => to == agent,
            Answer::Proposed | Answer::Finishing | Answer::SentToNobody => true,
            _ => false,
        };
        let others = |agents: &[AgentName]| {
            text::join(agents.iter().filter(|agent| !is_named(agent)).map(|agent| self.config.title(agent)))
        };
        self.render(
            "line.told",
            json!({
                "woken": others(&told.woken),
                "is_copy": matches!(answer, Answer::Sent { .. }),
                "later": others(&told.later),
            }),
        )
        .trim()
        .into()
    }

    /// The heading of the block that the project's lessons are written into.
    pub fn lessons_heading(&self) -> String {
        self.render("line.lessons_heading", json!({}))
    }

    pub fn view(&self, message: &Message) -> MessageView {
        MessageView {
            id: message.id,
            at: message.at,
            from: message.from.clone(),
            text: self.say(&message.body),
            translated: None,
        }
    }

    /// A message under the line that names its sender.
    fn envelope(&self, message: &Message) -> String {
        self.envelope_with(message, shortened(message))
    }

    fn envelope_with(&self, message: &Message, fields: Value) -> String {
        let header = json!({
            "id": message.id,
            "from": self.title(&message.from),
            "fyi": !message.wake,
            "repeated": message.repeated,
        });
        format!("{}\n{}", self.render("line.sender", header), self.say_with(&message.body, fields))
    }

    /// A report comes with its task's diff, if that is among `diffs` and is small. That saves the lead a request.
    pub fn post(&self, batch: &InboxBatch, diffs: &BTreeMap<TaskId, Vec<FilePatch>>) -> String {
        let envelope = |message: &Message| match &message.body {
            MessageBody::TaskDone { task, .. } => self.envelope_with(
                message,
                json!({"diff": diffs.get(task).and_then(|patches| review::small_diff(patches))}),
            ),
            _ => self.envelope(message),
        };
        let messages: Vec<_> = batch.messages.iter().map(envelope).collect();
        format!("{}\n{}", claude::inbox::header(batch), messages.join("\n\n"))
    }
}

/// The fields that cut a long copy short, and say under which number it can be read.
fn shortened(message: &Message) -> Value {
    let MessageBody::Copy { text, .. } = &message.body else { return json!({}) };
    let start = text::clip(text, if message.from == Actor::User { USER_COPY_LENGTH } else { COPY_LENGTH });
    if start == *text { json!({}) } else { json!({"text": start, "rest": message.id}) }
}
