//! The simulation's repository: a branch, and a supervisor that lands a task on it in steps between which it can die.

use super::World;
use crate::model::{
    Check, CommandResult, ExitCause, LandingEnd, LandingOrder, Setback, Site, TaskCommit, TaskId, TaskState, TreeId,
    TreeName, TreeOrder, TreeReport,
};

#[derive(Default)]
pub struct Repository {
    branch: Vec<Commit>,
    landing: Option<(LandingOrder, Stage)>,
    preparing: Vec<TreeOrder>,
}

#[derive(Clone, PartialEq)]
struct Commit {
    task: TaskId,
    /// Which of the task's landings it is.
    number: usize,
    /// Two commits in a row with the same flavour pass alone, and fail together.
    flavour: u8,
}

enum Stage {
    Ordered,
    Checked(Commit),
    Moved,
}

pub fn site() -> Site {
    Site { branch: "b".into(), base: "0".into(), tip: "0".into(), trees: "/trees".into(), prefix: "".into() }
}

fn as_reported(task: TaskId, number: usize) -> TaskCommit {
    TaskCommit { task, commit: format!("{task}.{number}").as_str().into(), files: Vec::new() }
}

impl Repository {
    pub fn begin_landing(&mut self, order: LandingOrder) {
        assert!(self.landing.replace((order, Stage::Ordered)).is_none(), "two landings at once");
    }

    pub fn begin_tree(&mut self, order: TreeOrder) {
        let is_landing = self.landing.as_ref().is_some_and(|(it, _)| TreeName::from(&it.landing.owner) == order.name);
        assert!(!is_landing, "a tree is moved while it is being landed");
        self.preparing.push(order);
    }

    pub fn lose_supervisor(&mut self) {
        self.landing = None;
        self.preparing.clear();
    }

    pub fn is_busy(&self) -> bool {
        self.landing.is_some() || !self.preparing.is_empty()
    }

    pub fn commits(&self) -> usize {
        self.branch.len()
    }

    fn has(&self, task: TaskId, number: usize) -> bool {
        self.branch.iter().any(|commit| (commit.task, commit.number) == (task, number))
    }
}

impl World<'_> {
    pub(super) fn end_trees(&mut self) {
        for order in std::mem::take(&mut self.repository.preparing) {
            self.ledger.observe().tree_prepared(&order, Ok(TreeReport::default()));
            self.settle();
        }
    }

    /// Takes the running landing one step on.
    pub(super) fn land(&mut self) {
        let Some((order, stage)) = self.repository.landing.take() else { return };
        let (task, number, team) = (order.landing.task, order.number, self.ledger.observe());
        let next = match stage {
            Stage::Ordered if self.repository.has(task, number) => Ok(Stage::Moved),
            Stage::Ordered if order.landing.hands_over => Err(Some(LandingEnd::HandedOver(as_reported(task, 0)))),
            Stage::Ordered => {
                let flavour = self.random.u8(..3);
                let fails = self.repository.branch.last().is_some_and(|last| last.flavour == flavour);
                let end = ExitCause::Status(fails.into());
                let result = CommandResult { command: "test".into(), end, seconds: 0.0, output: String::new() };
                let check: Check = team.landing_checked(task, TreeId(self.random.u64(4..)), vec![result], false);
                if check.is_green() {
                    Ok(Stage::Checked(Commit { task, number, flavour }))
                } else {
                    Err(Some(LandingEnd::SentBack(Setback::Red { check })))
                }
            }
            Stage::Checked(commit) if team.may_land(&order) => {
                self.repository.branch.push(commit);
                Ok(Stage::Moved)
            }
            Stage::Checked(_) => Err(None),
            Stage::Moved => Err(Some(LandingEnd::Landed(vec![as_reported(task, number)]))),
        };
        match next {
            Ok(stage) => self.repository.landing = Some((order, stage)),
            Err(end) => team.landing_ended(&order, end),
        }
        self.settle();
    }

    pub(super) fn check_branch(&self) {
        let branch = &self.repository.branch;
        assert!(branch.windows(2).all(|pair| pair[0].flavour != pair[1].flavour), "the branch is red");
        let has_tree = |agent| self.team().tree_of(agent).is_some_and(|tree| tree.agent().is_some());
        for task in self.team().topics_and_tasks().1.iter().filter(|task| task.state == TaskState::Done) {
            let has_landed = self.repository.has(task.id, task.landings);
            assert!(has_landed || !has_tree(&task.owner), "task {} is done, and is not on the branch", task.id);
        }
    }
}
