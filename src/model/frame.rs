//! An agent's screen, as it is sent to viewers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

impl Default for Size {
    fn default() -> Self {
        Self { columns: 120, rows: 40 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Colour {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub fg: Colour,
    pub bg: Colour,
    /// Bit n stands for SGR n: 1 is bold, 2 dim, 3 italic, and so on up to 9.
    pub attributes: u16,
}

/// Runs of text, without the blanks at the end of the row.
pub type Row = Vec<(Look, String)>;

/// What a viewer's terminal must be set to, for its input to be what the agent expects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Modes {
    /// The DEC private modes that are on.
    pub private: Vec<u16>,
    /// Flags of the kitty keyboard protocol.
    pub keyboard: u8,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub size: Size,
    /// The rows that differ from the viewer's last frame.
    pub rows: Vec<(u16, Row)>,
    /// Column and row. It matters while hidden too: an input method opens there.
    pub cursor: (u16, u16),
    pub cursor_shown: bool,
    pub modes: Modes,
    pub bell: bool,
    /// Text that the agent copied.
    pub clipboard: Option<String>,
}
