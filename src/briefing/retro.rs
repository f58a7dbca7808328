//! retro.md, and the description for a pull request.

use super::Renderer;
use crate::{
    board::escape,
    model::{
        Actor, AgentName, AgentState, Check, CheckReason, Figures, LogEntry, LogKind, Retro, Retrospective, Task, Time,
    },
    text,
    view::{Sign, Timeline, spells},
};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

/// The table has this run and the last few before it.
const RUNS: usize = 6;
/// Mermaid draws no more than a few hundred bars. Spells closer than this share of the run become one.
const RESOLUTION: i32 = 40;
const MILESTONES: usize = 40;
const FILES: usize = 200;

fn cell(text: &str) -> String {
    escape(&text::clip(text, 60)).replace('|', "\\|")
}

/// The run as lines of text, to be shown in a fixed width: the time, and then each agent.
fn strips<'a>(agents: impl Iterator<Item = &'a AgentName>, log: &[LogEntry], run: &Figures) -> Vec<String> {
    const WIDTH: usize = 60;
    let agents: Vec<_> = agents.collect();
    let label = agents.iter().map(|agent| agent.as_str().width()).max().unwrap_or_default() + 2;
    let timeline = Timeline::new(log, run.started, run.ended, WIDTH);
    let [first, last] = [run.started, run.ended].map(|time| text::local_time(time, "%T"));
    let axis = format!("{}{}{last}", " ".repeat(label), text::pad(&first, WIDTH - last.len()));
    let strip = |agent: &AgentName| {
        let signs: String = timeline.of(agent).into_iter().map(|sign| sign.map_or(" ", Sign::symbol)).collect();
        format!("{}{}", text::pad(agent.as_str(), label), signs.trim_end())
    };
    [axis].into_iter().chain(agents.into_iter().map(strip)).collect()
}

impl Renderer {
    pub fn retro(&self, retrospective: &Retrospective) -> String {
        self.render("retro.md", self.retro_fields(retrospective)) + "\n"
    }

    pub fn pull_request(&self, retrospective: &Retrospective) -> String {
        self.render("pull-request.md", self.pull_request_fields(retrospective)) + "\n"
    }

    pub(super) fn pull_request_fields(
        &self,
        Retrospective { runs, result, done, checks, .. }: &Retrospective,
    ) -> Value {
        let title = runs.last().map(Figures::title).unwrap_or_default();
        let task = |task: &Task| {
            json!({
                "text": escape(&text::clip(&task.text, 200)),
                "result": task.result().map(|report| escape(&report.text)),
            })
        };
        // A red check of a task was of work that has not landed.
        let is_of_branch = |check: &&Check| check.is_green() || !matches!(check.reasons[..], [CheckReason::Task(_)]);
        let results = checks.iter().rfind(is_of_branch).into_iter().flat_map(|check| &check.results);
        json!({
            "title": escape(&text::clip(&title, 400)),
            "summary": result.as_ref().map(|result| escape(&result.summary)),
            "unmet": result.as_ref().is_some_and(|result| !result.met),
            "tasks": done.iter().map(task).collect::<Vec<_>>(),
            "results": results.map(|result| json!({
                "command": escape(&result.command),
                "passed": result.is_green(),
            })).collect::<Vec<_>>(),
        })
    }

