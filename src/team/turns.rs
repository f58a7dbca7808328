//! What agents report: conversations, turns, tool calls and cost.

use super::{
    Effect, Team,
    live::{Phase, RunningAgent, Turn},
};
use crate::{
    model::{
        AgentName, BatchId, Beginning, Ending, LaunchId, LogKind, MessageId, Refusal, Report, ReportedActivity,
        ToolBatch, Usage,
    },
    text,
};
use std::time::Duration;

/// A turn that the agent calls idle is over after this, even if no hook says so, as when a hook blocked its prompt.
const UNREPORTED_END: Duration = Duration::from_secs(1);
/// How long posts wait for an Esc to be reported.
const ESCAPE_PATIENCE: Duration = Duration::from_secs(3);

/// How much of an agent's last message is kept, to be passed on if it gets stuck.
const LAST_WORDS: usize = 4000;

/// The answer to a report, before it is put into words.
#[derive(Debug, PartialEq)]
pub enum HookDecision {
    Pass,
    /// Give it what it has yet to hear. `fresh` messages have just arrived, and need no repeating.
    Tell {
        fresh: Vec<MessageId>,
        refusals: Vec<Refusal>,
    },
    Refuse(Refusal),
    /// Say why a call was denied, and nothing else.
    Explain(Refusal),
    /// Refuse the call, with the news that it would have missed.
    Stale,
    /// Run the call without a prompt.
    Allow,
    /// End the turn: the team is paused.
    Halt,
}

impl Team {
    pub fn report(&mut self, agent: &AgentName, launch: LaunchId, report: Report) -> HookDecision {
        self.reckon();
        let now = self.now.awake;
        let current =
            |live: &&mut RunningAgent| live.launch == launch && matches!(live.phase, Phase::Running | Phase::Ending);
        let Some(RunningAgent { session, .. }) = self.live.get_mut(agent).filter(current) else {
            return if matches!(report, Report::ToolStarting { .. }) {
                HookDecision::Refuse(Refusal::TeamDown)
            } else {
                HookDecision::Pass
            };
        };
        // A status line is redrawn, and a pulse repeated, without anything having happened.
        if !matches!(&report, Report::Usage(_))
            && !matches!(&report, Report::Activity(pulse) if Some(pulse) == session.pulse.as_ref())
        {
            session.active = now;
        }
        match report {
            Report::Spawned { process, inbox_closed_by } => {
                session.inbox_closed_by = inbox_closed_by;
                self.saved.seats.edit(agent).process = Some(process);
            }
            Report::Began { conversation, how } => return self.began(agent, conversation, how),
            Report::ToolsListed => {
                session.tools_listed.get_or_insert(now);
                session.tool_servers.0 += 1;
            }
            Report::ToolsGone => session.tool_servers = (session.tool_servers.0.saturating_sub(1), now),
            Report::Prompted { turn, post } => return self.prompted(agent, turn, post),
            Report::ToolStarting { call, subagent } => return self.tool_starting(agent, &call, subagent),
            Report::ToolFailed => session.tool_failed = true,
            Report::ToolsDone { batch, subagent } => return self.tools_done(agent, &batch, subagent),
            Report::TurnEnded { turn, how } => self.turn_ended(agent, &turn, how),
            Report::Activity(pulse) => session.pulse = Some(pulse),
            Report::Usage(usage) => self.meter(agent, usage),
            Report::Quit => session.quit = true,
            Report::Exited { how, killed } => self.exited(agent, &how, killed),
            Report::Undelivered(delivered) => self.take_back(agent, delivered),
        }
        HookDecision::Pass
    }

    fn began(&mut self, agent: &AgentName, conversation: String, how: Beginning) -> HookDecision {
        let live = self.live(agent);
        let first = !std::mem::replace(&mut live.session.began, true);
        live.session.briefed = false;
        if std::mem::take(&mut live.resume_failed) {
            self.record(LogKind::Event, agent, None, "could not resume its conversation, and began a new one");
        }
        self.saved.counters.edit().has_started = true;
        let seat = self.saved.seats.edit(agent);
        if seat.conversation.as_ref() != Some(&conversation) {
            (seat.metered_usd, seat.context_percent) = (0.0, None);
        }
        (seat.conversation, seat.resumable) = (Some(conversation), how != Beginning::New);
        if first && std::mem::take(&mut seat.mid_turn) {
            self.carry_on(agent);
        }
        match how {
            Beginning::Compacted => self.record(LogKind::Compaction, agent, None, "had its context compacted"),
            Beginning::Cleared => {
                self.record(LogKind::Event, agent, None, "had its conversation cleared");
                self.repeat_mail(agent);
                self.close_turn(agent);
            }
            Beginning::New | Beginning::Resumed => {}
        }
        HookDecision::Tell { fresh: Vec::new(), refusals: Vec::new() }
    }

