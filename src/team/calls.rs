//! An agent's tool calls: judging one before it runs, and what follows when a batch of them is over.

use super::{HookDecision, Occasion, RunningAgent, Team, state::agent::turns::Conclusion};
use crate::{
    model::{AgentName, GitHarm, LogEvent, Objection, Reach, Refusal, Target, ToolBatch, ToolCall},
    text,
};
use std::path::PathBuf;

impl Team {
    pub(super) fn tool_starting(&mut self, name: &AgentName, call: &ToolCall, subagent: bool) -> HookDecision {
        let now = self.now.awake;
        if !subagent {
            self.agent_mut(name).turns.tool_started();
        } else if self.run.paused().is_some() {
            return HookDecision::Refuse(Refusal::Paused);
        }
        self.agent_mut(name).stall.tool_started(now, subagent);
        let is_listed =
            |tool: &String| self.config.role_of(name).is_some_and(|role| role.profile.tools.has_mcp_tool(tool));
        let unlisted =
            call.mcp_tool.clone().filter(|tool| !is_listed(tool)).map(|tool| Objection::UnlistedTool { tool });
        if let Some(objection) = unlisted.or_else(|| self.policy(name).objection(call)) {
            return HookDecision::Refuse(self.refuse_call(name, objection));
        }
        if call.reach == Reach::Anywhere {
            self.checks.doubt_failures();
        }
        let policy = self.policy(name);
        let is_own = |target: &Target| target.path.strip_prefix(&policy.root).is_ok_and(|path| policy.may_edit(path));
        if !call.writes.iter().any(is_own) {
            return HookDecision::Pass;
        }
        self.agent_mut(name).stall.mark_editing();
        // What every later session is told is left to Claude Code's own permissions.
        if call.editor && !call.is_memory { HookDecision::Allow } else { HookDecision::Pass }
    }

    /// Logs the guard's objection, and returns what the agent is to be told.
    fn refuse_call(&mut self, name: &AgentName, objection: Objection) -> Refusal {
        self.record(name, None, LogEvent::Refused(objection.clone()));
        let shown = |path: PathBuf| text::line(&path.to_string_lossy());
        match objection {
            Objection::Git { subcommand: command, harm } => match harm {
                GitHarm::Discards => Refusal::Discards { command },
                GitHarm::MovesBranch => Refusal::MovesBranch { command },
                GitHarm::Sweeps => Refusal::Sweeps { command },
                GitHarm::AmendsOthers => Refusal::AmendsOthers,
                GitHarm::OthersBranch => Refusal::OthersBranch { command },
                GitHarm::SharedStash => Refusal::SharedStash,
            },
            Objection::OtherTree { path, own } => Refusal::OtherTree { path: shown(path), own: shown(own) },
            Objection::StagesOthers { path } => Refusal::StagesOthers { path: shown(path) },
            Objection::BoardFile { board, .. } => {
                Refusal::BoardFile { path: shown(board), is_lead: *name == self.config.lead }
            }
            Objection::UnlistedTool { tool } => Refusal::UnlistedTool { tool },
            Objection::TeamFile { path } => Refusal::TeamFile { path: shown(path) },
            Objection::OutOfScope { path, owners } => Refusal::OutOfScope { path: shown(path), owners },
        }
    }

    pub(super) fn tools_done(&mut self, name: &AgentName, batch: &ToolBatch, subagent: Option<String>) -> HookDecision {
        self.asks.close_all(name, |ask| ask.subagent == subagent);
        // A deny rule gives the model no reason, so the guard's own is added.
        let objections: Vec<_> = batch.denied.iter().filter_map(|call| self.policy(name).objection(call)).collect();
        let mut refusals: Vec<_> = objections.into_iter().map(|objection| self.refuse_call(name, objection)).collect();
        refusals.extend((batch.has_question && self.config.unattended).then_some(Refusal::NobodyThere));
        if let Some(subagent) = subagent {
            return self.subagent_tools_done(name, subagent, batch, refusals);
        }
        let agent = self.agent_mut(name);
        let conclusion = agent.turns.conclusion().filter(|_| batch.has_team_call && !agent.stall.has_failure(batch));
        let after_edit = agent.stall.has_edited(batch);
        agent.turns.tools_ended();
        agent.trouble.request_succeeded();
        self.watch_tools(name, batch);
        if self.run.paused().is_some() {
            self.cut_turn_short(name);
            return HookDecision::Halt;
        }
        if self.agents[name].stall.is_past_help() {
            self.agent_mut(name).stall.mark_halted();
            self.agent_mut(name).turns.end_without_request();
            self.close_turn(name);
            return HookDecision::EndLoop;
        }
        if conclusion.is_some_and(|conclusion| self.has_nothing_left(name, conclusion)) {
            self.agent_mut(name).turns.end_without_request();
            self.complete_turn(name, false);
            return HookDecision::Rest;
        }
        self.post_at_boundary(name);
        HookDecision::Tell(Occasion { refusals, after_edit, ..Occasion::default() })
    }

    /// A subagent can be sent no message. In a loop it is told here, and then ended, which its parent hears of.
    fn subagent_tools_done(
        &mut self,
        name: &AgentName,
        subagent: String,
        batch: &ToolBatch,
        refusals: Vec<Refusal>,
    ) -> HookDecision {
        if self.run.paused().is_some() {
            return HookDecision::Halt;
        }
        let now = self.now.awake;
        let repeats = self.agent_mut(name).stall.subagent_tools_ended(now, subagent, batch);
        if repeats.has_relapsed() {
            self.record(name, None, LogEvent::SubagentHalted);
            return HookDecision::EndLoop;
        }
        let looping = repeats.is_looping().then_some(Refusal::Repeating);
        let refusal = refusals.into_iter().chain(looping).next().map(HookDecision::Explain);
        refusal.or_else(|| self.stray_to_explain(name).map(HookDecision::Notice)).unwrap_or(HookDecision::Pass)
    }

    fn has_nothing_left(&self, name: &AgentName, conclusion: Conclusion) -> bool {
        let RunningAgent { stall, askers, .. } = &self.agents[name];
        // The next goal, and any mail with it, is for the process that replaces this one.
        if self.awaits_launch_prompt(name) {
            return !askers.has_open_question();
        }
        let has_mail = self.mailboxes.has_waking(&name.into()) || self.mailboxes.quiet(&name.into()).next().is_some();
        let has_work = !stall.owed().is_empty() || (*name == self.config.lead && self.run.has_unmet_goal());
        !has_mail && (conclusion == Conclusion::Retrospective || !(has_work || askers.has_open_question()))
    }
}
