//! What the guard needs to know of the files and the repository to judge a call. The guard itself reads nothing.

use super::{coverage::Coverage, git};
use crate::model::{AgentName, GitAction, GitCommand, GitHarm, Target, ToolCall};
use parking_lot::Mutex;
use std::{collections::HashMap, path::Path};

/// Who has set out to make what, since the team came up.
#[derive(Default)]
pub struct Committers {
    /// By the commit that the new one goes on top of.
    commits: Mutex<HashMap<Option<String>, AgentName>>,
    branches: Mutex<HashMap<String, AgentName>>,
}

impl Coverage {
    /// Fills in what its targets are, and what its git commands turn out to do.
    pub fn complete(&self, call: &mut ToolCall, agent: &AgentName, committers: &Committers) {
        for target in call.writes.iter_mut().filter(|target| target.path.starts_with(&self.root)) {
            // What does not exist yet may be going to be a folder.
            let may_be_folder = target.is_folder || (!call.editor && !target.path.exists());
            target.is_ignored = self.ignores(&target.path, may_be_folder);
            if target.is_folder {
                target.holds = self.files_in(&target.path);
            }
        }

        let mut has_committed = false;
        for GitCommand { action, folder, is_elsewhere, .. } in &mut call.git {
            *is_elsewhere = folder.as_ref().is_some_and(|folder| !self.is_shared_repository(folder));
            if *is_elsewhere {
                continue;
            }
            if let GitAction::Stages(targets) = action {
                targets
                    .iter_mut()
                    .filter(|target| target.is_folder)
                    .for_each(|target| target.holds = self.files_in(&target.path));
            }
            let Some(top) = git::top(folder.as_deref().unwrap_or(&self.root)) else { continue };
            match *action {
                GitAction::Commits { takes_index } => {
                    has_committed = true;
                    committers.commits.lock().insert(git::commit(top, "HEAD"), agent.clone());
                    let staged = if takes_index { git::staged(top) } else { Vec::new() };
                    *action = GitAction::Stages(
                        staged.into_iter().map(|path| Target { path, ..Target::default() }).collect(),
                    );
                }
                GitAction::Amends
                    if !has_committed && committers.commits.lock().get(&git::commit(top, "HEAD^")) != Some(agent) =>
                {
                    *action = GitAction::Refused(GitHarm::AmendsOthers);
                }
                GitAction::Branch { ref name, is_new } => match git::commit(top, &format!("refs/heads/{name}")) {
                    None if is_new => drop(committers.branches.lock().insert(name.clone(), agent.clone())),
                    Some(_) if committers.branches.lock().get(name) != Some(agent) => {
                        *action = GitAction::Refused(GitHarm::OthersBranch)
                    }
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// Whether git, run in this folder, works on files that the team shares.
    fn is_shared_repository(&self, folder: &Path) -> bool {
        let top = git::top(folder);
        let has_the_project = top.is_some_and(|top| self.root.starts_with(top));
        match folder.starts_with(&self.root) {
            // One that is not there yet is about to be cloned.
            true if self.ignores(folder, true) => has_the_project && folder.exists(),
            true => true,
            false => has_the_project,
        }
    }
}
