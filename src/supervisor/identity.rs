//! Who is on the other end of a connection.
//!
//! This stops an agent from acting as the user by accident. Without the sandbox it is no security boundary.

use super::{State, process};
use crate::{
    model::{AgentName, LaunchId},
    terminal::processes,
};

pub enum Caller {
    User,
    Agent(AgentName),
    /// Something that an agent left behind. It has no rights.
    Stray,
}

impl State {
    /// The agent whose current launch has this token.
    pub(super) fn token_holder(&self, token: Option<&str>) -> Option<(AgentName, LaunchId)> {
        self.running()
            .find(|(_, process)| Some(process.token.as_str()) == token)
            .map(|(name, process)| (name.clone(), process.launch))
    }

    /// By the token first, and then, since a command can be run without one, by descent.
    pub(super) fn identify(&self, token: Option<&str>, pid: Option<u32>) -> Caller {
        if let Some((agent, _)) = self.token_holder(token) {
            return Caller::Agent(agent);
        }
        if token.is_some_and(|token| token.starts_with(&self.engine.project().id)) {
            return Caller::Stray;
        }
        let by_descent = pid.into_iter().flat_map(processes::ancestry).find_map(|pid| {
            let agent = self.running().find(|(_, process)| process.id.pid == pid);
            match agent {
                Some((name, _)) => Some(Caller::Agent(name.clone())),
                None if self.users_jobs.contains(&pid) => Some(Caller::User),
                None => (pid == std::process::id()).then_some(Caller::Stray),
            }
        });
        by_descent.unwrap_or(Caller::User)
    }

    fn running(&self) -> impl Iterator<Item = (&AgentName, &process::Process)> {
        self.agents.iter().filter_map(|(name, agent)| Some((name, agent.process.as_ref()?)))
    }
}
