//! Creating the two files, and keeping the rules and the constraints in step with team.toml.

use super::{read, successor};
use crate::{
    briefing::Renderer,
    config::Config,
    engine::{AttemptError, Engine},
    error::Result,
    files,
    files::Stamp,
    model::{Actor, BoardFile},
};
use std::{path::PathBuf, sync::Arc};

impl Engine {
    /// Writes a file that is absent: from its last good copy if there is one, or else from its template.
    pub(super) fn create(&mut self, file: BoardFile, goal: Option<&str>) -> Result<(), AttemptError> {
        if !self.boards.disk[file as usize].absent {
            return Ok(());
        }
        let has_copy = self.team.saved.copies.has(file);
        let text = if has_copy { self.boards.text(file).into() } else { self.renderer().seed(file, goal) };
        files::make_folder_for(&self.path(file))?;
        self.write(file, &text)?;
        self.boards.set(file, text);
        self.show_boards(&Actor::Teamctl);
        Ok(())
    }

    /// Creates what is missing, and brings the rules and the constraints up to date. Returns the files that changed.
    pub(in crate::engine) fn seed_boards(&mut self, goal: Option<&str>) -> Result<Vec<PathBuf>, AttemptError> {
        let stamps = |engine: &Self| BoardFile::BOTH.map(|file| Stamp::of(&engine.path(file)));
        let before = stamps(self);
        self.boards.disk.iter_mut().for_each(|disk| disk.stamp = None);
        self.look_at_boards(true);
        for file in BoardFile::BOTH {
            self.create(file, goal)?;
            self.boards.disk[file as usize].problem.clone().map_or(Ok(()), Err)?;
        }
        self.team.board_problem = None;
        if let Some(new) = self.boards.whiteboard.with_rules(&self.renderer().rules(goal), self.config().language) {
            self.put_whiteboard(Some(new))?;
        }
        for edit in self.team.constraint_edits() {
            self.edit_boards(&edit, &Actor::Teamctl)?;
        }
        self.finish_decisions()?;
        self.show_boards(&Actor::Teamctl);
        let changed =
            BoardFile::BOTH.into_iter().zip(before).zip(stamps(self)).filter(|((_, before), after)| before != after);
        Ok(changed.map(|((file, _), _)| self.config().file(file).into()).collect())
    }

    /// The files that `seed_boards` would change.
    pub(in crate::engine) fn files_to_seed(&self, config: &Arc<Config>, goal: Option<&str>) -> Result<Vec<PathBuf>> {
        let whiteboard = read(config, BoardFile::Whiteboard)?
            .map(|text| successor(config, &self.boards.whiteboard, text))
            .transpose()?;
        let outdated = whiteboard.is_none_or(|board| {
            let rules = Renderer::for_agents(config.clone()).rules(goal);
            config.constraints != self.team.saved.run.constraints || board.with_rules(&rules, config.language).is_some()
        });
        let files = [
            outdated.then_some(BoardFile::Whiteboard),
            read(config, BoardFile::Discussions)?.is_none().then_some(BoardFile::Discussions),
        ];
        Ok(files.into_iter().flatten().map(|file| config.file(file).into()).collect())
    }
}
