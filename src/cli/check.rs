use super::output;
use crate::{
    claude::{PermissionMode, Rule, UserSettings},
    config::{Config, Role, Setup},
    engine::load_setup,
    error::{Error, Result},
    guard,
    project::Project,
    text,
};
use std::{collections::BTreeSet, path::PathBuf};

#[derive(clap::Args)]
pub struct Check {
    /// Also rehearse with your Claude Code against a scripted model: no account, no cost
    #[arg(long)]
    live: bool,
}

impl Check {
    pub fn run(self, project: &Project) -> Result<()> {
        let Setup { config, notes, .. } = load_setup(&project.root)?;
        output::data(&format!("team.toml: {}, led by {}", text::count(config.roles.len(), "role"), config.lead));
        let (mut errors, board_notes) = crate::engine::audit_boards(project, &config);
        output::remarks(&[notes, board_notes, dropped_rules(&config), missing_programs(&config)].concat());
        let claude = crate::link::up::usable_claude(&config);
        match &claude {
            Ok((path, version)) => output::data(&format!("Claude Code {version}: {}", path.display())),
            Err(error) => errors.push(error.clone()),
        }
        let closed = UserSettings::read(&project.root, &Default::default()).inbox_closed_by();
        errors.extend(closed.map(|setting| {
            Error::new("Claude Code's inbox is closed, so no message could wake an agent", format!("remove {setting}"))
        }));
        Error::all(errors)?;
        if self.live {
            crate::rehearsal::prove(claude?.0, |what| output::data(&format!("ok  {what}")))?;
        }
        Ok(())
    }
}

/// A note for each command in `verify` whose program is not there, and for each such program in `allow`.
pub fn missing_programs(config: &Config) -> Vec<String> {
    let own_path = config.verify.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.into());
    let path = own_path.or(std::env::var_os("PATH"));
    let is_found = |(folder, program): &(PathBuf, String)| which::which_in(program, path.as_ref(), folder).is_ok();
    let mut notes = Vec::new();
    let mut seen = BTreeSet::new();
    for command in &config.verify.commands {
        for place in guard::programs(command, &config.root) {
            let is_new = seen.insert(place.1.clone());
            if is_new && !is_found(&place) {
                notes.push(format!(
                    "`{}` cannot be found, so the check `{command}` will fail; install it, or edit `verify`",
                    place.1
                ));
            }
        }
    }
    // A path in a rule may be meant for any folder, so it is judged only in a project that has just the one.
    let has_packages = config.verify.commands.iter().any(|command| command.starts_with("cd "));
    let patterns = config.roles.iter().flat_map(|role| &role.profile.allow).filter_map(Rule::commands);
    for place in patterns.flat_map(|pattern| guard::programs(&pattern.0, &config.root)) {
        let may_be_elsewhere = has_packages && place.1.contains('/');
        if !may_be_elsewhere && !is_found(&place) && seen.insert(place.1.clone()) {
            notes.push(format!("`{}` is in `allow`, and cannot be found", place.1));
        }
    }
    notes
}

/// A note for each `allow` rule that will have no effect.
fn dropped_rules(config: &Config) -> Vec<String> {
    let mut notes = Vec::new();
    for Role { name, profile, .. } in &config.roles {
        let by_default = || UserSettings::read(&config.root, &profile.env).defaults_to_auto_mode();
        if profile.permission_mode.map_or_else(by_default, |mode| mode == PermissionMode::Auto) {
            let dropped = profile.allow.iter().filter(|rule| rule.is_dropped_in_auto_mode());
            notes.extend(dropped.map(|rule| {
                format!(
                    "{name}: auto mode drops the rule `{}`; name the exact command, or set permission_mode",
                    text::line(&rule.0)
                )
            }));
        }
    }
    notes
}
