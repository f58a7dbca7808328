//! Every command, hook and tool, on a usual team and on one ten times the size.

use crate::{
    measure::{Mcp, Process, Samples, processes, table, time},
    rig::{AgentState, PAIR, Rig, Size, Step, json},
    systems::{Hooks, environment},
};
use std::time::{Duration, Instant};
use teamctl::{link::Link, model::op};

/// A tool's arguments in each round.
type Arguments = fn(usize) -> serde_json::Value;

const ROUNDS: usize = 21;

pub fn project(times: usize) -> Rig {
    let roles = (2..5 * times).map(|n| format!("[roles.agent{n}]\nduty = \"Looks after part {n}\"\n"));
    let rig = Rig::new(&format!("[team]\nstall_after = \"24h\"\n{PAIR}{}", roles.collect::<String>()));
    let sentence = |n: usize| {
        format!("Part {n} keeps its `state` in one place; 状態は1か所にまとめる, and **nothing** else writes to it.")
    };
    let topics = 1..=100 * times;
    let topic = |n| {
        format!(
            "### Topic {n}: What of part {n}?\n\n{}- **Decision**: Way {n}. Reason: Less\n→ Posted to the board\n\n",
            format!("- [FE] {}\n", sentence(n)).repeat(4)
        )
    };
    rig.write("DISCUSSIONS.md", &topics.clone().map(topic).collect::<String>());
    let decisions = topics.map(|n| format!("- [Decision] Way {n} (Topic {n})\n"));
    let facts = (0..2600 * times).map(|n| format!("- [PM] {}\n", sentence(n)));
    rig.write("WHITEBOARD.md", &format!("## Board\n\n{}", decisions.chain(facts).collect::<String>()));
    rig
}

pub fn fill_log(rig: &Rig, times: usize) {
    let mut link = Link::open(&rig.project).unwrap();
    for n in 0..10_000 * times {
        link.perform(op::Send {
            to: "user".into(),
            text: format!("Message {n}: {}", "some words ".repeat(20)),
            fyi: true,
        })
        .unwrap();
        if n % 1000 == 999 {
            link.perform(op::Inbox { all: false }).unwrap();
        }
    }
}

