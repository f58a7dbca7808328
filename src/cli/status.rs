use super::output::{self, BOLD, DIM, Format, header, paint, plain};
use crate::{
    error::Result,
    link::Link,
    model::{AgentState, Check, SavedWork, op::Subject},
    project::Project,
    text,
    view::{AgentStatus, Status},
};
use clap::builder::styling::{AnsiColor, Style};

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    format: Format,
}

impl Show {
    pub fn run(self, project: &Project) -> Result<()> {
        self.format.show(&Link::open(project)?.read(Subject::Team)?, describe);
        Ok(())
    }
}

fn style(state: AgentState) -> Style {
    match state {
        AgentState::Working => AnsiColor::Green.on_default(),
        AgentState::Starting => AnsiColor::Cyan.on_default(),
        AgentState::Blocked | AgentState::Stalled | AgentState::Limited => AnsiColor::Yellow.on_default().bold(),
        AgentState::Error => AnsiColor::Red.on_default().bold(),
        AgentState::Idle => Style::new(),
        AgentState::Stopped => DIM,
    }
}

pub fn describe(status: &Status) -> String {
    let mut lines = vec![format!(
        "{}: {}, board revision {}, {}",
        paint(BOLD, &status.team),
        status.phase(),
        status.board_revision,
        status.spent()
    )];
    lines.extend(status.goal.iter().map(|goal| format!("Goal: {}", text::clip(&text::line(goal), 200))));
    lines.extend(status.pending.iter().map(|pending| format!("Change pending: {pending}")));
    lines.extend(status.branch.iter().map(|branch| format!("Branch: {branch}")));
    lines.extend((!status.queue.is_empty()).then(|| format!("Merge queue: {}", text::join(&status.queue))));
    lines.extend(status.saved.iter().map(SavedWork::to_string));
    let check = status.check.iter().map(Check::words).chain(status.checking.then(|| "running now".into()));
    lines.extend(
        Some(check.collect::<Vec<_>>().join("; "))
            .filter(|words| !words.is_empty())
            .map(|words| format!("Verify: {words}")),
    );
    let row = |agent: &AgentStatus| {
        let behind = agent.board_revision < status.board_revision && agent.ready;
        [
            (BOLD, agent.name.to_string()),
            plain(&agent.title),
            (style(agent.state), agent.state.to_string()),
            plain(agent.context_percent.map_or("-".into(), |percent| format!("{percent}%"))),
            plain(format!("${:.2}", agent.cost_usd)),
            plain(agent.open_tasks),
            plain(agent.queued),
            plain(format!("{}{}", agent.board_revision, if behind { " (behind)" } else { "" })),
            plain(&agent.detail),
        ]
    };
    let titles = header(["AGENT", "TITLE", "STATE", "CONTEXT", "COST", "TASKS", "QUEUED", "BOARD", "DETAIL"]);
    let rows: Vec<_> = [titles].into_iter().chain(status.agents.iter().map(row)).collect();
    lines.push(format!("\n{}", output::table(&rows)));
    let denials =
        status.agents.iter().filter(|agent| agent.denials > 0).map(|agent| format!("{} {}", agent.name, agent.denials));
    let denials = text::join(denials);
    if !denials.is_empty() {
        lines.push(format!("\nCalls denied without asking you: {denials}. `teamctl log` has each."));
    }
    if !status.strays.is_empty() {
        lines.push(format!(
            "\n{}",
            paint(AnsiColor::Yellow.on_default().bold(), "Stray changes, to files that the agent may not edit:")
        ));
    }
    for change in &status.strays {
        let undo = paint(BOLD, &format!("teamctl undo --change {}", change.id));
        lines.push(format!("  {}: {}\n    → {undo}", change.author(), change.file_list()));
    }
    if !status.needs.is_empty() {
        lines
            .push(format!("\n{}", output::needs(status.needs.iter().map(|need| (need.line(), need.command.as_str())))));
    }
    lines.join("\n")
}
