//! Moving a finished run's boards into the archive, beside its retro.md.

use super::{Engine, boards::Boards};
use crate::{
    error::{Error, Result},
    files,
    model::{Actor, BoardFile, Selection, Time},
    text, tree,
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// In the archive of a run with a branch: a description for a pull request.
pub const PULL_REQUEST: &str = "pull-request.md";

impl Engine {
    /// Each step can be repeated, and the run is forgotten only when all are done.
    pub fn archive(&mut self) -> Result<()> {
        self.set_clock();
        self.require_root().map_err(|refusal| self.refuse(&Actor::User, &refusal))?;
        self.look_at_boards(true);
        let folder = self.team().run().archive().map_or_else(|| self.new_folder(), PathBuf::from);
        let mut transaction = self.ledger.begin();
        transaction.team().set_archive(folder.clone());
        transaction.commit(self.renderers.for_agents())?;

        let log = self.ledger.store().log(self.team().run().log_start(), None, None)?;
        let changes = self.team().review(Selection::Run(None)).ok().filter(|_| self.team().run().started().is_some());
        // A store that is lost or damaged must not keep the run from ending.
        let changed = tree::files(&self.project.checkpoints(), &changes.unwrap_or_default().diffed).unwrap_or_default();
        let (landed, saved) = self.put_away();
        let (branch, landed) = landed.unzip();
        let mut retrospective =
            self.team().retrospective(log.into_iter().map(|(_, entry)| entry).collect(), landed.unwrap_or(changed));
        if let Some(figures) = retrospective.runs.last_mut() {
            figures.branch = branch.clone();
            figures.saved = saved;
        }
        if self.project.checkpoints().exists() {
            let _ = self.open_store().and_then(|store| store.end_run());
        }
        let folder = self.project.root.join(folder);
        files::write(&folder.join("retro.md"), &self.renderer().retro(&retrospective))?;
        if branch.is_some() {
            files::write(&folder.join(PULL_REQUEST), &self.renderer().pull_request(&retrospective))?;
        }
        self.move_board(BoardFile::Whiteboard, &folder.join("WHITEBOARD.md"))?;
        self.move_board(BoardFile::Discussions, &folder.join("DISCUSSIONS.md"))?;

        let log_end = self.ledger.store().log_end();
        let mut transaction = self.ledger.begin();
        transaction.team().close_run(retrospective.runs.last().cloned().unwrap_or_default(), log_end);
        transaction.commit(self.renderers.for_agents())?;
        self.boards = Boards::default();
        Ok(())
    }

    /// If the file is missing, empty or held, its last good copy is written instead.
    /// One that was no board before the run stays where it is, without what the team has added.
    fn move_board(&self, file: BoardFile, to: &Path) -> Result<()> {
        let from = self.project.root.join(self.config().file(file));
        if let Some(own) = self.team().copies().own_text(file) {
            files::write(to, self.team().copies().text(file).unwrap_or_default())?;
            let is_as_last_seen = fs::read_to_string(&from).ok().as_deref() == self.team().copies().text(file);
            let has_additions = is_as_last_seen && Some(own) != self.team().copies().text(file);
            return if has_additions { files::write(&from, own) } else { Ok(()) };
        }
        if from.exists() && !self.boards.is_held(file) {
            fs::rename(&from, to).map_err(|error| Error::io("move", &from, error))?;
        }
        let has_text = to.metadata().is_ok_and(|file| file.len() > 0);
        match self.team().copies().text(file) {
            Some(copy) if !has_text => files::write(to, copy),
            _ => Ok(()),
        }
    }

    /// Such as `team-runs/2027-01-02-add-a-button`.
    fn new_folder(&self) -> PathBuf {
        let run = self.team().run();
        let name = run_name(run.started().unwrap_or(self.team().now().wall), run.goal());
        let mut folders =
            (1..).map(|n| self.config().archive.join(if n == 1 { name.clone() } else { format!("{name}-{n}") }));
        folders.find(|folder| !self.project.root.join(folder).exists()).unwrap_or_default()
    }
}

/// Such as `2027-01-02-add-a-button`.
pub(super) fn run_name(started: Time, goal: Option<&str>) -> String {
    let goal: String = text::fold(goal.unwrap_or_default()).chars().take(40).collect();
    let words = goal.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(text::local_time(started, "%F"), |name, word| name + "-" + word)
}
