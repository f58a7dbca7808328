//! What a tool call may change.

use super::*;
use std::path::Path;

/// Whether `path` is `place` or inside it. Letter case is ignored, as macOS ignores it.
fn within(path: &Path, place: &Path) -> bool {
    Path::new(&path.to_string_lossy().to_lowercase()).starts_with(place.to_string_lossy().to_lowercase())
}

impl Team {
    pub(super) fn tool_starting(&mut self, agent: &AgentName, call: &ToolCall, subagent: bool) -> Response {
        if !subagent {
            self.turn(agent);
        }
        let in_project = |target: &Target| target.path.starts_with(&self.config.root);
        let edits = call.writes.iter().any(in_project);
        match self.guard(agent, call) {
            Err(refusal) => Response::Refuse(refusal),
            Ok(()) if edits && !subagent && self.is_stale(agent) => Response::Stale,
            Ok(()) => Response::Pass,
        }
    }

    /// Judges the call, and logs a refusal.
    pub(super) fn guard(&mut self, agent: &AgentName, call: &ToolCall) -> Ruling<()> {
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
        None
    }

    /// Whether the board has changed since the agent's model was last asked. Once true, it stays so for the rest of
    /// that answer's calls, though the first refusal has brought the news.
    pub(super) fn is_stale(&mut self, agent: &AgentName) -> bool {
        let behind = !self.live[agent].session.briefed || self.news(self.saved.seat(agent).revision).is_some();
        let Some(turn) = &mut self.live(agent).session.turn else { return false };
        turn.stale |= behind;
        turn.stale
    }

    pub fn was_stale(&self, agent: &AgentName) -> bool {
        self.live.get(agent).and_then(|live| live.session.turn.as_ref()).is_some_and(|turn| turn.stale)
    }
}
