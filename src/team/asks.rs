//! Permission prompts, questions and plans: the queue of them, and the user's answers.

use super::{Effect, HookDecision, Outcome, Ruling, Team, input::accept};
use crate::{
    model::{
        Actor, AgentName, Answer, Ask, AskId, AskKind, Denial, Denier, LogEvent, Question, Refusal, ReportedActivity,
        Verdict, op,
    },
    text,
};
use std::sync::Arc;

impl Team {
    pub fn asks(&self) -> impl Iterator<Item = &Arc<Ask>> {
        self.asks.all()
    }

    pub fn open_ask(&self, id: AskId) -> Option<&Arc<Ask>> {
        self.asks.get(id).ok()
    }

    pub(super) fn asking(&mut self, name: &AgentName, ask: Ask) -> HookDecision {
        if self.config.unattended {
            self.denied(name, ask.tool, ask.summary, Denier::Unattended);
            return HookDecision::Pass;
        }
        let unasked = self.asks.is_granted(&ask).then(|| Verdict::Allow(ask.rules.clone()));
        let (tool, kind) = (ask.tool.clone(), ask.kind);
        let id = self.asks.add(name, self.now.wall, ask);
        match unasked {
            Some(verdict) => self.give_verdict(id, verdict),
            None => self.record(name, None, LogEvent::Asked { ask: id, kind, tool }),
        }
        HookDecision::Wait(id)
    }

    pub(super) fn denied(&mut self, name: &AgentName, tool: String, summary: String, by: Denier) {
        self.saved.edit(name).count_denial();
        self.asks.note_denial(Denial { agent: name.clone(), tool: tool.clone(), summary });
        self.record(name, None, LogEvent::Denied { tool, by });
    }

    pub(super) fn activity_reported(&mut self, name: &AgentName, activity: ReportedActivity) {
        if self.agents[name].turns.reported() != Some(&activity) {
            let dialog = if let ReportedActivity::Blocked(words) = &activity { Some(words.as_str()) } else { None };
            self.asks.dialog_changed(name, dialog);
            let now = self.now.awake;
            self.agent_mut(name).turns.set_reported(now, activity);
        }
    }

    /// Its hook has gone, or its dialog is about to.
    pub(super) fn close_ask(&mut self, name: &AgentName, id: AskId) {
        let now = self.now.awake;
        if self.asks.get(id).is_ok() {
            self.asks.close(id);
            self.agent_mut(name).turns.doubt_dialog(now);
        }
    }

    fn give_verdict(&mut self, id: AskId, verdict: Verdict) {
        let Some((ask, agent)) = self.open_ask(id).and_then(|ask| Some((ask.clone(), ask.agent.clone()?))) else {
            return;
        };
        self.close_ask(&agent, id);
        self.effects.push(Effect::Answer { ask, verdict });
    }

    fn answer_ask(&mut self, ask: &Ask, verdict: Verdict) {
        self.record(
            Actor::User,
            ask.agent.as_ref().map(Actor::from),
            LogEvent::Answered { ask: ask.id, verdict: verdict.clone() },
        );
        if let Some(agent) = &ask.agent {
            self.user_stepped_in(agent);
        }
        self.give_verdict(ask.id, verdict);
    }

    fn ask_of_kind(&self, id: AskId, is_question: bool) -> Ruling<Arc<Ask>> {
        let ask = self.asks.get(id)?.clone();
        if (ask.kind == AskKind::Question) == is_question {
            Ok(ask)
        } else {
            Err(Refusal::WrongAnswer { ask: id, is_question: !is_question })
        }
    }

    pub(super) fn approve(&mut self, &op::Approve { ask: id, always }: &op::Approve) -> Ruling {
        let ask = self.ask_of_kind(id, false)?;
        let rules = if always { ask.rules.clone() } else { Vec::new() };
        if always && rules.is_empty() {
            return Err(Refusal::NoRule { ask: id });
        }
        self.answer_ask(&ask, Verdict::Allow(rules.clone()));
        if !always {
            return Ok(Answer::Approved { ask: id, rules }.into());
        }
        self.allow_for_team(&rules);
        Ok(Outcome::Allow { ask: id, rules })
    }

    /// No agent is restarted for it. Each is given the rules when it first asks for what they allow.
    fn allow_for_team(&mut self, rules: &[String]) {
        self.config = Arc::new(self.config.allowing(rules));
        for agent in self.agents.values_mut() {
            agent.process.amend_config(|config| config.allowing(rules));
        }
        self.asks.grant(rules);
        let covered: Vec<_> = self.asks.all().filter(|ask| self.asks.is_granted(ask)).cloned().collect();
        for ask in covered {
            self.answer_ask(&ask, Verdict::Allow(ask.rules.clone()));
        }
    }

    pub(super) fn deny(&mut self, asked: &op::Deny) -> Ruling {
        let ask = self.asks.get(asked.ask)?.clone();
        let reason = asked.reason.as_deref().filter(|reason| !reason.trim().is_empty());
        let reason = reason.map(|reason| accept("reason", reason, text::ENTRY_LIMIT)).transpose()?;
        self.answer_ask(&ask, Verdict::Deny(Refusal::DeniedByUser { reason }));
        Ok(Answer::Denied { ask: ask.id }.into())
    }

    pub(super) fn answer(&mut self, asked: &op::Answer) -> Ruling {
        let ask = self.ask_of_kind(asked.ask, true)?;
        let questions = &ask.body.questions;
        let given = if questions.len() == 1 { &[asked.answers.join(" ")][..] } else { &asked.answers };
        if given.len() != questions.len() {
            return Err(Refusal::AnswerEach { ask: ask.id, questions: questions.len() });
        }
        let answer = |(question, given): (&Question, &String)| {
            Ok(chosen(question, &accept("answer", given, text::ENTRY_LIMIT)?))
        };
        let answers: Vec<_> = questions.iter().zip(given).map(answer).collect::<Ruling<_>>()?;
        // What the user tells a teammate must not go round the lead.
        if let Some(agent) = &ask.agent {
            for (question, answer) in questions.iter().zip(&answers) {
                self.copy_to_lead(&Actor::User, agent, &format!("{} → {answer}", question.text));
            }
        }
        self.answer_ask(&ask, Verdict::Answers(answers.clone()));
        Ok(Answer::Answered { ask: ask.id, answers }.into())
    }
}

/// Numbers stand for the options, unless an option is itself called that. Anything else is the user's own answer.
fn chosen(question: &Question, given: &str) -> String {
    let by_label = |word: &str| question.options.iter().find(|(label, _)| text::fold(label) == text::fold(word));
    let by_number = |word: &str| question.options.get(text::fold(word).parse::<usize>().ok()?.checked_sub(1)?);
    let words: Vec<_> = if question.takes_several { given.split([',', '，', '、']).collect() } else { vec![given] };
    let options: Option<Vec<_>> = words.into_iter().map(|word| by_label(word).or(by_number(word))).collect();
    options.map_or(given.into(), |options| text::join(options.into_iter().map(|(label, _)| label)))
}
