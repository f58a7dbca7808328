//! The locks that say who may run the engine.

use super::Project;
use crate::error::{Error, Result};
use std::{fs::File, sync::mpsc, time::Duration};

/// A supervisor that is stopping has let go well within this.
const STOPPING: Duration = Duration::from_secs(15);

/// Held until dropped, or until the process ends in any way.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "closing it is the unlock")] File);

impl Project {
    fn lock_file(&self, name: &str) -> Result<File> {
        self.prepare()?;
        let path = self.state.join(name);
        File::options().create(true).append(true).open(&path).map_err(|error| Error::io("open", &path, error))
    }

    /// Queues the commands that find no supervisor. While one holds this, no other can start a supervisor.
    pub fn gate(&self) -> Result<Lock> {
        let file = self.lock_file("gate")?;
        file.lock().map_err(|error| Error::io("lock", &self.state, error))?;
        Ok(Lock(file))
    }

    /// The right to run the engine. A supervisor holds it for life.
    pub fn lock(&self) -> Result<Lock> {
        let file = self.lock_file("lock")?;
        let locked = file.try_lock();
        if locked.is_ok() {
            return Ok(Lock(file));
        }
        let (locked, wait) = mpsc::channel();
        std::thread::spawn(move || locked.send(file.lock().map(|()| Lock(file))));
        match wait.recv_timeout(STOPPING) {
            Ok(lock) => lock.map_err(|error| Error::io("lock", &self.state, error)),
            Err(_) => Err(Error::new(
                format!("this team's supervisor is running, but does not answer at {}", self.socket.display()),
                "end its `teamctl supervise` process with `kill`, then run `teamctl up`",
            )),
        }
    }
}
