//! What checkpoints add to a call, and the commands that show and undo the work, on a small tree and a large one.

use crate::{
    measure::{Mcp, Samples, table, time},
    rig::{Rig, Step, json},
    systems::{Hooks, environment},
};
use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

const TEAM: &str = "[roles.pm]\n[roles.fe]\nwrites = ['**']\n";

/// A repository with twelve files of 1 to 5 KB to a folder, and an ignored folder beside them.
pub fn repository(team: &str, files: usize) -> Rig {
    let (rig, mut random) = (Rig::new(team), fastrand::Rng::with_seed(1));
    rig.write(".gitignore", "node_modules/\n*.log\ndist/\n");
    rig.write("node_modules/a/index.js", "ignored");
    for n in 0..files {
        let path = rig.path(&file(n));
        let lines = (0..random.usize(25..125)).map(|at| format!("export const item{at} = make({});\n", random.u64(..)));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.collect::<String>()).unwrap();
    }
    rig.sh("git config --global gc.auto 0");
    rig.commit_all();
    rig
}

fn file(n: usize) -> String {
    format!("packages/p{}/src/d{}/f{n}.js", n / 600, n / 12 % 50)
}

/// The hooks of an edit and of a shell call, each of which changes one file.
fn calls(rig: &Rig, hooks: &Hooks) -> [Samples; 2] {
    ["Edit", "Bash"].map(|tool| {
        Samples::of(41, |n| {
            let path = rig.path(&file(n * 97));
            let call = json!({"tool_name": tool, "tool_input": {"file_path": path, "command": "npm run format"}});
            // As between two calls of a real model.
            sleep(Duration::from_millis(100));
            let before = hooks.run_with("PreToolUse", call.clone());
            fs::write(&path, fs::read_to_string(&path).unwrap() + "// changed\n").unwrap();
            before + hooks.run_with("PostToolBatch", call)
        })
    })
}

fn measure(files: usize) -> Vec<(&'static str, String)> {
    let rig = repository(&format!("[team]\ncheckpoints = false\n{TEAM}"), files);
    let command = |line: &str| time(rig.teamctl(&line.split(' ').collect::<Vec<_>>()), "");
    let ms = |time: Duration| format!("{:.0} ms", time.as_secs_f64() * 1000.0);
    let median = |line: &str| format!("{:.0} ms", Samples::of(5, |_| command(line)).percentile(50));
    command("up -d");
    rig.poke("fe");
    let without = calls(&rig, &Hooks::of_teamctl(&rig));
    command("down");
    let mut rows = vec![("`up -d` without checkpoints", ms(command("up -d")))];
    command("down");

    rig.write("team.toml", TEAM);
    let start = Instant::now();
    rows.push(("`up -d` with the first checkpoint", ms(command("up -d"))));
    let hooks = Hooks::of_teamctl(&rig);
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": rig.path(&file(1))}});
    let meanwhile =
        Samples::of(21, |_| hooks.run_with("PreToolUse", edit.clone()) + hooks.run_with("PostToolBatch", edit.clone()));
    rows.push(("An edit's hooks just after it", meanwhile.to_string()));
    hooks.one_bash_call();
    rows.push(("From `up` until a shell call can run", ms(start.elapsed())));

    let with = calls(&rig, &hooks);
    let added = |at: usize| format!("{:.1} ms", with[at].percentile(50) - without[at].percentile(50));
    let status = Samples::of(21, |_| {
        let mut git = rig.command("git");
        git.arg("status");
        time(git, "")
    });
    rows.extend([("Added to an edit", added(0)), ("Added to a shell call", added(1))]);
    rows.push(("`git status`", format!("{:.1} ms", status.percentile(50))));
    rows.extend([
        ("`changes`", median("changes")),
        ("`diff` of 41 files", median("diff")),
        ("`undo --run` of them", ms(command("undo --run"))),
    ]);

    let mut lead = rig.teamctl(&["mcp"]);
    lead.envs(environment(&rig, "pm"));
    let mut lead = Mcp::start(lead);
    let last = || rig.json(&["changes"]).as_array().unwrap().last().unwrap()["id"].clone();
    hooks.run("PreToolUse");
    rig.sh("echo x > new.js");
    hooks.run("PostToolBatch");
    rows.push(("Tool: read diff", ms(lead.call("read", json!({"what": "diff"})))));
    rows.push(("Tool: undo", ms(lead.call("undo", json!({"change": last()})))));
    drop(lead);
    hooks.run("PreToolUse");
    rig.sh("rm -r packages/p1 packages/p2");
    rows.push(("The checkpoint after removing 1,200 files", ms(hooks.run("PostToolBatch"))));
    rows.extend([("`diff` of them", median("diff")), ("`undo --run` of them", ms(command("undo --run")))]);
    let supervisor = rig.status().supervisor_pid;
    let own = crate::measure::processes(&rig.home).into_iter().find(|process| Some(process.pid) == supervisor);
    rows.push(("The supervisor's memory (PSS)", format!("{:.0} MiB", own.unwrap().pss_mib())));
    drop(hooks);
    command("down");
    rows.push(("`changes`, team down", median("changes")));
    rows.push(("The store", format!("{:.0} MB", rig.project.checkpoints().metadata().unwrap().len() as f64 / 1e6)));
    command("finish --force");
    rig.model.script("pm", [Step::team("goal_done", json!({"summary": "Done"})).when("Nothing")]);
    rows.push(("`run`, with a lead that reports at once", ms(command("run Nothing"))));
    rig.sh("rm team.toml");
    rows.push(("`init`", ms(command("init"))));
    rows
}

pub fn run() {
    table(["", "5,000 files", "100,000 files"], measure(5000), measure(100_000));
}
