//! Which process is at the other end of a TCP connection from this machine.

use super::processes::{self, output_within};
use std::{fs, net::SocketAddr, path::PathBuf, process::Command, time::Duration};

const LSOF_PATIENCE: Duration = Duration::from_secs(5);

/// The two ends of a connection that this process has accepted.
#[derive(Clone, Copy)]
pub struct Ends {
    pub client: SocketAddr,
    pub server: SocketAddr,
}

impl Ends {
    fn is_local(self) -> bool {
        self.client.ip().to_canonical().is_loopback() || self.client.ip() == self.server.ip()
    }

    /// Whether one of these processes has the client's end. If that cannot be found out, one may.
    pub fn is_held_by(self, pids: &[u32]) -> bool {
        if pids.is_empty() || !self.is_local() {
            return false;
        }
        if !processes::uses_linux_features() {
            return self.holders().is_none_or(|holders| holders.iter().any(|pid| pids.contains(pid)));
        }
        let sockets: Vec<_> = self.in_kernel_table().into_iter().map(|(_, socket)| socket).collect();
        let descriptors = pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
        descriptors.flat_map(|descriptor| fs::read_link(descriptor.path())).any(|target| sockets.contains(&target))
    }

    /// Whether the client runs as this user.
    pub fn is_this_users(self) -> bool {
        let own = rustix::process::geteuid().as_raw();
        match processes::uses_linux_features() {
            _ if !self.is_local() => false,
            true => self.in_kernel_table().iter().any(|(uid, _)| *uid == own),
            false => self.holders().is_some_and(|holders| !holders.is_empty()),
        }
    }

    /// The owner of the client's socket, and what a descriptor for it links to.
    fn in_kernel_table(self) -> Vec<(u32, PathBuf)> {
        let [from, to] = [self.client, self.server].map(|end| format!(":{:04X}", end.port()));
        let socket = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, remote, _, _, _, _, uid, _, inode, ..] if local.ends_with(&from) && remote.ends_with(&to) => {
                Some((uid.parse().ok()?, format!("socket:[{inode}]").into()))
            }
            _ => None,
        };
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
        tables.iter().flat_map(|table| table.lines()).filter_map(socket).collect()
    }

    /// This user's other processes that use the client's port, as the `lsof` of every macOS lists them.
    fn holders(self) -> Option<Vec<u32>> {
        let user = format!("-u{}", rustix::process::geteuid().as_raw());
        let port = format!("-iTCP:{}", self.client.port());
        let program = if cfg!(target_os = "macos") { "/usr/sbin/lsof" } else { "lsof" };
        let listed = output_within(Command::new(program).args(["-tnP", "-a", &user, &port]), LSOF_PATIENCE);
        let pids = String::from_utf8_lossy(&listed.ok()?.stdout).into_owned();
        Some(pids.lines().flat_map(str::parse).filter(|pid| *pid != std::process::id()).collect())
    }
}
