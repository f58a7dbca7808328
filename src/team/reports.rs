//! What agents report: conversations, turns and cost.

use super::{
    Team,
    agenda::{AgentStep, Due},
    state::agent::turns::TurnStep,
};
use crate::model::{
    Actor, AgentName, AskId, BatchId, Beginning, Ending, LaunchId, LogEvent, MessageBody, MessageId, Refusal, Report,
    ReportedActivity,
};

/// The answer to a report, before it is put into words.
#[derive(Debug, PartialEq)]
pub enum HookDecision {
    Pass,
    /// Give it what it has yet to hear.
    Tell(Occasion),
    Refuse(Refusal),
    /// Say why a call was denied, and nothing else.
    Explain(Refusal),
    /// Give a subagent this notice, and nothing else.
    Notice(MessageBody),
    /// Keep the hook open until this ask has ended.
    Wait(AskId),
    /// Run the call without a prompt.
    Allow,
    /// End the turn: it has reported, and another request would only say goodbye.
    Rest,
    /// End the turn: it is in a loop, and being told has not helped.
    EndLoop,
    /// End the turn: the team is paused.
    Halt,
}

/// What has just happened, as far as it bears on what the agent is told.
#[derive(Debug, Default, PartialEq)]
pub struct Occasion {
    /// These messages have just arrived, and need no repeating.
    pub fresh: Vec<MessageId>,
    /// Calls were denied for these reasons, and the model has not been given them.
    pub refusals: Vec<Refusal>,
    /// It has changed a project file.
    pub after_edit: bool,
}

impl Team {
    pub fn report(&mut self, name: &AgentName, launch: LaunchId, report: Report) -> HookDecision {
        self.refresh_derived();
        let now = self.now.awake;
        let Some(agent) = self.agents.get_mut(name).filter(|agent| agent.process.is_current(launch)) else {
            let is_call = matches!(report, Report::ToolStarting { .. });
            return if is_call { HookDecision::Refuse(Refusal::TeamDown) } else { HookDecision::Pass };
        };
        // A status line is redrawn, and an activity repeated, without anything having happened.
        let is_news = match &report {
            Report::Usage(_) | Report::Spent(_) | Report::Draft(_) => false,
            Report::Activity(activity) => Some(activity) != agent.turns.reported(),
            _ => true,
        };
        if is_news {
            agent.turns.mark_active(now);
            agent.startup.mark_alive();
        }
        match report {
            Report::Spawned { process, inbox_closed_by } => {
                agent.outbox.set_closed_by(inbox_closed_by);
                self.saved.edit(name).set_process(Some(process));
            }
            Report::HookRunning => agent.startup.mark_hook_running(),
            Report::Began { conversation, how } => return self.began(name, conversation, how),
            Report::ToolsListed => agent.startup.server_listed_tools(now),
            Report::ToolsGone => agent.startup.server_ended(now),
            Report::Prompted { turn, batch } => return self.prompted(name, turn, batch),
            Report::Typed(text) => self.copy_to_lead(&Actor::User, name, &text),
            Report::ToolStarting { call, subagent } => return self.tool_starting(name, &call, subagent.is_some()),
            Report::ToolFailed => agent.stall.mark_tool_failed(),
            Report::ToolsDone { batch, subagent } => return self.tools_done(name, &batch, subagent),
            Report::TurnEnded { turn, how } => self.turn_ended(name, &turn, how),
            Report::Activity(ReportedActivity::Working(_)) if !agent.startup.has_hooks() => self.stop_unguarded(name),
            Report::Activity(activity) => self.activity_reported(name, activity),
            Report::Usage(usage) if self.saved.get(name).conversation() == Some(&usage.conversation) => {
                agent.trouble.set_resets_at(usage.resets_at);
                self.saved.edit(name).meter(self.now.wall, &usage, agent.turns.has_had_turn());
            }
            Report::Usage(_) => {}
            Report::Spent(spent) => self.saved.edit(name).estimate(spent),
            Report::Asking(ask) => return self.asking(name, *ask),
            Report::AskGone(ask) => self.close_ask(name, ask),
            Report::Denied { tool, summary, by } => self.denied(name, tool, summary, by),
            Report::OwnPrompt(text) => return self.hold_own_prompt(name, text),
            Report::Draft(has_draft) => agent.turns.set_draft(has_draft),
            Report::Quit => agent.process.mark_quit(),
            Report::Exited(cause) => self.exited(name, cause),
            Report::Undelivered(delivered) => self.take_back(name, &delivered),
        }
        HookDecision::Pass
    }

