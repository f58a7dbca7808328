//! The reference pages are made from the code. After a change, run `UPDATE_DOCS=1 cargo test --test all docs`.

use crate::rig::*;
use clap::CommandFactory;
use std::{fs, path::Path};
use teamctl::config::keys::{self, ConnectionTable, RoleTable, Table, TeamTable};

/// Checks the text between the page's `<!-- name -->` and `<!-- /name -->`.
fn keep_in_step(page: &str, parts: &[(&str, String)]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let old = fs::read_to_string(&path).unwrap();
    let new = parts.iter().fold(old.clone(), |text, (name, generated)| {
        let (begin, end) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
        format!(
            "{}{begin}\n\n{generated}\n{end}{}",
            text.split_once(&begin).unwrap().0,
            text.split_once(&end).unwrap().1
        )
    });
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &new).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == new,
        "docs/{page} is out of date: UPDATE_DOCS=1 cargo test --test all docs"
    );
}

fn help(command: &clap::Command, path: &[&str]) -> String {
    let listed = command.get_subcommands().filter(|verb| !verb.is_hide_set() && verb.get_name() != "help");
    let pages = listed.map(|verb| {
        let path = [path, &[verb.get_name()]].concat();
        let mut asked = std::process::Command::new(TEAMCTL);
        asked.args(&path).arg("-h").env_clear().env("COLUMNS", "100");
        let text = Run::of(asked, "").ends(0, &[]).out;
        let lines: Vec<_> = text
            .lines()
            .filter(|line| !line.contains("-C <DIR>") && !line.contains("-h, --help"))
            .map(str::trim_end)
            .collect();
        let text = (lines.join("\n") + "\n")
            .replace("\nOptions:\n\n", "\n")
            .trim_end_matches("\nOptions:\n")
            .trim_end()
            .to_owned();
        format!("{} {}\n\n```text\n{text}\n```\n\n{}", "#".repeat(path.len() + 1), path.join(" "), help(verb, &path))
    });
    pages.collect()
}

#[test]
fn the_command_reference_is_what_help_prints() {
    let mut command = teamctl::cli::Cli::command();
    command.build();
    keep_in_step("cli.md", &[("commands", help(&command, &[]).trim_end().to_owned() + "\n")]);
}

#[test]
fn the_team_toml_reference_has_every_key_and_its_example_is_valid() {
    let table = |keys: &[keys::Key]| {
        let row =
            |key: &keys::Key| format!("| `{}` | {} | {} | {} |\n", key.name, key.kind.describe(), key.unset, key.about);
        "| Key | Value | Default | Meaning |\n|---|---|---|---|\n".to_owned()
            + &keys.iter().map(row).collect::<String>()
    };
    keep_in_step(
        "team-toml.md",
        &[
            ("team", table(&TeamTable::keys())),
            ("role", table(&RoleTable::keys())),
            ("connection", table(&ConnectionTable::keys())),
        ],
    );
    let example =
        include_str!("../../docs/team-toml.md").split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    has(&Rig::new(example).ok(&["check"]), &["3 roles"]);
}

#[test]
fn bash_completes_verbs_and_flags() {
    let rig = Rig::new("");
    let script = rig.ok(&["completions", "bash"]);
    for (line, expected) in [("teamctl reb", "rebrief"), ("teamctl rebrief --fr", "--fresh")] {
        let mut bash = rig.command("bash");
        bash.arg("-s");
        let complete = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _teamctl teamctl \"${COMP_WORDS[COMP_CWORD]}\" \"\"; echo $COMPREPLY";
        assert_eq!(Run::of(bash, &format!("{script}\nCOMP_WORDS=({line}); {complete}")).out.trim(), expected);
    }
}
