//! Creating the two files, and keeping the rules and the constraints in step with team.toml.

use super::{BoardEditor, Boards, read, successor};
use crate::{
    config::Config,
    engine::journal::AttemptError,
    error::Result,
    files::{self, Stamp},
    model::{Actor, BoardFile},
    team::Team,
};
use std::path::PathBuf;

impl BoardEditor<'_> {
    /// Writes a file that is absent: from its last good copy if there is one, or else from its template.
    pub(super) fn create(&mut self, file: BoardFile, goal: Option<&str>) -> Result<(), AttemptError> {
        if !self.boards.disk(file).absent {
            return Ok(());
        }
        let text = self
            .team
            .copies()
            .text(file)
            .filter(|copy| !copy.is_empty())
            .map_or_else(|| self.renderer.seed(file, goal), String::from);
        files::make_folder_for(&self.path(file))?;
        self.write(file, &text)?;
        self.boards.accept(self.team.config(), file, text)?;
        self.show_team(&Actor::Teamctl);
        Ok(())
    }

    /// Creates what is missing, and brings the rules and the constraints up to date. Returns the files that changed.
    pub fn seed(&mut self, goal: Option<&str>) -> Result<Vec<PathBuf>, AttemptError> {
        let before = BoardFile::BOTH.map(|file| (file, Stamp::of(&self.path(file))));
        // team.toml may name other files now.
        self.boards.disk = Default::default();
        self.look(true);
        for file in BoardFile::BOTH {
            self.create(file, goal)?;
            self.require_usable(file)?;
        }
        self.team.set_board_problem(None);
        let with_rules = self.boards.whiteboard.with_rules(&self.renderer.rules(goal), self.team.config().language);
        if with_rules.is_some() {
            self.put_whiteboard(with_rules)?;
        }
        let edits = self.team.adopt_constraints();
        for edit in edits {
            self.apply(&edit, &Actor::Teamctl)?;
        }
        self.finish_decisions()?;
        self.show_team(&Actor::Teamctl);
        let changed = before.into_iter().filter(|(file, stamp)| Stamp::of(&self.path(*file)) != *stamp);
        Ok(changed.map(|(file, _)| self.team.config().file(file).into()).collect())
    }
}

impl Boards {
    /// The files that [`BoardEditor::seed`] would change, if `team` took on `config` and these were its rules.
    pub fn files_to_seed(&self, config: &Config, team: &Team, rules: &str) -> Result<Vec<PathBuf>> {
        let whiteboard =
            read(config, BoardFile::Whiteboard)?.map(|text| successor(config, &self.whiteboard, text)).transpose()?;
        let is_outdated = whiteboard.is_none_or(|board| {
            config.constraints != team.run().constraints() || board.with_rules(rules, config.language).is_some()
        });
        let is_missing = read(config, BoardFile::Discussions)?.is_none();
        let files = [is_outdated.then_some(BoardFile::Whiteboard), is_missing.then_some(BoardFile::Discussions)];
        Ok(files.into_iter().flatten().map(|file| config.file(file).into()).collect())
    }
}
