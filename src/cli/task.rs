use super::{
    output::{self, BOLD, DIM, Format, plain},
    perform,
    review::stat,
    text_or_stdin,
};
use crate::{
    error::Result,
    link::{Link, review},
    model::{
        Check, CommitId, Selection, Task, TaskId, op,
        op::{Op, Subject},
    },
    project::Project,
    text,
    view::Review,
};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teamctl task assign qa \"Test the button\" --after 1\n  teamctl task reopen 1 \"The icon is missing\""
)]
pub struct Tasks {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the tasks (the default)
    List,
    /// Show a task's author, corrections, reports, files and checks
    Show {
        #[arg(value_name = "N")]
        task: TaskId,
    },
    /// Give an agent a task, which stays in its briefing until it is done
    Assign {
        agent: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Start it only when these tasks are done
        #[arg(long, value_name = "N", value_delimiter = ',')]
        after: Vec<TaskId>,
    },
    /// Mark a task done
    Done {
        #[arg(value_name = "N")]
        task: TaskId,
        /// What came of it
        summary: Option<String>,
    },
    /// Add a correction to a task, and open it again if it was done
    Reopen {
        #[arg(value_name = "N")]
        task: TaskId,
        #[arg(allow_hyphen_values = true)]
        reason: String,
    },
    /// Drop a task
    Cancel {
        #[arg(value_name = "N")]
        task: TaskId,
    },
}

impl Tasks {
    pub fn run(self, project: &Project) -> Result<()> {
        let op: Op = match self.action.unwrap_or(Action::List) {
            Action::Assign { agent, text, after } => {
                op::TaskAssign { to: agent, text: text_or_stdin(text)?, after: Some(after) }.into()
            }
            Action::Done { task, summary } => {
                op::TaskDone { task, summary: summary.unwrap_or_default(), red: false }.into()
            }
            Action::Reopen { task, reason } => op::TaskReopen { task, reason: text_or_stdin(reason)? }.into(),
            Action::Cancel { task } => op::TaskCancel { task }.into(),
            Action::Show { task } => return show(project, task, self.format),
            Action::List => {
                let tasks: Vec<Task> = Link::open(project)?.read(Subject::Tasks)?;
                let row = |task: &Task| {
                    [
                        (DIM, task.id.to_string()),
                        (BOLD, task.owner.to_string()),
                        plain(task.standing()),
                        plain(task.story()),
                    ]
                };
                let json: Vec<_> = tasks.iter().map(as_json).collect();
                self.format
                    .list(&json, "There are no tasks.", |_| output::table(&tasks.iter().map(row).collect::<Vec<_>>()));
                return Ok(());
            }
        };
        perform(project, op)
    }
}

fn show(project: &Project, id: TaskId, format: Format) -> Result<()> {
    let review = review::of(project, Selection::Task(id))?;
    let patches = review::patches(project, &review)?;
    let Review { task: Some(task), changes, diffed, commits, checks, .. } = review else { return Ok(()) };
    let mut json = as_json(&task);
    json["files"] = patches.iter().map(|patch| patch.file.path.as_str()).collect();
    json["changes"] = json!(changes.iter().map(|change| change.id).collect::<Vec<_>>());
    json["checks"] = json!(checks);
    json["commits"] = json!(commits);
    format.show(&json, |_| {
        let heading = |words: &str| output::paint(BOLD, words);
        let section = |title: &str, body: &str| format!("\n\n{}\n  {}", heading(title), body.replace('\n', "\n  "));
        let mut shown = heading(&format!("Task {id} for {}, {}", task.owner, task.standing()));
        shown += &format!("\n  {}", output::indented(&task.story(), 2));
        shown += &section("Files", &if patches.is_empty() { "None.".into() } else { stat(&patches) });
        if !commits.is_empty() {
            shown += &format!("\n  Landed as {}", text::join(commits.iter().map(CommitId::short)));
        }
        let undone: Vec<_> = changes
            .iter()
            .filter(|change| change.undone_by.is_some() && (diffed.contains(&change.id) || change.commit.is_some()))
            .collect();
        if !undone.is_empty() {
            shown += &format!("\n  Undone since: change {}", text::join(undone.iter().map(|change| change.id)));
        }
        let checks: Vec<_> = checks.iter().map(Check::story).collect();
        shown + &section("Verify", &if checks.is_empty() { "Not run for this task.".into() } else { checks.join("\n") })
    });
    Ok(())
}

/// The task, and beside its history the two parts of it that a script most often wants.
fn as_json(task: &Task) -> Value {
    let mut json = json!(task);
    json["corrections"] = task.corrections().map(|note| note.text.as_str()).collect();
    json["summary"] = json!(task.result().map(|note| &note.text));
    json
}
