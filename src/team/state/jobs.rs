//! The jobs that are running.
//!
//! They are not stored. A job is started because of some other state, and after a crash that state has it started again.

use crate::model::{Job, JobId};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Jobs {
    running: BTreeMap<JobId, Job>,
    last_id: JobId,
}

impl Jobs {
    pub fn start(&mut self, job: Job) -> JobId {
        self.last_id = self.last_id.next();
        self.running.insert(self.last_id, job);
        self.last_id
    }

    /// The job that has ended, unless its end has been reported before.
    pub fn end(&mut self, id: JobId) -> Option<Job> {
        self.running.remove(&id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Need;

    #[test]
    fn each_job_ends_once_and_in_any_order() {
        let mut jobs = Jobs::default();
        let job = |lead: &str| Job::Notify(Need::Standstill { lead: lead.into(), lead_stopped: false });
        let [first, second] = ["a", "b"].map(|lead| jobs.start(job(lead)));
        assert_eq!([second, first, second].map(|id| jobs.end(id)), [Some(job("b")), Some(job("a")), None]);
    }
}
