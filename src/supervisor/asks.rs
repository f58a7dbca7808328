//! Holding a hook open until its ask has an answer.

use super::{State, Supervisor, connection::Connection};
use crate::{
    claude,
    model::{AgentName, Ask, AskId, LaunchId, Report, Verdict},
    protocol::{HOLD_FOR_EVER, Kind, Packet},
};

impl Supervisor {
    /// What the hook is to print. That is nothing if the ask has ended in another way, and the agent's own dialog decides.
    pub(super) async fn await_answer(
        &self,
        connection: &mut Connection,
        agent: &AgentName,
        launch: LaunchId,
        id: AskId,
    ) -> String {
        let _ = connection.writer.send(Packet::raw(Kind::Hold, HOLD_FOR_EVER)).await;
        tokio::select! {
            () = self.until(|state| state.engine.team().open_ask(id).is_none()) => {}
            () = connection.reader.stirs() => drop(self.report(agent, launch, Report::AskGone(id))),
        }
        self.state().answers.remove(&id).unwrap_or_default()
    }

    pub(super) fn pass_on_answer(&self, ask: &Ask, verdict: &Verdict) {
        let State { engine, answers, .. } = &mut *self.state();
        let role = ask.agent.as_ref().and_then(|agent| engine.config().role_of(agent));
        let mode = role.and_then(|role| role.profile.permission_mode);
        answers.insert(ask.id, claude::asks::output(ask, verdict, mode, |refusal| engine.renderer().say(refusal)));
    }
}
