//! Following a team for as long as one likes: while it is up, while it is down, and from one to the other.

use super::Link;
use crate::{
    engine::Subscription,
    error::{Error, Exit, Result},
    files::Stamp,
    model::{BoardFile, TEAM_FILE},
    project::Project,
    view::{Interest, Update},
};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::mpsc::{self, Receiver, SyncSender},
    time::Duration,
};

/// A command or an editor writes in several steps, and is given this long for them.
const STILLNESS: Duration = Duration::from_millis(20);

/// Shows each update, and each failure to read the team, for ever. It returns only what `show` fails with.
pub fn follow<E>(project: &Project, mut show: impl FnMut(Result<Update>) -> Result<(), E>) -> E {
    let mut step = || {
        let mut files = WatchedFiles::of(project);
        match Link::open(project) {
            Ok(Link::Supervisor(client)) => {
                drop(files);
                let goes_on =
                    |update: &Result<Update>| !update.as_ref().is_err_and(|error| error.exit == Exit::TeamDown);
                let mut has_failed = false;
                for update in client.subscribe(Interest::Everything).take_while(goes_on) {
                    has_failed = update.is_err();
                    show(update)?;
                }
                if has_failed {
                    WatchedFiles::of(project).await_change();
                }
                return Ok(());
            }
            Ok(Link::Local(mut engine, gate)) => {
                let config = engine.config();
                files.add(BoardFile::BOTH.map(|file| config.root.join(config.file(file))));
                let update = engine.update(&mut Subscription::new(Interest::Everything));
                // Closing the database may write to it, and that is no news.
                drop(engine);
                files.add(database_files(project));
                drop(gate);
                update.into_iter().try_for_each(|update| show(Ok(update)))?;
            }
            Err(error) => show(Err::<_, Error>(error))?,
        }
        files.await_change();
        Ok(())
    };
    loop {
        if let Err(error) = step() {
            return error;
        }
    }
}

fn database_files(project: &Project) -> [PathBuf; 2] {
    [project.database(), project.database().with_extension("db-wal")]
}

/// The files whose change says that a team which is down has changed, or has come up.
struct WatchedFiles {
    stamps: Vec<(PathBuf, Stamp)>,
    folders: BTreeSet<PathBuf>,
    watcher: Option<RecommendedWatcher>,
    stirred: Receiver<()>,
    /// Keeps the channel open if the system has refused a watcher.
    _stir: SyncSender<()>,
}

impl WatchedFiles {
    fn of(project: &Project) -> Self {
        let (stir, stirred) = mpsc::sync_channel(1);
        let own = stir.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| !event.kind.is_access()) {
                let _ = own.try_send(());
            }
        });
        let _ = project.prepare();
        let mut files =
            Self { stamps: Vec::new(), folders: BTreeSet::new(), watcher: watcher.ok(), stirred, _stir: stir };
        files.add([project.socket.clone(), project.root.join(TEAM_FILE)]);
        files
    }

    fn add(&mut self, files: [PathBuf; 2]) {
        for file in files {
            let folder = file.parent().filter(|folder| !self.folders.contains(*folder));
            if let Some((watcher, folder)) = self.watcher.as_mut().zip(folder) {
                let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
                self.folders.insert(folder.into());
            }
            let stamp = Stamp::of(&file);
            self.stamps.push((file, stamp));
        }
    }

    fn await_change(self) {
        while self.stamps.iter().all(|(file, stamp)| Stamp::of(file) == *stamp) {
            let _ = self.stirred.recv();
            std::thread::sleep(STILLNESS);
        }
    }
}
