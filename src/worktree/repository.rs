//! The user's repository, and the run's branch in it.

use super::git::{Git, said};
use crate::{
    error::{Error, Result},
    model::{CommitId, Site},
    text,
    tree::git::{prefix, top},
};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// A key that is unlocked signs well within this.
const SIGNING_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Repository {
    /// In the top folder of the user's checkout.
    pub(super) git: Git,
    pub(super) site: Site,
}

/// Fails if no work could land from worktrees of this project's.
pub fn require_usable(root: &Path) -> Result<()> {
    let unusable = |why: &str, hint: &str| Err(Error::new(format!("workspace = \"worktrees\" {why}"), hint));
    let Some(git) = top(root).map(Git::new) else {
        return unusable(
            &format!("needs a git repository, and {} is in none", root.display()),
            "run `git init` and make a commit, or remove that line",
        );
    };
    git.run(&["rev-parse", "--git-dir"])?;
    let Some(head) = git.commit("HEAD") else {
        return unusable(
            "starts from a commit, and this repository has none yet",
            "commit what the team is to start from; `git commit --allow-empty -m Start` will do",
        );
    };
    if ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().any(|name| git.ask(&["var", name]).is_none()) {
        return unusable(
            "makes commits in your name, and git does not know your identity",
            "set it with `git config user.name NAME` and `git config user.email ADDRESS`",
        );
    }
    let uses_lfs =
        git.ask(&["grep", "--quiet", "filter=lfs", "HEAD", "--", ".gitattributes", "*/.gitattributes"]).is_some();
    if uses_lfs && git.ask(&["config", "--get-regexp", r"^filter\.lfs\.(process|smudge)$"]).is_none() {
        return unusable(
            "would give the agents LFS pointers in place of files",
            "install git-lfs, and run `git lfs install`",
        );
    }
    signed(&git, &format!("{head}^{{tree}}"), &head, "A test of signing").map(drop)
}

/// A hook may run what an agent has written, and would do so outside that agent's sandbox.
pub fn require_no_hooks(root: &Path) -> Result<()> {
    let git = Git::new(root);
    let folder = root.join(git.run(&["rev-parse", "--git-path", "hooks"])?);
    let is_hook = |entry: &std::fs::DirEntry| entry.path().extension().is_none_or(|ending| ending != "sample");
    let has_hooks = folder.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| is_hook(&entry)));
    if !has_hooks && git.ask(&["config", "core.hooksPath"]).is_none() {
        return Ok(());
    }
    let cause = format!("the git hooks in {} would run what a role writes outside its sandbox", folder.display());
    Err(Error::new(cause, "turn `sandbox` off, use a shared tree, or run the team in a clone that has no hooks"))
}

/// A signed commit, if the user's commits are.
pub(super) fn signed(git: &Git, tree: &str, parent: &CommitId, message: &str) -> Result<Option<CommitId>> {
    if git.ask(&["config", "--type=bool", "commit.gpgsign"]).as_deref() != Some("true") {
        return Ok(None);
    }
    let git = git.within(SIGNING_PATIENCE).with("SSH_ASKPASS_REQUIRE", "never");
    let why = match git.attempt(&["commit-tree", "-S", tree, "-p", parent.as_str(), "-m", message]) {
        Ok(output) if output.status.success() => {
            return Ok(Some(String::from_utf8_lossy(&output.stdout).trim().into()));
        }
        Ok(output) => text::line(&said(&output)),
        Err(_) => "it waits, as it would for a passphrase".into(),
    };
    let hint = "unlock your key in its agent, or run `git config commit.gpgsign false` here; then run `teamctl up`";
    Err(Error::new(format!("git signs commits here, and cannot without you: {why}"), hint))
}

/// The project's files that differ from HEAD, and so are in no worktree.
pub fn uncommitted(root: &Path) -> Vec<PathBuf> {
    let git = Git::new(root).with("GIT_OPTIONAL_LOCKS", "0");
    let changed = git.paths(&["diff", "-z", "--name-only", "--relative", "HEAD"]).unwrap_or_default();
    let new = git.paths(&["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"]);
    [changed, new.unwrap_or_default()].concat()
}

