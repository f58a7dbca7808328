//! teamctl beside bare Claude Code and hcom. The systems take turns, so that noise falls on all alike.

use crate::{
    measure::{Process, Samples, row, time},
    rig::Step,
    systems::{AGENTS, Hooks, System, end_all, launch_bare, web},
};
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

pub fn start() {
    let (bare, team) = (web(), web());
    let mut samples = [Samples::default(), Samples::default()];
    for _ in 0..32 {
        let start = Instant::now();
        let _terminals = launch_bare(&bare);
        samples[0].0.push(start.elapsed());
        end_all(&bare);
        samples[1].0.push(time(team.teamctl(&["up", "-d"]), ""));
        team.ok(&["down"]);
    }
    // The first round is the one in which the project has not run before.
    let [bare, up] = samples.map(|samples| Samples(samples.0[1..].into()).percentile(50));
    println!("Five bare launches: {bare:.0} ms. `up -d`: {up:.0} ms, or {:.2}x.", up / bare);
    team.ok(&["up", "-d", "A goal"]);
    sleep(Duration::from_secs(3));
    println!("Model requests for a goal: {}.", team.model.requests().len());
}

pub fn running() {
    let systems: Vec<_> = [System::bare(), System::teamctl()].into_iter().chain(System::hcom()).collect();
    let line = |what: &str, cell: &dyn Fn(usize, &System) -> Option<String>| {
        row([what.into()]
            .into_iter()
            .chain(systems.iter().enumerate().map(|(at, system)| cell(at, system).unwrap_or_default())));
    };
    let in_turns = |what, rounds, sample: &dyn Fn(usize, usize) -> Option<Duration>| {
        let mut samples = vec![Samples::default(); systems.len()];
        (0..rounds).for_each(|round| (0..systems.len()).for_each(|at| samples[at].0.extend(sample(at, round))));
        line(what, &|at, _| (!samples[at].0.is_empty()).then(|| samples[at].to_string()));
    };
    line("p50 / p95", &|_, system| Some(system.name()));
    line("---", &|_, _| Some("---".into()));
    sleep(Duration::from_secs(2));
    for (system, agent) in systems.iter().flat_map(|system| AGENTS.map(|agent| (system, agent))) {
        system.send(agent, "warm up");
    }
    in_turns("Message to an idle agent's request", 200, &|at, round| {
        // What follows a turn, such as the status line, is over by then.
        sleep(Duration::from_millis(450));
        Some(systems[at].send(AGENTS[round % 5], &format!("message {round}.")))
    });
    in_turns("One Bash call, from request to request", 20, &|at, round| {
        let (rig, calls) = (&systems[at].rig, 10);
        sleep(Duration::from_millis(450));
        rig.model.script("qa", (0..=calls).map(|n| Step::bash(&format!("echo {round}/{n}."))));
        systems[at].send("qa", &format!("calls {round}."));
        let [first, last] = [0, calls].map(|n| rig.hears("qa", &format!("{round}/{n}.")).at);
        Some((last - first) / calls)
    });
    sleep(Duration::from_secs(2));
    in_turns("Status command", 300, &|at, _| Some(time(systems[at].status()?, "")));

    let own = |system: &System| system.processes().0;
    line("Own memory (PSS)", &|_, system| {
        Some(format!("{:.1} MiB", own(system).iter().map(Process::pss_mib).fold(0.0, |a, b| a + b)))
    });
    line("The agents' memory (PSS)", &|_, system| {
        Some(format!("{:.0} MiB", system.processes().1.iter().map(Process::pss_mib).sum::<f64>()))
    });
    let counts =
        |system: &System| (own(system).iter().map(Process::wake_ups).sum::<u64>(), system.rig.model.requests().len());
    sleep(Duration::from_secs(15));
    let before: Vec<_> = systems.iter().map(counts).collect();
    sleep(Duration::from_secs(30));
    line("Idle for 30 s: wake-ups, model requests", &|at, system| {
        let (wake_ups, requests) = counts(system);
        Some(format!("{}, {}", wake_ups.saturating_sub(before[at].0), requests - before[at].1))
    });
    let hooks: Vec<_> = systems.iter().map(System::hooks).collect();
    in_turns("The hooks of one Bash call, by themselves", 300, &|at, _| hooks[at].as_ref().map(Hooks::one_bash_call));
}
