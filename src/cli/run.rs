//! `run`: a whole run in one command, with nobody there.

use super::{
    finish::{announce_branch, finish},
    output::{self, BOLD, Format, note, paint},
    up::{progress_printer, require_consent},
    wait::{duration, outcome},
};
use crate::{
    engine::load_setup,
    error::{Error, Exit, Result},
    link::{Link, Reached, Tether, up},
    model::{LogEntry, LogKind, Time, op, op::Subject},
    project::Project,
    text,
    view::{Interest, NeedView, RunOutcome, Status, Update, spent},
};
use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

#[derive(clap::Args)]
#[command(
    after_help = "Whatever would prompt for permission is denied, and a question is answered with \"nobody is there\".\n\
    If the goal is not reported, the team is stopped and its state is kept: `run` or `up` goes on with it.\n\n\
    Example:\n  teamctl run \"Fix the flaky test\" --timeout 30m --json"
)]
pub struct Run {
    /// What the team is to achieve; wins over `goal` in team.toml
    goal: Option<String>,
    /// Stop, with exit 1, after this long: 90s, 10m, 2h
    #[arg(long, value_name = "T", value_parser = duration)]
    timeout: Option<Duration>,
    /// Accept, without asking, what team.toml runs or allows
    #[arg(long)]
    trust: bool,
    /// Hold a retrospective at the end, which costs a turn of each agent's
    #[arg(long)]
    retro: bool,
    #[command(flatten)]
    format: Format,
}

/// Why `run` stops waiting.
enum End {
    Reported,
    Failed(Error),
    Signal(i32),
}

impl Run {
    pub fn run(self, project: &Project) -> Result<()> {
        let mut setup = load_setup(&project.root)?;
        output::remarks(&setup.notes);
        if matches!(Link::reach(project)?, Reached::Supervisor(_)) {
            return Err(Error::new(
                "the team is running already",
                "stop it with `teamctl down`, or follow it with `teamctl wait`",
            ));
        }
        let goal = self
            .goal
            .clone()
            .or(setup.config.goal.clone())
            .or(Link::open(project)?.read::<Status>(Subject::Team)?.goal);
        if goal.is_none() {
            return Err(Error::new("there is no goal", "give one: teamctl run \"goal\"").exit(Exit::Usage));
        }
        let (claude, _) = up::usable_claude(&setup.config)?;
        output::remarks(&up::worktree_remarks(&setup.config));
        require_consent(project, &setup.config, self.trust)?;
        Arc::make_mut(&mut setup.config).leave_alone();

        let tether = Tether::new(project)?;
        let (ends, ended) = mpsc::channel();
        self.watch_limits(ends.clone())?;
        let (latest, followed, goal) = (Arc::new(Mutex::new(Status::default())), project.clone(), self.goal.clone());
        let (seen, reports) = (latest.clone(), ends.clone());
        thread::spawn(move || {
            let started = up::start(&followed, setup, claude, goal, progress_printer()).map_err(at_start);
            reports.send(started.and_then(|_| follow(&followed, &seen)).map_or_else(End::Failed, |()| End::Reported))
        });
        let mut end = ended.recv().unwrap_or(End::Failed(Error::team_down()));
        let mut result = outcome(project, &latest.lock());
        if let End::Reported = end {
            let (finishing, retro) = (project.clone(), self.retro);
            let (archives, archive) = mpsc::channel();
            thread::spawn(move || {
                let finished =
                    finish(&finishing, op::Finish { force: true, timeout: Duration::from_mins(5), no_retro: !retro });
                let kept = finished.map(|figures| drop(archives.send(figures)));
                let _ = ends.send(kept.map_or_else(End::Failed, |()| End::Reported));
            });
            end = ended.recv().unwrap_or(End::Reported);
            if let Ok(figures) = archive.try_recv() {
                announce_branch(project, &figures);
                result.archive = Some(project.root.join(figures.archive));
                result.cost_usd = figures.cost_usd;
                result.branch = figures.branch;
            }
        }
        if let Ok(client) = Link::supervisor(project) {
            client.down()?;
            note("The team is stopped, and its state is kept. `teamctl run` or `teamctl up` goes on with it.");
            result.files = outcome(project, &Status::default()).files;
        }
        // Its `down` must be over before this process is, or it could stop the next run.
        drop(tether);
        if latest.lock().running {
            self.format.show(&result, describe);
        }
        match end {
            End::Reported if result.met => Ok(()),
            End::Reported => Err(Error::new("The goal is not met.", "").exit(Exit::NotMet)),
            End::Failed(error) => Err(error),
            End::Signal(signal) => std::process::exit(128 + signal),
        }
    }

