//! The rules, with no process and a simulated clock.

mod checks;
mod delivery;
mod unattended;
mod work;

use super::*;
use crate::model::*;
use serde_json::json;

pub const TRIO: &str = "[roles.pm]\ntitle = 'PM'\n[roles.fe]\ntitle = 'FE'\nwrites = ['**', '!tests/**']\n\
    [roles.qa]\ntitle = 'QA'\ndepends_on = ['fe']\nwrites = ['tests/**']\n";
const LIMITS: InboxLimits = InboxLimits { burst: 28, refill: Duration::from_millis(2050), queue: 40, bytes: 200_000 };

pub fn config(toml: &str) -> Arc<Config> {
    Arc::new(Config { notify: vec!["notify".into()], ..Config::of(toml).unwrap() })
}

pub fn killed() -> Report {
    Report::Exited(ExitCause::Signal(9))
}

pub fn spawned() -> Report {
    Report::Spawned { process: ProcessId { pid: 1, started: 1 }, inbox_closed_by: None }
}

pub fn edit(path: &str) -> Report {
    let writes = vec![Target { path: format!("/project/{path}").into(), ..Target::default() }];
    Report::ToolStarting { call: ToolCall { writes, editor: true, ..ToolCall::default() }, subagent: None }
}

pub fn actor(name: &str) -> Actor {
    serde_json::from_value(json!(name)).unwrap()
}

/// `up`, with two files that are there and empty.
pub fn up(team: &mut Team, config: Arc<Config>, goal: Option<&str>) {
    team.adopt(config);
    if team.copies.text(BoardFile::Whiteboard).is_none() {
        team.see_whiteboard("", [].iter(), Vec::new(), &Actor::Teamctl);
        team.see_discussions("", [].iter(), &Actor::Teamctl);
    }
    team.bring_up(goal.map(String::from));
}

/// The operation as an agent's tool call would give it, and what the files would make of its edit.
pub fn ask(team: &mut Team, who: &str, op: serde_json::Value) -> Ruling {
    let outcome = team.ask(&actor(who), &serde_json::from_value(op).unwrap())?;
    let Outcome::Done { edit: Some(edit), .. } = &outcome else { return Ok(outcome) };
    let mut lines: Vec<_> = team.entries.all().map(|entry| entry.line.clone()).collect();
    let in_file = |topic| Topic { waiting_for: Vec::new(), ..topic };
    let mut topics: BTreeMap<_, _> = team.topics.all().into_iter().map(|topic| (topic.id, in_file(topic))).collect();
    match edit.clone() {
        BoardEdit::Add { tag, text } => lines.push(BoardLine { tag, text, topic: None }),
        BoardEdit::Replace { old, tag, text } => {
            lines.retain(|line| *line != old);
            lines.push(BoardLine { tag, text, topic: None });
        }
        BoardEdit::Retire(gone) => lines.retain(|line| *line != gone),
        BoardEdit::Open { topic, question } => {
            drop(topics.insert(topic, Topic { id: topic, question, ..Topic::default() }))
        }
        BoardEdit::Say { topic, tag, text } => {
            topics.get_mut(&topic).unwrap().remarks.push(Remark::Opinion { by: tag, text })
        }
        BoardEdit::Decide { topic, question, decision, reason } => {
            topics.extend(question.map(|question| (topic, Topic { id: topic, question, ..Topic::default() })));
            lines.retain(|line| line.topic != Some(topic));
            lines.push(BoardLine { tag: "Decision".into(), text: decision.clone(), topic: Some(topic) });
            topics.get_mut(&topic).unwrap().remarks.push(Remark::Decision { text: decision, reason, revised: false });
        }
    }
    team.see_discussions("", topics.values(), &actor(who));
    team.see_whiteboard("", lines.iter(), Vec::new(), &actor(who));
    Ok(outcome)
}

/// Moves the clock to the next alarm, or to `until` if that comes first.
pub fn tick(team: &mut Team, until: Duration) {
    let next = team.alarm().map_or(until, |alarm| alarm.min(until));
    team.set_time(Now { wall: team.now.wall + (next - team.now.awake), awake: next });
}

/// What the supervisor has been told to do.
#[derive(Default)]
pub struct Outside {
    /// The posts that each agent has not taken yet.
    pub inboxes: BTreeMap<AgentName, Vec<InboxBatch>>,
    pub launches: BTreeMap<AgentName, LaunchId>,
    /// Every effect but the posts.
    pub effects: Vec<Effect>,
}

