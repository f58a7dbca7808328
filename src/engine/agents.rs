//! The engine as agents meet it: hooks and tools.

use super::{Attempt, Engine, Work, journal::AttemptError};
use crate::{
    briefing::Context,
    claude::hooks::CONTEXT_LIMIT,
    error::Error,
    model::{
        AgentName, Caller, DeliveredContext, Digest, HookOutput, LaunchId, Reach, Refusal, Report, ReportedActivity,
        op::OpKind,
    },
    protocol::{ToolResult, ToolUse},
    team::{HookDecision, Occasion},
    text,
    view::Reply,
};
use serde_json::Value;
use strum::VariantArray;

impl Engine {
    /// Takes a hook's report, with a checkpoint before a call that can write and after it.
    pub fn hook(
        &mut self,
        agent: &AgentName,
        launch: LaunchId,
        report: Report,
    ) -> Work<(HookOutput<String>, Option<DeliveredContext>)> {
        let caller = |subagent: &Option<String>| Caller { agent: agent.clone(), subagent: subagent.clone() };
        match report {
            Report::ToolStarting { .. } if self.team().site().is_some() && !self.team().folder_of(agent).exists() => {
                self.observe(|team| team.tree_has_gone(agent));
                Work::Done((HookOutput::Refuse(self.renderer().say(&Refusal::TreeGone)), None))
            }
            Report::ToolStarting { call, subagent } if call.reach != Reach::Nothing => {
                let caller = caller(&subagent);
                self.before_call(agent, call).map(self, move |engine, (call, has_checkpoint)| {
                    let reach = call.reach.clone();
                    let answer = engine.report(&caller.agent, launch, Report::ToolStarting { call, subagent });
                    // With no checkpoint from before it, the call would be blamed for whatever had changed by then.
                    if has_checkpoint && reach != Reach::Reading && !matches!(answer.0, HookOutput::Refuse(_)) {
                        engine.with_calls(&caller.agent.clone(), |calls| calls.open(caller, reach));
                    }
                    answer
                })
            }
            Report::ToolsDone { ref subagent, .. } => {
                let caller = caller(subagent);
                self.close_calls(|_, open| *open == caller)
                    .map(self, move |engine, ()| engine.report(&caller.agent, launch, report))
            }
            Report::Asking(ref ask) => {
                let caller = caller(&ask.subagent);
                let answer = self.report(agent, launch, report);
                let waits = matches!(answer.0, HookOutput::Wait(ask) if self.team().open_ask(ask).is_some());
                self.with_calls(agent, |calls| calls.set_asking(&caller, waits));
                Work::Done(answer)
            }
            _ => Work::Done(self.report(agent, launch, report)),
        }
    }

    /// Takes an agent's report. If the output does not reach the agent, what it was to deliver must be reported back.
    pub fn report(
        &mut self,
        agent: &AgentName,
        launch: LaunchId,
        report: Report,
    ) -> (HookOutput<String>, Option<DeliveredContext>) {
        self.set_clock();
        match (&report, self.team().is_blocked(agent)) {
            (Report::Activity(ReportedActivity::Blocked(_)), false) => {
                self.with_calls(agent, |calls| calls.set_blocked(agent, true))
            }
            (Report::Activity(ReportedActivity::Idle | ReportedActivity::Working(_)) | Report::Exited(_), true) => {
                self.with_calls(agent, |calls| calls.end_asking(agent))
            }
            _ => {}
        }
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
            HookDecision::Notice(body) => {
                (HookOutput::Context(format!("[teamctl] {}", self.renderer().say(&body))), None)
            }
            HookDecision::Wait(ask) => (HookOutput::Wait(ask), None),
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
        let allowed = OpKind::VARIANTS.iter().filter(|kind| self.team().has_tool(agent, **kind));
        allowed.map(|kind| self.renderer().tool(*kind)).collect()
    }

    pub fn call(&mut self, agent: &AgentName, ToolUse { name, mut arguments }: ToolUse) -> Work<ToolResult> {
        arguments.insert("op".into(), name.into());
        let performed = match serde_json::from_value(arguments.into()) {
            Ok(op) => self.perform(&agent.into(), op),
            Err(error) => {
                Work::Done(Err(Refusal::BadArguments { problem: text::clip(&error.to_string(), 300) }.into()))
            }
        };
        let agent = agent.clone();
        performed.map(self, move |engine, result| engine.tool_result(&agent, result))
    }

    fn tool_result(&mut self, agent: &AgentName, result: Attempt<Reply>) -> ToolResult {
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
