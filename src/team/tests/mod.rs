//! The rules, with no process and a simulated clock.

mod delivery;
mod simulation;
mod unattended;
mod work;

use super::*;
use crate::model::*;
use serde_json::json;

const TRIO: &str = "[roles.pm]\ntitle = 'PM'\n[roles.fe]\ntitle = 'FE'\nwrites = ['**', '!tests/**']\n\
    [roles.qa]\ntitle = 'QA'\ndepends_on = ['fe']\nwrites = ['tests/**']\n";

fn config(toml: &str) -> Arc<Config> {
    let (config, errors) = Config::parse("/project".as_ref(), toml).unwrap();
    assert_eq!(errors, []);
    Arc::new(config)
}

fn killed() -> Report {
    Report::Exited { how: "was killed".into(), killed: true }
}

fn actor(name: &str) -> Actor {
    serde_json::from_value(json!(name)).unwrap()
}

/// A team, with the test playing the supervisor and the agents.
struct Bench {
    team: Team,
    /// The posts that each agent has not taken yet.
    inboxes: BTreeMap<AgentName, Vec<InboxBatch>>,
    /// Every other effect.
    effects: Vec<Effect>,
    turns: u32,
}

impl Bench {
    /// A team whose agents are all ready and idle.
    fn up(toml: &str) -> Self {
        let team = Team::new(config(toml), Saved::default(), Now::default());
        let mut bench = Self { team, inboxes: BTreeMap::new(), effects: Vec::new(), turns: 0 };
        bench.team.up(bench.team.config.clone(), None);
        bench.settle();
        for agent in bench.team.config.clone().agents() {
            bench.boot(agent.as_str());
        }
        bench.effects.clear();
        bench
    }

    fn settle(&mut self) {
        self.team.advance();
        self.team.saved.tables().iter_mut().for_each(|(_, table)| table.keep());
        for effect in std::mem::take(&mut self.team.effects) {
            match effect {
                Effect::Post { agent, post } => self.inboxes.entry(agent).or_default().push(post),
                Effect::Launch { ref agent, ref prompt, .. } => {
                    self.inboxes.insert(agent.clone(), prompt.iter().cloned().collect());
                    self.effects.push(effect);
                }
                _ => self.effects.push(effect),
            }
        }
    }

    /// Lets time pass, stopping at each alarm as the supervisor would.
    fn wait(&mut self, seconds: f64) {
        let until = self.team.now.awake + Duration::from_secs_f64(seconds);
        while self.team.now.awake < until {
            let next = self.team.alarm().map_or(until, |alarm| alarm.min(until));
            self.team.now = Now { wall: self.team.now.wall + (next - self.team.now.awake), awake: next };
            self.settle();
        }
    }

    /// The operation as an agent's tool call would give it.
    fn try_ask(&mut self, who: &str, op: serde_json::Value) -> Ruling {
        let outcome = self.team.ask(&actor(who), &serde_json::from_value(op).unwrap());
        if outcome.is_err() {
            self.team.saved.tables().iter_mut().for_each(|(_, table)| table.undo());
        }
        if let Ok(Outcome::Done { edit: Some(edit), .. }) = &outcome {
            self.edit_boards(edit.clone(), &actor(who));
        }
        self.settle();
        outcome
    }

    /// What the engine and the files would make of an edit.
    fn edit_boards(&mut self, edit: BoardEdit, by: &Actor) {
        let mut lines: Vec<_> = self.team.saved.entries.values().map(|entry| entry.line.clone()).collect();
        let mut topics = self.team.topics.clone();
        match edit {
            BoardEdit::Add { tag, text } => lines.push(BoardLine { tag, text, topic: None }),
            BoardEdit::Retire(gone) => lines.retain(|line| *line != gone),
            BoardEdit::Open { topic, question } => {
                drop(topics.insert(topic, Topic { id: topic, question, ..Topic::default() }))
            }
            BoardEdit::Say { topic, tag, text } => {
                topics.get_mut(&topic).unwrap().remarks.push(Remark::Opinion { by: tag, text })
            }
            BoardEdit::Decide { topic, decision, reason } => {
                lines.retain(|line| line.topic != Some(topic));
                lines.push(BoardLine { tag: "Decision".into(), text: decision.clone(), topic: Some(topic) });
                topics.get_mut(&topic).unwrap().remarks.push(Remark::Decision {
                    text: decision,
                    reason,
                    revised: false,
                });
            }
        }
        self.team.see_topics(topics.values(), Some(by));
        self.team.see_entries(lines.iter(), Some(by));
    }

