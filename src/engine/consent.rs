//! What a team.toml may do only once the user has agreed: its grants, and its use of files that have another purpose.

use super::{
    boards::{self, git},
    stored,
};
use crate::{
    board,
    config::{Config, Grant, ROLE_FOLDERS, keys::TeamTable},
    error::{Error, Exit, Result},
    model::{BoardFile, FileChange, FileList},
    project::Project,
    team::Changes,
};
use std::{collections::BTreeSet, path::Path};

/// What the user has not accepted in this project.
pub fn untrusted(project: &Project, config: &Config) -> Vec<Grant> {
    let trusted = project.trusted();
    let grants = config.grants().into_iter().chain(foreign_outputs(config)).chain(unusual_prompts(config));
    let changes = stored::<Changes>(project);
    let grants = grants.chain(stray_edits(&changes, config));
    grants.filter(|grant| !trusted.contains(&grant.content)).collect()
}

/// A team file that changed while an agent's command was running is not taken for the user's edit.
pub(super) fn stray_edits(changes: &Changes, config: &Config) -> impl Iterator<Item = Grant> {
    changes.strays().filter(|change| change.tree.is_none()).filter_map(|change| {
        let is_own = |file: &&FileChange| config.own_files.iter().any(|own| Path::new(&file.path).starts_with(own));
        let files = Some(FileList::of(change.files.iter().filter(is_own), 0)).filter(|files| !files.is_empty())?;
        let (id, by) = (change.id, change.author());
        let shown = format!("{files} changed while a command of {by} was running; see `teamctl diff --change {id}`");
        Some(Grant { shown, content: format!("change {id} at {}", change.at) })
    })
}

/// Fails if an operation might write into files that the user has not given over to the team.
pub(super) fn require_consent_to_write(project: &Project, config: &Config) -> Result<()> {
    match foreign_outputs(config).into_iter().find(|grant| !project.trusted().contains(&grant.content)) {
        Some(grant) => {
            let error = Error::new(
                format!("team.toml has {}", grant.shown),
                "name another path, or confirm it with `teamctl up`",
            );
            Err(error.exit(Exit::UserNeeded))
        }
        None => Ok(()),
    }
}

/// The paths that team.toml has chosen for the boards and the archive, where something else is there already.
fn foreign_outputs(config: &Config) -> Vec<Grant> {
    let usual = TeamTable::default();
    let is_other_file = |file| {
        boards::read(config, file).ok().flatten().is_some_and(|text| !board::is_board(file, config.file(file), &text))
    };
    let is_other_folder = || {
        let mut content = config.root.join(&config.archive).read_dir().into_iter().flatten().flatten();
        content.any(|entry| {
            !entry.file_name().to_string_lossy().starts_with('.') && !entry.path().join("retro.md").exists()
        })
    };
    let mut grants = Vec::new();
    for (key, file, usual) in [
        ("whiteboard", BoardFile::Whiteboard, &usual.whiteboard),
        ("discussions", BoardFile::Discussions, &usual.discussions),
    ] {
        if config.file(file) != Path::new(usual.get_ref()) && is_other_file(file) {
            grants.push(Grant::of_path(key, config.file(file), "which is not a board, and would be written to"));
        }
    }
    if config.archive != Path::new(usual.archive.get_ref()) && is_other_folder() {
        grants.push(Grant::of_path("archive", &config.archive, "which has other files in it"));
    }
    grants
}

/// A prompt is sent to the model, so a file that may hold secrets is not taken for one unasked.
fn unusual_prompts(config: &Config) -> Vec<Grant> {
    let files = config.roles.iter().filter_map(|role| role.prompt_file.as_deref());
    let grant = |file: &Path| {
        let is_markdown =
            file.extension().is_some_and(|end| end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("markdown"));
        let is_usual =
            config.roles.iter().any(|role| file == Path::new(ROLE_FOLDERS[0]).join(format!("{}.md", role.name)));
        let why = match is_markdown {
            true => (!is_usual && git::ignores(&config.root, file)).then_some("which git ignores")?,
            false => "which is not Markdown",
        };
        Some(Grant::of_path("prompt_file", file, &format!("{why}, and would be sent to the model")))
    };
    BTreeSet::from_iter(files).into_iter().filter_map(grant).collect()
}
