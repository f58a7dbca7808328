//! Ten minutes of traffic while processes are killed at random: `cargo test --test all soak -- --ignored --nocapture`

mod work;

use self::work::{Asks, MergeQueue, SharedTree, Work};
use crate::rig::*;
use rustix::process::{Pid, Signal, kill_process};
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

const LENGTH: Duration = Duration::from_secs(600);
const AGENTS: [&str; 5] = ["pm", "designer", "uiux", "fe", "qa"];

/// Its open descriptors, its threads, and its own memory in KiB.
fn footprint(pid: u32) -> [usize; 3] {
    let count = |folder| std::fs::read_dir(format!("/proc/{pid}/{folder}")).unwrap().count();
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    [
        count("fd"),
        count("task"),
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok()).unwrap(),
    ]
}

#[test]
#[ignore = "takes ten minutes, and reads /proc"]
fn in_a_shared_tree() {
    soak("shared", &mut SharedTree::default());
}

#[test]
#[ignore = "takes ten minutes, and reads /proc"]
fn in_worktrees() {
    soak("worktrees", &mut MergeQueue::default());
}

fn soak(workspace: &str, work: &mut dyn Work) {
    let rig = Rig::web();
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash"], "ask": ["Bash(touch *)"]}}"#);
    let keys = format!("[team]\nworkspace = '{workspace}'\nverify = ['sleep 0.3; ! grep -qs Fails work-*']");
    rig.write("team.toml", &rig.read("team.toml").replace("[team]", &keys));
    rig.commit_all();
    rig.ok(&["up", "-d", "--trust"]);
    let mut asks = Asks::default();
    let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(1));
    let (mut unheard, mut entries, mut tasks, mut footprints) = (BTreeSet::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut sent, mut kills, mut crashes) = (0, 0, 0);
    let settle = |unheard: &mut BTreeSet<(&str, String)>| {
        for request in rig.model.take_requests() {
            unheard.retain(|(agent, text)| request.agent != *agent || !request.heard.contains(text));
        }
    };
    for round in 0.. {
        if start.elapsed() > LENGTH {
            break;
        }
        let (agent, text) = (AGENTS[random.usize(..5)], format!("<soak {round}>"));
        match random.u8(..100) {
            0..12 => work.take_a_step(&rig, agent, round),
            12..14 => work.undo_something(&rig),
            14..18 => Asks::provoke(&rig, agent, round),
            18..30 => asks.answer(&rig, &mut random),
            30..70 => {
                rig.ok(&["send", agent, &text]);
                sent += usize::from(unheard.insert((agent, text)));
            }
            70..80 => rig.model.script(
                agent,
                [rig.glance().paced(Duration::from_millis(random.u64(..1500)), 1000), Step::say("Done.")],
            ),
            80..83 => rig.model.script(agent, [Step::say("Full.").filling_context()]),
            83..90 => {
                rig.ok(&["board", "add", &text]);
                entries.push(text);
            }
            90..93 => {
                // The two that edit may have a task of `work`'s.
                rig.ok(&["task", "assign", AGENTS[round % 3], &text]);
                tasks.push(text);
                rig.ok(&["task", "done", &rig.json(&["task"]).as_array().unwrap().len().to_string()]);
            }
            93..98 => {
                // It may have died a moment ago. One that has given up is started again.
                let pid = rig.agent(agent).pid.and_then(|pid| Pid::from_raw(pid as i32));
                kills += usize::from(pid.is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok()));
                rig.run(&["up", "-d"]);
            }
            // The last supervisor has a minute to fill its caches, and is then watched for growth.
            98 if start.elapsed() < LENGTH * 2 / 5 => {
                rig.kill_supervisor();
                crashes += 1;
                rig.up();
            }
            _ if start.elapsed() > LENGTH / 2 => footprints.push(footprint(rig.status().supervisor_pid.unwrap())),
            _ => {}
        }
        settle(&mut unheard);
        std::thread::sleep(Duration::from_millis(random.u64(..200)));
    }

    rig.up();
    std::thread::scope(|scope| {
        let last = scope.spawn(|| rig.ok(&["send", "all", "the last", "--wait"]));
        let is_at_rest = || rig.status().agents.iter().all(|agent| agent.state == AgentState::Idle);
        while !last.is_finished() || !is_at_rest() {
            asks.answer(&rig, &mut random);
        }
    });
    settle(&mut unheard);
    let (early, late) = footprints.split_at(footprints.len() / 2);
    let [early, late] =
        [early, late].map(|half| [0, 1, 2].map(|at| half.iter().map(|footprint| footprint[at]).min().unwrap()));
    println!(
        "{workspace}: {sent} messages, {kills} agents and {crashes} supervisors killed; descriptors, threads, KiB: {early:?}, then {late:?}"
    );
    println!("KiB over time: {:?}", footprints.iter().map(|footprint| footprint[2]).collect::<Vec<_>>());
    assert_eq!(unheard, BTreeSet::new());
    let (board, listed) = (rig.ok(&["board"]), rig.ok(&["task"]));
    entries.iter().for_each(|text| once(&board, text));
    tasks.iter().for_each(|text| once(&listed, text));

    asks.check(&rig);
    work.check(&rig);
    // The run's tasks and changes are in memory, and the databases' caches may still be filling.
    assert!(late[0] <= early[0] + 2 && late[1] <= early[1] + 2 && late[2] <= early[2] + 2048);
    let mark = format!("TEAMCTL_LAUNCH={}", rig.project.mark());
    for process in std::fs::read_dir("/proc").unwrap().flatten() {
        let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&environment).contains(&mark), "{:?} is left running", process.file_name());
    }
}
