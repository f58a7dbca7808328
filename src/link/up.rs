//! `up`, for any front end: check the surroundings, start a supervisor if need be, and wait until the agents are ready.

use super::{Link, Reached};
use crate::{
    claude::{self, UserSettings},
    config::{Config, Setup},
    error::{Error, Result},
    model::{
        Activity, AgentName, AgentState, FileChange, FileChangeKind, FileList, TEAM_FILE, WorkspaceKind, op::Subject,
    },
    project::Project,
    protocol::{Request, Up},
    supervisor,
    view::{AgentStatus, NeedView, Plan, Remedy, Status},
    worktree,
};
use std::{collections::BTreeSet, path::PathBuf};

/// What there is to show while the team comes up.
pub enum Progress<'a> {
    Planned(&'a Plan),
    Ready(&'a AgentName),
    Starting(Vec<&'a AgentStatus>),
}

/// The Claude Code to run and its version, if the user's settings let this team run on it.
pub fn usable_claude(config: &Config) -> Result<(PathBuf, semver::Version)> {
    for role in &config.roles {
        UserSettings::read(&config.root, &role.profile.env).require_hooks()?;
    }
    let sandboxed = config.roles.iter().filter(|role| role.profile.sandbox);
    claude::require_sandbox(&config.root, &sandboxed.map(|role| (&role.name, &role.writes)).collect::<Vec<_>>())?;
    if config.workspace == WorkspaceKind::Worktrees {
        worktree::require_usable(&config.root)?;
        if config.roles.iter().any(|role| role.profile.sandbox && !role.writes.is_empty()) {
            worktree::require_no_hooks(&config.root)?;
        }
    }
    claude::locate()
}

/// What the user may expect to be in the worktrees, and will not be.
pub fn worktree_remarks(config: &Config) -> Vec<String> {
    if config.workspace == WorkspaceKind::Shared {
        return Vec::new();
    }
    // The team's own files are read from the user's checkout.
    let own = config.roles.iter().filter_map(|role| role.prompt_file.as_deref());
    let own: Vec<_> =
        own.chain([TEAM_FILE.as_ref(), &*config.whiteboard, &config.discussions, &config.archive]).collect();
    let is_own = |path: &PathBuf| own.iter().any(|own| own.starts_with(path) || path.starts_with(own));
    let left_out = worktree::uncommitted(&config.root).into_iter().filter(|path| !is_own(path));
    let files: Vec<_> = left_out
        .map(|path| FileChange { path: path.to_string_lossy().into(), kind: FileChangeKind::Modified })
        .collect();
    let uncommitted = (!files.is_empty())
        .then(|| format!("your uncommitted changes are not in the run: {}", FileList::of(&files, 0)));
    let environments = config
        .copy
        .iter()
        .filter(|name| worktree::is_python_environment(&config.root.join(name.trim_matches(['/', '*']))));
    let why = "a Python environment would go on using your checkout's code";
    let environments = environments.map(|name| format!("{name} is not copied, since {why}; make one in `setup`"));
    uncommitted.into_iter().chain(environments).collect()
}

pub fn dry_run(project: &Project, setup: Setup, goal: Option<String>) -> Result<Plan> {
    let up = Up { setup, goal, claude: PathBuf::new(), dry_run: true };
    match Link::open_with(project, || Ok(up.setup.clone()))? {
        Link::Supervisor(mut client) => client.ask(&Request::Up(Box::new(up)))?.try_into(),
        Link::Local(mut engine, _gate) => engine.up(&up),
    }
}

/// Makes the team match the setup. The caller has had the user accept whatever it grants.
pub fn start(
    project: &Project,
    setup: Setup,
    claude: PathBuf,
    goal: Option<String>,
    mut show: impl FnMut(Progress),
) -> Result<Status> {
    let (mut client, is_ours) = match Link::reach(project)? {
        Reached::Supervisor(client) => (client, false),
        Reached::Nobody(gate) => (supervisor::spawn(project, &setup, gate)?, true),
    };
    let planned =
        client.ask(&Request::Up(Box::new(Up { setup, goal, claude, dry_run: false }))).and_then(Plan::try_from);
    let started = planned.and_then(|plan| {
        show(Progress::Planned(&plan));
        await_ready(project, &[plan.start, plan.restart].concat(), show)
    });
    // A supervisor with no agent to watch is not left behind.
    let has_nobody = |status: Status| status.agents.iter().all(|agent| agent.state == AgentState::Stopped);
    if started.is_err() && is_ours && Link::open(project)?.read(Subject::Team).is_ok_and(has_nobody) {
        client.down()?;
    }
    started
}

/// Waits until no agent is starting, or the rest wait behind one that needs the user.
/// Fails if one of those `expected` has not started.
pub fn await_ready(project: &Project, expected: &[AgentName], mut show: impl FnMut(Progress)) -> Result<Status> {
    let mut waiting = BTreeSet::from_iter(expected);
    for status in Link::supervisor(project)?.statuses() {
        let status = status?;
        for agent in status.agents.iter().filter(|agent| agent.ready) {
            if waiting.contains(&agent.name) {
                waiting.remove(&agent.name);
                show(Progress::Ready(&agent.name));
            }
        }
        let starting: Vec<_> = status.agents.iter().filter(|agent| agent.state == AgentState::Starting).collect();
        show(Progress::Starting(starting.clone()));
        let lead_is_stuck =
            status.agents.iter().any(|agent| agent.lead && !agent.ready && agent.state == AgentState::Blocked);
        if starting.iter().all(|agent| lead_is_stuck && agent.pid.is_none()) {
            require_all_started(project, &status, expected)?;
            return Ok(status);
        }
    }
    Err(Error::team_down())
}

fn require_all_started(project: &Project, status: &Status, expected: &[AgentName]) -> Result<()> {
    let has_died = |agent: &&AgentStatus| {
        matches!(agent.activity, Activity::Died(_) | Activity::Quit) && expected.contains(&agent.name)
    };
    let death = |agent: &AgentStatus| {
        let cause = format!("{} {}{}", agent.name, agent.detail, last_lines(project, &agent.name));
        Error::new(cause, "put right what it says, then run `teamctl up` again")
    };
    Error::all(status.agents.iter().filter(has_died).map(death).collect())?;
    // A permission prompt of an agent that is already at work is no failure to start.
    let at_start = |need: &NeedView| {
        let agent = status.agent(need.agent.as_ref()?.as_str())?;
        match agent.state {
            AgentState::Blocked if !agent.ready => {
                Some(NeedView { text: need.text.clone() + &last_lines(project, &agent.name), ..need.clone() }.error())
            }
            AgentState::Idle | AgentState::Working | AgentState::Error if need.remedy != Some(Remedy::Inbox) => {
                Some(need.error())
            }
            _ => None,
        }
    };
    Error::all(status.needs.iter().filter_map(at_start).collect())
}

/// The end of the agent's screen, to follow a line of text.
fn last_lines(project: &Project, agent: &AgentName) -> String {
    let screen =
        Link::supervisor(project).and_then(|mut client| client.ask(&Request::Peek { agent: agent.to_string() }));
    let screen = screen.and_then(String::try_from).unwrap_or_default();
    let lines: Vec<_> =
        screen.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("\n  │ {line}")).collect();
    lines[lines.len().saturating_sub(20)..].concat()
}