    #[track_caller]
    fn ask(&mut self, who: &str, op: serde_json::Value) -> Outcome {
        self.try_ask(who, op).unwrap()
    }

    #[track_caller]
    fn send(&mut self, from: &str, to: &str, text: &str) {
        self.ask(from, json!({"op": "send", "to": to, "text": text}));
    }

    /// Makes a report, and returns the response with what a hook would then have been given.
    fn report(&mut self, agent: &str, report: Report) -> (HookDecision, Digest) {
        let agent = AgentName::from(agent);
        let response = self.team.report(&agent, self.team.live[&agent].launch, report);
        let digest = match &response {
            HookDecision::Tell { fresh, .. } => self.team.digest(&agent, fresh),
            HookDecision::Stale => self.team.digest(&agent, &[]),
            _ => Digest::default(),
        };
        if matches!(response, HookDecision::Tell { .. }) || digest != Digest::default() {
            self.team.hand_over(&agent, &digest, digest.mail.len());
        }
        self.settle();
        (response, digest)
    }

    /// What a process that has just been launched reports. Returns its briefing.
    fn boot(&mut self, agent: &str) -> Briefing {
        self.report(agent, Report::Spawned { process: ProcessId { pid: 1, started: 1 }, inbox_closed_by: None });
        let (_, digest) = self.report(agent, Report::Began { conversation: agent.into(), how: Beginning::Resumed });
        self.report(agent, Report::Activity(ReportedActivity::Idle));
        self.report(agent, Report::ToolsListed);
        self.wait(0.25);
        digest.briefing.unwrap()
    }

    fn prompt(&mut self, agent: &str, post: Option<BatchId>) -> (HookDecision, Digest) {
        self.report(agent, Report::Activity(ReportedActivity::Working(String::new())));
        let open = self.team.live[&agent.into()].session.turn.as_ref().map(|turn| turn.id.clone());
        self.turns += 1;
        self.report(agent, Report::Prompted { turn: open.unwrap_or(self.turns.to_string()), post })
    }

    /// The agent takes what is in its inbox, which begins a turn. Returns every message that reached its model.
    fn take(&mut self, agent: &str) -> Vec<Message> {
        let mut heard = Vec::new();
        for post in self.inboxes.remove(&agent.into()).unwrap_or_default() {
            if let (HookDecision::Tell { .. }, digest) = self.prompt(agent, Some(post.id)) {
                heard.extend(post.mail.into_iter().chain(digest.mail));
            }
        }
        heard
    }

    fn end_turn(&mut self, agent: &str, how: Ending) {
        let turn = self.team.live[&agent.into()].session.turn.as_ref().map(|turn| turn.id.clone()).unwrap_or_default();
        self.report(agent, Report::TurnEnded { turn, how });
        self.report(agent, Report::Activity(ReportedActivity::Idle));
    }

    fn rest(&mut self, agent: &str) {
        self.end_turn(agent, Ending::Done { words: format!("{agent}'s last words"), background: false });
    }

    /// The agent takes its inbox and ends its turn. Returns the kinds of notice that it heard.
    fn answer(&mut self, agent: &str) -> Vec<String> {
        let heard = self.take(agent);
        if !heard.is_empty() {
            self.rest(agent);
        }
        heard.iter().map(|mail| json!(mail.body)["kind"].as_str().unwrap().into()).collect()
    }

    fn tool(&mut self, agent: &str) -> (HookDecision, Digest) {
        self.report(agent, Report::ToolsDone { batch: ToolBatch::default(), subagent: false })
    }

    fn state(&self, agent: &str) -> AgentState {
        self.team.status().agent(agent).unwrap().state
    }

    fn needs(&self) -> String {
        self.team.status().needs_user.join("\n")
    }

    fn waiting(&self, agent: &str) -> usize {
        self.inboxes.get(&agent.into()).map_or(0, Vec::len)
    }
}

const NOTHING: [&str; 0] = [];
