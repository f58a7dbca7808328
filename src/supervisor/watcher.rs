//! Noticing that someone has saved a board file, so that an idle team hears of it too.

use super::Supervisor;
use crate::{engine::Engine, model::BoardFile};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use std::{collections::BTreeSet, path::PathBuf, time::Duration};
use tokio::{sync::mpsc, task::spawn_local, time::timeout};

/// An editor or git may write a file in several steps. The files are read once they have been still for this long.
const STILLNESS: Duration = Duration::from_millis(300);

impl Supervisor {
    /// Watches the files that the team has now. If the system refuses, edits are still seen at the next hook or command.
    pub(super) fn watch_boards(&self) {
        let config = self.state().engine.config().clone();
        let (saved, saves) = mpsc::channel(1);
        let watcher = watch(BoardFile::BOTH.map(|file| config.root.join(config.file(file))), saved);
        if let Err(error) = &watcher {
            tracing::warn!("cannot watch the board files: {error}");
        }
        // Dropping the earlier watcher ends its task.
        self.state().board_watcher = watcher.ok();
        spawn_local(self.clone().look_after_saves(saves));
    }

    async fn look_after_saves(self, mut saves: mpsc::Receiver<()>) {
        while let Some(()) = saves.recv().await {
            while let Ok(Some(())) = timeout(STILLNESS, saves.recv()).await {}
            self.step(Engine::boards_saved);
        }
    }
}

/// The folders are watched, since most editors replace a file and do not write into it.
fn watch(files: [PathBuf; 2], saved: mpsc::Sender<()>) -> notify::Result<RecommendedWatcher> {
    let watched = files.clone();
    let mut watcher = crate::files::watcher(move |paths| {
        if paths.iter().any(|path| watched.contains(path)) {
            let _ = saved.try_send(());
        }
    })?;
    for folder in BTreeSet::from_iter(files.iter().filter_map(|file| file.parent())) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}
