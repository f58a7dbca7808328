use super::{
    output::{self, BOLD, DIM, Format, note, plain},
    perform, text_or_stdin,
};
use crate::{
    error::Result,
    link::Link,
    model::{Entry, EntryId, op, op::Subject},
    project::Project,
    view::BoardView,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teamctl board add \"No inline styles\"\n  teamctl board retire 3")]
pub struct Board {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the entries with their numbers (the default)
    #[command(alias = "list")]
    Show,
    /// Post a fact or a constraint
    Add {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Put it in the place of this entry
        #[arg(long, value_name = "N")]
        replaces: Option<EntryId>,
    },
    /// Take an entry off the board
    Retire {
        #[arg(value_name = "N")]
        entry: EntryId,
    },
    /// After git or an old copy has replaced a board file: write back what is in force
    Restore,
    /// After git or an old copy has replaced a board file: take the file as it is
    Accept,
}

impl Board {
    pub fn run(self, project: &Project) -> Result<()> {
        match self.action.unwrap_or(Action::Show) {
            Action::Add { text, replaces } => perform(project, op::BoardAdd { text: text_or_stdin(text)?, replaces }),
            Action::Restore => perform(project, op::BoardRestore {}),
            Action::Accept => perform(project, op::BoardAccept {}),
            Action::Retire { entry } => perform(project, op::BoardRetire { entry }),
            Action::Show => {
                let board: BoardView = Link::open(project)?.read(Subject::Board)?;
                board
                    .problem
                    .iter()
                    .for_each(|problem| note(&format!("note: {problem}; the last good copy is in use")));
                let row = |entry: &Entry| {
                    [(DIM, entry.id.to_string()), (BOLD, entry.line.bracketed_tag()), plain(entry.line.cited("Topic "))]
                };
                self.format.list(
                    &board,
                    if board.sections.is_empty() {
                        "The board is empty."
                    } else {
                        "The board has no entries. Agents are briefed on the whiteboard's other text."
                    },
                    |board| output::table(&board.entries.iter().map(row).collect::<Vec<_>>()),
                );
                Ok(())
            }
        }
    }
}
