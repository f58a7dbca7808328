//! Seeded random schedules. The agents are modelled by what they have been told, and by nothing that the team knows.

use super::{work::edit, *};
use std::collections::{BTreeSet, VecDeque};

const SCHEDULES: u64 = 10_000;
const STEPS: usize = 40;
const AGENTS: [&str; 3] = ["pm", "fe", "qa"];

#[derive(Default)]
struct Mind {
    alive: bool,
    turn: Option<String>,
    /// The board as it has been told it, and as that was when its model was last asked.
    board: BTreeMap<EntryId, Option<TopicId>>,
    board_when_asked: Vec<EntryId>,
    /// Messages of the running turn. A crash loses them.
    unsaved: Vec<MessageId>,
    /// Reports that are on their way. Status reports keep their order, but fall behind the hooks.
    late: VecDeque<Report>,
}

struct World {
    bench: Bench,
    random: fastrand::Rng,
    minds: BTreeMap<&'static str, Mind>,
    accepted: BTreeSet<MessageId>,
    saved: BTreeSet<MessageId>,
    /// Whether hooks fail and posts are dropped.
    faulty: bool,
    wake_ups: usize,
    edits: usize,
}

impl World {
    fn mind(&mut self, agent: &'static str) -> &mut Mind {
        self.minds.entry(agent).or_default()
    }

    /// Runs a hook, and has the agent take in what it says. One in twenty fails before it has said it.
    fn hook(&mut self, agent: &'static str, report: Report) -> HookDecision {
        let (name, team) = (AgentName::from(agent), &mut self.bench.team);
        let launch = team.live[&name].launch;
        let response = team.report(&name, launch, report);
        if matches!(response, HookDecision::Tell { .. } | HookDecision::Stale) {
            let digest = team.digest(&name, &[]);
            let delivered = team.hand_over(&name, &digest, digest.mail.len());
            if self.faulty && self.random.u8(..20) == 0 {
                team.report(&name, launch, Report::Undelivered(delivered));
            } else {
                self.learn(agent, digest);
            }
        }
        self.bench.settle();
        response
    }

    fn learn(&mut self, agent: &'static str, Digest { briefing, news, mail, .. }: Digest) {
        let board = &mut self.mind(agent).board;
        let keyed = |top: Top<Entry>| top.items.into_iter().map(|entry| (entry.id, entry.line.topic));
        if let Some(briefing) = briefing {
            *board = keyed(briefing.entries).collect();
        }
        let News { added, revised, removed, .. } = news.unwrap_or_default();
        board.retain(|id, topic| {
            !removed.items.iter().any(|gone| gone.id == *id)
                && !revised.items.iter().any(|new| new.line.topic == *topic)
        });
        board.extend(keyed(added).chain(keyed(revised)));
        self.hear(agent, &mail);
    }

    fn hear(&mut self, agent: &'static str, mail: &[Message]) {
        for mail in mail {
            let again = self.saved.contains(&mail.id) || self.mind(agent).unsaved.contains(&mail.id);
            // An FYI that came with a prompt is given again if Esc may have withdrawn that prompt.
            assert!(!again || mail.repeated || !mail.wake, "{mail:?} came twice, unmarked");
            self.mind(agent).unsaved.push(mail.id);
        }
    }

    fn pulse(&mut self, agent: &'static str, pulse: ReportedActivity) {
        self.mind(agent).late.push_back(Report::Activity(pulse));
        if !self.faulty || self.random.bool() {
            self.catch_up(agent);
        }
    }

    fn catch_up(&mut self, agent: &'static str) {
        while let Some(report) = self.mind(agent).late.pop_front() {
            self.hook(agent, report);
        }
    }

    fn ask_model(&mut self, agent: &'static str) {
        let mind = self.mind(agent);
        mind.board_when_asked = mind.board.keys().copied().collect();
    }

    /// The agent takes what is in its inbox, or with `typed` a prompt from the user.
    fn prompt(&mut self, agent: &'static str, typed: bool) {
        let posts = self.bench.inboxes.remove(&agent.into()).unwrap_or_default();
        for post in posts.into_iter().map(Some).chain(typed.then_some(None)) {
            self.bench.turns += 1;
            let turn = self.minds[agent].turn.clone().unwrap_or(self.bench.turns.to_string());
            if let HookDecision::Tell { .. } =
                self.hook(agent, Report::Prompted { turn: turn.clone(), post: post.as_ref().map(|post| post.id) })
            {
                self.hear(agent, &post.map(|post| post.mail).unwrap_or_default());
                if self.mind(agent).turn.replace(turn).is_none() {
                    self.wake_ups += 1;
                    self.pulse(agent, ReportedActivity::Working(String::new()));
                }
            }
        }
        self.ask_model(agent);
    }

