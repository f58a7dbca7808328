//! What only the user can deal with.

use super::{live::*, saved::Lane, *};

impl Team {
    pub(super) fn needs(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        let mut need = |agent: Option<&AgentName>, text: String, command: String| {
            needs.push(Need { agent: agent.cloned(), text, command });
        };
        for agent in self.config.names().filter(|_| self.running) {
            if let Some((text, verb)) = self.agent_need(agent) {
                need(Some(agent), text, format!("teamctl {verb} {agent}"));
            }
        }
        if let Some(problem) = &self.board_problem {
            need(None, problem.cause.clone(), problem.hint.clone());
        }
        if let Some((text, command)) = self.pause_need().or_else(|| self.standstill_need()).filter(|_| self.running) {
            need(None, text, command);
        }
        if let Some(last) = self.lane(&Actor::User, Lane::Wake).next_back() {
            let text = match &last.notice {
                Notice::Message { text } => text::clip(text, 160),
                Notice::Standstill { words } => {
                    format!("everyone is idle; its last words were: {}", text::clip(words, 160))
                }
                Notice::GoalDone { summary } => format!("the goal is done: {}", text::clip(summary, 160)),
                _ => "has a message for you".into(),
            };
            let more = match self.lane(&Actor::User, Lane::Wake).count() - 1 {
                0 => String::new(),
                more => format!(" (and {})", text::count(more, "earlier message")),
            };
            need(last.from.agent(), text::line(&text) + &more, Need::INBOX.into());
        }
        needs
    }

    /// What the agent needs, and the verb that deals with it.
    fn agent_need(&self, agent: &AgentName) -> Option<(String, &'static str)> {
        let live = &self.live[agent];
        let session = &live.session;
        Some(match (&live.phase, self.state(agent)) {
            (_, (AgentState::Blocked, detail)) => (detail, "attach"),
            (Phase::Stopped(Halt::Failed(how)), _) => {
                (format!("{how}; `teamctl peek {agent}` shows its last screen"), "restart")
            }
            (_, (AgentState::Error | AgentState::Limited, words)) if self.trouble_needs_user(agent) => {
                let login = session.trouble.as_ref().is_some_and(|trouble| trouble.failure == Failure::Login);
                if login { (words, "attach") } else { (format!("keeps failing: {words}"), "rebrief") }
            }
            (_, (AgentState::Stalled, _)) if live.watch.rung > stalls::TELL_LEAD + 1 => (
                "is stalled, and re-briefing has not helped".into(),
                if session.turn.is_some() { "rebrief --interrupt" } else { "rebrief --fresh" },
            ),
            (Phase::Stopped(_), _) if !live.owed.is_empty() => ("is stopped, and owes work".into(), "restart"),
            _ if session.deaf => {
                ("does not take its messages; a menu may be open, or its inbox or hooks turned off".into(), "attach")
            }
            _ if session.equipped && session.tools_listed.is_none() => {
                ("has not loaded the team's tools; see /mcp".into(), "attach")
            }
            _ => (format!("cannot be sent messages until you remove {}", session.inbox_closed_by.as_ref()?), "restart"),
        })
    }

    /// Announces each need once. The user knows already of a pause that they asked for.
    pub(super) fn tell_user(&mut self) {
        let needs = self.needs();
        let known = match self.saved.run.paused {
            Some(saved::Pause::Asked) => self.pause_need(),
            _ => self.standstill_need().filter(|_| std::mem::replace(&mut self.standstill.announced, true)),
        };
        let is_known =
            |need: &Need| self.told.contains(need) || known.as_ref().is_some_and(|(text, _)| *text == need.text);
        let new = needs.iter().filter(|need| self.running && !is_known(need));
        let lines: Vec<_> = new.map(|need| format!("{} ({})", need.line(), need.command)).collect();
        self.effects.extend(lines.into_iter().map(Effect::Notify));
        self.told = needs;
    }
}
