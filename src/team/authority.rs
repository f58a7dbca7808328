//! Who may do what, and whom a name means.

use super::{Ruling, Team};
use crate::{
    model::{Actor, AgentName, Op, Refusal},
    text,
};

enum Who {
    Anyone,
    /// The lead, and the user.
    Lead,
    User,
    Teammates,
    Agents,
}

fn who(op: &str) -> Who {
    match op {
        "read" | "send" | "topic_open" | "topic_say" | "task_done" => Who::Anyone,
        "board_add" | "board_retire" | "topic_decide" | "task_assign" | "task_reopen" | "task_cancel" | "rebrief" => {
            Who::Lead
        }
        "board_propose" => Who::Teammates,
        "goal_done" | "lesson" => Who::Lead,
        "retro" => Who::Agents,
        _ => Who::User,
    }
}

impl Team {
    /// Whether the actor may ask for the operation of this name.
    pub fn may(&self, actor: &Actor, op: &'static str) -> Ruling<()> {
        let is_user = *actor == Actor::User;
        match who(op) {
            Who::Lead if !is_user && *actor != self.lead() => Err(Refusal::LeadOnly { tool: op }),
            Who::User if !is_user => Err(Refusal::UserOnly),
            Who::Teammates if is_user || *actor == self.lead() => Err(Refusal::TeammatesOnly),
            Who::Agents if is_user => Err(Refusal::AgentsOnly),
            _ => Ok(()),
        }
    }

    pub fn authorise(&self, actor: &Actor, op: &Op) -> Ruling<()> {
        self.may(actor, op.into())?;
        if let Op::Rebrief { interrupt: true, .. } | Op::Rebrief { fresh: true, .. } = op {
            self.may(actor, "restart")?;
        }
        Ok(())
    }

    pub fn agent(&self, name: &str) -> Ruling<AgentName> {
        self.named(name, &[])
    }

    /// One agent, or with `all` every agent but the asker.
    pub(super) fn agents(&self, asker: &Actor, name: &str, others: &[&str]) -> Ruling<Vec<AgentName>> {
        match text::fold(name).as_str() {
            "all" => Ok(self.config.agents().filter(|name| asker.agent() != Some(name)).cloned().collect()),
            _ => Ok(vec![self.named(name, &[&["all"], others].concat())?]),
        }
    }

    pub(super) fn named(&self, name: &str, others: &[&str]) -> Ruling<AgentName> {
        self.config.find_agent(name).cloned().ok_or_else(|| {
            let known = self.config.agents().map(AgentName::as_str).filter(|name| *name != "lead");
            let known = text::join(known.chain(["lead"]).chain(others.iter().copied()));
            Refusal::NoSuchAgent { name: text::clip(&text::line(name), 60), known }
        })
    }

    /// The actor's tag on the boards.
    pub(super) fn tag(&self, actor: &Actor) -> String {
        actor.agent().map_or(self.config.language.pick("User", "ユーザー"), |name| self.config.title(name)).into()
    }

    pub(super) fn need_running(&self) -> Ruling<()> {
        if self.running { Ok(()) } else { Err(Refusal::TeamDown) }
    }
}
