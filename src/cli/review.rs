//! The verbs that show and take back the team's work.

use super::output::{self, BOLD, DIM, Format, header, note, paint, plain};
use crate::{
    error::Result,
    link::review,
    model::{Change, ChangeId, RunId, Selection, TaskId, op},
    project::Project,
    text,
    tree::FilePatch,
    view::Review,
};
use anstream::stream::IsTerminal;
use clap::builder::styling::{AnsiColor, Style};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Changes {
    /// Of this earlier run
    #[arg(long, value_name = "N")]
    run: Option<RunId>,
    #[command(flatten)]
    format: Format,
}

impl Changes {
    pub fn run(self, project: &Project) -> Result<()> {
        let review = review::of(project, Selection::Run(self.run))?;
        let changes = &review.changes;
        if self.format.json {
            output::json(&changes.iter().map(|change| as_json(project, &review, change)).collect::<Result<Vec<_>>>()?);
        } else if changes.is_empty() {
            note("No file has changed in this run.");
        } else {
            let rows: Vec<_> = [header(["CHANGE", "TIME", "BY", "TASK", "FILES"])]
                .into_iter()
                .chain(review.listed().map(row))
                .collect();
            output::data(&output::table(&rows));
        }
        Ok(())
    }
}

fn row(change: &Change) -> [(Style, String); 5] {
    let style = match change.undone_by {
        Some(_) => DIM,
        None if change.blame.is_stray() => AnsiColor::Yellow.on_default(),
        None => Style::new(),
    };
    [
        (BOLD, change.id.to_string()),
        (DIM, text::local_time(change.at, "%m-%d %T")),
        plain(change.author()),
        plain(change.task.map_or("-".into(), |task| task.to_string())),
        (style, change.words()),
    ]
}

fn as_json(project: &Project, review: &Review, change: &Change) -> Result<Value> {
    let files = review::files_of(project, review, change)?;
    Ok(json!({
        "id": change.id,
        "at": change.at,
        "by": change.blame.by,
        "task": change.task,
        "files": files.iter().map(|file| &file.path).collect::<Vec<_>>(),
        "stray": change.blame.is_stray(),
        "undoes": change.blame.undoes,
        "undone_by": change.undone_by,
        "not_kept": change.unkept,
        "commit": change.commit,
    }))
}

// Which changes a verb is about. As a doc comment, clap would take this for the verb's description.
#[derive(clap::Args)]
#[group(id = "which", multiple = false)]
struct Which {
    /// One change, as `teamctl changes` numbers them
    #[arg(long, value_name = "N")]
    change: Option<ChangeId>,
    /// What one task has changed
    #[arg(long, value_name = "N")]
    task: Option<TaskId>,
    /// All the team's work in this run, or else in the last, or in run N
    #[arg(long, value_name = "N")]
    run: Option<Option<RunId>>,
}

impl Which {
    fn selection(&self) -> Selection {
        self.change
            .map(Selection::Change)
            .or(self.task.map(Selection::Task))
            .unwrap_or(Selection::Run(self.run.flatten()))
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teamctl diff\n  teamctl diff --task 2 --stat\n  teamctl diff > work.patch")]
pub struct Diff {
    #[command(flatten)]
    which: Which,
    /// Only each file's name, and how many lines it has gained and lost
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub fn run(self, project: &Project) -> Result<()> {
        let review = review::of(project, self.which.selection())?;
        let patches = review::patches(project, &review)?;
        if review.is_whole_branch
            && review.changes.iter().any(|change| change.is_standing_work() && change.commit.is_none())
        {
            note("note: this is what has landed. `teamctl diff --task N` shows a task that is still being worked on.");
        }
        if patches.is_empty() {
            note("There is no difference. `teamctl changes` lists what has happened to the files.");
        } else if self.stat {
            output::data(&stat(&patches));
        } else if std::io::stdout().is_terminal() {
            output::paged(&output::diff(&patches.iter().map(FilePatch::readable).collect::<String>()));
        } else {
            output::bytes(&patches.iter().flat_map(|patch| patch.text.iter().copied()).collect::<Vec<_>>());
            for patch in patches.iter().filter(|patch| patch.text.is_empty()) {
                note(&format!("note: {}", patch.readable().trim_end()));
            }
        }
        Ok(())
    }
}

pub fn stat(patches: &[FilePatch]) -> String {
    let counts = |(added, removed)| {
        [(AnsiColor::Green.on_default(), format!("+{added}")), (AnsiColor::Red.on_default(), format!("-{removed}"))]
    };
    let row = |patch: &FilePatch| {
        let unknown = if patch.text.is_empty() { "large" } else { "binary" };
        let [added, removed] = patch.lines.map_or([(DIM, unknown.into()), plain("")], counts);
        [added, removed, plain(patch.name())]
    };
    let total =
        patches.iter().filter_map(|patch| patch.lines).fold((0, 0), |sum, lines| (sum.0 + lines.0, sum.1 + lines.1));
    let [added, removed] = counts(total).map(|(style, text)| paint(style, &text));
    let table = output::table(&patches.iter().map(row).collect::<Vec<_>>());
    format!("{table}\n{}, {added} {removed}", text::count(patches.len(), "file"))
}

#[derive(clap::Args)]
#[command(
    mut_group("which", |group| group.required(true)),
    after_help = "Later edits are kept. If one is in the way, nothing is changed. An undo is a change too, and can be undone.\n\n\
        Examples:\n  teamctl undo --change 7\n  teamctl undo --run --dry-run"
)]
pub struct Undo {
    #[command(flatten)]
    which: Which,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Undo {
    pub fn run(self, project: &Project) -> Result<()> {
        super::perform(project, op::Undo { what: self.which.selection(), dry_run: self.dry_run })
    }
}
