//! One client's connection, from the hello on.

use super::{
    State, Supervisor,
    identity::Caller,
    wire,
    wire::{Reader, Writer},
};
use crate::{
    error::{Error, Result},
    model::{Actor, AgentName, Done, Op, Refusal, Reply, Report, Subject, Up},
    protocol::{Hello, Kind, Packet, Request, VERSION, Welcome},
};
use std::{io, time::Duration};
use tokio::{net::UnixStream, time::timeout};

/// A client that has not said hello after this is not one of ours.
const HELLO_PATIENCE: Duration = Duration::from_secs(30);

pub struct Connection {
    pub reader: Reader,
    pub writer: Writer,
    pub hello: Hello,
    pid: Option<u32>,
}

impl Supervisor {
    pub(super) async fn converse(self, stream: UnixStream) {
        let served = async {
            let peer = stream.peer_cred()?;
            if peer.uid() != rustix::process::geteuid().as_raw() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            let (mut reader, mut writer) = wire::split(stream);
            let hello = timeout(HELLO_PATIENCE, reader.packet()).await??.parse()?;
            // A hook that has given up waiting has gone, but its report is still to be read.
            let _ =
                writer.send(Packet::json(Kind::Welcome, &Welcome { version: VERSION, pid: std::process::id() })).await;
            let mut connection = Connection { reader, writer, hello, pid: peer.pid().map(|pid| pid as u32) };
            loop {
                let packet = connection.reader.packet().await?;
                self.serve_packet(&mut connection, packet).await?;
            }
        };
        let ended: io::Result<()> = served.await;
        tracing::trace!("a connection ended: {ended:?}");
    }

    async fn serve_packet(&self, connection: &mut Connection, packet: Packet) -> io::Result<()> {
        let holder = self.state().token_holder(connection.hello.token.as_deref());
        match (packet.kind, holder) {
            (Kind::Hook, Some((agent, launch))) => self.hook(connection, &agent, launch, &packet.body).await,
            (Kind::Tools, Some((agent, launch))) => {
                let tools = self.state().engine.tools(&agent);
                connection.writer.send(Packet::json(Kind::Tools, &tools)).await?;
                self.report(&agent, launch, Report::ToolsListed);
                connection.reader.stirs().await;
                self.report(&agent, launch, Report::ToolsGone);
                Ok(())
            }
            (Kind::Call, Some((agent, _))) => {
                let call = packet.parse()?;
                let result = self.step(|engine| engine.call(&agent, call));
                connection.writer.send(Packet::json(Kind::Call, &result)).await
            }
            (Kind::Down, _) => match self.need_user(connection) {
                Ok(()) => {
                    self.stop();
                    std::future::pending().await
                }
                Err(error) => {
                    connection.writer.send(Packet::raw(Kind::Refused, format!("{}; {}", error.cause, error.hint))).await
                }
            },
            (Kind::Request, _) if connection.hello.version == VERSION => {
                self.request(connection, packet.parse()?).await
            }
            _ => connection.writer.send(Packet::raw(Kind::Refused, "")).await,
        }
    }

    fn actor(&self, connection: &Connection) -> Result<Actor> {
        let state = self.state();
        match state.identify(connection.hello.token.as_deref(), connection.pid) {
            Caller::User => Ok(Actor::User),
            Caller::Agent(name) => Ok(Actor::Agent(name)),
            Caller::Stray => Err(state.engine.renderer().refuse(&Refusal::UserOnly)),
        }
    }

    fn need_user(&self, connection: &Connection) -> Result<()> {
        match self.actor(connection)? {
            Actor::User => Ok(()),
            _ => Err(self.state().engine.renderer().refuse(&Refusal::UserOnly)),
        }
    }

    async fn request(&self, connection: &mut Connection, request: Request) -> io::Result<()> {
        let reply = match request {
            // Anyone may see the status, which spares the most frequent request a walk up the process tree.
            Request::Op(op @ Op::Read { what: Subject::Team, .. }) => self.step(|engine| engine.ask(&Actor::User, &op)),
            Request::Op(op) => self.actor(connection).and_then(|actor| self.operate(&actor, &op)),
            Request::Receipts(sent) => {
                tokio::select! {
                    () = self.until(|state| sent.iter().all(|address| state.engine.team.is_received(address))) => {}
                    () = connection.reader.stirs() => return Ok(()),
                }
                Ok(Reply::Done(Done::default()))
            }
            Request::Watch => return self.watch(connection).await,
            Request::Peek { agent } => {
                self.terminal(connection, &agent).map(|(_, terminal)| Reply::Screen(terminal.text()))
            }
            Request::Attach { agent, size } => match self.terminal(connection, &agent) {
                Ok((agent, terminal)) => {
                    return self.view(&mut connection.reader, &mut connection.writer, agent, terminal, size).await;
                }
                Err(error) => Err(error),
            },
        };
        connection.writer.reply(reply).await
    }

    fn operate(&self, actor: &Actor, op: &Op) -> Result<Reply> {
        if self.state().stopping {
            return Err(Error::team_down());
        }
        let Op::Up(Up { claude, dry_run: false, .. }) = op else { return self.step(|engine| engine.ask(actor, op)) };
        let reply = self.state().engine.ask(actor, op);
        if reply.is_ok() {
            self.state().claude = claude.clone();
        }
        self.step(|_| ());
        reply
    }

    /// A screen may show anything, and keys may approve anything, so both are for the user alone.
    fn terminal(&self, connection: &Connection, name: &str) -> Result<(AgentName, crate::terminal::Terminal)> {
        self.need_user(connection)?;
        let State { engine, agents, .. } = &mut *self.state();
        let agent = engine.team.agent(name).map_err(|refusal| engine.renderer_for(&Actor::User).refuse(&refusal))?;
        Ok((agent.clone(), agents.entry(agent).or_default().terminal.clone()))
    }

    async fn watch(&self, connection: &mut Connection) -> io::Result<()> {
        let (mut stepped, mut last) = (self.stepped.subscribe(), None);
        loop {
            let now = {
                let engine = &mut self.state().engine;
                (engine.status(), engine.commits())
            };
            if last.as_ref() != Some(&now) {
                connection.writer.reply(Ok(Reply::Status(Box::new(now.0.clone())))).await?;
                last = Some(now);
            }
            tokio::select! {
                _ = stepped.changed() => {}
                () = connection.reader.stirs() => return Ok(()),
            }
        }
    }
}
