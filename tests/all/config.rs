//! team.toml, templates and prompts. No agent is started here.

use crate::rig::*;

fn prompt(rig: &Rig, role: &str) -> String {
    rig.ok(&["prompt", role]).replace(rig.project.root.to_str().unwrap(), "ROOT")
}

#[test]
fn check_and_up_report_every_error_at_once() {
    let rig = Rig::new(
        r#"[team]
lead = "boss"
whiteboard = "../board.md"
templates = "mine"
stall_after = "soon"

[roles.designer]
titel = "Designer"

[roles.fe]
title = "DESIGNER"
depends_on = ["desinger"]
prompt_file = "roles/missing.md"
writes = "src"
env = { API_TOKEN = "hunter2", N = 1 }
"#,
    );
    rig.write("mine/prompt.md", "Hello\n{{nmae}}\n");
    let check = rig.run(&["check"]).ends(1, &[]);
    insta::assert_snapshot!(check.err.replace(rig.project.root.to_str().unwrap(), "ROOT"));
    assert_eq!(rig.run(&["up", "-d"]).ends(1, &[]).err, check.err);
    assert!(!rig.path("DISCUSSIONS.md").exists());
}

#[test]
fn a_syntax_error_inside_env_is_placed_and_not_quoted() {
    let rig = Rig::new("[roles.pm]\nenv = {\n  A = \"a\",\n  TOKEN = \"hunter2,\n}\n");
    lacks(&rig.run(&["check"]).ends(1, &["team.toml:4:"]).err, &["hunter2"]);
}

#[test]
fn a_file_saved_on_windows_or_in_another_letter_case_works_like_a_clean_one() {
    let clean = Rig::new("[team]\nlead = \"fe\"\n[roles.pm]\n[roles.fe]\ndepends_on = [\"pm\"]\n");
    clean.write("roles/fe.md", "One\nTwo {{not a template}}\n");
    let untidy = Rig::new("\u{feff}[Team]\r\nLead = \"ＦＥ\"\r\n[roles.pm]\r\n[roles.fe]\r\ndepends_on = [\"PM\"]");
    untidy.write("roles/fe.md", "\u{feff}One\r\nTwo {{not a template}}");
    assert_eq!(prompt(&untidy, "LEAD"), prompt(&clean, "fe"));
    has(&clean.ok(&["prompt", "fe"]), &["One\nTwo {{not a template}}"]);
}

#[test]
fn the_lead_and_a_teammate_each_get_their_role_the_roster_and_the_rules() {
    let rig = Rig::web();
    insta::assert_snapshot!("lead", prompt(&rig, "lead"));
    insta::assert_snapshot!("teammate", prompt(&rig, "ui/ux"));
    insta::assert_snapshot!("implementer", prompt(&rig, "fe").lines().nth(3).unwrap());
    rig.run(&["prompt", "nobody"]).ends(1, &["pm, designer, uiux, fe, qa"]);
}

#[test]
fn only_the_templates_that_are_found_replace_the_built_in_ones() {
    let rig = Rig::new(&format!("[team]\ntemplates = \"mine\"\n{SOLO}"));
    rig.write("mine/prompt.md", "I am {{title}}. {{role}}");
    rig.write("mine/phrases.toml", "[notice]\nmessage = \"{{txet}}\"");
    rig.run(&["check"]).ends(1, &["mine/phrases.toml:2:1", "not given `txet`"]);
    rig.write("mine/phrases.toml", "[notice]\nmessage = \"Psst: {{text}}\"");
    assert_eq!(rig.ok(&["prompt", "pm"]), "I am PM. Lead with care.\n");
}

#[test]
fn the_project_is_found_from_a_folder_below_it_or_with_a_flag() {
    let rig = Rig::new(SOLO);
    rig.write("src/deep/file", "");
    has(&rig.ok(&["-C", "src/deep", "status"]), &["web: down"]);
    rig.run(&["status", "-C", ".."]).ends(1, &["no team.toml", "teamctl init"]);
    rig.run(&["status", "-C", "typo"]).ends(1, &["not a folder"]);
    rig.run(&["peek", "pm"]).ends(4, &["teamctl up"]);
    rig.run(&["peek"]).ends(2, &[]);
    rig.run(&["up", "Add", "a", "button"]).ends(2, &["goes in \"quotes\""]);
}