fn measure(times: usize) -> Vec<(String, String)> {
    let (rig, mut rows) = (project(times), Vec::new());
    let mut put = |name: &str, rounds, sample: &mut dyn FnMut(usize) -> Duration| {
        rows.push((name.into(), format!("{:.1} ms", Samples::of(rounds, sample).percentile(50))));
    };
    // `N` in an argument is a number that differs from round to round.
    let command = |line: &str, round: usize| {
        let line = line.replace('N', &(round + 1).to_string());
        time(rig.teamctl(&line.split(' ').collect::<Vec<_>>()), "")
    };
    put("`up -d`, the first time", 1, &mut |_| command("up -d", 0));
    fill_log(&rig, times);
    rig.poke("fe");
    for (verb, first) in [("approve", 0), ("deny", 5)] {
        put(&format!("`{verb} N`"), 5, &mut |round| {
            rig.until_state("fe", AgentState::Idle);
            rig.busy("fe", Step::bash(&format!("mkdir ~/{verb}-{round}"))).open();
            rig.until(|status| status.needs.iter().any(|need| need.ask.is_some()));
            command(&format!("{verb} N"), first + round)
        });
    }
    put("`answer N Red`", 5, &mut |round| {
        let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]);
        let question = json!({"question": "Which?", "header": "Colour", "options": options, "multiSelect": false});
        rig.until_state("fe", AgentState::Idle);
        rig.busy("fe", Step::tool("AskUserQuestion", json!({"questions": [question]}))).open();
        rig.until(|status| status.needs.iter().any(|need| need.ask.is_some()));
        command("answer N Red", 10 + round)
    });
    rig.until_state("fe", AgentState::Idle);
    // Paused, the agents are woken by nothing that follows, and leave the processor to what is being timed.
    rig.ok(&["pause"]);
    std::thread::sleep(Duration::from_secs(10 + 2 * times as u64));

    let hooks = Hooks::of_teamctl(&rig);
    for event in ["PreToolUse", "UserPromptSubmit", "PostToolBatch", "Stop", "SessionStart"] {
        put(&format!("Hook: {event}"), 101, &mut |_| hooks.run(event));
    }
    put("Hook: PostToolBatch, after a hand edit", ROUNDS, &mut |n| {
        rig.write("WHITEBOARD.md", &(rig.read("WHITEBOARD.md") + &format!("- [PM] By hand {n}\n")));
        hooks.run("PostToolBatch")
    });
    drop(hooks);
    let commands = [
        "status",
        "resume",
        "pause",
        "send fe hello-N",
        "inbox",
        "peek fe",
        "rebrief fe",
        "log -n 20",
        "log",
        "board",
        "board add fact-N",
        "board retire N",
        "topic",
        "topic show N",
        "topic open question-N",
        "topic say N opinion",
        "topic decide N other --reason why",
        "task assign fe job",
        "task",
        "task done N",
        "task reopen N why",
        "task cancel N",
        "task show N",
        "asks",
        "changes",
        "diff",
        "runs",
        "ls",
        "lessons",
        "prompt fe",
        "check",
        "up --dry-run",
        "up -d",
    ];
    for line in commands {
        put(&format!("`{line}`"), if line == "status" { 101 } else { ROUNDS }, &mut |round| command(line, round));
    }

    let server_of = |agent| {
        let mut server = rig.teamctl(&["mcp"]);
        server.envs(environment(&rig, agent));
        Mcp::start(server)
    };
    let mut server = server_of("fe");
    put("Tool: board_propose", ROUNDS, &mut |_| server.call("board_propose", json!({"text": "A fact"})));
    server = server_of("pm");
    let tools: [(&str, Arguments); 19] = [
        ("send", |_| json!({"to": "fe", "text": "hello", "fyi": true})),
        ("read board", |_| json!({"what": "board"})),
        ("read topics", |_| json!({"what": "topics"})),
        ("read topic", |n| json!({"what": "topic", "id": n + 1})),
        ("read tasks", |_| json!({"what": "tasks"})),
        ("read messages", |_| json!({"what": "messages"})),
        ("rebrief", |_| json!({"agent": "fe"})),
        ("read team", |_| json!({"what": "team"})),
        ("board_add", |n| json!({"text": format!("by tool {n}")})),
        ("board_retire", |n| json!({"entry": 50 + n})),
        ("topic_open", |_| json!({"question": "Well?"})),
        ("topic_say", |n| json!({"topic": n + 1, "text": "So"})),
        ("topic_decide", |n| json!({"topic": n + 1, "decision": "Thus", "reason": "Why"})),
        ("task_assign", |_| json!({"to": "fe", "text": "Job"})),
        ("task_done", |n| json!({"task": ROUNDS + 1 + n, "summary": "Done"})),
        ("task_reopen", |n| json!({"task": ROUNDS + 1 + n, "reason": "Again"})),
        ("task_cancel", |n| json!({"task": ROUNDS + 1 + n})),
        ("retro", |_| json!({"worked": "a", "problems": "b", "next": "c"})),
        ("lesson", |n| json!({"text": format!("Lesson {n}"), "scope": "team"})),
    ];
    for (name, arguments) in tools {
        put(&format!("Tool: {name}"), ROUNDS, &mut |n| server.call(name.split(' ').next().unwrap(), arguments(n)));
    }
    drop(server);
    for (line, rounds) in [("lessons apply N", 5), ("lessons drop 1N", 5), ("restart agent2", 3), ("stop agent2", 1)] {
        put(&format!("`{}`", line.replace("1N", "N")), rounds, &mut |round| command(line, round));
    }

    let timed = |action: &dyn Fn()| {
        let start = Instant::now();
        action();
        start.elapsed()
    };
    put("Dashboard: first screen", 5, &mut |_| {
        timed(&|| drop(rig.terminal(&["dashboard"], Size::default()).shows("ACTIVITY")))
    });
    put("`attach`: first screen", 5, &mut |_| timed(&|| drop(rig.attach("fe"))));
    let tty = rig.terminal(&["dashboard"], Size::default());
    tty.shows("ACTIVITY");
    put("Dashboard: key to screen", 40, &mut |n| {
        let (key, title) = [("3", "╭ Board"), ("6", "╭ Feed"), ("7", "╭ Timeline"), ("4", "╭ Topics")][n % 4];
        timed(&|| {
            tty.press(key);
            tty.shows(title);
        })
    });
    drop(tty);
    let own: f64 = processes(&rig.home).iter().filter(|process| process.name == "teamctl").map(Process::pss_mib).sum();
    put("`down`", 3, &mut |_| {
        command("up -d", 0);
        std::thread::sleep(Duration::from_secs(2 * times as u64));
        command("down", 0)
    });
    for line in ["status", "board add down-N"] {
        put(&format!("`{line}`, team down"), 5, &mut |round| command(line, round));
    }
    put("`finish --force`, team down", 1, &mut |_| command("finish --force", 0));
    rows.push(("Own memory (PSS)".into(), format!("{own:.0} MiB")));
    rows.push(("Database".into(), format!("{:.0} MB", rig.project.database().metadata().unwrap().len() as f64 / 1e6)));
    rows
}

pub fn run() {
    table(["Median", "1x", "10x"], measure(1), measure(10));
}
