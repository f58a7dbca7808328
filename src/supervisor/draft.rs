//! Whether the user has typed something into an agent's prompt, and not sent it yet.

const ESCAPE: u8 = 0x1b;

/// Whether there is a draft after these keys, if they say. Only the last that counts is looked at.
pub fn after_keys(keys: &[u8]) -> Option<bool> {
    const ENDINGS: [&[u8]; 6] = [b"\r", b"\x03", b"\x15", b"\x1b[13u", b"\x1b[99;5u", b"\x1b[117;5u"];
    let is_paste = keys.ends_with(b"\x1b[201~");
    let is_text = !keys.contains(&ESCAPE) && keys.last().is_some_and(|key| !key.is_ascii_control());
    if ENDINGS.iter().any(|ending| keys.ends_with(ending)) {
        Some(false)
    } else {
        (is_paste || is_text).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_makes_a_draft_enter_ends_it_and_the_mouse_does_neither() {
        let keys: [&[u8]; 5] = [b"a", "あ".as_bytes(), b"\x1b[200~a\r\x1b[201~", b"ab\r", b"\x1b[<35;1;1M"];
        assert_eq!(keys.map(after_keys), [Some(true), Some(true), Some(true), Some(false), None]);
    }
}
