//! The threads that bring the dashboard its events and carry out its commands. None of them can hold up a key.

use super::app::{Command, Event, LOG_LENGTH, Update};
use crate::{
    engine::Link,
    error::{Error, Result},
    model::{AgentName, AgentState, Done, LogEntry, Reply, Size, Status, Subject},
    project::Project,
    protocol::{Client, Kind, Packet, Request},
    store::{Position, Store},
    text,
};
use std::{
    collections::BTreeMap,
    process::Stdio,
    sync::mpsc::{self, Receiver, Sender, SyncSender},
    thread,
};

/// The feed keeps this much of a long message. `teamctl log` has all of it.
const FEED_TEXT: usize = 4000;

pub struct Sources {
    project: Project,
    events: SyncSender<Event>,
    /// Tells the thread that follows the team, when it has stopped, to look again.
    look_again: Sender<()>,
    viewers: BTreeMap<AgentName, Viewer>,
}

/// A connection to one agent's terminal. Dropping it ends both its threads.
struct Viewer {
    size: Option<Size>,
    packets: Sender<Packet>,
}

impl Sources {
    pub fn start(project: &Project, client: Client) -> (Self, Receiver<Event>) {
        let (events, incoming) = mpsc::sync_channel(64);
        let keys = events.clone();
        thread::spawn(move || {
            while crossterm::event::read().is_ok_and(|input| keys.send(Event::Input(input)).is_ok()) {}
            keys.send(Event::Close)
        });
        let (look_again, asked) = mpsc::channel();
        let mut follower = Follower { project: project.clone(), events: events.clone(), position: 0, shown: None };
        thread::spawn(move || {
            follower.follow(Ok(client));
            asked.iter().for_each(|()| follower.follow(Link::supervisor(&follower.project)));
        });
        (Self { project: project.clone(), events, look_again, viewers: BTreeMap::new() }, incoming)
    }

    pub fn narrate(&self, captions: Receiver<(String, String)>) {
        let events = self.events.clone();
        thread::spawn(move || {
            captions.iter().map(Event::Caption).chain([Event::Close]).try_for_each(|event| events.send(event))
        });
    }

    pub fn perform(&mut self, command: Command) {
        let (project, events, look_again) = (self.project.clone(), self.events.clone(), self.look_again.clone());
        let op = match command {
            Command::Keys(agent, keys) => {
                return drop(self.viewers.get(&agent).map(|viewer| viewer.packets.send(Packet::raw(Kind::Keys, keys))));
            }
            Command::Quit => return,
            Command::Ask(op) => Some(op),
            Command::Up => None,
        };
        thread::spawn(move || {
            let outcome = op.map_or_else(|| up(&project), |op| Link::open(&project)?.perform(op));
            (events.send(Event::Outcome(Box::new(outcome))), look_again.send(()))
        });
    }

    /// Connects to the terminals that are on screen, and to no others.
    pub fn view(&mut self, wanted: &BTreeMap<AgentName, Option<Size>>) {
        self.viewers
            .retain(|agent, viewer| wanted.get(agent).is_some_and(|size| size.is_some() == viewer.size.is_some()));
        for (agent, size) in wanted {
            let viewer = self
                .viewers
                .entry(agent.clone())
                .or_insert_with(|| Viewer::connect(&self.project, agent, *size, self.events.clone()));
            if std::mem::replace(&mut viewer.size, *size) != *size {
                let _ = viewer.packets.send(Packet::json(Kind::Resize, size));
            }
        }
    }
}

impl Viewer {
    fn connect(project: &Project, agent: &AgentName, size: Option<Size>, events: SyncSender<Event>) -> Self {
        let (packets, outgoing) = mpsc::channel::<Packet>();
        let (socket, agent) = (project.socket.clone(), agent.clone());
        thread::spawn(move || {
            let mut client = Client::connect(&socket, None).ok()?;
            client.ask(&Request::Attach { agent: agent.to_string(), size }).ok()?;
            let mut sender = client.sender().ok()?;
            thread::spawn(move || {
                let _ = outgoing.iter().try_for_each(|packet| sender.send(&packet));
                sender.close();
            });
            client.frames().try_for_each(|frame| events.send(Event::Frame(agent.clone(), frame))).ok()
        });
        Self { size, packets }
    }
}

/// `up` checks, confirms and starts; the command is where all of that is.
fn up(project: &Project) -> Result<Reply> {
    let run = || {
        std::process::Command::new(std::env::current_exe()?)
            .arg("-C")
            .arg(&project.root)
            .args(["up", "-d"])
            .stdin(Stdio::null())
            .output()
    };
    let output = run().map_err(|error| Error::io("run", "teamctl".as_ref(), error))?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.success() {
        true => Ok(Reply::Done(Done { text: "The team matches team.toml.".into(), ..Done::default() })),
        false => Err(Error::new(text::clip(&text::line(&said), 120), "run `teamctl up` in a shell to see it all")),
    }
}

struct Follower {
    project: Project,
    events: SyncSender<Event>,
    position: Position,
    shown: Option<Status>,
}

impl Follower {
    /// Sends updates until the team stops, and then one that says so.
    fn follow(&mut self, client: Result<Client>) {
        let store = Store::reader(&self.project.database()).ok().flatten();
        for status in client.into_iter().flat_map(Client::watch).flatten() {
            self.send(status, store.as_ref());
        }
        // What is stored now may be the next run's blank state. The last that was shown says more.
        let Some(mut status) = self.shown.clone() else { return drop(self.events.send(Event::Close)) };
        (status.running, status.needs, status.pending, status.finishing) = (false, Vec::new(), None, None);
        for agent in &mut status.agents {
            (agent.state, agent.detail, agent.pid) = (AgentState::Stopped, String::new(), None);
        }
        self.send(status, store.as_ref());
    }

    fn send(&mut self, status: Status, store: Option<&Store>) {
        let differs = |part: fn(&Status) -> u64| {
            self.shown.as_ref().is_none_or(|shown| part(shown) != part(&status) || (status.running && !shown.running))
        };
        let link = || Client::connect(&self.project.socket, None).ok().map(Link::Supervisor);
        let board = differs(|status| status.board_revision.0).then(|| link()?.read(Subject::Board).ok()).flatten();
        let work = |mut link: Link| Some((link.read(Subject::Topics).ok()?, link.read(Subject::Tasks).ok()?));
        let work = differs(|status| status.changes).then(|| work(link()?)).flatten();
        let entries =
            store.and_then(|store| store.log(self.position, None, Some(LOG_LENGTH as u32)).ok()).unwrap_or_default();
        self.position = entries.last().map_or(self.position, |(position, _)| *position);
        let this_run = entries
            .into_iter()
            .map(|(_, entry)| entry)
            .filter(|entry| status.started.is_none_or(|started| entry.at >= started));
        let log = this_run.map(|entry| LogEntry { text: text::clip(&entry.text, FEED_TEXT), ..entry }).collect();
        self.shown = Some(status.clone());
        let _ = self.events.send(Event::Update(Box::new(Update { status, board, work, log })));
    }
}
