//! What the user has agreed to let this project's team.toml do. Only digests are kept, since a grant can hold a secret.

use super::{Project, digest};
use crate::{error::Result, files};
use std::{collections::BTreeSet, fs};

pub struct Trusted<'a> {
    project: &'a Project,
    digests: BTreeSet<String>,
}

impl Trusted<'_> {
    pub fn contains(&self, grant: &str) -> bool {
        self.digests.contains(&self.project.grant_digest(grant))
    }
}

impl Project {
    pub fn trusted(&self) -> Trusted<'_> {
        let digests =
            fs::read_to_string(self.state.join("trusted")).unwrap_or_default().lines().map(String::from).collect();
        Trusted { project: self, digests }
    }

    pub fn trust<'a>(&self, grants: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let new: Vec<_> = grants.into_iter().map(|grant| self.grant_digest(grant)).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.prepare()?;
        let all = self.trusted().digests.into_iter().chain(new);
        files::write(&self.state.join("trusted"), &all.map(|digest| digest + "\n").collect::<String>())
    }

    fn grant_digest(&self, grant: &str) -> String {
        digest(format!("{}{grant}", self.id).as_bytes())
    }
}
