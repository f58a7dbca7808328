use super::output;
use crate::{
    claude::{PermissionMode, UserSettings},
    config::{Config, Role, Setup},
    engine::load_setup,
    error::{Error, Result},
    project::Project,
    text,
};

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
        output::remarks(&[notes, board_notes, dropped_rules(&config)].concat());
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
