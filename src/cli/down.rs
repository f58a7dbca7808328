use super::output::note;
use crate::{engine::Link, model::Result, project::Project};

pub fn run(project: &Project) -> Result<()> {
    match Link::reach(project)? {
        Ok(client) => {
            client.down()?;
            note("The team is down. `teamctl up` resumes it.");
        }
        Err(_gate) => {
            // A supervisor that was killed may have left processes, and its socket.
            let _lock = project.lock()?;
            if std::fs::remove_file(&project.socket).is_ok() {
                crate::engine::end_survivors(project);
            }
            note("The team is not running.");
        }
    }
    Ok(())
}
