//! The verbs that act on one agent.

use super::{
    output::{self, note},
    up::progress_printer,
};
use crate::{
    briefing::Renderer,
    config::{Config, Role},
    engine::load_setup,
    error::{Error, Result},
    link::{Link, up::await_ready},
    model::{
        Activity, WorkspaceKind, op,
        op::{Op, Subject},
    },
    project::Project,
    protocol::Request,
    text,
    view::{AgentStatus, Done, Status},
};

/// The role that the user means, for commands that do not go through the engine.
pub fn role<'a>(config: &'a Config, name: &str) -> Result<&'a Role> {
    let names = || format!("the names are {}", text::join(config.roles.iter().map(|role| &role.name)));
    config.find_role(name).ok_or_else(|| Error::new(format!("there is no agent `{name}`"), names()))
}

/// Asks the running team, and says what it answered.
pub fn tell(project: &Project, op: impl Into<Op>) -> Result<Done> {
    let done: Done = Link::Supervisor(Link::supervisor(project)?).ask(op)?;
    note(&done.text);
    output::told(&done);
    Ok(done)
}

#[derive(clap::Args)]
pub struct Prompt {
    /// A role's key or title, or `lead`
    agent: String,
}

impl Prompt {
    pub fn run(self, project: &Project) -> Result<()> {
        let config = load_setup(&project.root)?.config;
        let agent = config.find_agent(&self.agent).unwrap_or(&role(&config, &self.agent)?.agents[0]);
        let folder = match config.workspace {
            WorkspaceKind::Shared => None,
            WorkspaceKind::Worktrees => Link::open(project)?
                .read::<Status>(Subject::Team)?
                .agent(agent.as_str())
                .map(|agent| agent.folder.clone().into()),
        };
        output::data(
            Renderer::for_agents(config.clone()).prompt(agent, &folder.unwrap_or(config.root.clone())).trim_end(),
        );
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Peek {
    /// A role's key or title, or `lead`
    agent: String,
}

impl Peek {
    pub fn run(self, project: &Project) -> Result<()> {
        output::data(&String::try_from(Link::supervisor(project)?.ask(&Request::Peek { agent: self.agent })?)?);
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl rebrief fe --note \"The badge goes bottom right\"\n  teamctl rebrief qa --fresh"
)]
pub struct Rebrief {
    /// A role's key or title, `lead` or `all`
    agent: String,
    /// Say this with it; `-` reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    /// Stop its running turn first, as Esc does
    #[arg(long)]
    interrupt: bool,
    /// Start a new conversation, for an agent whose context is spoiled
    #[arg(long)]
    fresh: bool,
}

impl Rebrief {
    pub fn run(self, project: &Project) -> Result<()> {
        let Self { agent, note, interrupt, fresh } = self;
        let done =
            tell(project, op::Rebrief { agent, note: note.map(super::text_or_stdin).transpose()?, interrupt, fresh })?;
        if fresh {
            let agents: Vec<_> = done.sent.iter().filter_map(|(to, _)| to.agent().cloned()).collect();
            await_ready(project, &agents, progress_printer())?;
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Restart {
    /// A role's key or title, `lead` or `all`
    agent: String,
}

impl Restart {
    pub fn run(self, project: &Project) -> Result<()> {
        let agents = tell(project, op::Restart { agent: self.agent })?.agents;
        await_ready(project, &agents, progress_printer()).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Stop {
    /// A role's key or title, `lead` or `all`
    agent: String,
}

impl Stop {
    pub fn run(self, project: &Project) -> Result<()> {
        let agents = tell(project, op::Stop { agent: self.agent })?.agents;
        let stopping = |agent: &AgentStatus| agents.contains(&agent.name) && agent.activity == Activity::Stopping;
        let mut statuses = Link::supervisor(project)?.statuses();
        statuses
            .find(|status| !status.as_ref().is_ok_and(|status| status.agents.iter().any(stopping)))
            .transpose()
            .map(drop)
    }
}
