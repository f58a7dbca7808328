//! The renderers of one team. The user's are made only if they are needed.

use crate::{
    briefing::Renderer,
    config::Config,
    model::{Actor, Language},
};
use std::{cell::OnceCell, sync::Arc};

pub struct Renderers {
    config: Arc<Config>,
    for_agents: Renderer,
    /// English, like the rest of the command line.
    for_user: OnceCell<Renderer>,
    translator: OnceCell<Renderer>,
}

impl Renderers {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            for_agents: Renderer::for_agents(config.clone()),
            for_user: OnceCell::new(),
            translator: OnceCell::new(),
            config,
        }
    }

    pub fn for_agents(&self) -> &Renderer {
        &self.for_agents
    }

    /// For a user whose team has another language, in which the web view is.
    pub fn translator(&self, reader: &Actor) -> Option<&Renderer> {
        let language = self.config.language;
        let is_needed = *reader == Actor::User && language != Language::En;
        is_needed.then(|| self.translator.get_or_init(|| Renderer::for_user(self.config.clone(), language)))
    }

    pub fn for_reader(&self, reader: &Actor) -> &Renderer {
        match reader {
            Actor::User => self.for_user.get_or_init(|| Renderer::for_user(self.config.clone(), Language::En)),
            _ => self.for_agents(),
        }
    }
}
