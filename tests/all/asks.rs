//! Permission prompts, questions and plans, answered without the agent's terminal.

use crate::rig::{PAIR, PATIENCE, Purpose, Rig, Size, Step, TEAMCTL, has, json, lacks};
use serde_json::Value;
use teamctl::model::AskId;

impl Rig {
    /// Waits for the ask with this number, and returns it as JSON.
    #[track_caller]
    pub fn ask(&self, id: u64) -> Value {
        self.until(|status| status.needs.iter().any(|need| need.ask == Some(AskId(id))));
        self.json(&["asks"]).as_array().unwrap().iter().find(|ask| ask["id"] == id).unwrap().clone()
    }

    #[track_caller]
    fn has_no_ask_and_no_hook(&self, agent: &str) {
        self.until_idle(agent);
        assert_eq!(self.json(&["asks"]), json!([]));
        let pid = self.agent(agent).pid.unwrap();
        self.sh(&format!("while pgrep -P {pid} -f 'teamctl hook$'; do sleep 0.05; done"));
    }
}

fn question() -> Step {
    let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Green", "description": "Calm"}]);
    let one = |text: &str| json!({"question": text, "header": "Colour", "options": options, "multiSelect": false});
    Step::tool("AskUserQuestion", json!({"questions": [one("Which colour?"), one("And the border?")]}))
}

#[test]
fn a_command_is_shown_whole_and_runs_only_when_that_very_ask_is_approved() {
    let rig = Rig::new(&format!("[team]\nnotify = ['sh', '-c', 'printf \"%s\\n\" \"$0\" >> ~/notified']\n{PAIR}"));
    rig.ok(&["up", "-d", "--trust"]);
    let long: String =
        (1..=200).map(|n| format!("mkdir -p ~/d{n}\n")).collect::<String>() + "touch ~/ran # \u{202e}\u{e0041}";
    rig.busy("fe", Step::bash(&long).and(Step::bash("touch ~/second"))).open();
    let ask = rig.ask(1);
    assert_eq!(
        [&ask["agent"], &ask["kind"], &ask["tool"], &ask["input"]["command"]],
        ["fe", "permission", "Bash", &long]
    );
    has(&rig.ok(&["asks"]), &["Ask 1: fe asks to use Bash", "$ mkdir -p ~/d200\n", r"# \u{202e}\u{e0041}"]);
    rig.run(&["wait"]).ends(3, &["teamctl approve 1"]);
    rig.run(&["answer", "1", "yes"]).ends(1, &["not a question"]);
    rig.ok(&["approve", "1"]);
    rig.ask(2);
    rig.run(&["approve", "1"]).ends(1, &["no longer open"]);
    rig.ok(&["deny", "2", "Use the mock"]);
    has(&rig.hears("fe", "The user has denied this").new, &["Use the mock"]);
    rig.has_no_ask_and_no_hook("fe");
    assert!(rig.home.join("ran").exists() && !rig.home.join("second").exists());
    let notified = rig.sh("until [ $(grep -c approve ~/notified) -ge 2 ]; do sleep 0.05; done; cat ~/notified");
    assert_eq!(notified.lines().filter(|line| !line.contains("inbox")).count(), 2, "{notified}");
    has(&notified, &["teamctl approve 1", "teamctl approve 2"]);
    lacks(&rig.ok(&["log"]), &["mkdir", "second"]);

    std::fs::write(rig.home.join("outside"), "one\ntwo\n").unwrap();
    let path = rig.home.join("outside");
    rig.model.script("fe", [Step::tool("Read", json!({"file_path": path})), Step::write(&path, "one\n2\n")]);
    rig.poke("fe");
    rig.ask(3);
    rig.ok(&["approve", "3"]);
    rig.ask(4);
    has(&rig.ok(&["asks"]), &["│ -two\n  │ +2"]);
    rig.kill_supervisor();
    rig.up();
    rig.run(&["approve", "4"]).ends(1, &["no longer open"]);
    assert_eq!(rig.sh("cat ~/outside"), "one\ntwo\n");
}

