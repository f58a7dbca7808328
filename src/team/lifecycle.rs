//! Starting, stopping and restarting agents.

use super::{
    Effect, Ruling, Team,
    agenda::{AgentStep, Due},
    input::accept,
    operations::Outcome,
    state::agent::{
        RunningAgent,
        process::{Departure, LeadStart, ProcessStep},
        startup::StartupStep,
    },
};
use crate::{
    model::{Actor, AgentName, Answer, ExitCause, LogEvent, MessageBody, MessageId, Refusal, TreeWish, op},
    text,
};
use std::time::Duration;

/// Some dialogs report nothing. An agent that has not started after this, plus a share for each teammate that
/// competes with it for the processor, is taken to be showing one.
const START_PATIENCE: Duration = Duration::from_secs(8);
const START_SHARE: Duration = Duration::from_millis(600);
/// After its turn, an agent that still says it is working has this long to finish the user's own Stop hooks.
const WINDING_DOWN: Duration = Duration::from_secs(5);

impl Team {
    /// Stops every agent.
    pub fn down(&mut self) {
        if self.running {
            self.record(Actor::User, None, LogEvent::Down);
        }
        self.running = false;
        for agent in self.agents.values_mut() {
            agent.process.want_stopped();
        }
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn is_blocked(&self, name: &AgentName) -> bool {
        self.agents.get(name).is_some_and(|agent| agent.turns.is_blocked())
    }

    pub fn has_hooks(&self, name: &AgentName) -> bool {
        self.agents.get(name).is_some_and(|agent| agent.startup.has_hooks())
    }

    pub fn is_in_turn(&self, name: &AgentName) -> bool {
        self.agents.get(name).is_some_and(|agent| agent.turns.is_in_turn())
    }

    pub fn all_stopped(&self) -> bool {
        self.agents.values().all(|agent| agent.process.is_stopped())
    }

    /// Whether the agent's first hook is to be kept waiting, so that its launch prompt does not outrun its tools.
    pub fn holds_back(&self, name: &AgentName) -> bool {
        let waits = |agent: &RunningAgent| !agent.startup.is_equipped() && agent.outbox.awaits_receipt();
        self.agents.get(name).is_some_and(|agent| agent.process.is_running() && waits(agent))
    }

    pub(super) fn require_running(&self) -> Ruling<()> {
        if self.running { Ok(()) } else { Err(Refusal::TeamDown) }
    }

    /// Those of the agents that will hear nothing until they are started.
    pub(super) fn stopped_among<'a>(&self, agents: impl IntoIterator<Item = &'a AgentName>) -> Vec<AgentName> {
        agents.into_iter().filter(|name| self.agents[*name].process.is_stopped()).cloned().collect()
    }

    pub(super) fn restart(&mut self, op::Restart { agent }: &op::Restart) -> Ruling {
        let agents = self.agents_named(&Actor::User, agent, &[])?;
        self.require_running()?;
        for name in &agents {
            self.start(name);
        }
        self.start_ready_tasks();
        Ok(Answer::Restarting { agents }.into())
    }

    pub(super) fn stop(&mut self, op::Stop { agent }: &op::Stop) -> Ruling {
        let agents = self.agents_named(&Actor::User, agent, &[])?;
        self.require_running()?;
        for name in &agents {
            self.agent_mut(name).process.want_stopped();
        }
        Ok(Answer::Stopping { agents }.into())
    }

    pub(super) fn rebrief(&mut self, actor: &Actor, asked: &op::Rebrief) -> Ruling {
        let agents = self.agents_named(actor, &asked.agent, &[])?;
        let note = asked.note.as_deref().filter(|note| !note.trim().is_empty());
        let note = note.map(|note| accept("note", note, text::MESSAGE_LIMIT)).transpose()?;
        self.require_running()?;
        let now = self.now.awake;
        let mut sent = Vec::new();
        for name in &agents {
            sent.push(self.mail(
                actor,
                &name.into(),
                MessageBody::Rebrief { note: note.clone(), fresh: asked.fresh },
                true,
            ));
            if let (Some(note), [_]) = (&note, &agents[..]) {
                self.copy_to_lead(actor, name, note);
            }
            let agent = self.agent_mut(name);
            if asked.fresh {
                agent.process.want_renewed(now);
            } else if asked.interrupt && agent.turns.can_be_interrupted() {
                agent.turns.begin_escape(now);
                self.effects.push(Effect::Escape(name.clone()));
            }
        }
        let stopped = self.stopped_among(&agents);
        Ok(Outcome::Done { answer: Answer::Rebriefed { agents, stopped }, edit: None, sent })
    }

    /// Starts the agent now, ending any process that it has.
    pub(super) fn start(&mut self, name: &AgentName) {
        let now = self.now.awake;
        self.agent_mut(name).process.want_started(now);
        self.saved.number(name);
        self.want_tree(name, TreeWish::default());
    }