    fn prompted(&mut self, agent: &AgentName, id: String, post: Option<BatchId>) -> HookDecision {
        let fresh = match post.map(|post| self.receipt(agent, post)).transpose() {
            Ok(fresh) => fresh.unwrap_or_default(),
            Err(refusal) => return HookDecision::Refuse(refusal),
        };
        let session = &mut self.live(agent).session;
        if session.turn.as_ref().is_none_or(|turn| turn.id != id) {
            session.turn = Some(Turn { id, typed: fresh.is_empty(), ..Turn::default() });
        }
        (session.has_had_turn, session.trouble, session.background) = (true, None, false);
        let seat = self.saved.seats.edit(agent);
        (seat.resumable, seat.mid_turn, seat.took_part) = (true, true, true);
        if post.is_none() {
            self.live(agent).watch.awaits = None;
            self.user_stepped_in(agent);
        }
        HookDecision::Tell { fresh, refusals: Vec::new() }
    }

    /// The turn that a tool call is part of. The user's own Stop hook can carry on one that we saw end.
    pub(super) fn turn(&mut self, agent: &AgentName) -> &mut Turn {
        let turn = self.live(agent).session.turn.get_or_insert_default();
        (turn.typed, turn.withdrawable) = (false, None);
        turn
    }

    fn tools_done(&mut self, agent: &AgentName, batch: &ToolBatch, subagent: bool) -> HookDecision {
        // A deny rule gives the model no reason, so the guard's own is added.
        let refusals: Vec<_> = batch.denied.iter().filter_map(|call| self.guard(agent, call).err()).collect();
        if subagent {
            return refusals.into_iter().next().map_or(HookDecision::Pass, HookDecision::Explain);
        }
        self.turn(agent).stale = false;
        self.live(agent).api_failures = 0;
        self.watch_tools(agent, batch);
        if self.saved.run.paused.is_some() {
            self.cut_turn_short(agent);
            return HookDecision::Halt;
        }
        self.advance_posts(agent, true);
        HookDecision::Tell { fresh: Vec::new(), refusals }
    }

    fn turn_ended(&mut self, agent: &AgentName, id: &str, how: Ending) {
        let session = &mut self.live(agent).session;
        if how == Ending::Interrupted {
            session.interrupting = None;
        }
        // An Interrupt can come after the next turn has begun.
        if session.turn.as_ref().is_some_and(|turn| turn.id != id && !turn.id.is_empty()) {
            return;
        }
        match how {
            Ending::Interrupted => {
                if let Some(delivered) = session.turn.as_mut().and_then(|turn| turn.withdrawable.take()) {
                    self.take_back(agent, delivered);
                }
            }
            Ending::Failed { failure, words } => return self.turn_failed(agent, failure, words),
            Ending::Done { words, background } => {
                session.background = background;
                self.live(agent).last_words = text::clip(words.trim(), LAST_WORDS);
                self.turn_succeeded(agent);
                if !background {
                    self.watch_silence(agent);
                }
            }
        }
        self.close_turn(agent);
    }

    /// The turn is over, and the agent is to carry on with it later.
    pub(super) fn cut_turn_short(&mut self, agent: &AgentName) {
        self.close_turn(agent);
        self.saved.seats.edit(agent).mid_turn = true;
    }

    pub(super) fn close_turn(&mut self, agent: &AgentName) {
        let session = &mut self.live(agent).session;
        (session.turn, session.tool_running) = (None, false);
        self.saved.seats.edit(agent).mid_turn = false;
        self.settle_mail(&agent.into());
    }

    pub(super) fn advance_turn(&mut self, agent: &AgentName) {
        let now = self.now.awake;
        let RunningAgent { session, phase, .. } = self.live(agent);
        let (in_turn, idle) = (session.turn.is_some(), session.pulse == Some(ReportedActivity::Idle));
        let (active, running) = (session.active, *phase == Phase::Running);
        // A second Esc would open Claude Code's rewind menu.
        if std::mem::take(&mut session.wants_escape) && in_turn && !idle && session.interrupting.is_none() {
            session.interrupting = Some(now + ESCAPE_PATIENCE);
            self.effects.push(Effect::Escape(agent.clone()));
        }
        if self.live[agent].session.interrupting.is_some_and(|until| self.due(until)) {
            self.live(agent).session.interrupting = None;
        }
        if running && in_turn && idle && self.due(active + UNREPORTED_END) {
            self.close_turn(agent);
        }
    }

    /// Adds up cost. Claude Code's own total falls back after `/clear` or a kill, and is restored by a resume.
    fn meter(&mut self, agent: &AgentName, usage: Usage) {
        if self.saved.seat(agent).conversation.as_ref() != Some(&usage.conversation) {
            return;
        }
        let has_spent = self.live[agent].session.has_had_turn;
        self.live(agent).session.resets_at = usage.resets_at;
        let seat = self.saved.seats.edit(agent);
        if has_spent {
            seat.cost_usd += usage.cost_usd - if usage.cost_usd < seat.metered_usd { 0.0 } else { seat.metered_usd };
        }
        (seat.metered_usd, seat.context_percent) = (usage.cost_usd, usage.context_percent.or(seat.context_percent));
    }
}
