//! Telling a whiteboard that was saved from an old copy, as by an editor that had it open, from one that was edited.
//!
//! The file has no version in it, so this goes by what it has and lacks. A save that only deletes lines, or only
//! rewords one, is not taken for an old copy.

use crate::model::{BoardLine, Entry, Revision, Topic, TopicId};

/// Two texts that are more alike than this may be one entry, reworded.
const REWORDING: f64 = 0.3;

/// What an old copy has undone.
#[derive(Debug, PartialEq)]
pub struct OldCopy {
    /// Entries that came after the copy was made.
    pub missing: Vec<BoardLine>,
    /// Lines that have been retired or revised since.
    pub returned: Vec<BoardLine>,
}

/// How a file differs from the board.
pub struct Difference<'a> {
    /// The newest entry that it still has came with this revision.
    pub newest_kept: Option<Revision>,
    pub gone: Vec<&'a Entry>,
    /// Each line that is not on the board, with the revision that brought it if it once was.
    pub come: Vec<(&'a BoardLine, Option<Revision>)>,
}

impl Difference<'_> {
    /// `topic` gives a topic as the discussions have it now. They decide which of its decisions is in force.
    /// `reworked` is the file's text, if what it has besides entries has changed too.
    pub fn as_old_copy<'t>(
        &self,
        reworked: Option<&str>,
        topic: impl Fn(TopicId) -> Option<&'t Topic>,
    ) -> Option<OldCopy> {
        let is_in_force =
            |line: &BoardLine| line.topic.and_then(&topic).and_then(Topic::decision) == Some(line.first_line());
        let is_superseded = |line: &BoardLine| {
            !is_in_force(line)
                && line
                    .topic
                    .and_then(&topic)
                    .is_some_and(|topic| topic.decisions().any(|old| old == line.first_line()))
        };
        let (returned, added): (Vec<_>, Vec<_>) =
            self.come.iter().partition(|(line, since)| is_superseded(line) || (since.is_some() && !is_in_force(line)));
        let copied_at = returned.iter().map(|(_, since)| *since).max().flatten().max(self.newest_kept);
        let has_line_for = |lines: &[(&BoardLine, _)], id| lines.iter().any(|(line, _)| line.topic == Some(id));
        let is_missing = |entry: &&&Entry| match entry.line.topic {
            Some(id) if has_line_for(&added, id) || topic(id).and_then(Topic::decision).is_none() => false,
            Some(id) if has_line_for(&returned, id) => true,
            _ => Some(entry.revision) > copied_at,
        };
        let is_put_aside = |entry: &Entry| reworked.is_some_and(|text| text.contains(entry.line.first_line()));
        let missing: Vec<_> = self.gone.iter().filter(is_missing).filter(|entry| !is_put_aside(entry)).collect();
        let lacks_decision = missing.iter().any(|entry| entry.line.topic.is_some());

        // Someone has added to a file that lacks all that is newer than some revision, and nothing else.
        let was_cut_off = !missing.is_empty() && missing.len() == self.gone.len() && !added.is_empty();
        let is_unlike = |entry: &Entry, line: &BoardLine| {
            entry.line.tag != line.tag && strsim::sorensen_dice(&entry.line.text, &line.text) < REWORDING
        };
        let is_not_replaced = |entry: &&&Entry| !entry.by_user && added.iter().all(|(line, _)| is_unlike(entry, line));
        let is_no_edit = self.newest_kept.is_some() && missing.iter().all(is_not_replaced);
        let returns_superseded_decision = returned.iter().any(|(line, _)| is_superseded(line));
        let adds_to_truncated_board = was_cut_off && is_no_edit;
        let reworks_text_without_decision = lacks_decision && reworked.is_some();
        let adds_while_undoing = !added.is_empty() && (lacks_decision || !returned.is_empty());
        let is_old = returns_superseded_decision
            || adds_to_truncated_board
            || reworks_text_without_decision
            || adds_while_undoing;
        let is_reworded = |entry: &Entry| {
            entry.line.topic.is_none()
                && added.iter().any(|(line, _)| strsim::sorensen_dice(&entry.line.text, &line.text) >= 2.0 * REWORDING)
        };
        is_old.then(|| OldCopy {
            missing: missing.iter().filter(|entry| !is_reworded(entry)).map(|entry| entry.line.clone()).collect(),
            returned: returned.iter().map(|(line, _)| (*line).clone()).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::entries::Entries, *};
    use crate::{model::Remark, text};

    /// A capital letter begins a decision on topic 1, and `+` an entry of the user's.
    fn line(text: &str) -> BoardLine {
        let tag = if text.starts_with('+') { "User" } else { "PM" };
        BoardLine {
            tag: tag.into(),
            text: text.into(),
            topic: text.starts_with(char::is_uppercase).then_some(TopicId(1)),
        }
    }

    /// What is put back and what is taken out, when `file` is saved after the board has had each of `history`.
    /// A space at its end stands for a change to its prose.
    fn repair(history: &[&str], file: &str) -> Option<[String; 2]> {
        let lines = |board: &str| board.split_whitespace().map(line).collect::<Vec<_>>();
        let (mut entries, mut topic) = (Entries::default(), Topic::default());
        for board in history {
            let changes = entries.update(lines(board).iter(), |_| false).unwrap();
            let decisions = changes.added.into_iter().filter(|line| line.topic.is_some());
            topic.remarks.extend(decisions.map(|line| Remark::Decision {
                text: line.text,
                reason: String::new(),
                revised: false,
            }));
        }
        let old = entries
            .difference(lines(file).iter())
            .as_old_copy(Some(file).filter(|_| file.ends_with(' ')), |_| Some(&topic))?;
        Some([old.missing, old.returned].map(|lines| text::join(lines.iter().map(|line| &line.text))))
    }

    #[test]
    fn an_old_copy_is_known_by_what_it_brings_back_or_cuts_off() {
        let cases: [(&[&str], &str, [&str; 2]); 9] = [
            (&["Sqlite", "Postgres"], "Sqlite +mine", ["Postgres", "Sqlite"]),
            (&["Sqlite", "Postgres"], "Sqlite", ["Postgres", "Sqlite"]),
            (&["a Sqlite", "a Sqlite b", "Postgres b"], "a Sqlite +mine", ["b, Postgres", "a, Sqlite"]),
            (&["a", "a Sqlite"], "a +mine", ["Sqlite", ""]),
            (&["a", "a Redis c"], "a ", ["Redis, c", ""]),
            (&["a tabs", "a tabs Redis"], "a tabs!", ["Redis", ""]),
            (&["a b", "a"], "a b +mine", ["", "b"]),
            (&["a", "b"], "a +mine", ["b", "a"]),
            (&["a", "a later"], "a +mine", ["later", ""]),
        ];
        for (history, file, expected) in cases {
            assert_eq!(repair(history, file), Some(expected.map(String::from)), "{history:?}, then {file}");
        }
    }

    #[test]
    fn an_edit_is_not() {
        let cases: [(&[&str], &str); 7] = [
            (&["a", "a b"], "a"),
            (&["a", "a Sqlite"], "a"),
            (&["a", "a b"], "a reworded"),
            (&["a", "a Sqlite"], "a Reworded +mine"),
            (&["a", "a b"], "b +mine"),
            (&["a", "a b"], "+mine"),
            (&["a b", "b"], "b a"),
        ];
        for (history, file) in cases {
            assert_eq!(repair(history, file), None, "{history:?}, then {file}");
        }
    }
}
