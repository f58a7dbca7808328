//! Landing one task: its work as one commit on the tip, in the landing tree, and then the move of the branch.

use super::{
    diff::files_between,
    git::{Git, said},
    repository::{Repository, signed},
    supplies::Supplies,
    trees::WORK_SUBJECT,
};
use crate::{
    error::Result,
    model::{
        CommitId, FileChange, FileChangeKind, FileList, LandingEnd, LandingOrder, Setback, TaskCommit, TaskId, TreeId,
        TreeName, TreeOrder, TreeWish,
    },
    text,
};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

const TRAILER: &str = "Teamctl-Task";
const SUBJECT_WIDTH: usize = 72;

pub enum Staging {
    /// The landing tree has the result, to be checked.
    Ready(Staged),
    Ended(LandingEnd),
}

pub struct Staged {
    tip: CommitId,
    /// The owner's tree, as it was taken.
    work: Option<CommitId>,
    commits: Vec<TaskCommit>,
    pub tree: TreeId,
}

impl Staged {
    pub fn has_commits(&self) -> bool {
        !self.commits.is_empty()
    }
}

impl Repository {
    /// Makes the landing tree what the branch has, and returns the id of that.
    pub fn check_out_tip(&self, supplies: &Supplies) -> Result<(CommitId, TreeId)> {
        let (name, tip) = (TreeName::landing(), self.tip()?);
        if !self.has_tree(&name) {
            self.prepare(
                &TreeOrder { name: name.clone(), wish: TreeWish::default(), under: Vec::new(), resumed: None },
                supplies,
            )?;
        }
        let git = self.in_tree(&name);
        git.reset_to(&tip)?;
        let generated = self.generated(&name).into_iter().map(|path| format!("--exclude=/{path}"));
        git.run(
            &["clean", "--quiet", "--force", "--force", "-d"]
                .map(String::from)
                .into_iter()
                .chain(generated)
                .collect::<Vec<_>>(),
        )?;
        self.furnish(&name, supplies)?;
        Ok((tip, tree_id(&git)?))
    }

    /// The landing tree is at `tip`. `may_edit` is given paths from the project's root.
    pub fn stage(
        &self,
        order: &LandingOrder,
        tip: CommitId,
        supplies: &Supplies,
        may_edit: impl Fn(&Path) -> bool,
    ) -> Result<Staging> {
        let (own, git) = (TreeName::from(&order.landing.owner), self.in_tree(&TreeName::landing()));
        let back = |setback| Ok(Staging::Ended(LandingEnd::SentBack(setback)));
        if let Some(commits) = self.landed_before(order, &tip)? {
            return Ok(Staging::Ended(LandingEnd::Landed(commits)));
        }
        if !self.has_tree(&own) {
            return back(Setback::TreeLost);
        }
        let (work, inner) = (self.work_in(&own, &tip)?, self.changed_repositories(&own)?);
        if !inner.is_empty() {
            return back(Setback::InnerRepositories { files: self.list(&inner) });
        }
        let mut parts = Vec::new();
        for (task, commit) in &order.under {
            parts.push((*task, commit, git.run(&["log", "-1", "--format=%B", commit.as_str()])?));
        }
        if let Some(work) = &work {
            parts.push((order.landing.task, work, self.message(order, &own, &tip)?));
        }
        let (mut commits, mut head) = (Vec::new(), tip.clone());
        for (task, commit, message) in parts {
            let conflicts = git.apply(commit)?;
            if !conflicts.is_empty() {
                return back(Setback::Conflict {
                    files: self.list(&conflicts),
                    earlier: self.landed_first(commit, &tip, &conflicts),
                });
            }
            let changed = staged_paths(&git)?;
            let objection =
                (task == order.landing.task).then(|| self.judge(&git, &changed, supplies, &may_edit)).transpose()?;
            if let Some(setback) = objection.flatten() {
                return back(setback);
            }
            if changed.is_empty() {
                continue;
            }
            // A hook may well refuse a test that fails. It sees what is handed over together with the fix.
            let has_hooks = task == order.landing.task && !order.landing.hands_over;
            let new = match self.commit(&git, &head, &message, has_hooks)? {
                Ok(new) => new,
                Err(output) => return back(Setback::Hook { output }),
            };
            commits.push(TaskCommit { task, files: files_between(self, &head, &new)?, commit: new.clone() });
            head = new;
        }
        Ok(Staging::Ready(Staged { tip, work, commits, tree: tree_id(&git)? }))
    }

