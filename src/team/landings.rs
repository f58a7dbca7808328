//! The merge queue: a task that is reported in a worktree is done only when its work has landed.

use super::{
    Effect, Ruling, Team,
    agenda::{Due, Step},
    state::changes::files_of,
};
use crate::{
    model::{
        Actor, AgentName, Answer, Check, CheckReason, CommandResult, CommitId, FileList, Landing, LandingEnd,
        LandingOrder, LogEvent, MessageBody, Refusal, Setback, Task, TaskCommit, TaskId, TaskState, TreeId, TreeName,
        TreeWish,
    },
    view::Queued,
};

const SYNC: TreeWish = TreeWish { shelve: None, release: false, sync: true };

impl Team {
    pub(super) fn queue_landing(&mut self, by: &Actor, task: &Task, summary: String, hands_over: bool) -> Ruling {
        let role = self.config.role_of(&task.owner).filter(|_| !self.workspace.is_queued(task.id));
        let role = role.ok_or(Refusal::Landing { task: task.id })?.name.clone();
        self.workspace.enqueue(Landing {
            task: task.id,
            owner: task.owner.clone(),
            role,
            by: by.clone(),
            summary,
            hands_over,
        });
        self.record_progress(by, None, LogEvent::TaskQueued(task.id));
        if let Some(agent) = by.agent() {
            let lead = Actor::from(&self.lead());
            self.agent_mut(agent).askers.mark_answered(&lead);
        }
        Ok(Answer::TaskQueued { task: task.id }.into())
    }

    /// Landings and checks use the same tree, so one is made at a time.
    pub(super) fn next_landing_step(&self) -> Option<Due<Step>> {
        let tree = TreeName::from(&self.workspace.queue().first()?.owner);
        let is_ready = self.workspace.step_of(&tree).is_none() && !self.workspace.has_other_work(&tree);
        let may_start = self.running && !self.checks.is_running() && is_ready;
        self.workspace.next_landing().filter(|_| may_start).map(|at| (at, Step::Land))
    }

    pub(super) fn start_landing(&mut self) {
        let Some(landing) = self.workspace.queue().first().cloned() else { return };
        let Ok(task) = self.tasks.get(landing.task) else { return self.workspace.withdraw(landing.task) };
        let order = LandingOrder {
            text: task.text.clone(),
            number: task.landings + 1,
            under: self.tasks.handed_over_to(task),
            landing,
        };
        self.workspace.begin_landing(TreeName::from(&order.landing.owner));
        self.effects.push(Effect::Land(Box::new(order)));
    }

    /// A task that has been corrected or cancelled during its check is not to land.
    pub fn may_land(&self, order: &LandingOrder) -> bool {
        let is_as_it_was = |task: &Task| self.tasks.handed_over_to(task) == order.under;
        self.workspace.queue().first() == Some(&order.landing)
            && self.tasks.get(order.landing.task).is_ok_and(is_as_it_was)
    }

    /// The results for this tree, if it has passed before.
    pub fn passed_before(&self, tree: TreeId) -> Option<Vec<CommandResult>> {
        self.checks.passed(tree, &self.config.verify.commands)
    }

    pub fn landing_checked(&mut self, task: TaskId, tree: TreeId, results: Vec<CommandResult>, reused: bool) -> Check {
        let check =
            Check { at: self.now.wall, reasons: vec![CheckReason::Task(task)], results, reused, ..Check::default() };
        if check.is_green() {
            self.checks.remember(tree, &check.results);
        }
        self.checks.keep(self.run_id(), check.clone());
        self.record_progress(&Actor::Teamctl, None, LogEvent::Checked(check.clone()));
        check
    }

    /// With no `end`, the landing is to be made again if it is still wanted. Its commits have been seen as changes.
    pub fn landing_ended(&mut self, order: &LandingOrder, end: Option<LandingEnd>) {
        let (landing, is_wanted) = (&order.landing, self.may_land(order));
        let had_problem = self.workspace.landing_problem().is_some();
        self.workspace.end_landing();
        match end {
            Some(LandingEnd::Landed(commits)) => self.landed(order, &commits, is_wanted),
            Some(LandingEnd::HandedOver(handed)) if is_wanted => self.handed_over(landing, handed),
            Some(LandingEnd::SentBack(setback)) if is_wanted => self.send_back(landing, setback),
            Some(LandingEnd::Stuck { problem, retries_by_itself }) if is_wanted => {
                if !had_problem {
                    self.record(Actor::Teamctl, None, LogEvent::LandingStuck(problem.cause.clone()));
                }
                self.workspace.mark_stuck(self.now.awake, problem, retries_by_itself);
            }
            _ => {}
        }
        self.clear_up_after_removed();
        self.start_ready_tasks();
    }

