mod survey;

use super::output::note;
use crate::{
    briefing::Preset,
    claude::Rule,
    engine::{load_setup, untrusted},
    error::{Error, Result},
    files,
    model::{Language, TEAM_FILE},
    project::Project,
    text,
};
use std::path::Path;
use survey::Survey;
use toml_edit::{Array, DocumentMut, Item, value};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teamctl init\n  teamctl init --preset trio --language ja")]
pub struct Init {
    /// Which team to start from
    #[arg(long, value_name = "P", default_value = "web", ignore_case = true)]
    preset: Preset,
    /// Of the boards, prompts and briefings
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
        let grants = untrusted(&project, &load_setup(&project.root)?.config);
        project.trust(grants.iter().map(|grant| grant.content.as_str()))?;
        note("Next: teamctl up \"your goal\"");
        Ok(())
    }
}

/// Writes the preset, fitted to the project. Returns what there is to tell the user.
pub fn write(root: &Path, preset: Preset, language: Language) -> Result<Vec<String>> {
    let exists = |name: &str| root.join(name).symlink_metadata().is_ok();
    if exists(TEAM_FILE) {
        return Err(Error::new(
            format!("{} already has a {TEAM_FILE}", root.display()),
            "edit it, or move it aside to start again",
        ));
    }
    let survey = Survey::of(root);
    let broken = |_| Error::new(format!("the {preset} preset is broken"), "please report this");
    let mut team: DocumentMut = preset.team(language).parse().map_err(broken)?;
    let mut said = Vec::new();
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
        if !survey.commands.is_empty() {
            role["allow"] =
                value(survey.commands.iter().map(|command| Rule::for_command(command).0).collect::<Array>());
        }
        writers = true;
    }
    if writers && !survey.commands.is_empty() {
        team["team"]["verify"] = value(
            survey
                .commands
                .iter()
                .map(|command| if command == "go test" { "go test ./..." } else { command })
                .collect::<Array>(),
        );
    }
    let text = team.to_string().replace("roles/<key>.md", &format!("{}/<key>.md", survey.roles_folder));
    files::write(&root.join(TEAM_FILE), &text.replace("# budget_usd", "budget_usd"))?;
    said.push(format!("Wrote {TEAM_FILE}. The team pauses when a run has cost its budget_usd"));
    if writers {
        said.push(format!("QA may edit {}", text::join(&survey.tests)));
        said.push(match &survey.commands[..] {
            [] => format!(
                "No test command was found. To run yours without a prompt, add a line like allow = [{:?}]",
                Rule::for_command("make test").0
            ),
            commands => format!("Allowed without a prompt: {}", text::join(commands)),
        });
    }
    Ok(said)
}
