//! The run's tasks. One can wait only for tasks that already exist, so there are no cycles.

use super::table::{Rows, Single, Stored, Table};
use crate::{
    model::{
        Actor, AgentName, CommitId, NoteKind, Refusal, RoleName, Setback, Task, TaskId, TaskNote, TaskState,
        op::Subject,
    },
    team::Ruling,
};
use std::collections::{BTreeMap, BTreeSet};

const UNFINISHED_LIMIT: usize = 1000;

#[derive(Clone, Default)]
pub struct Tasks {
    /// Kept apart, so that no hook slows down as finished tasks pile up.
    unfinished: Table<TaskId, Task>,
    finished: Table<TaskId, Task>,
    /// Tasks that are done, and whose report the lead has yet to have a turn on. Those that wait for them still do.
    unreviewed: Single<BTreeSet<TaskId>>,
    last_id: Single<TaskId>,
    of_last_run: Table<TaskId, Task>,
}

impl Stored for Tasks {
    fn tables(&mut self) -> Vec<(&'static str, &mut dyn Rows)> {
        vec![
            ("task", &mut self.unfinished),
            ("finished_task", &mut self.finished),
            ("unreviewed", &mut self.unreviewed),
            ("last_task", &mut self.last_id),
            ("past_task", &mut self.of_last_run),
        ]
    }
}

impl Tasks {
    pub fn get(&self, id: TaskId) -> Ruling<&Task> {
        self.unfinished.get(&id).or(self.finished.get(&id)).ok_or(Refusal::NoSuch { what: Subject::Tasks, id: id.0 })
    }

    /// Between two runs, a number means the last run's task.
    pub fn of_latest_run(&self, id: TaskId, has_begun: bool) -> Ruling<&Task> {
        self.of_last_run.get(&id).filter(|_| !has_begun).map_or_else(|| self.get(id), Ok)
    }

    pub fn get_unfinished(&self, id: TaskId) -> Ruling<&Task> {
        let task = self.get(id)?;
        if task.state.is_unfinished() { Ok(task) } else { Err(Refusal::TaskOver { task: id, state: task.state }) }
    }

    pub fn count(&self) -> usize {
        self.unfinished.len() + self.finished.len()
    }

