use super::{
    output,
    output::{BOLD, Format, paint},
    perform,
};
use crate::{
    error::Result,
    link::Link,
    model::{LessonId, op},
    project::Project,
    view::LessonView,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teamctl lessons\n  teamctl lessons apply 1 3")]
pub struct Lessons {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write lessons into CLAUDE.md, team.toml or their role's file
    Apply {
        #[arg(value_name = "N", required = true, value_delimiter = ',')]
        lessons: Vec<LessonId>,
    },
    /// Discard lessons
    Drop {
        #[arg(value_name = "N", required = true, value_delimiter = ',')]
        lessons: Vec<LessonId>,
    },
}

impl Lessons {
    pub fn run(self, project: &Project) -> Result<()> {
        match self.action {
            Some(Action::Apply { lessons }) => {
                lessons.into_iter().try_for_each(|lesson| perform(project, op::LessonApply { lesson }))
            }
            Some(Action::Drop { lessons }) => {
                lessons.into_iter().try_for_each(|lesson| perform(project, op::LessonDrop { lesson }))
            }
            None => {
                let lessons: Vec<LessonView> = Link::open(project)?.ask(op::Lessons {})?;
                let all = |lessons: &Vec<_>| lessons.iter().map(describe).collect::<Vec<_>>().join("\n\n");
                self.format.list(
                    &lessons,
                    "No lesson is waiting. The lead proposes them during `teamctl finish`.",
                    all,
                );
                Ok(())
            }
        }
    }
}

fn describe(lesson: &LessonView) -> String {
    let body = match &lesson.problem {
        Some(problem) => format!("\nIt cannot be applied: {problem}"),
        None if lesson.diff.is_empty() => "\nIts file has it already.".into(),
        None => format!("\n{}", output::diff(&lesson.diff)),
    };
    format!("{} {}{body}", paint(BOLD, &format!("Lesson {} ({}):", lesson.id, lesson.scope)), lesson.text)
}
