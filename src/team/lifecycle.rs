//! Starting, stopping and restarting agents.

use super::{
    Effect, Outcome, Ruling, Team, accept,
    live::{Halt, Phase, RunningAgent, Session, Wish},
    saved::DeliveryState,
};
use crate::{
    model::{Actor, AgentName, Answer, LogKind, MessageBody},
    text,
};
use std::time::Duration;

/// The tools reach the model a moment after they are listed. A request made sooner goes without them.
const TOOLS_SETTLE: Duration = Duration::from_millis(250);
/// Time enough for a server that the user is reconnecting, or for the exit of an agent that is taking it along.
const TOOLS_GRACE: Duration = Duration::from_secs(3);
/// Some dialogs report nothing. An agent that has not started after this, plus a share for each teammate that
/// competes with it for the processor, is taken to be showing one.
const START_PATIENCE: Duration = Duration::from_secs(8);
const START_SHARE: Duration = Duration::from_millis(600);

/// After its turn, an agent that still says it is working has this long to finish the user's own Stop hooks.
/// What is left by then is a background job, which could go on for ever.
const WINDING_DOWN: Duration = Duration::from_secs(5);

/// The seconds before each restart of an agent that keeps dying. After the last, it stays stopped.
const BACK_OFF: [u64; 4] = [0, 1, 2, 4];
/// A process that has lived this long starts the count again.
const STABLE_AFTER: Duration = Duration::from_secs(60);

impl Team {
    /// Stops every agent.
    pub fn down(&mut self) {
        if std::mem::take(&mut self.running) {
            self.record(LogKind::Event, Actor::User, None, "the team is going down");
        }
        self.live.values_mut().for_each(|live| live.wish = Some(Wish::Stop));
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn all_stopped(&self) -> bool {
        self.live.values().all(RunningAgent::is_stopped)
    }

    /// Those of the agents that will hear nothing until they are started.
    pub(super) fn stopped_among<'a>(&self, agents: impl IntoIterator<Item = &'a AgentName>) -> String {
        text::join(agents.into_iter().filter(|agent| self.live[*agent].is_stopped()))
    }

    pub(super) fn restart(&mut self, name: &str) -> Ruling {
        let agents = self.agents(&Actor::User, name, &[])?;
        self.need_running()?;
        agents.iter().for_each(|agent| self.start(agent));
        Ok(Answer::Restarting { agents }.into())
    }

    pub(super) fn stop(&mut self, name: &str) -> Ruling {
        let agents = self.agents(&Actor::User, name, &[])?;
        self.need_running()?;
        agents.iter().for_each(|agent| self.live(agent).wish = Some(Wish::Stop));
        Ok(Answer::Stopping { agents }.into())
    }

    /// Starts the agent now, ending any process that it has.
    pub(super) fn start(&mut self, agent: &AgentName) {
        let now = self.now.awake;
        let live = self.live(agent);
        live.crashes = 0;
        match live.phase {
            Phase::Running | Phase::Ending => {
                live.wish = Some(live.wish.filter(|wish| *wish == Wish::Renew).unwrap_or(Wish::Restart))
            }
            _ => (live.phase, live.wish) = (Phase::Due(now), None),
        }
    }

    pub(super) fn rebrief(
        &mut self,
        actor: &Actor,
        name: &str,
        note: Option<&str>,
        interrupt: bool,
        fresh: bool,
    ) -> Ruling {
        let agents = self.agents(actor, name, &[])?;
        let note = note
            .filter(|note| !note.trim().is_empty())
            .map(|note| accept("note", note, text::MESSAGE_LIMIT))
            .transpose()?;
        self.need_running()?;
        let mut sent = Vec::new();
        for agent in &agents {
            sent.push(self.mail(actor, &agent.into(), MessageBody::Rebrief { note: note.clone(), fresh }, true));
            if fresh {
                self.start(agent);
                self.live(agent).wish = Some(Wish::Renew);
            }
            self.live(agent).session.wants_escape |= interrupt && !fresh;
        }
        let stopped = self.stopped_among(&agents);
        Ok(Outcome::Done { answer: Answer::Rebriefed { agents: text::join(agents), stopped }, edit: None, sent })
    }

