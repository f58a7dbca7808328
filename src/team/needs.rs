//! What only the user can deal with.

use super::{
    Effect, Team,
    live::{Halt, Phase},
    saved,
    saved::DeliveryState,
    stalls,
};
use crate::{
    model::{Actor, AgentName, AgentState, Failure, MessageBody, Need, Remedy},
    text,
};

impl Team {
    pub(super) fn needs(&self) -> Vec<Need> {
        let of_agent = |agent: &AgentName| Some(Need { agent: Some(agent.clone()), ..self.agent_need(agent)? });
        let mut needs: Vec<_> = self.config.agents().filter(|_| self.running).filter_map(of_agent).collect();
        needs.extend(self.board_problem.iter().map(|problem| Need::advising(problem.cause.clone(), &problem.hint)));
        needs.extend(self.pause_need().or_else(|| self.standstill_need()).filter(|_| self.running));
        if let Some(last) = self.lane(&Actor::User, DeliveryState::Wake).next_back() {
            let text = match &last.body {
                MessageBody::Message { text } => text::clip(text, 160),
                MessageBody::Standstill { words } => {
                    format!("everyone is idle; its last words were: {}", text::clip(words, 160))
                }
                MessageBody::GoalDone { summary } => format!("the goal is done: {}", text::clip(summary, 160)),
                _ => "has a message for you".into(),
            };
            let more = match self.lane(&Actor::User, DeliveryState::Wake).count() - 1 {
                0 => String::new(),
                more => format!(" (and {})", text::count(more, "earlier message")),
            };
            needs.push(Need { agent: last.from.agent().cloned(), ..Remedy::Inbox.need(text::line(&text) + &more, "") });
        }
        needs
    }

    fn agent_need(&self, agent: &AgentName) -> Option<Need> {
        use Remedy::{Attach, Rebrief, Restart};
        let (live, name) = (&self.live[agent], agent.as_str());
        let session = &live.session;
        Some(match (&live.phase, self.state(agent)) {
            (_, (AgentState::Blocked, detail)) => Attach.need(detail, name),
            (Phase::Stopped(Halt::Failed(how)), _) => {
                Restart.need(format!("{how}; `teamctl peek {agent}` shows its last screen"), name)
            }
            (_, (AgentState::Error | AgentState::Limited, words)) if self.trouble_needs_user(agent) => {
                let login = session.trouble.as_ref().is_some_and(|trouble| trouble.failure == Failure::Login);
                if login { Attach.need(words, name) } else { Rebrief.need(format!("keeps failing: {words}"), name) }
            }
            (_, (AgentState::Stalled, _)) if live.watch.rung > stalls::TELL_LEAD + 1 => {
                let flag = if session.turn.is_some() { "--interrupt" } else { "--fresh" };
                Rebrief.need("is stalled, and re-briefing has not helped", &format!("{flag} {agent}"))
            }
            (Phase::Stopped(_), _) if !live.owed.is_empty() => Restart.need("is stopped, and owes work", name),
            _ if session.deaf => {
                Attach.need("does not take its messages; a menu may be open, or its inbox or hooks turned off", name)
            }
            _ if session.equipped && session.tools_listed.is_none() => {
                Attach.need("has not loaded the team's tools; see /mcp", name)
            }
            _ => Restart
                .need(format!("cannot be sent messages until you remove {}", session.inbox_closed_by.as_ref()?), name),
        })
    }

    /// Announces each need once. The user knows already of a pause that they asked for.
    pub(super) fn tell_user(&mut self) {
        let needs = self.needs();
        let known = match self.saved.run.paused {
            Some(saved::Pause::Asked) => self.pause_need(),
            _ => self.standstill_need().filter(|_| std::mem::replace(&mut self.standstill.announced, true)),
        };
        let is_known = |need: &Need| self.told.contains(need) || known.as_ref() == Some(need);
        let new = needs.iter().filter(|need| self.running && !is_known(need));
        let lines: Vec<_> = new.map(|need| format!("{} ({})", need.line(), need.command)).collect();
        self.effects.extend(lines.into_iter().map(Effect::Notify));
        self.told = needs;
    }
}
