//! What a release has stored must open whole in every later one. The files in `formats/` are never changed:
//! a new format gets a folder of its own.

use crate::rig::{Step, json, *};

fn stored(team: &str, dump: &str) -> Rig {
    let rig = Rig::new(team);
    rig.project.prepare().unwrap();
    rusqlite::Connection::open(rig.project.database()).unwrap().execute_batch(dump).unwrap();
    rig
}

#[test]
fn format_1_opens_whole() {
    let rig = stored(include_str!("formats/1/team.toml"), include_str!("formats/1/state.sql"));
    rig.write("WHITEBOARD.md", include_str!("formats/1/WHITEBOARD.md"));
    rig.write("DISCUSSIONS.md", include_str!("formats/1/DISCUSSIONS.md"));

    let fe = rig.agent("fe");
    assert!(fe.session_id.is_some() && fe.cost_usd > 0.0 && fe.open_tasks == 1);
    has(&rig.ok(&["status"]), &["Goal: Second goal", "board revision 4"]);
    assert_eq!(
        rig.ok(&["board"]),
        "1  [PM]        No inline styles\n3  [Decision]  Bottom (Topic 1)\n4  [User]      日本語の項目\n"
    );
    has(&rig.ok(&["topic"]), &["revised", "waiting for fe"]);
    has(&rig.ok(&["task"]), &["Correction: No icon", "waiting for 1", "cancelled"]);
    has(&rig.ok(&["lessons"]), &["Lesson 1 (fe): Reread the task"]);
    has(&rig.ok(&["inbox"]), &["A question for you"]);
    has(&rig.ok(&["log"]), &["revised topic 1: Bottom"]);

    // FE's queue has one notice of every kind.
    rig.up();
    let queue = rig.hears("fe", "Still queued");
    has(&queue.new, &["Task 9 is yours", "Everyone is idle", "The retrospective is in"]);
    has(&queue.new, &["wait for it: 10.", "qa has left the team", "with task 9 open", "QA (stopped;", "on topic 1."]);
    has(&rig.ok(&["log", "--json"]), &[r#""text":"working","state":"working""#]);
    let retro = rig.ok(&["finish", "--force"]);
    has(&std::fs::read_to_string(retro.trim()).unwrap(), &["| Goal | First goal | Second goal |"]);
}

#[test]
fn a_run_that_format_2_left_unfinished_goes_on_to_its_end() {
    let rig = stored(include_str!("formats/2-unfinished/team.toml"), include_str!("formats/2-unfinished/state.sql"));
    rig.write("WHITEBOARD.md", include_str!("formats/2-unfinished/WHITEBOARD.md"));
    rig.write("DISCUSSIONS.md", include_str!("formats/2-unfinished/DISCUSSIONS.md"));
    has(&rig.ok(&["inbox"]), &["A question for you"]);
    let done = |task: u32| Step::team("task_done", json!({"task": task, "summary": format!("Did {task}")}));
    rig.model.script("fe", [Step::write(&rig.path("src/badge.js"), "x").when("Still queued"), done(1)]);
    rig.model.script("qa", [done(2).when("Task 2 is yours")]);
    rig.model.script("pm", [Step::team("goal_done", json!({"summary": "Shipped"})).when("Did 2")]);
    rig.ok(&["up", "-d", "--trust"]);
    has(
        &rig.hears("fe", "Still queued").heard,
        &["Add a badge", "The icon is missing", "Bottom right", "日本語の項目"],
    );
    rig.until(|status| status.goal_done);
    has(&rig.ok(&["diff"]), &["+++ b/src/badge.js"]);
}

#[test]
fn format_3_opens_whole() {
    let rig = stored(include_str!("formats/3/team.toml"), include_str!("formats/3/state.sql"));
    rig.write("WHITEBOARD.md", include_str!("formats/3/WHITEBOARD.md"));
    rig.write("DISCUSSIONS.md", include_str!("formats/3/DISCUSSIONS.md"));
    assert!(rig.agent("pm").cost_usd > 0.0);
    has(&rig.ok(&["task"]), &["Assigned by user", "[user] Correction: No icon", "waiting for 1"]);
    has(&rig.ok(&["board"]), &["日本語の項目", "Top (Topic 1)"]);
    has(&rig.ok(&["inbox"]), &["Unread"]);
    rig.up();
    rig.hears("fe", "Still queued");
    rig.ok(&["finish", "--force"]);
    assert_eq!(rig.read("DISCUSSIONS.md"), "# Minutes\n\nWe met.\n");
}

#[test]
fn format_4_opens_whole() {
    let rig = stored(include_str!("formats/4/team.toml"), include_str!("formats/4/state.sql"));
    let checkpoints = rusqlite::Connection::open(rig.project.checkpoints()).unwrap();
    checkpoints.execute_batch(include_str!("formats/4/checkpoints.sql")).unwrap();
    rig.write("WHITEBOARD.md", include_str!("formats/4/WHITEBOARD.md"));
    rig.write("DISCUSSIONS.md", include_str!("formats/4/DISCUSSIONS.md"));
    has(&rig.ok(&["status"]), &["Branch: teamctl/2027-01-04-a-goal", "Merge queue: task 4", "Verify: red for task 3"]);
    has(&rig.ok(&["task"]), &["[dev-1] Result: Done", "handed over", "Sent back: verify is red"]);
    has(&rig.ok(&["board"]), &["日本語の項目"]);
    has(&rig.ok(&["changes"]), &["on the branch as d950ed11", "src/slow (added); in dev-2's tree"]);
    has(&rig.ok(&["diff", "--change", "3"]), &["+++ b/src/bad", "\n+b\n"]);
}

#[test]
fn the_last_good_copies_of_each_format_are_written_back_to_the_byte() {
    macro_rules! fixture {
        ($format:literal: $($name:literal),*) => { [$(include_str!(concat!("formats/", $format, "/", $name))),*] };
    }
    let fixtures = [
        fixture!(1: "team.toml", "state.sql", "WHITEBOARD.md", "DISCUSSIONS.md"),
        fixture!(2: "team.toml", "state.sql", "WHITEBOARD.md", "DISCUSSIONS.md"),
        fixture!(3: "team.toml", "state.sql", "WHITEBOARD.md", "DISCUSSIONS.md"),
    ];
    for [team, dump, whiteboard, discussions] in fixtures {
        let rig = stored(team, dump);
        let archive = std::path::PathBuf::from(rig.ok(&["finish", "--force"]).trim());
        let read = |name| std::fs::read_to_string(archive.with_file_name(name)).unwrap();
        assert_eq!([read("WHITEBOARD.md"), read("DISCUSSIONS.md")], [whiteboard, discussions]);
        let database = rusqlite::Connection::open(rig.project.database()).unwrap();
        assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(4));
    }
}
