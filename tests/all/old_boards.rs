//! What is in force stays in force: against old copies, git, agents and full briefings.

use crate::rig::*;

fn decide(decision: &str) -> Step {
    Step::team("topic_decide", json!({"question": "Which database?", "decision": decision, "reason": "It fits"}))
}

fn git(rig: &Rig, arguments: &str) {
    let mut git = rig.command("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
    Run::of(git, "").ends(0, &[]);
}

#[test]
fn one_call_records_a_decision_and_one_rewords_an_entry() {
    let rig = Rig::started(PAIR);
    let add = |text: &str, replaces: Option<u32>| Step::team("board_add", json!({"text": text, "replaces": replaces}));
    rig.act("pm", [add("Use tabs", None), decide("SQLite"), add("Indent with tabs", Some(1))]);
    has(
        &rig.read("DISCUSSIONS.md"),
        &["### Topic 1: Which database?\n\n- **Decision**: SQLite. Reason: It fits\n→ Posted"],
    );
    assert!(rig.read("WHITEBOARD.md").ends_with("- [PM] Indent with tabs\n- [Decision] SQLite (Topic 1)\n"));
    lacks(&rig.poke("fe").heard, &["Use tabs"]);
}

#[test]
fn an_old_copy_of_the_whiteboard_undoes_nothing_and_its_new_line_stays() {
    let rig = Rig::started(PAIR);
    rig.act("pm", [decide("SQLite")]);
    let copy = rig.read("WHITEBOARD.md");
    rig.act("pm", [decide("Postgres"), Step::team("board_add", json!({"text": "Pool the connections"}))]);
    rig.poke("fe");
    rig.write("WHITEBOARD.md", &format!("{copy}- [User] Log every query\n"));
    let news = &rig.poke("fe").new;
    has(news, &["New:", "Log every query"]);
    lacks(news, &["SQLite", "Postgres", "No longer"]);
    has(&rig.read("WHITEBOARD.md"), &["Postgres (Topic 1)", "Pool the connections", "Log every query"]);
    lacks(&rig.read("WHITEBOARD.md"), &["SQLite"]);
}

#[test]
fn git_retires_nothing_and_the_user_chooses_in_one_step() {
    let rig = Rig::started(PAIR);
    ["init -q", "add .", "commit -qm start"].iter().for_each(|step| git(&rig, step));
    rig.ok(&["board", "add", "Keep this"]);
    rig.act("pm", [decide("Postgres")]);
    rig.poke("fe");
    let in_force = ["WHITEBOARD.md", "DISCUSSIONS.md"].map(|file| rig.read(file));
    let is_held = || {
        has(&rig.until(|status| !status.needs_user.is_empty()).needs_user[0], &["git has replaced"]);
        has(&rig.ok(&["status"]), &["teamctl board restore", "teamctl board accept"]);
        lacks(&rig.poke("fe").new, &["No longer"]);
    };

    git(&rig, "stash -q");
    is_held();
    has(&rig.compact("fe").heard, &["Keep this", "Postgres"]);
    git(&rig, "stash pop -q");
    rig.until(|status| status.needs_user.is_empty());

    git(&rig, "checkout -q -- .");
    is_held();
    rig.ok(&["board", "restore"]);
    assert_eq!(["WHITEBOARD.md", "DISCUSSIONS.md"].map(|file| rig.read(file)), in_force);

    git(&rig, "checkout -q -- .");
    is_held();
    rig.ok(&["board", "accept"]);
    has(&rig.poke("fe").new, &["No longer in force", "Keep this"]);
    rig.run(&["board", "accept"]).ends(1, &["nothing to choose"]);
}

#[test]
fn constraints_the_users_entries_and_corrections_outlast_an_agent_and_a_full_briefing() {
    let rig = Rig::started(&format!("[team]\nconstraints = [\"No new dependencies\"]\n{PAIR}"));
    rig.ok(&["board", "add", "Mine"]);
    let retire = |entry: u32| Step::team("board_retire", json!({"entry": entry}));
    let reword = Step::team("board_add", json!({"text": "Some", "replaces": 1}));
    for refused in rig.act("pm", [retire(1), retire(2), reword]) {
        has(&refused.new, &["only the user can retire or reword it"]);
    }

    let filler = |n| Step::team("board_add", json!({"text": format!("Fact {n} {}", "x".repeat(400))}));
    rig.act("pm", [(0..40).map(filler).reduce(Step::and).unwrap()]);
    let correction = format!("Begin {} end", "y".repeat(3000));
    rig.ok(&["task", "assign", "fe", &"z".repeat(8000)]);
    rig.ok(&["task", "reopen", "1", &correction]);
    rig.hears("fe", "Begin");
    rig.until_idle("fe");
    has(&rig.compact("fe").heard, &["] No new dependencies", "[User] Mine", &correction, "left out"]);
}

#[test]
fn prose_and_tables_are_briefed_and_their_changes_announced() {
    let rig = Rig::new(PAIR);
    let history: String =
        (0..400).map(|n| format!("Step {n} was taken, and it went as it was meant to go.\n")).collect();
    let board = format!("# Plan\n\n## Ports\n\n| service | port |\n|---|---|\n| web | 80 |\n\n## History\n\n{history}");
    rig.write("WHITEBOARD.md", &board);
    rig.up();
    let briefing = &rig.poke("fe").new;
    has(briefing, &["Ports:", "| web | 80 |", "Step 0 was", "Cut or left out here: History"]);
    lacks(briefing, &["(empty)"]);
    rig.write("WHITEBOARD.md", &rig.read("WHITEBOARD.md").replace("| 80 |", "| 8080 |"));
    has(&rig.poke("fe").new, &["New lines in WHITEBOARD.md", "| web | 8080 |", "have gone", "| web | 80 |"]);
}

#[test]
fn an_open_fence_and_no_break_spaces_hide_nothing() {
    let rig = Rig::new(PAIR);
    rig.write("WHITEBOARD.md", "## Board\n\n- [PM] One\n-\u{a0}[PM] Two\n");
    rig.write("DISCUSSIONS.md", "###\u{a0}Topic\u{a0}1: Hidden?\n\nNotes:\n\n  ```\n  - [PM] old text\n");
    rig.up();
    rig.ok(&["topic", "open", "New?"]);
    rig.ok(&["topic", "say", "2", "My view"]);
    lacks(&rig.ok(&["topic", "show", "2"]), &["old text"]);
    has(&rig.poke("fe").new, &["#1 [PM] One\n- #2 [PM] Two", "Topic 1: Hidden?", "Topic 2: New?"]);
}
