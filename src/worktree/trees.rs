//! One worktree's life: making it, bringing it up to the tip with its work, and putting it away without losing any.

use super::{git::Git, repository::Repository, supplies::Supplies};
use crate::{
    error::{Error, Result},
    files,
    model::{CommitId, SavedWork, Time, TreeName, TreeOrder, TreeReport},
    tree::git::private_folders,
};
use parking_lot::Mutex;
use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

/// These are each tree's own. The first is what its work is a change to, and is set once the tree is whole. The second
/// has that work while the tree is being moved.
const BASE: &str = "refs/worktree/teamctl-base";
const MOVING: &str = "refs/worktree/teamctl-moving";
/// It stands in the conflict markers.
pub(super) const WORK_SUBJECT: &str = "your work";

/// git does not expect two trees to be added or removed at once.
static REGISTER: Mutex<()> = Mutex::new(());

impl Repository {
    pub(super) fn in_tree(&self, name: &TreeName) -> Git {
        self.git.at(&self.site.tree(name))
    }

    pub(super) fn has_tree(&self, name: &TreeName) -> bool {
        self.site.tree(name).join(".git").exists() && self.in_tree(name).commit(BASE).is_some()
    }

    pub fn prepare(
        &self,
        TreeOrder { name, wish, under, resumed }: &TreeOrder,
        supplies: &Supplies,
    ) -> Result<TreeReport> {
        let (git, mut report) = (self.in_tree(name), TreeReport::default());
        let is_new = !self.has_tree(name);
        if is_new {
            report.was_lost = self.make(name, supplies)?;
        }
        if let Some(task) = wish.shelve {
            report.saved = self.save(name, &format!("task-{task}"))?;
        }
        if (wish.shelve.is_some() || wish.release)
            && let Some(work) = self.work_in(name, &self.tip()?)?
        {
            self.disown(name, &work)?;
            report.shelved = wish.shelve.map(|_| work);
        }
        if wish.sync || is_new || git.commit(MOVING).is_some() {
            report.conflicts = self.sync(name, under, resumed.as_ref().map(|(_, commit)| commit))?;
            self.furnish(name, supplies)?;
        }
        Ok(report)
    }

    /// Returns whether it had been made before.
    fn make(&self, name: &TreeName, supplies: &Supplies) -> Result<bool> {
        let (tree, tip) = (self.site.tree(name), self.tip()?);
        let made_before = self.site.trees.join(format!(".{name}"));
        let was_lost = made_before.exists();
        if was_lost && tree.exists() {
            // It has lost its tie to the repository, and may still have work in it.
            let aside = self.site.trees.join(format!(".{name}-{}", Time::now().as_second()));
            fs::rename(&tree, &aside).map_err(|error| Error::io("move", &tree, error))?;
        }
        self.remove(name);
        files::make_folder_for(&tree)?;
        let add = ["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout"].map(OsStr::new);
        let added = REGISTER.lock();
        self.git.run(&[&add[..], &[tree.as_os_str(), tip.as_str().as_ref()]].concat())?;
        drop(added);
        let git = self.in_tree(name);
        git.reset_to(&tip)?;
        // As `git worktree add` would have. Like git, it goes on whatever the hook says.
        let none = "0".repeat(tip.as_str().len());
        git.ask(&["hook", "run", "--ignore-missing", "post-checkout", "--", &none, tip.as_str(), "1"]);
        self.copy_into(name, supplies)?;
        git.run(&["update-ref", BASE, tip.as_str()])?;
        files::write(&made_before, "")?;
        Ok(was_lost)
    }

    fn remove(&self, name: &TreeName) {
        let tree = self.site.tree(name);
        let _ = fs::remove_dir_all(&tree);
        let _only_one = REGISTER.lock();
        let _ = self.git.run(&[
            OsStr::new("worktree"),
            "remove".as_ref(),
            "--force".as_ref(),
            "--force".as_ref(),
            tree.as_os_str(),
        ]);
    }

