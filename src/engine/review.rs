//! The operations that need the checkpoint store: an undo, and a diff for an agent.

use super::{Attempt, AttemptError, Engine, Work};
use crate::{
    error::Result,
    model::{
        Actor, Answer, Blame, Caller, Reach, Refusal, Undone, op,
        op::{Op, Subject},
    },
    tree,
    view::{Done, Reply, Review},
};

impl Engine {
    /// The checkpoint that the operation needs, so that it misses no change.
    pub(super) fn before_operation(&mut self, actor: &Actor, op: &Op) -> Work<()> {
        let approved = if let Op::Approve(approve) = op { self.team().open_ask(approve.ask).cloned() } else { None };
        if let Some(caller) =
            approved.and_then(|ask| Some(Caller { agent: ask.agent.clone()?, subagent: ask.subagent.clone() }))
        {
            return self
                .before_answer(&caller.agent)
                .map(self, move |engine, ()| engine.checkpoints.with_calls(|calls| calls.set_asking(&caller, false)));
        }
        let open = self.checkpoints.tree().zip(actor.agent()).map(|(tree, agent)| tree.calls().reaches_of(agent));
        let mut reaches = open.unwrap_or_default();
        match op {
            Op::TaskDone(_) => {}
            Op::Undo(_)
            | Op::Review(_)
            | Op::Finish(_)
            | Op::Read(op::Read { what: Subject::Diff | Subject::Changes, .. }) => reaches.push(Reach::Reading),
            _ => reaches.clear(),
        }
        self.checkpoint(reaches).map(self, |_, _| ())
    }

    pub(super) fn undo(&mut self, actor: &Actor, blame: Blame, dry_run: bool) -> Work<Attempt<Reply>> {
        let tree = match self.open_store() {
            Ok((_, tree)) => tree,
            Err(error) => return Work::Done(Err(error.into())),
        };
        let actor = actor.clone();
        Work::slow(
            move || tree.undo(blame, dry_run),
            move |engine, undone| Work::Done(engine.after_undo(&actor, undone, dry_run)),
        )
    }

    fn after_undo(&mut self, actor: &Actor, undone: Result<Undone>, dry_run: bool) -> Attempt<Reply> {
        self.take_changes();
        self.look_at_boards(true);
        let (undone, mark) = (undone?, self.team().message_mark());
        if let Some(change) = undone.change {
            self.ledger.observe().announce_undo(actor, change);
        }
        self.flush();
        if !undone.conflicts.is_empty() {
            return Err(Refusal::UndoConflicts { files: undone.conflicts }.into());
        }
        self.reply(actor, Answer::Undone { undone, dry_run }.into(), &self.team().told_since(mark))
    }

    pub(super) fn diff_for_agent(&self, review: Review) -> Work<Attempt<Reply>> {
        let (store, root, changes) = (self.project.checkpoints(), self.project.root.clone(), review.diffed.clone());
        Work::slow(
            move || tree::patches(&store, &root, &changes),
            move |engine, patches| {
                let text = patches.map(|patches| engine.renderer().diff(&review.diffed, &patches));
                Work::Done(text.map(|text| Done { text, ..Done::default() }.into()).map_err(AttemptError::from))
            },
        )
    }
}
