mod director;
mod show;

use super::output::{self, note};
use crate::{
    briefing::Preset,
    claude,
    error::{Error, Result},
    files,
    model::{Language, TEAM_FILE},
    project,
    rehearsal::{self, Stage, Story},
    terminal::user,
    view::Caption,
};
use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    time::Duration,
};

/// How fast the story goes.
struct Pace {
    /// The model's time over each answer.
    beat: Duration,
    stall_after: &'static str,
    /// How long the visitor has to answer an ask.
    answer_within: Duration,
}

const UNWATCHED: Pace = Pace { beat: Duration::ZERO, stall_after: "2s", answer_within: Duration::ZERO };
const WATCHED: Pace =
    Pace { beat: Duration::from_millis(1700), stall_after: "5s", answer_within: Duration::from_secs(7) };
const IN_A_BROWSER: Pace = Pace { answer_within: Duration::from_secs(25), ..WATCHED };

#[derive(clap::Args)]
pub struct Demo {
    /// Play it in this new or empty folder, and leave the boards there
    #[arg(long, value_name = "D")]
    dir: Option<PathBuf>,
    /// Of the story, the boards and the prompts
    #[arg(long, value_name = "L", default_value = "en", ignore_case = true)]
    language: Language,
    /// Watch it in a browser; it stays until Ctrl-C
    #[arg(long)]
    web: bool,
    /// With --web, only print the link
    #[arg(long, requires = "web")]
    no_open: bool,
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
        let story = Story::new(self.language)?;
        let mut stage = Stage::new(claude, |_| root)?;
        let pace = match (self.web, user::is_interactive()) {
            (true, _) => IN_A_BROWSER,
            (false, true) => WATCHED,
            (false, false) => UNWATCHED,
        };
        write_team(&stage.project.root, self.language, &pace)?;
        story.set(&stage, pace.beat)?;
        let (narrate, captions) = mpsc::channel();
        let _ = narrate.send(Caption::of(story.word("act_start")));
        stage.model.narrate(Some(narrate.clone()));
        let spinner = output::spinner("Starting five Claude Code processes");
        stage.up(story.word("goal"))?;
        drop(spinner);
        director::approve_asks(&stage.project, pace.answer_within)?;
        let finished = match self.web {
            true => show::in_browser(&stage, &story, captions, !self.no_open)?,
            false => show::in_terminal(&stage, &story, narrate, captions)?,
        };
        let ending = if finished { "The demo is over." } else { "The demo was left early." };
        note(&format!("{ending} Its files are in {}", stage.project.root.display()));
        note("To run a team of your own: teamctl init, then teamctl up \"your goal\"");
        Ok(())
    }
}

/// The web preset, with the story's check.
fn write_team(root: &Path, language: Language, pace: &Pace) -> Result<()> {
    super::init::write(root, Some(Preset::Web), language)?;
    let team = std::fs::read_to_string(root.join(TEAM_FILE)).map_err(|error| Error::io("read", root, error))?;
    let added = format!("[team]\nstall_after = \"{}\"\nverify = [\"{}\"]\n", pace.stall_after, Story::VERIFY);
    files::write(&root.join(TEAM_FILE), &team.replace("[team]\n", &added))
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
