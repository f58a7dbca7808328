use super::output::{self, note};
use crate::{
    engine::PULL_REQUEST,
    error::{Error, Result},
    link::Link,
    model::{AgentState, Figures, op, op::Subject},
    project::Project,
    text,
    text::quoted,
    view::{Done, LessonView, Status},
};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Finish {
    /// Finish though tasks are open or topics undecided
    #[arg(long)]
    force: bool,
    /// Archive at once, with no retrospective and no lessons
    #[arg(long)]
    no_retro: bool,
    /// Wait this long for the agents' answers and the lead's lessons
    #[arg(long, value_name = "T", default_value = "5m", value_parser = super::wait::duration)]
    timeout: Duration,
}

impl Finish {
    pub fn run(self, project: &Project) -> Result<()> {
        let figures =
            finish(project, op::Finish { force: self.force, timeout: self.timeout, no_retro: self.no_retro })?;
        output::data(&project.root.join(&figures.archive).join("retro.md").display().to_string());
        note("The run is finished, and its boards are beside retro.md. The next `teamctl up` starts a new one.");
        announce_branch(project, &figures);
        if figures.unread > 0 {
            note(&format!("retro.md has {} that you had not read.", text::count(figures.unread, "message")));
        }
        let lessons: Vec<LessonView> = Link::open(project)?.ask(op::Lessons {})?;
        if !lessons.is_empty() {
            note(&format!("{} to review: teamctl lessons", text::count(lessons.len(), "lesson")));
        }
        Ok(())
    }
}

/// Returns once the run is archived.
pub fn finish(project: &Project, asked: op::Finish) -> Result<Figures> {
    let mut link = Link::open(project)?;
    let before: Status = link.read(Subject::Team)?;
    link.ask::<Done>(asked)?;
    if let Link::Supervisor(client) = link {
        note("Finishing the run. It goes on if you press Ctrl-C.");
        let spinner = output::spinner("");
        let mut shown = Vec::new();
        for status in client.statuses().flatten() {
            let blocked = status.agents.iter().filter(|agent| agent.state == AgentState::Blocked);
            let lines = blocked
                .map(|agent| format!("{0} needs you: teamctl attach {0}", agent.name))
                .chain(status.finishing.clone());
            let lines: Vec<_> = lines.collect();
            lines.iter().filter(|line| !shown.contains(*line)).for_each(|line| spinner.suspend(|| note(line)));
            shown = lines;
        }
        link = Link::open(project)?;
    }
    let mut runs: Vec<Figures> = link.ask(op::Runs {})?;
    let stopped = || {
        Error::new(
            "the team stopped before the run was archived",
            "run `teamctl finish` again; the answers so far are kept",
        )
    };
    runs.drain(before.runs_finished.min(runs.len())..).next_back().ok_or_else(stopped)
}

/// Where the work of a run with worktrees is, and what to do with it.
pub fn announce_branch(project: &Project, run: &Figures) {
    if let Some(branch) = run.branch.as_deref().map(quoted) {
        let description = quoted(&project.root.join(&run.archive).join(PULL_REQUEST).to_string_lossy());
        let title = quoted(&text::clip(&text::line(&run.title()), 72));
        note(&format!("The work is on the branch {branch}. Nothing has been pushed."));
        note(&format!("  To merge it:         git merge {branch}"));
        let open = format!("gh pr create --head {branch} --title {title} --body-file {description}");
        note(&format!("  For a pull request:  git push -u origin {branch} && {open}"));
    }
    for saved in &run.saved {
        note(&format!("{saved}."));
        if let Some(folder) = &saved.folder {
            let folder = quoted(&folder.to_string_lossy());
            note(&format!("  When you no longer need the folder:  git worktree remove --force {folder}"));
        }
    }
}
