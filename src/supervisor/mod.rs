//! The background process that owns a team's PTYs and serves its socket.
//!
//! One thread runs the engine and every connection, so nothing here is locked. No borrow is held over an `await`.

mod asks;
mod check;
mod children;
mod connection;
mod draft;
mod hook;
mod identity;
mod job;
mod jobs;
mod meter;
mod post;
mod process;
mod start;
mod trees;
mod viewer;
mod watcher;
mod wire;

pub use start::{run, spawn};

use crate::{
    engine::{Engine, Work},
    model::{AgentName, AskId, DeliveredContext, HookOutput, LaunchId, Report},
    team::Effect,
};
use children::Children;
use process::Agent;
use std::{
    cell::{RefCell, RefMut},
    collections::BTreeMap,
    path::PathBuf,
    rc::Rc,
};
use tokio::{
    sync::{mpsc, watch},
    task::{spawn_blocking, spawn_local},
};

struct State {
    engine: Engine,
    agents: BTreeMap<AgentName, Agent>,
    claude: PathBuf,
    /// This program, as it was named when the supervisor started. It may have been replaced since.
    teamctl: PathBuf,
    children: Children,
    /// What to print, for each hook whose ask has just been answered.
    answers: BTreeMap<AskId, String>,
    /// The pids of the running jobs that act for the user.
    users_jobs: Vec<u32>,
    board_watcher: Option<notify::RecommendedWatcher>,
    stopping: bool,
}

#[derive(Clone)]
struct Supervisor {
    state: Rc<RefCell<State>>,
    /// Told after every step.
    stepped: watch::Sender<()>,
    /// Set when every agent has stopped. Each subscriber holds a receiver until it has been sent its last update.
    closing: watch::Sender<bool>,
    /// Reports from the threads that read the PTYs.
    reports: mpsc::Sender<(AgentName, LaunchId, Report)>,
}

impl Supervisor {
    fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    /// Gives the engine an event, then carries out what follows from it.
    fn step<T>(&self, event: impl FnOnce(&mut Engine) -> T) -> T {
        let result = event(&mut self.state().engine);
        loop {
            let effects = self.state().engine.advance();
            // A launch reports at once how it went, and that may lead to more.
            let again = effects.iter().any(|effect| matches!(effect, Effect::Launch { .. }));
            for effect in effects {
                self.perform(effect);
            }
            if !again {
                break;
            }
        }
        let closing = self.state().engine.close_abandoned_calls();
        if matches!(closing, Work::Slow(_)) {
            self.in_background(closing);
        }
        self.stepped.send_replace(());
        result
    }

    /// Like `step`, for an event that may have slow parts. Other events are taken while those run.
    async fn complete<T: 'static>(&self, event: impl FnOnce(&mut Engine) -> Work<T>) -> T {
        self.finish(self.step(event)).await
    }

    async fn finish<T: 'static>(&self, mut work: Work<T>) -> T {
        loop {
            work = match work {
                Work::Done(value) => return value,
                Work::Slow(slow) => match spawn_blocking(slow).await {
                    Ok(sequel) => self.step(sequel),
                    Err(error) => std::panic::resume_unwind(error.into_panic()),
                },
            };
        }
    }

    fn in_background<T: 'static>(&self, work: Work<T>) {
        let supervisor = self.clone();
        spawn_local(async move { supervisor.finish(work).await });
    }

    fn report(
        &self,
        agent: &AgentName,
        launch: LaunchId,
        report: Report,
    ) -> (HookOutput<String>, Option<DeliveredContext>) {
        self.step(|engine| engine.report(agent, launch, report))
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        let _ = self.stepped.subscribe().wait_for(|()| holds(&self.state())).await;
    }

    fn stop(&self) {
        self.state().stopping = true;
        self.step(|engine| engine.down());
    }
}
