//! What an agent's shell commands leave running, on a system that would lose it.
//!
//! macOS gives an orphan to launchd, and hides the environment of its own programs, so neither ancestry nor a mark
//! says whose `sleep 600 &` is. But each command's shell leads a session, and its orphans stay in that. So each shell
//! writes its number down, and whatever is in its session when the call is over is kept on record.

use super::processes;
use crate::{files, model::ProcessId, text};
use parking_lot::Mutex;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

/// The records of one agent, in its launch folder.
pub struct Leftovers {
    shells: PathBuf,
    noted: PathBuf,
}

impl Leftovers {
    pub fn in_folder(folder: &Path) -> Self {
        Self { shells: folder.join("shells"), noted: folder.join("leftovers.json") }
    }

    /// What each of its shells is to run first. The shells of an earlier process are forgotten.
    pub fn begin(&self) -> String {
        let _ = fs::remove_file(&self.shells);
        format!("{{ echo $$ >> {}; }} 2>/dev/null || true\n", text::quoted(&self.shells.to_string_lossy()))
    }

    /// Those on record that still run.
    pub fn noted(&self) -> Vec<ProcessId> {
        let noted: Vec<ProcessId> =
            serde_json::from_slice(&fs::read(&self.noted).unwrap_or_default()).unwrap_or_default();
        noted.into_iter().filter(|process| processes::identify(process.pid) == Some(*process)).collect()
    }

    /// Brings the record up to date, and returns it. That must be soon after a shell ends, since its number may be
    /// given to another process once its session is empty.
    pub fn note(&self) -> Vec<ProcessId> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let known = self.noted();
        let sessions_of_known = known.iter().filter_map(|process| processes::session_of(process.pid));
        let sessions: BTreeSet<_> = self.take_shells().into_iter().chain(sessions_of_known).collect();
        if sessions.is_empty() {
            return known;
        }
        let found = processes::in_sessions(&sessions);
        if found != known {
            let _ = files::write(&self.noted, &serde_json::json!(found).to_string());
        }
        found
    }

    /// A number that some stranger has by now is left out.
    fn take_shells(&self) -> Vec<u32> {
        let taken = self.shells.with_extension("taken");
        let listed = fs::rename(&self.shells, &taken).and_then(|()| fs::read_to_string(&taken)).unwrap_or_default();
        let is_ours = |pid: u32| processes::ancestry(pid).skip(1).any(|ancestor| ancestor == std::process::id());
        let may_be_shell = |pid: &u32| *pid > 1 && (processes::identify(*pid).is_none() || is_ours(*pid));
        listed.lines().flat_map(str::parse).filter(may_be_shell).collect()
    }
}
