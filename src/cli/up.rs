use super::output::{self, note};
use crate::{
    claude::{self, UserSettings},
    config::{Config, Grant},
    engine::{Link, Setup, untrusted},
    error::{Error, Exit, Result},
    model::{AgentName, AgentState, AgentStatus, Need, Op, Plan, Remedy, Status, Subject},
    project::Project,
    protocol::Request,
    supervisor, text,
};
use std::{io::IsTerminal, path::PathBuf};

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
        let Setup { config, notes } = Setup::load(project)?;
        output::remarks(&notes);
        let up = |claude, dry_run, trust| Op::Up(crate::model::Up { goal: self.goal.clone(), claude, dry_run, trust });
        let (grants, digests): (Vec<_>, Vec<_>) = untrusted(project, &config).into_iter().unzip();
        if self.dry_run {
            output::data(&describe(&Link::open(project)?.ask(up(PathBuf::new(), true, Vec::new()))?));
            grants.iter().for_each(|grant| output::data(&format!("{:8}{}", "confirm", grant.shown)));
            return Ok(());
        }
        let (claude, _) = usable_claude(&config)?;
        if !grants.is_empty() && !self.trust {
            confirm(&grants)?;
        }
        let (mut client, ours) = match Link::reach(project)? {
            Ok(client) => (client, false),
            Err(gate) => (supervisor::spawn(project, gate)?, true),
        };
        let started = client.ask(&Request::Op(up(claude, false, digests))).and_then(Plan::try_from).and_then(|plan| {
            plan.write.iter().for_each(|file| note(&format!("Wrote {}", file.display())));
            plan.apply.iter().for_each(|key| note(&format!("Applied the change to {key}")));
            plan.stop.iter().for_each(|agent| note(&format!("{agent} is no longer in team.toml, and stops")));
            plan.restart
                .iter()
                .for_each(|agent| note(&format!("{agent} has changed, and restarts as soon as it is between turns")));
            await_ready(project, &[plan.start, plan.restart].concat())
        });
        // A supervisor with no agent to watch is not left behind.
        let nobody = |status: Status| status.agents.iter().all(|agent| agent.state == AgentState::Stopped);
        if started.is_err() && ours && Link::open(project)?.read(Subject::Team).is_ok_and(nobody) {
            client.down()?;
        }
        // A dialog is answered most easily from the dashboard.
        if !self.detach
            && crate::terminal::user::is_interactive()
            && started.as_ref().err().is_none_or(|error| error.exit == Exit::UserNeeded)
        {
            crate::dashboard::run(project, None)?;
            let running = Link::supervisor(project).is_ok();
            note(if running {
                "The team keeps running. `teamctl dashboard` shows it; `teamctl down` stops it."
            } else {
                "The team is down."
            });
            return Ok(());
        }
        let status = started?;
        note(&format!("The team is up: {}. See `teamctl status`.", text::count(status.agents.len(), "agent")));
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
fn confirm(grants: &[Grant]) -> Result<()> {
    let list: String = grants.iter().map(|grant| format!("\n  {}", grant.shown)).collect();
    let cause = format!("team.toml runs programs or widens permissions:{list}");
    let declined = Error::new(&cause, "read team.toml, and if you accept this, run `teamctl up --trust`");
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Err(declined.exit(Exit::UserNeeded));
    }
    eprint!("{cause}\nAccept this? [y/N] ");
    match std::io::stdin().lines().next().and_then(Result::ok).map(|answer| text::fold(&answer)).as_deref() {
        Some("y" | "yes") => Ok(()),
        _ => Err(Error { cause: "not accepted, so nothing has changed".into(), ..declined }),
    }
}

/// The Claude Code to run and its version, if the user's settings let a team run on it.
pub fn usable_claude(config: &Config) -> Result<(PathBuf, semver::Version)> {
    for role in &config.roles {
        UserSettings::read(&config.root, &role.profile.env).need_hooks()?;
    }
    let sandboxed = config.roles.iter().filter(|role| role.profile.sandbox);
    claude::need_sandbox(&config.root, &sandboxed.map(|role| (&role.name, &role.writes)).collect::<Vec<_>>())?;
    claude::locate()
}

fn describe(plan: &Plan) -> String {
    let agents = plan.changes().chain([("keep", plan.keep.iter().map(AgentName::as_str).collect())]);
    let agents = agents.flat_map(|(verb, agents)| agents.into_iter().map(move |agent| format!("{verb:8}{agent}")));
    agents
        .chain(plan.write.iter().map(|file| format!("{:8}{}", "write", file.display())))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Shows progress until no agent is starting, or the rest wait behind one that needs the user.
/// Fails if one of those `expected` has not started.
pub fn await_ready(project: &Project, expected: &[AgentName]) -> Result<Status> {
    let spinner = output::spinner("Starting");
    let mut waiting = expected.to_vec();
    for status in Link::supervisor(project)?.watch() {
        let status = status?;
        for agent in
            status.agents.iter().filter(|agent| agent.ready && waiting.contains(&agent.name)).collect::<Vec<_>>()
        {
            spinner.suspend(|| note(&format!("{} is ready", agent.name)));
            waiting.retain(|name| *name != agent.name);
        }
        let starting: Vec<_> = status.agents.iter().filter(|agent| agent.state == AgentState::Starting).collect();
        spinner.set_message(format!("Starting {}", text::join(starting.iter().map(|agent| &agent.name))));
        let lead_is_stuck =
            status.agents.iter().any(|agent| agent.lead && !agent.ready && agent.state == AgentState::Blocked);
        if starting.iter().all(|agent| lead_is_stuck && agent.pid.is_none()) {
            drop(spinner);
            return verdict(project, &status, expected).map(|()| status);
        }
    }
    Err(Error::team_down())
}

fn verdict(project: &Project, status: &Status, expected: &[AgentName]) -> Result<()> {
    let screen = |agent: &AgentStatus| {
        let screen = Link::supervisor(project)
            .and_then(|mut client| client.ask(&Request::Peek { agent: agent.name.to_string() }));
        let screen = screen.and_then(String::try_from).unwrap_or_default();
        let lines: Vec<_> =
            screen.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("\n  │ {line}")).collect();
        lines[lines.len().saturating_sub(20)..].concat()
    };
    let died = status.agents.iter().filter(|agent| {
        agent.state == AgentState::Stopped && !agent.detail.is_empty() && expected.contains(&agent.name)
    });
    let hint = "put right what it says, then run `teamctl up` again";
    Error::all(
        died.map(|agent| Error::new(format!("{} {}{}", agent.name, agent.detail, screen(agent)), hint)).collect(),
    )?;
    // A permission prompt of an agent that is already at work is no failure to start.
    let at_start = |need: &Need| {
        let agent = status.agent(need.agent.as_ref()?.as_str())?;
        match agent.state {
            AgentState::Blocked if !agent.ready => {
                Some(Need { text: need.text.clone() + &screen(agent), ..need.clone() })
            }
            AgentState::Idle | AgentState::Working | AgentState::Error if need.remedy() != Some(Remedy::Inbox) => {
                Some(need.clone())
            }
            _ => None,
        }
    };
    super::needed(&status.needs.iter().filter_map(at_start).collect::<Vec<_>>())
}
