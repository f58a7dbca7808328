//! Packets on a socket, for the supervisor's side.

use crate::{
    error::Result,
    protocol::{HEADER, Kind, Packet},
    view::Reply,
};
use std::{io, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
};

/// Well within the time that a client waits without being told to.
const HOLD_INTERVAL: Duration = Duration::from_millis(700);

pub fn split(stream: UnixStream) -> (Reader, Writer) {
    let (reader, writer) = stream.into_split();
    (Reader(BufReader::new(reader)), Writer(writer))
}

pub struct Reader(BufReader<OwnedReadHalf>);

impl Reader {
    pub async fn packet(&mut self) -> io::Result<Packet> {
        let mut header = [0; HEADER];
        self.0.read_exact(&mut header).await?;
        let (kind, length) = Packet::header(header)?;
        // Memory is taken as the bytes come, not on the header's word.
        let mut body = Vec::new();
        let read = (&mut self.0).take(length as u64).read_to_end(&mut body).await?;
        if read == length { Ok(Packet { kind, body }) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    /// Returns when the client says more, or hangs up.
    pub async fn stirs(&mut self) {
        let _ = self.0.fill_buf().await;
    }
}

pub struct Writer(OwnedWriteHalf);

impl Writer {
    pub async fn send(&mut self, packet: Packet) -> io::Result<()> {
        let mut bytes = Vec::new();
        packet.encode(&mut bytes);
        self.0.write_all(&bytes).await
    }

    /// Keeps the client waiting for as long as the answer takes.
    pub async fn hold_for<T>(&mut self, answer: impl Future<Output = T>) -> T {
        let mut answer = std::pin::pin!(answer);
        loop {
            match tokio::time::timeout(HOLD_INTERVAL, &mut answer).await {
                Ok(answer) => return answer,
                // A client that has gone is noticed when the answer is sent.
                Err(_) => drop(self.send(Packet::raw(Kind::Hold, "")).await),
            }
        }
    }

    pub async fn reply(&mut self, reply: Result<Reply>) -> io::Result<()> {
        self.send(Packet::json(Kind::Reply, &reply)).await
    }
}
