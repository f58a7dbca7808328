//! The emulated screen: output goes in; answers to queries, text and frames come out.

use super::osc::{CANCEL, OscReader};
use crate::model::{Colour, Frame, Look, Modes, Row, Size};
use alacritty_terminal::{
    event::{Event, EventListener},
    index::{Column, Line},
    term::{
        Config, Term, TermMode,
        cell::{Cell, Flags},
        test::TermSize,
    },
    vte::ansi::{Color, Processor},
};
use std::{sync::mpsc, time::Instant};

struct Events(mpsc::Sender<Event>);

impl EventListener for Events {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

pub struct Screen {
    term: Term<Events>,
    events: mpsc::Receiver<Event>,
    parser: Processor,
    osc: OscReader,
    size: Size,
    bells: u64,
    /// The number of copies so far, and the last one's text.
    copied: (u64, String),
}

/// What one viewer has been sent.
#[derive(Default)]
pub struct Seen {
    rows: Vec<Row>,
    /// The last frame without its rows, and the numbers of bells and copies then.
    last: Option<(Frame, u64, u64)>,
}

/// The emulator needs two columns. The upper bounds cap its memory.
fn bounded(size: Size) -> (Size, TermSize) {
    let size = Size { columns: size.columns.clamp(2, 1000), rows: size.rows.clamp(1, 500) };
    (size, TermSize::new(size.columns.into(), size.rows.into()))
}

impl Screen {
    pub fn new(size: Size) -> Self {
        let (size, dimensions) = bounded(size);
        let (sender, events) = mpsc::channel();
        // Claude Code draws on the alternate screen and does its own scrolling.
        let config = Config { scrolling_history: 0, kitty_keyboard: true, ..Config::default() };
        let term = Term::new(config, &dimensions, Events(sender));
        Self {
            term,
            events,
            parser: Processor::new(),
            osc: OscReader::default(),
            size,
            bells: 0,
            copied: (0, String::new()),
        }
    }

    /// Blanks the screen and resets its modes. A new one would do, but its megabytes of buffers would scatter the heap.
    pub fn reset(&mut self) {
        self.parser.stop_sync(&mut self.term);
        self.feed(&[CANCEL, 0x1b, b'c'], |_| {});
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn resize(&mut self, size: Size) {
        let (size, dimensions) = bounded(size);
        self.size = size;
        self.term.resize(dimensions);
    }

    /// Takes output, calls `report` for each status report in it, and returns the answers to its queries.
    pub fn feed(&mut self, bytes: &[u8], mut report: impl FnMut(&str)) -> Vec<u8> {
        let mut answers = Vec::new();
        // This echo must come before the answer to any later query, or no reports follow.
        let runaway = self.osc.read(bytes, |body| match body {
            "?" => answers.extend(b"\x1b]7501;?\x1b\\"),
            _ => report(body),
        });
        self.parser.advance(&mut self.term, bytes);
        if runaway {
            self.parser.advance(&mut self.term, &[CANCEL]);
        }
        if self.held_until().is_some_and(|until| until <= Instant::now()) {
            self.parser.stop_sync(&mut self.term);
        }
        for event in self.events.try_iter() {
            match event {
                Event::PtyWrite(answer) => answers.extend(answer.bytes()),
                Event::Bell => self.bells += 1,
                Event::ClipboardStore(_, text) => self.copied = (self.copied.0 + 1, text),
                _ => {}
            }
        }
        answers
    }

    /// When a synchronised update that has not ended is to be shown anyway, by another `feed`.
    pub fn held_until(&self) -> Option<Instant> {
        self.parser.sync_timeout().sync_timeout()
    }

    /// The bytes of the Esc key.
    pub fn escape_key(&self) -> &'static [u8] {
        if self.term.mode().contains(TermMode::DISAMBIGUATE_ESC_CODES) { b"\x1b[27u" } else { b"\x1b" }
    }

    pub fn text(&self) -> String {
        let line = |at| self.row(at).into_iter().map(|(_, text)| text).collect::<String>().trim_end().to_owned();
        (0..self.size.rows).map(line).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
    }

