//! Loading a whole team, and `up`.

use super::{AttemptError, Engine};
use crate::{
    briefing, config,
    config::Config,
    error::{Error, Result},
    files,
    model::{Actor, Plan, Up},
    project::Project,
    text,
};
use std::sync::Arc;

/// A team whose team.toml, role files and templates are all in order.
pub struct Setup {
    pub config: Arc<Config>,
    /// What is worth mentioning, though it is no error.
    pub notes: Vec<String>,
}

impl Setup {
    /// Fails with every error at once.
    pub fn load(project: &Project) -> Result<Self> {
        let (config, mut errors) = config::load(&project.root)?;
        let config = Arc::new(config);
        let (template_errors, unused) = briefing::check(&config);
        errors.extend(template_errors);
        Error::all(errors)?;
        Ok(Self { notes: [config.notes.clone(), unused].concat(), config })
    }
}

/// The grants that the user has not accepted in this project, each with the digest that accepts it.
pub fn untrusted(project: &Project, config: &Config) -> Vec<(config::Grant, String)> {
    let trusted = project.trusted();
    let digests = config.grants().into_iter().map(|grant| {
        let digest = crate::project::digest(format!("{}{}", project.id, grant.content).as_bytes());
        (grant, digest)
    });
    digests.filter(|(_, digest)| !trusted.contains(digest)).collect()
}

/// What the files that define the team said when they were last looked at.
#[derive(Default)]
pub struct Edits {
    sources: Vec<std::path::PathBuf>,
    stamps: Vec<files::Stamp>,
    found: Option<Result<Arc<Config>>>,
}

impl Engine {
    /// What has been edited and is not in effect yet. Costs one `stat` a file unless one has changed.
    pub(super) fn pending(&mut self) -> Option<String> {
        let Edits { sources, stamps, found } = &mut self.edits;
        if sources.is_empty() {
            sources.clone_from(&self.team.config.sources);
        }
        let now: Vec<_> = sources.iter().map(|path| files::Stamp::of(&self.project.root.join(path))).collect();
        if std::mem::replace(stamps, now) != *stamps {
            let loaded = found.insert(Setup::load(&self.project).map(|setup| setup.config));
            loaded.iter().for_each(|config| sources.clone_from(&config.sources));
        }
        match found.as_ref()? {
            Err(error) => Some(format!("{}; see `teamctl check`", text::line(&error.cause))),
            Ok(config) if *config != self.team.config => {
                let plan = self.team.plan(config);
                let changes: Vec<_> =
                    plan.changes().map(|(verb, names)| format!("{verb} {}", text::join(names))).collect();
                Some(format!(
                    "`teamctl up` will {}",
                    if changes.is_empty() { "apply the edit".into() } else { changes.join("; ") }
                ))
            }
            Ok(_) => {
                let outdated = self.team.outdated();
                (!outdated.is_empty()).then(|| format!("{} will restart at the end of the turn", text::join(outdated)))
            }
        }
    }

    pub(super) fn up(&mut self, Up { goal, dry_run, trust, .. }: Up) -> Result<Plan, AttemptError> {
        let config = Setup::load(&self.project)?.config;
        let goal = self
            .team
            .goal_for(&config, goal.as_deref())
            .map_err(|refusal| self.renderer_for(&Actor::User).refuse(&refusal))?;
        if dry_run {
            return Ok(Plan { write: self.files_to_seed(&config, goal.as_deref())?, ..self.team.plan(&config) });
        }
        self.project.trust(&trust)?;
        if !untrusted(&self.project, &config).is_empty() {
            return Err(Error::new("team.toml changed while it was being confirmed", "run `teamctl up` again").into());
        }
        // Whatever can fail is done before any agent is touched. The rules then compare the new team with the old.
        let old = self.configure(config.clone());
        let written = self.seed_boards(goal.as_deref()).and_then(|written| Ok(self.commit().map(|()| written)?));
        let write = written.inspect_err(|_| drop(self.configure(old.clone())))?;
        (self.team.config, self.edits) = (old, Edits::default());
        Ok(Plan { write, ..self.team.up(config, goal) })
    }

    /// Returns the team as it was.
    fn configure(&mut self, config: Arc<Config>) -> Arc<Config> {
        self.renderers = Default::default();
        std::mem::replace(&mut self.team.config, config)
    }
}
