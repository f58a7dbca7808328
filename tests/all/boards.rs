//! The two files, as people and programs treat them.

use crate::rig::*;

const REVISED_BY_HAND: &str = "- **Decision (revised)**: Left. Reason: Room\n→ Posted";

fn decided() -> Rig {
    let rig = Rig::new(SOLO);
    rig.ok(&["topic", "open", "Where?"]);
    rig.ok(&["topic", "decide", "1", "Top", "--reason", "Habit"]);
    rig
}

#[test]
fn fifty_writers_at_once_lose_nothing_with_the_team_down_or_up() {
    let rig = Rig::new(SOLO);
    for round in ["down", "up"] {
        std::thread::scope(|scope| {
            for n in 0..50 {
                let rig = &rig;
                scope.spawn(move || rig.ok(&["board", "add", &format!("{round} {n}.")]));
            }
        });
        (0..50).for_each(|n| once(&rig.read("WHITEBOARD.md"), &format!("- [User] {round} {n}.\n")));
        rig.up();
    }
}

#[test]
fn a_crash_between_a_decisions_writes_is_repaired_and_announced() {
    for writes_made in [1, 2] {
        let rig = decided();
        rig.ok(&["task", "assign", "pm", "A job"]);
        let queued = rig.agent("pm").queued;
        rig.write(
            "DISCUSSIONS.md",
            &rig.read("DISCUSSIONS.md")
                .replace("→ Posted to the board", "- **Decision (revised)**: Left. Reason: Room"),
        );
        if writes_made == 2 {
            rig.write("WHITEBOARD.md", &rig.read("WHITEBOARD.md").replace("] Top", "] Left"));
        }
        assert_eq!(rig.ok(&["board"]), "2  [Decision]  Left (Topic 1)\n");
        once(&rig.read("DISCUSSIONS.md"), REVISED_BY_HAND);
        assert_eq!(rig.agent("pm").queued, queued + 1);
    }
}

#[test]
fn a_revision_written_above_the_old_mark_reaches_the_board() {
    let rig = decided();
    rig.write("DISCUSSIONS.md", &rig.read("DISCUSSIONS.md").replace("→ Posted", REVISED_BY_HAND));
    rig.run(&["check"]).ends(1, &["topic 1 is not on the board", "has an earlier one"]);
    assert_eq!(rig.ok(&["board"]), "2  [Decision]  Left (Topic 1)\n");
    rig.ok(&["check"]);
}

#[test]
fn a_decision_edited_in_place_reaches_the_board_though_status_or_a_conflict_came_first() {
    let rig = decided();
    let good = rig.read("WHITEBOARD.md");
    rig.write("DISCUSSIONS.md", &rig.read("DISCUSSIONS.md").replace(": Top", ": Left"));
    rig.ok(&["status"]);
    rig.write("WHITEBOARD.md", "<<<<<<< a\n=======\n>>>>>>> b\n");
    rig.ok(&["board"]);
    rig.write("WHITEBOARD.md", &good);
    assert_eq!(rig.ok(&["board"]), "2  [Decision]  Left (Topic 1)\n");
}

