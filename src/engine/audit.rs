//! What `check` finds in the two files. It changes neither.

use super::{
    boards::{read, successor},
    stored,
};
use crate::{
    board::{Discussions, Whiteboard},
    config::Config,
    error::{Error, Place},
    model::BoardFile,
    project::Project,
    team::Copies,
};

/// The errors, and what is only worth mentioning.
pub fn audit_boards(project: &Project, config: &Config) -> (Vec<Error>, Vec<String>) {
    let mut errors = Vec::new();
    let mut notes = Vec::new();
    let [board, topics] = BoardFile::BOTH.map(|file| read(config, file));
    errors.extend([&board, &topics].into_iter().filter_map(|text| text.clone().err()));
    let [board, topics] = [board, topics].map(|text| text.ok().flatten().unwrap_or_default());
    let last_good = Whiteboard::parse(stored::<Copies>(project).text(BoardFile::Whiteboard).unwrap_or_default().into());
    let board = successor(config, &last_good, board);
    errors.extend(board.as_ref().err().cloned());
    let board = board.unwrap_or(last_good);
    let topics = Discussions::parse(topics);
    let (board_name, topics_name) = (config.whiteboard.display(), config.discussions.display());
    if let Some(heading) = board.decisions_section() {
        let hint = format!(
            "nothing keeps it up to date: record each decision in {topics_name}, or move its line to the board"
        );
        errors.push(Error::new("the whiteboard has a decisions section", hint).at(Place::new(
            &board_name,
            &board.text,
            heading,
        )));
    }
    notes.extend(
        board.unread().map(|(at, why)| format!("{board_name}:{}: {why}", Place::new("", &board.text, at..at).line)),
    );
    let lines = board.decisions();
    for (topic, decision, marked) in topics.decided() {
        let line = lines.get(&topic.id).copied();
        let superseded = line != topic.decision() && topic.decisions().any(|earlier| Some(earlier) == line);
        let cause = format!("the decision on topic {} is not on the board", topic.id);
        let hint = match (line, marked) {
            (None, true) => {
                notes.push(format!(
                    "{cause}. It has the mark, so it counts as retired; remove the mark to have it posted"
                ));
                continue;
            }
            (Some(_), _) if superseded => {
                "the board has an earlier one; `teamctl board` puts that right, as does any other operation"
            }
            (None, false) => "`teamctl board` posts it, as does any other operation",
            (Some(_), _) => {
                let differs = format!(
                    "the board words the decision on topic {} differently from {topics_name}; agents follow the board",
                    topic.id
                );
                notes.extend((line != topic.decision()).then_some(differs));
                continue;
            }
        };
        errors.push(Error::new(cause, hint).at(Place::new(&topics_name, &topics.text, decision)));
    }
    notes.extend(
        topics.repeats.iter().map(|(id, _)| format!("{topics_name} has a second topic {id}; the two are read as one")),
    );
    (errors, notes)
}
