use super::output::{self, BOLD, DIM, Format, paint};
use crate::{
    engine::{Link, Setup},
    error::Result,
    model::{LogEntry, LogKind},
    project::Project,
    store::{Position, Store},
    text,
};

#[derive(clap::Args)]
pub struct Log {
    /// Only what is from or to this agent
    agent: Option<String>,
    /// Keep printing until the team stops
    #[arg(short, long)]
    follow: bool,
    /// Begin with only the last N entries
    #[arg(short = 'n', long, value_name = "N")]
    lines: Option<u32>,
    #[command(flatten)]
    format: Format,
}

impl Log {
    pub fn run(self, project: &Project) -> Result<()> {
        let store = Store::reader(&project.database())?;
        let party = match &self.agent {
            // The log also has the user, and roles that are gone.
            Some(name)
                if store
                    .as_ref()
                    .is_some_and(|store| store.log(0, Some(name), Some(1)).is_ok_and(|found| !found.is_empty())) =>
            {
                Some(name.clone())
            }
            Some(name) => Some(super::agent::role(&Setup::load(project)?.config, name)?.name.to_string()),
            None => None,
        };
        let changes = self.follow.then(|| Link::supervisor(project));
        let mut seen: Option<Position> = None;
        let mut print_new = || -> Result<()> {
            let most = self.lines.filter(|_| seen.is_none()).map(|lines| lines.max(1));
            let entries = store.as_ref().map(|store| store.log(seen.unwrap_or_default(), party.as_deref(), most));
            let (positions, mut entries): (Vec<_>, Vec<_>) =
                entries.transpose()?.unwrap_or_default().into_iter().unzip();
            if seen.is_none() && self.lines == Some(0) {
                entries.clear();
            }
            seen = positions.last().copied().or(seen).or(Some(0));
            match (self.format.json, self.follow) {
                (true, false) => output::json(&entries),
                (true, true) => entries.iter().for_each(output::json),
                (false, _) => output::data(&entries.iter().map(line).collect::<Vec<_>>().join("\n")),
            }
            Ok(())
        };
        print_new()?;
        // The last change is the end of the connection, and what was logged before it is printed too.
        changes.transpose()?.into_iter().flat_map(|client| client.watch()).try_for_each(|_| print_new())
    }
}

pub fn line(entry: &LogEntry) -> String {
    let words = output::indented(&entry.text, 4);
    let words = if entry.kind == LogKind::State { paint(DIM, &words) } else { words };
    format!("{} {}: {words}", paint(DIM, &text::local_time(entry.at, "%m-%d %T")), paint(BOLD, &entry.parties()))
}