#[test]
fn an_answer_in_the_terminal_ends_the_ask_and_its_hook() {
    let rig = Rig::started(PAIR);
    let tty = rig.attach("fe");
    rig.sh("mkfifo ~/gate");
    rig.busy("fe", Step::bash("touch ~/yes; cat ~/gate").and(Step::bash("touch ~/no"))).open();
    rig.ask(1);
    tty.shows("Do you want to");
    tty.insist("\r", |screen| !screen.contains("Do you want to"));
    // The command is still running.
    rig.until(|status| status.needs.is_empty());
    rig.run(&["deny", "1"]).ends(1, &["no longer open"]);
    rig.sh("echo > ~/gate");
    rig.ask(2);
    tty.shows("Do you want to");
    tty.insist("\x1b[27u", |screen| !screen.contains("Do you want to"));
    rig.has_no_ask_and_no_hook("fe");
    assert!(rig.home.join("yes").exists() && !rig.home.join("no").exists());
}

#[test]
fn calls_that_ask_at_once_are_each_answered_in_any_order() {
    let rig = Rig::started(PAIR);
    rig.sh("echo alpha > ~/a; echo bravo > ~/b; echo charlie > ~/c");
    let [a, b, c] = ["a", "b", "c"].map(|name| Step::tool("Read", json!({"file_path": rig.home.join(name)})));
    let tty = rig.attach("fe");
    rig.busy("fe", a.and(b).and(c)).open();
    let of =
        |name: &str| (1..=3).find(|id| rig.ask(*id)["summary"].as_str().unwrap().ends_with(name)).unwrap().to_string();
    let [a, b, c] = ["/a", "/b", "/c"].map(of);
    rig.ok(&["approve", &c]);
    tty.shows("Do you want to");
    rig.ok(&["deny", &a]);
    tty.until(|screen| screen.contains("Do you want to") && screen.contains("home/b"));
    rig.ok(&["approve", &b]);
    let after = rig.hears("fe", "charlie");
    has(&after.new, &["bravo", "has denied"]);
    lacks(&after.new, &["alpha"]);
}

#[test]
fn questions_plans_and_subagents_are_answered_too() {
    let rig = Rig::started(&format!("{PAIR}[roles.planner]\npermission_mode = 'plan'"));
    rig.busy("fe", question()).open();
    assert_eq!(rig.ask(1)["kind"], "question");
    has(&rig.ok(&["asks"]), &["│ Which colour?\n  │   1  Red: Warm"]);
    rig.run(&["approve", "1"]).ends(1, &["is a question"]);
    rig.run(&["answer", "1", "2"]).ends(1, &["has 2 questions"]);
    rig.ok(&["answer", "1", "２", "None at all"]);
    has(&rig.hears("fe", "None at all").new, &["\"Which colour?\"=\"Green\""]);
    has(&rig.poke("pm").new, &["Which colour? → Green"]);

    // The plan is read from a file, whose name only Claude Code's own words give.
    let [told] = rig.act("planner", [Step::tool("ExitPlanMode", json!({"plan": "Not shown"}))]);
    let file = told.new.split_whitespace().find(|word| word.contains("/.claude/plans/")).unwrap().trim_end_matches('.');
    teamctl::files::write(file.as_ref(), "# First\nThen this").unwrap();
    rig.model.script("planner", [Step::tool("ExitPlanMode", json!({})), Step::bash("touch ~/planned")]);
    rig.poke("planner");
    assert_eq!(rig.ask(2)["kind"], "plan");
    has(&rig.ok(&["asks"]), &["│ Then this"]);
    rig.ok(&["approve", "2"]);
    // Accepting a plan allows nothing more.
    assert_eq!(rig.ask(3)["tool"], "Bash");
    rig.ok(&["deny", "3"]);

    for (id, in_background) in [(4, false), (5, true)] {
        rig.until_idle("fe");
        rig.model.script("fe/subagent", [Step::bash(&format!("touch ~/made; echo made-{id}")), Step::say("Done.")]);
        let helper = json!({"description": "Help", "prompt": "Help", "subagent_type": "general-purpose", "run_in_background": in_background});
        rig.busy("fe", Step::tool("Agent", helper)).open();
        assert_eq!(rig.ask(id)["agent"], "fe");
        rig.ok(&["approve", &id.to_string()]);
        let has_run = |request: &crate::rig::Request| {
            request.purpose == Purpose::Subagent && request.new.contains(&format!("made-{id}"))
        };
        assert!(rig.model.wait(PATIENCE, has_run).is_some());
    }
}

