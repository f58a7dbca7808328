//! Running team.toml's `verify` commands, one after another.

use super::{
    Supervisor,
    job::{JobProgram, Rights},
};
use crate::{
    config::Verify,
    engine::Engine,
    model::{CommandResult, ExitCause, JobEnd},
    text,
};
use std::{path::Path, time::Instant};

/// How much is kept from the end of a failed command's output.
const LINES_KEPT: usize = 60;
const BYTES_KEPT: usize = 4000;

impl Supervisor {
    pub(super) async fn check(self) {
        let must_run = self.complete(Engine::begin_check).await;
        if must_run {
            let folder = self.state().engine.project().root.clone();
            let results = self.verify(&folder).await;
            self.complete(|engine| engine.end_check(results)).await;
        }
    }

    /// Every command is run, so that one report has all the failures.
    async fn verify(&self, folder: &Path) -> Vec<CommandResult> {
        let Verify { commands, time_limit, env } = self.state().engine.config().verify.clone();
        let mut results = Vec::new();
        for command in commands {
            let began = Instant::now();
            // With CI set, test runners do not go on to watch the files.
            let env = [("CI".into(), "true".into())].into_iter().chain(env.clone()).collect();
            let argv = vec!["/bin/sh".into(), "-c".into(), command.clone()];
            let JobEnd { cause, output } =
                self.run_job(JobProgram { argv, env, folder: folder.into(), time_limit, rights: Rights::None }).await;
            let output = if cause == ExitCause::Status(0) {
                String::new()
            } else {
                text::tail(output.trim_end(), LINES_KEPT, BYTES_KEPT)
            };
            results.push(CommandResult { command, end: cause, seconds: began.elapsed().as_secs_f64(), output });
        }
        results
    }
}
