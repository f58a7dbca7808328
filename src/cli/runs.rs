//! This project's runs, and this user's teams.

use super::output::{self, BOLD, DIM, Format, header, plain};
use crate::{
    engine,
    error::Result,
    link::Link,
    model::{Figures, TEAM_FILE, op, op::Subject},
    project,
    project::Project,
    protocol::Client,
    text,
    view::{Status, TeamPhase, spent},
};
use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use serde_json::json;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Runs {
    #[command(flatten)]
    format: Format,
}

impl Runs {
    pub fn run(self, project: &Project) -> Result<()> {
        let runs: Vec<Figures> = Link::open(project)?.ask(op::Runs {})?;
        let as_json = |(number, run): (u32, &Figures)| {
            let mut json = json!(run);
            json["number"] = number.into();
            json["outcome"] = run.outcome().into();
            json
        };
        let row = |(number, run): (u32, &Figures)| {
            [
                (BOLD, number.to_string()),
                (DIM, text::local_time(run.started, "%F %H:%M")),
                plain(text::span(run.ended.duration_since(run.started))),
                plain(run.outcome()),
                plain(spent(run.cost_usd, None)),
                plain(format!("{}\n{}", brief(run.goal.as_deref()), run.archive.display())),
            ]
        };
        let json: Vec<_> = (1..).zip(&runs).map(as_json).collect();
        let rows = (1..).zip(&runs).map(row);
        self.format.list(&json, "No run has been finished here.", |_| {
            titled(["RUN", "STARTED", "TOOK", "GOAL WAS", "COST", "GOAL, AND ARCHIVE"], rows)
        });
        Ok(())
    }
}

fn brief(goal: Option<&str>) -> String {
    text::clip(&text::line(goal.unwrap_or("-")), 70)
}

/// Nothing if there are no rows.
fn titled<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [(Style, String); N]>) -> String {
    let rows: Vec<_> = [header(titles)].into_iter().chain(rows).collect();
    if rows.len() == 1 { String::new() } else { output::table(&rows) }
}

#[derive(clap::Args)]
pub struct Teams {
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    folder: String,
    state: String,
    running: bool,
    goal: Option<String>,
    cost_usd: f64,
    needs_user: Vec<String>,
}

/// One supervisor that is stuck must not hold up the list.
const PATIENCE: Duration = Duration::from_secs(2);

impl Teams {
    pub fn run(self) -> Result<()> {
        let mut teams: Vec<_> = project::known()?.iter().filter_map(listed).collect();
        teams.sort_by_key(|team| (team.needs_user.is_empty(), !team.running, team.folder.clone()));
        let row = |team: &Listed| {
            let needs: String = team.needs_user.iter().map(|need| format!("\nNeeds you: {need}")).collect();
            let style = if needs.is_empty() { Style::new() } else { AnsiColor::Yellow.on_default() };
            [
                (BOLD, text::name(&team.folder)),
                plain(&team.state),
                plain(spent(team.cost_usd, None)),
                (style, brief(team.goal.as_deref()) + &needs),
            ]
        };
        let nothing = "You have no teams on this machine. `teamctl init` makes one.";
        self.format.list(&teams, nothing, |teams| titled(["FOLDER", "STATE", "COST", "GOAL"], teams.iter().map(row)));
        Ok(())
    }
}

fn listed(project: &Project) -> Option<Listed> {
    let folder = project.root.display().to_string();
    let Ok(client) = Client::connect(&project.socket, None) else {
        let (goal, cost_usd) = engine::stored_run(project);
        let state = TeamPhase::Down.to_string();
        return project.root.join(TEAM_FILE).exists().then_some(Listed {
            folder,
            state,
            running: false,
            goal,
            cost_usd,
            needs_user: Vec::new(),
        });
    };
    let _ = client.set_timeout(Some(PATIENCE));
    Some(match Link::Supervisor(client).read::<Status>(Subject::Team) {
        Ok(status) => Listed {
            folder,
            state: status.phase().to_string(),
            running: true,
            goal: status.goal,
            cost_usd: status.cost_usd,
            needs_user: status.needs_user,
        },
        Err(error) => Listed {
            folder,
            state: "unknown".into(),
            running: true,
            goal: None,
            cost_usd: 0.0,
            needs_user: vec![error.cause],
        },
    })
}
