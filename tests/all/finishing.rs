//! Runs, the retrospective and lessons.

use crate::rig::*;

fn retro(name: &str) -> Step {
    Step::team(
        "retro",
        json!({"worked": format!("{name} liked the board"), "problems": "A late <b>revision</b>", "next": ""}),
    )
    .when("call `retro`")
}

fn archived(rig: &Rig, arguments: &[&str]) -> (String, std::path::PathBuf) {
    let retro = std::path::PathBuf::from(rig.ok(&[&["finish"], arguments].concat()).trim());
    (std::fs::read_to_string(&retro).unwrap(), retro.parent().unwrap().into())
}

#[test]
fn a_lesson_from_the_first_run_is_in_the_second_and_its_decisions_are_not() {
    let rig = Rig::new(&format!("# Mine\n[team]\nconstraints = [\"Kept\"] # why\n{PAIR}[roles.qa]\n"));
    rig.ok(&["up", "-d", "First goal"]);
    rig.hears("pm", "First goal");
    let goal_done = || Step::team("goal_done", json!({"summary": "Shipped"}));
    let [_, _, refused] = rig.act(
        "pm",
        [
            Step::team("topic_open", json!({"question": "Where?"})),
            Step::team("task_assign", json!({"to": "pm", "text": "Job"})),
            goal_done(),
        ],
    );
    has(&refused.new, &["Unfinished tasks: 1. Undecided topics: 1."]);
    rig.run(&["finish"]).ends(1, &["Unfinished tasks: 1. Undecided topics: 1.", "--force"]);
    rig.run(&["up", "-d", "Second goal"]).ends(1, &["First goal", "teamctl finish"]);
    rig.ok(&["up", "-d", "First goal"]);
    let decide = |text: &str| Step::team("topic_decide", json!({"topic": 1, "decision": text, "reason": "r"}));
    rig.act(
        "pm",
        [decide("Top left"), decide("Top right"), Step::team("task_done", json!({"task": 1, "summary": "s"}))],
    );
    rig.model.script("pm", [goal_done()]);
    rig.poke("pm");
    rig.until(|status| status.summary.is_some());
    let first_fe = rig.compact("fe");

    let lesson = |scope: &str, text: &str| Step::team("lesson", json!({"text": text, "scope": scope}));
    let lessons = [
        lesson("project", "Ask @docs first").when("FE liked the board"),
        lesson("team", "Small tasks"),
        lesson("FE", "Reread it"),
        lesson("qa", "Test edges"),
        lesson("team", "Unwanted"),
    ];
    rig.model.script("fe", [retro("FE")]);
    rig.model.script("pm", [retro("PM")].into_iter().chain(lessons));
    let team_toml = rig.read("team.toml");
    let (report, folder) = archived(&rig, &[]);
    has(
        &report,
        &[
            "**Result**: Shipped",
            "### FE\n\n- **Worked**: FE liked the board\n- **Problems**: A late \\<b>",
            "```mermaid",
            "section fe",
        ],
    );
    has(
        &report,
        &["| Topics | 1 |", "| Decisions | 1 |", "| Revisions | 1 |", "| Compactions | 1 |", "| FE | 0 | 2 | 1 |"],
    );
    has(&std::fs::read_to_string(folder.join("WHITEBOARD.md")).unwrap(), &["Top right"]);
    assert!(folder.join("DISCUSSIONS.md").exists() && folder.to_str().unwrap().ends_with("-first-goal"));
    assert!(!rig.status().running && !rig.path("WHITEBOARD.md").exists());
    assert!(rig.requests("qa").is_empty(), "it took no part, and is not asked");

    has(
        &rig.ok(&["lessons"]),
        &[
            "Lesson 1 (project)",
            "+- Ask `@docs` first",
            "+constraints = [\"Kept\", \"Small tasks\"] # why",
            "+++ roles/qa.md",
        ],
    );
    assert!(rig.read("team.toml") == team_toml && !rig.path("CLAUDE.md").exists());
    ["1", "2", "3", "4"].iter().for_each(|n| has(&rig.ok(&["lessons", "apply", n]), &["is now in"]));
    ["1", "2", "3", "4"].iter().for_each(|n| has(&rig.ok(&["lessons", "apply", n]), &["is already in"]));
    rig.ok(&["lessons", "drop", "5"]);
    assert_eq!(rig.ok(&["lessons"]), "");

    rig.ok(&["up", "-d", "Second goal"]);
    let [pm, fe, qa] = [rig.hears("pm", "Second goal"), rig.poke("fe"), rig.poke("qa")];
    assert_ne!(fe.conversation, first_fe.conversation);
    for request in [&pm, &fe, &qa] {
        has(&request.heard, &["Ask `@docs` first", "#1 [PM] Kept", "#2 [PM] Small tasks"]);
        lacks(&request.body.to_string(), &["Top right", "First goal", "Unwanted"]);
        assert_eq!(
            ["Reread it", "Test edges"].map(|text| request.system.contains(text)),
            ["fe", "qa"].map(|name| request.agent == name)
        );
    }
    let (second, _) = archived(&rig, &[]);
    has(&second, &["| Goal | First goal | Second goal |", "| Revisions | 1 | 0 |", "No agent answered."]);
}

#[test]
fn finish_survives_ctrl_c_asks_once_and_gives_up_on_an_agent_that_hangs() {
    let rig = Rig::started(PAIR);
    rig.model.script("pm", [retro("PM")]);
    rig.poke("pm");
    let _never_opened = rig.busy("fe", Step::say("Never sent."));
    rig.until_idle("pm");
    let tty = rig.terminal(&["finish", "--timeout", "6s"], Size::default());
    tty.shows("Waiting for the retrospective from fe");
    tty.press("\x03");
    assert_eq!(tty.exit(), None);
    has(&archived(&rig, &[]).0, &["PM liked the board"]);
    once(&rig.requests("pm").last().unwrap().heard, "The run is ending");
}

#[test]
fn finish_works_with_the_team_down() {
    let rig = Rig::new(&format!("[team]\nlanguage = \"ja\"\narchive = \"past/runs\"\n{SOLO}"));
    rig.run(&["finish"]).ends(1, &["no run"]);
    for suffix in ["", "-2"] {
        assert_eq!(
            rig.ok(&["task", "assign", "pm", "残り"]),
            "Task 1 is assigned to PM. It waits for the next start of pm.\n"
        );
        rig.ok(&["board", "add", "事実"]);
        rig.ok(&["send", "user", "未読"]);
        let (report, folder) = archived(&rig, &["--force"]);
        has(&report, &["未完了のタスク1** (PM): 残り", "回答はありません", "未読"]);
        assert!(folder.starts_with(rig.path("past/runs")) && folder.to_str().unwrap().ends_with(suffix));
        has(&std::fs::read_to_string(folder.join("WHITEBOARD.md")).unwrap(), &["[ユーザー] 事実"]);
    }
    lacks(&rig.ok(&["inbox"]), &["未読"]);
    assert_eq!(rig.path("past/runs").read_dir().unwrap().count(), 2);
}

#[test]
fn a_goal_edited_in_team_toml_is_another_goal() {
    let rig = Rig::new(&format!("[team]\ngoal = \"In the file\"\n{SOLO}"));
    rig.ok(&["up", "-d", "Given"]);
    rig.up();
    lacks(&rig.hears("pm", "Given").heard, &["In the file"]);
    rig.write("team.toml", &rig.read("team.toml").replace("In the file", "Edited"));
    rig.run(&["up", "-d"]).ends(1, &["Given", "teamctl finish"]);
}
