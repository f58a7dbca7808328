use super::{
    output::{self, BOLD, DIM, Format, paint, plain},
    perform, text_or_stdin,
};
use crate::{
    error::Result,
    link::Link,
    model::{Remark, Topic, TopicId, op, op::Subject},
    project::Project,
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl topic open \"Where does the badge go?\" --ask designer,uiux\n  teamctl topic decide 1 \"Bottom right\" --reason \"Top right collides\""
)]
pub struct Topics {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the topics (the default)
    List,
    /// Show a topic's opinions and decisions
    Show {
        #[arg(value_name = "N")]
        topic: TopicId,
    },
    /// Open a topic; with nobody to ask, it goes to the lead
    Open {
        #[arg(allow_hyphen_values = true)]
        question: String,
        /// Wake these agents for their opinions
        #[arg(long, value_name = "AGENTS", value_delimiter = ',')]
        ask: Vec<String>,
        /// Ask the roles of this connection
        #[arg(long, value_name = "AREA")]
        connection: Option<String>,
    },
    /// Add your opinion
    Say {
        #[arg(value_name = "N")]
        topic: TopicId,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Record a decision, post it and announce it; deciding again revises it
    Decide {
        #[arg(value_name = "N")]
        topic: TopicId,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Why
        #[arg(long, value_name = "R", allow_hyphen_values = true)]
        reason: String,
    },
}

impl Topics {
    pub fn run(self, project: &Project) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::Open { question, ask, connection } => {
                return perform(
                    project,
                    op::TopicOpen { question: text_or_stdin(question)?, ask: Some(ask), connection },
                );
            }
            Action::Say { topic, text } => return perform(project, op::TopicSay { topic, text: text_or_stdin(text)? }),
            Action::Decide { topic, text, reason } => {
                return perform(
                    project,
                    op::TopicDecide { topic: Some(topic), question: None, decision: text_or_stdin(text)?, reason },
                );
            }
            Action::Show { topic } => self
                .format
                .show(&Link::open(project)?.ask(op::Read { what: Subject::Topic, id: Some(topic.0) })?, history),
            Action::List => {
                let topics: Vec<Topic> = Link::open(project)?.read(Subject::Topics)?;
                let row = |topic: &Topic| {
                    let decision = topic.decision().map(|decision| format!("\n→ {decision}")).unwrap_or_default();
                    [
                        (DIM, topic.id.to_string()),
                        (BOLD, topic.standing()),
                        plain(format!("{}{decision}", topic.question)),
                    ]
                };
                self.format.list(&topics, "There are no topics.", |topics| {
                    output::table(&topics.iter().map(row).collect::<Vec<_>>())
                });
            }
        }
        Ok(())
    }
}

fn history(topic: &Topic) -> String {
    let heading = format!("{} ({})", paint(BOLD, &format!("Topic {}: {}", topic.id, topic.question)), topic.standing());
    let remarks = topic
        .remarks
        .iter()
        .map(Remark::parts)
        .map(|(label, text)| format!("\n  {} {}", paint(BOLD, &label), output::indented(&text, 4)));
    [heading].into_iter().chain(remarks).collect()
}