#[test]
fn a_decision_that_could_not_be_posted_needs_the_user_until_it_is() {
    let rig = decided();
    rig.up();
    let set_mode = |mode| {
        std::fs::set_permissions(rig.path("WHITEBOARD.md"), std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap()
    };
    set_mode(0o444);
    rig.run(&["topic", "decide", "1", "Left!", "--reason", "Room"]).ends(1, &["The decision is recorded"]);
    has(&rig.status().needs_user[0], &["a decision is not on the board"]);
    set_mode(0o644);
    assert_eq!((rig.ok(&["board"]), rig.status().needs), ("2  [Decision]  Left! (Topic 1)\n".into(), vec![]));
}

#[test]
fn check_notes_text_that_agents_would_not_be_briefed_on() {
    let rig = Rig::new(SOLO);
    for (board, note) in [("## Bord\n- a\n", "no `## Board`"), ("## Board\n```\n- a\n", ":2: this code fence")] {
        rig.write("WHITEBOARD.md", board);
        rig.run(&["check"]).ends(0, &[note]);
    }
    rig.write("WHITEBOARD.md", "## Board\n<!-- closed -->\n");
    rig.write("DISCUSSIONS.md", "### Topic 4: q\n\n**Decision:** No bullet\n");
    assert_eq!(rig.ok(&["board"]), "1  [Decision]  No bullet (Topic 4)\n");
    assert_eq!(rig.run(&["check"]).err, "");
}

#[test]
fn a_retired_decision_stays_off_and_numbers_are_not_used_again() {
    let rig = decided();
    rig.ok(&["board", "retire", "1"]);
    rig.run(&["board", "retire", "1"]).ends(1, &["no entry 1"]);
    assert_eq!(rig.ok(&["board", "add", "Next"]), "Entry 2 is on the board.\n");
    lacks(&rig.read("WHITEBOARD.md"), &["[Decision]"]);
    rig.write("DISCUSSIONS.md", "# Emptied by hand\n");
    assert_eq!(rig.ok(&["topic", "open", "Again?"]), "Topic 2 is open.\n");
}

#[test]
fn check_reports_an_unposted_decision_and_a_decisions_section() {
    let rig = Rig::new(SOLO);
    rig.write("WHITEBOARD.md", "## 掲示板\n\n## 決定事項\n- 右上\n");
    rig.write("DISCUSSIONS.md", "### トピック３：位置\n- **決定**：右下\n");
    rig.run(&["check"])
        .ends(1, &["decisions section", "WHITEBOARD.md:3:1", "topic 3 is not on the board", "DISCUSSIONS.md:2:1"]);
    lacks(&rig.read("WHITEBOARD.md"), &["右下"]);
}

#[test]
fn a_conflicted_or_missing_board_is_served_from_its_last_good_copy() {
    let rig = decided();
    let good = rig.read("WHITEBOARD.md");
    rig.write("WHITEBOARD.md", "## Board\n<<<<<<< HEAD\n- [PM] a\n=======\n- [PM] b\n>>>>>>> other\n");
    has(&rig.run(&["board"]).ends(0, &["merge conflict at line 2"]).out, &["Top"]);
    rig.run(&["board", "add", "x"]).ends(1, &["merge conflict", "resolve it"]);
    rig.run(&["topic", "decide", "1", "Left", "--reason", "r"]).ends(1, &["merge conflict"]);
    lacks(&rig.read("DISCUSSIONS.md"), &["Left"]);
    std::fs::remove_file(rig.path("WHITEBOARD.md")).unwrap();
    rig.run(&["board", "add", "x"]).ends(1, &["missing or empty"]);
    rig.up();
    assert_eq!(rig.read("WHITEBOARD.md"), good);
}

#[test]
fn a_slip_that_hides_the_entries_does_not_retire_them() {
    let rig = decided();
    rig.up();
    rig.poke("pm");
    let good = rig.read("WHITEBOARD.md");
    for (slip, why) in [("## Bord", "no `## Board` heading"), ("## Board\n```", "has taken in entries")] {
        rig.write("WHITEBOARD.md", &good.replace("## Board\n", &format!("{slip}\n")));
        for command in [&["board", "add", "x"][..], &["check"], &["up", "--dry-run"], &["up", "-d"]] {
            lacks(
                &rig.run(command).ends(1, &["WHITEBOARD.md:", why, "delete their lines"]).err,
                &["counts as retired"],
            );
        }
        has(&rig.status().needs_user[0], &[why]);
        lacks(&rig.poke("pm").new, &["No longer in force"]);
    }
    rig.write("WHITEBOARD.md", &good);
    assert_eq!((rig.ok(&["board"]), rig.status().needs), ("1  [Decision]  Top (Topic 1)\n".into(), vec![]));
    rig.write("WHITEBOARD.md", "# Only notes now\n");
    rig.hears("pm", "No longer in force");
}
