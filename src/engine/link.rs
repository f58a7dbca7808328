//! A front end's way to the engine: through the supervisor if there is one, or else in its own process.

use super::Engine;
use crate::{
    error::{Error, Result},
    model::{Actor, Op, Reply, Subject},
    project::{Lock, Project},
    protocol::{Client, Request, TOKEN_VARIABLE},
};

pub enum Link {
    Supervisor(Client),
    /// The lock is the gate, which keeps a supervisor from starting meanwhile.
    Local(Box<Engine>, Lock),
}

impl Link {
    /// The supervisor, or else the gate that keeps there from being one.
    pub fn reach(project: &Project) -> Result<Result<Client, Lock>> {
        let connect = || Client::connect(&project.socket, None);
        if let Ok(client) = connect() {
            return Ok(Ok(client));
        }
        // The token would say which agent this is, but only the supervisor that issued it could read it.
        if std::env::var(TOKEN_VARIABLE).is_ok_and(|token| token.starts_with(&project.id)) {
            return Err(Error::team_down());
        }
        let gate = project.gate()?;
        Ok(connect().map_err(|_| gate))
    }

    pub fn open(project: &Project) -> Result<Self> {
        match Self::reach(project)? {
            Ok(client) => Ok(Self::Supervisor(client)),
            Err(gate) => Ok(Self::Local(Box::new(Engine::open(project.clone(), project.lock()?)?), gate)),
        }
    }

    /// The supervisor, for what needs a running team.
    pub fn supervisor(project: &Project) -> Result<Client> {
        Self::reach(project)?.map_err(|_| Error::team_down())
    }

    pub fn perform(&mut self, op: Op) -> Result<Reply> {
        match self {
            Self::Supervisor(client) => client.ask(&Request::Op(op)),
            Self::Local(engine, _) => engine.ask(&Actor::User, &op),
        }
    }

    pub fn ask<T: TryFrom<Reply, Error = Error>>(&mut self, op: Op) -> Result<T> {
        self.perform(op)?.try_into()
    }

    pub fn read<T: TryFrom<Reply, Error = Error>>(&mut self, what: Subject) -> Result<T> {
        self.ask(Op::Read { what, id: None })
    }
}
