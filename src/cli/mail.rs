//! Messages to and from the user.

use super::output::{self, BOLD, DIM, Format, note, paint};
use crate::{
    error::{Error, Result},
    link::Link,
    model::op,
    project::Project,
    protocol::Request,
    text,
    view::{Done, MessageView},
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl send fe \"Use the existing Button\"\n  git diff | teamctl send qa - --wait"
)]
pub struct Send {
    /// A role's key or title, `lead`, `all` or `user`
    agent: String,
    /// The message; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Return when the agent has received it
    #[arg(long)]
    wait: bool,
    /// Wake nobody: it comes with the agent's next request
    #[arg(long)]
    fyi: bool,
}

impl Send {
    pub fn run(self, project: &Project) -> Result<()> {
        let op = op::Send { to: self.agent, text: super::text_or_stdin(self.text)?, fyi: self.fyi };
        let mut link = if self.wait { Link::Supervisor(Link::supervisor(project)?) } else { Link::open(project)? };
        let done: Done = link.ask(op)?;
        note(&done.text);
        output::told(&done);
        if let (true, Link::Supervisor(client)) = (self.wait, &mut link) {
            let kept = |error| Error { hint: "the message is stored, and arrives after `teamctl up`".into(), ..error };
            client.ask(&Request::Receipts(done.sent)).map_err(kept)?;
            note("Received.");
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Inbox {
    /// Also print the last 20 that you have read
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

impl Inbox {
    pub fn run(self, project: &Project) -> Result<()> {
        let letters: Vec<MessageView> = Link::open(project)?.ask(op::Inbox { all: self.all })?;
        let letter = |letter: &MessageView| {
            let (from, at) = (paint(BOLD, letter.from.as_str()), paint(DIM, &text::local_time(letter.at, "%F %T")));
            format!("{from} {at}\n  {}", output::indented(&letter.text, 2))
        };
        let nothing = "No new messages. `teamctl inbox --all` shows earlier ones.";
        self.format.list(&letters, nothing, |letters| letters.iter().map(letter).collect::<Vec<_>>().join("\n\n"));
        Ok(())
    }
}
