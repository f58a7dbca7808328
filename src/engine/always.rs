//! Writing the rules of an `approve --always` into team.toml.

use super::{Attempt, BoardEditor};
use crate::{
    config::{self, amend},
    error::Error,
    files,
    files::Stamp,
    model::TEAM_FILE,
};

/// Only the rules are added, so whatever else has been edited there still waits for `up`.
pub fn add_rules(editor: &mut BoardEditor, rules: &[String]) -> Attempt<()> {
    let path = editor.team.config().root.join(TEAM_FILE);
    let stamp = Stamp::of(&path);
    let gone = || Error::new(format!("{} is missing", path.display()), "put it back, or approve without --always");
    let old = files::read(&path, config::FILE_LIMIT)?.ok_or_else(gone)?;
    let new = rules.iter().try_fold(old.clone(), |file, rule| amend::default_rule(&file, rule))?;
    if new != old {
        editor.files.replace(&path, &new, stamp)?;
    }
    Ok(())
}
