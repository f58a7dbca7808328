//! One job, scripted for teamctl's trio and for Claude Code's own Agent Teams: two tasks, one review, one correction.
//!
//! The calls that do the work are the same for both. Each side coordinates in the fewest requests that its tools allow.

use crate::{
    measure::{Samples, row, time},
    rig::{PATIENCE, Request, Rig, Size, Step, Tty, json},
    systems::end_all,
};
use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

const ROUNDS: usize = 5;
const GOAL: &str = "Add a discount to the cart's total, with a test";
const RULE: &str = "Prices are whole cents, and src has no dependencies";
const BUILD: &str = "Give total() in src/cart.js a second argument, a discount in percent. Done when npm test passes";
const CORRECTION: &str = "The result must be whole cents: round it";
const TEST: &str = "Add tests/discount.test.js for the discount of total(), with a case that has to be rounded";
const CART: &str =
    "export function total(items) {\n  return items.reduce((sum, item) => sum + item.price * item.count, 0);\n}\n";

fn test_file(call: &str, expected: u32) -> String {
    format!(
        "import test from 'node:test';\nimport assert from 'node:assert';\nimport {{ total }} from '../src/cart.js';\n\n\
         test('total', () => assert.equal({call}, {expected}));\n"
    )
}

/// A hook counts each permission prompt, and approves it.
fn project() -> Rig {
    let rig = Rig::in_folder("shop", "");
    rig.write("package.json", r#"{"type": "module", "scripts": {"test": "node --test tests/*.test.js"}}"#);
    rig.write("src/cart.js", CART);
    rig.write("tests/cart.test.js", &test_file("total([{ price: 5, count: 2 }])", 10));
    let allow =
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let hook = json!({"type": "command", "command": format!("echo >> ~/prompts; echo '{allow}'")});
    rig.write(".claude/settings.json", &json!({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}).to_string());
    rig.commit_all();
    rig
}

/// What the lead, the developer and QA do to the project.
struct Work {
    study: Step,
    build: [Step; 3],
    correct: [Step; 2],
    test: [Step; 3],
}

impl Work {
    fn new(rig: &Rig) -> Self {
        let cart = rig.path("src/cart.js");
        let read = |name| Step::tool("Read", json!({"file_path": rig.path(name)}));
        let edit =
            |old: &str, new: &str| Step::tool("Edit", json!({"file_path": cart, "old_string": old, "new_string": new}));
        let discount = edit("(items) {\n  return ", "(items, percent = 0) {\n  return (1 - percent / 100) * ");
        let rounding = edit("return (", "return Math.round((").and(edit(", 0);", ", 0));"));
        let new_test =
            Step::write(&rig.path("tests/discount.test.js"), &test_file("total([{ price: 99, count: 1 }], 10)", 89));
        Self {
            study: read("package.json").and(read("src/cart.js")),
            build: [read("src/cart.js").when(BUILD), discount, Step::bash("npm test")],
            correct: [rounding.when(CORRECTION), Step::bash("npm test")],
            test: [read("src/cart.js").and(read("tests/cart.test.js")).when(TEST), new_test, Step::bash("npm test")],
        }
    }
}

const REPORTS: [&str; 3] = ["The discount is in src/cart.js", "It is rounded now", "The new test passes"];
const SUMMARY: &str = "total() takes a discount, and it is tested";

/// The lead also posts a rule on the board. teamctl runs the checks itself, four times.
fn with_teamctl(rig: &Rig) -> Duration {
    rig.ok(&["init", "--preset", "trio"]);
    let Work { study, build, correct, test } = Work::new(rig);
    let done = |task: u32, report: &str| [Step::team("task_done", json!({"task": task, "summary": report}))];
    let plan = Step::team("board_add", json!({"text": RULE}))
        .and(Step::team("task_assign", json!({"to": "dev", "text": BUILD})))
        .and(Step::team("task_assign", json!({"to": "qa", "text": TEST, "after": [1]})));
    let lead = [
        study,
        plan,
        Step::say("Waiting."),
        Step::team("task_reopen", json!({"task": 1, "reason": CORRECTION}))
            .when(REPORTS[0])
            .when("+  return (1 - percent"),
        Step::say("Waiting."),
        Step::say("Accepted.").when(REPORTS[1]),
        Step::team("goal_done", json!({"summary": SUMMARY})).when(REPORTS[2]),
    ];
    rig.model.script("lead", lead);
    rig.model.script("dev", [&build[..], &done(1, REPORTS[0]), &correct, &done(1, REPORTS[1])].concat());
    rig.model.script("qa", [&test[..], &done(2, REPORTS[2])].concat());
    time(rig.teamctl(&["up", "-d", GOAL]), "") + time(rig.teamctl(&["wait"]), "")
}

/// Teammates run in the lead's process, and report by ending their turns. The lead runs the tests once, at the end.
fn with_agent_teams(rig: &Rig, flags: &[&str]) -> Duration {
    let Work { study, build, correct, test } = Work::new(rig);
    let spawn = |name: &str, task: &str| {
        let role = teamctl::briefing::Preset::Trio.role(Default::default(), name);
        Step::tool("Agent", json!({"name": name, "description": name, "prompt": format!("{role}\n{RULE}.\n{task}")}))
    };
    // SendMessage has to be loaded first, unless there is no ToolSearch. That takes no request of its own here.
    let load = Step::tool("ToolSearch", json!({"query": "select:SendMessage"}));
    let lead = [
        study,
        spawn("dev", BUILD),
        Step::say("Waiting."),
        if flags.is_empty() { Step::bash("git diff").and(load) } else { Step::bash("git diff") }.when(REPORTS[0]),
        Step::tool("SendMessage", json!({"to": "dev", "summary": "Round it", "message": CORRECTION}))
            .when("+  return (1 - percent"),
        Step::say("Waiting."),
        spawn("qa", TEST).when(REPORTS[1]),
        Step::say("Waiting."),
        Step::bash("npm test").when(REPORTS[2]),
        Step::say(SUMMARY).when("tests 2"),
    ];
    let report = |at: usize| [Step::say(REPORTS[at])];
    rig.model.script("lead", lead);
    rig.model.script("lead/subagent", [&build[..], &report(0), &correct, &report(1), &test, &report(2)].concat());
    let mut command = rig.command(&rig.claude);
    command.args(flags).args(["--append-system-prompt", "# teamctl agent: lead", "--", GOAL]);
    command.env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
    let start = Instant::now();
    let _tty = Tty::of(command, Size::default());
    let last =
        rig.model.wait(PATIENCE, |request| request.heard.contains(REPORTS[2]) && request.new.contains("tests 2"));
    end_all(rig);
    last.unwrap_or_else(|| panic!("{:?}", rig.model.unplayed())).at - start
}

/// What a user can do by hand to get near teamctl's preset.
const TRIMMED: &[&str] = &[
    "--tools=Agent,SendMessage,Bash,Read,Edit,Write,AskUserQuestion",
    "--permission-mode=acceptEdits",
    "--allowedTools=Bash(npm test *)",
];

fn bytes(request: &Request) -> usize {
    request.body.to_string().len()
}

/// Each conversation's longest request has all that the others had, so a perfect cache would leave only these.
fn first_time_bytes(requests: &[Arc<Request>]) -> usize {
    let mut longest = BTreeMap::new();
    for request in requests {
        let opening = request.heard.lines().find(|line| [BUILD, TEST, GOAL].iter().any(|text| line.contains(text)));
        let known = longest.entry((&request.system, opening)).or_insert(0);
        *known = bytes(request).max(*known);
    }
    longest.values().sum()
}

pub fn run() {
    let systems: [fn(&Rig) -> Duration; 3] =
        [with_teamctl, |rig| with_agent_teams(rig, &[]), |rig| with_agent_teams(rig, TRIMMED)];
    // For each system: requests, bytes, bytes sent for the first time and prompts, in each round.
    let mut counts = [const { Vec::<[usize; 4]>::new() }; 3];
    let mut times = [(); 3].map(|()| Samples::default());
    for (at, system) in (0..ROUNDS).flat_map(|_| systems.iter().enumerate()) {
        let rig = project();
        times[at].0.push(system(&rig));
        assert_eq!(rig.model.unplayed(), []);
        assert!(rig.sh("npm test").contains("pass 2"));
        let requests = rig.model.requests();
        let prompts = std::fs::read(rig.home.join("prompts")).unwrap_or_default().len();
        counts[at].push([
            requests.len(),
            requests.iter().map(|request| bytes(request)).sum(),
            first_time_bytes(&requests),
            prompts,
        ]);
    }
    row(["Median", "teamctl", "Agent Teams", "Agent Teams, trimmed"].map(String::from));
    row(["---"; 4].map(String::from));
    for (at, name) in
        ["Model requests", "Bytes sent", "Of them, for the first time", "Permission prompts"].iter().enumerate()
    {
        let median = |rounds: &mut Vec<[usize; 4]>| {
            rounds.select_nth_unstable_by_key(ROUNDS / 2, |round| round[at]).1[at].to_string()
        };
        row([name.to_string()].into_iter().chain(counts.iter_mut().map(median)));
    }
    row(["Wall time".into()]
        .into_iter()
        .chain(times.iter().map(|times| format!("{:.1} s", times.percentile(50) / 1000.0))));
}
