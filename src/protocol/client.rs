//! The blocking client that every front end uses.

use super::{HOLD_FOR_EVER, Hello, Kind, Packet, Request, VERSION, Welcome};
use crate::{
    error::{Error, Exit, Result},
    model::Frame,
    view::{Interest, Reply, Status, Update},
};
use std::{
    io,
    io::{BufReader, Write},
    os::unix::net::UnixStream,
    path::Path,
    time::Duration,
};

/// An agent's environment has these two, and so do its hooks, its tools and its shell.
pub const SOCKET_VARIABLE: &str = "TEAMCTL_SOCKET";
/// Claude Code can be set to keep any variable with TOKEN in its name from hooks and servers.
pub const TOKEN_VARIABLE: &str = "TEAMCTL_CALLER";
/// What the agents of a 0.2.0 supervisor have, who keep working through an upgrade.
const FORMER_TOKEN_VARIABLE: &str = "TEAMCTL_TOKEN";

/// An agent is kept waiting no longer than this by a supervisor that does not answer a hook.
pub const HOOK_PATIENCE: Duration = Duration::from_millis(1800);
/// The guard, a tool, and a hook that is held back on purpose wait this long. Claude Code's own time-out is longer.
pub const LONG_PATIENCE: Duration = Duration::from_secs(20);

pub struct Client {
    stream: BufReader<UnixStream>,
    version: u32,
}

impl Client {
    pub fn connect(socket: &Path, inbox: Option<String>) -> io::Result<Self> {
        let stream = BufReader::new(UnixStream::connect(socket)?);
        let mut client = Self { stream, version: VERSION };
        let hello = Hello {
            version: VERSION,
            token: std::env::var(TOKEN_VARIABLE).or_else(|_| std::env::var(FORMER_TOKEN_VARIABLE)).ok(),
            inbox,
        };
        client.send(&Packet::json(Kind::Hello, &hello))?;
        Ok(client)
    }

    /// Connects to the supervisor that started this process's agent.
    pub fn of_agent(inbox: Option<String>) -> io::Result<Self> {
        Self::connect(std::env::var_os(SOCKET_VARIABLE).ok_or(io::ErrorKind::NotFound)?.as_ref(), inbox)
    }

    pub fn set_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.stream.get_ref().set_read_timeout(timeout)?;
        self.stream.get_ref().set_write_timeout(timeout)
    }

    pub fn send(&mut self, packet: &Packet) -> io::Result<()> {
        let mut bytes = Vec::new();
        packet.encode(&mut bytes);
        self.stream.get_mut().write_all(&bytes)
    }

    pub fn receive(&mut self) -> io::Result<Packet> {
        let packet = Packet::read(&mut self.stream)?;
        if packet.kind != Kind::Welcome {
            return Ok(packet);
        }
        self.version = packet.parse::<Welcome>()?.version;
        Packet::read(&mut self.stream)
    }

    /// A second handle on the connection, for another thread to send on.
    pub fn sender(&self) -> Result<Self> {
        let stream = self.stream.get_ref().try_clone().map_err(lost)?;
        Ok(Self { stream: BufReader::with_capacity(0, stream), version: self.version })
    }

    /// Ends the connection for every handle on it.
    pub fn close(&self) {
        let _ = self.stream.get_ref().shutdown(std::net::Shutdown::Both);
    }

    pub fn ask(&mut self, request: &Request) -> Result<Reply> {
        self.send(&Packet::json(Kind::Request, request)).map_err(lost)?;
        self.reply()
    }

    fn reply(&mut self) -> Result<Reply> {
        let packet = self.receive();
        if self.version != VERSION {
            return Err(Error::new(
                "the running team was started by another version of teamctl",
                "run `teamctl down`, then `teamctl up`; the agents keep their conversations",
            ));
        }
        packet.and_then(|packet| packet.parse()).map_err(lost)?
    }

    /// An update now and after each change. The last item is the error that ended the connection.
    pub fn subscribe(mut self, interest: Interest) -> impl Iterator<Item = Result<Update>> {
        let mut request = Some(Request::Subscribe(interest));
        let mut ended = false;
        std::iter::from_fn(move || {
            if ended {
                return None;
            }
            let reply = request.take().map(|request| self.ask(&request)).unwrap_or_else(|| self.reply());
            ended = reply.is_err();
            Some(reply.and_then(Update::try_from))
        })
    }

    /// The subscription, for a caller that wants only the status.
    pub fn statuses(self) -> impl Iterator<Item = Result<Status>> {
        self.subscribe(Interest::Status).map(|update| Ok(update?.status))
    }

    /// Passes on a hook's input. `print` is given its output, if it has any, and the receipt follows that.
    pub fn hook(
        &mut self,
        input: Vec<u8>,
        patience: Duration,
        print: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.set_timeout(Some(patience))?;
        self.send(&Packet::raw(Kind::Hook, input))?;
        loop {
            let packet = self.receive()?;
            match packet.kind {
                Kind::Hold if packet.body == HOLD_FOR_EVER.as_bytes() => self.set_timeout(None)?,
                Kind::Hold => self.set_timeout(Some(LONG_PATIENCE))?,
                Kind::Output if packet.body.is_empty() => return Ok(()),
                Kind::Output => return print(&packet.body).and_then(|()| self.send(&Packet::raw(Kind::Output, ""))),
                _ => return Err(io::ErrorKind::PermissionDenied.into()),
            }
        }
    }

    /// After an `Attach`: the frames, until the connection ends.
    pub fn frames(mut self) -> impl Iterator<Item = Frame> {
        std::iter::from_fn(move || self.receive().and_then(|packet| packet.parse()).ok())
    }

    /// Stops the team, and returns once it has stopped.
    pub fn down(mut self) -> Result<()> {
        self.send(&Packet::raw(Kind::Down, "")).map_err(lost)?;
        match self.receive() {
            Ok(refusal) => Err(Error::new(String::from_utf8_lossy(&refusal.body), "")),
            Err(_) => Ok(()),
        }
    }
}

fn lost(error: io::Error) -> Error {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
    match error.kind() {
        WouldBlock | TimedOut => Error::new("the supervisor did not answer in time", "try again"),
        UnexpectedEof | BrokenPipe | ConnectionReset => {
            Error::new("the team has stopped", "start it with `teamctl up`").exit(Exit::TeamDown)
        }
        _ => Error::new(format!("cannot talk to the supervisor: {error}"), "run `teamctl down`, then `teamctl up`"),
    }
}
