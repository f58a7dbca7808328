//! The team and its database, kept in step. There are two ways to change the team.
//!
//! - Something that is asked for goes through a [`Transaction`], which works on a copy. Its changes, its log entries,
//!   its effects and the files that it wrote all hold if the commit succeeds, and none of them does otherwise.
//! - Something that has happened, such as the end of a process, goes through [`Ledger::observe`]. It is true whether or
//!   not it can be stored, so it holds at once, and every later commit tries to store it.

use super::journal::FileJournal;
use crate::{
    briefing::Renderer,
    claude,
    config::Config,
    error::{Error, Result},
    store::{Store, Survives},
    team::{Stored, Team},
};
use std::sync::Arc;

pub struct Ledger {
    team: Team,
    store: Store,
}

/// Dropping it undoes it.
pub struct Transaction<'a> {
    ledger: &'a mut Ledger,
    team: Team,
    files: FileJournal,
}

impl Ledger {
    pub fn open(store: Store, config: Arc<Config>) -> Result<Self> {
        Ok(Self { team: load(&store, config)?, store })
    }

    pub fn team(&self) -> &Team {
        &self.team
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn observe(&mut self) -> &mut Team {
        &mut self.team
    }

    /// Stores what has been observed. `renderer` words the log.
    pub fn flush(&mut self, renderer: &Renderer) -> Result<()> {
        write(&mut self.store, &mut self.team, renderer, Survives::Crash)
    }

    pub fn begin(&mut self) -> Transaction<'_> {
        Transaction { team: self.team.clone(), files: FileJournal::default(), ledger: self }
    }

    /// Forgets all that is not stored, as the end of the process would.
    #[cfg(test)]
    pub fn reload(&mut self) {
        self.team = load(&self.store, self.team.config().clone()).unwrap();
    }
}

impl Transaction<'_> {
    pub fn team(&mut self) -> &mut Team {
        &mut self.team
    }

    pub fn team_and_files(&mut self) -> (&mut Team, &mut FileJournal) {
        (&mut self.team, &mut self.files)
    }

    pub fn commit(mut self, renderer: &Renderer) -> Result<()> {
        let written = write(&mut self.ledger.store, &mut self.team, renderer, Survives::PowerCut);
        // On a full disk it must still be possible to stop an agent, which leaves nothing to store.
        if written.is_err() && self.has_anything_to_store() {
            return written;
        }
        self.ledger.team = self.team;
        self.files.keep();
        Ok(())
    }

    /// Whether it has added to what the ledger had yet to store.
    fn has_anything_to_store(&mut self) -> bool {
        let before = &mut self.ledger.team;
        self.team.unstored().ok() != before.unstored().ok() || !self.team.unstored_log().eq(before.unstored_log())
    }
}

fn load(store: &Store, config: Arc<Config>) -> Result<Team> {
    let mut team = Team::new(config, claude::inbox::LIMITS);
    team.load(&store.records()?).map_err(|error| store.damaged(error))?;
    Ok(team)
}

fn write(store: &mut Store, team: &mut Team, renderer: &Renderer, survives: Survives) -> Result<()> {
    let records = team.unstored().map_err(|error| Error::new(format!("cannot store the team's state: {error}"), ""))?;
    let log: Vec<_> =
        team.unstored_log().map(|entry| entry.worded(renderer.language(), |body| renderer.say(body))).collect();
    store.commit(&records, &log, survives)?;
    team.mark_stored();
    Ok(())
}
