//! The digests of what the user has agreed to let this project's team.toml do.

use super::Project;
use crate::{error::Result, files};
use std::collections::BTreeSet;

impl Project {
    pub fn trusted(&self) -> BTreeSet<String> {
        std::fs::read_to_string(self.state.join("trusted")).unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn trust(&self, digests: &[String]) -> Result<()> {
        if digests.is_empty() {
            return Ok(());
        }
        self.prepare()?;
        let all = self.trusted().into_iter().chain(digests.iter().cloned());
        files::write(&self.state.join("trusted"), &all.map(|digest| digest + "\n").collect::<String>())
    }
}
