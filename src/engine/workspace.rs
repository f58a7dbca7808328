//! The engine's part in a run with worktrees: choosing its site, recording what lands, and putting it all away.

use super::{Engine, Work};
use crate::{
    error::{Error, Result},
    model::{
        Blame, BoardFile, Change, FileChange, LandingEnd, LandingOrder, RunId, SavedWork, Site, TaskCommit, TreeId,
        TreeName, TreeOrder, TreeReport,
    },
    protocol::TOKEN_VARIABLE,
    team::Team,
    terminal::processes::MARK_VARIABLE,
    tree::Tree,
    worktree::{self, Git, Repository, Supplies},
};

impl Engine {
    /// For something that has happened, and needs no more than to be told to the rules.
    pub fn observe<T>(&mut self, tell: impl FnOnce(&mut Team) -> T) -> T {
        self.set_clock();
        tell(self.ledger.observe())
    }

    pub(super) fn new_site(&self, goal: Option<&str>) -> Result<Site> {
        let run = self.team().run_id().next();
        let trees = self.project.claim_trees()?.join(format!("run-{run}"));
        // What a run of the same number has left, before the state was lost, is not this run's.
        let mut folders = (0..).map(|n| if n == 0 { trees.clone() } else { trees.with_extension(n.to_string()) });
        let trees = folders.find(|folder| !folder.exists()).unwrap_or(trees.clone());
        worktree::new_site(&self.project.root, &super::archive::run_name(self.team().now().wall, goal), trees)
    }

    /// Hooks are code that agents may have written, so git has a job's mark and a job's lack of rights.
    pub fn repository(&self, run: RunId) -> Result<Repository> {
        let site = self.team().site_of(run).ok_or_else(|| Error::new(format!("run {run} has no branch"), ""))?;
        let git = Git::new(&self.project.root).with(MARK_VARIABLE, format!("{}#git:", self.project.mark()));
        Ok(Repository::new(&git.with(TOKEN_VARIABLE, self.project.job_token()), site.clone()))
    }

    pub fn supplies(&self) -> Supplies {
        let config = self.config();
        let board = |file| (config.file(file).into(), self.renderer().old_board(&config.root.join(config.file(file))));
        Supplies { copy: config.copy.clone(), boards: BoardFile::BOTH.map(board).into() }
    }

    /// What has been done in the tree so far is recorded. If it `is_to_move`, what git does next is nobody's change.
    pub fn catch_up_with(&mut self, name: &TreeName, is_to_move: bool) -> Work<Option<()>> {
        let is_there = self.team().site().is_some_and(|site| site.folder(name).exists());
        self.with_tree(&Some(name.clone()), false, move |tree| {
            if is_there && tree.has_baseline()? {
                tree.scan()?;
            }
            if is_to_move { tree.drop_baseline() } else { Ok(()) }
        })
    }

    /// Returns the checkpoint that the tree's next changes are told from.
    pub fn tree_prepared(&mut self, order: &TreeOrder, report: Result<TreeReport>) -> Work<Option<TreeId>> {
        let is_ready = report.is_ok();
        self.observe(|team| team.tree_prepared(order, report));
        if is_ready { self.with_tree(&Some(order.name.clone()), true, Tree::scan) } else { Work::Done(None) }
    }

    pub fn landing_ended(&mut self, order: LandingOrder, end: Option<LandingEnd>) -> Work<()> {
        let mut changes = Vec::new();
        if let Some(LandingEnd::Landed(commits)) = &end {
            let is_known = |landed: &&TaskCommit| self.team().changes().has_commit(&landed.commit);
            for TaskCommit { task, commit, files } in commits.iter().filter(|landed| !is_known(landed)) {
                let by = Vec::from_iter(self.team().task(*task).map(|task| task.owner.clone()));
                let blame = Blame { writers: by.clone(), by, undoes: Vec::new() };
                changes.push(Change { task: Some(*task), commit: Some(commit.clone()), ..Change::of(blame, files) });
            }
        }
        let store = self.open_store();
        let record = move || changes.iter().try_for_each(|change| store.clone()?.add_commit(change).map(drop));
        Work::slow(record, move |engine, recorded| {
            engine.take_outcome(recorded, false);
            engine.take_changes();
            engine.observe(|team| team.landing_ended(&order, end));
            Work::Done(())
        })
    }

    /// At `finish`. Returns the branch and its files, unless nothing has landed, and the work that has not.
    pub(super) fn put_away(&self) -> (Option<(String, Vec<FileChange>)>, Vec<SavedWork>) {
        let Some((site, repository)) = self.team().site().zip(self.repository(self.team().run_id()).ok()) else {
            return (None, Vec::new());
        };
        repository.mend_trees();
        let mut saved: Vec<_> =
            self.team().saved_work().iter().filter(|saved| saved.folder.is_none()).cloned().collect();
        saved.extend(repository.retire_all());
        for task in self.team().topics_and_tasks().1 {
            let of = format!("task-{}", task.id);
            let branch = task
                .handed
                .filter(|_| saved.iter().all(|saved| saved.of != of))
                .map(|commit| repository.keep_on_branch(&commit, &of).unwrap_or(commit.to_string()));
            saved.extend(branch.map(|branch| SavedWork { of, branch: Some(branch), folder: None }));
        }
        let files = |tip| worktree::files_between(&repository, &site.base, &tip).unwrap_or_default();
        (repository.close_branch().map(|tip| (site.branch.clone(), files(tip))), saved)
    }
}
