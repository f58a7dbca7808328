//! Collecting the supervisor's children as they end.
//!
//! It adopts orphans, so it has to wait for any child at all. Nothing else in the process may wait for one: whoever
//! starts a child asks here for its exit.

use crate::model::ExitCause;
use rustix::process::{WaitOptions, wait};
use std::collections::BTreeMap;
use tokio::sync::oneshot;

#[derive(Default)]
pub struct Children {
    expected: BTreeMap<u32, oneshot::Sender<ExitCause>>,
}

impl Children {
    /// To be called before the next `await` after starting the child, so that its exit cannot be missed.
    pub fn expect(&mut self, pid: u32) -> oneshot::Receiver<ExitCause> {
        let (sender, exit) = oneshot::channel();
        self.expected.insert(pid, sender);
        exit
    }

    /// Collects every child that has ended.
    pub fn reap(&mut self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            let Some(waiter) = self.expected.remove(&(pid.as_raw_pid() as u32)) else { continue };
            let cause = status.terminating_signal().map(ExitCause::Signal);
            let _ = waiter.send(cause.unwrap_or(ExitCause::Status(status.exit_status().unwrap_or_default())));
        }
    }
}