impl Outside {
    pub fn take(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Post { agent, batch } => self.inboxes.entry(agent).or_default().push(batch),
                Effect::Launch { ref agent, ref prompt, launch, .. } => {
                    self.inboxes.insert(agent.clone(), prompt.iter().cloned().collect());
                    self.launches.insert(agent.clone(), launch);
                    self.effects.push(effect);
                }
                _ => self.effects.push(effect),
            }
        }
    }
}

/// A team, with the test playing the supervisor and the agents.
struct Bench {
    team: Team,
    outside: Outside,
    /// The id of each agent's running turn, or of its last.
    turns: BTreeMap<AgentName, u32>,
}

impl Bench {
    /// A team whose agents are all ready and idle.
    fn up(toml: &str) -> Self {
        let mut bench =
            Self { team: Team::new(config(toml), LIMITS), outside: Outside::default(), turns: BTreeMap::new() };
        bench.up_again(config(toml), None);
        for agent in config(toml).agents() {
            bench.boot(agent.as_str());
        }
        bench.outside.effects.clear();
        bench
    }

    fn up_again(&mut self, config: Arc<Config>, goal: Option<&str>) {
        up(&mut self.team, config, goal);
        self.settle();
    }

    fn settle(&mut self) {
        self.team.advance();
        self.outside.take(self.team.take_effects());
    }

    /// Lets time pass, stopping at each alarm as the supervisor would.
    fn wait(&mut self, seconds: f64) {
        let until = self.team.now.awake + Duration::from_secs_f64(seconds);
        while self.team.now.awake < until {
            tick(&mut self.team, until);
            self.settle();
        }
    }

    fn try_ask(&mut self, who: &str, op: serde_json::Value) -> Ruling {
        let mut copy = self.team.clone();
        let outcome = ask(&mut copy, who, op)?;
        self.team = copy;
        self.settle();
        Ok(outcome)
    }

    #[track_caller]
    fn ask(&mut self, who: &str, op: serde_json::Value) -> Outcome {
        self.try_ask(who, op).unwrap()
    }

    #[track_caller]
    fn send(&mut self, from: &str, to: &str, text: &str) {
        self.ask(from, json!({"op": "send", "to": to, "text": text}));
    }

    /// Makes a report, and returns the decision with what a hook would then have been given.
    fn report(&mut self, agent: &str, report: Report) -> (HookDecision, Digest) {
        let agent = AgentName::from(agent);
        let decision = self.team.report(&agent, self.outside.launches[&agent], report);
        let digest = match &decision {
            HookDecision::Tell(occasion) => Some(self.team.digest(&agent, occasion)),
            _ => None,
        };
        if let Some(digest) = &digest {
            self.team.hand_over(&agent, digest, digest.messages.len());
        }
        self.settle();
        (decision, digest.unwrap_or_default())
    }

    /// What a process that has just been launched reports.
    fn boot(&mut self, agent: &str) {
        self.report(agent, spawned());
        self.report(agent, Report::Began { conversation: agent.into(), how: Beginning::Resumed });
        self.report(agent, Report::Activity(ReportedActivity::Idle));
        self.report(agent, Report::ToolsListed);
        self.wait(0.25);
    }

    fn prompt(&mut self, agent: &str, batch: Option<BatchId>) -> (HookDecision, Digest) {
        self.report(agent, Report::Activity(ReportedActivity::Working(String::new())));
        let turn = self.turns.entry(agent.into()).or_default();
        *turn += u32::from(!self.team.agents[&agent.into()].turns.is_in_turn());
        let turn = turn.to_string();
        self.report(agent, Report::Prompted { turn, batch })
    }

    /// The agent takes what is in its inbox, which begins a turn. Returns every message that reached its model.
    fn take(&mut self, agent: &str) -> Vec<Message> {
        let mut heard = Vec::new();
        for post in self.outside.inboxes.remove(&agent.into()).unwrap_or_default() {
            if let (HookDecision::Tell(_), digest) = self.prompt(agent, Some(post.id)) {
                heard.extend(post.messages.into_iter().chain(digest.messages));
            }
        }
        heard
    }

    fn end_turn(&mut self, agent: &str, how: Ending) {
        let turn = self.turns.get(&agent.into()).map(u32::to_string).unwrap_or_default();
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
        self.report(agent, Report::ToolsDone { batch: ToolBatch::default(), subagent: None })
    }

    fn state(&self, agent: &str) -> AgentState {
        self.team.status().agent(agent).unwrap().state
    }

    fn needs(&self) -> String {
        self.team.status().needs_user.join("\n")
    }

    fn waiting(&self, agent: &str) -> usize {
        self.outside.inboxes.get(&agent.into()).map_or(0, Vec::len)
    }
}

const NOTHING: [&str; 0] = [];