    /// Clears up after a crash, or a move of the project. No git of the team's may be running.
    pub fn mend_trees(&self) {
        for tree in
            self.site.trees.read_dir().into_iter().flatten().flatten().filter(|tree| tree.path().join(".git").is_file())
        {
            if !private_folders(&tree.path()).0.exists() {
                let _ = self.git.run(&[OsStr::new("worktree"), "repair".as_ref(), tree.path().as_os_str()]);
            }
            let (own, _) = private_folders(&tree.path());
            for lock in ["index", "HEAD", BASE, MOVING] {
                let _ = fs::remove_file(own.join(format!("{lock}.lock")));
            }
        }
    }

    /// All that the tree has, committed or not, as one commit on what it started from. `None` if that is nothing.
    pub(super) fn work_in(&self, name: &TreeName, tip: &CommitId) -> Result<Option<CommitId>> {
        let git = self.in_tree(name);
        if let Some(moving) = git.commit(MOVING) {
            return Ok(Some(moving));
        }
        self.add_all(name)?;
        let (tree, start) = (git.run(&["write-tree"])?, self.start_of(&git, tip)?);
        let is_unchanged = git.commit(&format!("{start}^{{tree}}")).is_some_and(|old| old.as_str() == tree);
        (!is_unchanged).then(|| git.record_tree(&tree, &start, WORK_SUBJECT)).transpose()
    }

    /// What `setup` has made is nobody's work, though git may not ignore it.
    fn add_all(&self, name: &TreeName) -> Result<()> {
        let generated = self.generated(name).into_iter().map(|path| format!(":(exclude,literal){path}"));
        let arguments: Vec<_> = ["add", "--all", "--", "."].map(String::from).into_iter().chain(generated).collect();
        self.in_tree(name).run(&arguments).map(drop)
    }

    /// The agent may have merged the branch itself, or have gone back on it.
    pub(super) fn start_of(&self, git: &Git, tip: &CommitId) -> Result<CommitId> {
        let both = git.run(&["rev-parse", BASE, "HEAD"])?;
        let [base, head]: [CommitId; 2] =
            both.split_once('\n').map_or([&both[..]; 2], <[&str; 2]>::from).map(CommitId::from);
        if base == head {
            return Ok(base);
        }
        let Some(fork) = git.ask(&["merge-base", head.as_str(), tip.as_str()]).map(|id| CommitId::from(id.as_str()))
        else {
            return Ok(base);
        };
        Ok(if git.is_ancestor(&base, &head) && git.is_ancestor(&fork, &base) { base } else { fork })
    }

    /// What this commit has is no longer the tree's work: it has landed, or is kept elsewhere.
    pub(super) fn disown(&self, name: &TreeName, work: &CommitId) -> Result<()> {
        let git = self.in_tree(name);
        git.run(&["update-ref", "--no-deref", "HEAD", work.as_str()])?;
        git.run(&["update-ref", BASE, work.as_str()]).map(drop)
    }

    fn sync(&self, name: &TreeName, under: &[CommitId], resumed: Option<&CommitId>) -> Result<Vec<String>> {
        let (git, mut base) = (self.in_tree(name), self.tip()?);
        let work = self.work_in(name, &base)?;
        if let Some(work) = &work {
            git.run(&["update-ref", MOVING, work.as_str()])?;
            // After a crash, the tree may have a part of this work that the index does not know of.
            self.add_all(name)?;
        }
        git.reset_to(&base)?;
        for handed in under {
            // One that no longer applies is left out here, and named when the task is to land.
            if git.apply(handed)?.is_empty() {
                base = git.record(&base, "handed over")?;
            }
            git.reset_to(&base)?;
        }
        let mut conflicts = Vec::new();
        for commit in resumed.into_iter().chain(&work) {
            conflicts.extend(git.apply(commit)?.iter().map(|path| self.shown(path)));
            self.add_all(name)?;
        }
        git.run(&["update-ref", BASE, base.as_str()])?;
        if work.is_some() || resumed.is_some() {
            git.run(&["reset", "--quiet"])?;
            git.run(&["update-ref", "-d", MOVING])?;
        }
        Ok(conflicts)
    }