    /// If it `is_wanted` no longer, a correction has come just as the branch moved, and the task stays open for that.
    fn landed(&mut self, LandingOrder { landing, under, .. }: &LandingOrder, commits: &[TaskCommit], is_wanted: bool) {
        let run = self.run_id();
        self.changes.mark_left_tree(run, &landing.owner, landing.task);
        self.workspace.forget_overlaps_of(&landing.owner);
        if let Some(last) = commits.last() {
            self.branch_moved(last.commit.clone());
        }
        if !landing.hands_over {
            for (task, _) in under {
                self.tasks.mark_landed(*task, true);
                self.record_progress(&Actor::Teamctl, None, LogEvent::TaskLanded(*task));
            }
        }
        self.tasks.mark_landed(landing.task, false);
        let Some(task) = self.tasks.get(landing.task).ok().filter(|_| is_wanted).cloned() else { return };
        self.workspace.withdraw(task.id);
        self.finish_task(&landing.by, &task, landing.summary.clone());
        let is_its = |check: &&Check| check.reasons == [CheckReason::Task(task.id)] && !commits.is_empty();
        let check = self.checks.of_run(run).next_back().filter(is_its).cloned();
        self.report_to_lead(task.id, check);
    }

    pub fn branch_moved(&mut self, tip: CommitId) {
        self.workspace.set_tip(self.run_id(), tip);
        if self.workspace.in_use().any(|tree| *tree == TreeName::shared()) {
            self.workspace.wish(&TreeName::shared(), SYNC);
        }
    }

    fn handed_over(&mut self, Landing { task, owner, by, summary, .. }: &Landing, handed: TaskCommit) {
        self.workspace.withdraw(*task);
        self.changes.mark_left_tree(self.run_id(), owner, *task);
        self.tasks.hand_over(*task, by, summary.clone(), handed.commit);
        self.workspace.wish(&owner.into(), TreeWish { release: true, ..SYNC });
        self.record_progress(by, None, LogEvent::TaskHandedOver { task: *task, summary: summary.clone() });
        let (files, waiting) = (FileList::of(&handed.files, 0), self.tasks.waiting_for(*task));
        self.wake_lead_with_report(
            by,
            MessageBody::HandedOver { task: *task, summary: summary.clone(), files, waiting },
        );
    }

    fn send_back(&mut self, Landing { task, owner, .. }: &Landing, setback: Setback) {
        self.workspace.withdraw(*task);
        self.tasks.set_setback(*task, setback.clone());
        self.record_progress(
            &Actor::Teamctl,
            Some(owner),
            LogEvent::TaskSentBack { task: *task, setback: setback.clone() },
        );
        if self.config.has_agent(owner) {
            // It has to see what its work was merged with.
            self.workspace.wish(&owner.into(), SYNC);
            self.tell(&Actor::Teamctl, owner, MessageBody::SentBack { task: *task, setback }, true);
            self.count_round(*task, owner);
        }
    }

    /// The work of a cancelled task must not land with its owner's next.
    pub(super) fn shelve(&mut self, task: &Task) {
        self.workspace.withdraw(task.id);
        if task.state == TaskState::Open && self.own_tree_of(&task.owner).is_some() {
            self.changes.mark_left_tree(self.run_id(), &task.owner, task.id);
            self.want_tree(&task.owner, TreeWish { shelve: Some(task.id), ..SYNC });
        }
        if task.state == TaskState::HandedOver {
            for later in self.tasks.started_after(task.id) {
                self.sync_tree_of(&later.owner);
                let body = MessageBody::EarlierCancelled { task: later.id, earlier: task.id };
                self.tell(&Actor::Teamctl, &later.owner, body, false);
            }
        }
    }

    /// A cancelled task that is reopened gets its work back. That may have happened already.
    pub(super) fn keep_for_reopening(&mut self, task: TaskId, work: CommitId) {
        self.tasks.set_handed(task, work);
        let owner = self.tasks.open().find(|open| open.id == task).map(|open| open.owner.clone());
        if let Some(owner) = owner {
            self.sync_tree_of(&owner);
        }
    }

    pub(super) fn sync_tree_of(&mut self, agent: &AgentName) {
        if self.own_tree_of(agent).is_some() {
            self.want_tree(agent, SYNC);
        }
    }

    /// Work that is in no task would never land.
    pub(super) fn require_all_landed(&self) -> Ruling<()> {
        for agent in self.config.agents().filter(|agent| self.own_tree_of(agent).is_some()) {
            let files =
                files_of(self.changes.unclaimed(self.run_id(), agent).filter(|change| change.is_standing_work()));
            if !files.is_empty() {
                return Err(Refusal::Unlanded { agent: agent.clone(), files });
            }
        }
        Ok(())
    }

    pub(super) fn queue_view(&self) -> Vec<Queued> {
        let step = |at| {
            self.workspace.landing_step().filter(|_| at == 0).map(|step| if step.is_empty() { "merging" } else { step })
        };
        let queued = |(at, landing): (usize, &Landing)| Queued {
            task: landing.task,
            owner: landing.owner.clone(),
            step: step(at).map(String::from),
        };
        self.workspace.queue().iter().enumerate().map(queued).collect()
    }
}