    fn watch_limits(&self, ends: mpsc::Sender<End>) -> Result<()> {
        let signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]);
        let mut signals = signals.map_err(|error| Error::io("catch signals in", "teamctl".as_ref(), error))?;
        if let Some((timeout, ends)) = self.timeout.map(|timeout| (timeout, ends.clone())) {
            thread::spawn(move || {
                thread::sleep(timeout);
                ends.send(End::Failed(Error::new(
                    "the time is up, and the run is not finished",
                    "give it a longer --timeout",
                )))
            });
        }
        thread::spawn(move || signals.forever().try_for_each(|signal| ends.send(End::Signal(signal))));
        Ok(())
    }
}

/// What an agent shows as it starts cannot be answered here.
fn at_start(error: Error) -> Error {
    let hint = "Claude Code may not trust this folder yet, or may need a login. Run `claude` here once and answer it; \
        for CI, see \"In a script or in CI\" in docs/guide.md";
    if error.exit == Exit::UserNeeded && error.hint.starts_with("teamctl attach") {
        Error { hint: hint.into(), more: Vec::new(), ..error }
    } else {
        error
    }
}

/// Shows the log until the lead has reported, or nothing more can happen without the user.
fn follow(project: &Project, latest: &Mutex<Status>) -> Result<()> {
    let began = Time::now() - Duration::from_secs(60);
    for update in Link::supervisor(project)?.subscribe(Interest::Everything) {
        let Update { status, log, .. } = update?;
        for entry in log.into_iter().filter(|entry| entry.kind != LogKind::State && entry.at >= began) {
            note(&super::log::line(&LogEntry { text: text::line(&text::clip(&entry.text, 200)), ..entry }));
        }
        *latest.lock() = status.clone();
        if status.goal_done {
            return Ok(());
        }
        let is_final = |need: &&NeedView| !need.can_wait;
        let stopped =
            |need: &NeedView| Error { hint: format!("teamctl up -d, and then: {}", need.command), ..need.error() };
        Error::all(
            status
                .needs
                .iter()
                .filter(is_final)
                .map(|need| if need.remedy.is_some() { stopped(need) } else { need.error() })
                .collect(),
        )?;
    }
    Err(Error::team_down())
}

fn describe(result: &RunOutcome) -> String {
    let list = |lines: Vec<String>, none: &str| if lines.is_empty() { none.into() } else { lines.join("\n") };
    let checks = result.verify.iter().map(|check| format!("`{}` {}", text::line(&check.command), check.result));
    let denied = result.denied.iter().map(|denial| format!("{}: {} {}", denial.agent, denial.tool, denial.summary));
    let mut rows = vec![
        ("Checks", list(checks.collect(), "nothing was checked")),
        ("Files", list(result.files.iter().map(|path| text::name(path)).collect(), "none changed")),
        ("Denied", list(denied.collect(), "nothing")),
        ("Cost", spent(result.cost_usd, None)),
    ];
    rows.extend(result.branch.clone().map(|branch| ("Branch", branch)));
    rows.extend(result.archive.as_ref().map(|archive| ("Archive", archive.display().to_string())));
    let rows: Vec<_> = rows.into_iter().map(|(title, text)| [(BOLD, title.into()), output::plain(text)]).collect();
    let heading = paint(BOLD, if result.met { "The goal is met." } else { "The goal is not met." });
    format!(
        "{heading} {}\n\n{}",
        result.summary.as_deref().unwrap_or("The lead has not reported."),
        output::table(&rows)
    )
}
