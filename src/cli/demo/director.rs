//! The user's part in the demo's story, for a visitor who only watches.

use crate::{
    error::{Error, Result},
    link::Link,
    model::op,
    project::Project,
    rehearsal::Stage,
    view::Status,
};
use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

/// If the story has not moved for this long, a message has been lost.
const PATIENCE: Duration = Duration::from_secs(30);

/// Approves each ask that the visitor has not answered by then.
pub fn approve_asks(project: &Project, after: Duration) -> Result<()> {
    let (project, statuses) = (project.clone(), Link::supervisor(project)?.statuses());
    thread::spawn(move || {
        let mut last = None;
        for ask in statuses.flatten().filter_map(|status| status.needs.iter().find_map(|need| need.ask)) {
            if last < Some(ask) {
                thread::sleep(after);
                let _ = Link::supervisor(&project)
                    .and_then(|client| Link::Supervisor(client).perform(op::Approve { ask, always: false }));
            }
            last = Some(ask);
        }
    });
    Ok(())
}

/// Waits for the goal, then finishes the run. Returns false if the user left first.
pub fn direct(stage: &Stage, left: &AtomicBool) -> Result<bool> {
    let stuck = || {
        let steps = stage.model.unplayed().into_iter().map(|(agent, cue)| format!("\n  {agent} waits for: {cue}"));
        Error::new(
            format!("the demo's story has stopped:{}", steps.collect::<String>()),
            "`teamctl check --live` tests your Claude Code",
        )
    };
    loop {
        let last = last_status(stage);
        match last {
            _ if left.load(Ordering::Relaxed) => return Ok(false),
            Some(status) if status.goal_done => break,
            // A story that the user has paused is not stuck.
            Some(status) if status.running && status.paused => {}
            _ => return stage.teamctl(&["down"]).and(Err(stuck())),
        }
    }
    let retro = stage.teamctl(&["finish", "--force", "--timeout", "90s"]);
    if left.load(Ordering::Relaxed) && retro.is_err() {
        return Ok(false);
    }
    // Copies, so that the boards are where a visitor looks first.
    let archive = PathBuf::from(retro?.trim()).with_file_name("");
    for name in ["WHITEBOARD.md", "DISCUSSIONS.md"].map(Path::new) {
        std::fs::copy(archive.join(name), stage.project.root.join(name))
            .map_err(|error| Error::io("copy", name, error))?;
    }
    if stage.model.unplayed().is_empty() { Ok(true) } else { Err(stuck()) }
}

/// The status once the goal is done, or the last one before the story stood still.
fn last_status(stage: &Stage) -> Option<Status> {
    let mut last = None;
    for status in stage.statuses(PATIENCE) {
        if status.goal_done {
            return Some(status);
        }
        last = Some(status);
    }
    last
}
