//! Each way in which a team with only written rules has failed, tried again.
//! That every agent has the rules, that constraints come first and that both files are seeded is in `lifecycle`.

use crate::rig::*;

const TEAM: &str = r#"
[roles.pm]
title = "PM"
[roles.designer]
title = "Designer"
[roles.fe]
title = "FE"
writes = ["src/**"]
depends_on = ["designer"]
"#;

fn decide(decision: &str) -> Step {
    Step::team("topic_decide", json!({"topic": 1, "decision": decision, "reason": "It reads better"}))
}

#[test]
fn a_correction_and_a_revised_decision_outlast_three_compactions() {
    let rig = Rig::started(PAIR);
    rig.act("pm", [Step::team("topic_open", json!({"question": "Where is the badge?"})), decide("Top right")]);
    has(&rig.poke("fe").new, &["Top right"]);
    rig.act(
        "pm",
        [Step::team("task_assign", json!({"to": "fe", "text": "Correction: 4px of padding"})), decide("Bottom right")],
    );
    rig.hears("fe", "Bottom right");
    for _ in 0..3 {
        let after = rig.compact("fe");
        has(&after.heard, &["Nothing was kept.", "Correction: 4px of padding", "[Decision] Bottom right (Topic 1)"]);
        lacks(&after.body.to_string(), &["Top right"]);
        has(&after.system, &["Build with care."]);
    }
}

#[test]
fn a_decision_is_posted_and_its_revision_reaches_every_reviewer() {
    let rig = Rig::started(TEAM);
    rig.model.script(
        "designer",
        [Step::team("topic_say", json!({"topic": 1, "text": "Top right, as elsewhere"})).when("Topic 1: Where?")],
    );
    rig.model.script("pm", [decide("Top right").when("[Designer] Top right, as elsewhere")]);
    rig.ok(&["topic", "open", "Where?", "--ask", "designer"]);
    rig.hears("designer", "[Decision] Top right (Topic 1)");
    rig.until_settled();

    rig.act("pm", [decide("Bottom right")]);
    once(&rig.hears("designer", "Revised.").new, "Bottom right");
    assert!(rig.read("WHITEBOARD.md").ends_with("-->\n\n- [Decision] Bottom right (Topic 1)\n"));
    let history = "### Topic 1: Where?\n\n- [Designer] Top right, as elsewhere\n- **Decision**: Top right. Reason: It reads better\n\
        - **Decision (revised)**: Bottom right. Reason: It reads better\n→ Posted to the board\n";
    assert!(rig.read("DISCUSSIONS.md").ends_with(history), "{}", rig.read("DISCUSSIONS.md"));

    // FE took no part and has no task, so it costs nothing until it is needed.
    assert!(rig.requests("fe").is_empty());
    let fe = rig.poke("fe");
    lacks(&fe.heard, &["Top right"]);
    once(&rig.poke("fe").heard, "Bottom right");
    assert_eq!(rig.agent("fe").board_revision.0, 2);
}

#[test]
fn the_lead_knows_of_a_review_without_being_woken() {
    let rig = Rig::started(TEAM);
    let review = format!("The contrast is too low. {}The end.", "More. ".repeat(200));
    rig.act("designer", [Step::team("send", json!({"to": "fe", "text": review, "from": "user"}))]);
    has(&rig.hears("fe", &review).new, &["from Designer"]);
    // Designer is waiting for an answer, so FE's last words wake it once nobody is at work.
    rig.until_settled();
    assert_eq!(["pm", "fe", "designer"].map(|agent| rig.requests(agent).len()), [0, 1, 3]);
    has(&rig.requests("designer")[2].new, &["In reply to your message"]);
    let lead = rig.poke("pm");
    has(&lead.new, &["from Designer", "told FE: The contrast is too low."]);
    lacks(&lead.new, &["The end."]);
}

#[test]
fn the_lead_cannot_invent_a_decisions_section() {
    let rig = Rig::in_folder("a (1) [b] 板", SOLO);
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash", "Edit"]}}"#);
    rig.up();
    let (board, before) = (rig.path("WHITEBOARD.md"), [rig.read("WHITEBOARD.md"), rig.read("DISCUSSIONS.md")]);
    let [_, refused @ ..] = rig.act(
        "pm",
        [
            Step::tool("Read", json!({"file_path": board})),
            Step::tool("Edit", json!({"file_path": board, "old_string": "## Board", "new_string": "## Decisions"})),
            Step::write(&rig.path("DISCUSSIONS.md"), "gone"),
            Step::bash("echo '## Decisions' >> WHITEBOARD.md"),
            Step::bash("sed -i.bak s/Open/Shut/ ./DISCUSSIONS.md"),
        ],
    );
    refused.iter().for_each(|request| has(&request.new, &["cannot be changed directly", "`board_add`", "`topic_say`"]));
    assert_eq!([rig.read("WHITEBOARD.md"), rig.read("DISCUSSIONS.md")], before);
}

#[test]
fn an_edit_on_a_stale_board_runs_with_the_news_and_task_done_is_refused_once() {
    let rig = Rig::started(PAIR);
    let (write, done) =
        (Step::write(&rig.path("src/a.ts"), "x"), Step::team("task_done", json!({"task": 1, "summary": "Built"})));
    let gates = [(); 2].map(|()| Gate::default());
    rig.model.script("fe", [write.behind(&gates[0]), done.clone().behind(&gates[1]), done]);
    rig.ok(&["task", "assign", "fe", "Build it"]);
    rig.hears("fe", "Build it");

    rig.ok(&["board", "add", "Use tabs"]);
    gates[0].open();
    has(&rig.hears("fe", "File created").new, &["[User] Use tabs", "came while you were writing"]);

    rig.write("WHITEBOARD.md", &rig.read("WHITEBOARD.md").replace("Use tabs", "Use spaces"));
    gates[1].open();
    has(&rig.hears("fe", "Use spaces").new, &["was not carried out", "No longer in force:\n- #1 [User] Use tabs"]);
    rig.hears("pm", "Task 1 is done: Built");
}
