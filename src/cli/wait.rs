use super::output;
use crate::{
    error::{Error, Exit, Result},
    link::{Link, review},
    model::{Selection, op::Subject},
    project::Project,
    text,
    view::{NeedView, RunOutcome, Status},
};
use std::{sync::mpsc, time::Duration};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  teamctl up -d \"Fix the flaky test\" && teamctl wait --timeout 1h")]
pub struct Wait {
    /// Give up, with exit 1, after this long: 90s, 10m, 2h
    #[arg(long, value_name = "T", value_parser = duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    format: output::Format,
}

/// A time with its unit, or a number of seconds.
pub fn duration(given: &str) -> Result<Duration, String> {
    let parsed = text::duration(given).or_else(|| text::duration(&format!("{given}s")));
    parsed.ok_or_else(|| "write it as 90s, 10m or 2h".into())
}

/// The files are left out if they cannot be read just now.
pub fn outcome(project: &Project, status: &Status) -> RunOutcome {
    let files = review::of(project, Selection::Run(None)).and_then(|review| review::changed_files(project, &review));
    RunOutcome::new(status, files.unwrap_or_default())
}

impl Wait {
    pub fn run(self, project: &Project) -> Result<()> {
        let status = match Link::open(project)? {
            Link::Supervisor(client) => {
                let (found, wait) = mpsc::channel();
                let goes_on = |status: &Status| !status.goal_done && status.needs.is_empty();
                std::thread::spawn(move || {
                    drop(found.send(client.statuses().find(|status| !status.as_ref().is_ok_and(goes_on))))
                });
                let late = |_| {
                    Error::new(
                        "the time is up, and the goal is not done",
                        "`teamctl status` shows how far the team has got",
                    )
                };
                wait.recv_timeout(self.timeout.unwrap_or(Duration::MAX))
                    .map_err(late)?
                    .unwrap_or(Err(Error::team_down()))?
            }
            mut local => {
                Some(local.read::<Status>(Subject::Team)?).filter(|status| status.goal_done).ok_or(Error::team_down())?
            }
        };
        if self.format.json {
            output::json(&outcome(project, &status));
        }
        let Some(result) = &status.result else {
            return Error::all(status.needs.iter().map(NeedView::error).collect());
        };
        if !self.format.json {
            output::data(&result.summary);
        }
        if !result.met {
            return Err(Error::new(result.verdict(), "").exit(Exit::NotMet));
        }
        output::note(&result.verdict());
        Ok(())
    }
}
