//! From the job that the rules ask for to the program that does it, and back with its end.

use super::{
    Supervisor,
    job::{JobProgram, Rights},
};
use crate::{
    model::{ExitCause, Job, JobEnd, JobId},
    text,
    view::NeedView,
};
use std::time::Duration;
use tokio::task::spawn_local;

/// Long enough for a command that waits until its notification is clicked.
const NOTIFY_TIME_LIMIT: Duration = Duration::from_hours(1);

impl Supervisor {
    pub(super) fn start_job(&self, id: JobId, Job::Notify(need): &Job) {
        let need = NeedView::from(need);
        let config = self.state().engine.config().clone();
        let ending = self.run_job(JobProgram {
            argv: [&config.notify[..], &[format!("{} ({})", need.line(), need.command)]].concat(),
            env: Vec::new(),
            folder: config.root.clone(),
            time_limit: NOTIFY_TIME_LIMIT,
            rights: Rights::User,
        });
        let supervisor = self.clone();
        spawn_local(async move {
            let end = ending.await;
            if end.cause != ExitCause::Status(0) {
                tracing::warn!("notify {}: {}", end.cause, text::line(&end.output));
            }
            supervisor.step(|engine| engine.job_ended(id, end));
        });
    }

    /// The program is started at once.
    pub(super) fn run_job(&self, program: JobProgram) -> impl Future<Output = JobEnd> + use<> {
        let mut state = self.state();
        let is_users = program.rights == Rights::User;
        let started = program.spawn(state.engine.project()).map(|job| (state.children.expect(job.pid()), job));
        let pid = started.as_ref().ok().map(|(_, job)| job.pid());
        state.users_jobs.extend(pid.filter(|_| is_users));
        let supervisor = self.clone();
        async move {
            let end = match started {
                Ok((exit, job)) => job.finish(exit).await,
                Err(error) => {
                    JobEnd { cause: ExitCause::NotStarted(format!("cannot be run: {error}")), output: String::new() }
                }
            };
            supervisor.state().users_jobs.retain(|running| Some(*running) != pid);
            end
        }
    }
}