    /// Returns `None` if the branch has moved since, so that what was checked is not what would land.
    pub fn land(
        &self,
        order: &LandingOrder,
        Staged { tip, work, mut commits, .. }: Staged,
    ) -> Result<Option<LandingEnd>> {
        let own_commit = commits.last().filter(|last| last.task == order.landing.task).cloned();
        if let Some(handed) = own_commit.clone().filter(|_| order.landing.hands_over) {
            // The owner's tree keeps the work until the rules have it on record.
            return Ok(Some(LandingEnd::HandedOver(handed)));
        }
        commits.retain(|_| !order.landing.hands_over);
        if let Some(last) = commits.last()
            && !self.move_branch(&tip, &last.commit)?
        {
            return Ok(None);
        }
        if let Some(work) = work {
            // It has landed, whatever becomes of this.
            let _ = self.disown(&TreeName::from(&order.landing.owner), &work);
        }
        Ok(Some(LandingEnd::Landed(commits)))
    }

    /// A supervisor was killed after it had moved the branch.
    fn landed_before(&self, order: &LandingOrder, tip: &CommitId) -> Result<Option<Vec<TaskCommit>>> {
        let format = format!("--format=%H %(trailers:key={TRAILER},valueonly,separator=%x20)");
        let log = self.git.run(&["log", &format, &format!("{}..{tip}", self.site.base)])?;
        let marks: Vec<_> = log.lines().filter_map(|line| line.split_once(' ')).collect();
        let Some(at) = marks.iter().position(|(_, mark)| *mark == self::mark(order)) else { return Ok(None) };
        let task_of = |mark: &str| mark.split('.').next()?.parse::<TaskId>().ok();
        let is_carried = |(_, mark): &&(&str, &str)| order.under.iter().any(|(task, _)| Some(*task) == task_of(mark));
        let mut commits = Vec::new();
        for (id, mark) in
            [&marks[at]].into_iter().chain(marks[at + 1..].iter().take(order.under.len()).take_while(is_carried))
        {
            let commit = CommitId::from(*id);
            let files = files_between(self, &commit.parent(), &commit)?;
            commits.insert(0, TaskCommit { task: task_of(mark).unwrap_or(order.landing.task), commit, files });
        }
        Ok(Some(commits))
    }

