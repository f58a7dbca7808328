//! What an agent knows after its context has been lost.

use crate::rig::*;

#[test]
fn the_role_the_current_board_and_the_latest_messages_survive_compaction_and_clear() {
    let rig = Rig::started(&format!("[team]\nconstraints = [\"Old rule\"]\n{SOLO}"));
    rig.ok(&["send", "pm", "Remember the badge", "--wait"]);
    rig.poke("pm");
    rig.write("WHITEBOARD.md", &rig.read("WHITEBOARD.md").replace("Old rule", "New rule"));
    rig.poke("pm");
    rig.until_idle("pm");
    let compacted = rig.compact("pm");
    rig.command_typed("pm", "/clear");
    rig.until_agent("pm", |pm| pm.session_id.as_ref() != Some(&compacted.conversation));
    for request in [compacted, rig.poke("pm")] {
        has(&request.system, &["Lead with care."]);
        has(&request.new, &["[PM] New rule", "Remember the badge"]);
        lacks(&request.heard, &["Old rule"]);
    }
}

#[test]
fn a_board_too_large_for_a_hook_gives_what_matters_most_and_says_where_the_rest_is() {
    let rig = Rig::new(&format!("[team]\nconstraints = [\"The constraint\"]\n{SOLO}"));
    let facts: String = (0..4000).map(|n| format!("- [PM] 事実{n} {}\n", "詳".repeat(20))).collect();
    rig.write(
        "WHITEBOARD.md",
        &format!("## Board\n- [PM] The constraint\n- [Decision] The decision (Topic 1)\n{facts}"),
    );
    assert!(rig.read("WHITEBOARD.md").len() > 300_000);
    rig.up();
    let new = &rig.poke("pm").new;
    has(new, &["The constraint", "The decision", "事実3999 ", "left out. All entries are in WHITEBOARD.md"]);
    lacks(new, &["事実0 "]);
}

#[test]
fn rebrief_sends_a_briefing_and_can_interrupt_or_start_afresh() {
    let rig = Rig::started(&format!("[team]\nlanguage = \"ja\"\nconstraints = [\"制約その1\"]\n{SOLO}"));
    let first = rig.poke("pm");
    rig.until_idle("pm");
    rig.ok(&["rebrief", "all", "--note", "note one"]);
    let again = rig.hears("pm", "note one");
    has(&again.new, &["ブリーフィング。", "制約その1"]);
    once(&again.new, "note one");
    rig.until_idle("pm");

    let _never_opened = rig.busy("pm", Step::say("Never sent."));
    rig.ok(&["rebrief", "pm", "--interrupt", "--note", "note two"]);
    let interrupted = rig.hears("pm", "note two");
    has(&interrupted.new, &["Request interrupted", "制約その1"]);
    assert_eq!(interrupted.conversation, first.conversation);

    rig.ok(&["rebrief", "pm", "--fresh", "--note", "note three"]);
    let fresh = rig.hears("pm", "note three");
    assert_ne!(fresh.conversation, first.conversation);
    assert_eq!(fresh.heard, fresh.new);
    has(&fresh.new, &["制約その1", "note two"]);
}
