//! One client's connection, from the hello on.

use super::{
    State, Supervisor,
    identity::Caller,
    wire,
    wire::{Reader, Writer},
};
use crate::{
    engine::Subscription,
    error::{Error, Result},
    model::{
        Actor, AgentName, Refusal, Report, op,
        op::{Op, Subject},
    },
    protocol::{Hello, Kind, Packet, Request, Up, VERSION, Welcome},
    view::{Done, Interest, Reply},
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
                let result = connection.writer.hold_for(self.complete(|engine| engine.call(&agent, call))).await;
                connection.writer.send(Packet::json(Kind::Call, &result)).await
            }
            (Kind::Down, _) => match self.require_user(connection) {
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
            Caller::Stray => Err(state.engine.refuse(&Actor::Teamctl, &Refusal::UserOnly)),
        }
    }

    fn require_user(&self, connection: &Connection) -> Result<()> {
        match self.actor(connection)? {
            Actor::User => Ok(()),
            other => Err(self.state().engine.refuse(&other, &Refusal::UserOnly)),
        }
    }

    async fn request(&self, connection: &mut Connection, request: Request) -> io::Result<()> {
        let reply = match request {
            // Anyone may see the status, which spares the most frequent request a walk up the process tree.
            Request::Op(op @ Op::Read(op::Read { what: Subject::Team, .. })) => {
                self.complete(|engine| engine.ask(&Actor::User, op)).await
            }
            Request::Op(op) => self.operate(connection, op).await,
            Request::Receipts(sent) => {
                tokio::select! {
                    () = self.until(|state| sent.iter().all(|address| state.engine.team().is_received(address))) => {}
                    () = connection.reader.stirs() => return Ok(()),
                }
                Ok(Done::default().into())
            }
            Request::Up(up) => self.require_user(connection).and_then(|()| self.up(*up)),
            // Everything includes the asks, which may have a secret in a command.
            Request::Subscribe(interest) => {
                match if interest == Interest::Status { Ok(()) } else { self.require_user(connection) } {
                    Ok(()) => return self.serve_subscription(connection, interest).await,
                    Err(error) => Err(error),
                }
            }
            Request::Peek { agent } => self.terminal(connection, &agent).map(|(_, terminal)| terminal.text().into()),
            Request::Attach { agent, size } => match self.terminal(connection, &agent) {
                Ok((agent, terminal)) => {
                    return self.view(&mut connection.reader, &mut connection.writer, agent, terminal, size).await;
                }
                Err(error) => Err(error),
            },
        };
        connection.writer.reply(reply).await
    }

    fn require_not_stopping(&self) -> Result<()> {
        if self.state().stopping { Err(Error::team_down()) } else { Ok(()) }
    }

    async fn operate(&self, connection: &Connection, op: Op) -> Result<Reply> {
        let actor = self.actor(connection)?;
        self.require_not_stopping()?;
        self.complete(|engine| engine.ask(&actor, op)).await
    }

    fn up(&self, mut up: Up) -> Result<Reply> {
        self.require_not_stopping()?;
        up.setup.set_root(&self.state().engine.project().root);
        let plan = self.state().engine.up(&up)?;
        if !up.dry_run {
            self.state().claude = up.claude;
            self.watch_boards();
            let scan = self.state().engine.first_scan();
            self.in_background(scan);
        }
        self.step(|_| ());
        Ok(plan.into())
    }

    /// A screen may show anything, and keys may approve anything, so both are for the user alone.
    fn terminal(&self, connection: &Connection, name: &str) -> Result<(AgentName, crate::terminal::Terminal)> {
        self.require_user(connection)?;
        let State { engine, agents, .. } = &mut *self.state();
        let agent = engine.team().agent_named(name, &[]).map_err(|refusal| engine.refuse(&Actor::User, &refusal))?;
        Ok((agent.clone(), agents.entry(agent).or_default().terminal.clone()))
    }

    async fn serve_subscription(&self, connection: &mut Connection, interest: Interest) -> io::Result<()> {
        let mut subscription = Subscription::new(interest);
        let mut stepped = self.stepped.subscribe();
        let mut closing = self.closing.subscribe();
        loop {
            let is_last = *closing.borrow();
            let update = self.state().engine.update(&mut subscription);
            if let Some(update) = update {
                connection.writer.reply(Ok(update.into())).await?;
            }
            if is_last {
                return Ok(());
            }
            tokio::select! {
                _ = stepped.changed() => {}
                _ = closing.changed() => {}
                () = connection.reader.stirs() => return Ok(()),
            }
        }
    }
}
