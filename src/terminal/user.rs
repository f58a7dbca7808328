//! The user's own terminal: taking it over, and giving it back.

use crate::{
    error::{Error, Exit, Result},
    model::Size,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use std::io::{self, IsTerminal, Write};

/// Turns off everything that a frame or the dashboard may have turned on, then leaves the alternate screen.
const RESTORE: &str = "\x1b[?2026l\x1b[<u\x1b[>4m\x1b[?1l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\
    \x1b[?2004l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn size() -> Size {
    let known = crossterm::terminal::size().ok().filter(|(columns, rows)| *columns > 0 && *rows > 0);
    known.map_or(Size::default(), |(columns, rows)| Size { columns, rows })
}

/// Raw mode and the alternate screen, until this is dropped, a thread panics or a signal ends the process.
pub struct Takeover(());

impl Takeover {
    pub fn begin(command: &str) -> Result<Self> {
        if !is_interactive() {
            let hint = "run it in a terminal; `teamctl status` and `teamctl peek AGENT` work anywhere";
            return Err(Error::new(format!("`teamctl {command}` needs a terminal"), hint).exit(Exit::Usage));
        }
        let failed = |error| Error::io("use", "the terminal".as_ref(), error);
        let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT]).map_err(failed)?;
        std::thread::spawn(move || {
            for signal in signals.forever() {
                // The lock is kept, so that no frame is drawn afterwards.
                let _stdout = io::stdout().lock();
                restore();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
            std::process::exit(101);
        }));
        crossterm::terminal::enable_raw_mode().map_err(failed)?;
        let takeover = Self(());
        show("\x1b[?1049h\x1b[>0u\x1b[2J").map_err(failed)?;
        Ok(takeover)
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = show(RESTORE);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

pub fn show(sequence: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(sequence.as_bytes())?;
    stdout.flush()
}
