use super::output::{self, note};
use crate::{
    error::Result,
    project::Project,
    text,
    web::{PublicUrl, Server},
};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

#[derive(clap::Args)]
#[command(after_help = "Whoever has the link can approve commands. It stops working when this command ends.\n\n\
    Examples:\n  teamctl web\n  teamctl web --listen 7700 --no-open      For an SSH tunnel\n  \
    teamctl web --listen 7700 --url https://team.example.org")]
pub struct Web {
    /// An address, a port, or both; by default a free port of 127.0.0.1
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Only print the link, and open no browser
    #[arg(long)]
    no_open: bool,
    /// Where a proxy of yours serves it
    #[arg(long, value_name = "URL")]
    url: Option<PublicUrl>,
}

fn address(given: &str) -> Result<SocketAddr, &'static str> {
    let given = text::fold(given).replace("localhost", "127.0.0.1");
    let port = || given.trim_start_matches(':').parse().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let host = || given.parse::<IpAddr>().map(|host| (host, 0).into());
    given.parse().ok().or(port().ok()).or(host().ok()).ok_or("write it as 7700, 127.0.0.1:7700 or [::1]:7700")
}

impl Web {
    pub fn run(self, project: &Project) -> Result<()> {
        let server = Server::start(project, self.listen, self.url)?;
        announce(&server, !self.no_open);
        server.serve()
    }
}

pub fn announce(server: &Server, opens: bool) {
    server.links().iter().for_each(|link| output::data(link));
    if !server.address().ip().is_loopback() {
        note(&format!(
            "warning: {} can be reached from other machines, and the traffic is not encrypted. Whoever can see it can \
             approve commands as you. On a network that is not yours alone, use an SSH tunnel or a TLS proxy: see docs/web.md",
            server.address()
        ));
    }
    note("Whoever has this link can approve commands. Ctrl-C stops the server.");
    if opens {
        server.open_in_browser();
    }
}