#[test]
fn always_allows_the_rule_for_the_team_and_trusts_and_restarts_nothing_else() {
    let rig = Rig::started(PAIR);
    let pids = || ["pm", "fe"].map(|agent| rig.agent(agent).pid);
    let before = pids();
    rig.write("team.toml", &format!("# Mine\r\n{}", PAIR.replace('\n', "\r\n")));
    rig.busy("fe", Step::bash("npm config get one")).open();
    rig.ask(1);
    has(&rig.ok(&["asks"]), &["With --always, the team is allowed Bash(npm config"]);
    has(&rig.ok(&["approve", "1", "--always"]), &["The team is allowed Bash(npm config"]);
    rig.until_idle("fe");
    for agent in ["fe", "pm"] {
        has(&rig.act(agent, [Step::bash("npm config get two")])[0].new, &["undefined"]);
    }
    has(&rig.read("team.toml"), &["# Mine\r\n", "[defaults]\r\nallow = [\"Bash(npm config"]);
    assert_eq!((rig.status().pending, rig.status().strays), (None, Vec::new()));
    rig.up();
    assert_eq!(pids(), before);

    rig.write("team.toml", &rig.read("team.toml").replace("title = \"FE\"", "title = \"FE\"\nallow = ['Bash']"));
    rig.busy("pm", Step::bash("git reset --soft HEAD")).open();
    let id = rig.until(|status| status.needs.iter().any(|need| need.ask.is_some())).needs[0].ask.unwrap();
    has(&rig.ok(&["approve", &id.to_string(), "--always"]), &["Bash(git reset --soft HEAD)"]);
    rig.until_idle("pm");
    has(&rig.act("pm", [Step::bash("git reset --hard")])[0].new, &["could destroy"]);
    lacks(&rig.run(&["up", "-d"]).ends(3, &["fe: allow \"Bash\""]).err, &["git reset", "npm"]);
}

#[test]
fn only_the_user_answers_and_a_mode_that_asks_nobody_still_does_not() {
    let rig = Rig::new(&format!("{PAIR}allow = ['Bash']\n[roles.quiet]\npermission_mode = 'dontAsk'"));
    rig.ok(&["up", "-d", "--trust"]);
    rig.busy("pm", Step::bash("touch ~/approved")).open();
    rig.ask(1);
    let attempts =
        [format!("{TEAMCTL} approve 1"), format!("env -i HOME=$HOME {TEAMCTL} approve 1"), format!("{TEAMCTL} asks")];
    for request in rig.act("fe", attempts.map(|command| Step::bash(&command))) {
        has(&request.new, &["only the user may"]);
    }
    has(&rig.act("quiet", [Step::bash("touch ~/approved")])[0].new, &["denied"]);
    assert_eq!(rig.json(&["asks"]).as_array().unwrap().len(), 1);
    assert!(!rig.home.join("approved").exists());
}

#[test]
fn the_users_own_permission_hook_is_not_held_up() {
    let rig = Rig::new(PAIR);
    let allow =
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
    let hooks = json!({"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": format!("echo '{allow}'")}]}]}});
    rig.write(".claude/settings.json", &hooks.to_string());
    rig.up();
    rig.act("fe", [Step::bash("touch ~/made")]);
    rig.has_no_ask_and_no_hook("fe");
    assert!(rig.home.join("made").exists());
}

#[test]
fn in_the_dashboard_an_ask_is_one_key() {
    let rig = Rig::started(PAIR);
    let tty = rig.terminal(&["dashboard"], Size::default());
    rig.busy("fe", Step::bash("touch ~/made")).open();
    tty.shows("Ask 1: fe asks to use Bash");
    tty.insist("y", |screen| !screen.contains("Ask 1: fe"));
    rig.until_idle("fe");
    assert!(rig.home.join("made").exists());
    rig.busy("fe", question()).open();
    tty.shows("1-9 choose");
    tty.insist("2", |screen| screen.contains("│ And the border?"));
    tty.insist("w", |screen| screen.contains("Answer to ask 2"));
    tty.press("Dotted\r");
    has(&rig.hears("fe", "Dotted").new, &["=\"Green\""]);
}
