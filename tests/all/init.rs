//! `init` and `schema`.

use crate::rig::*;

fn init(files: &[(&str, &str)], arguments: &[&str]) -> Rig {
    let rig = Rig::new("");
    files.iter().for_each(|(name, text)| rig.write(name, text));
    rig.ok(&[&["init"], arguments].concat());
    files.iter().for_each(|(name, text)| assert_eq!(rig.read(name), *text));
    rig
}

#[test]
fn every_preset_is_valid_in_both_languages() {
    for (preset, roles) in [("web", 5), ("trio", 3), ("review", 4)] {
        for (language, rules) in [("en", "## Board rules"), ("ja", "## 掲示板のルール")] {
            let rig = init(&[], &["--preset", preset, "--language", language]);
            let agents = rig.status().agents;
            assert_eq!(agents.len(), roles);
            for agent in agents {
                let role = rig.read(&format!("roles/{}.md", agent.name));
                assert!(role.len() > 100 && role.is_ascii() == (language == "en"));
                has(&rig.ok(&["prompt", agent.name.as_str()]), &[role.trim(), rules]);
            }
            assert_eq!(rig.read("team.toml").contains("\nwrites"), preset != "review");
            rig.run(&["init"]).ends(1, &["already has a team.toml"]);
        }
    }
}

#[test]
fn a_fresh_team_edits_colocated_tests_and_runs_them_without_a_prompt() {
    let package = r#"{"scripts": {"test": "echo all green"}}"#;
    let files = [("package.json", package), ("src/a.test.tsx", ""), ("e2e/a.ts", ""), ("node_modules/x/test/a.js", "")];
    let rig = init(&files, &["--preset", "trio"]);
    has(&rig.read("team.toml"), &[r#"writes = ["**", "!**/*.test.*", "!e2e/**"]"#, r#"allow = ["Bash(npm test *)"]"#]);
    rig.up();
    let write = |path: &str| Step::write(&rig.path(path), "x");
    let [allowed, refused, run] = rig.act("qa", [write("src/b.test.tsx"), write("src/b.tsx"), Step::bash("npm test")]);
    has(&allowed.new, &["File created"]);
    has(&refused.new, &["belongs to Dev"]);
    has(&run.new, &["all green"]);
    let [allowed, refused] = rig.act("dev", [write("src/b.tsx"), write("src/c.test.tsx")]);
    has(&allowed.new, &["File created"]);
    has(&refused.new, &["belongs to QA"]);
}

#[test]
fn other_projects_roles_and_templates_are_left_alone() {
    let files = [
        ("roles/nginx/tasks/main.yml", "x"),
        ("templates/prompt.md", "{% block %}"),
        ("manage.py", ""),
        ("shop/tests.py", ""),
    ];
    let rig = init(&files, &[]);
    assert_eq!(rig.path("roles").read_dir().unwrap().count(), 1);
    has(
        &rig.read("team.toml"),
        &["prompt_file = \"team-roles/qa.md\"", "writes = [\"**/tests.py\"]", "python manage.py test"],
    );
    has(&rig.ok(&["prompt", "qa"]), &["You write and run the tests"]);
    has(
        &init(&[("go.mod", ""), ("roles/qa.md", "Mine.")], &[]).ok(&["prompt", "qa"]),
        &["Mine.", "files named `*_test.go`"],
    );
}

#[test]
fn the_schema_needs_no_project_and_describes_the_keys() {
    let schema: serde_json::Value = serde_json::from_str(&Rig::new("").ok(&["schema"])).unwrap();
    assert_eq!(schema["properties"]["team"]["properties"]["language"]["enum"], json!(["en", "ja"]));
    assert_eq!(schema["properties"]["roles"]["additionalProperties"]["properties"]["writes"]["type"], "array");
}
