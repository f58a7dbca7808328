//! Judging one agent's tool call.

use super::{CommandPattern, Scope};
use crate::{
    model::{GitAction, GitCommand, GitHarm, Objection, RoleName, Target, ToolCall},
    text,
};
use std::path::{Path, PathBuf};

/// What one agent may change. Paths are relative to `root`.
pub struct Policy<'a> {
    pub root: PathBuf,
    /// Set where the agent works in a worktree.
    pub fence: Option<Fence>,
    pub boards: [&'a Path; 2],
    /// The files and folders that define the team or set up its tools.
    pub team_files: &'a [PathBuf],
    pub archive: &'a Path,
    /// A Markdown file in one of these would be the prompt of a role of its name.
    pub role_folders: &'a [&'a str],
    /// A folder of one of these names is closed, wherever it is.
    pub closed_folders: &'a [&'a str],
    pub scopes: Vec<(&'a RoleName, &'a Scope)>,
    /// The agent's own role. One that has left the team has none.
    pub role: Option<&'a RoleName>,
    /// The lead may commit anyone's files, by name.
    pub is_lead: bool,
    /// The commands that team.toml allows the agent.
    pub allowed: Vec<CommandPattern>,
}

/// Paths are absolute.
pub struct Fence {
    /// The top of the agent's worktree.
    pub own: PathBuf,
    /// No other agent works in it.
    pub is_alone: bool,
    /// The user's checkout, and the folder that has all the worktrees.
    pub others: [PathBuf; 2],
}

impl Fence {
    fn objection(&self, path: &Path) -> Option<Objection> {
        let is_others = !path.starts_with(&self.own) && self.others.iter().any(|other| path.starts_with(other));
        is_others.then(|| Objection::OtherTree { path: path.into(), own: self.own.clone() })
    }
}

impl Policy<'_> {
    /// The first thing in the call that the agent may not do.
    pub fn objection(&self, call: &ToolCall) -> Option<Objection> {
        let to_git = call.git.iter().find_map(|command| self.objection_to_git(command));
        to_git.or_else(|| call.writes.iter().find_map(|target| self.objection_to_write(target)))
    }

    /// Whether the agent may edit the file at this relative path.
    pub fn may_edit(&self, path: &Path) -> bool {
        self.objection_to_write(&Target { path: self.root.join(path), ..Target::default() }).is_none()
    }

    fn objection_to_git(&self, command: &GitCommand) -> Option<Objection> {
        let trespass =
            self.fence.as_ref().zip(command.folder.as_ref()).and_then(|(fence, folder)| fence.objection(folder));
        let is_alone = self.fence.as_ref().is_some_and(|fence| fence.is_alone);
        let refused = |harm| {
            let command = GitCommand { action: GitAction::Refused(harm), ..command.clone() };
            let is_allowed = self.allowed.iter().any(|pattern| pattern.exempts(&command));
            (!is_allowed).then_some(Objection::Git { subcommand: command.subcommand, harm })
        };
        match &command.action {
            _ if trespass.is_some() || command.is_elsewhere => trespass,
            GitAction::Refused(harm @ (GitHarm::SharedStash | GitHarm::OthersBranch)) => {
                self.fence.as_ref().and_then(|_| refused(*harm))
            }
            _ if is_alone => None,
            GitAction::Refused(harm) => refused(*harm),
            GitAction::Stages(targets) if targets.iter().any(|target| self.root.starts_with(&target.path)) => {
                refused(GitHarm::Sweeps)
            }
            GitAction::Stages(targets) if !self.is_lead => {
                let others = targets.iter().find(|target| !self.is_all_own(target))?;
                Some(Objection::StagesOthers {
                    path: others.path.strip_prefix(&self.root).unwrap_or(&others.path).into(),
                })
            }
            GitAction::Stages(_)
            | GitAction::Commits { .. }
            | GitAction::Amends
            | GitAction::Branch { .. }
            | GitAction::Other => None,
        }
    }

    fn is_all_own(&self, target: &Target) -> bool {
        target.path.starts_with(&self.root) && self.objection_to_write(target).is_none()
    }

    fn objection_to_write(&self, target: &Target) -> Option<Objection> {
        let Ok(path) = target.path.strip_prefix(&self.root) else {
            return self.fence.as_ref()?.objection(&target.path);
        };
        // Removing or moving a folder takes what is in it.
        let touches = |place: &Path| is_within(path, place) || (target.is_folder && is_within(place, path));
        if let Some(board) = self.boards.into_iter().find(|board| touches(board)) {
            return Some(Objection::BoardFile { path: path.into(), board: board.into() });
        }
        let is_closed = path.iter().any(|part| self.closed_folders.iter().any(|name| part.eq_ignore_ascii_case(name)));
        let is_in_role_folder = path
            .parent()
            .is_some_and(|folder| self.role_folders.iter().any(|name| folder.as_os_str().eq_ignore_ascii_case(name)));
        let is_role_file = is_in_role_folder && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"));
        if is_closed || is_role_file || touches(self.archive) || self.team_files.iter().any(|file| touches(file)) {
            return Some(Objection::TeamFile { path: path.into() });
        }
        // Builds and tests write where git ignores. A file of secrets is ignored for another reason.
        if target.is_ignored && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env")) {
            return None;
        }
        let held = |file: &PathBuf| self.objection_to_write(&Target { path: file.clone(), ..Target::default() });
        if !target.holds.is_empty() {
            return target.holds.iter().find_map(held);
        }
        let covers = |scope: &Scope| match target.is_folder {
            true => scope.allows_folder(path) != Some(false),
            false => scope.allows(path),
        };
        let owners: Vec<_> =
            self.scopes.iter().filter(|(_, scope)| covers(scope)).map(|(role, _)| (*role).clone()).collect();
        let is_own = self.role.is_some_and(|role| owners.contains(role));
        (!is_own).then(|| Objection::OutOfScope { path: path.into(), owners })
    }
}

/// Whether `path` is `place` or inside it. Names are compared as macOS compares them.
fn is_within(path: &Path, place: &Path) -> bool {
    Path::new(&text::fold_path(&path.to_string_lossy())).starts_with(text::fold_path(&place.to_string_lossy()))
}
