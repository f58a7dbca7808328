//! The engine as agents meet it: hooks and tools.

use super::{Engine, journal::AttemptError};
use crate::{
    briefing::Context,
    claude::hooks::CONTEXT_LIMIT,
    error::Error,
    model::{
        AgentName, DeliveredContext, Digest, HookOutput, LaunchId, Refusal, Report,
        op::{Op, OpKind},
    },
    protocol::{ToolResult, ToolUse},
    team::{HookDecision, Occasion},
    text,
};
use serde_json::Value;
use strum::VariantArray;

impl Engine {
    /// Takes an agent's report. If the output does not reach the agent, what it was to deliver must be reported back.
    pub fn report(
        &mut self,
        agent: &AgentName,
        launch: LaunchId,
        report: Report,
    ) -> (HookOutput<String>, Option<DeliveredContext>) {
        self.set_clock();
        let is_call = matches!(report, Report::ToolStarting { .. });
        if !matches!(
            report,
            Report::Activity(_) | Report::Usage(_) | Report::Spent(_) | Report::Draft(_) | Report::Spawned { .. }
        ) {
            self.look_at_boards(true);
        }
        // The agent's own folder has moved with the project, so no path of its would be known for a project file.
        if is_call && self.project.has_gone() {
            return (HookOutput::Refuse(self.renderer().say(&Refusal::RootGone)), None);
        }
        let decision = self.ledger.observe().report(agent, launch, report);
        match decision {
            HookDecision::Pass => (HookOutput::Pass, None),
            HookDecision::Refuse(refusal) => (HookOutput::Refuse(self.renderer().say(&refusal)), None),
            HookDecision::Tell(occasion) => {
                let (text, delivered) = self.deliver_context(agent, &occasion);
                (if text.is_empty() { HookOutput::Pass } else { HookOutput::Context(text) }, Some(delivered))
            }
            HookDecision::Explain(refusal) => {
                (HookOutput::Context(self.renderer().context(&Digest::default(), &[refusal], CONTEXT_LIMIT).text), None)
            }
            HookDecision::Allow => (HookOutput::Allow, None),
            HookDecision::EndLoop => (HookOutput::Halt(self.renderer().halted()), None),
            HookDecision::Rest => (HookOutput::Halt(self.renderer().turn_over()), None),
            HookDecision::Halt => (HookOutput::Halt(self.renderer().say(&Refusal::Paused)), None),
        }
    }

    fn deliver_context(&mut self, agent: &AgentName, occasion: &Occasion) -> (String, DeliveredContext) {
        let digest = self.team().digest(agent, occasion);
        let Context { text, taken, overflow } = self.renderer().context(&digest, &occasion.refusals, CONTEXT_LIMIT);
        let delivered = self.ledger.observe().hand_over(agent, &digest, taken);
        if !overflow.is_empty() {
            self.ledger.observe().resend_tasks(agent, &overflow);
        }
        (text, delivered)
    }

    /// The tools that this agent may use.
    pub fn tools(&self, agent: &AgentName) -> Vec<Value> {
        let allowed = OpKind::VARIANTS.iter().filter(|kind| self.team().may(&agent.into(), **kind).is_ok());
        allowed.map(|kind| self.renderer().tool(*kind)).collect()
    }

    pub fn call(&mut self, agent: &AgentName, ToolUse { name, mut arguments }: ToolUse) -> ToolResult {
        arguments.insert("op".into(), name.into());
        let op: Op = serde_json::from_value(arguments.into()).map_err(|error| {
            self.renderer().say(&Refusal::BadArguments { problem: text::clip(&error.to_string(), 300) })
        })?;
        let result = self.perform(&agent.into(), &op);
        match result {
            Ok(reply) => Ok(self.renderer().listing(&reply)),
            Err(AttemptError::Refused(Refusal::Stale)) => {
                self.ledger.observe().mark_stale(agent);
                Err(self.deliver_context(agent, &Occasion { refusals: vec![Refusal::Stale], ..Occasion::default() }).0)
            }
            Err(error) => {
                let Error { cause, hint, .. } = self.explain(&agent.into(), error);
                Err(format!("{cause}\n{hint}"))
            }
        }
    }
}
