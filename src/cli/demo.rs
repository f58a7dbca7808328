use super::output::{self, BOLD, note, paint};
use crate::{
    briefing::Preset,
    claude,
    dashboard::{self, Narration},
    error::{Error, Result},
    files,
    link::Link,
    model::{Language, LogEntry, LogKind, TEAM_FILE},
    project,
    rehearsal::{self, Stage, Story},
    terminal::user,
    text,
    view::{Interest, Status},
};
use std::{
    path::{Path, PathBuf},
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    time::Duration,
};

/// The model's time over each answer, and `stall_after`: for someone watching, and at full speed.
const WATCHED: (Duration, &str) = (Duration::from_millis(1700), "5s");
const UNWATCHED: (Duration, &str) = (Duration::ZERO, "2s");
/// How long the last screen stays, unless the user leaves sooner.
const CURTAIN: Duration = Duration::from_secs(8);
/// If the story has not moved for this long, a message has been lost.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Demo {
    /// Play it in this new or empty folder, and leave the boards there
    #[arg(long, value_name = "D")]
    dir: Option<PathBuf>,
    /// Of the story, the boards and the prompts
    #[arg(long, value_name = "L", default_value = "en", ignore_case = true)]
    language: Language,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let in_use = |dir: &&PathBuf| dir.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if let Some(dir) = self.dir.as_ref().filter(in_use) {
            return Err(Error::new(format!("{} is not empty", dir.display()), "give --dir a new or an empty folder"));
        }
        let claude = suitable_claude()?;
        let root = match self.dir {
            Some(dir) => std::path::absolute(dir),
            None => {
                tempfile::Builder::new().prefix("teamctl-demo-").tempdir().map(|folder| folder.keep().join("sidebar"))
            }
        };
        let root = root.map_err(|error| Error::io("make", "the demo's folder".as_ref(), error))?;
        let watched = user::is_interactive();
        let story = Story::new(self.language)?;
        let mut stage = Stage::new(claude, |_| root)?;
        let (beat, stall_after) = if watched { WATCHED } else { UNWATCHED };
        let root = stage.project.root.clone();
        super::init::write(&root, Some(Preset::Web), self.language)?;
        let team = std::fs::read_to_string(root.join(TEAM_FILE)).map_err(|error| Error::io("read", &root, error))?;
        files::write(
            &root.join(TEAM_FILE),
            &team.replace("[team]\n", &format!("[team]\nstall_after = \"{stall_after}\"\n")),
        )?;
        story.set(&stage, beat)?;
        let (narrate, captions) = mpsc::channel();
        let _ = narrate.send((String::new(), story.word("act_start").to_owned()));
        stage.model.narrate(Some(narrate.clone()));
        let spinner = output::spinner("Starting five Claude Code processes");
        stage.up(story.word("goal"))?;
        drop(spinner);

        let left = AtomicBool::new(false);
        let finished = std::thread::scope(|scope| {
            let director = scope.spawn(|| {
                let played = direct(&stage, &left);
                stage.model.narrate(None);
                if watched && played.is_ok() {
                    let _ = narrate.send((String::new(), story.word("act_end").into()));
                    std::thread::park_timeout(CURTAIN);
                }
                drop(narrate);
                played
            });
            let shown = match watched {
                true => dashboard::run(&stage.project, Some(Narration { label: story.word("label").into(), captions })),
                false => print_events(&stage, &captions),
            };
            left.store(watched, Ordering::Relaxed);
            let _ = Link::supervisor(&stage.project).and_then(|client| client.down());
            director.thread().unpark();
            shown.and(director.join().unwrap_or(Ok(false)))
        })?;
        note(&format!(
            "{} Its boards are in {}",
            if finished { "The demo is over." } else { "The demo was left early." },
            root.display()
        ));
        note("To run a team of your own: teamctl init, then teamctl up \"your goal\"");
        Ok(())
    }
}

/// The user's Claude Code if it will do, or else the pinned one in their cache.
fn suitable_claude() -> Result<PathBuf> {
    use etcetera::BaseStrategy;
    claude::locate().map(|(path, _)| path).or_else(|unsuitable| {
        let cache = project::xdg()?.cache_dir().join("teamctl");
        note(&format!(
            "{}. The demo uses Claude Code {} from npm, in {}",
            unsuitable.cause,
            claude::PINNED,
            cache.display()
        ));
        let _spinner = output::spinner("Installing it: a few hundred MB, the first time only");
        rehearsal::install(&cache)
    })
}

/// Waits for the goal, then finishes the run. Returns false if the user left first.
fn direct(stage: &Stage, left: &AtomicBool) -> Result<bool> {
    let stuck = || {
        let steps = stage.model.unplayed().into_iter().map(|(agent, cue)| format!("\n  {agent} waits for: {cue}"));
        Error::new(
            format!("the demo's story has stopped:{}", steps.collect::<String>()),
            "`teamctl check --live` tests your Claude Code",
        )
    };
    loop {
        let last = last_status(stage);
        match last {
            _ if left.load(Ordering::Relaxed) => return Ok(false),
            Some(status) if status.goal_done => break,
            // A story that the user has paused is not stuck.
            Some(status) if status.running && status.paused => {}
            _ => return stage.teamctl(&["down"]).and(Err(stuck())),
        }
    }
    let retro = stage.teamctl(&["finish", "--force", "--timeout", "90s"]);
    if left.load(Ordering::Relaxed) && retro.is_err() {
        return Ok(false);
    }
    // Copies, so that the boards are where a visitor looks first.
    let archive = PathBuf::from(retro?.trim()).with_file_name("");
    for name in ["WHITEBOARD.md", "DISCUSSIONS.md"].map(Path::new) {
        std::fs::copy(archive.join(name), stage.project.root.join(name))
            .map_err(|error| Error::io("copy", name, error))?;
    }
    if stage.model.unplayed().is_empty() { Ok(true) } else { Err(stuck()) }
}

/// The status once the goal is done, or the last one before the story stood still.
fn last_status(stage: &Stage) -> Option<Status> {
    let mut last = None;
    for status in stage.statuses(PATIENCE) {
        if status.goal_done {
            return Some(status);
        }
        last = Some(status);
    }
    last
}

fn print_events(stage: &Stage, captions: &mpsc::Receiver<(String, String)>) -> Result<()> {
    for update in Link::supervisor(&stage.project)?.subscribe(Interest::Everything).flatten() {
        captions.try_iter().for_each(|(_, caption)| output::data(&format!("\n{}", paint(BOLD, &caption))));
        for entry in update.log.into_iter().filter(|entry| entry.kind != LogKind::State) {
            output::data(&super::log::line(&LogEntry { text: text::line(&text::clip(&entry.text, 200)), ..entry }));
        }
    }
    Ok(())
}
