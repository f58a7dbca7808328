//! Picks status reports (OSC 7501) out of a terminal's output, since the emulator drops what it does not know.

const ESC: u8 = 0x1b;
/// Cancels the escape sequence that is being read.
pub const CANCEL: u8 = 0x18;
const PREFIX: &[u8] = b"7501;";
const REPORT_LIMIT: usize = 8 << 10;
/// The emulator buffers an OSC string until it ends. This is room for a large copy to the clipboard.
const STRING_LIMIT: usize = 1 << 20;

#[derive(Default)]
pub struct OscReader {
    state: State,
    head: Vec<u8>,
    length: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Text,
    Escape,
    String,
}

impl OscReader {
    /// Calls `report` with the body of each report that ends in `bytes`.
    /// Returns true if a string has gone on too long, and the emulator is to be sent [`CANCEL`].
    pub fn read(&mut self, mut bytes: &[u8], mut report: impl FnMut(&str)) -> bool {
        while let [first, rest @ ..] = bytes {
            match self.state {
                State::Text => {
                    // Escapes are many and brackets few, and only the last escape before a bracket can open a string.
                    let bracket = memchr::memchr(b']', bytes).unwrap_or(bytes.len());
                    let Some(at) = memchr::memrchr(ESC, &bytes[..bracket]) else {
                        bytes = bytes.get(bracket + 1..).unwrap_or_default();
                        continue;
                    };
                    self.state = State::Escape;
                    bytes = &bytes[at + 1..];
                }
                State::Escape => {
                    self.state = match *first {
                        b']' => State::String,
                        // As in the emulator, most other bytes that are no part of a sequence leave it open.
                        CANCEL | 0x1a | 0x20..=0x7e => State::Text,
                        _ => State::Escape,
                    };
                    bytes = rest;
                    self.length = 0;
                    self.head.clear();
                }
                State::String => {
                    let end = bytes.iter().position(|byte| matches!(*byte, 0x07 | ESC | CANCEL | 0x1a));
                    let (part, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
                    self.length += part.len();
                    self.head.extend(part.iter().take(REPORT_LIMIT - self.head.len()));
                    if let (Some(0x07 | &ESC), Some(body)) = (rest.first(), self.head.strip_prefix(PREFIX)) {
                        report(&String::from_utf8_lossy(body));
                    }
                    self.state = if end.is_some() { State::Text } else { State::String };
                    bytes = rest;
                }
            }
        }
        let runaway = self.state == State::String && self.length > STRING_LIMIT;
        if runaway {
            self.state = State::Text;
        }
        runaway
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_found_wherever_the_output_is_split() {
        let output = b"a\x1b]0;title\x07\x1b]7501;?\x1b\\b\x1b[1m\x1b]7501;state=idle\x07\x1b]7501;dropped\x18";
        for size in 1..output.len() {
            let (mut reader, mut found) = (OscReader::default(), Vec::new());
            for chunk in output.chunks(size) {
                reader.read(chunk, |body| found.push(body.to_owned()));
            }
            assert_eq!(found, ["?", "state=idle"]);
        }
    }

    #[test]
    fn a_string_that_never_ends_is_cancelled() {
        let mut reader = OscReader::default();
        assert!(!reader.read(b"\x1b]0;", |_| {}));
        assert!(reader.read(&vec![b'x'; STRING_LIMIT], |_| {}));
    }
}
