//! What a tool call may change.

use super::{Ruling, Team, turns::HookDecision};
use crate::{
    model::{AgentName, BoardFile, LogKind, Refusal, Target, ToolCall},
    text,
};
use std::path::Path;

/// Whether `path` is `place` or inside it. MessageView case is ignored, as macOS ignores it.
fn within(path: &Path, place: &Path) -> bool {
    Path::new(&path.to_string_lossy().to_lowercase()).starts_with(place.to_string_lossy().to_lowercase())
}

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
        let allow = self.config.role(agent).map_or(&[][..], |role| &role.process.allow);
        // A rule as wide as `Bash(git *)` is about prompts. Destroying teammates' work takes one that names it.
        let allowed = |command: &&String| allow.iter().any(|rule| rule.starts_with(&format!("Bash(git {command}")));
        if let Some(command) = call.discards.iter().find(|command| !allowed(command)) {
            self.record(LogKind::Refusal, agent, None, format!("was refused git {command}"));
            return Err(Refusal::Discards { command: command.clone() });
        }
        let inside = call
            .writes
            .iter()
            .filter_map(|target| Some((target.path.strip_prefix(&self.config.root).ok()?, target.is_folder)));
        let Some((path, refusal)) =
            inside.into_iter().find_map(|(path, is_folder)| Some((path, self.objection(agent, path, is_folder)?)))
        else {
            return Ok(());
        };
        self.record(
            LogKind::Refusal,
            agent,
            None,
            format!("was refused a write to {}", text::line(&path.to_string_lossy())),
        );
        Err(refusal)
    }

    fn objection(&self, agent: &AgentName, path: &Path, is_folder: bool) -> Option<Refusal> {
        // Removing or moving a folder takes what is in it.
        let touches = |place: &Path| within(path, place) || (is_folder && within(place, path));
        if let Some(file) = BoardFile::BOTH.map(|file| self.config.file(file)).into_iter().find(|file| touches(file)) {
            return Some(Refusal::BoardFile { path: file.display().to_string(), is_lead: *agent == self.config.lead });
        }
        let shown = text::line(&path.to_string_lossy());
        let is_tooling =
            path.iter().any(|part| part.eq_ignore_ascii_case(".claude") || part.eq_ignore_ascii_case(".git"));
        if is_tooling || self.config.own_files.iter().any(|file| touches(file)) {
            return Some(Refusal::TeamFile { path: shown });
        }
        let may_edit = |role: &&crate::config::Role| match is_folder {
            true => role.process.writes.allows_folder(path) != Some(false),
            false => role.process.writes.allows(path),
        };
        let owners: Vec<_> = self.config.roles.iter().filter(may_edit).collect();
        let titles = || text::join(owners.iter().map(|role| &role.title));
        owners.iter().all(|role| role.name != *agent).then(|| Refusal::OutOfScope { path: shown, owners: titles() })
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
