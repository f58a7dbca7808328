//! Accepting connections, within bounds.

use super::{Site, routes};
use crate::terminal::{
    Leftovers,
    processes::{self, Family},
    sockets::Ends,
};
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::OnceCell,
    task::{AbortHandle, spawn_blocking},
    time::{sleep, timeout},
};

/// With the live pages, this stays well within the 256 descriptors that macOS gives a process.
const MOST_CONNECTIONS: usize = 64;
const HEADER_BYTES: usize = 64 << 10;
/// For a request's headers to come, the first or the next.
const HEADER_PATIENCE: Duration = Duration::from_secs(15);
/// A connection takes no new request after this, and has as long again to finish its last.
const LIFE: Duration = Duration::from_secs(60);

/// The other end of one connection.
pub struct Peer {
    ends: Ends,
    is_admitted: AtomicBool,
    is_of_team: OnceCell<bool>,
}

impl Peer {
    /// It has shown the cookie or the token.
    pub fn admit(&self) {
        self.is_admitted.store(true, Ordering::Relaxed);
    }

    /// An agent can come by the cookie: a browser also sends it to a server that the agent runs on another port.
    pub async fn is_of_team(&self, site: &Site) -> bool {
        let (ends, project, supervisor) = (self.ends, site.project.clone(), site.snapshot().status.supervisor_pid);
        let look = move || {
            let mut heads = Leftovers::of_all(&project.launch_folders());
            heads.extend(supervisor.and_then(processes::identify));
            let team = Family { heads, mark: project.mark() };
            ends.is_held_by(&team.members().iter().map(|member| member.pid).collect::<Vec<_>>())
        };
        *self.is_of_team.get_or_init(async || spawn_blocking(look).await.unwrap_or(true)).await
    }

    pub async fn is_this_users(&self) -> bool {
        let ends = self.ends;
        spawn_blocking(move || ends.is_this_users()).await.unwrap_or(false)
    }
}

pub async fn accept(listener: std::net::TcpListener, site: Arc<Site>) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let router = routes::router(site);
    let mut open = Vec::<(Arc<Peer>, AbortHandle)>::new();
    loop {
        let Ok((stream, client)) = listener.accept().await else {
            // Out of descriptors, most likely. Trying again at once would spin.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(server) = stream.local_addr() else { continue };
        open.retain(|(_, task)| !task.is_finished());
        // The oldest stranger makes room, so that strangers cannot keep the user out.
        if open.len() >= MOST_CONNECTIONS {
            let stranger = open.iter().position(|(peer, _)| !peer.is_admitted.load(Ordering::Relaxed));
            let (_, task) = open.remove(stranger.unwrap_or(0));
            task.abort();
        }
        let peer =
            Arc::new(Peer { ends: Ends { client, server }, is_admitted: false.into(), is_of_team: OnceCell::new() });
        let task = tokio::spawn(converse(stream, router.clone().layer(Extension(peer.clone()))));
        open.push((peer, task.abort_handle()));
    }
}

async fn converse(stream: TcpStream, router: Router) {
    let _ = stream.set_nodelay(true);
    // The kernel then finds out when a phone has gone without a word.
    let _ = rustix::net::sockopt::set_socket_keepalive(&stream, true);
    let _ = rustix::net::sockopt::set_tcp_keepidle(&stream, LIFE);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(HEADER_BYTES);
    let connection = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if timeout(LIFE, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        let _ = timeout(LIFE, connection).await;
    }
}
