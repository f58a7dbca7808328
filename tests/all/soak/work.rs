//! The soak's asks, and its work on the files: in a shared tree, and through the merge queue.

use crate::rig::{Rig, Step, has};
use std::collections::{BTreeMap, BTreeSet};

/// A command that needs approval may run only if it has been approved.
#[derive(Default)]
pub struct Asks {
    approved: BTreeSet<String>,
    denied: usize,
}

impl Asks {
    pub fn provoke(rig: &Rig, agent: &str, round: usize) {
        rig.model.script(agent, [Step::bash(&format!("touch ~/asked-{round}"))]);
    }

    /// An ask may go with its agent at any moment.
    pub fn answer(&mut self, rig: &Rig, random: &mut fastrand::Rng) {
        for ask in rig.json(&["asks"]).as_array().unwrap() {
            let command = ask["input"]["command"].as_str().unwrap_or_default();
            let verb = if random.bool() || !command.starts_with("touch") { "approve" } else { "deny" };
            match (rig.run(&[verb, &ask["id"].to_string()]).code, verb) {
                (0, "approve") => self.approved.extend(command.strip_prefix("touch ~/").map(String::from)),
                (0, _) => self.denied += 1,
                _ => {}
            }
        }
    }

    pub fn check(&self, rig: &Rig) {
        let ran: BTreeSet<_> = rig.sh("cd; ls | grep asked-").lines().map(String::from).collect();
        println!("{} asks approved, of which {} ran, and {} denied", self.approved.len(), ran.len(), self.denied);
        assert!(ran.is_subset(&self.approved) && self.denied > 0);
    }
}

pub trait Work {
    fn take_a_step(&mut self, rig: &Rig, agent: &str, round: usize);
    fn undo_something(&mut self, rig: &Rig);
    /// With the team up, and nothing being killed any more.
    fn check(&mut self, rig: &Rig);
}

#[derive(Default)]
pub struct SharedTree {
    undone: usize,
}

impl Work for SharedTree {
    /// Each version is noted outside the project before it is written.
    fn take_a_step(&mut self, rig: &Rig, agent: &str, round: usize) {
        let file = round % 7;
        let script = format!(
            "echo file-{file} {round} >> ~/written; echo {round} > ~/new-{round}; mv ~/new-{round} ./file-{file}"
        );
        rig.model.script(agent, [Step::bash(&script)]);
    }

    fn undo_something(&mut self, rig: &Rig) {
        if let Some(last) = rig.json(&["changes"]).as_array().unwrap().last() {
            self.undone += usize::from(rig.run(&["undo", "--change", &last["id"].to_string()]).code == 0);
        }
    }

    /// Going back change by change, each file has only what was once written to it, and in the end none is left.
    fn check(&mut self, rig: &Rig) {
        rig.ok(&["down"]);
        let written = std::fs::read_to_string(rig.home.join("written")).unwrap();
        let changes = rig.json(&["changes"]).as_array().unwrap().clone();
        for change in changes.iter().rev() {
            rig.ok(&["undo", "--change", &change["id"].to_string()]);
            for file in rig.sh("grep -H . file-* || true").lines() {
                has(&written, &[&format!("{}\n", file.replace(':', " "))]);
            }
        }
        println!("{} undos among the kills, and then all {} changes undone", self.undone, changes.len());
        assert!(self.undone > 0 && rig.sh("ls").lines().all(|name| !name.starts_with("file-")));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Lands,
    FailsItsCheck,
    Undone,
}

/// FE has one task at a time, which adds one file.
#[derive(Default)]
pub struct MergeQueue {
    tasks: BTreeMap<u64, Fate>,
}

impl MergeQueue {
    /// Whether the last task is over. One that has been sent back is cancelled.
    fn settle(&self, rig: &Rig) -> bool {
        let Some((id, fate)) = self.tasks.last_key_value() else { return true };
        let task = rig.json(&["task", "show", &id.to_string()]);
        if task["state"] == "open" && !task["setback"].is_null() {
            assert_eq!(*fate, Fate::FailsItsCheck, "{task}");
            rig.ok(&["task", "cancel", &id.to_string()]);
        }
        task["state"] != "open"
    }
}

impl Work for MergeQueue {
    fn take_a_step(&mut self, rig: &Rig, _: &str, round: usize) {
        // A cancelled task's work is put away only between FE's calls, and with it whatever else is in the tree.
        if !self.settle(rig) || !rig.sh_in("fe", "grep -ls Fails work-* || true").is_empty() {
            return;
        }
        let text = format!("Add {round}");
        rig.ok(&["task", "assign", "fe", &text]);
        let id = rig.json(&["task"]).as_array().unwrap().last().unwrap()["id"].as_u64().unwrap();
        rig.run(&["up", "-d"]);
        rig.until(|status| status.agent("fe").is_some_and(|fe| !fe.detail.contains("worktree")));
        let fate = if round.is_multiple_of(5) { Fate::FailsItsCheck } else { Fate::Lands };
        rig.sh_in("fe", &format!("echo {fate:?} > work-{id}"));
        rig.ok(&["task", "done", &id.to_string()]);
        self.tasks.insert(id, fate);
    }

    fn undo_something(&mut self, rig: &Rig) {
        let mut landed = self.tasks.iter_mut().rev().skip(1).filter(|(_, fate)| **fate == Fate::Lands);
        if let Some((id, fate)) = landed.next() {
            rig.ok(&["undo", "--task", &id.to_string()]);
            *fate = Fate::Undone;
        }
    }

    /// Each task that passes has landed exactly once, and the branch has just those that were not undone.
    fn check(&mut self, rig: &Rig) {
        rig.until(|status| status.queue.is_empty());
        self.settle(rig);
        let branch = rig.status().branch.unwrap();
        let with = |wanted: fn(Fate) -> bool| {
            let mut files: Vec<_> =
                self.tasks.iter().filter(|(_, fate)| wanted(**fate)).map(|(id, _)| format!("work-{id}\n")).collect();
            files.sort();
            files
        };
        let (standing, landed) = (with(|fate| fate == Fate::Lands), with(|fate| fate != Fate::FailsItsCheck));
        assert_eq!(rig.sh(&format!("git ls-tree --name-only {branch} | grep work- | sort")), standing.concat());
        assert_eq!(
            rig.sh(&format!("git log --diff-filter=A --name-only --format= HEAD..{branch} | sort")),
            landed.concat()
        );
        let (undone, red) = (landed.len() - standing.len(), self.tasks.len() - landed.len());
        println!("{} tasks landed, of which {undone} were undone; {red} failed their check", landed.len());
        assert!(undone > 0 && red > 0);
        rig.ok(&["finish", "--force", "--no-retro"]);
        rig.sh("git fsck --no-dangling; git diff --quiet HEAD");
    }
}
