//! The finished runs, their retrospectives, and the lessons that wait.

use crate::{
    error::Result,
    files,
    link::Link,
    model::{Figures, RunId, op},
    project::Project,
    text,
    view::LessonView,
    web::diff,
};
use serde_json::{Value, json};

const RETRO_LIMIT: u64 = 4 << 20;

pub fn runs(project: &Project) -> Result<Value> {
    let mut link = Link::open(project)?;
    let runs: Vec<Figures> = link.ask(op::Runs {})?;
    let lessons: Vec<LessonView> = link.ask(op::Lessons {})?;
    let lesson = |lesson: &LessonView| {
        let mut row = json!(lesson);
        row["file"] = json!(diff::file_name(&lesson.diff));
        row["rows"] = diff::rows(&lesson.diff, false).into();
        row
    };
    Ok(json!({
        "runs": runs.iter().enumerate().rev().map(|(at, run)| row(RunId(at as u64 + 1), run)).collect::<Value>(),
        "lessons": lessons.iter().map(lesson).collect::<Value>(),
    }))
}

pub fn run(project: &Project, id: RunId) -> Result<Option<Value>> {
    let runs: Vec<Figures> = Link::open(project)?.ask(op::Runs {})?;
    let Some(run) = (id.0 as usize).checked_sub(1).and_then(|at| runs.get(at)) else { return Ok(None) };
    let retro = files::read(&project.root.join(&run.archive).join("retro.md"), RETRO_LIMIT)?;
    let merge = run.branch.as_ref().map(|branch| format!("git merge {}", text::quoted(branch)));
    Ok(Some(json!({"run": row(id, run), "retro": retro.as_deref().map(without_chart), "merge": merge})))
}

/// The timeline comes twice: as text, and as the source of a chart that only a code host draws.
fn without_chart(retro: &str) -> String {
    let parts =
        retro.rsplit_once("\n<details>").and_then(|(before, rest)| Some((before, rest.split_once("\n</details>")?.1)));
    parts.map_or(retro.into(), |(before, after)| format!("{before}{after}"))
}

fn row(id: RunId, run: &Figures) -> Value {
    let mut row = json!(run);
    row["id"] = json!(id);
    row["outcome"] = run.met.map_or("no_report", |met| if met { "met" } else { "not_met" }).into();
    row["took"] = text::span(run.ended.duration_since(run.started)).into();
    row
}