/// Chooses where a run that starts at HEAD is to be. Nothing is made yet, so a failed `up` leaves nothing.
pub fn new_site(root: &Path, name: &str, trees: PathBuf) -> Result<Site> {
    let git = Git::new(root);
    let base: CommitId = git.run(&["rev-parse", "--verify", "HEAD"])?.as_str().into();
    let prefix = prefix(root).into();
    // A branch cannot also be a folder of branches.
    let separator = if git.commit("refs/heads/teamctl").is_some() { '-' } else { '/' };
    Ok(Site {
        branch: unused_branch(&git, &format!("teamctl{separator}{name}")),
        tip: base.clone(),
        base,
        trees,
        prefix,
    })
}

pub(super) fn unused_branch(git: &Git, wanted: &str) -> String {
    let mut names = (1..).map(|n| if n == 1 { wanted.into() } else { format!("{wanted}-{n}") });
    names.find(|name| git.commit(&format!("refs/heads/{name}")).is_none()).unwrap_or_default()
}

impl Repository {
    /// `git` is in the project's root.
    pub fn new(git: &Git, site: Site) -> Self {
        Self { git: git.at(top(git.folder()).unwrap_or(git.folder())), site }
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.site.branch)
    }

    /// The branch is made if it is not there.
    pub fn tip(&self) -> Result<CommitId> {
        if let Some(tip) = self.git.commit(&self.reference()) {
            return Ok(tip);
        }
        let made = self.git.run(&["update-ref", "-m", "teamctl: start", &self.reference(), self.site.tip.as_str(), ""]);
        self.git.commit(&self.reference()).map_or_else(|| made.map(|_| self.site.tip.clone()), Ok)
    }

    /// It makes nothing, and works after the branch has been merged and deleted.
    pub fn last_tip(&self) -> CommitId {
        self.git.commit(&self.reference()).unwrap_or(self.site.tip.clone())
    }

    /// Moving a branch that is checked out would have that checkout seem to undo what has landed.
    pub fn require_branch_free(&self) -> Result<()> {
        let folder = self.git.run(&["for-each-ref", "--format=%(worktreepath)", &self.reference()])?;
        if folder.is_empty() {
            return Ok(());
        }
        let cause = format!("nothing can land on {}, since it is checked out in {folder}", self.site.branch);
        Err(Error::new(cause, "leave it there, with `git switch -` or `git switch --detach`"))
    }

    /// Returns false if the branch is no longer at `from`.
    pub(super) fn move_branch(&self, from: &CommitId, to: &CommitId) -> Result<bool> {
        self.require_branch_free()?;
        match self.git.run(&["update-ref", "-m", "teamctl", &self.reference(), to.as_str(), from.as_str()]) {
            Ok(_) => Ok(true),
            Err(_) if self.tip()? != *from => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// At the end of the run. Returns the branch's tip, unless it has nothing on it and has been removed.
    pub fn close_branch(&self) -> Option<CommitId> {
        let tip = self.git.commit(&self.reference())?;
        let is_removed = tip == self.site.base
            && self.require_branch_free().is_ok()
            && self.git.ask(&["update-ref", "-d", &self.reference(), tip.as_str()]).is_some();
        (!is_removed).then_some(tip)
    }

    /// Puts the commit on a new branch beside the run's, unless an earlier attempt has.
    pub fn keep_on_branch(&self, commit: &CommitId, of: &str) -> Result<String> {
        let wanted = format!("{}-{of}", self.site.branch);
        let tree = |name: &str| self.git.commit(&format!("{name}^{{tree}}"));
        if tree(&format!("refs/heads/{wanted}")) == tree(commit.as_str()) {
            return Ok(wanted);
        }
        let branch = unused_branch(&self.git, &wanted);
        self.git.run(&["branch", "--no-track", &branch, commit.as_str()])?;
        Ok(branch)
    }
}