    pub(super) fn advance_process(&mut self, agent: &AgentName) {
        let now = self.now.awake;
        let lead_stopped = self.live.get(&self.config.lead).is_none_or(RunningAgent::is_stopped);
        let has_started = self.saved.counters.has_started;
        let RunningAgent { session, phase, .. } = &self.live[agent];
        let (between_turns, active) = (*phase == Phase::Running && session.turn.is_none(), session.active);
        let (outdated, busy, blocked) = (session.outdated, self.live[agent].is_busy(), self.live[agent].is_blocked());
        if outdated && between_turns && !blocked && (!busy || self.due(active + WINDING_DOWN)) {
            self.live(agent).wish.get_or_insert(Wish::Restart);
        }
        let live = self.live(agent);
        match (&live.phase, live.wish) {
            (Phase::Ending, _) => {}
            (Phase::Running, Some(_)) => {
                live.phase = Phase::Ending;
                self.effects.push(Effect::End(agent.clone()));
            }
            (Phase::Running, None) => self.advance_start(agent),
            (_, Some(Wish::Stop)) => (live.phase, live.wish) = (Phase::default(), None),
            (_, Some(wish)) => {
                live.wish = None;
                if wish == Wish::Renew {
                    let seat = self.saved.seats.edit(agent);
                    (seat.resumable, seat.mid_turn) = (false, false);
                }
                self.launch(agent);
            }
            (Phase::BehindLead, None) if has_started => self.launch(agent),
            (Phase::BehindLead, None) if lead_stopped => live.phase = Phase::default(),
            (&Phase::Due(at), None) if at <= now => self.launch(agent),
            (&Phase::Due(at), None) => drop(self.due(at)),
            (Phase::BehindLead | Phase::Stopped(_), None) => {}
        }
    }

    fn launch(&mut self, agent: &AgentName) {
        let seat = self.saved.seat(agent);
        let resume = seat.conversation.clone().filter(|_| seat.resumable && !self.live[agent].resume_failed);
        let session = Session {
            config: Some(self.config.clone()),
            launched: self.now.awake,
            resuming: resume.is_some(),
            ..Session::default()
        };
        let live = self.live(agent);
        live.restarts += u32::from(live.launch.0 > 0 && !live.resume_failed);
        (live.phase, live.session) = (Phase::Running, session);
        let launch = live.launch.bump();
        // The goal is the user's own word, so it is the launch prompt and not a post from a peer.
        let goal =
            self.lane(&agent.into(), DeliveryState::Wake).find(|mail| matches!(mail.body, MessageBody::Goal { .. }));
        let prompt = goal
            .filter(|_| self.saved.run.paused.is_none())
            .map(|mail| mail.id)
            .map(|id| self.new_post(agent, vec![id]));
        self.effects.push(Effect::Launch { agent: agent.clone(), launch, resume, prompt });
        self.advance_start(agent);
    }

    fn advance_start(&mut self, agent: &AgentName) {
        let Session { equipped, began, tools_listed, launched, active, .. } = self.live[agent].session;
        if let (Some(_), (0, gone)) = (tools_listed, self.live[agent].session.tool_servers)
            && self.due(gone + TOOLS_GRACE)
        {
            // Claude Code does not start the server again, and without it the agent is cut off.
            // With no wish, its end counts as a crash, and the restarts are bounded like any others.
            self.record(LogKind::Event, agent, None, "lost the team's tools, and is restarted");
            self.live(agent).phase = Phase::Ending;
            return self.effects.push(Effect::End(agent.clone()));
        }
        if equipped && began {
            return;
        }
        let patience = START_PATIENCE + START_SHARE * self.config.roles.len() as u32;
        let late = !self.live[agent].is_blocked() && self.due(launched.max(active) + patience);
        let settled = tools_listed.is_some_and(|at| self.due(at + TOOLS_SETTLE));
        let session = &mut self.live(agent).session;
        (session.late, session.equipped) = (late && !began, settled || (late && began));
    }

    /// Whether the agent's first hook is to be kept waiting, so that its launch prompt does not outrun its tools.
    pub fn holds_back(&self, agent: &AgentName) -> bool {
        let waits = |live: &RunningAgent| {
            live.phase == Phase::Running && !live.session.equipped && !live.session.posts.is_empty()
        };
        self.live.get(agent).is_some_and(waits)
    }

    pub(super) fn exited(&mut self, agent: &AgentName, how: &str, killed: bool) {
        let now = self.now.awake;
        let live = self.live(agent);
        let asked = live.phase == Phase::Ending;
        let Session { quit, began, resuming, launched, .. } = std::mem::take(&mut live.session);
        let gave_up = !asked && !began && !killed;
        live.resume_failed = gave_up && resuming;
        if now > launched + STABLE_AFTER {
            live.crashes = 0;
        }
        live.phase = match (live.wish, BACK_OFF.get(live.crashes as usize)) {
            (Some(_), _) => Phase::default(),
            _ if quit => Phase::Stopped(Halt::Quit),
            _ if live.resume_failed => Phase::Due(now),
            _ if gave_up && live.crashes == 0 => Phase::Stopped(Halt::Failed(format!("{how} while starting"))),
            (_, Some(seconds)) => {
                live.crashes += 1;
                Phase::Due(now + Duration::from_secs(*seconds))
            }
            (_, None) => Phase::Stopped(Halt::Failed(format!("keeps dying, and last {how}"))),
        };
        if !asked {
            self.record(LogKind::Event, agent, None, if quit { "was quit by the user" } else { how });
        }
        self.vacate(agent, !asked && !quit);
    }

    /// The agent has no process any more. After a crash, its conversation may lack the last turn's mail.
    pub(super) fn vacate(&mut self, agent: &AgentName, crashed: bool) {
        self.saved.seats.edit(agent).process = None;
        if crashed { self.repeat_mail(agent) } else { self.settle_mail(&agent.into()) }
    }
}
