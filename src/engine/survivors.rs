//! The processes of a team whose supervisor is gone.

use super::stored;
use crate::{project::Project, terminal::processes::Family};

/// Ends what a supervisor that was killed has left running. This works with a broken team.toml or database too,
/// since the processes are also known by their mark.
pub fn end_survivors(project: &Project) {
    let saved = stored(project, &["seat"]);
    Family { heads: saved.seats.values().filter_map(|seat| seat.process).collect(), mark: project.mark() }.end();
}
