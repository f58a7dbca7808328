//! Writing a batch of messages to an agent's inbox.

use super::Supervisor;
use crate::{
    claude,
    engine::patches,
    model::{AgentName, InboxBatch},
};
use std::{collections::BTreeMap, time::Duration};
use tokio::{
    task::{spawn_blocking, spawn_local},
    time::{Instant, timeout, timeout_at},
};

/// How long an inbox may take over one post before the next is tried.
const POST_PATIENCE: Duration = Duration::from_secs(1);
/// For all of a batch's diffs, during a turn. A hook waits only a little longer for the post.
const DIFF_PATIENCE: Duration = Duration::from_millis(300);
/// Between turns no hook waits, and a diff that is left out costs a whole request.
const IDLE_DIFF_PATIENCE: Duration = Duration::from_secs(2);

impl Supervisor {
    /// A post that fails gets no receipt, and that is what has it retried.
    pub(super) fn post(&self, agent: &AgentName, batch: InboxBatch) {
        let mut state = self.state();
        let Some(inbox) = state.process(agent).and_then(|process| process.inbox.clone()) else { return };
        let (project, reviews) = (state.engine.project().clone(), state.engine.team().reviews_for(&batch));
        let (supervisor, posting) = (self.clone(), state.agents[agent].posting.clone());
        let patience = if state.engine.team().is_in_turn(agent) { DIFF_PATIENCE } else { IDLE_DIFF_PATIENCE };
        spawn_local(async move {
            let _turn = posting.lock().await;
            let (mut diffs, deadline) = (BTreeMap::new(), Instant::now() + patience);
            for (task, review) in reviews {
                let project = project.clone();
                if let Ok(Ok(Ok(made))) = timeout_at(deadline, spawn_blocking(move || patches(&project, &review))).await
                {
                    diffs.insert(task, made);
                }
            }
            let text = supervisor.state().engine.renderer().post(&batch, &diffs);
            let posted = timeout(POST_PATIENCE, claude::inbox::post(&inbox, &text)).await;
            if !matches!(posted, Ok(Ok(()))) {
                tracing::warn!("a post may not have been taken: {posted:?}");
            }
        });
    }
}