    fn judge(
        &self,
        git: &Git,
        changed: &[StagedPath],
        supplies: &Supplies,
        may_edit: impl Fn(&Path) -> bool,
    ) -> Result<Option<Setback>> {
        let those = |is_it: &dyn Fn(&StagedPath) -> bool| {
            let paths: Vec<_> = changed.iter().filter(|file| is_it(file)).map(|file| file.path.clone()).collect();
            (!paths.is_empty()).then(|| self.list(&paths))
        };
        // A copied file, such as `.env`, must not land just because the ignore rules have been changed.
        let changes_rules = changed.iter().any(|file| file.path.ends_with(".gitignore"));
        let is_users = |file: &StagedPath| file.is_new && self.git.folder().join(&file.path).exists();
        let copied =
            if changes_rules || changed.iter().any(is_users) { self.to_copy(supplies)? } else { BTreeSet::new() };
        let is_foreign = |file: &StagedPath| {
            copied.contains(&file.path) || !file.path.strip_prefix(&self.site.prefix).is_ok_and(&may_edit)
        };
        if let Some(files) = those(&is_foreign) {
            return Ok(Some(Setback::OutOfScope { files }));
        }
        if let Some(files) = those(&|file| file.is_repository) {
            return Ok(Some(Setback::InnerRepositories { files }));
        }
        let markers = format!("-G^(<<<<<<< HEAD|>>>>>>> .*\\({WORK_SUBJECT}\\)).?$");
        let marked =
            git.paths(&["diff", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=AM", &markers])?;
        let still_has = |path: &&PathBuf| {
            fs::read(git.folder().join(path)).is_ok_and(|text| {
                [&b"<<<<<<< HEAD"[..], b">>>>>>> "].iter().any(|marker| memchr::memmem::find(&text, marker).is_some())
            })
        };
        let marked: Vec<_> = marked.iter().filter(still_has).cloned().collect();
        Ok((!marked.is_empty()).then(|| Setback::Markers { files: self.list(&marked) }))
    }

    fn list(&self, paths: &[PathBuf]) -> FileList {
        let files: Vec<_> =
            paths.iter().map(|path| FileChange { path: self.shown(path), kind: FileChangeKind::Modified }).collect();
        FileList::of(&files, 0)
    }

    fn landed_first(&self, work: &CommitId, tip: &CommitId, files: &[PathBuf]) -> Vec<String> {
        let format = format!("--format=%h %s %(trailers:key={TRAILER},separator=%x20,key_value_separator=%x20)");
        let range = format!("{work}^..{tip}");
        let start = ["--literal-pathspecs", "log", "-10", &format, &range, "--"].map(OsString::from);
        let arguments: Vec<_> = start.into_iter().chain(files.iter().take(100).map(OsString::from)).collect();
        let log = self.git.run(&arguments).unwrap_or_default();
        let in_words = |line: &str| match line.rsplit_once(&format!(" {TRAILER} ")) {
            Some((commit, mark)) => format!("task {}: {commit}", mark.split('.').next().unwrap_or_default()),
            None => line.trim().into(),
        };
        log.lines().map(|line| text::line(&in_words(line))).collect()
    }

    /// The subject is that of the owner's own last commit, if it has made one, and otherwise from the task.
    fn message(&self, order: &LandingOrder, own: &TreeName, tip: &CommitId) -> Result<String> {
        let git = self.in_tree(own);
        let written =
            git.run(&["log", "-1", "--no-merges", "--format=%s", &format!("{}..HEAD", self.start_of(&git, tip)?)])?;
        let asked =
            if order.number == 1 || order.landing.summary.is_empty() { &order.text } else { &order.landing.summary };
        let first = asked.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let sentence = first.split(". ").next().and_then(|start| start.split('。').next()).unwrap_or(first);
        let subject = if written.is_empty() {
            text::clip(text::line(sentence).trim_end_matches('.'), SUBJECT_WIDTH)
        } else {
            written
        };
        let paragraphs = [subject, order.landing.summary.clone(), format!("{TRAILER}: {}", mark(order))];
        Ok(paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    /// Commits what is staged. The inner error is the output of a hook that has refused it.
    fn commit(&self, git: &Git, parent: &CommitId, message: &str, has_hooks: bool) -> Result<Result<CommitId, String>> {
        let hooks = if has_hooks { self.hooks_folder(git)? } else { "/dev/null".into() };
        let hooks = format!("core.hooksPath={}", hooks.display());
        let output =
            git.attempt(&["-c", &hooks, "commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "-m", message])?;
        if !output.status.success() {
            git.run(&["var", "GIT_COMMITTER_IDENT"])?;
            return Ok(Err(said(&output)));
        }
        let made = git.run(&["log", "-1", "--format=%H%n%B"])?;
        let (id, message) = made.split_once('\n').unwrap_or((&made, ""));
        // What a hook has changed and not committed would be checked, and would not land.
        let commit = signed(git, "HEAD^{tree}", parent, message)?.unwrap_or(id.into());
        git.reset_to(&commit)?;
        Ok(Ok(commit))
    }

    /// A folder such as husky's is ignored, and so is in no new tree. git would then run no hook, without a word.
    fn hooks_folder(&self, git: &Git) -> Result<PathBuf> {
        let named = git.run(&["rev-parse", "--git-path", "hooks"])?;
        Ok(Some(git.folder().join(&named)).filter(|folder| folder.is_dir()).unwrap_or(self.git.folder().join(named)))
    }
}

fn mark(order: &LandingOrder) -> String {
    format!("{}.{}", order.landing.task, order.number)
}

fn tree_id(git: &Git) -> Result<TreeId> {
    let id = git.run(&["rev-parse", "HEAD^{tree}"])?;
    Ok(TreeId(id.get(..16).and_then(|start| u64::from_str_radix(start, 16).ok()).unwrap_or_default()))
}

struct StagedPath {
    path: PathBuf,
    is_new: bool,
    is_repository: bool,
}

fn staged_paths(git: &Git) -> Result<Vec<StagedPath>> {
    let fields = git.paths(&["diff-index", "--cached", "-z", "--no-renames", "HEAD"])?;
    let staged = |[modes, path]: &[PathBuf; 2]| {
        let modes = modes.to_string_lossy();
        StagedPath {
            path: path.clone(),
            is_new: modes.ends_with('A'),
            is_repository: modes.split(' ').nth(1) == Some("160000"),
        }
    };
    Ok(fields.as_chunks().0.iter().map(staged).collect())
}
