use super::output::{self, BOLD, DIM, Format, paint};
use crate::{
    engine::load_setup,
    error::Result,
    link::Link,
    model::{AgentName, LogEntry, LogKind, LogPosition},
    project::Project,
    store::Store,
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
        let party = self.agent.as_deref().map(|name| party(project, store.as_ref(), name)).transpose()?;
        let read =
            |after, most| store.as_ref().map_or(Ok(Vec::new()), |store| store.log(after, party.as_deref(), most));
        let supervisor = self.follow.then(|| Link::supervisor(project));
        // Even with none to show, the last entry says where the new ones begin.
        let earlier = read(LogPosition::default(), self.lines.map(|lines| lines.max(1)))?;
        let mut seen = earlier.last().map(|(position, _)| *position).unwrap_or_default();
        self.print(if self.lines == Some(0) { &[] } else { &earlier });
        let Some(client) = supervisor.transpose()? else { return Ok(()) };
        // The last update is the end of the connection, and what was logged before it is printed too.
        for _ in client.statuses() {
            let new = read(seen, None)?;
            seen = new.last().map_or(seen, |(position, _)| *position);
            self.print(&new);
        }
        Ok(())
    }

    fn print(&self, entries: &[(LogPosition, LogEntry)]) {
        let entries = entries.iter().map(|(_, entry)| entry);
        match (self.format.json, self.follow) {
            (true, false) => output::json(&entries.collect::<Vec<_>>()),
            (true, true) => entries.for_each(output::json),
            (false, _) => output::data(&entries.map(line).collect::<Vec<_>>().join("\n")),
        }
    }
}

/// The log also has the user, and agents that are gone.
fn party(project: &Project, store: Option<&Store>, name: &str) -> Result<String> {
    let is_logged =
        |store: &Store| store.log(LogPosition::default(), Some(name), Some(1)).is_ok_and(|found| !found.is_empty());
    if store.is_some_and(is_logged) {
        return Ok(name.into());
    }
    let config = load_setup(&project.root)?.config;
    let role = super::agent::role(&config, name)?;
    Ok(config.find_agent(name).map_or(role.name.to_string(), AgentName::to_string))
}

pub fn line(entry: &LogEntry) -> String {
    let words = output::indented(&entry.text, 4);
    let words = if entry.kind == LogKind::State { paint(DIM, &words) } else { words };
    format!("{} {}: {words}", paint(DIM, &text::local_time(entry.at, "%m-%d %T")), paint(BOLD, &entry.parties()))
}
