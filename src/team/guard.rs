//! What a tool call may change.

use super::{Ruling, Team, turns::HookDecision};
use crate::{
    model::{AgentName, LogKind, Objection, Refusal, Target, ToolCall},
    text,
};
use std::path::Path;

impl Team {
    pub(super) fn tool_starting(&mut self, agent: &AgentName, call: &ToolCall, subagent: bool) -> HookDecision {
        if !subagent {
            self.turn(agent);
            self.live(agent).session.tool_running = true;
        }
        let in_project = |target: &Target| target.path.starts_with(&self.config.root);
        let edits = call.writes.iter().any(in_project);
        match self.guard(agent, call) {
            Err(refusal) => HookDecision::Refuse(refusal),
            Ok(()) if edits && !subagent && self.is_stale(agent) => HookDecision::Stale,
            Ok(()) if edits => {
                self.live(agent).session.editing = true;
                if call.editor { HookDecision::Allow } else { HookDecision::Pass }
            }
            Ok(()) => HookDecision::Pass,
        }
    }

    /// Judges the call, and logs a refusal.
    pub(super) fn guard(&mut self, agent: &AgentName, call: &ToolCall) -> Ruling<()> {
        let Some(objection) = self.config.policy(agent).objection(call) else { return Ok(()) };
        let shown = |path: &Path| text::line(&path.to_string_lossy());
        let what = match &objection {
            Objection::Discards { subcommand } => format!("git {subcommand}"),
            Objection::BoardFile { path, .. } | Objection::TeamFile { path } | Objection::OutOfScope { path, .. } => {
                format!("a write to {}", shown(path))
            }
        };
        self.record(LogKind::Refusal, agent, None, format!("was refused {what}"));
        Err(match objection {
            Objection::Discards { subcommand } => Refusal::Discards { command: subcommand },
            Objection::BoardFile { board, .. } => {
                Refusal::BoardFile { path: shown(&board), is_lead: *agent == self.config.lead }
            }
            Objection::TeamFile { path } => Refusal::TeamFile { path: shown(&path) },
            Objection::OutOfScope { path, owners } => Refusal::OutOfScope {
                path: shown(&path),
                owners: text::join(owners.iter().map(|role| self.config.role_title(role))),
            },
        })
    }

    /// Whether the board has changed since the agent's model was last asked. Once true, it stays so for the rest of
    /// that answer's calls, though the first refusal has brought the news.
    pub(super) fn is_stale(&mut self, agent: &AgentName) -> bool {
        self.reckon();
        let behind = !self.live[agent].session.briefed || self.news(self.saved.seat(agent).revision).is_some();
        let Some(turn) = &mut self.live(agent).session.turn else { return false };
        turn.stale |= behind;
        turn.stale
    }

    pub fn was_stale(&self, agent: &AgentName) -> bool {
        self.live.get(agent).and_then(|live| live.session.turn.as_ref()).is_some_and(|turn| turn.stale)
    }
}
