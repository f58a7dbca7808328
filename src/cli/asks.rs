//! What agents wait for you to answer.

use super::output::{self, BOLD, DIM, Format, paint};
use crate::{
    error::Result,
    link::Link,
    model::{Ask, AskId, AskKind, Question, op},
    project::Project,
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl approve 3\n  teamctl approve 3 --always\n  teamctl deny 3 \"Use the mock\"\n  teamctl answer 4 Green"
)]
pub struct Asks {
    #[command(flatten)]
    format: Format,
}

impl Asks {
    pub fn run(self, project: &Project) -> Result<()> {
        let asks: Vec<Ask> = Link::open(project)?.ask(op::Asks {})?;
        self.format.list(&asks, "Nobody is waiting for an answer.", |asks| {
            asks.iter().map(describe).collect::<Vec<_>>().join("\n\n")
        });
        Ok(())
    }
}

/// Each line of the agent's stands behind a bar, so that none can pass for one of ours.
fn describe(ask: &Ask) -> String {
    let (id, body) = (ask.id, &ask.body);
    let quoted =
        |bar: &str, text: &str| text.lines().map(|line| format!("\n  {} {line}", paint(DIM, bar))).collect::<String>();
    let questions: Vec<_> = body.questions.iter().flat_map(Question::lines).collect();
    let parts = [
        quoted("$", body.command.as_deref().unwrap_or_default()),
        quoted("│", &output::diff(body.diff.as_deref().unwrap_or_default())),
        quoted("│", &questions.join("\n")),
        quoted("│", &body.text),
        ask.agent
            .iter()
            .filter(|_| ask.is_only_on_screen())
            .map(|agent| format!("\n  The plan is on its screen: teamctl peek {agent}"))
            .collect(),
    ];
    let remedy = match ask.kind {
        AskKind::Question => format!("teamctl answer {id}{}", " \"…\"".repeat(body.questions.len())),
        _ => format!("teamctl approve {id}, or teamctl deny {id} [REASON]"),
    };
    let always =
        (!ask.rules.is_empty()).then(|| format!("\n    With --always, the team is allowed {}", ask.shown_rules()));
    format!(
        "{}{}\n  → {remedy}{}",
        paint(BOLD, &format!("Ask {id}: {}", ask.heading())),
        parts.concat(),
        always.unwrap_or_default()
    )
}

#[derive(clap::Args)]
pub struct Approve {
    #[arg(value_name = "N")]
    ask: AskId,
    /// Also allow such calls for the whole team, by a rule in team.toml; `teamctl asks` shows the rule
    #[arg(long)]
    always: bool,
}

impl Approve {
    pub fn run(self, project: &Project) -> Result<()> {
        super::perform(project, op::Approve { ask: self.ask, always: self.always })
    }
}

#[derive(clap::Args)]
pub struct Deny {
    #[arg(value_name = "N")]
    ask: AskId,
    /// What the agent is told; it goes on with its turn
    #[arg(allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Deny {
    pub fn run(self, project: &Project) -> Result<()> {
        super::perform(project, op::Deny { ask: self.ask, reason: self.reason })
    }
}

#[derive(clap::Args)]
pub struct Answer {
    #[arg(value_name = "N")]
    ask: AskId,
    /// For each question: an option's number or label, or your own words
    #[arg(required = true, allow_negative_numbers = true)]
    text: Vec<String>,
}

impl Answer {
    pub fn run(self, project: &Project) -> Result<()> {
        super::perform(project, op::Answer { ask: self.ask, answers: self.text })
    }
}
