//! From the job that the rules ask for to the program that does it, and back with its end.

use super::{
    State, Supervisor,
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
    pub(super) fn start_job(&self, id: JobId, job: &Job) {
        let mut state = self.state();
        let program = state.program_for(id, job);
        let is_users = matches!(program.rights, Rights::User);
        let started = program.spawn().map(|job| (state.children.expect(job.pid()), job));
        let pid = started.as_ref().ok().map(|(_, job)| job.pid());
        state.users_jobs.extend(pid.filter(|_| is_users));
        let supervisor = self.clone();
        spawn_local(async move {
            let end = match started {
                Ok((exit, job)) => job.finish(exit).await,
                Err(error) => {
                    JobEnd { cause: ExitCause::NotStarted(format!("cannot be run: {error}")), output: String::new() }
                }
            };
            if is_users && end.cause != ExitCause::Status(0) {
                tracing::warn!("notify {}: {}", end.cause, text::line(&end.output));
            }
            supervisor.state().users_jobs.retain(|running| Some(*running) != pid);
            supervisor.step(|engine| engine.job_ended(id, end));
        });
    }
}

impl State {
    fn program_for(&self, id: JobId, job: &Job) -> JobProgram {
        let (project, config) = (self.engine.project(), self.engine.config());
        let (argv, time_limit, is_users) = match job {
            Job::Notify(need) => {
                let need = NeedView::from(need);
                let line = format!("{} ({})", need.line(), need.command);
                ([&config.notify[..], &[line]].concat(), NOTIFY_TIME_LIMIT, true)
            }
        };
        let rights = if is_users { Rights::User } else { Rights::None { token: format!("{}-job", project.id) } };
        // No agent's name has a `#`.
        JobProgram { argv, folder: project.root.clone(), time_limit, mark: format!("{}#{id}:", project.mark()), rights }
    }
}
