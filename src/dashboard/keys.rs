//! The user's input, turned back into the bytes that an agent's terminal expects.

use crate::model::Modes;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

pub fn encode(key: KeyEvent, modes: &Modes) -> Vec<u8> {
    let held = |modifier| key.modifiers.contains(modifier);
    let (shift, alt, control) = (held(KeyModifiers::SHIFT), held(KeyModifiers::ALT), held(KeyModifiers::CONTROL));
    let modifiers = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(control);
    let suffix = if modifiers > 1 { format!(";{modifiers}") } else { String::new() };
    let cursor = |letter: char| match modifiers {
        1 if modes.private.contains(&1) => format!("\x1bO{letter}"),
        1 => format!("\x1b[{letter}"),
        _ => format!("\x1b[1{suffix}{letter}"),
    };
    let character = |c: char| match c {
        _ if modes.keyboard != 0 && (alt || control || c == '\x1b' || (shift && c.is_control())) => {
            format!("\x1b[{}{suffix}u", c as u32)
        }
        '@'..='~' | ' ' if control => format!("{}{}", if alt { "\x1b" } else { "" }, (c as u8 & 0x1f) as char),
        _ => format!("{}{c}", if alt { "\x1b" } else { "" }),
    };
    let bytes = match key.code {
        // Without the kitty protocol, these three are reported as the digits that send the same bytes.
        KeyCode::Char('5') if control => character(']'),
        KeyCode::Char('6') if control => character('^'),
        KeyCode::Char('7') if control => character('_'),
        KeyCode::Char(c) => character(c),
        KeyCode::Enter => character('\r'),
        KeyCode::Tab => character('\t'),
        KeyCode::Backspace => character('\x7f'),
        KeyCode::Esc => character('\x1b'),
        KeyCode::BackTab => "\x1b[Z".into(),
        KeyCode::Up => cursor('A'),
        KeyCode::Down => cursor('B'),
        KeyCode::Right => cursor('C'),
        KeyCode::Left => cursor('D'),
        KeyCode::Home => cursor('H'),
        KeyCode::End => cursor('F'),
        KeyCode::Delete => format!("\x1b[3{suffix}~"),
        KeyCode::PageUp => format!("\x1b[5{suffix}~"),
        KeyCode::PageDown => format!("\x1b[6{suffix}~"),
        _ => String::new(),
    };
    bytes.into()
}

/// An escape in the text could end the paste early, and have the rest taken as keys.
pub fn paste(text: &str, modes: &Modes) -> Vec<u8> {
    let text = text.replace('\x1b', "");
    if modes.private.contains(&2004) { format!("\x1b[200~{text}\x1b[201~") } else { text }.into()
}

pub fn mouse(mouse: MouseEvent, (column, row): (u16, u16), modes: &Modes) -> Vec<u8> {
    let (button, end) = match mouse.kind {
        _ if !modes.private.contains(&1006) => return Vec::new(),
        MouseEventKind::Down(MouseButton::Left) => (0, 'M'),
        MouseEventKind::Up(MouseButton::Left) => (0, 'm'),
        MouseEventKind::Drag(MouseButton::Left) => (32, 'M'),
        MouseEventKind::ScrollUp => (64, 'M'),
        MouseEventKind::ScrollDown => (65, 'M'),
        _ => return Vec::new(),
    };
    format!("\x1b[<{button};{};{}{end}", column + 1, row + 1).into()
}
