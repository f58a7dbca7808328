//! Seeded random schedules, run through the real ledger and database, with a disk that is sometimes full.
//! The agents are modelled by what they have been told, and by nothing that the team knows.

mod landings;

use super::ledger::Ledger;
use crate::{
    briefing::Renderer,
    model::*,
    store::Store,
    team::{
        Effect, HookDecision, Outcome, Stored, Team,
        tests::{Outside, TRIO, ask, config, edit, killed, spawned, tick, up},
    },
};
use landings::Repository;
use serde_json::json;
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

const SCHEDULES: u64 = 400;
const STEPS: usize = 40;
/// Long enough for an agent that has been launched to be ready.
const MOMENT: Duration = Duration::from_millis(300);
const AGENTS: [&str; 3] = ["pm", "fe", "qa"];

#[derive(Default)]
struct Mind {
    alive: bool,
    turn: Option<String>,
    /// The board as it has been told it, and as that was when its model was last asked.
    board: BTreeMap<EntryId, Option<TopicId>>,
    /// Messages of the running turn. A crash loses them.
    unsaved: Vec<MessageId>,
    /// Reports that are on their way. Status reports keep their order, but fall behind the hooks.
    late: VecDeque<Report>,
}

struct World<'a> {
    ledger: Ledger,
    renderer: &'a Renderer,
    outside: Outside,
    random: fastrand::Rng,
    minds: BTreeMap<&'static str, Mind>,
    accepted: BTreeSet<MessageId>,
    /// The messages that are safely in a conversation.
    saved: BTreeSet<MessageId>,
    /// Whether hooks fail and posts are dropped.
    faulty: bool,
    disk_full: bool,
    /// A supervisor was killed with reports that it could not store.
    forgot: bool,
    /// What the files are, and what they were when the running check began.
    tree: TreeId,
    checking: Option<TreeId>,
    /// For the runs that have worktrees.
    repository: Repository,
    turns: u32,
    wake_ups: usize,
    counts: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    edits: usize,
    messages: usize,
    compactions: usize,
    failed_commits: usize,
    landings: usize,
}

