//! Loading a whole team, and `up`.

use super::*;
use crate::{briefing, config, project::files};

/// A team whose team.toml, role files and templates are all in order.
pub struct Setup {
    pub config: Arc<Config>,
    /// What is worth mentioning, though it is no error.
    pub notes: Vec<String>,
}

impl Setup {
    /// Fails with every error at once.
    pub fn load(project: &Project) -> Result<Self> {
        let (config, mut errors) = config::load(&project.root, files::resolve)?;
        let config = Arc::new(config);
        let (template_errors, unused) = briefing::check(&config);
        errors.extend(template_errors);
        Error::all(errors)?;
        Ok(Self { notes: [config.notes.clone(), unused].concat(), config })
    }
}

impl Engine {
    pub(super) fn up(&mut self, goal: Option<&str>, dry_run: bool) -> Result<Plan, Setback> {
        let config = Setup::load(&self.project)?.config;
        let refuse = |engine: &Self, refusal| engine.voice_for(&Actor::User).refuse(&refusal);
        let mut plan = self.team.up(config.clone(), goal, true).map_err(|refusal| refuse(self, refusal))?;
        let run_goal = self.team.saved.run.goal.clone().or(goal.map(text::clean)).or(config.goal.clone());
        if dry_run {
            plan.write = self.files_to_seed(&config, run_goal.as_deref());
            return Ok(plan);
        }
        // Whatever can fail is done before any agent is touched.
        let old = std::mem::replace(&mut self.team.config, config.clone());
        self.voices = Default::default();
        let written = self.seed_boards(run_goal.as_deref()).and_then(|written| Ok(self.commit().map(|()| written)?));
        self.team.config = old;
        self.voices = Default::default();
        let write = written?;
        plan = self.team.up(config, goal, false).map_err(|refusal| refuse(self, refusal))?;
        Ok(Plan { write, ..plan })
    }
}