    /// What has changed for this viewer, if anything has.
    pub fn frame(&self, seen: &mut Seen) -> Option<Frame> {
        let (mode, cursor) = (*self.term.mode(), self.term.grid().cursor.point);
        let private = [
            (TermMode::APP_CURSOR, 1),
            (TermMode::MOUSE_REPORT_CLICK, 1000),
            (TermMode::MOUSE_DRAG, 1002),
            (TermMode::MOUSE_MOTION, 1003),
            (TermMode::FOCUS_IN_OUT, 1004),
            (TermMode::SGR_MOUSE, 1006),
            (TermMode::BRACKETED_PASTE, 2004),
        ];
        let bare = Frame {
            size: self.size,
            cursor: (cursor.column.0 as u16, cursor.line.0 as u16),
            cursor_shown: mode.contains(TermMode::SHOW_CURSOR),
            modes: Modes {
                private: private.iter().filter(|(flag, _)| mode.contains(*flag)).map(|(_, number)| *number).collect(),
                keyboard: ((mode & TermMode::KITTY_KEYBOARD_PROTOCOL).bits() / TermMode::DISAMBIGUATE_ESC_CODES.bits())
                    as u8,
            },
            ..Frame::default()
        };
        let last = seen.last.replace((bare.clone(), self.bells, self.copied.0));
        if last.as_ref().is_some_and(|(last, ..)| last.size != self.size) {
            seen.rows.clear();
        }
        let rows: Vec<_> = (0..self.size.rows).map(|at| self.row(at)).collect();
        let changed = (0..).zip(&rows).filter(|(at, row)| seen.rows.get(usize::from(*at)) != Some(row));
        let frame = Frame {
            rows: changed.map(|(at, row)| (at, row.clone())).collect(),
            bell: last.as_ref().is_some_and(|(_, bells, _)| *bells < self.bells),
            clipboard: last.as_ref().filter(|(.., copies)| *copies < self.copied.0).map(|_| self.copied.1.clone()),
            ..bare
        };
        seen.rows = rows;
        last.is_none_or(|(last, ..)| last != frame).then_some(frame)
    }

    fn row(&self, at: u16) -> Row {
        let cells = &self.term.grid()[Line(at.into())][..Column(self.size.columns.into())];
        let blank = |cell: &Cell| cell.c == ' ' && look(cell) == Look::default() && cell.extra.is_none();
        let used = cells.iter().rposition(|cell| !blank(cell)).map_or(0, |last| last + 1);
        let mut row = Row::new();
        for cell in cells[..used].iter().filter(|cell| !cell.flags.contains(Flags::WIDE_CHAR_SPACER)) {
            let look = look(cell);
            let shown = if cell.c.is_control() { ' ' } else { cell.c };
            let characters = [shown].into_iter().chain(cell.zerowidth().into_iter().flatten().copied());
            match row.last_mut().filter(|(last, _)| *last == look) {
                Some((_, text)) => text.extend(characters),
                None => row.push((look, characters.collect())),
            }
        }
        row
    }
}

fn look(cell: &Cell) -> Look {
    let colour = |colour| match colour {
        Color::Spec(rgb) => Colour::Rgb(rgb.r, rgb.g, rgb.b),
        Color::Indexed(index) => Colour::Indexed(index),
        Color::Named(name) => u8::try_from(name as usize).map_or(Colour::Default, Colour::Indexed),
    };
    let attributes = [
        (Flags::BOLD, 1),
        (Flags::DIM, 2),
        (Flags::ITALIC, 3),
        (Flags::ALL_UNDERLINES, 4),
        (Flags::INVERSE, 7),
        (Flags::HIDDEN, 8),
        (Flags::STRIKEOUT, 9),
    ];
    let attributes = attributes.iter().filter(|(flag, _)| cell.flags.intersects(*flag)).map(|(_, sgr)| 1 << sgr).sum();
    Look { fg: colour(cell.fg), bg: colour(cell.bg), attributes }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_probe_is_echoed_before_device_attributes_are_answered() {
        let answers = Screen::new(Size::default()).feed(b"\x1b]7501;?\x1b\\\x1b[c", |_| {});
        assert_eq!(answers, b"\x1b]7501;?\x1b\\\x1b[?6c");
    }

    #[test]
    fn a_reset_screen_is_like_a_new_one_whatever_was_left_open() {
        let mut screen = Screen::new(Size::default());
        screen.feed(b"one\x1b[?1049h\x1b[>5u\x1b[?1003h\x1b[?25l\x1b[31mtwo\x1b[?2026h\x1b]0;", |_| {});
        screen.reset();
        assert_eq!(screen.frame(&mut Seen::default()), Screen::new(Size::default()).frame(&mut Seen::default()));
    }

    #[test]
    fn a_viewer_gets_only_the_rows_that_changed() {
        let (mut screen, mut seen) = (Screen::new(Size { columns: 10, rows: 3 }), Seen::default());
        screen.feed("one\r\n\x1b[>5u\x1b[?2004h".as_bytes(), |_| {});
        assert_eq!(screen.frame(&mut seen).unwrap().modes, Modes { private: vec![2004], keyboard: 5 });
        assert_eq!(screen.frame(&mut seen), None);
        screen.feed("\x1b[1;31m日本".as_bytes(), |_| {});
        let frame = screen.frame(&mut seen).unwrap();
        let red = Look { fg: Colour::Indexed(1), bg: Colour::Default, attributes: 1 << 1 };
        assert_eq!((frame.rows, frame.cursor), (vec![(1, vec![(red, "日本".into())])], (4, 1)));
    }
}
