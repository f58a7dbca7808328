//! The operations that need the checkpoint store or the branch: an undo, and a diff.

use super::{Attempt, AttemptError, Engine, Work};
use crate::{
    error::{Error, Result},
    model::{
        Actor, Answer, Blame, Caller, Change, CommitId, FileChange, Refusal, Undone, op,
        op::{Op, Subject},
    },
    project::Project,
    tree::{self, FilePatch, SharedStore, Tree},
    view::{Done, Reply, Review},
    worktree::{self, Git, Repository},
};
use std::{collections::BTreeMap, sync::Arc};

/// A review's diff. It needs no lock.
pub fn patches(project: &Project, review: &Review) -> Result<Vec<FilePatch>> {
    let mut patches = Vec::new();
    for (repository, from, to) in commit_ranges(project, review) {
        patches.extend(worktree::patches_between(&repository, &from, &to)?);
    }
    patches.extend(tree::patches(&project.checkpoints(), &project.root, &review.diffed)?);
    Ok(patches)
}

/// The files of that diff, at less cost.
pub fn changed_files(project: &Project, review: &Review) -> Result<Vec<FileChange>> {
    let mut files = Vec::new();
    for (repository, from, to) in commit_ranges(project, review) {
        files.extend(worktree::files_between(&repository, &from, &to)?);
    }
    files.extend(tree::files(&project.checkpoints(), &review.diffed)?);
    Ok(files)
}

fn commit_ranges(project: &Project, review: &Review) -> Vec<(Repository, CommitId, CommitId)> {
    let Some(site) = &review.site else { return Vec::new() };
    let repository = Repository::new(&Git::new(&project.root), site.clone());
    let mut ranges = worktree::net_ranges(&repository, &review.commits);
    ranges.extend(review.is_whole_branch.then(|| (site.base.clone(), repository.last_tip())));
    ranges.into_iter().map(|(from, to)| (repository.clone(), from, to)).collect()
}

/// The changes of one undo that are in one place.
enum Part {
    Folder(Arc<Tree>, Blame),
    Branch(Box<Repository>, SharedStore, Blame, Vec<CommitId>),
}

impl Part {
    fn undo(&self, dry_run: bool) -> Result<Undone> {
        match self {
            Self::Folder(tree, blame) => tree.undo(blame.clone(), dry_run),
            Self::Branch(repository, store, blame, commits) => {
                let (undone, commit) = repository.revert(commits, dry_run)?;
                let change =
                    commit.map(|commit| Change { commit: Some(commit), ..Change::of(blame.clone(), &undone.files) });
                Ok(Undone {
                    changes: Vec::from_iter(change.map(|change| store.add_commit(&change)).transpose()?),
                    ..undone
                })
            }
        }
    }
}

/// With several parts, none is touched unless all can be undone.
fn undo_all(parts: &[Part], dry_run: bool) -> Result<Undone> {
    let all =
        |dry_run| parts.iter().try_fold(Undone::default(), |sum, part| Ok::<_, Error>(sum.and(part.undo(dry_run)?)));
    let tried = (dry_run || parts.len() > 1).then(|| all(true)).transpose()?;
    tried.filter(|tried| dry_run || !tried.conflicts.is_empty()).map_or_else(|| all(false), Ok)
}

impl Engine {
    /// The checkpoint that the operation needs, so that it misses no change.
    pub(super) fn before_operation(&mut self, actor: &Actor, op: &Op) -> Work<()> {
        match (op, actor.agent()) {
            (Op::Approve(approve), _) => {
                let ask = self.team().open_ask(approve.ask);
                let caller =
                    ask.and_then(|ask| Some(Caller { agent: ask.agent.clone()?, subagent: ask.subagent.clone() }));
                let Some(caller) = caller else { return Work::Done(()) };
                self.before_answer(&caller.agent).map(self, move |engine, ()| {
                    engine.with_calls(&caller.agent, |calls| calls.set_asking(&caller, false));
                })
            }
            (Op::TaskDone(_), Some(agent)) => self.checkpoint_calls_of(agent),
            (
                Op::Undo(_)
                | Op::Review(_)
                | Op::Finish(_)
                | Op::Read(op::Read { what: Subject::Diff | Subject::Changes, .. }),
                _,
            ) => self.glance_at_all(),
            _ => Work::Done(()),
        }
    }

    fn parts_of(&mut self, blame: &Blame) -> Result<Vec<Part>> {
        let mut places = BTreeMap::<_, Vec<Change>>::new();
        for change in blame.undoes.iter().filter_map(|id| self.team().changes().get(*id).ok()) {
            places
                .entry((change.commit.is_some().then_some(change.run), change.tree.clone()))
                .or_default()
                .push(change.clone());
        }
        let mut parts = Vec::new();
        for ((branch_of, tree), changes) in places {
            let blame = Blame { undoes: changes.iter().map(|change| change.id).collect(), ..blame.clone() };
            parts.push(match branch_of {
                Some(run) => Part::Branch(
                    Box::new(self.repository(run)?),
                    self.open_store()?,
                    blame,
                    changes.into_iter().filter_map(|change| change.commit).collect(),
                ),
                None => Part::Folder(self.open_tree(&tree)?, blame),
            });
        }
        Ok(parts)
    }

    pub(super) fn undo(&mut self, actor: &Actor, blame: &Blame, dry_run: bool) -> Work<Attempt<Reply>> {
        let (actor, parts) = (actor.clone(), self.parts_of(blame));
        Work::slow(
            move || undo_all(&parts?, dry_run),
            move |engine, undone| Work::Done(engine.after_undo(&actor, undone, dry_run)),
        )
    }

    fn after_undo(&mut self, actor: &Actor, undone: Result<Undone>, dry_run: bool) -> Attempt<Reply> {
        self.take_changes();
        self.look_at_boards(true);
        let (undone, mark) = (undone?, self.team().message_mark());
        for change in &undone.changes {
            self.ledger.observe().announce_undo(actor, *change);
        }
        self.flush();
        if !undone.conflicts.is_empty() {
            return Err(Refusal::UndoConflicts { files: undone.conflicts }.into());
        }
        self.reply(actor, Answer::Undone { undone, dry_run }.into(), &self.team().told_since(mark))
    }

    pub(super) fn diff_for_agent(&self, review: Review) -> Work<Attempt<Reply>> {
        let (project, standing) =
            (self.project.clone(), review.changes.iter().filter(|change| change.is_standing_work()));
        let numbers: Vec<_> = standing.map(|change| change.id).collect();
        Work::slow(
            move || patches(&project, &review),
            move |engine, patches| {
                let text = patches.map(|patches| engine.renderer().diff(&numbers, &patches));
                Work::Done(text.map(|text| Done { text, ..Done::default() }.into()).map_err(AttemptError::from))
            },
        )
    }
}
