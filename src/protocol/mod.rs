//! What is said on the supervisor's socket.
//!
//! A packet is a four-byte big-endian length, a kind byte and that many bytes of body. A client opens with `Hello`
//! and, without waiting, says what it wants. The supervisor answers with `Welcome`, then with what was asked for.
//!
//! Only `Request`, `Reply`, `Keys`, `Resize` and `Frame` depend on [`VERSION`]. The rest never change, so that a
//! newer binary can serve the hooks and tools of an older supervisor's agents, and can stop that supervisor.

mod client;

pub use client::{Client, HOOK_PATIENCE, LONG_PATIENCE, SOCKET_VARIABLE, TOKEN_VARIABLE};

use crate::{
    config::Setup,
    error::Result,
    model::{Address, Size, op::Op},
    view::Interest,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{io, path::PathBuf};

pub const VERSION: u32 = 4;
/// The body of a `Hold` after which the client is to wait without a limit.
pub const HOLD_FOR_EVER: &str = "for ever";
pub const HEADER: usize = 5;
/// Room for a hook's report of a very large write, or for a listing of the largest board.
const BODY_LIMIT: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    Hello = 1,
    Welcome,
    /// Stop the team. The connection closes when it has stopped.
    Down,
    /// A hook's standard input.
    Hook,
    /// What a hook prints. It sends back an empty `Output` once it has.
    Output,
    /// An `Output`, or the result of a `Call`, is held back on purpose: keep waiting.
    Hold,
    /// Asks for, or holds, the caller's tools as MCP lists them. The MCP server keeps this connection for life.
    Tools,
    /// A `ToolUse`, or its `ToolResult`.
    Call,
    /// Text for a caller that is turned away.
    Refused,
    Request,
    /// A `Result<Reply>`.
    Reply,
    Keys,
    Resize,
    Frame,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    /// An agent's token for this launch.
    pub token: Option<String>,
    /// The calling agent's inbox socket, which only its hooks are told.
    pub inbox: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Welcome {
    pub version: u32,
    pub pid: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ToolUse {
    pub name: String,
    pub arguments: serde_json::Map<String, serde_json::Value>,
}

pub type ToolResult = Result<String, String>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Op(Op),
    Up(Box<Up>),
    /// Replies when every one of these messages has its receipt.
    Receipts(Vec<Address>),
    /// Replies with an `Update` now, and again after each change.
    Subscribe(Interest),
    Peek {
        agent: String,
    },
    /// After one reply, frames go out and keys come in. A viewer with no size leaves the agent's as it is.
    Attach {
        agent: String,
        size: Option<Size>,
    },
}

/// Makes the team match `setup`, whose grants the user has accepted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Up {
    pub setup: Setup,
    pub goal: Option<String>,
    pub claude: PathBuf,
    pub dry_run: bool,
}

#[derive(Debug, PartialEq)]
pub struct Packet {
    pub kind: Kind,
    pub body: Vec<u8>,
}

impl Packet {
    pub fn raw(kind: Kind, body: impl Into<Vec<u8>>) -> Self {
        Self { kind, body: body.into() }
    }

    /// A value that JSON cannot hold, such as a path that is not UTF-8, gives a body that the other end rejects.
    pub fn json(kind: Kind, value: &impl Serialize) -> Self {
        Self { kind, body: serde_json::to_vec(value).unwrap_or_default() }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend((self.body.len() as u32).to_be_bytes());
        out.push(self.kind as u8);
        out.extend(&self.body);
    }

    /// The kind and the length of the body that follows.
    pub fn header([length @ .., kind]: [u8; HEADER]) -> io::Result<(Kind, usize)> {
        let length = u32::from_be_bytes(length) as usize;
        match Kind::from_repr(kind) {
            Some(kind) if length <= BODY_LIMIT => Ok((kind, length)),
            _ => Err(io::Error::new(io::ErrorKind::InvalidData, "not a teamctl packet, or one that is too large")),
        }
    }

    pub fn read(from: &mut impl io::Read) -> io::Result<Self> {
        let mut header = [0; HEADER];
        from.read_exact(&mut header)?;
        let (kind, length) = Self::header(header)?;
        let mut body = vec![0; length];
        from.read_exact(&mut body)?;
        Ok(Self { kind, body })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_packets_that_cross_versions_keep_their_bytes() {
        let mut wire = Vec::new();
        Packet::json(Kind::Hello, &Hello { version: 1, ..Hello::default() }).encode(&mut wire);
        Packet::json(Kind::Welcome, &Welcome { version: 1, pid: 7 }).encode(&mut wire);
        for kind in [Kind::Down, Kind::Hook, Kind::Output, Kind::Hold, Kind::Tools, Kind::Call, Kind::Refused] {
            Packet::raw(kind, "").encode(&mut wire);
        }
        let golden =
            b"\0\0\0\x27\x01{\"version\":1,\"token\":null,\"inbox\":null}\0\0\0\x15\x02{\"version\":1,\"pid\":7}\
            \0\0\0\0\x03\0\0\0\0\x04\0\0\0\0\x05\0\0\0\0\x06\0\0\0\0\x07\0\0\0\0\x08\0\0\0\0\x09";
        assert_eq!(wire, golden);
    }

    #[test]
    fn an_absurd_length_is_refused_before_anything_is_allocated() {
        assert!(Packet::header([0xff, 0xff, 0xff, 0xff, 1]).is_err());
        assert!(Packet::header([0, 0, 0, 0, 99]).is_err());
    }
}
