//! What needs the user, in words, with what deals with it.

use crate::{
    error::{Error, Exit},
    model::{AgentName, AgentNeed, Ask, AskId, AskKind, CHATTER_LIMIT, Death, Message, MessageBody, Need, Pause},
    text,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NeedView {
    /// Such as `died` or `unread`, for a front end that has words of its own for each.
    #[serde(default)]
    pub kind: String,
    pub agent: Option<AgentName>,
    pub text: String,
    /// What deals with it, as the user would type it.
    pub command: String,
    /// The verb that deals with it, unless it takes an edit to a file.
    pub remedy: Option<Remedy>,
    pub ask: Option<AskId>,
    /// How, if the remedy is to re-brief.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rebrief: Option<RebriefKind>,
    /// The team goes on meanwhile.
    #[serde(default)]
    pub can_wait: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Remedy {
    Answer,
    Approve,
    Attach,
    Inbox,
    Rebrief,
    Restart,
    Resume,
    Send,
}

/// A re-brief that does more than send a briefing. Each is named as its flag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RebriefKind {
    Interrupt,
    Fresh,
}

impl NeedView {
    /// A need that this verb deals with, given these arguments.
    pub fn new(text: impl Into<String>, remedy: Remedy, arguments: &str) -> Self {
        let command = format!("teamctl {remedy} {arguments}").trim_end().into();
        Self { text: text.into(), command, remedy: Some(remedy), ..Self::default() }
    }

    pub fn needing_an_edit(text: String, advice: &str) -> Self {
        Self { text, command: advice.into(), ..Self::default() }
    }

    /// For a command that stops because the user is needed.
    pub fn error(&self) -> Error {
        Error::new(self.line(), self.command.clone()).exit(Exit::UserNeeded)
    }

    pub fn line(&self) -> String {
        match &self.agent {
            Some(agent) => format!("{agent}: {}", self.text),
            None => self.text.clone(),
        }
    }
}

impl From<&Need> for NeedView {
    fn from(need: &Need) -> Self {
        let kind = match need {
            Need::Agent(_, need) => need.into(),
            Need::Paused { why, .. } if *why != Pause::Asked => "halted",
            Need::Unread { latest, earlier: 0 } if matches!(latest.body, MessageBody::GoalDone { .. }) => "reported",
            _ => need.into(),
        };
        let view = match need {
            Need::Agent(agent, need) => Self { agent: Some(agent.clone()), ..of_agent(agent.as_str(), need) },
            Need::Ask(ask) => of_ask(ask),
            Need::Workspace(problem) => Self::needing_an_edit(problem.cause.clone(), &problem.hint),
            Need::BoardFile(problem) => {
                Self { can_wait: true, ..Self::needing_an_edit(problem.cause.clone(), &problem.hint) }
            }
            Need::NoCheckpoints(problem) => {
                let text = format!("the team goes on without checkpoints: {}", problem.cause);
                Self { can_wait: true, ..Self::needing_an_edit(text, &problem.hint) }
            }
            Need::Paused { why, budget_usd } => of_pause(*why, budget_usd.unwrap_or_default()),
            Need::Standstill { lead, lead_stopped } => {
                let text = "everyone is idle, and the goal is not done";
                match lead_stopped {
                    true => Self::new(text, Remedy::Restart, lead.as_str()),
                    false => Self::new(text, Remedy::Send, &format!("{lead} \"…\"")),
                }
            }
            Need::Unread { latest, earlier } => of_unread(latest, *earlier),
        };
        Self { kind: kind.into(), ..view }
    }
}

fn of_ask(ask: &Ask) -> NeedView {
    let (remedy, rest) =
        if ask.kind == AskKind::Question { (Remedy::Answer, " \"…\"") } else { (Remedy::Approve, "") };
    let need = NeedView::new(ask.line(), remedy, &format!("{}{rest}", ask.id));
    let attach = ask.agent.iter().map(|agent| format!(", or teamctl attach {agent}"));
    NeedView {
        agent: ask.agent.clone(),
        ask: Some(ask.id),
        command: need.command.clone() + &attach.collect::<String>(),
        ..need
    }
}

fn of_agent(name: &str, need: &AgentNeed) -> NeedView {
    let attach = |text: &str| NeedView::new(text, Remedy::Attach, name);
    let restart = |text: &str| NeedView::new(text, Remedy::Restart, name);
    let rebrief = |text: &str, kind: RebriefKind| NeedView {
        rebrief: Some(kind),
        ..NeedView::new(text, Remedy::Rebrief, &format!("--{kind} {name}"))
    };
    match need {
        AgentNeed::Blocked(activity) => attach(&activity.to_string()),
        AgentNeed::Died(death @ Death::Unguarded) => restart(&death.to_string()),
        AgentNeed::Died(death) => restart(&format!("{death}; `teamctl peek {name}` shows its last screen")),
        AgentNeed::Login { words } => attach(words),
        AgentNeed::KeepsFailing { words } => NeedView::new(format!("keeps failing: {words}"), Remedy::Rebrief, name),
        AgentNeed::Stalled { in_turn } => {
            let kind = if *in_turn { RebriefKind::Interrupt } else { RebriefKind::Fresh };
            rebrief("is stalled, and re-briefing has not helped", kind)
        }
        AgentNeed::ContextFull => rebrief("its conversation is too long for a request", RebriefKind::Fresh),
        AgentNeed::StoppedWithWork => restart("is stopped, and owes work"),
        AgentNeed::Deaf => attach("does not take its messages; a menu may be open, or its inbox or hooks turned off"),
        AgentNeed::NoTools => attach("has not loaded the team's tools; see /mcp"),
        AgentNeed::InboxClosed { setting } => restart(&format!("cannot be sent messages until you remove {setting}")),
    }
}

fn of_pause(why: Pause, budget_usd: f64) -> NeedView {
    match why {
        Pause::Asked => NeedView::new("the team is paused", Remedy::Resume, ""),
        Pause::Budget => {
            let text = format!("the team is paused: it has reached its budget of ${budget_usd:.2}");
            NeedView::needing_an_edit(text, "raise budget_usd in team.toml, then: teamctl up")
        }
        Pause::Circling(task) => {
            let text =
                format!("the team is paused: task {task} keeps being reported and reopened, and no file changes");
            NeedView { command: "teamctl task; teamctl resume".into(), ..NeedView::new(text, Remedy::Resume, "") }
        }
        Pause::Chatter => {
            let text = format!("the team is paused: agents woke each other {CHATTER_LIMIT} times, and nothing changed");
            NeedView { command: "teamctl log -n 20; teamctl resume".into(), ..NeedView::new(text, Remedy::Resume, "") }
        }
    }
}

fn of_unread(latest: &Message, earlier: usize) -> NeedView {
    let start = |words: &str| text::line(&text::clip(words, 160));
    let text = match &latest.body {
        MessageBody::Message { text, .. } | MessageBody::Reply { text } => start(text),
        MessageBody::Standstill { words } => format!("everyone is idle; its last words were: {}", start(words)),
        MessageBody::GoalDone { summary, unmet: true, .. } => format!("the goal is not met: {}", start(summary)),
        MessageBody::GoalDone { summary, .. } => format!("the goal is done: {}", start(summary)),
        _ => "has a message for you".into(),
    };
    let more = if earlier == 0 { String::new() } else { format!(" (and {})", text::count(earlier, "earlier message")) };
    NeedView { agent: latest.from.agent().cloned(), ..NeedView::new(text + &more, Remedy::Inbox, "") }
}
