//! One agent's terminal. It outlives the agent's processes, so a viewer sees a restart and the last screen stays.

use super::screen::{Screen, Seen};
use crate::model::{Frame, Size};
use alacritty_terminal::sync::FairMutex;
use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Write},
    os::fd::BorrowedFd,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::Arc,
    time::Instant,
};
use tokio::sync::{mpsc, oneshot, watch};

/// glibc gives threads heaps of their own and keeps each at its largest. Threads come and go with every launch,
/// so without this the process creeps up by megabytes.
pub fn share_one_heap() {
    // SAFETY: it takes two integers, and only sets a limit for later allocations.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// A program to run, with the whole of its environment.
#[derive(Debug)]
pub struct Program {
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
}

#[derive(Clone)]
pub struct Terminal {
    /// Fair, so that a flood of output cannot keep a viewer, and with it the supervisor, waiting.
    shared: Arc<FairMutex<Shared>>,
    changed: watch::Sender<()>,
}

struct Shared {
    screen: Screen,
    pty: Option<Pty>,
}

struct Pty {
    master: Arc<File>,
    input: mpsc::Sender<Vec<u8>>,
}

impl Default for Terminal {
    fn default() -> Self {
        let shared = Shared { screen: Screen::new(Size::default()), pty: None };
        Self { shared: Arc::new(FairMutex::new(shared)), changed: watch::Sender::new(()) }
    }
}

/// Reads what the program has written. `None` means that it has closed its terminal, and 0 that `deadline` came first.
fn read_output(mut master: &File, buffer: &mut [u8], deadline: Option<Instant>) -> Option<usize> {
    if let Some(deadline) = deadline {
        let wait = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok();
        let readable = poll(&mut [PollFd::new(master, PollFlags::IN)], wait.as_ref());
        if readable != Ok(1) {
            return Some(0);
        }
    }
    match master.read(buffer) {
        Ok(read @ 1..) => Some(read),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Some(0),
        _ => None,
    }
}

impl Terminal {
    /// Starts the program on a blank screen. `report` is called, on another thread, with each status report.
    /// Returns the pid, which the caller must reap, and a channel that closes when all its output has been read.
    pub fn spawn(
        &self,
        program: Program,
        report: impl Fn(&str) + Send + 'static,
    ) -> io::Result<(u32, oneshot::Receiver<()>)> {
        // portable-pty would start it in $HOME instead.
        program.folder.read_dir()?;
        let size = self.shared.lock().screen.size();
        let pair = native_pty_system().openpty(PtySize { rows: size.rows, cols: size.columns, ..PtySize::default() });
        let pair = pair.map_err(io::Error::other)?;
        // portable-pty's own writer types Ctrl-D when it is dropped, so the descriptor is used directly.
        let descriptor = pair.master.as_raw_fd().ok_or(io::ErrorKind::Unsupported)?;
        // SAFETY: `pair` keeps the descriptor open until this function returns, and the borrow ends on this line.
        #[allow(unsafe_code)]
        let master = Arc::new(File::from(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?));

        let mut command = CommandBuilder::from_argv(program.argv);
        command.cwd(program.folder);
        command.env_clear();
        program.env.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).map_err(io::Error::other)?;
        let pid = child.process_id().ok_or(io::ErrorKind::Unsupported)?;

        let (input, mut queue) = mpsc::channel::<Vec<u8>>(64);
        let mut shared = self.shared.lock();
        shared.screen.reset();
        shared.pty = Some(Pty { master: master.clone(), input });
        drop(shared);
        let (reading, drained) = oneshot::channel();
        let (terminal, writer) = (self.clone(), master.clone());
        std::thread::Builder::new().spawn(move || -> io::Result<()> {
            while let Some(bytes) = queue.blocking_recv() {
                (&*writer).write_all(&bytes)?;
            }
            Ok(())
        })?;
        std::thread::Builder::new().spawn(move || {
            terminal.absorb(&master, report);
            drop(reading);
        })?;
        Ok((pid, drained))
    }

    /// Takes output until it ends, or until the terminal has another process.
    fn absorb(&self, master: &Arc<File>, report: impl Fn(&str)) {
        let mut buffer = [0; 16 << 10];
        let mut held_until = None;
        loop {
            let read = read_output(master, &mut buffer, held_until);
            let mut shared = self.shared.lock();
            let Shared { screen, pty } = &mut *shared;
            let Some(ours) = pty.as_ref().filter(|pty| Arc::ptr_eq(&pty.master, master)) else { return };
            let Some(read) = read else {
                *pty = None;
                return;
            };
            // `report` can block on the thread that would be waiting for this lock, so it is called afterwards.
            let mut reports = Vec::new();
            match catch_unwind(AssertUnwindSafe(|| screen.feed(&buffer[..read], |body| reports.push(body.to_owned()))))
            {
                Ok(answers) if answers.is_empty() => {}
                // A program that asks and never reads loses its answers; it must not stop the reading.
                Ok(answers) => drop(ours.input.try_send(answers)),
                Err(_) => *screen = Screen::new(screen.size()),
            }
            held_until = screen.held_until();
            drop(shared);
            reports.iter().for_each(|body| report(body));
            self.changed.send_replace(());
        }
    }

    /// Passes on an attached user's keys.
    pub async fn keys(&self, bytes: Vec<u8>) {
        let input = self.shared.lock().pty.as_ref().map(|pty| pty.input.clone());
        if let Some(input) = input {
            let _ = input.send(bytes).await;
        }
    }

    /// Presses Esc: the one key that teamctl itself sends.
    pub fn escape(&self) {
        let shared = self.shared.lock();
        if let Some(pty) = &shared.pty {
            let _ = pty.input.try_send(shared.screen.escape_key().into());
        }
    }

    pub fn resize(&self, size: Size) {
        let mut shared = self.shared.lock();
        if shared.screen.size() == size {
            return;
        }
        if catch_unwind(AssertUnwindSafe(|| shared.screen.resize(size))).is_err() {
            shared.screen = Screen::new(size);
        }
        if let Some(pty) = &shared.pty {
            let Size { columns, rows } = shared.screen.size();
            let size = rustix::termios::Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
            let _ = rustix::termios::tcsetwinsize(&*pty.master, size);
        }
        self.changed.send_replace(());
    }

    pub fn text(&self) -> String {
        self.shared.lock().screen.text()
    }

    pub fn frame(&self, seen: &mut Seen) -> Option<Frame> {
        self.shared.lock().screen.frame(seen)
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }
}
