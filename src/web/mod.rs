//! The team in a browser. Pages are made here from the same views as the dashboard's, and each is sent again over a
//! WebSocket when it changes. A form posts an `Op`.

mod access;
mod actions;
mod connections;
mod diff;
mod live;
mod markdown;
mod pages;
mod render;
mod routes;
mod snapshot;

pub use access::PublicUrl;

use self::{
    access::Access,
    render::Templates,
    snapshot::{Demo, Snapshot},
};
use crate::{
    error::{Error, Result},
    link::follow::follow,
    project::Project,
};
use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    process::{Command, Stdio},
    sync::{Arc, mpsc},
    thread,
};
use tokio::sync::{Semaphore, watch};

/// What every request shares.
struct Site {
    project: Project,
    access: Access,
    templates: Templates,
    snapshot: watch::Sender<Arc<Snapshot>>,
    /// One for each page that is kept live.
    live_slots: Arc<Semaphore>,
}

impl Site {
    fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.borrow().clone()
    }

    fn change_snapshot(&self, change: impl FnOnce(&mut Snapshot)) {
        self.snapshot.send_modify(|snapshot| Arc::make_mut(snapshot).change(change));
    }
}

pub struct Server {
    site: Arc<Site>,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Fails unless the team can be followed, which only the user may do.
    pub fn start(project: &Project, listen: Option<SocketAddr>, url: Option<PublicUrl>) -> Result<Self> {
        let wanted = listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let failed = |error| Error::new(format!("cannot listen on {wanted}: {error}"), "give --listen another address");
        let listener = TcpListener::bind(wanted).map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let site = Arc::new(Site {
            project: project.clone(),
            access: Access::new(address, url),
            templates: Templates::new()?,
            snapshot: watch::Sender::default(),
            live_slots: Arc::new(Semaphore::new(live::MOST_PAGES)),
        });
        keep_up_to_date(site.clone())?;
        Ok(Self { site, listener, address })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// For this machine, and then for a proxy.
    pub fn links(&self) -> Vec<String> {
        self.site.access.links()
    }

    /// Other users can read a program's arguments, so the browser is given a ticket and not the token.
    pub fn open_in_browser(&self) {
        let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
        let usual = if cfg!(target_os = "macos") { Some("open") } else { has_display.then_some("xdg-open") };
        let Some(program) = std::env::var_os("BROWSER").or(usual.map(Into::into)) else { return };
        let mut browser = Command::new(program);
        browser.arg(self.site.access.ticket_link()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Ctrl-C is for the server, and must not close the user's browser.
        std::os::unix::process::CommandExt::process_group(&mut browser, 0);
        thread::spawn(move || browser.status());
    }

    /// Returns what sets the demo's label and caption.
    pub fn narrator(&self) -> impl Fn(&str, &str) + use<> {
        let site = self.site.clone();
        move |label, caption| {
            site.change_snapshot(|snapshot| snapshot.demo = Some(Demo { label: label.into(), caption: caption.into() }))
        }
    }

    /// Until the process ends.
    pub fn serve(self) -> Result<()> {
        let failed = |error| Error::new(format!("cannot serve {}: {error}", self.address), "try again");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(16).build();
        runtime.map_err(failed)?.block_on(connections::accept(self.listener, self.site)).map_err(failed)
    }
}

/// Returns once the first snapshot is there.
fn keep_up_to_date(site: Arc<Site>) -> Result<()> {
    let (started, first) = mpsc::channel();
    thread::spawn(move || {
        let mut started = Some(started);
        follow(&site.project, |update| {
            let outcome = update.as_ref().map(drop).map_err(Error::clone);
            site.change_snapshot(|snapshot| snapshot.take_in(update));
            let Some(started) = started.take() else { return Ok(()) };
            let _ = started.send(outcome.clone());
            outcome
        })
    });
    first.recv().unwrap_or(Err(Error::team_down()))
}
