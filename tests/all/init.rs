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
    for (preset, roles) in [("web", 5), ("trio", 3), ("squad", 5), ("review", 4)] {
        for (language, rules) in [("en", "## Board rules"), ("ja", "## 掲示板のルール")] {
            let rig = init(&[], &["--preset", preset, "--language", language]);
            let agents = rig.status().agents;
            assert_eq!(agents.len(), roles);
            for agent in agents {
                let role = rig.read(&format!("roles/{}.md", agent.role));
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
    has(
        &rig.read("team.toml"),
        &[r#"writes = ["**", "!**/*.test.*", "!e2e/**"]"#, r#"allow = ["Bash(npm test *)", "Bash(npm run test *)"]"#],
    );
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
fn each_layout_gets_the_commands_that_people_type_and_its_tests_go_to_qa() {
    let scripts =
        r#"{"scripts": {"test": "a", "test:e2e": "b", "test:watch": "c", "lint": "d", "build": "e", "deploy": "f"}}"#;
    let python = ("pyproject.toml", "");
    /// The files; commands that every role may run; `verify`; files that QA may edit.
    type Case<'a> = (&'a [(&'a str, &'a str)], &'a [&'a str], &'a [&'a str], &'a [&'a str]);
    let cases: [Case; 12] = [
        (
            &[python, (".venv/pyvenv.cfg", "")],
            &[".venv/bin/pytest", ".venv/bin/python -m pytest"],
            &[".venv/bin/pytest"],
            &["tests/a.py"],
        ),
        (&[python, ("poetry.lock", "")], &["poetry run pytest"], &["poetry run pytest"], &[]),
        (
            &[("pom.xml", ""), ("mvnw", ""), ("gradlew", ""), ("core/pom.xml", "")],
            &["./mvnw test"],
            &["./mvnw test"],
            &["core/src/test/A.java"],
        ),
        (&[("Makefile", "test:"), ("support/build.gradle", "")], &["gradle test"], &["make test"], &[]),
        (
            &[("A.sln", ""), ("src/A.Tests/A.Tests.csproj", "")],
            &["dotnet test"],
            &["dotnet test"],
            &["src/A.Tests/B.cs"],
        ),
        (
            &[("package.json", scripts)],
            &["npm test", "npm run test", "npm run test:e2e"],
            &["npm test", "npm run lint"],
            &["a.test.js"],
        ),
        (
            &[("package.json", scripts), ("yarn.lock", "")],
            &["yarn test:e2e", "yarn run test"],
            &["yarn test", "yarn lint"],
            &[],
        ),
        (
            &[("pnpm-lock.yaml", ""), ("apps/a/package.json", scripts)],
            &["pnpm test", "pnpm -C apps/a test"],
            &["cd apps/a && pnpm test", "cd apps/a && pnpm lint"],
            &["apps/a/tests/a.ts"],
        ),
        (
            &[
                ("backend/pyproject.toml", ""),
                ("backend/uv.lock", ""),
                ("frontend/package.json", r#"{"scripts": {"test": "a"}}"#),
            ],
            &["uv run pytest", "npm test"],
            &["cd frontend && npm test", "cd backend && uv run pytest"],
            &["backend/tests/a.py", "frontend/src/a.test.ts"],
        ),
        (
            &[("Cargo.toml", ""), ("src/tests.rs", ""), ("Makefile", "test:")],
            &["cargo test", "make test"],
            &["cargo test"],
            &["src/tests.rs"],
        ),
        (&[("go.mod", ""), ("a/testdata/x", "")], &["go test"], &["go test ./..."], &["a/testdata/y", "b/b_test.go"]),
        (
            &[("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", "")],
            &[],
            &["cargo test --workspace"],
            &["crates/a/tests/a.rs"],
        ),
    ];
    for (files, allowed, verify, tests) in cases {
        let rig = init(files, &[]);
        let config = teamctl::engine::load_setup(&rig.project.root).unwrap().config;
        assert_eq!(
            (config.roles.len(), &config.verify.commands[..]),
            (3, &verify.iter().map(|it| it.to_string()).collect::<Vec<_>>()[..])
        );
        has(
            &rig.ok(&["prompt", "lead"]),
            &allowed
                .iter()
                .map(|command| format!("`{command} *`"))
                .collect::<Vec<_>>()
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
        lacks(&rig.read("team.toml"), &["watch", "deploy"]);
        for path in tests {
            assert_eq!(
                ["qa", "dev"].map(|role| config.policy(&role.into()).may_edit(path.as_ref())),
                [true, false],
                "{path}"
            );
        }
    }
}

#[test]
fn init_says_which_preset_it_has_picked_and_check_names_a_missing_program() {
    let rig = Rig::new("");
    rig.write("pyproject.toml", "");
    rig.write(".venv/pyvenv.cfg", "");
    rig.run(&["init"]).ends(0, &["No UI was found, so this is the trio preset"]);
    rig.run(&["check"])
        .ends(0, &["`.venv/bin/pytest` cannot be found, so the check", "`.venv/bin/python` is in `allow`"]);
    assert_eq!(init(&[("package.json", "{}"), ("src/App.vue", "")], &[]).status().agents.len(), 5);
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

#[test]
fn a_package_with_one_test_file_gives_it_to_qa_and_the_lead_is_told_so() {
    let rig = Rig::new("");
    rig.write("package.json", r#"{"scripts": {"test": "ava"}}"#);
    ["index.js", "test.js", "index.test-d.ts"].into_iter().for_each(|name| rig.write(name, ""));
    rig.run(&["init"]).ends(0, &["QA may edit **/*.test-d.*, **/test.js\n"]);
    has(&rig.ok(&["prompt", "lead"]), &["Edits files named `*.test-d.*`, files named `test.js`"]);
}
