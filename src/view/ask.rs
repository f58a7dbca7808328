//! An ask, in words.

use crate::{
    model::{AgentName, Ask, AskKind, Question},
    text,
};

impl Ask {
    /// Who asks for what, such as `fe asks to use Bash`.
    pub fn heading(&self) -> String {
        let agent = self.agent.as_ref().map(AgentName::as_str).unwrap_or_default();
        let who = if self.subagent.is_some() { format!("a subagent of {agent}") } else { agent.into() };
        match self.kind {
            AskKind::Permission => format!("{who} asks to use {}", self.tool),
            AskKind::Question => format!("{who} has {}", text::count(self.body.questions.len(), "question")),
            AskKind::Plan => format!("{who} has a plan"),
        }
    }

    /// The same in one line with its subject, for where the agent is named already.
    pub fn line(&self) -> String {
        match self.kind {
            AskKind::Permission => {
                format!("approve {}: {}", self.tool, self.summary).trim_end_matches([':', ' ']).into()
            }
            AskKind::Question => format!("answer: {}", self.summary),
            AskKind::Plan => format!("approve its plan: {}", self.summary),
        }
    }

    /// An agent that cannot write files gives its plan in its reply, which no hook has.
    pub fn is_only_on_screen(&self) -> bool {
        self.kind == AskKind::Plan && self.body.text.trim().is_empty()
    }

    /// The rules, with nothing hidden.
    pub fn shown_rules(&self) -> String {
        text::join(self.rules.iter().map(|rule| text::name(rule)))
    }
}

impl Question {
    /// Its text, then each option after its number.
    pub fn lines(&self) -> Vec<String> {
        let option = |(number, (label, meaning)): (usize, &(String, String))| match meaning.is_empty() {
            true => format!("  {number}  {label}"),
            false => format!("  {number}  {label}: {meaning}"),
        };
        let several = self.takes_several.then(|| "  Several may be chosen, as in 1,2".into());
        self.text.lines().map(String::from).chain((1..).zip(&self.options).map(option)).chain(several).collect()
    }
}