    fn end_turn(&mut self, agent: &'static str, how: Option<Ending>) {
        let Mind { turn, unsaved, .. } = self.minds.entry(agent).or_default();
        let turn = turn.take().unwrap_or_default();
        self.saved.extend(unsaved.drain(..));
        match how.map(|how| Report::TurnEnded { turn, how }) {
            Some(report @ Report::TurnEnded { how: Ending::Interrupted, .. }) => {
                self.mind(agent).late.push_back(report)
            }
            Some(report) => drop(self.hook(agent, report)),
            None => {}
        }
        self.pulse(agent, ReportedActivity::Idle);
    }

    fn tool_boundary(&mut self, agent: &'static str) {
        match self.hook(agent, Report::ToolsDone { batch: ToolBatch::default(), subagent: false }) {
            HookDecision::Halt => self.end_turn(agent, None),
            _ => self.prompt(agent, false),
        }
    }

    fn try_to_edit(&mut self, agent: &'static str) {
        for _ in 0..2 {
            if self.hook(agent, edit(if agent == "qa" { "tests/a" } else { "a" })) == HookDecision::Allow {
                assert!(
                    self.bench.team.saved.entries.keys().eq(&self.minds[agent].board_when_asked),
                    "{agent} edited on a stale board"
                );
                self.edits += 1;
            }
        }
        self.tool_boundary(agent);
    }

    fn begin(&mut self, agent: &'static str, how: Beginning) {
        self.mind(agent).board.clear();
        self.hook(agent, Report::Began { conversation: agent.into(), how });
        self.ask_model(agent);
    }

    /// Does what the supervisor was told to.
    fn supervise(&mut self) {
        while !self.bench.effects.is_empty() {
            match self.bench.effects.remove(0) {
                Effect::Launch { agent, .. } => {
                    let agent = AGENTS.into_iter().find(|name| *name == agent.as_str()).unwrap();
                    *self.mind(agent) = Mind { alive: true, ..Mind::default() };
                    self.hook(
                        agent,
                        Report::Spawned { process: ProcessId { pid: 1, started: 1 }, inbox_closed_by: None },
                    );
                    self.hook(agent, Report::ToolsListed);
                    self.begin(agent, Beginning::Resumed);
                    self.pulse(agent, ReportedActivity::Idle);
                }
                Effect::End(agent) => {
                    let agent = AGENTS.into_iter().find(|name| *name == agent.as_str()).unwrap();
                    let unsaved = std::mem::take(self.mind(agent)).unsaved;
                    self.saved.extend(unsaved);
                    self.hook(agent, killed());
                }
                _ => {}
            }
        }
    }

    fn op(&mut self, who: &str, op: serde_json::Value) {
        if let Ok(Outcome::Done { sent, .. }) = self.bench.try_ask(who, op) {
            self.accepted.extend(sent.into_iter().map(|(_, id)| id));
        }
    }

    fn step(&mut self) {
        let (agent, other) = (AGENTS[self.random.usize(..3)], AGENTS[self.random.usize(..3)]);
        let (alive, in_turn, text) =
            (self.minds[agent].alive, self.minds[agent].turn.is_some(), self.random.u32(..).to_string());
        let (who, number) = (if in_turn { agent } else { "user" }, self.random.u64(1..4));
        let choice = self.random.usize(..12);
        match (self.random.u8(..32), in_turn) {
            (0..4, _) => self.op(who, json!({"op": "send", "to": other, "text": text, "fyi": number == 1})),
            (4..6, _) => self.op("user", json!({"op": "topic_decide", "topic": 1, "decision": text, "reason": "r"})),
            (6, _) => self.op("user", json!({"op": "board_add", "text": text})),
            (7, _) => self.op("user", json!({"op": "board_retire", "entry": number})),
            (8, _) => self.op(who, json!({"op": "task_assign", "to": other, "text": text})),
            (9, _) => self.op(who, json!({"op": (["task_done", "task_reopen", "task_cancel"][choice % 3]), "task": number, "summary": "s", "reason": "r"})),
            (10, _) => self.op("user", json!({"op": (["pause", "resume", "restart", "rebrief"][choice % 4]), "agent": other})),
            (11, _) => drop(self.bench.inboxes.get_mut(&agent.into()).map(Vec::pop)),
            (12, _) if alive => {
                *self.mind(agent) = Mind::default();
                self.hook(agent, killed());
            }
            (13, _) if number == 1 => {
                let Team { config, saved, now, topics, .. } = &self.bench.team;
                let (mut team, topics) = (Team::new(config.clone(), saved.clone(), *now), topics.clone());
                team.see_topics(topics.values(), None);
                team.up(team.config.clone(), None);
                self.minds.values_mut().for_each(|mind| *mind = Mind::default());
                self.bench.team = team;
                self.bench.settle();
            }
            (14..17, _) => {
                // No status report is anything like a second late.
                AGENTS.into_iter().for_each(|agent| self.catch_up(agent));
                self.bench.wait([0.3, 8.0, 400.0][self.random.usize(..3)]);
            }
            (17..22, true) => self.try_to_edit(agent),
            (22..24, true) => self.tool_boundary(agent),
            (24, true) => self.begin(agent, Beginning::Compacted),
            (25, true) => self.end_turn(agent, Some(Ending::Interrupted)),
            (26, true) => {
                let failure = [Failure::Limit, Failure::Server, Failure::Login][self.random.usize(..3)];
                self.end_turn(agent, Some(Ending::Failed { failure, words: text }));
            }
            (27.., true) => self.end_turn(agent, Some(Ending::Done { words: text, background: false })),
            (17, false) if alive => self.begin(agent, Beginning::Cleared),
            (18.., false) if alive => self.prompt(agent, number == 1),
            _ => {}
        }
        self.supervise();
    }

