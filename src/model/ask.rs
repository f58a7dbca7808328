//! What an agent waits for the user to answer. None of it is stored: an ask ends with the process that made it.

use super::{AgentName, AskId, Refusal, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: AskId,
    pub at: Time,
    pub agent: Option<AgentName>,
    /// The id of the subagent that asks, if it is not the agent itself.
    pub subagent: Option<String>,
    pub kind: AskKind,
    pub tool: String,
    /// The call's arguments, as the model gave them.
    pub input: serde_json::Value,
    /// What it is about, in a few words.
    pub summary: String,
    /// All of it, with nothing hidden and nothing that a terminal would act on.
    pub body: AskBody,
    /// The permission rules that would let such calls through from now on.
    pub rules: Vec<String>,
    /// Those rules are known to cover all that the call does.
    pub is_plain: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AskKind {
    #[default]
    Permission,
    Question,
    Plan,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AskBody {
    pub command: Option<String>,
    pub diff: Option<String>,
    pub questions: Vec<Question>,
    /// A plan, or the arguments that the rest does not show.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// Each label, and what it means.
    pub options: Vec<(String, String)>,
    pub takes_several: bool,
}

/// The answer to an ask.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// With rules that are to hold for the rest of the process.
    Allow(Vec<String>),
    /// One for each question.
    Answers(Vec<String>),
    Deny(Refusal),
}

/// A call that was denied with nobody asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub agent: AgentName,
    pub tool: String,
    /// What it was about, if that is known.
    pub summary: String,
}
