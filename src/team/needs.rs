//! What only the user can deal with, and telling them through `notify`.

use super::{Effect, Team, state::progress::Standstill};
use crate::model::{Actor, AgentName, AgentNeed, ExitCause, Job, JobEnd, JobId, LogEvent, Need, Pause};

impl Team {
    pub(super) fn needs(&self) -> Vec<Need> {
        let of_agent = |name: &AgentName| {
            let is_an_ask =
                |need: &AgentNeed| matches!(need, AgentNeed::Blocked(_)) && self.asks.of(name).next().is_some();
            Some(Need::Agent(name.clone(), self.agents[name].need().filter(|need| !is_an_ask(need))?))
        };
        let mut needs: Vec<_> = self.asks.all().cloned().map(Need::Ask).collect();
        needs.extend(self.config.agents().filter(|_| self.running).filter_map(of_agent));
        needs.extend(self.copies.problem().cloned().map(Need::BoardFile));
        let failures = self.workspace.in_use().filter_map(|tree| self.workspace.failure_of(tree));
        needs.extend(
            failures.chain(self.workspace.landing_problem()).filter(|_| self.running).cloned().map(Need::Workspace),
        );
        needs.extend(self.changes.problem().cloned().map(Need::NoCheckpoints));
        let paused = self.run.paused().map(|why| Need::Paused { why, budget_usd: self.config.budget_usd });
        needs.extend(paused.or_else(|| self.standstill_need()).filter(|_| self.running));
        let mut unread = self.mailboxes.waking(&Actor::User);
        if let Some(latest) = unread.next_back() {
            needs.push(Need::Unread { latest: latest.clone(), earlier: unread.count() });
        }
        needs
    }

    /// While the lead's message is unread, that is the one line that the user needs.
    fn standstill_need(&self) -> Option<Need> {
        let is_users = matches!(self.progress.standstill(), Standstill::LeftToUser { .. });
        let stands = is_users && !self.mailboxes.has_waking(&Actor::User) && self.is_at_a_standstill();
        stands.then(|| Need::Standstill {
            lead: self.lead(),
            lead_stopped: self.agents[&self.config.lead].process.is_stopped(),
        })
    }

    /// Runs `notify` once for each new need.
    pub(super) fn announce_needs(&mut self) {
        let needs = self.needs();
        for need in &needs {
            if self.running && !self.config.notify.is_empty() && !self.is_known(need) {
                self.start_job(Job::Notify(need.clone()));
            }
            if matches!(need, Need::Standstill { .. }) {
                self.progress.escalate(Standstill::LeftToUser { notified: true });
            }
        }
        self.told = needs;
    }

    fn is_known(&self, need: &Need) -> bool {
        match need {
            Need::Paused { why: Pause::Asked, .. } => true,
            Need::Standstill { .. } => self.progress.standstill() == Standstill::LeftToUser { notified: true },
            Need::Ask(ask) => self.told.iter().any(|told| matches!(told, Need::Ask(told) if told.id == ask.id)),
            _ => self.told.contains(need),
        }
    }

    fn start_job(&mut self, job: Job) {
        let id = self.jobs.start(job.clone());
        self.effects.push(Effect::StartJob(id, job));
    }

    pub fn job_ended(&mut self, id: JobId, end: JobEnd) {
        let job = self.jobs.end(id);
        match job {
            Some(Job::Notify(_)) if end.cause != ExitCause::Status(0) => {
                // Its output can quote an agent's command or a webhook's address, and the log goes into the archive.
                self.record(Actor::Teamctl, None, LogEvent::NotifyFailed(end.cause));
            }
            Some(Job::Notify(_)) | None => {}
        }
    }
}
