//! The web view in headless Chromium, on a usual team and on one ten times the size.

use crate::{
    measure::{Samples, processes, table, time},
    rig::{AgentState, Browser, Rig, Step, json},
    scale::{fill_log, project},
};
use std::{
    thread::sleep,
    time::{Duration, Instant},
};

const ROUNDS: usize = 11;
const FILES: usize = 20;
const PAINTED: &str = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";

/// From asking for the page until it has been painted.
fn opening(browser: &Browser, url: &str) -> Duration {
    let start = Instant::now();
    browser.open(url);
    browser.run(PAINTED);
    start.elapsed()
}

/// From the start of a command until the page has the text, and has been painted.
fn arrival(rig: &Rig, browser: &Browser, arguments: &[&str], text: &str) -> Duration {
    sleep(Duration::from_millis(400));
    let start = Instant::now();
    time(rig.teamctl(arguments), "");
    browser.until(&format!("document.body.textContent.includes({text:?})"));
    browser.run(PAINTED);
    start.elapsed()
}

/// Task 1 rewrites every line of 20 files of 250, and task 2 adds one file of 10,000.
fn make_diffs(rig: &Rig) {
    let scripts =
        ["perl -pi -e s/make/build/ src/part*.js", "seq -f 'export const item%g = make(1);' 10000 > src/one.js"];
    for (task, script) in (1..).zip(scripts) {
        rig.ok(&["task", "assign", "fe", "Rewrite"]);
        rig.hears("fe", &format!("Task {task} is yours"));
        rig.until_state("fe", AgentState::Idle);
        rig.act("fe", [Step::bash(rig.executable("rewrite", script).to_str().unwrap())]);
        rig.ok(&["task", "done", &task.to_string()]);
    }
}

fn measure(times: usize) -> Vec<(String, String)> {
    let (rig, mut rows) = (project(times), Vec::new());
    let rule = format!("Bash({})", rig.home.join("rewrite").display());
    rig.write(".claude/settings.json", &json!({"permissions": {"allow": [rule]}}).to_string());
    let lines: String =
        (0..250).map(|n| format!("export const item{n} = make({n}, 'some words to go with it');\n")).collect();
    (0..FILES).for_each(|n| rig.write(&format!("src/part{n}.js"), &lines));
    rig.up();
    make_diffs(&rig);
    fill_log(&rig, times);
    sleep(Duration::from_secs(10 + 2 * times as u64));
    let start = Instant::now();
    let site = rig.site();
    let mut put =
        |name: &str, samples: Samples| rows.push((name.to_owned(), format!("{:.0} ms", samples.percentile(50))));
    put("`web` until its link", Samples(vec![start.elapsed()]));
    let browser = site.browser();

    let mut answers = Samples::default();
    let asks = Samples::of(ROUNDS, |n| {
        let gate = rig.busy("fe", Step::bash(&format!("mkdir ~/asked-{n}; echo ran-{n}.")));
        sleep(Duration::from_millis(400));
        let start = Instant::now();
        gate.open();
        browser.until(&format!("document.querySelector('.ask')?.textContent.includes('asked-{n};')"));
        let shown = start.elapsed();
        browser.click(".ask button", "Approve");
        let start = Instant::now();
        answers.0.push(rig.hears("fe", &format!("ran-{n}.")).at - start);
        rig.until_state("fe", AgentState::Idle);
        shown
    });
    put("From the model's call until its ask is on the page", asks);
    put("From Approve until the model has the result", answers);

    rig.ok(&["pause"]);
    let changes: [(&str, &[&str]); 4] = [
        ("/log", &["send", "fe"]),
        ("/tasks", &["task", "assign", "fe"]),
        ("/topics", &["topic", "open"]),
        ("/board", &["board", "add"]),
    ];
    for (path, command) in changes {
        browser.open(&site.url(path));
        let sample = |n| {
            let text = format!("new on {path} {n}.");
            arrival(&rig, &browser, &[command, &[&text]].concat(), &text)
        };
        put(&format!("From `{}` until `{path}` has it", command.join(" ")), Samples::of(ROUNDS, sample));
    }
    for path in ["/", "/board", "/topics", "/tasks", "/agents/fe", "/log", "/runs", "/changes", "/tasks/1", "/tasks/2"]
    {
        put(&format!("Opening `{path}`"), Samples::of(ROUNDS, |_| opening(&browser, &site.url(path))));
    }
    let unfolding = |_| {
        opening(&browser, &site.url("/tasks/2"));
        let start = Instant::now();
        browser.click("summary", "src/one.js");
        browser.until("!document.querySelector('[data-folded]')");
        browser.run(PAINTED);
        start.elapsed()
    };
    put("Unfolding 10,000 lines", Samples::of(5, unfolding));

    let server = processes(&rig.home).into_iter().find(|process| process.pid == site.process.id()).unwrap();
    let idle_wake_ups = || {
        sleep(Duration::from_secs(20));
        let before = server.wake_ups();
        sleep(Duration::from_secs(10));
        server.wake_ups().saturating_sub(before)
    };
    rows.push(("The server's memory (PSS)".into(), format!("{:.0} MiB", server.pss_mib())));
    let while_up = idle_wake_ups();
    rig.ok(&["down"]);
    let opened = Samples::of(ROUNDS, |_| opening(&browser, &site.url("/tasks/1")));
    rows.push(("Opening `/tasks/1`, team down".into(), format!("{:.0} ms", opened.percentile(50))));
    rows.push(("Its wake-ups in 10 idle seconds, team up and down".into(), format!("{while_up}, {}", idle_wake_ups())));
    rows
}

pub fn run() {
    table(["Median", "1x", "10x"], measure(1), measure(10));
}
