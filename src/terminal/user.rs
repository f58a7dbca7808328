//! The user's own terminal: taking it over, drawing an agent's frames on it, and giving it back.

use crate::model::{Colour, Error, Exit, Frame, Modes, Result, Row, Size};
use base64::{Engine, prelude::BASE64_STANDARD};
use std::io::{self, IsTerminal, Write};
use unicode_width::UnicodeWidthChar;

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
        use signal_hook::consts::*;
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

/// Turns frames into the bytes that draw them.
#[derive(Default)]
pub struct Painter {
    modes: Modes,
    size: Option<Size>,
}

impl Painter {
    /// `window` may be smaller than the frame, while another viewer sets the agent's size.
    pub fn paint(&mut self, frame: &Frame, window: Size) -> String {
        let mut out = String::from("\x1b[?2026h\x1b[?25l\x1b[?7l");
        if self.size.replace(frame.size) != Some(frame.size) {
            out += "\x1b[0m\x1b[2J";
        }
        let (old, new) = (std::mem::replace(&mut self.modes, frame.modes.clone()), &frame.modes);
        out.extend(old.private.iter().filter(|mode| !new.private.contains(mode)).map(|mode| format!("\x1b[?{mode}l")));
        out.extend(new.private.iter().filter(|mode| !old.private.contains(mode)).map(|mode| format!("\x1b[?{mode}h")));
        if old.keyboard != new.keyboard {
            // xterm and tmux report Shift+Enter through modifyOtherKeys, not through the kitty protocol.
            out += &format!("\x1b[={};1u\x1b[>4{}m", new.keyboard, if new.keyboard == 0 { "" } else { ";2" });
        }
        // The bottom rows are the ones to keep: the prompt is there.
        let hidden = frame.size.rows.saturating_sub(window.rows);
        for (at, row) in frame.rows.iter().filter(|(at, _)| *at >= hidden) {
            out += &format!("\x1b[{};1H\x1b[0m\x1b[2K", at - hidden + 1);
            paint_row(&mut out, row, window.columns.into());
        }
        out += &format!("\x1b[0m\x1b[{};{}H", frame.cursor.1.saturating_sub(hidden) + 1, frame.cursor.0 + 1);
        out.extend(frame.cursor_shown.then_some("\x1b[?25h"));
        out.extend(frame.bell.then_some('\x07'));
        out.extend(frame.clipboard.iter().map(|text| format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))));
        out + "\x1b[?2026l"
    }
}

fn paint_row(out: &mut String, row: &Row, columns: usize) {
    let mut used = 0;
    for (look, text) in row {
        *out += "\x1b[0";
        out.extend((1..=9).filter(|sgr| look.attributes & (1 << sgr) != 0).map(|sgr| format!(";{sgr}")));
        for (colour, base) in [(look.fg, 30), (look.bg, 40)] {
            *out += &match colour {
                Colour::Default => continue,
                Colour::Indexed(index @ 0..8) => format!(";{}", base + index),
                Colour::Indexed(index @ 8..16) => format!(";{}", base + 52 + index),
                Colour::Indexed(index) => format!(";{};5;{index}", base + 8),
                Colour::Rgb(r, g, b) => format!(";{};2;{r};{g};{b}", base + 8),
            };
        }
        out.push('m');
        out.extend(text.chars().take_while(|c| {
            used += c.width().unwrap_or(0);
            used <= columns
        }));
    }
}

/// Finds Ctrl-\ in the user's input, in each encoding that a terminal may use, but not inside a paste.
#[derive(Default)]
pub struct DetachKey {
    pasting: bool,
    /// The escape sequence that the last read ended in.
    sequence: Vec<u8>,
}

impl DetachKey {
    /// How many of the bytes come before the key, if it is among them.
    pub fn find(&mut self, bytes: &[u8]) -> Option<usize> {
        for (at, byte) in bytes.iter().enumerate() {
            match (*byte, &self.sequence[..]) {
                (0x1c, _) if !self.pasting => return Some(at),
                (0x1b, _) => self.sequence = vec![0x1b],
                (b'[', [_]) | (b'0'..=b';', [_, _, ..]) if self.sequence.len() < 32 => self.sequence.push(*byte),
                (last, [_, _, parameters @ ..]) => {
                    let fields = String::from_utf8_lossy(parameters);
                    let numbers: Vec<u32> =
                        fields.split(';').filter_map(|field| field.split(':').next()?.parse().ok()).collect();
                    match (last, &numbers[..]) {
                        (b'~', [200]) => self.pasting = true,
                        (b'~', [201]) => self.pasting = false,
                        // The modifiers are one more than a bit set, in which Ctrl is 4 and the lock keys are 64 and 128.
                        (b'u', [92, modifiers, ..]) | (b'~', [27, modifiers, 92])
                            if !self.pasting && modifiers & 63 == 5 =>
                        {
                            return Some(at.saturating_sub(self.sequence.len()));
                        }
                        _ => {}
                    }
                    self.sequence.clear();
                }
                _ => self.sequence.clear(),
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_detach_key_is_found_in_every_encoding_but_not_in_a_paste() {
        let find = |bytes: &str| DetachKey::default().find(bytes.as_bytes());
        for key in ["\x1c", "\x1b[92;5u", "\x1b[92::92;133:1u", "\x1b[27;5;92~"] {
            assert_eq!(find(&format!("ab{key}c")), Some(2), "{key:?}");
            assert_eq!(find(&format!("\x1b[200~{key}\x1b[201~")), None, "{key:?}");
        }
        assert_eq!(find("\\\x1b[92;3u\x1b[13;2u"), None);
    }
}
