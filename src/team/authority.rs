//! Who may do what, and whom a name means.

use super::{Ruling, Team, input::quoted_name};
use crate::{
    model::{
        Actor, AgentName, Refusal,
        op::{self, Op, OpKind},
    },
    text,
};

enum Who {
    Anyone,
    /// The lead, and the user.
    Lead,
    User,
    /// Every agent but the lead.
    Teammates,
    Agents,
}

fn who_may(kind: OpKind) -> Who {
    match kind {
        OpKind::Read
        | OpKind::Send
        | OpKind::TopicOpen
        | OpKind::TopicSay
        | OpKind::TaskDone
        | OpKind::Undo
        | OpKind::Review => Who::Anyone,
        OpKind::BoardAdd
        | OpKind::BoardRetire
        | OpKind::TopicDecide
        | OpKind::TaskAssign
        | OpKind::TaskReopen
        | OpKind::TaskCancel
        | OpKind::Rebrief
        | OpKind::GoalDone
        | OpKind::Lesson => Who::Lead,
        OpKind::BoardPropose => Who::Teammates,
        OpKind::Retro => Who::Agents,
        OpKind::Inbox
        | OpKind::Asks
        | OpKind::Approve
        | OpKind::Deny
        | OpKind::Answer
        | OpKind::Runs
        | OpKind::BoardRestore
        | OpKind::BoardAccept
        | OpKind::Restart
        | OpKind::Stop
        | OpKind::Pause
        | OpKind::Resume
        | OpKind::Finish
        | OpKind::Lessons
        | OpKind::LessonApply
        | OpKind::LessonDrop => Who::User,
    }
}

impl Team {
    /// Whether the actor may ask for this kind of operation.
    pub fn may(&self, actor: &Actor, kind: OpKind) -> Ruling<()> {
        let is_user = *actor == Actor::User;
        let is_lead = actor.agent() == Some(&self.config.lead);
        match who_may(kind) {
            Who::Lead if !is_user && !is_lead => Err(Refusal::LeadOnly { tool: kind }),
            Who::User if !is_user => Err(Refusal::UserOnly),
            Who::Teammates if is_user || is_lead => Err(Refusal::TeammatesOnly),
            Who::Agents if is_user => Err(Refusal::AgentsOnly),
            _ => Ok(()),
        }
    }

    /// An agent's tools are the operations that it may ask for, but for those that `read` stands in for.
    pub fn has_tool(&self, agent: &AgentName, kind: OpKind) -> bool {
        kind != OpKind::Review && self.may(&agent.into(), kind).is_ok()
    }

    pub fn authorise(&self, actor: &Actor, op: &Op) -> Ruling<()> {
        self.may(actor, op.kind())?;
        match op {
            Op::Rebrief(op::Rebrief { interrupt, fresh, .. }) if *interrupt || *fresh => {
                self.may(actor, OpKind::Restart)
            }
            _ => Ok(()),
        }
    }

    /// `other_names` are what else could have been given, for the refusal.
    pub fn agent_named(&self, name: &str, other_names: &[&str]) -> Ruling<AgentName> {
        self.config.find_agent(name).cloned().ok_or_else(|| match self.config.find_role(name) {
            Some(role) => Refusal::SeveralAgents { name: role.name.to_string(), agents: role.agents.clone() },
            None => self.unknown_name(name, other_names),
        })
    }

    /// One agent, or all of a role or with `all` of the team, but for the asker.
    pub(super) fn agents_named(&self, asker: &Actor, name: &str, other_names: &[&str]) -> Ruling<Vec<AgentName>> {
        match text::fold(name).as_str() {
            "all" => Ok(self.config.agents().filter(|agent| asker.agent() != Some(agent)).cloned().collect()),
            _ => match self.agent_named(name, &[&["all"], other_names].concat()) {
                Err(Refusal::SeveralAgents { agents, .. }) => {
                    Ok(agents.into_iter().filter(|agent| asker.agent() != Some(agent)).collect())
                }
                one => Ok(vec![one?]),
            },
        }
    }

    pub(super) fn unknown_name(&self, name: &str, other_names: &[&str]) -> Refusal {
        let agents = self.config.agents().map(AgentName::as_str).filter(|name| *name != "lead");
        let known = agents.chain(["lead"]).chain(other_names.iter().copied()).map(String::from).collect();
        Refusal::NoSuchAgent { name: quoted_name(name), known }
    }

    /// The actor's tag on the boards.
    pub(super) fn tag(&self, actor: &Actor) -> String {
        actor.agent().map_or(self.config.language.pick("User", "ユーザー"), |name| self.config.title(name)).into()
    }
}
