//! The engine as agents meet it: hooks and tools.

use super::Engine;
use crate::{
    briefing::TOOLS,
    claude::hooks::CONTEXT_LIMIT,
    model::{AgentName, DeliveredContext, Digest, HookOutput, LaunchId, MessageId, Op, Refusal, Report},
    protocol::{ToolResult, ToolUse},
    team::HookDecision,
    text,
};

impl Engine {
    /// Takes an agent's report. What was delivered must be taken back if the output does not reach the agent.
    pub fn report(
        &mut self,
        agent: &AgentName,
        launch: LaunchId,
        report: Report,
    ) -> (HookOutput<String>, Option<DeliveredContext>) {
        self.set_clock();
        if !matches!(report, Report::Activity(_) | Report::Usage(_) | Report::Spawned { .. }) {
            self.look_at_boards(true);
        }
        match self.team.report(agent, launch, report) {
            HookDecision::Pass => (HookOutput::Pass, None),
            HookDecision::Refuse(refusal) => (HookOutput::Refuse(self.renderer().say(&refusal)), None),
            HookDecision::Tell { fresh, refusals } => {
                let (text, delivered) = self.tell(agent, &fresh, &refusals);
                (if text.is_empty() { HookOutput::Pass } else { HookOutput::Context(text) }, Some(delivered))
            }
            HookDecision::Explain(refusal) => {
                (HookOutput::Context(self.renderer().context(&Digest::default(), &[refusal], CONTEXT_LIMIT).0), None)
            }
            HookDecision::Stale => {
                let (text, delivered) = self.tell(agent, &[], &[Refusal::Stale]);
                (HookOutput::Refuse(text), Some(delivered))
            }
            HookDecision::Allow => (HookOutput::Allow, None),
            HookDecision::Halt => (HookOutput::Halt(self.renderer().say(&Refusal::Paused)), None),
        }
    }

    fn tell(&mut self, agent: &AgentName, fresh: &[MessageId], refusals: &[Refusal]) -> (String, DeliveredContext) {
        let digest = self.team.digest(agent, fresh);
        let (text, taken) = self.renderer().context(&digest, refusals, CONTEXT_LIMIT);
        (text, self.team.hand_over(agent, &digest, taken))
    }

    /// The tools that this agent may use.
    pub fn tools(&self, agent: &AgentName) -> Vec<serde_json::Value> {
        let allowed = TOOLS.iter().filter(|(name, _)| self.team.may(&agent.into(), name).is_ok());
        allowed.map(|(name, arguments)| self.renderer().tool(name, arguments)).collect()
    }

    pub fn call(&mut self, agent: &AgentName, ToolUse { name, mut arguments }: ToolUse) -> ToolResult {
        arguments.insert("op".into(), name.into());
        let op = serde_json::from_value(arguments.into());
        let op = op.map_err(|error| {
            self.renderer().say(&Refusal::BadArguments { problem: text::clip(&error.to_string(), 300) })
        })?;
        match self.ask(&agent.into(), &op) {
            Ok(reply) => Ok(self.renderer().listing(&reply)),
            Err(_) if matches!(op, Op::TaskDone { .. }) && self.team.was_stale(agent) => {
                Err(self.tell(agent, &[], &[Refusal::Stale]).0)
            }
            Err(error) => Err(format!("{}\n{}", error.cause, error.hint)),
        }
    }
}