    /// Nothing fails any more, and the agents answer every message with nothing. Runs until no alarm is left.
    fn drain(&mut self) {
        (self.faulty, self.wake_ups) = (false, 0);
        for _ in 0..300 {
            let mut stirred = false;
            for agent in AGENTS {
                self.supervise();
                self.catch_up(agent);
                if self.minds[agent].alive {
                    self.prompt(agent, false);
                }
                if self.minds[agent].turn.is_some() {
                    stirred = true;
                    self.end_turn(agent, Some(Ending::Done { words: "Hm.".into(), background: false }));
                }
            }
            match self.bench.team.alarm() {
                _ if stirred => {}
                Some(alarm) => self.bench.wait((alarm - self.bench.team.now.awake).as_secs_f64() + 0.001),
                None => return assert!(self.wake_ups <= 40, "{} wake-ups", self.wake_ups),
            }
        }
        panic!("the team never comes to rest");
    }
}

/// Returns the number of edits that were let through.
fn run(config: &Arc<Config>, seed: u64) -> usize {
    let team = Team::new(config.clone(), Saved::default(), Now::default());
    let bench = Bench { team, inboxes: BTreeMap::new(), effects: Vec::new(), turns: 0 };
    let (minds, random) = (AGENTS.map(|agent| (agent, Mind::default())).into(), fastrand::Rng::with_seed(seed));
    let mut world = World {
        bench,
        random,
        minds,
        accepted: BTreeSet::new(),
        saved: BTreeSet::new(),
        faulty: true,
        wake_ups: 0,
        edits: 0,
    };
    world.bench.team.up(config.clone(), Some("goal".into()));
    world.op("user", json!({"op": "topic_open", "question": "q", "ask": ["qa"]}));
    world.supervise();
    world.bench.wait(0.3);
    (0..STEPS).for_each(|_| world.step());

    world.drain();
    assert_ne!(world.bench.needs(), "", "the team is silently stuck");
    // The user does what any need could ask. A message to each agent also brings it its FYIs.
    world.op("user", json!({"op": "resume"}));
    world.op("user", json!({"op": "restart", "agent": "all"}));
    world.op("user", json!({"op": "send", "to": "all", "text": "last"}));
    let last = world.accepted.clone();
    while !last.is_subset(&world.saved) {
        world.supervise();
        world.bench.wait(0.3);
        let before = world.saved.len();
        for agent in AGENTS {
            world.prompt(agent, false);
            world.end_turn(agent, Some(Ending::Done { words: "Hm.".into(), background: false }));
        }
        assert!(world.saved.len() > before, "lost: {:?}", &last - &world.saved);
    }
    world.edits
}

#[test]
fn no_schedule_loses_a_message_edits_on_a_stale_board_wakes_for_ever_or_sticks_silently() {
    let config = &config(TRIO);
    let half = |first| {
        (first..SCHEDULES).step_by(2).map(|seed| {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(config, seed)))
                .unwrap_or_else(|_| panic!("seed {seed}"))
        })
    };
    let edits: usize = std::thread::scope(|scope| {
        [0, 1]
            .map(|first| scope.spawn(move || half(first).sum::<usize>()))
            .map(|half| half.join().unwrap())
            .iter()
            .sum()
    });
    assert!(edits > SCHEDULES as usize, "only {edits} edits were tried");
}
