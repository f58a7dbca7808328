//! What a hook adds to a request: briefings, board news and quiet message.

use super::{
    Renderer,
    fit::{Fitted, List, fit, length},
    templates::defang,
};
use crate::{
    model::{Briefing, Digest, Entry, News, Refusal, Task, Top, Topic},
    text,
};
use serde_json::{Value, json};

fn list<T>(top: &Top<T>, weight: usize, line: impl Fn(&T) -> (u64, String)) -> List {
    List { items: top.items.iter().map(line).collect(), total: top.total, weight }
}

/// Foreign text inside a list item. No line of it can pass for another item.
pub(super) fn nested(text: &str) -> String {
    defang(text).replace('\n', "\n    ")
}

impl Renderer {
    /// The digest in at most `limit` characters, and how many of its messages that holds.
    pub fn context(&self, digest: &Digest, refusals: &[Refusal], limit: usize) -> (String, usize) {
        let mut parts: Vec<_> =
            refusals.iter().take(3).map(|refusal| format!("[teamctl] {}", self.say(refusal))).collect();
        let room = |parts: &[String]| limit.saturating_sub(parts.iter().map(|part| length(part) + 2).sum());
        parts.extend(digest.roster.then(|| self.roster_news(limit / 4)));
        parts.extend(digest.briefing.as_ref().map(|briefing| self.briefing(briefing, room(&parts))));
        parts.extend(digest.news.as_ref().map(|news| self.news(news, room(&parts))));
        let before = parts.len();
        let mut room = room(&parts);
        for message in &digest.messages {
            let envelope = self.envelope(message);
            let Some(left) = room.checked_sub(length(&envelope) + 2) else { break };
            room = left;
            parts.push(envelope);
        }
        (parts.join("\n\n"), parts.len() - before)
    }

    /// Renders the lists in what space the template's own words leave.
    pub(super) fn fitted<const N: usize>(
        &self,
        name: &str,
        lists: [List; N],
        limit: usize,
        fields: impl Fn([Fitted; N]) -> Value,
    ) -> String {
        let largest = || Fitted { items: vec![String::new()], left_out: 1_000_000, partial: true };
        let frame = length(&self.render(name, fields([(); N].map(|()| largest()))));
        self.render(name, fields(fit(lists, limit.saturating_sub(frame))))
    }

    fn briefing(&self, briefing: &Briefing, limit: usize) -> String {
        let lists = [
            list(&briefing.tasks, 5, |task| self.task(task)),
            list(&briefing.entries, 5, |entry| self.entry(entry)),
            list(&briefing.topics, 1, |topic| self.topic(topic)),
            list(&briefing.messages, 3, |message| (message.id.0, self.envelope(message))),
        ];
        self.fitted("briefing.md", lists, limit, |lists| self.briefing_fields(briefing, lists))
    }

    pub(super) fn briefing_fields(&self, briefing: &Briefing, [tasks, board, topics, messages]: [Fitted; 4]) -> Value {
        json!({
            "goal": briefing.goal.as_ref().map(|goal| text::clip(&text::line(goal), 2000)),
            "revision": briefing.revision,
            "tasks": tasks,
            "board": board,
            "topics": topics,
            "messages": messages,
        })
    }

    fn roster_news(&self, limit: usize) -> String {
        let items: Vec<_> =
            self.roster(str::to_owned).into_iter().map(|member| (0, self.render("line.role", member))).collect();
        self.fitted(
            "line.roster",
            [List { total: items.len(), items, weight: 1 }],
            limit,
            |[list]| json!({"list": list}),
        )
    }

    fn news(&self, news: &News, limit: usize) -> String {
        let lists = [(&news.revised, 4), (&news.added, 2), (&news.removed, 1)];
        let lists = lists.map(|(entries, weight)| list(entries, weight, |entry| self.entry(entry)));
        self.fitted("line.news", lists, limit, |[revised, added, removed]| {
            let partial = revised.partial || added.partial || removed.partial;
            json!({"revision": news.revision, "revised": revised.items, "added": added.items, "removed": removed.items, "partial": partial})
        })
    }

    pub(super) fn entry(&self, Entry { id, line, .. }: &Entry) -> (u64, String) {
        let words = format!("{} {}", line.bracketed_tag(), line.cited(self.config.language.pick("Topic ", "トピック")));
        (id.0, nested(&format!("#{id} {}", words.trim_start())))
    }

    pub(super) fn task(&self, task: &Task) -> (u64, String) {
        let mut fields = json!(task);
        fields["owner"] = self.config.title(&task.owner).into();
        fields["after"] = text::join(&task.after).into();
        (task.id.0, nested(&self.render("line.task", fields)))
    }

    pub(super) fn topic(&self, topic: &Topic) -> (u64, String) {
        let fields = json!({"id": topic.id, "question": topic.question, "decision": topic.decision(), "waiting_for": self.config.titles(&topic.waiting_for)});
        (topic.id.0, nested(&self.render("line.topic", fields)))
    }
}