    /// A path from the top of the repository, as it is from the project's root.
    pub(super) fn shown(&self, path: &Path) -> String {
        let outside = || Path::new(&"../".repeat(self.site.prefix.iter().count())).join(path);
        path.strip_prefix(&self.site.prefix).map_or_else(|_| outside(), PathBuf::from).to_string_lossy().into()
    }

    /// Puts the tree's work on a branch, with the commits that the agent has made. `None` if it has neither.
    fn save(&self, name: &TreeName, of: &str) -> Result<Option<SavedWork>> {
        let (git, tip) = (self.in_tree(name), self.tip()?);
        let (work, head) = (self.work_in(name, &tip)?, head(&git)?);
        let has_commits = git.commit(BASE).as_ref() != Some(&head) && !git.is_ancestor(&head, &tip);
        let commit = match work {
            Some(work) => {
                git.record_tree(&format!("{work}^{{tree}}"), &head, &format!("Work of {of} that has not landed"))?
            }
            None if has_commits => head,
            None => return Ok(None),
        };
        Ok(Some(SavedWork { of: of.into(), branch: Some(self.keep_on_branch(&commit, of)?), folder: None }))
    }

    /// Removes the tree if it has nothing that is not on the run's branch. If it has, or that cannot be told, it stays.
    pub fn retire(&self, name: &TreeName) -> Option<SavedWork> {
        let (of, tree) = (name.as_str().trim_start_matches('_'), self.site.tree(name));
        let unsaved = SavedWork { of: of.into(), branch: None, folder: None };
        let was_whole = self.site.trees.join(format!(".{name}")).exists();
        let saved = match self.has_tree(name) {
            _ if *name == TreeName::landing() => None,
            false => (was_whole && tree.exists()).then_some(unsaved),
            true => match (self.save(name, of), self.changed_repositories(name)) {
                (Ok(Some(saved)), _) => Some(saved),
                (Ok(None), Ok(inner)) if inner.is_empty() => None,
                _ => Some(unsaved),
            },
        };
        if saved.is_none() {
            self.remove(name);
            let _ = fs::remove_file(self.site.trees.join(format!(".{name}")));
            let _ = fs::remove_dir(&self.site.trees);
        }
        saved.map(|saved| SavedWork { folder: Some(tree), ..saved })
    }

    /// All at once, since most of the time goes on waiting for the disk.
    pub fn retire_all(&self) -> Vec<SavedWork> {
        let names = self.tree_names();
        let saved = std::thread::scope(|scope| {
            let retiring: Vec<_> = names.iter().map(|name| scope.spawn(|| self.retire(name))).collect();
            retiring.into_iter().filter_map(|thread| thread.join().ok()?).collect()
        });
        let _ = fs::remove_dir(&self.site.trees);
        saved
    }

    /// Every tree that has been made, whether or not it is still there.
    fn tree_names(&self) -> BTreeSet<TreeName> {
        let names =
            self.site.trees.read_dir().into_iter().flatten().flatten().map(|entry| (entry.file_name(), entry.path()));
        let name = |(name, path): (OsString, PathBuf)| match name.to_str()?.strip_prefix('.') {
            Some(name) => path.is_file().then(|| name.into()),
            None => Some(name.to_str()?.into()),
        };
        names.filter_map(name).collect()
    }

    /// The submodules in which something has been changed or committed.
    pub(super) fn changed_repositories(&self, name: &TreeName) -> Result<Vec<PathBuf>> {
        if !self.site.tree(name).join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let entries = self.in_tree(name).paths(&[
            "status",
            "-z",
            "--porcelain=v2",
            "--no-renames",
            "--ignore-submodules=none",
        ])?;
        let changed = |entry: &PathBuf| {
            let fields: Vec<_> = entry.to_str()?.splitn(9, ' ').collect();
            fields.get(8).filter(|_| fields[0] == "1" && fields[2].starts_with('S')).map(PathBuf::from)
        };
        Ok(entries.iter().filter_map(changed).collect())
    }
}

fn head(git: &Git) -> Result<CommitId> {
    Ok(git.run(&["rev-parse", "--verify", "HEAD"])?.as_str().into())
}
