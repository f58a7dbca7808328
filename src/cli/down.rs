use super::output::note;
use crate::{
    error::Result,
    link::{Link, Reached},
    project::Project,
};

#[derive(clap::Args)]
pub struct Down {
    /// Wait until standard input closes. This ties a rehearsal's team to the process that holds the other end.
    #[arg(long, hide = true)]
    at_end_of_input: bool,
}

impl Down {
    pub fn run(self, project: &Project) -> Result<()> {
        if self.at_end_of_input {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        }
        match Link::reach(project)? {
            Reached::Supervisor(client) => {
                client.down()?;
                note("The team is down. `teamctl up` resumes it.");
            }
            Reached::Nobody(_gate) => {
                // A supervisor that was killed may have left processes, and its socket.
                let _lock = project.lock()?;
                let _ = std::fs::remove_file(&project.socket);
                crate::engine::end_survivors(project);
                crate::files::remove_unfinished(&project.root);
                note("The team is not running.");
            }
        }
        Ok(())
    }
}
