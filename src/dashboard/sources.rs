//! The threads that bring the dashboard its events and carry out its commands. None of them can hold up a key.

use super::app::{Command, Event, WantedDiff};
use crate::{
    engine::{load_setup, untrusted},
    error::{Error, Result},
    link::{
        Link, review,
        up::{self, Progress},
    },
    model::{AgentName, Size},
    project::Project,
    protocol::{Client, Kind, Packet, Request},
    tree::FilePatch,
    view::{Caption, Done, Interest, Reply, Status, Update},
};
use std::{
    collections::BTreeMap,
    sync::mpsc::{self, Receiver, Sender, SyncSender},
    thread,
};

pub struct Sources {
    project: Project,
    events: SyncSender<Event>,
    /// Tells the thread that follows the team, when it has stopped, to look again.
    look_again: Sender<()>,
    viewers: BTreeMap<AgentName, Viewer>,
    /// To the thread that makes diffs, and what it was last asked for.
    diffs: Sender<WantedDiff>,
    last_diff: Option<WantedDiff>,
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
            while let Ok(input) = crossterm::event::read() {
                keys.send(Event::Input(input))?;
            }
            keys.send(Event::Close)
        });
        let (look_again, asked) = mpsc::channel();
        let (updates, followed) = (events.clone(), project.clone());
        thread::spawn(move || {
            follow(client, &updates)?;
            for () in asked {
                let Ok(client) = Link::supervisor(&followed) else { continue };
                follow(client, &updates)?;
            }
            Some(())
        });
        let (diffs, wanted) = mpsc::channel();
        let (made, diffed) = (events.clone(), project.clone());
        thread::spawn(move || make_diffs(&diffed, &wanted, &made));
        (
            Self { project: project.clone(), events, look_again, viewers: BTreeMap::new(), diffs, last_diff: None },
            incoming,
        )
    }

    pub fn narrate(&self, captions: Receiver<Caption>) {
        let events = self.events.clone();
        thread::spawn(move || {
            captions.iter().map(Event::Caption).chain([Event::Close]).try_for_each(|event| events.send(event))
        });
    }

    pub fn perform(&mut self, command: Command) {
        let (project, events, look_again) = (self.project.clone(), self.events.clone(), self.look_again.clone());
        let op = match command {
            Command::Keys(agent, keys) => {
                if let Some(viewer) = self.viewers.get(&agent) {
                    let _ = viewer.packets.send(Packet::raw(Kind::Keys, keys));
                }
                return;
            }
            Command::Quit | Command::Fail(_) => return,
            Command::Perform(op) => Some(op),
            Command::Up => None,
        };
        thread::spawn(move || {
            let outcome = op.map_or_else(|| bring_up(&project, &look_again), |op| Link::open(&project)?.perform(op));
            let _ = events.send(Event::Outcome(Box::new(outcome)));
            look_again.send(())
        });
    }

    pub fn fetch_diff(&mut self, wanted: Option<WantedDiff>) {
        if let Some(wanted) = wanted.filter(|_| wanted != self.last_diff) {
            let _ = self.diffs.send(wanted);
        }
        self.last_diff = wanted;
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
            if viewer.size != *size {
                viewer.size = *size;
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

/// Of those that have been asked for meanwhile, only the last is made.
fn make_diffs(project: &Project, wanted: &Receiver<WantedDiff>, events: &SyncSender<Event>) -> Option<()> {
    loop {
        let first = wanted.recv().ok()?;
        let latest = wanted.try_iter().last().unwrap_or(first);
        let patches = review::of(project, latest.0).and_then(|review| review::patches(project, &review));
        events
            .send(Event::Diff(latest, patches.map(|patches| patches.iter().map(FilePatch::readable).collect())))
            .ok()?;
    }
}

/// `up`, unless team.toml has something new to confirm, which takes more room than the dashboard has.
fn bring_up(project: &Project, look_again: &Sender<()>) -> Result<Reply> {
    let setup = load_setup(&project.root)?;
    if !untrusted(project, &setup.config).is_empty() {
        return Err(Error::new("team.toml runs or allows something new", "run `teamctl up` in a shell to confirm it"));
    }
    let (claude, _) = up::usable_claude(&setup.config)?;
    up::start(project, setup, claude, None, |progress| {
        if matches!(progress, Progress::Planned(_)) {
            let _ = look_again.send(());
        }
    })?;
    Ok(Done { text: "The team matches team.toml.".into(), ..Done::default() }.into())
}

/// Sends updates until the team stops, and then one that says so. Returns `None` if the dashboard is closing.
fn follow(client: Client, events: &SyncSender<Event>) -> Option<()> {
    let mut last = None;
    for update in client.subscribe(Interest::Everything) {
        match update {
            Ok(update) => {
                last = Some(update.status.clone());
                events.send(Event::Update(Box::new(update))).ok()?;
            }
            Err(error) if last.is_none() => events.send(Event::Lost(error)).ok()?,
            Err(_) => {}
        }
    }
    // What is stored now may be the next run's blank state. The last that was shown says more.
    let Some(status) = last.map(Status::into_down) else { return Some(()) };
    events.send(Event::Update(Box::new(Update { status, ..Update::default() }))).ok()
}
