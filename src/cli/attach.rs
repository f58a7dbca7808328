use super::output::note;
use crate::{
    error::{Error, Result},
    link::Link,
    model::{AgentState, Frame},
    project::Project,
    protocol::{Kind, Packet, Request},
    terminal::{
        DetachKey, Painter,
        user::{self, Takeover},
    },
    text,
    view::{Done, Status},
};
use std::{io::Read, sync::mpsc, thread};

#[derive(clap::Args)]
pub struct Attach {
    /// A role's key or title, or `lead`
    agent: String,
}

enum Event {
    Frame(Frame),
    Resized,
    /// With what to tell the user.
    Ended(String),
}

impl Attach {
    pub fn run(self, project: &Project) -> Result<()> {
        let mut client = Link::supervisor(project)?;
        let mut window = user::size();
        let size = user::is_interactive().then_some(window);
        let agent = text::join(Done::try_from(client.ask(&Request::Attach { agent: self.agent, size })?)?.agents);
        let statuses = Link::supervisor(project)?.statuses();
        let mut keys = client.sender()?;
        let mut resizes = signal_hook::iterator::Signals::new([signal_hook::consts::SIGWINCH])
            .map_err(|error| Error::io("use", "the terminal".as_ref(), error))?;
        let takeover = Takeover::begin("attach")?;

        // Keys and resizes go through one thread, so that their packets cannot interleave.
        let (outgoing, packets) = mpsc::sync_channel::<Packet>(1024);
        thread::spawn(move || packets.iter().try_for_each(|packet| keys.send(&packet)));
        let (events, incoming) = mpsc::sync_channel(1);
        let [frames, resized, typed, watched] = [(); 4].map(|()| events.clone());
        thread::spawn(move || {
            client.frames().try_for_each(|frame| frames.send(Event::Frame(frame)))?;
            frames.send(Event::Ended("The team has stopped.".into()))
        });
        thread::spawn(move || resizes.forever().try_for_each(|_| resized.send(Event::Resized)));
        let (name, typing) = (agent.clone(), outgoing.clone());
        thread::spawn(move || {
            forward_keys(&typing);
            typed.send(Event::Ended(format!("Detached from {name}, which keeps running.")))
        });
        thread::spawn(move || {
            let stopped = |status: Status| status.agent(&agent).is_none_or(|agent| agent.state == AgentState::Stopped);
            let goodbye = format!(
                "{agent} is stopped. `teamctl peek {agent}` shows its last screen; `teamctl restart {agent}` starts it."
            );
            let has_stopped = statuses.flatten().any(stopped);
            if has_stopped {
                let _ = watched.send(Event::Ended(goodbye));
            }
        });

        let mut painter = Painter::default();
        let goodbye = loop {
            match incoming.recv().unwrap_or(Event::Ended(String::new())) {
                Event::Frame(frame) => {
                    let shown = user::show(&painter.paint(&frame, window));
                    if let Err(error) = shown {
                        break error.to_string();
                    }
                }
                Event::Resized => {
                    window = user::size();
                    let _ = outgoing.try_send(Packet::json(Kind::Resize, &window));
                }
                Event::Ended(goodbye) => break goodbye,
            }
        };
        drop(takeover);
        note(&goodbye);
        Ok(())
    }
}

/// Passes the user's input on untouched, until the detach key or its end.
fn forward_keys(outgoing: &mpsc::SyncSender<Packet>) {
    let mut buffer = [0; 8192];
    let mut detach = DetachKey::default();
    while let Ok(read @ 1..) = std::io::stdin().read(&mut buffer) {
        let before = detach.find(&buffer[..read]);
        let keys = &buffer[..before.unwrap_or(read)];
        let sent = if keys.is_empty() { Ok(()) } else { outgoing.send(Packet::raw(Kind::Keys, keys)) };
        if sent.is_err() || before.is_some() {
            return;
        }
    }
}
