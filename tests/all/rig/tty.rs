//! A program in an emulated terminal.

use super::{PATIENCE, Size, lag};
use std::{process::Command, sync::mpsc, time::Duration};
use teamctl::terminal::{Program, Terminal, processes};

pub fn program(command: &Command) -> Program {
    Program {
        argv: [command.get_program()].into_iter().chain(command.get_args()).map(Into::into).collect(),
        env: command.get_envs().map(|(name, value)| (name.into(), value.unwrap().into())).collect(),
        folder: command.get_current_dir().unwrap().into(),
    }
}

pub struct Tty {
    pub terminal: Terminal,
    pub pid: u32,
    runtime: tokio::runtime::Runtime,
    exit: mpsc::Receiver<Option<i32>>,
}

impl Tty {
    pub fn of(command: Command, size: Size) -> Self {
        let terminal = Terminal::default();
        terminal.resize(size);
        let (pid, drained) = terminal.spawn(program(&command), |_| {}).unwrap();
        let (exited, exit) = mpsc::channel();
        std::thread::spawn(move || {
            let status = rustix::process::waitpid(
                rustix::process::Pid::from_raw(pid as i32),
                rustix::process::WaitOptions::empty(),
            );
            let _ = drained.blocking_recv();
            exited.send(status.unwrap().unwrap().1.exit_status())
        });
        Self {
            terminal,
            pid,
            exit,
            runtime: tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap(),
        }
    }

    pub fn press(&self, keys: &str) {
        lag::before_step();
        self.runtime.block_on(self.terminal.keys(keys.into()));
    }

    fn within(&self, patience: Duration, holds: impl Fn(&str) -> bool) -> Option<String> {
        let (mut changes, mut screen) = (self.terminal.changes(), String::new());
        let shown = changes.wait_for(|()| {
            screen = self.terminal.text();
            holds(&screen)
        });
        self.runtime.block_on(async { tokio::time::timeout(patience, shown).await.is_ok() }).then_some(screen)
    }

    #[track_caller]
    pub fn until(&self, holds: impl Fn(&str) -> bool) -> String {
        lag::before_step();
        self.within(PATIENCE, holds)
            .unwrap_or_else(|| panic!("the screen never came to that:\n{}", self.terminal.text()))
    }

    /// Presses the keys until they take: Claude Code ignores those that come just after it has shown a dialog.
    #[track_caller]
    pub fn insist(&self, keys: &str, taken: impl Fn(&str) -> bool) {
        let pressed = |_| {
            self.press(keys);
            self.within(Duration::from_secs(2), &taken).is_some()
        };
        assert!((0..15).any(pressed), "{keys:?} did nothing:\n{}", self.terminal.text());
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.until(|screen| screen.contains(text))
    }

    pub fn frame(&self) -> teamctl::model::Frame {
        self.terminal.frame(&mut Default::default()).unwrap()
    }

    /// The exit code, or `None` after a signal.
    #[track_caller]
    pub fn exit(&self) -> Option<i32> {
        self.exit.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("it did not end:\n{}", self.terminal.text()))
    }

    /// Asserts that the terminal is as a shell expects it.
    #[track_caller]
    pub fn is_restored(&self) {
        let frame = self.frame();
        assert_eq!((frame.modes, frame.cursor_shown), (Default::default(), true));
        assert!(self.terminal.text().lines().count() < 5, "still on the alternate screen:\n{}", self.terminal.text());
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if processes::children().iter().any(|child| child.pid == self.pid) {
            let _ = rustix::process::kill_process(
                rustix::process::Pid::from_raw(self.pid as i32).unwrap(),
                rustix::process::Signal::HUP,
            );
        }
    }
}