impl World<'_> {
    fn mind(&mut self, agent: &'static str) -> &mut Mind {
        self.minds.entry(agent).or_default()
    }

    fn team(&self) -> &Team {
        self.ledger.team()
    }

    fn settle(&mut self) {
        self.ledger.observe().advance();
        let flushed = self.ledger.flush(self.renderer);
        assert!(flushed.is_ok() || self.disk_full);
        self.outside.take(self.ledger.observe().take_effects());
    }

    fn wait(&mut self, time: Duration) {
        let until = self.team().now().awake + time;
        while self.team().now().awake < until {
            tick(self.ledger.observe(), until);
            self.settle();
        }
    }

    fn fill_disk(&mut self, full: bool) {
        self.disk_full = full;
        self.ledger.store().refuse_writes(full);
    }

    /// Kills the supervisor and its agents, and runs `up` on what the database has.
    fn crash(&mut self) {
        self.forgot |= self.team().unstored_log().len() > 0 || !self.ledger.observe().unstored().unwrap().is_empty();
        if self.forgot {
            // The numbers of messages that were never stored will be used again.
            self.saved = &self.saved & &self.accepted;
        }
        self.fill_disk(false);
        let before = self.team().clone();
        self.checking = None;
        self.repository.lose_supervisor();
        self.ledger.reload();
        let team = self.ledger.observe();
        team.set_time(before.now());
        let (topics, tasks) = before.topics_and_tasks();
        team.recall_topics(
            topics.into_iter().map(|topic| Topic { waiting_for: Vec::new(), ..topic }).collect::<Vec<_>>().iter(),
        );
        assert_eq!(team.board_view(), before.board_view());
        // The end of a landing is a report. If that was not stored, the task is in the queue again.
        assert!(team.topics_and_tasks().1 == tasks || (self.forgot && team.site().is_some()), "tasks are lost");
        up(team, before.config().clone(), None);
        self.minds.values_mut().for_each(|mind| *mind = Mind::default());
        self.settle();
    }

    /// Runs a hook, and has the agent take in what it says. One in twenty fails before it has said it.
    fn hook(&mut self, agent: &'static str, report: Report) -> HookDecision {
        let (name, team) = (AgentName::from(agent), self.ledger.observe());
        let launch = self.outside.launches.get(&name).copied().unwrap_or_default();
        let decision = team.report(&name, launch, report);
        if let HookDecision::Tell(occasion) = &decision {
            let digest = team.digest(&name, occasion);
            let delivered = team.hand_over(&name, &digest, digest.messages.len());
            if self.faulty && self.random.u8(..20) == 0 {
                team.report(&name, launch, Report::Undelivered(delivered));
            } else {
                self.learn(agent, digest);
                let in_force = self.team().board_view().entries;
                assert!(
                    in_force.iter().map(|entry| &entry.id).eq(self.minds[agent].board.keys()),
                    "{agent} goes on with a stale board"
                );
            }
        }
        self.settle();
        decision
    }

    fn learn(&mut self, agent: &'static str, Digest { briefing, news, messages, .. }: Digest) {
        let board = &mut self.mind(agent).board;
        let keyed = |top: Top<Entry>| top.items.into_iter().map(|entry| (entry.id, entry.line.topic));
        if let Some(briefing) = briefing {
            *board = keyed(briefing.pinned).chain(keyed(briefing.entries)).collect();
        }
        let News { added, revised, removed, .. } = news.unwrap_or_default();
        board.retain(|id, topic| {
            !removed.items.iter().any(|gone| gone.id == *id)
                && !revised.items.iter().any(|new| new.line.topic == *topic)
        });
        board.extend(keyed(added).chain(keyed(revised)));
        self.hear(agent, &messages);
    }

    fn hear(&mut self, agent: &'static str, mail: &[Message]) {
        for mail in mail {
            let again = self.saved.contains(&mail.id) || self.mind(agent).unsaved.contains(&mail.id);
            // An FYI that came with a prompt is given again if Esc may have withdrawn that prompt.
            assert!(!again || mail.repeated || !mail.wake || self.forgot, "{mail:?} came twice, unmarked");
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

    /// The agent takes what is in its inbox, or with `typed` a prompt from the user.
    fn prompt(&mut self, agent: &'static str, typed: bool) {
        let posts = self.outside.inboxes.remove(&agent.into()).unwrap_or_default();
        for post in posts.into_iter().map(Some).chain(typed.then_some(None)) {
            self.turns += 1;
            let turn = self.minds[agent].turn.clone().unwrap_or(self.turns.to_string());
            if let HookDecision::Tell(_) =
                self.hook(agent, Report::Prompted { turn: turn.clone(), batch: post.as_ref().map(|post| post.id) })
            {
                self.hear(agent, &post.map(|post| post.messages).unwrap_or_default());
                if self.mind(agent).turn.replace(turn).is_none() {
                    self.wake_ups += 1;
                    self.pulse(agent, ReportedActivity::Working(String::new()));
                }
            }
        }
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
        match self.hook(agent, Report::ToolsDone { batch: ToolBatch::default(), subagent: None }) {
            HookDecision::Halt => self.end_turn(agent, None),
            _ => self.prompt(agent, false),
        }
    }

    fn try_to_edit(&mut self, agent: &'static str) {
        let decision = self.hook(agent, edit(if agent == "qa" { "tests/a" } else { "a" }));
        if decision == HookDecision::Allow {
            self.counts.edits += 1;
            self.tree = TreeId(self.random.u64(..4));
            let team = self.ledger.observe();
            let blame = Blame { by: vec![agent.into()], writers: vec![agent.into()], undoes: Vec::new() };
            team.see_changes(vec![Change { id: team.changes().last_id().next(), blame, ..Change::default() }]);
        }
        self.tool_boundary(agent);
    }

    fn begin(&mut self, agent: &'static str, how: Beginning) {
        self.counts.compactions += usize::from(how == Beginning::Compacted);
        self.mind(agent).board.clear();
        self.hook(agent, Report::Began { conversation: agent.into(), how });
    }

    /// Does what the supervisor was told to.
    fn supervise(&mut self) {
        while !self.outside.effects.is_empty() {
            match self.outside.effects.remove(0) {
                Effect::Launch { agent, .. } => {
                    let agent = AGENTS.into_iter().find(|name| *name == agent.as_str()).unwrap();
                    *self.mind(agent) = Mind { alive: true, ..Mind::default() };
                    self.hook(agent, spawned());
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
                Effect::PrepareTree(order) => self.repository.begin_tree(order),
                Effect::Land(order) => self.repository.begin_landing(*order),
                Effect::Check => {
                    self.checking = self.ledger.observe().check_begins(Some(self.tree)).then_some(self.tree);
                    self.settle();
                }
                _ => {}
            }
        }
    }

    /// Trees with an even id pass. A goal must stand only on one of those, as the files are at that moment.
    fn end_check(&mut self) {
        let Some(checked) = self.checking.take() else { return };
        let was_done = self.team().status().goal_done;
        let end = ExitCause::Status(checked.0 as i32 % 2);
        let result = CommandResult { command: "test".into(), end, seconds: 0.0, output: String::new() };
        self.ledger.observe().check_ended(vec![result], Some(self.tree));
        assert!(was_done || !self.team().status().goal_done || self.tree.0.is_multiple_of(2), "a red tree has passed");
        self.settle();
    }

    /// An operation that is refused, or cannot be stored, must leave no trace.
    fn op(&mut self, who: &str, op: serde_json::Value) {
        let is_send = op["op"] == "send";
        let before = self.team().status();
        let mut transaction = self.ledger.begin();
        let outcome = ask(transaction.team(), who, op).ok();
        let committed = outcome.map(|outcome| transaction.commit(self.renderer).map(|()| outcome));
        self.settle();
        match committed {
            Some(Ok(Outcome::Done { sent, .. })) => {
                assert!(sent.is_empty() || !self.disk_full, "a message was accepted and not stored");
                self.counts.messages += if is_send { sent.len() } else { 0 };
                self.accepted.extend(sent.into_iter().map(|(_, id)| id));
            }
            Some(Ok(_)) => {}
            refused => {
                self.counts.failed_commits += usize::from(refused.is_some());
                assert_eq!((self.team().status(), &self.outside.effects[..]), (before, &[][..]));
            }
        }
    }

    /// Gives the merge queue more to do than the other steps would.
    fn step_of_landings(&mut self) {
        let open = self.team().topics_and_tasks().1.into_iter().filter(|task| task.state == TaskState::Open);
        let (open, red) = (open.map(|task| task.id).next_back(), self.random.u8(..8) == 0);
        match (self.random.u8(..10), open) {
            (0..2, Some(task)) => self.op("user", json!({"op": "task_done", "task": task, "summary": "s", "red": red})),
            (0..2, None) => self.op("user", json!({"op": "task_assign", "to": "fe", "text": "t"})),
            (2..5, _) => self.end_trees(),
            (5, _) => self.end_check(),
            _ => self.land(),
        }
        self.supervise();
        self.check_branch();
    }

    fn step(&mut self) {
        let (agent, other) = (AGENTS[self.random.usize(..3)], AGENTS[self.random.usize(..3)]);
        let (alive, in_turn, text) =
            (self.minds[agent].alive, self.minds[agent].turn.is_some(), self.random.u32(..).to_string());
        let (who, number) = (if in_turn { agent } else { "user" }, self.random.u64(1..4));
        let choice = self.random.usize(..12);
        match (self.random.u8(..37), in_turn) {
(33..35, _) => self.end_check(),
(35, _) => self.op("user", json!({"op": "goal_done", "summary": "s"})),
            (0..4, _) => self.op(who, json!({"op": "send", "to": other, "text": text, "fyi": number == 1})),
            (4..6, _) => self.op("user", json!({"op": "topic_decide", "topic": 1, "decision": text, "reason": "r"})),
            (6, _) => self.op("user", json!({"op": "board_add", "text": text})),
            (7, _) => self.op("user", json!({"op": "board_retire", "entry": number})),
            (8, _) => self.op(who, json!({"op": "task_assign", "to": other, "text": text})),
            (9, _) => self.op(who, json!({"op": (["task_done", "task_reopen", "task_cancel"][choice % 3]), "task": number, "summary": "s", "reason": "r"})),
            (10, _) => self.op("user", json!({"op": (["pause", "resume", "restart", "rebrief"][choice % 4]), "agent": other, "fresh": number == 1})),
            (11, _) => drop(self.outside.inboxes.get_mut(&agent.into()).map(Vec::pop)),
            (12, _) if alive => {
                *self.mind(agent) = Mind::default();
                self.hook(agent, killed());
            }
            (13, _) if number == 1 => self.crash(),
            (13 | 32, _) => self.fill_disk(!self.disk_full),
            (14..17, _) => {
                // No status report is anything like a second late.
                AGENTS.into_iter().for_each(|agent| self.catch_up(agent));
                self.wait([MOMENT, Duration::from_secs(8), Duration::from_secs(400)][choice % 3]);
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
        self.faulty = false;
        self.wake_ups = 0;
        for _ in 0..300 {
            let mut stirred = self.checking.is_some() || self.repository.is_busy();
            self.end_trees();
            self.land();
            self.end_check();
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
            match self.team().alarm() {
                _ if stirred || self.checking.is_some() || self.repository.is_busy() => {}
                Some(alarm) => self.wait(alarm - self.team().now().awake),
                None => return assert!(self.wake_ups <= 40, "{} wake-ups", self.wake_ups),
            }
        }
        panic!("the team never comes to rest");
    }
}

fn run(renderer: &Renderer, seed: u64) -> Counts {
    let has_worktrees = seed.is_multiple_of(5);
    let workspace = if has_worktrees { "worktrees" } else { "shared" };
    let config = config(&format!("[team]\nverify = ['test']\nworkspace = '{workspace}'\n{TRIO}"));
    let mut world = World {
        ledger: Ledger::open(Store::open(":memory:".as_ref()).unwrap(), config.clone()).unwrap(),
        renderer,
        outside: Outside::default(),
        random: fastrand::Rng::with_seed(seed),
        minds: AGENTS.map(|agent| (agent, Mind::default())).into(),
        accepted: BTreeSet::new(),
        saved: BTreeSet::new(),
        faulty: true,
        disk_full: false,
        forgot: false,
        tree: TreeId(0),
        checking: None,
        repository: Repository::default(),
        turns: 0,
        wake_ups: 0,
        counts: Counts::default(),
    };
    if has_worktrees {
        world.ledger.observe().set_site(landings::site());
    }
    up(world.ledger.observe(), config.clone(), Some("goal"));
    world.op("user", json!({"op": "topic_open", "question": "q", "ask": ["qa"]}));
    if seed.is_multiple_of(4) {
        world.op("user", json!({"op": "topic_decide", "topic": 1, "decision": "d", "reason": "r"}));
    }
    world.supervise();
    world.wait(MOMENT);
    for _ in 0..STEPS {
        world.step();
        if has_worktrees {
            world.step_of_landings();
        }
    }

    world.fill_disk(false);
    world.drain();
    assert_ne!(world.team().status().needs, [], "the team is silently stuck");
    assert!(!world.team().status().checking, "a check has been lost");
    assert_eq!(world.team().status().queue, [], "a landing has been lost");
    world.check_branch();
    world.counts.landings = world.repository.commits();

    // The user does what any need could ask. A message to each agent also brings it its FYIs.
    world.op("user", json!({"op": "resume"}));
    world.op("user", json!({"op": "restart", "agent": "all"}));
    world.op("user", json!({"op": "send", "to": "all", "text": "last"}));
    let last = world.accepted.clone();
    while !last.is_subset(&world.saved) {
        world.supervise();
        while world.repository.is_busy() {
            world.end_trees();
            world.land();
            world.supervise();
        }
        world.wait(MOMENT);
        let before = world.saved.len();
        for agent in AGENTS {
            world.prompt(agent, false);
            world.end_turn(agent, Some(Ending::Done { words: "Hm.".into(), background: false }));
        }
        assert!(world.saved.len() > before, "lost: {:?}", &last - &world.saved);
    }

    let log = world.ledger.store().log(LogPosition::default(), None, None).unwrap();
    let logged = |kind| log.iter().filter(|(_, entry)| entry.kind == kind).count();
    assert_eq!(logged(LogKind::Message), world.counts.messages);
    assert!(logged(LogKind::Compaction) == world.counts.compactions || world.forgot);
    world.counts
}

/// `SCHEDULES=100000` in the environment runs more.
#[test]
fn no_schedule_loses_a_message_half_applies_an_operation_wakes_for_ever_or_sticks_silently() {
    let schedules = std::env::var("SCHEDULES").map_or(SCHEDULES, |count| count.parse().unwrap());
    let half = |first: u64| -> Vec<Counts> {
        let renderer = Renderer::for_agents(config(TRIO));
        let run = |seed| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(&renderer, seed)));
        (first..schedules).step_by(2).map(|seed| run(seed).unwrap_or_else(|_| panic!("seed {seed}"))).collect()
    };
    let counts = std::thread::scope(|scope| {
        [0, 1].map(|first| scope.spawn(move || half(first))).map(|half| half.join().unwrap()).concat()
    });
    let [edits, failed] = [|counts: &Counts| counts.edits, |counts: &Counts| counts.failed_commits]
        .map(|count| counts.iter().map(count).sum::<usize>());
    let landings: usize = counts.iter().map(|counts| counts.landings).sum();
    assert!(landings > schedules as usize / 10, "only {landings} tasks have landed");
    assert!(edits.min(failed) > schedules as usize / 2, "only {edits} edits and {failed} failed commits were tried");
}
