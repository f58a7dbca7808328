//! Moving a finished run's boards into the archive, beside its retro.md.

use super::Engine;
use crate::{
    error::{Error, Result},
    files,
    model::{AgentName, BoardFile, Figures, LogEntry, LogKind, Retrospective},
    text,
};
use std::path::PathBuf;

impl Engine {
    /// Each step can be repeated, and the run is forgotten only when all are done.
    pub fn archive(&mut self) -> Result<()> {
        self.set_clock();
        self.look_at_boards(true);
        let archive = self.team.saved.run.archive.clone().unwrap_or_else(|| self.new_folder());
        self.team.saved.run.edit().archive = Some(archive.clone());
        self.commit()?;

        let (positions, log): (Vec<_>, _) =
            self.store.log(self.team.saved.run.log_start, None, None)?.into_iter().unzip();
        let retrospective = self.retrospective(archive.clone(), log);
        let folder = self.project.root.join(archive);
        files::write(&folder.join("retro.md"), &self.renderer().retro(&retrospective))?;
        for (file, name) in BoardFile::BOTH.into_iter().zip(["WHITEBOARD.md", "DISCUSSIONS.md"]) {
            let (from, to) = (self.project.root.join(self.config().file(file)), folder.join(name));
            if from.exists() {
                std::fs::rename(&from, &to).map_err(|error| Error::io("move", &from, error))?;
            }
            if self.team.saved.copies.has(file) && !to.metadata().is_ok_and(|file| file.len() > 0) {
                files::write(&to, self.boards.text(file))?;
            }
        }
        let log_end = positions.last().copied().unwrap_or(self.team.saved.run.log_start);
        self.team.close_run(retrospective.runs.last().cloned().unwrap_or_default(), log_end);
        self.recall_boards();
        self.team.board_problem = None;
        self.commit()
    }

    /// Such as `team-runs/2027-01-02-add-a-button`.
    fn new_folder(&self) -> PathBuf {
        let run = &self.team.saved.run;
        let goal: String = text::fold(run.goal.as_deref().unwrap_or_default()).chars().take(40).collect();
        let words = goal.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = words
            .fold(text::local_time(run.started.unwrap_or(self.team.now.wall), "%F"), |name, word| name + "-" + word);
        let names =
            (1..).map(|n| self.config().archive.join(if n == 1 { name.clone() } else { format!("{name}-{n}") }));
        names.into_iter().find(|folder| !self.project.root.join(folder).exists()).unwrap_or_default()
    }

    fn retrospective(&self, archive: PathBuf, log: Vec<LogEntry>) -> Retrospective {
        let (saved, ended) = (&self.team.saved, self.team.now.wall);
        let count = |kind| log.iter().filter(|entry| entry.kind == kind).count();
        // A role that was removed during the run still took part in it.
        let removed = saved.seats.keys().filter(|name| self.config().role_of(name).is_none());
        let costs: Vec<_> =
            self.config().agents().chain(removed).map(|name| (name.clone(), saved.seat(name).cost_usd)).collect();
        let figures = Figures {
            goal: saved.run.goal.clone(),
            archive,
            started: saved.run.started.unwrap_or(ended),
            ended,
            topics: count(LogKind::Topic),
            decisions: count(LogKind::Decision),
            revisions: count(LogKind::Revision),
            tasks: saved.tasks.len() + saved.finished_tasks.len(),
            reopened: count(LogKind::Reopened),
            compactions: count(LogKind::Compaction),
            stalls: count(LogKind::Stall),
            rebriefs: count(LogKind::Rebrief),
            messages: count(LogKind::Message),
            cost_usd: self.team.cost(),
        };
        let answer_of =
            |(name, _): &(AgentName, f64)| saved.run.answers.iter().find(|answer| answer.agent == *name).cloned();
        Retrospective {
            runs: saved.past_runs.values().cloned().chain([figures]).collect(),
            summary: saved.run.last_summary.clone(),
            answers: costs.iter().filter_map(answer_of).collect(),
            lessons: saved.run.lessons.iter().filter_map(|id| saved.lessons.get(id)).cloned().collect(),
            unfinished: saved.tasks.values().cloned().collect(),
            costs,
            log,
        }
    }
}