    pub(super) fn next_process_step(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let RunningAgent { process, startup, turns, .. } = &self.agents[name];
        if !process.is_staying() {
            let can_be_taken = |(_, step): &Due<ProcessStep>| *step != ProcessStep::Launch || self.is_tree_ready(name);
            return process
                .next(self.lead_start())
                .filter(can_be_taken)
                .map(|(at, step)| (at, AgentStep::Process(step)));
        }
        let restart_at = if turns.is_busy() { turns.last_active() + WINDING_DOWN } else { Duration::ZERO };
        let may_restart = process.is_outdated()
            && !turns.is_in_turn()
            && !turns.is_blocked()
            && (self.agents[name].restart_would_lose().is_none() || self.awaits_launch_prompt(name));
        let restart = may_restart.then_some((restart_at, AgentStep::RestartOutdated));

        let patience = START_PATIENCE + START_SHARE * self.agents.len() as u32;
        let given_up_at = process.launched_at().max(turns.last_active()) + patience;
        let starting = startup.next(Some(given_up_at).filter(|_| !turns.is_blocked()));
        restart.into_iter().chain(starting.map(|(at, step)| (at, AgentStep::Startup(step)))).min_by_key(|(at, _)| *at)
    }

    /// The lead is about to be restarted, so that its next goal reaches it as the user's own words.
    pub(super) fn awaits_launch_prompt(&self, name: &AgentName) -> bool {
        let RunningAgent { process, turns, .. } = &self.agents[name];
        process.is_outdated() && !turns.has_draft() && self.waiting_goal(name).is_some()
    }

    pub(super) fn waiting_goal(&self, name: &AgentName) -> Option<MessageId> {
        self.mailboxes
            .waking(&name.into())
            .find(|message| matches!(message.body, MessageBody::Goal { .. }))
            .map(|message| message.id)
    }

    fn lead_start(&self) -> LeadStart {
        match self.agents.get(&self.config.lead) {
            _ if self.history.has_started() => LeadStart::Done,
            Some(lead) if !lead.process.is_stopped() && self.tree_failure(&self.config.lead).is_none() => {
                LeadStart::Pending
            }
            _ => LeadStart::Abandoned,
        }
    }

    pub(super) fn take_process_step(&mut self, name: &AgentName, step: ProcessStep) {
        match step {
            ProcessStep::Launch => self.launch(name),
            ProcessStep::End => self.end_process(name),
            ProcessStep::StayStopped => self.agent_mut(name).process.stay_stopped(),
        }
    }

    pub(super) fn take_startup_step(&mut self, name: &AgentName, step: StartupStep) {
        match step {
            StartupStep::MarkEquipped => self.agent_mut(name).startup.mark_equipped(),
            StartupStep::MarkLate => self.agent_mut(name).startup.mark_late(),
            StartupStep::RestartForTools => {
                self.record(name, None, LogEvent::LostTools);
                self.end_process(name);
            }
        }
    }

    fn launch(&mut self, name: &AgentName) {
        let (now, config) = (self.now.awake, self.config.clone());
        let process = &self.agents[name].process;
        if process.is_to_renew() {
            self.saved.edit(name).abandon_conversation();
        }
        let resume =
            self.saved.get(name).resumable_conversation().filter(|_| !process.resume_failed()).map(String::from);
        let launch = self.agent_mut(name).process.launch(now, config, resume.is_some());

        // The goal is the user's own word, so it is the launch prompt and not a post from a peer.
        let goal = self.waiting_goal(name).filter(|_| self.run.paused().is_none());
        let attempt = goal.map(|id| self.agent_mut(name).outbox.open_batch(now, vec![id]));
        let prompt = attempt.map(|attempt| self.batch(name, &attempt));
        self.effects.push(Effect::Launch { agent: name.clone(), launch, resume, prompt });
    }

    /// Without its hooks it has no write guard and no briefing, so it must not get as far as a tool call.
    pub(super) fn stop_unguarded(&mut self, name: &AgentName) {
        self.agent_mut(name).process.mark_unguarded();
        self.effects.push(Effect::Kill(name.clone()));
    }

    fn end_process(&mut self, name: &AgentName) {
        self.agent_mut(name).process.begin_ending();
        self.effects.push(Effect::End(name.clone()));
    }

    pub(super) fn exited(&mut self, name: &AgentName, cause: ExitCause) {
        let now = self.now.awake;
        let agent = self.agent_mut(name);
        let departure = agent.process.exited(now, &cause, agent.startup.has_begun());
        agent.forget_process();
        self.asks.dialog_changed(name, None);
        self.asks.close_all(name, |_| true);
        match departure {
            Departure::Asked => {}
            Departure::Quit => self.record(name, None, LogEvent::Quit),
            Departure::Crash => self.record(name, None, LogEvent::Exited(cause)),
        }
        self.clear_up_after_process(name, departure);
        if !self.agents[name].process.is_stopped() {
            self.want_tree(name, TreeWish::default());
        }
    }

    /// After a crash, the agent's conversation may lack the last turn's messages.
    pub(super) fn clear_up_after_process(&mut self, name: &AgentName, departure: Departure) {
        self.saved.edit(name).set_process(None);
        match departure {
            Departure::Crash => self.mailboxes.repeat_held(&name.into()),
            Departure::Asked | Departure::Quit => self.mailboxes.mark_held_as_read(&name.into()),
        }
    }
}
