//! A message arrives whole and once, whatever the agent is doing.

use crate::rig::{AgentState::*, *};

#[test]
fn odd_texts_reach_an_idle_agent_whole_and_once() {
    let rig = Rig::started(SOLO);
    let long: String = (0..2200).map(|n| format!("第{n:04}行です。確認\n")).collect::<String>() + &"終".repeat(4000);
    assert!(long.len() > 64 << 10);
    Run::of(rig.teamctl(&["send", "pm", "-", "--wait"]), &long).ends(0, &["Received"]);
    for text in ["!touch made", "/clear", "- a bullet", "same text", "same text"] {
        rig.ok(&["send", "PM", text, "--wait"]);
    }
    let heard = &rig.poke("pm").heard;
    for text in [&long, "\n!touch made", "\n/clear", "\n- a bullet"] {
        once(heard, text);
    }
    assert_eq!(heard.matches("same text").count(), 2);
    assert!(!rig.path("made").exists());
}

#[test]
fn a_bad_message_is_refused_with_the_remedy() {
    let rig = Rig::new(PAIR);
    rig.run(&["send", "nobody", "hi"]).ends(1, &["no agent `nobody`", "pm, fe, lead, all, user"]);
    rig.run(&["send", "fe", " \n"]).ends(1, &["empty"]);
    Run::of(rig.teamctl(&["send", "fe", "-"]), &"x".repeat(200_001)).ends(1, &["200000"]);
    rig.run(&["send", "fe", "hi", "--wait"]).ends(4, &["teamctl up"]);
    assert_eq!(rig.agent("fe").queued, 0);
}

#[test]
fn a_busy_agent_has_every_message_in_its_next_request() {
    let rig = Rig::started(SOLO);
    let gate = rig.busy("pm", rig.glance());
    let texts: Vec<_> = (0..12).map(|n| format!("<note {n}>")).collect();
    texts.iter().for_each(|text| drop(rig.ok(&["send", "pm", text])));
    rig.ok(&["send", "pm", "quietly", "--fyi"]);
    assert_eq!(rig.agent("pm").queued, 13);
    gate.open();
    let next = rig.request("pm", |request| request.index == 1);
    texts.iter().for_each(|text| once(&next.new, text));
    once(&next.new, "quietly");
}

#[test]
fn a_burst_of_two_hundred_arrives_in_order() {
    let rig = Rig::started(SOLO);
    (0..200).for_each(|n| drop(rig.ok(&["send", "pm", &format!("<burst {n}>")])));
    let heard = &rig.poke("pm").heard;
    let order: Vec<u32> =
        heard.split("<burst ").skip(1).map(|rest| rest.split_once('>').unwrap().0.parse().unwrap()).collect();
    assert_eq!(order, (0..200).collect::<Vec<_>>());
}

#[test]
fn a_message_waits_behind_a_dialog_spares_a_draft_and_follows_escape() {
    let rig = Rig::started(SOLO);
    let tty = rig.attach("pm");
    rig.model.script("pm", [Step::bash("npm test")]);
    rig.poke("pm");
    tty.shows("Do you want to proceed?");
    rig.until_state("pm", Blocked);
    rig.ok(&["send", "pm", "1\nyes, behind the dialog"]);
    assert_eq!((rig.agent("pm").state, rig.agent("pm").queued), (Blocked, 1));
    tty.insist("\x1b[27u", |screen| !screen.contains("Do you want to proceed?"));
    has(&rig.hears("pm", "behind the dialog").new, &["doesn't want to proceed"]);
    rig.until_idle("pm");

    let _gate = rig.busy("pm", Step::say("Never sent."));
    tty.press("\x1b[27u");
    rig.until_idle("pm");
    rig.ok(&["send", "pm", "after escape", "--wait"]);

    tty.press("half a thought");
    tty.shows("half a thought");
    let last = rig.poke("pm");
    lacks(&last.heard, &["half a thought"]);
    once(&last.heard, "behind the dialog");
    once(&last.heard, "after escape");
    rig.until_idle("pm");
    tty.shows("half a thought");
}

#[test]
fn a_message_for_a_stopped_agent_or_team_comes_at_its_next_start() {
    let rig = Rig::new(PAIR);
    rig.run(&["send", "fe", "before up"]).ends(0, &["next start"]);
    rig.up();
    once(&rig.hears("fe", "before up").heard, "before up");
    rig.until_idle("fe");
    rig.ok(&["stop", "fe"]);
    assert_eq!(rig.agent("fe").state, Stopped);
    rig.ok(&["send", "fe", "while stopped"]);
    rig.ok(&["restart", "fe"]);
    once(&rig.hears("fe", "while stopped").heard, "while stopped");
    assert!(rig.requests("pm").is_empty());
}

#[test]
fn an_fyi_wakes_nobody_and_one_too_long_for_a_hook_still_arrives() {
    let rig = Rig::started(SOLO);
    let long = format!("long {} end", "word ".repeat(4000));
    rig.ok(&["send", "pm", "short fyi", "--fyi"]);
    rig.ok(&["send", "pm", &long, "--fyi"]);
    let first = rig.poke("pm");
    assert_eq!(first.index, 0);
    once(&first.new, "short fyi");
    once(&rig.hears("pm", &long).heard, &long);
}
