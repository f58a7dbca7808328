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
                let changes = plan.changes().into_iter().filter(|(_, agents)| !agents.is_empty());
                let changes: Vec<_> = changes.map(|(verb, agents)| format!("{verb} {}", text::join(agents))).collect();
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

    pub(super) fn up(&mut self, goal: Option<&str>, dry_run: bool, trust: &[String]) -> Result<Plan, Setback> {
        let config = Setup::load(&self.project)?.config;
        if !dry_run {
            self.project.trust(trust)?;
            if !untrusted(&self.project, &config).is_empty() {
                return Err(
                    Error::new("team.toml changed while it was being confirmed", "run `teamctl up` again").into()
                );
            }
        }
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
        self.edits = Edits::default();
        plan = self.team.up(config, goal, false).map_err(|refusal| refuse(self, refusal))?;
        Ok(Plan { write, ..plan })
    }
}
