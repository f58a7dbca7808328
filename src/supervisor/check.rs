//! Running team.toml's `verify` commands, one after another.

use super::{
    Supervisor,
    job::{JobProgram, Rights},
};
use crate::{
    config::Verify,
    engine::Engine,
    model::{CommandResult, ExitCause, JobEnd, TreeName},
    text,
};
use std::time::{Duration, Instant};

/// How much is kept from the end of a failed command's output.
const LINES_KEPT: usize = 60;
const BYTES_KEPT: usize = 4000;

impl Supervisor {
    pub(super) async fn check(self) {
        if self.state().engine.team().site().is_some() {
            return self.check_branch().await;
        }
        let must_run = self.complete(Engine::begin_check).await;
        if must_run {
            let results = self.verify(None).await;
            self.complete(|engine| engine.end_check(results)).await;
        }
    }

    /// Every command is run, so that one report has all the failures.
    pub(super) async fn verify(&self, tree: Option<&TreeName>) -> Vec<CommandResult> {
        let Verify { commands, time_limit, .. } = self.state().engine.config().verify.clone();
        let mut results = Vec::new();
        for command in commands {
            results.push(self.run_command(command, tree, time_limit).await);
        }
        results
    }

    /// Runs a command of team.toml's in a worktree, or else in the user's folder.
    pub(super) async fn run_command(
        &self,
        command: String,
        tree: Option<&TreeName>,
        time_limit: Duration,
    ) -> CommandResult {
        let (folder, env) = {
            let engine = &self.state().engine;
            let (config, site) = (engine.config(), engine.team().site());
            let number = tree.and_then(TreeName::agent).map_or(0, |agent| engine.team().number_of(&agent));
            // With CI set, test runners do not go on to watch the files.
            let own = [("CI".into(), "true".into())].into_iter().chain(engine.project().ports(number, site.is_some()));
            (engine.team().folder_in(tree), own.chain(config.verify.env.clone()).collect())
        };
        let (began, argv) = (Instant::now(), vec!["/bin/sh".into(), "-c".into(), command.clone()]);
        let JobEnd { cause, output } =
            self.run_job(JobProgram { argv, env, folder, time_limit, rights: Rights::None }).await;
        let output = if cause == ExitCause::Status(0) {
            String::new()
        } else {
            text::tail(output.trim_end(), LINES_KEPT, BYTES_KEPT)
        };
        // Ending a command that is out of time takes a while, which was not the command's to use.
        let seconds = began.elapsed().min(time_limit).as_secs_f64();
        CommandResult { command, end: cause, seconds, output }
    }
}
