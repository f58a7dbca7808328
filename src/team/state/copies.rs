//! The last good text of each board file, and why a file itself cannot be used just now.

use super::table::{Rows, Stored, Table};
use crate::{
    error::Error,
    model::{AgentName, BoardFile, ChangeId},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default)]
pub struct Copies {
    texts: Table<BoardFile, String>,
    /// Of a file that was no board before the run, the text without what the team has added.
    own_texts: Table<BoardFile, String>,
    strays: Table<BoardFile, StrayText>,
    problem: Option<Error>,
}

/// What a file was given while agents' commands were running.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct StrayText {
    pub text: String,
    pub by: Vec<AgentName>,
    pub change: Option<ChangeId>,
}

impl Stored for Copies {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![("copy", &mut self.texts), ("own_text", &mut self.own_texts), ("stray_text", &mut self.strays)]
    }
}

impl Copies {
    /// `None` until the team has seen the file in this run.
    pub fn text(&self, file: BoardFile) -> Option<&str> {
        self.texts.get(&file).map(String::as_str)
    }

    pub fn own_text(&self, file: BoardFile) -> Option<&str> {
        self.own_texts.get(&file).map(String::as_str)
    }

    pub fn set_own_text(&mut self, file: BoardFile, text: &str) {
        self.own_texts.insert(file, text.into());
    }

    pub fn stray(&self, file: BoardFile) -> Option<&StrayText> {
        self.strays.get(&file)
    }

    pub fn set_stray(&mut self, file: BoardFile, stray: Option<StrayText>) {
        match stray {
            Some(stray) => self.strays.insert(file, stray),
            None => drop(self.strays.remove(&file)),
        }
    }

    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    pub fn replace(&mut self, file: BoardFile, text: &str) {
        self.texts.insert(file, text.into());
    }

    pub fn set_problem(&mut self, problem: Option<Error>) {
        self.problem = problem;
    }

    pub fn close_run(&mut self) {
        self.texts.clear();
        self.own_texts.clear();
        self.strays.clear();
        self.problem = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_read_back_from_its_record_and_its_problem_is_not() {
        let (mut copies, mut loaded) = (Copies::default(), Copies::default());
        copies.replace(BoardFile::Whiteboard, "あ\r\n");
        copies.set_problem(Some(Error::team_down()));
        loaded.load(&copies.unstored().unwrap()).unwrap();
        assert_eq!((BoardFile::BOTH.map(|file| loaded.text(file)), loaded.problem()), ([Some("あ\r\n"), None], None));
    }
}
