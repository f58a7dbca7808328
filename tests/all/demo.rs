//! `demo` and `check --live`. Each runs its own scripted model, so the rig's must hear nothing.

use crate::rig::{Site, signal, *};

#[test]
fn the_demo_plays_its_whole_story_in_both_languages() {
    let words = [
        ("en", "[Decision] The badge goes in the bottom right", "| Stalls | "),
        ("ja", "[決定] バッジは右下", "| 停滞 | "),
    ];
    for (language, decision, stalls) in words {
        let rig = Rig::new("");
        rig.executable("ssh", "touch \"$0.ran\"; exit 1");
        let mut demo = rig.teamctl(&["demo", "--dir", "show", "--language", language]);
        demo.env("PATH", format!("{}:{}", rig.home.display(), std::env::var("PATH").unwrap()));
        let events = Run::of(demo, "").ends(0, &["show"]).out;
        assert!(!rig.home.join("ssh.ran").exists(), "the demo has used the user's SSH key");
        has(
            &events,
            &[
                "revised topic 1",
                "had its context compacted",
                "was refused a write to src/",
                "qa: has made no progress",
                "proposed lesson 2",
                "verify is red for task 1",
                "+export function Badge",
                "verify is green for task 1",
                "approved ask 1",
                "; stray;",
                "undoes 4",
            ],
        );
        has(&rig.read("show/WHITEBOARD.md"), &[decision]);
        has(&rig.read("show/src/Badge.tsx"), &["bottom-1"]);
        has(&rig.read("show/src/Sidebar.tsx"), &["className=\"flex"]);
        assert!(rig.path("show/tests/Badge.test.tsx").exists() && !rig.path("show/src/Badge.testid.ts").exists());
        let archive = rig.path("show/team-runs").read_dir().unwrap().next().unwrap().unwrap().path();
        has(&std::fs::read_to_string(archive.join("retro.md")).unwrap(), &[stalls, "### QA"]);
        assert!(rig.model.requests().is_empty() && !rig.home.join(".claude/projects").exists());
        rig.run(&["demo", "--dir", "show"]).ends(1, &["not empty"]);
    }
}

#[test]
fn on_a_terminal_the_demo_says_what_is_scripted_and_can_be_left() {
    let rig = Rig::new("");
    let tty = rig.terminal(&["demo", "--dir", "show"], Size::default());
    // The story goes on while the other agents start, so any of its captions may be the first to be seen.
    let is_caption = |line: &str| line.contains("DEMO · scripted model") && line.trim_end().ends_with('.');
    tty.until(|screen| screen.contains("Designer") && screen.lines().any(is_caption));
    tty.press("q");
    assert_eq!(tty.exit(), Some(0));
    has(&tty.terminal.text(), &["left early"]);
}

#[test]
fn check_live_proves_each_mechanism() {
    let rig = Rig::new(SOLO);
    has(
        &rig.ok(&["check", "--live"]),
        &["ok  hooks", "ok  inbox", "ok  tools", "ok  status reports", "ok  status line"],
    );
    assert!(rig.model.requests().is_empty() && !rig.path("WHITEBOARD.md").exists());
}

#[test]
fn in_a_browser_the_demo_says_what_is_scripted_and_leaves_nothing_running() {
    let rig = Rig::new("");
    let mut site = Site::of(rig.teamctl(&["demo", "--web", "--dir", "show"]));
    // The story goes on while Chromium starts, so any of its captions may be the first to be seen.
    let page = site.browser().shows("scripted model");
    has(&page, &["Designer", "Show a badge"]);
    let caption = page.lines().find_map(|line| line.strip_prefix("DEMO · scripted model"));
    assert!(caption.is_some_and(|caption| caption.ends_with('.')), "{page}");
    signal(site.process.id(), rustix::process::Signal::INT);
    assert!(site.process.wait().unwrap().success());
    rig.sh("! pgrep -f \"$PWD/sho[w]\"");
}