    pub(super) fn retro_fields(
        &self,
        Retrospective { runs, result, base, files, checks, answers, lessons, unfinished, unread, costs, log, .. }: &Retrospective,
    ) -> Value {
        let this = runs.last().cloned().unwrap_or_default();
        let worked: Vec<_> =
            spells(log, this.ended).into_iter().filter(|spell| spell.state == AgentState::Working).collect();
        let gap = this.ended.duration_since(this.started) / RESOLUTION;
        let agent = |(name, cost): &(AgentName, f64)| {
            let (actor, own) = (Actor::from(name), || worked.iter().filter(|spell| spell.agent == *name));
            let count = |kind, by: fn(&LogEntry) -> Option<&Actor>| {
                log.iter().filter(|entry| entry.kind == kind && by(entry) == Some(&actor)).count()
            };
            let mut bars: Vec<[Time; 2]> = Vec::new();
            for spell in own() {
                match bars.last_mut().filter(|[_, end]| spell.from.duration_since(*end) < gap) {
                    Some([_, end]) => *end = spell.to,
                    None => bars.push([spell.from, spell.to]),
                }
            }
            json!({
                "name": name,
                "title": self.config.title(name),
                "sent": count(LogKind::Message, |entry| Some(&entry.from)),
                "received": count(LogKind::Message, |entry| entry.to.as_ref()),
                "compactions": count(LogKind::Compaction, |entry| Some(&entry.from)),
                "time": text::span(own().map(|spell| spell.to.duration_since(spell.from)).sum()),
                "cost": format!("${cost:.2}"),
                "bars": bars.iter().map(|[from, to]| json!({
                    "from": from.as_millisecond(),
                    "to": to.as_millisecond(),
                })).collect::<Vec<_>>(),
            })
        };
        let run = |(at, figures): (usize, &Figures)| {
            let mut fields = json!(figures);
            fields["number"] = (at + 1).into();
            fields["goal"] = cell(figures.goal.as_deref().unwrap_or_default()).into();
            fields["date"] = text::local_time(figures.started, "%F").into();
            fields["time"] = text::span(figures.ended.duration_since(figures.started)).into();
            fields["cost"] = format!("${:.2}", figures.cost_usd).into();
            fields
        };
        let answer = |Retro { agent, worked, problems, next }: &Retro| {
            json!({
                "title": self.config.title(agent),
                "worked": escape(worked),
                "problems": escape(problems),
                "next": escape(next),
            })
        };
        let check = |check: &Check| {
            let task = |reason: &CheckReason| if let CheckReason::Task(task) = reason { Some(*task) } else { None };
            let failed = check.results.iter().filter(|result| !result.is_green());
            json!({
                "time": text::local_time(check.at, "%T"),
                "at_start": check.reasons.contains(&CheckReason::Baseline),
                "tasks": text::join(check.reasons.iter().filter_map(task)),
                "at_goal": check.reasons.contains(&CheckReason::Goal),
                "failed": text::join(failed.map(|result| cell(&result.command))),
            })
        };
        let notable = [LogKind::Decision, LogKind::Revision, LogKind::Compaction, LogKind::Stall];
        let milestones = log.iter().filter(|entry| notable.contains(&entry.kind)).take(MILESTONES);
        json!({
            "number": runs.len(),
            "goal": this.goal.as_deref().map(escape),
            "summary": result.as_ref().map(|result| escape(&result.summary)),
            "earlier_goals": this.earlier_goals.iter().map(|goal| escape(goal)).collect::<Vec<_>>(),
            "unmet": result.as_ref().is_some_and(|result| !result.met),
            "unchecked": result.as_ref().is_some_and(|result| result.met && result.check.is_none()),
            "base": base,
            "branch": this.branch,
            "saved": this.saved.iter().map(|saved| json!({
                "of": saved.of,
                "branch": saved.branch,
                "folder": saved.folder.as_ref().map(|folder| escape(&folder.to_string_lossy())),
            })).collect::<Vec<_>>(),
            "files": files.iter().take(FILES).map(|file| json!({
                "path": escape(&text::name(&file.path)),
                "kind": file.kind,
            })).collect::<Vec<_>>(),
            "more_files": files.len().saturating_sub(FILES),
            "checks": checks.iter().map(check).collect::<Vec<_>>(),
            "strips": strips(costs.iter().map(|(name, _)| name), log, &this),
            "started": text::local_time(this.started, "%F %H:%M"),
            "ended": text::local_time(this.ended, "%F %H:%M"),
            "whole": {"from": this.started.as_millisecond(), "to": this.ended.as_millisecond()},
            "answers": answers.iter().map(answer).collect::<Vec<_>>(),
            "lessons": lessons.iter().map(|lesson| json!({
                "id": lesson.id,
                "scope": lesson.scope.to_string(),
                "text": escape(&lesson.text),
            })).collect::<Vec<_>>(),
            "unfinished": unfinished.iter().map(|task| json!({
                "id": task.id,
                "owner": self.config.title(&task.owner),
                "text": escape(&text_and_notes(task)),
            })).collect::<Vec<_>>(),
            "unread": unread.iter().map(|message| json!({
                "from": self.title(&message.from),
                "text": escape(&self.view(message).text),
            })).collect::<Vec<_>>(),
            "agents": costs.iter().map(agent).collect::<Vec<_>>(),
            "milestones": milestones.map(|entry| json!({
                "kind": entry.kind,
                "by": entry.from,
                "at": entry.at.as_millisecond(),
            })).collect::<Vec<_>>(),
            "runs": runs.iter().enumerate().skip(runs.len().saturating_sub(RUNS)).map(run).collect::<Vec<_>>(),
        })
    }
}

fn text_and_notes(task: &Task) -> String {
    let notes = task.history.iter().map(|note| note.text.as_str());
    [task.text.as_str()].into_iter().chain(notes).collect::<Vec<_>>().join(" / ")
}
