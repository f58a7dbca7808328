//! What a hook adds to a request: briefings, board news and quiet message.

use super::{
    Renderer,
    fit::{Fitted, List, fit, length},
    templates::defang,
};
use crate::model::{Digest, Entry, News, Refusal, TaskId, Topic};
use serde_json::{Value, json};

/// One hook's context.
pub struct Context {
    pub text: String,
    /// How many of the digest's messages it holds.
    pub taken: usize,
    /// The agent's own tasks whose corrections it has no room for.
    pub overflow: Vec<TaskId>,
}

/// Foreign text inside a list item. No line of it can pass for another item.
pub(super) fn nested(text: &str) -> String {
    defang(text).replace('\n', "\n    ")
}

impl Renderer {
    /// The digest in at most `limit` characters.
    pub fn context(&self, digest: &Digest, refusals: &[Refusal], limit: usize) -> Context {
        let mut parts: Vec<_> =
            refusals.iter().take(3).map(|refusal| format!("[teamctl] {}", self.say(refusal))).collect();
        let room = |parts: &[String]| limit.saturating_sub(parts.iter().map(|part| length(part) + 2).sum());
        parts.extend(digest.roster.then(|| self.roster_news(digest.is_for_lead, limit / 4)));
        let briefing = digest.briefing.as_ref().map(|briefing| self.briefing(briefing, room(&parts)));
        let overflow = briefing.as_ref().map(|briefing| briefing.overflow.clone()).unwrap_or_default();
        parts.extend(briefing.map(|briefing| briefing.text));
        parts.extend(digest.news.as_ref().map(|news| self.news(news, room(&parts))));
        let before = parts.len();
        let mut room = room(&parts);
        for message in &digest.messages {
            let envelope = self.envelope(message);
            let Some(left) = room.checked_sub(length(&envelope) + 2) else { break };
            room = left;
            parts.push(envelope);
        }
        Context { text: parts.join("\n\n"), taken: parts.len() - before, overflow }
    }

    /// Renders the lists in what space the template's own words leave.
    pub(super) fn fitted<const N: usize>(
        &self,
        name: &str,
        lists: [List; N],
        limit: usize,
        fields: impl Fn([Fitted; N]) -> Value,
    ) -> String {
        let frame = length(&self.render(name, fields([(); N].map(|()| Fitted::largest()))));
        self.render(name, fields(fit(lists, limit.saturating_sub(frame))))
    }

    /// Why a turn has been ended after its report.
    pub fn turn_over(&self) -> String {
        self.render("line.turn_over", json!({}))
    }

    /// Why a turn that was in a loop has been ended.
    pub fn halted(&self) -> String {
        self.render("line.halted", json!({}))
    }

    fn roster_news(&self, is_for_lead: bool, limit: usize) -> String {
        let line = |mut member: Value| {
            member["is_lead"] = is_for_lead.into();
            (0, self.render("line.role", member))
        };
        let items: Vec<_> = self.roster(str::to_owned).into_iter().map(line).collect();
        self.fitted("line.roster", [List::of(items, 1)], limit, |[list]| json!({"list": list}))
    }

    fn news(&self, news: &News, limit: usize) -> String {
        let entries = |entries, weight| List::top(entries, weight, |entry| self.entry(entry));
        let lists = [
            entries(&news.revised, 4),
            entries(&news.added, 2),
            entries(&news.removed, 1),
            self.sections(&news.added_text, 2),
            self.sections(&news.removed_text, 1),
        ];
        self.fitted("line.news", lists, limit, |lists| {
            let [revised, added, removed, added_text, removed_text] = lists.each_ref().map(Fitted::texts);
            json!({
                "revision": news.revision,
                "while_writing": news.while_writing,
                "revised": revised,
                "added": added,
                "removed": removed,
                "added_text": added_text,
                "removed_text": removed_text,
                "partial": lists.iter().any(|list| list.partial),
            })
        })
    }

    pub(super) fn entry(&self, Entry { id, line, .. }: &Entry) -> (u64, String) {
        let words = format!("{} {}", line.bracketed_tag(), line.cited(self.config.language.pick("Topic ", "トピック")));
        (id.0, nested(&format!("#{id} {}", words.trim_start())))
    }

    pub(super) fn topic(&self, topic: &Topic) -> (u64, String) {
        let fields = json!({
            "id": topic.id,
            "question": topic.question,
            "decision": topic.decision(),
            "waiting_for": self.config.titles(&topic.waiting_for),
        });
        (topic.id.0, nested(&self.render("line.topic", fields)))
    }
}
