//! Carrying out what the rules want of the worktrees: preparing one, landing a task, and checking the branch.

use super::Supervisor;
use crate::{
    engine::Engine,
    error::{Error, Result},
    guard::Policy,
    model::{CommandResult, ExitCause, LandingEnd, LandingOrder, Setback, TreeName, TreeOrder},
    text,
    worktree::{Repository, Staging, Supplies},
};
use std::{sync::Arc, time::Duration};
use tokio::task::spawn_blocking;

/// An install can take long, and has no key of its own.
const SETUP_TIME_LIMIT: Duration = Duration::from_mins(30);

impl Supervisor {
    /// Runs git on another thread.
    async fn with_repository<T: Send + 'static>(
        &self,
        act: impl FnOnce(&Repository, &Supplies) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (repository, supplies) = {
            let engine = &self.state().engine;
            (engine.repository(engine.team().run_id())?, engine.supplies())
        };
        spawn_blocking(move || act(&repository, &supplies))
            .await
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    pub(super) async fn prepare_tree(self, order: TreeOrder) {
        let name = &order.name;
        self.complete(|engine| engine.catch_up_with(name, true)).await;
        let prepared = async {
            let own = order.clone();
            let report = self.with_repository(move |repository, supplies| repository.prepare(&own, supplies)).await?;
            match self.set_up(name).await? {
                None => Ok(report),
                Some(failed) => Err(setup_error(name, &failed)),
            }
        };
        let prepared = prepared.await;
        let scan = self.step(|engine| engine.tree_prepared(&order, prepared));
        self.in_background(scan);
    }

    pub(super) async fn retire_tree(self, name: TreeName) {
        let own = name.clone();
        let saved = self.with_repository(move |repository, _| Ok(repository.retire(&own))).await;
        self.step(|engine| engine.observe(|team| team.tree_retired(&name, saved.ok().flatten())));
    }

    /// Runs `setup`, if the tree is new or its manifests have changed. Returns the command that has failed, if one has.
    async fn set_up(&self, name: &TreeName) -> Result<Option<CommandResult>> {
        let commands = self.state().engine.config().setup.clone();
        let (own, listed) = (name.clone(), commands.clone());
        let Some(state) = self.with_repository(move |repository, _| repository.setup_due(&own, &listed)).await? else {
            return Ok(None);
        };
        let own = name.clone();
        let before = self.with_repository(move |repository, _| repository.begin_setup(&own)).await?;
        let mut failed = None;
        for command in commands {
            self.step(|engine| {
                engine.observe(|team| team.tree_step(name, format!("running {}", text::line(&command)), true))
            });
            failed =
                Some(self.run_command(command, Some(name), SETUP_TIME_LIMIT).await).filter(|result| !result.is_green());
            if failed.is_some() {
                break;
            }
        }
        let (own, state) = (name.clone(), failed.is_none().then_some(state));
        self.with_repository(move |repository, _| repository.end_setup(&own, state.as_deref(), &before)).await?;
        Ok(failed)
    }

    pub(super) async fn land(self, order: Box<LandingOrder>) {
        let order = Arc::new(*order);
        let end = match self.with_repository(|repository, _| repository.require_branch_free()).await {
            Ok(()) => self.try_to_land(&order).await,
            Err(problem) => Ok(Some(LandingEnd::Stuck { problem, retries_by_itself: true })),
        };
        let end = end.unwrap_or_else(|problem| Some(LandingEnd::Stuck { problem, retries_by_itself: false }));
        self.complete(|engine| engine.landing_ended(LandingOrder::clone(&order), end)).await;
    }

    async fn try_to_land(&self, order: &Arc<LandingOrder>) -> Result<Option<LandingEnd>> {
        let (name, task) = (TreeName::landing(), order.landing.task);
        let step = |words: &str| self.step(|engine| engine.observe(|team| team.tree_step(&name, words.into(), false)));
        step("merging");
        self.complete(|engine| engine.catch_up_with(&TreeName::from(&order.landing.owner), false)).await;
        let (tip, _) = self.with_repository(Repository::check_out_tip).await?;
        // A commit hook may need what `setup` installs. If that fails on the tip, this task may be what mends it.
        let failed_on_tip = self.set_up(&name).await?;
        let (own, config) = (order.clone(), self.state().engine.config().clone());
        let stage = move |repository: &Repository, supplies: &Supplies| {
            let policy = Policy { role: Some(&own.landing.role), ..config.policy(&own.landing.owner) };
            repository.stage(&own, tip, supplies, |path| policy.may_edit(path))
        };
        let staged = match self.with_repository(stage).await? {
            Staging::Ready(staged) => staged,
            Staging::Ended(end) => return Ok(Some(end)),
        };
        if staged.has_commits() && !order.landing.hands_over {
            let failed = self.set_up(&name).await?;
            if let (Some(_), Some(failed)) = (failed_on_tip, &failed) {
                return Err(setup_error(&name, failed));
            }
            step("checking");
            let known = self.state().engine.team().passed_before(staged.tree);
            let (reused, results) = match (failed, known) {
                (Some(failed), _) => (false, vec![failed]),
                (None, Some(results)) => (true, results),
                (None, None) => (false, self.verify(Some(&name)).await),
            };
            let record = |engine: &mut Engine| {
                engine.observe(|team| team.landing_checked(task, staged.tree, results.clone(), reused))
            };
            if let Some(check) = (!results.is_empty()).then(|| self.step(record)).filter(|check| !check.is_green()) {
                return Ok(Some(LandingEnd::SentBack(Setback::Red { check })));
            }
        }
        if !self.state().engine.team().may_land(order) || self.state().stopping {
            return Ok(None);
        }
        let own = order.clone();
        // If the user has checked the branch out meanwhile, the next attempt says so.
        let land = move |repository: &Repository, _: &Supplies| {
            repository.require_branch_free().map_or(Ok(None), |()| repository.land(&own, staged))
        };
        self.with_repository(land).await
    }

    /// A check that is for no landing is made on the tip.
    pub(super) async fn check_branch(&self) {
        let name = TreeName::landing();
        let ready = async {
            let (_, tree) = self.with_repository(Repository::check_out_tip).await?;
            Ok::<_, Error>((tree, self.set_up(&name).await?))
        };
        let (tree, failed) = match ready.await {
            Ok((tree, failed)) => {
                (Some(tree).filter(|_| failed.is_none()), failed.map(|failed| setup_error(&name, &failed)))
            }
            Err(error) => (None, Some(error)),
        };
        let must_run = self.step(|engine| engine.observe(|team| team.check_begins(tree)));
        if must_run {
            let results = match failed {
                None => self.verify(Some(&name)).await,
                Some(error) => {
                    let end = ExitCause::NotStarted("could not be run".into());
                    let not_run = |command: &String| CommandResult {
                        command: command.clone(),
                        end: end.clone(),
                        seconds: 0.0,
                        output: error.cause.clone(),
                    };
                    self.state().engine.config().verify.commands.iter().map(not_run).collect()
                }
            };
            self.step(|engine| engine.observe(|team| team.check_ended(results, tree)));
        }
    }
}

fn setup_error(name: &TreeName, failed: &CommandResult) -> Error {
    let output: String = failed.output.lines().map(|line| format!("\n  │ {line}")).collect();
    let cause = format!("`setup` has failed in {}: {}{output}", name.words(), failed.line());
    Error::new(cause, "put it right, or edit `setup` in team.toml; then run `teamctl up`")
}
