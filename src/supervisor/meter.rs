//! Reading what an agent has spent whenever it has shown a sign of life.

use super::Supervisor;
use crate::{
    claude::Transcripts,
    model::{AgentName, LaunchId, Report},
};
use std::{mem, path::PathBuf, time::Duration};
use tokio::{
    task::spawn_local,
    time::{Instant, sleep},
};

/// Claude Code writes a request into its transcript within this.
const WRITE_DELAY: Duration = Duration::from_millis(300);
/// How often the transcripts are looked at while a hook waits for that.
const GLANCE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Meter {
    transcripts: Option<Transcripts>,
    /// The reading that is to come, put off by each sign of life.
    due: Option<Instant>,
    /// A request has been read since the last tool boundary.
    is_fresh: bool,
}

impl Meter {
    pub fn follow(&mut self, transcript: PathBuf) {
        if !self.transcripts.as_ref().is_some_and(|followed| followed.is_of(&transcript)) {
            self.transcripts = Some(Transcripts::follow(transcript));
        }
    }
}

impl Supervisor {
    fn with_meter<T>(&self, agent: &AgentName, launch: LaunchId, use_it: impl FnOnce(&mut Meter) -> T) -> Option<T> {
        self.state().process(agent).filter(|process| process.launch == launch).map(|process| use_it(&mut process.meter))
    }

    pub(super) fn read_meter(&self, agent: &AgentName, launch: LaunchId) {
        let spent = self.with_meter(agent, launch, |meter| meter.transcripts.as_mut().map(Transcripts::read_on));
        if let Some(spent) = spent.flatten().filter(|spent| !spent.is_empty()) {
            self.with_meter(agent, launch, |meter| meter.is_fresh = true);
            self.report(agent, launch, Report::Spent(spent));
        }
    }

    /// Reads once more when the agent has been quiet for long enough to have written everything down.
    pub(super) fn read_meter_soon(&self, agent: &AgentName, launch: LaunchId) {
        let earlier = self.with_meter(agent, launch, |meter| meter.due.replace(Instant::now() + WRITE_DELAY));
        if earlier != Some(None) {
            return;
        }
        let (supervisor, agent) = (self.clone(), agent.clone());
        spawn_local(async move {
            while let Some(due) = supervisor.with_meter(&agent, launch, |meter| meter.due).flatten() {
                tokio::time::sleep_until(due).await;
                supervisor.with_meter(&agent, launch, |meter| meter.due.take_if(|latest| *latest == due));
                supervisor.read_meter(&agent, launch);
            }
        });
    }

    /// Close to the budget, the next request waits until the last one has been counted.
    pub(super) async fn read_meter_at_boundary(&self, agent: &AgentName, launch: LaunchId) {
        let given_up_at = Instant::now() + WRITE_DELAY;
        loop {
            self.read_meter(agent, launch);
            let is_counted = self.with_meter(agent, launch, |meter| mem::take(&mut meter.is_fresh)).unwrap_or(true);
            if is_counted || !self.state().engine.team().is_near_budget(agent) || Instant::now() > given_up_at {
                return;
            }
            sleep(GLANCE).await;
        }
    }
}
