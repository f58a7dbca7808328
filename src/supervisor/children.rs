//! Collecting the supervisor's children as they end.
//!
//! It adopts orphans, so it has to wait for any child at all. So whoever starts a child asks here for its exit, or
//! runs it through `processes::output_within`.

use crate::{model::ExitCause, terminal::processes};
use std::{collections::BTreeMap, os::unix::process::ExitStatusExt};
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
        processes::reap(|pid, status| {
            let cause = status.signal().map_or(ExitCause::Status(status.code().unwrap_or_default()), ExitCause::Signal);
            self.expected.remove(&pid).map(|waiter| waiter.send(cause)).is_some()
        });
    }
}
