mod survey;
mod toolchains;

use super::{output, output::note};
use crate::{
    briefing::Preset,
    claude::Rule,
    engine::{load_setup, untrusted},
    error::{Error, Result},
    files,
    model::{Language, TEAM_FILE},
    project::Project,
    text, worktree,
};
use std::{collections::BTreeSet, path::Path};
use survey::Survey;
use toml_edit::{Array, DocumentMut, Item, value};
use toolchains::Commands;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teamctl init\n  teamctl init --preset trio --language ja")]
pub struct Init {
    /// Which team to start from; by default `trio` for a project with no UI, and otherwise `web`
    #[arg(long, value_name = "P", ignore_case = true)]
    preset: Option<Preset>,
    /// Of the boards, prompts, briefings and web view
    #[arg(long, value_name = "L", default_value = "en", ignore_case = true)]
    language: Language,
}

impl Init {
    pub fn run(self, folder: &Path) -> Result<()> {
        let root = folder.canonicalize().map_err(|error| Error::io("open", folder, error))?;
        if let Some(outer) = Project::find(&root).ok().filter(|outer| outer.root != root) {
            note(&format!(
                "note: {} has a team too. From this folder down, commands will use the new one.",
                outer.root.display()
            ));
        }
        write(&root, self.preset, self.language)?.iter().for_each(|line| note(line));
        // The user asked for this file, so what it allows needs no confirming.
        let project = Project::find(&root)?;
        let config = load_setup(&project.root)?.config;
        output::remarks(&super::check::missing_programs(&config));
        let grants = untrusted(&project, &config);
        project.trust(grants.iter().map(|grant| grant.content.as_str()))?;
        note("Next: teamctl up \"your goal\"");
        Ok(())
    }
}

/// Writes the preset, fitted to the project. Returns what there is to tell the user.
pub fn write(root: &Path, preset: Option<Preset>, language: Language) -> Result<Vec<String>> {
    let exists = |name: &str| root.join(name).symlink_metadata().is_ok();
    if exists(TEAM_FILE) {
        return Err(Error::new(
            format!("{} already has a {TEAM_FILE}", root.display()),
            "edit it, or move it aside to start again",
        ));
    }
    let survey = Survey::of(root)?;
    let has_no_ui = preset.is_none() && survey.has_ui == Some(false);
    let preset = preset.unwrap_or(if has_no_ui { Preset::Trio } else { Preset::Web });
    let Commands { tests: test_commands, builds_and_lints, verify, setup, .. } = &survey.commands;
    let rules = |commands: &[String]| list(commands.iter().map(|command| Rule::for_command(command).0));
    let broken = |_| Error::new(format!("the {preset} preset is broken"), "please report this");
    let mut team: DocumentMut = preset.team(language).parse().map_err(broken)?;
    let mut said = Vec::from_iter(has_no_ui.then(|| {
        "No UI was found, so this is the trio preset: Lead, Dev and QA. `--preset web` has designers too".into()
    }));
    let mut writers = false;
    for (key, role) in team.get_mut("roles").and_then(Item::as_table_mut).into_iter().flat_map(|roles| roles.iter_mut())
    {
        let file = format!("{}/{}.md", survey.roles_folder, key.get());
        if exists(&file) {
            said.push(format!("Kept {file}, which is there already"));
        } else {
            files::write(&root.join(&file), preset.role(language, key.get()))?;
            said.push(format!("Wrote {file}"));
        }
        if survey.roles_folder != "roles" {
            role["prompt_file"] = value(file);
        }
        if let Some(tools) = role.get_mut("tools").and_then(Item::as_array_mut).filter(|_| survey.has_skills) {
            tools.push("Skill");
        }
        // In a preset, the implementer's scope begins with `**`. Any other scope is the tester's.
        let Some(writes) = role.get("writes").and_then(Item::as_array) else { continue };
        let implements = writes.get(0).and_then(|first| first.as_str()) == Some("**");
        let tests = survey.tests.iter().map(|pattern| if implements { format!("!{pattern}") } else { pattern.clone() });
        role["writes"] = value(implements.then(|| "**".to_owned()).into_iter().chain(tests).collect::<Array>());
        if !builds_and_lints.is_empty() {
            role["allow"] = rules(builds_and_lints);
        }
        writers = true;
    }
    if writers && !verify.is_empty() {
        team["team"]["verify"] = list(verify.iter().cloned());
    }
    let copy = if preset == Preset::Squad { environment_files(root) } else { Vec::new() };
    if preset == Preset::Squad {
        team["team"]["copy"] = list(copy.iter().cloned());
        team["team"]["setup"] = list(setup.iter().cloned());
    }
    if !test_commands.is_empty() {
        team["defaults"]["allow"] = rules(test_commands);
    }
    let text = team.to_string().replace("roles/<key>.md", &format!("{}/<key>.md", survey.roles_folder));
    files::write(&root.join(TEAM_FILE), &text.replace("# budget_usd", "budget_usd"))?;
    said.push(format!("Wrote {TEAM_FILE}. The team pauses when a run has cost its budget_usd"));
    if writers {
        said.push(format!("QA may edit {}", text::join(&survey.tests)));
    }
    said.push(match &test_commands[..] {
        [] => format!(
            "No test command was found. To run yours without a prompt, add a line like allow = [{:?}]",
            Rule::for_command("make test").0
        ),
        commands => format!("Every role may run, without a prompt: {}", text::join(commands)),
    });
    if writers {
        said.extend(
            (!builds_and_lints.is_empty())
                .then(|| format!("Those that edit may also run: {}", text::join(builds_and_lints))),
        );
        said.push(match &verify[..] {
            [] => "Nothing will be checked until you add a line like verify = [\"make test\"] under [team]".into(),
            commands => format!("teamctl will check the work with: {}", commands.join("; ")),
        });
    }
    if preset == Preset::Squad {
        said.extend((!copy.is_empty()).then(|| format!("Each worktree gets a copy of: {}", text::join(&copy))));
        said.extend((!setup.is_empty()).then(|| format!("Each worktree is set up with: {}", setup.join("; "))));
        said.extend(worktree::require_usable(root).err().map(|error| format!("note: {}; {}", error.cause, error.hint)));
    }
    Ok(said)
}

/// The names of the `.env` files in the root and just below it, but for examples and those for production.
fn environment_files(root: &Path) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .max_depth(Some(3))
        .filter_entry(|entry| !["node_modules", ".git"].iter().any(|name| entry.file_name() == *name))
        .build();
    let names = walk
        .flatten()
        .filter(|entry| entry.path().is_file())
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_wanted = |name: &String| {
        (name == ".env" || name.starts_with(".env."))
            && !["example", "sample", "template", "prod"].iter().any(|word| name.contains(word))
    };
    Vec::from_iter(BTreeSet::from_iter(names.filter(is_wanted)))
}

/// A long list has a line for each item.
fn list(items: impl Iterator<Item = String>) -> Item {
    let mut list: Array = items.collect();
    if list.to_string().len() > 90 {
        list.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
    value(list)
}
