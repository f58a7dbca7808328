//! The results of tool calls, with the listings of `read`.

use super::{Renderer, context::nested, fit::List};
use crate::{
    model::{Remark, Topic},
    text,
    view::{AgentStatus, MessageView, Reply},
};
use serde_json::json;

/// Well under what Claude Code takes from one tool call, in Japanese too.
const LISTING_LIMIT: usize = 20_000;

impl Renderer {
    /// A reply as the result of a tool call.
    pub fn listing(&self, reply: &Reply) -> String {
        /// The newest first, since those are kept if not all fit.
        fn newest<T>(all: &[T], line: impl Fn(&T) -> (u64, String)) -> List {
            List { total: all.len(), ..List::of(all.iter().rev().take(1000).map(line).collect(), 1) }
        }
        let (heading, list) = match reply {
            Reply::Done(done) => return format!("{} {}", done.text, done.told).trim_end().into(),
            Reply::Board(board) => {
                let more =
                    self.render("line.sections", json!({"headings": text::clip(&text::join(&board.sections), 1000)}));
                let notes: Vec<_> =
                    board.problem.iter().cloned().chain(Some(more).filter(|more| !more.is_empty())).collect();
                (Some(notes.join("\n")), newest(&board.entries, |entry| self.entry(entry)))
            }
            Reply::Review(review) => (None, newest(&review.changes, |change| self.change(change))),
            Reply::Topics(topics) => (None, newest(topics, |topic| self.topic(topic))),
            // One task is given whole, however long its corrections are.
            Reply::Tasks(tasks) if tasks.len() == 1 => return self.task(&tasks[0]).1,
            Reply::Tasks(tasks) => (None, newest(tasks, |task| self.task(task))),
            Reply::Topic(topic) => {
                let remarks: Vec<_> = (0..).zip(&topic.remarks).collect();
                let heading = self.topic(&Topic { remarks: Vec::new(), ..Topic::clone(topic) }).1;
                (
                    Some(heading),
                    newest(&remarks, |(at, remark)| {
                        (
                            *at,
                            nested(&self.render(
                                if matches!(remark, Remark::Opinion { .. }) { "line.opinion" } else { "line.decision" },
                                json!(remark),
                            )),
                        )
                    }),
                )
            }
            Reply::Messages(messages) => {
                let header = |message: &MessageView| {
                    json!({
                        "id": message.id,
                        "from": self.title(&message.from),
                        "fyi": false,
                        "repeated": false,
                    })
                };
                let envelope = |message: &MessageView| {
                    format!("{}\n{}", self.render("line.sender", header(message)), message.text)
                };
                if let [message] = &messages[..] {
                    return envelope(message);
                }
                (None, newest(messages, |message| (message.id.0, envelope(message))))
            }
            Reply::Status(status) => {
                let roster = self.roster(str::to_owned);
                let member = |agent: &AgentStatus| {
                    let mut fields =
                        roster.iter().find(|role| role["name"] == agent.role.as_str()).cloned().unwrap_or_default();
                    fields["name"] = json!(agent.name);
                    fields["state"] = json!(agent.state);
                    fields["open_tasks"] = json!(agent.open_tasks);
                    (0, self.render("line.member", fields))
                };
                let items: Vec<_> = status.agents.iter().map(member).collect();
                (status.goal.clone(), List::of(items, 1))
            }
            _ => (None, List::of(Vec::new(), 1)),
        };
        self.fitted("line.listing", [list], LISTING_LIMIT, |[list]| json!({"heading": heading, "list": list}))
    }
}