    pub fn all(&self) -> Vec<Task> {
        let mut all: Vec<_> = self.unfinished.values().chain(self.finished.values()).cloned().collect();
        all.sort_by_key(|task| task.id);
        all
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Task> {
        self.unfinished.values()
    }

    pub fn unfinished_of<'a>(&'a self, owner: &'a AgentName) -> impl Iterator<Item = &'a Task> {
        self.unfinished().filter(move |task| task.owner == *owner)
    }

    /// Those that their owners can work on now.
    pub fn open(&self) -> impl Iterator<Item = &Task> {
        self.unfinished().filter(|task| task.state == TaskState::Open)
    }

    /// The waiting tasks that have nothing more to wait for.
    pub fn ready(&self) -> Vec<Task> {
        let is_accepted = |id: &TaskId| {
            (self.has_state(*id, TaskState::Done) || self.has_state(*id, TaskState::HandedOver))
                && !self.unreviewed.get().contains(id)
        };
        let is_ready = |task: &&Task| task.after.iter().all(is_accepted);
        self.waiting().filter(is_ready).cloned().collect()
    }

    pub fn waiting_for(&self, earlier: TaskId) -> Vec<TaskId> {
        self.waiting().filter(|task| task.after.contains(&earlier)).map(|task| task.id).collect()
    }

    /// The tasks that have started and build on this one.
    pub fn started_after(&self, earlier: TaskId) -> Vec<Task> {
        self.open().filter(|task| task.after.contains(&earlier)).cloned().collect()
    }

    pub fn unreviewed(&self) -> Vec<TaskId> {
        self.unreviewed.get().iter().copied().collect()
    }

    pub fn has_state(&self, id: TaskId, state: TaskState) -> bool {
        self.get(id).is_ok_and(|task| task.state == state)
    }

    /// The new task waits until it is started, even if `after` is empty.
    pub fn add(
        &mut self,
        author: &Actor,
        owner: AgentName,
        role: Option<RoleName>,
        text: String,
        after: &[TaskId],
    ) -> Ruling<TaskId> {
        if self.unfinished.len() >= UNFINISHED_LIMIT {
            return Err(Refusal::TooManyTasks { limit: UNFINISHED_LIMIT });
        }
        let after = Vec::from_iter(BTreeSet::from_iter(after.iter().copied()));
        for earlier in &after {
            if self.get(*earlier)?.state == TaskState::Cancelled {
                return Err(Refusal::TaskOver { task: *earlier, state: TaskState::Cancelled });
            }
        }
        let id = self.last_id.get().next();
        self.last_id.set(id);
        self.store_task(Task { author: Some(author.clone()), role, after, ..Task::new(id, owner, text) });
        Ok(id)
    }

    pub fn start(&mut self, id: TaskId) {
        self.change(id, |task| task.state = TaskState::Open);
    }

    pub fn finish(&mut self, id: TaskId, by: &Actor, summary: String) {
        self.change(id, |task| {
            task.state = TaskState::Done;
            task.setback = None;
            if !summary.is_empty() {
                task.history.push(TaskNote { kind: NoteKind::Report, by: Some(by.clone()), text: summary });
            }
        });
    }

    pub fn hand_over(&mut self, id: TaskId, by: &Actor, summary: String, commit: CommitId) {
        self.finish(id, by, summary);
        self.change(id, |task| {
            task.state = TaskState::HandedOver;
            task.handed = Some(commit);
        });
        self.await_review(id);
    }

    /// The handed-over tasks that this one builds on, however indirectly, oldest first.
    pub fn handed_over_to(&self, task: &Task) -> Vec<(TaskId, CommitId)> {
        let (mut found, mut pending) = (BTreeMap::new(), task.after.clone());
        while let Some(id) = pending.pop() {
            let earlier = self
                .unfinished
                .get(&id)
                .filter(|earlier| earlier.state == TaskState::HandedOver && !found.contains_key(&id));
            if let Some((earlier, commit)) = earlier.and_then(|earlier| Some((earlier, earlier.handed.clone()?))) {
                found.insert(id, commit);
                pending.extend(&earlier.after);
            }
        }
        found.into_iter().collect()
    }

    pub fn set_handed(&mut self, id: TaskId, commit: CommitId) {
        self.change(id, |task| task.handed = Some(commit));
    }

    /// Its work is in its owner's tree again.
    pub fn take_back_handed(&mut self, id: TaskId) {
        self.change(id, |task| task.handed = None);
    }

    /// Counts a landing. A task that `was_handed_over` is done by it.
    pub fn mark_landed(&mut self, id: TaskId, was_handed_over: bool) {
        self.change(id, |task| {
            task.landings += 1;
            if was_handed_over && task.state == TaskState::HandedOver {
                task.state = TaskState::Done;
                task.handed = None;
            }
        });
    }

    pub fn set_setback(&mut self, id: TaskId, setback: Setback) {
        self.change(id, |task| task.setback = Some(setback));
    }

    pub fn await_review(&mut self, id: TaskId) {
        self.unreviewed.edit().insert(id);
    }

    pub fn end_review(&mut self, id: TaskId) {
        self.unreviewed.edit().remove(&id);
    }

    pub fn cancel(&mut self, id: TaskId) {
        self.change(id, |task| task.state = TaskState::Cancelled);
    }

    /// Adds a correction. A finished task is unfinished again, and none waits for a cancelled task any longer.
    pub fn correct(&mut self, id: TaskId, by: &Actor, reason: String) {
        self.end_review(id);
        let after = self.get(id).into_iter().flat_map(|task| task.after.iter().copied());
        let after = after.filter(|earlier| !self.has_state(*earlier, TaskState::Cancelled)).collect();
        self.change(id, |task| {
            task.history.push(TaskNote { kind: NoteKind::Correction, by: Some(by.clone()), text: reason });
            task.after = after;
            task.state = match task.state {
                TaskState::Open | TaskState::HandedOver | TaskState::Done => TaskState::Open,
                TaskState::Waiting | TaskState::Cancelled => TaskState::Waiting,
            };
        });
    }

    pub fn hand_to(&mut self, id: TaskId, owner: &AgentName) {
        self.change(id, |task| task.owner = owner.clone());
    }

    /// Has the task wait until it is started again.
    pub fn put_back(&mut self, id: TaskId) {
        self.change(id, |task| task.state = TaskState::Waiting);
    }

    pub fn close_run(&mut self) {
        self.of_last_run.clear();
        for task in self.all() {
            self.of_last_run.insert(task.id, task);
        }
        self.unfinished.clear();
        self.finished.clear();
        self.unreviewed.set(BTreeSet::new());
        self.last_id.set(TaskId::default());
    }

    fn waiting(&self) -> impl Iterator<Item = &Task> {
        self.unfinished().filter(|task| task.state == TaskState::Waiting)
    }

    fn change(&mut self, id: TaskId, change: impl FnOnce(&mut Task)) {
        let Ok(mut task) = self.get(id).cloned() else { return };
        change(&mut task);
        self.store_task(task);
    }

    fn store_task(&mut self, task: Task) {
        self.unfinished.remove(&task.id);
        self.finished.remove(&task.id);
        let table = if task.state.is_unfinished() { &mut self.unfinished } else { &mut self.finished };
        table.insert(task.id, task);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_ready_when_those_before_it_are_done_or_a_correction_has_freed_it() {
        let mut tasks = Tasks::default();
        let mut add = |after: &[TaskId]| tasks.add(&Actor::User, "fe".into(), None, "job".into(), after).unwrap();
        let first = add(&[]);
        let second = add(&[]);
        let third = add(&[first, second, first]);
        tasks.finish(first, &Actor::User, String::new());
        tasks.cancel(second);
        assert_eq!((tasks.ready(), tasks.waiting_for(second)), (vec![], vec![third]));
        assert!(matches!(
            tasks.add(&Actor::User, "fe".into(), None, "job".into(), &[second]),
            Err(Refusal::TaskOver { .. })
        ));
        tasks.correct(third, &Actor::User, "go on".into());
        assert_eq!(tasks.ready()[0].after, [first]);
    }

    #[test]
    fn a_correction_opens_a_finished_task_and_keeps_its_report() {
        let mut tasks = Tasks::default();
        let id = tasks.add(&Actor::User, "fe".into(), None, "job".into(), &[]).unwrap();
        tasks.finish(id, &Actor::User, "built".into());
        assert!(tasks.get_unfinished(id).is_err());
        tasks.correct(id, &Actor::User, "again".into());
        assert_eq!((tasks.open().count(), tasks.count()), (1, 1));
        let task = tasks.get(id).unwrap();
        assert_eq!((task.history.len(), task.result()), (2, None));
    }
}
