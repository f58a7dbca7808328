//! The processes of a team whose supervisor is gone.

use super::stored;
use crate::{
    project::Project,
    team::SavedAgents,
    terminal::{Leftovers, processes::Family},
};

/// Only a supervisor that was killed leaves an agent on record as running.
pub fn has_survivors(project: &Project) -> bool {
    stored::<SavedAgents>(project).processes().next().is_some()
}

/// Ends what a supervisor that was killed has left running. This works with a broken team.toml or database too,
/// since the processes are also known by their mark.
pub fn end_survivors(project: &Project) {
    let heads = stored::<SavedAgents>(project).processes().map(|(_, process)| process).collect();
    Family { heads, mark: project.mark() }.end_with(Leftovers::of_all(&project.launch_folders()));
}
