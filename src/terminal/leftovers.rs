//! What an agent's shell commands leave running, on a system that would lose it.
//!
//! macOS gives an orphan to launchd, and hides the environment of its own programs, so neither ancestry nor a mark
//! says whose `sleep 600 &` is. But each command's shell leads a session, and its orphans stay in that. So each shell
//! writes its number down, and whatever is in its session at the agent's next hook is kept on record. In doubt a process
//! is left alone, since an empty session's number may be given to a stranger.

use super::processes;
use crate::{files, model::ProcessId, text};
use parking_lot::Mutex;
use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

/// The records of one agent, in its launch folder.
pub struct Leftovers {
    shells: PathBuf,
    noted: PathBuf,
}

/// The shells that have written their numbers down since the last note.
#[derive(Default)]
struct Shells {
    running: Vec<ProcessId>,
    ended: Vec<u32>,
}

impl Leftovers {
    pub fn in_folder(folder: &Path) -> Self {
        Self { shells: folder.join("shells"), noted: folder.join("leftovers.json") }
    }

    /// Those of every agent that are known for sure, however long ago the last note was.
    pub fn of_all(launch_folders: &Path) -> Vec<ProcessId> {
        let agents =
            launch_folders.read_dir().into_iter().flatten().flatten().map(|agent| Self::in_folder(&agent.path()));
        agents.flat_map(|agent| [agent.noted(), Shells::read(&agent.shells).running].concat()).collect()
    }

    /// What each of its shells is to run first.
    pub fn preamble(&self) -> String {
        format!("{{ echo $$ >> {}; }} 2>/dev/null || true\n", text::quoted(&self.shells.to_string_lossy()))
    }

    /// Before a launch. Numbers that a crash has left are too old to be trusted.
    pub fn forget_shells(&self) {
        let _ = fs::remove_file(&self.shells);
    }

    fn noted(&self) -> Vec<ProcessId> {
        let noted: Vec<ProcessId> =
            serde_json::from_slice(&fs::read(&self.noted).unwrap_or_default()).unwrap_or_default();
        noted.into_iter().filter(|process| processes::identify(process.pid) == Some(*process)).collect()
    }

    /// Brings the record up to date, and returns it.
    pub fn note(&self) -> Vec<ProcessId> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let taken = self.shells.with_extension("taken");
        let shells = fs::rename(&self.shells, &taken).map(|()| Shells::read(&taken)).unwrap_or_default();
        let known = self.noted();
        let sessions_of_known = known.iter().filter_map(|process| processes::session_of(process.pid));
        let running = shells.running.iter().map(|shell| shell.pid);
        let sessions: BTreeSet<_> = running.chain(shells.ended).chain(sessions_of_known).collect();
        if sessions.is_empty() {
            return known;
        }
        let found = processes::in_sessions(&sessions);
        if found != known {
            let _ = files::write(&self.noted, &serde_json::json!(found).to_string());
        }
        found
    }
}

impl Shells {
    /// A process that began after the file was last written has only been given a shell's number.
    fn read(file: &Path) -> Self {
        let written = file.metadata().map_or(0, |file| file.mtime().max(0) as u64);
        let mut shells = Self::default();
        for pid in fs::read_to_string(file).unwrap_or_default().lines().flat_map(str::parse).filter(|pid| *pid > 1) {
            match processes::identify(pid) {
                Some(shell) if shell.started <= written + 1 => shells.running.push(shell),
                Some(_) => {}
                None => shells.ended.push(pid),
            }
        }
        shells
    }
}
