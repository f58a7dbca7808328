//! Keeping one open page up to date. Each message is made when the last has been taken, so nothing piles up for a
//! slow reader, and one that has stopped reading is dropped.

use super::{
    Site,
    pages::{Address, Regions, Shown},
};
use crate::{
    model::{AgentName, Frame},
    protocol::{Client, Request},
};
use axum::{
    extract::{
        WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use std::{sync::Arc, thread, time::Duration};
use tokio::{
    sync::mpsc,
    task::spawn_blocking,
    time::{Instant, sleep_until, timeout},
};

pub const MOST_PAGES: usize = 32;
const SEND_PATIENCE: Duration = Duration::from_secs(30);
/// After making a page, it rests this long, or as long as that took. So a burst of changes is shown once.
const GAP: Duration = Duration::from_millis(10);
/// A page sends nothing on its socket but the protocol's own frames.
const MESSAGE_BYTES: usize = 1 << 10;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum News {
    Page(Regions),
    Frame(Frame),
}

pub fn begin(site: Arc<Site>, address: Address, upgrade: WebSocketUpgrade) -> Response {
    let Ok(slot) = site.live_slots.clone().try_acquire_owned() else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let upgrade = upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES).read_buffer_size(MESSAGE_BYTES);
    upgrade.on_upgrade(async move |socket| {
        keep_live(&site, address, socket).await;
        drop(slot);
    })
}

async fn keep_live(site: &Arc<Site>, address: Address, mut socket: WebSocket) -> Option<()> {
    let mut snapshots = site.snapshot.subscribe();
    snapshots.mark_changed();
    let mut shown = Shown::as_said_in(&address);
    let (frame_sender, mut frames) = mpsc::channel(1);
    let mut viewer = None::<Viewer>;
    let mut not_before = Instant::now();
    loop {
        let news = tokio::select! {
            received = socket.recv() => {
                received?.ok()?;
                continue;
            }
            frame = frames.recv() => News::Frame(frame?),
            changed = async { sleep_until(not_before).await; snapshots.changed().await } => {
                changed.ok()?;
                let snapshot = snapshots.borrow_and_update().clone();
                let watched = address.agent(&snapshot).map(|agent| agent.name.clone()).zip(snapshot.status.supervisor_pid);
                if viewer.as_ref().map(|viewer| &viewer.of) != watched.as_ref() {
                    let (site, frames) = (site.clone(), frame_sender.clone());
                    viewer = spawn_blocking(move || Viewer::connect(&site, watched?, frames)).await.ok()?;
                }
                let (site, address, began) = (site.clone(), address.clone(), Instant::now());
                let made = spawn_blocking(move || (address.regions(&site, &snapshot, &mut shown), shown));
                let regions;
                (regions, shown) = made.await.ok()?;
                not_before = Instant::now() + began.elapsed().max(GAP);
                if regions.is_empty() {
                    continue;
                }
                News::Page(regions)
            }
        };
        timeout(SEND_PATIENCE, socket.send(Message::text(serde_json::to_string(&news).ok()?))).await.ok()?.ok()?;
    }
}

/// A connection to an agent's terminal, on which no key is ever sent. Dropping it ends its thread.
struct Viewer {
    /// With the supervisor's pid, since another supervisor needs another connection.
    of: (AgentName, u32),
    handle: Client,
}

impl Viewer {
    fn connect(site: &Site, of: (AgentName, u32), frames: mpsc::Sender<Frame>) -> Option<Self> {
        let mut client = Client::connect(&site.project.socket, None).ok()?;
        let handle = client.sender().ok()?;
        let agent = of.0.to_string();
        thread::spawn(move || {
            client.ask(&Request::Attach { agent, size: None }).ok()?;
            client.frames().try_for_each(|frame| frames.blocking_send(Frame { clipboard: None, ..frame })).ok()
        });
        Some(Self { of, handle })
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.handle.close();
    }
}
