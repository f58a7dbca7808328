//! The two renderers of one team. The user's is made only if it is needed.

use crate::{briefing::Renderer, config::Config, model::Actor};
use std::{cell::OnceCell, sync::Arc};

pub struct Renderers {
    config: Arc<Config>,
    for_agents: Renderer,
    for_user: OnceCell<Renderer>,
}

impl Renderers {
    pub fn new(config: Arc<Config>) -> Self {
        Self { for_agents: Renderer::for_agents(config.clone()), for_user: OnceCell::new(), config }
    }

    pub fn for_agents(&self) -> &Renderer {
        &self.for_agents
    }

    pub fn for_reader(&self, reader: &Actor) -> &Renderer {
        match reader {
            Actor::User => self.for_user.get_or_init(|| Renderer::for_user(self.config.clone())),
            _ => self.for_agents(),
        }
    }
}
