//! Loading a whole team, `up`, and noticing that the team's files have been edited since.

use super::{Engine, consent::stray_edits, journal::AttemptError, renderers::Renderers, untrusted};
use crate::{
    briefing, config,
    config::{Config, Setup, Sources},
    error::{Error, Result},
    model::{Actor, AgentName, RestartLoss, WorkspaceKind},
    protocol::Up,
    team::Team,
    text, tree,
    view::Plan,
};
use std::{path::Path, rc::Rc, sync::Arc};

/// The team, if team.toml, its role files and its templates are all in order. Otherwise every error at once.
pub fn load_setup(root: &Path) -> Result<Setup> {
    let (mut setup, mut errors) = config::load(root)?;
    let (template_errors, unused) = briefing::check(&setup.config);
    errors.extend(template_errors);
    Error::all(errors)?;
    setup.notes.extend(unused);
    Ok(setup)
}

/// What the files that define the team say now, if that is no longer what `up` read.
pub struct Edits {
    sources: Sources,
    found: Option<Result<Arc<Config>>>,
}

impl Edits {
    pub fn new(sources: Sources) -> Self {
        Self { sources, found: None }
    }

    /// Costs one `stat` a file unless one has changed.
    pub fn refresh(&mut self, root: &Path) {
        let now = self.sources.restamped(root);
        if now == self.sources {
            return;
        }
        let loaded = load_setup(root);
        self.sources = loaded.as_ref().map_or(now, |setup| setup.sources.clone());
        self.found = Some(loaded.map(|setup| setup.config));
    }

    /// What has been edited and is not in effect yet, in words.
    pub fn pending(&self, team: &Team) -> Option<String> {
        match &self.found {
            Some(Err(error)) => Some(format!("{}; see `teamctl check`", text::line(&error.cause))),
            Some(Ok(config)) if config != team.config() && !team.config().is_left_alone => {
                let plan = team.plan(config);
                let changes: Vec<_> =
                    plan.changes().map(|(verb, names)| format!("{verb} {}", text::join(names))).collect();
                let changes = if changes.is_empty() { "apply the edit".into() } else { changes.join("; ") };
                let doubts = stray_edits(team.changes(), team.config()).map(|grant| format!("{}. ", grant.shown));
                Some(format!("{}`teamctl up` will {changes}", doubts.collect::<String>()))
            }
            _ => {
                let wait = |name: &AgentName| match team.restart_would_lose(name) {
                    Some(RestartLoss::Draft) => format!(
                        "{name} will restart when you have sent or cleared your draft, or at `teamctl restart {name}`"
                    ),
                    Some(RestartLoss::Job) => {
                        format!("{name} will restart when its background job ends, or at `teamctl restart {name}`")
                    }
                    None => format!("{name} will restart at the end of the turn"),
                };
                let waits: Vec<_> = team.outdated().into_iter().map(wait).collect();
                (!waits.is_empty()).then(|| waits.join("; "))
            }
        }
    }
}

impl Engine {
    /// Makes the team match the setup, which the user has just confirmed. If that fails, nothing has changed.
    pub fn up(&mut self, asked: &Up) -> Result<Plan> {
        self.set_clock();
        self.retrying(|engine| engine.attempt_up(asked)).map_err(|error| self.explain(&Actor::User, error))
    }

    fn attempt_up(&mut self, Up { setup, goal, dry_run, .. }: &Up) -> Result<Plan, AttemptError> {
        self.require_root()?;
        let config = &setup.config;
        let goal = self.team().goal_after_up(config, goal.as_deref())?;
        let plan = self.team().plan(config);
        let renderers = Rc::new(Renderers::new(config.clone()));
        if *dry_run {
            let rules = renderers.for_agents().rules(goal.as_deref());
            return Ok(Plan { write: self.boards.files_to_seed(config, self.team(), &rules)?, ..plan });
        }
        self.project.trust(untrusted(&self.project, config).iter().map(|grant| grant.content.as_str()))?;
        // A board that an agent's command has changed is found before the files are read as they are.
        self.look_at_boards(false);
        let is_new_run = self.team().run().started().is_none();
        let base = is_new_run.then(|| tree::git::commit(&config.root, "HEAD"));
        let has_worktrees = config.workspace == WorkspaceKind::Worktrees;
        let site = (is_new_run && has_worktrees).then(|| self.new_site(goal.as_deref())).transpose()?;
        if has_worktrees && !is_new_run && !self.team().is_running() {
            self.project.claim_trees()?;
            self.repository(self.team().run_id())?.mend_trees();
        }
        let is_short_of_room =
            self.project.checkpoints().metadata().is_ok_and(|store| store.len() > tree::SIZE_LIMIT / 2);
        let write = self.transact(renderers, |editor| {
            editor.team.adopt(config.clone());
            let written = editor.seed(goal.as_deref())?;
            site.into_iter().for_each(|site| editor.team.set_site(site));
            editor.team.bring_up(goal);
            if let Some(base) = base {
                editor.team.set_base(base);
                editor.team.forget_old_runs(is_short_of_room);
            }
            Ok(written)
        })?;
        self.edits = Edits::new(setup.sources.clone());
        self.renew_coverages();
        Ok(Plan { write, ..plan })
    }
}
