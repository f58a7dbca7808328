//! What a conversation is spending, from its transcripts.
//!
//! The status line has Claude Code's own total, but is not run behind a dialog or while a subagent works. The
//! transcripts have each request's tokens at once. What they come to stands in until the next status line.

use crate::model::{Spending, Time};
use serde::Deserialize;
use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

/// Dollars for a million input tokens, as Claude Code 2.1.358 counts them for the latest model of each family.
const PRICES: [(&str, f64); 4] = [("haiku", 0.1), ("sonnet", 2.0), ("opus", 4.0), ("fable", 8.0)];
/// For any other model.
const USUAL_PRICE: f64 = 4.0;

pub struct Transcripts {
    main: PathBuf,
    files: BTreeMap<PathBuf, Cursor>,
}

#[derive(Default)]
struct Cursor {
    offset: u64,
    /// An answer has a line for each of its parts, and each repeats the tokens so far.
    last_answer: String,
    counted_usd: f64,
}

#[derive(Deserialize)]
struct Line {
    timestamp: Time,
    message: Answer,
}

#[derive(Deserialize)]
struct Answer {
    id: String,
    model: String,
    usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input_tokens: Option<f64>,
    cache_creation_input_tokens: Option<f64>,
    cache_read_input_tokens: Option<f64>,
    output_tokens: Option<f64>,
}

impl Transcripts {
    /// Follows the conversation whose own transcript is `main`, from now on.
    pub fn follow(main: PathBuf) -> Self {
        let at_end = |path: PathBuf| {
            let offset = path.metadata().map_or(0, |file| file.len());
            (path, Cursor { offset, ..Cursor::default() })
        };
        Self { files: paths(&main).map(at_end).collect(), main }
    }

    pub fn is_of(&self, main: &Path) -> bool {
        self.main == main
    }

    /// The requests that have been written down since the last call.
    pub fn read_on(&mut self) -> Vec<Spending> {
        let mut spent = Vec::new();
        for path in paths(&self.main) {
            let length = path.metadata().map_or(0, |file| file.len());
            let cursor = self.files.entry(path.clone()).or_default();
            if length > cursor.offset {
                let _ = cursor.read_on(&path, &mut spent);
            }
        }
        spent
    }
}

/// The conversation's own transcript, and its subagents'.
fn paths(main: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = ignore::WalkBuilder::new(main.with_extension("").join("subagents")).standard_filters(false).build();
    let subagents = folder.flatten().map(ignore::DirEntry::into_path);
    subagents.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).chain([main.into()])
}

impl Cursor {
    fn read_on(&mut self, path: &Path, spent: &mut Vec<Spending>) -> std::io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        file.seek(SeekFrom::Start(self.offset))?;
        loop {
            let mut line = Vec::new();
            file.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                return Ok(());
            }
            self.offset += line.len() as u64;
            let Ok(Line { timestamp, message }) = serde_json::from_slice(&line) else { continue };
            let (usd, is_new) = (message.usd(), message.id != self.last_answer);
            spent.push(Spending { at: timestamp, usd: (usd - if is_new { 0.0 } else { self.counted_usd }).max(0.0) });
            self.counted_usd = usd;
            self.last_answer = message.id;
        }
    }
}

impl Answer {
    fn usd(&self) -> f64 {
        let price =
            PRICES.iter().find(|(family, _)| self.model.contains(family)).map_or(USUAL_PRICE, |(_, price)| *price);
        let Tokens { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = self.usage;
        let weighted = [
            (input_tokens, 1.0),
            (cache_creation_input_tokens, 1.25),
            (cache_read_input_tokens, 0.1),
            (output_tokens, 5.0),
        ];
        weighted.iter().map(|(tokens, weight)| tokens.unwrap_or_default() * weight).sum::<f64>() * price / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_request_is_counted_once_and_only_when_its_line_is_whole() {
        let line = |id: &str, output: u32| {
            let message = json!({"id": id, "model": "claude-sonnet-5", "usage": {"input_tokens": 1_000_000, "output_tokens": output}});
            json!({"timestamp": "2027-01-01T00:00:00Z", "message": message}).to_string()
        };
        let folder = tempfile::tempdir().unwrap();
        let (main, subagent) = (folder.path().join("c.jsonl"), folder.path().join("c/subagents/a.jsonl"));
        crate::files::write(&main, &(line("old", 0) + "\n")).unwrap();
        let mut transcripts = Transcripts::follow(main);
        let mut written = [line("a", 0), "{}".into(), line("a", 100_000), line("b", 0)].join("\n");
        for expected in [3.0, 2.0, 0.0] {
            crate::files::write(&subagent, &written).unwrap();
            assert_eq!(transcripts.read_on().iter().map(|spending| spending.usd).sum::<f64>(), expected);
            written += "\n";
        }
    }
}
