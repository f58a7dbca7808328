use super::output::{self, note};
use crate::{
    config::Config,
    engine::{load_setup, untrusted},
    error::{Error, Exit, Result},
    link::{
        Link,
        up::{self, Progress},
    },
    model::{Activity, AgentName},
    project::Project,
    text,
    view::Plan,
};
use std::io::IsTerminal;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl up \"Add a download button to the sidebar\"\n  teamctl up -d          Resume the run, or apply an edit, and return"
)]
pub struct Up {
    /// What the team is to achieve; wins over `goal` in team.toml
    goal: Option<String>,
    /// Return when all are ready, without opening the dashboard
    #[arg(short, long)]
    detach: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept, without asking, what team.toml runs or allows
    #[arg(long)]
    trust: bool,
}

impl Up {
    pub fn run(self, project: &Project) -> Result<()> {
        let setup = load_setup(&project.root)?;
        output::remarks(&setup.notes);
        if self.dry_run {
            let grants = untrusted(project, &setup.config);
            output::data(&describe(&up::dry_run(project, setup, self.goal)?));
            grants.iter().for_each(|grant| output::data(&format!("{:8}{}", "confirm", grant.shown)));
            return Ok(());
        }
        let (claude, _) = up::usable_claude(&setup.config)?;
        output::remarks(&up::worktree_remarks(&setup.config));
        require_consent(project, &setup.config, self.trust)?;
        let started = up::start(project, setup, claude, self.goal, progress_printer());
        // A dialog is answered most easily from the dashboard.
        let can_go_on = started.as_ref().err().is_none_or(|error| error.exit == Exit::UserNeeded);
        if !self.detach && can_go_on && crate::terminal::user::is_interactive() {
            crate::dashboard::run(project, None)?;
            note(match Link::supervisor(project) {
                Ok(_) => "The team keeps running. `teamctl dashboard` shows it; `teamctl down` stops it.",
                Err(_) => "The team is down.",
            });
            return Ok(());
        }
        let status = started?;
        note(&format!("The team is up: {}. See `teamctl status`.", text::count(status.agents.len(), "agent")));
        status.branch.iter().for_each(|branch| note(&format!("Its work lands on the branch {branch}.")));
        if !status.needs.is_empty() {
            note(&output::needs(status.needs.iter().map(|need| (need.line(), need.command.as_str()))));
        }
        if status.goal.is_none() {
            note("There is no goal yet, so the lead waits. Give one with `teamctl up \"goal\"`.");
        }
        Ok(())
    }
}

/// A team.toml may have come with someone else's repository, so what it runs or allows is shown first.
pub fn require_consent(project: &Project, config: &Config, is_given: bool) -> Result<()> {
    let grants = untrusted(project, config);
    if is_given || grants.is_empty() {
        return Ok(());
    }
    let list: String = grants.iter().map(|grant| format!("\n  {}", grant.shown)).collect();
    let cause = format!("team.toml runs programs or widens permissions:{list}");
    let declined = Error::new(&cause, "read team.toml, and if you accept this, add --trust: `teamctl up --trust`");
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Err(declined.exit(Exit::UserNeeded));
    }
    eprint!("{cause}\nAccept this? [y/N] ");
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    match text::fold(&answer).as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error { cause: "not accepted, so nothing has changed".into(), ..declined }),
    }
}

fn describe(plan: &Plan) -> String {
    let agents = plan.changes().chain([("keep", plan.keep.iter().map(AgentName::as_str).collect())]);
    let agents = agents.flat_map(|(verb, agents)| agents.into_iter().map(move |agent| format!("{verb:8}{agent}")));
    let files = plan.write.iter().map(|file| format!("{:8}{}", "write", file.display()));
    agents.chain(files).collect::<Vec<_>>().join("\n")
}

/// Its spinner goes when it is dropped.
pub fn progress_printer() -> impl FnMut(Progress) {
    let (spinner, mut said) = (output::spinner("Starting"), Vec::new());
    move |progress| match progress {
        Progress::Planned(plan) => spinner.suspend(|| announce(plan)),
        Progress::Ready(agent) => spinner.suspend(|| note(&format!("{agent} is ready"))),
        Progress::Starting(agents) => {
            spinner.set_message(format!("Starting {}", text::join(agents.iter().map(|agent| &agent.name))));
            for agent in
                agents.iter().filter(|agent| matches!(&agent.activity, Activity::Preparing(step) if !step.is_empty()))
            {
                let line = format!("{} is {}", agent.name, agent.detail);
                if !said.contains(&line) {
                    spinner.suspend(|| note(&line));
                    said.push(line);
                }
            }
        }
    }
}

fn announce(plan: &Plan) {
    plan.write.iter().for_each(|file| note(&format!("Wrote {}", file.display())));
    plan.apply.iter().for_each(|key| note(&format!("Applied the change to {key}")));
    plan.stop.iter().for_each(|agent| note(&format!("{agent} is no longer in team.toml, and stops")));
    plan.restart
        .iter()
        .for_each(|agent| note(&format!("{agent} has changed, and restarts as soon as it is between turns")));
}
