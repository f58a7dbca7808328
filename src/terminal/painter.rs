//! Drawing an agent's frames on the user's terminal.

use crate::model::{Colour, Frame, Modes, Row, Size};
use base64::{Engine, prelude::BASE64_STANDARD};
use unicode_width::UnicodeWidthChar;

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
        if self.size != Some(frame.size) {
            self.size = Some(frame.size);
            out += "\x1b[0m\x1b[2J";
        }
        let old = std::mem::replace(&mut self.modes, frame.modes.clone());
        let new = &frame.modes;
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
        let widths = text.chars().map(|c| c.width().unwrap_or(0));
        out.extend(text.chars().take(crate::text::fitting(widths.clone(), columns.saturating_sub(used))));
        used += widths.sum::<usize>();
    }
}
