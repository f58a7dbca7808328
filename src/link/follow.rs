//! Following a team for as long as one likes: while it is up, while it is down, and from one to the other.

use super::Link;
use crate::{
    engine::Subscription,
    error::{Error, Exit, Result},
    files,
    files::Stamp,
    model::{BoardFile, TEAM_FILE},
    project::Project,
    protocol::Client,
    view::{Interest, Update},
};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use std::{
    collections::BTreeSet,
    convert::Infallible,
    path::PathBuf,
    sync::mpsc::{self, Receiver},
    time::Duration,
};

/// A command or an editor writes in several steps, and is given this long for them.
const STILLNESS: Duration = Duration::from_millis(20);

/// Where a change could be missed, the team is read again after this.
const RETRY: Duration = Duration::from_secs(2);

/// Shows each update, and each failure to read the team, until `show` fails.
pub fn follow(project: &Project, mut show: impl FnMut(Result<Update>) -> Result<()>) -> Result<Infallible> {
    let mut shown_while_down = None;
    loop {
        let mut files = WatchedFiles::of(project);
        let found = match Link::open(project) {
            Ok(Link::Supervisor(client)) => {
                shown_while_down = None;
                match relay(client, &mut show)? {
                    Some(failure) => Err(failure),
                    None => continue,
                }
            }
            Ok(Link::Local(mut engine, _gate)) => {
                let config = engine.config();
                files.add(BoardFile::BOTH.map(|file| config.root.join(config.file(file))));
                let update = engine.update(&mut Subscription::new(Interest::Everything)).unwrap_or_default();
                // Closing the database may write to it, and that is no news.
                drop(engine);
                files.add(database_files(project));
                Ok(update)
            }
            Err(error) => {
                files.add(database_files(project));
                Err(error)
            }
        };
        files.is_complete &= found.is_ok();
        if shown_while_down.as_ref() != Some(&found) {
            show(found.clone())?;
            shown_while_down = Some(found);
        }
        files.await_change();
    }
}

/// Shows a supervisor's updates until it stops. Returns the error, if it has not stopped but turned us away.
fn relay(client: Client, show: &mut impl FnMut(Result<Update>) -> Result<()>) -> Result<Option<Error>> {
    for update in client.subscribe(Interest::Everything) {
        match update {
            Err(error) => return Ok((error.exit != Exit::TeamDown).then_some(error)),
            update => show(update)?,
        }
    }
    Ok(None)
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
    /// No change can be missed. That is not so if the system has refused a watch, or the cause of an error may be in any file.
    is_complete: bool,
}

impl WatchedFiles {
    fn of(project: &Project) -> Self {
        let (stir, stirred) = mpsc::sync_channel(1);
        let watcher = files::watcher(move |_| _ = stir.try_send(()));
        let _ = project.prepare();
        let mut files =
            Self { stamps: Vec::new(), folders: BTreeSet::new(), watcher: watcher.ok(), stirred, is_complete: true };
        files.add([project.socket.clone(), project.root.join(TEAM_FILE)]);
        files
    }

    fn add(&mut self, files: [PathBuf; 2]) {
        for file in files {
            if let Some(folder) = file.parent().filter(|folder| !self.folders.contains(*folder)) {
                let watched = self.watcher.as_mut().map(|watcher| watcher.watch(folder, RecursiveMode::NonRecursive));
                self.is_complete &= matches!(watched, Some(Ok(())));
                self.folders.insert(folder.into());
            }
            let stamp = Stamp::of(&file);
            self.stamps.push((file, stamp));
        }
    }

    fn await_change(self) {
        if !self.is_complete {
            return std::thread::sleep(RETRY);
        }
        while self.stamps.iter().all(|(file, stamp)| Stamp::of(file) == *stamp) {
            let _ = self.stirred.recv();
            std::thread::sleep(STILLNESS);
        }
    }
}