    fn began(&mut self, name: &AgentName, conversation: String, how: Beginning) -> HookDecision {
        if self.agents[name].process.resume_failed() {
            self.record(name, None, LogEvent::CouldNotResume);
        }
        if !self.agents[name].startup.has_begun() && self.saved.get(name).is_mid_turn() {
            self.take_up_turn(name);
        }
        let agent = self.agent_mut(name);
        agent.process.mark_began();
        agent.startup.mark_began();
        agent.awareness.want_briefing();
        self.history.mark_started();
        self.saved.edit(name).begin_conversation(conversation, how);
        match how {
            Beginning::Compacted => self.record(name, None, LogEvent::Compacted),
            Beginning::Cleared => {
                self.record(name, None, LogEvent::Cleared);
                self.mailboxes.repeat_held(&name.into());
                self.close_turn(name);
            }
            Beginning::New | Beginning::Resumed => {}
        }
        // Between turns, a briefing would be out of date by the time that it was read. It comes with the next prompt.
        if self.agents[name].turns.is_in_turn() { HookDecision::Tell(Occasion::default()) } else { HookDecision::Pass }
    }

    /// With no `batch`, the user typed the prompt.
    fn prompted(&mut self, name: &AgentName, turn: String, batch: Option<BatchId>) -> HookDecision {
        let receipt = batch.map(|batch| self.take_receipt(name, batch));
        let fresh = match receipt {
            Some(Err(refusal)) => return HookDecision::Refuse(refusal),
            Some(Ok(fresh)) => fresh,
            None => Vec::new(),
        };
        let agent = self.agent_mut(name);
        if !agent.turns.is_in_turn() {
            agent.stall.turn_began();
        }
        agent.turns.prompted(turn, fresh.is_empty());
        agent.trouble.turn_began();
        self.saved.edit(name).begin_turn();
        if batch.is_none() {
            self.agent_mut(name).stall.end_waiting();
            self.user_prompted(name);
        }
        HookDecision::Tell(Occasion { fresh, ..Occasion::default() })
    }

    fn turn_ended(&mut self, name: &AgentName, turn: &str, how: Ending) {
        let now = self.now;
        let agent = self.agent_mut(name);
        if how == Ending::Interrupted {
            agent.turns.end_escape();
        }
        if agent.turns.is_superseded(turn) {
            return;
        }
        match how {
            Ending::Interrupted => {
                if let Some(delivered) = agent.turns.withdrawable().cloned() {
                    self.take_back(name, &delivered);
                }
                self.agent_mut(name).askers.end_turn(false);
                self.close_turn(name);
            }
            Ending::Failed { failure, words } => {
                agent.trouble.turn_failed(now, failure, words);
                self.cut_turn_short(name);
            }
            Ending::Done { words, background } => {
                agent.turns.set_background_job(background);
                agent.stall.set_last_words(&words);
                let words = agent.stall.last_words().to_owned();
                if !words.is_empty() {
                    self.reply_to_askers(name, &words);
                }
                self.watch_silence(name, background);
                self.complete_turn(name, background);
            }
        }
    }

    pub(super) fn next_turn_step(&self, name: &AgentName) -> Option<Due<AgentStep>> {
        let agent = &self.agents[name];
        // The turn of a process that is being ended is taken up again by the next one.
        let applies = |(_, step): &Due<TurnStep>| *step != TurnStep::Close || agent.process.is_running();
        agent.turns.next().filter(applies).map(|(at, step)| (at, AgentStep::Turn(step)))
    }

    /// The turn has come to its proper end.
    pub(super) fn complete_turn(&mut self, name: &AgentName, left_a_job: bool) {
        self.turn_succeeded(name);
        self.agent_mut(name).askers.end_turn(left_a_job);
        self.close_turn(name);
        if *name == self.config.lead {
            self.accept_reports();
        }
    }

    pub(super) fn close_turn(&mut self, name: &AgentName) {
        self.agent_mut(name).turns.close();
        self.asks.close_all(name, |ask| ask.subagent.is_none());
        self.saved.edit(name).set_mid_turn(false);
        self.mailboxes.mark_held_as_read(&name.into());
    }

    /// The turn is over, and the agent is to carry on with it later.
    pub(super) fn cut_turn_short(&mut self, name: &AgentName) {
        self.close_turn(name);
        self.saved.edit(name).set_mid_turn(true);
    }

    /// Has the agent carry on with a turn that was cut short.
    pub(super) fn take_up_turn(&mut self, name: &AgentName) {
        self.saved.edit(name).set_mid_turn(false);
        self.carry_on(name);
    }
}
