//! The key that ends `attach`.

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
