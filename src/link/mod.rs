//! A front end's way to the team: through the supervisor if there is one, or else with an engine in its own process.

pub mod follow;
pub mod review;
mod tether;
pub mod up;

pub use tether::Tether;

use crate::{
    config::Setup,
    engine::{Engine, load_setup},
    error::{Error, Result},
    model::{
        Actor,
        op::{self, Op, Subject},
    },
    project::{Lock, Project},
    protocol::{Client, Request, TOKEN_VARIABLE},
    view::Reply,
};

pub enum Link {
    Supervisor(Client),
    /// The lock is the gate, which keeps a supervisor from starting meanwhile.
    Local(Box<Engine>, Lock),
}

/// What is found when looking for a project's supervisor.
pub enum Reached {
    Supervisor(Client),
    /// There is none, and none can start while this gate is held.
    Nobody(Lock),
}

impl Link {
    pub fn reach(project: &Project) -> Result<Reached> {
        let connect = || Client::connect(&project.socket, None).map(Reached::Supervisor);
        if let Ok(reached) = connect() {
            return Ok(reached);
        }
        // The token would say which agent this is, but only the supervisor that issued it could read it.
        if std::env::var(TOKEN_VARIABLE).is_ok_and(|token| token.starts_with(&project.id)) {
            return Err(Error::team_down());
        }
        let gate = project.gate()?;
        Ok(connect().unwrap_or(Reached::Nobody(gate)))
    }

    pub fn open(project: &Project) -> Result<Self> {
        Self::open_with(project, || load_setup(&project.root))
    }

    /// `setup` is called only if there is no supervisor.
    fn open_with(project: &Project, setup: impl FnOnce() -> Result<Setup>) -> Result<Self> {
        Ok(match Self::reach(project)? {
            Reached::Supervisor(client) => Self::Supervisor(client),
            Reached::Nobody(gate) => {
                Self::Local(Box::new(Engine::open(project.clone(), project.lock()?, setup()?)?), gate)
            }
        })
    }

    /// The supervisor, for what needs a running team.
    pub fn supervisor(project: &Project) -> Result<Client> {
        match Self::reach(project)? {
            Reached::Supervisor(client) => Ok(client),
            Reached::Nobody(_) => Err(Error::team_down()),
        }
    }

    pub fn perform(&mut self, op: impl Into<Op>) -> Result<Reply> {
        match self {
            Self::Supervisor(client) => client.ask(&Request::Op(op.into())),
            Self::Local(engine, _) => {
                let work = engine.ask(&Actor::User, op.into());
                engine.complete(work)
            }
        }
    }

    pub fn ask<T: TryFrom<Reply, Error = Error>>(&mut self, op: impl Into<Op>) -> Result<T> {
        self.perform(op)?.try_into()
    }

    pub fn read<T: TryFrom<Reply, Error = Error>>(&mut self, what: Subject) -> Result<T> {
        self.ask(op::Read { what, id: None })
    }
}
