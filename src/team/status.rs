//! The team as it is shown: each agent's state, and the listings.

use super::{
    Outcome, Ruling, Team,
    live::{Halt, Phase, Wish},
};
use crate::{
    config::Role,
    model::{
        Actor, AgentName, AgentState, AgentStatus, BoardView, Failure, LogKind, Need, Refusal, Reply, ReportedActivity,
        Status, Subject, Topic, TopicId,
    },
};

impl Team {
    pub(super) fn read(&self, actor: &Actor, what: Subject, id: Option<u64>) -> Ruling {
        let missing = |id| Refusal::NoSuch { what, id };
        let topic = |topic: &Topic| Topic { waiting_for: self.waiting_for(topic.id), ..topic.clone() };
        Ok(Outcome::View(match (what, id) {
            (Subject::Team, _) => Reply::Status(Box::new(self.status())),
            (Subject::Board, _) => Reply::Board(BoardView {
                revision: self.saved.counters.revision,
                entries: self.saved.entries.values().cloned().collect(),
                problem: self.board_problem.as_ref().map(|problem| problem.cause.clone()),
            }),
            (Subject::Topics, None) => Reply::Topics(self.topics.values().map(topic).collect()),
            (Subject::Topic, None) => return Err(Refusal::NeedsId),
            (Subject::Topics | Subject::Topic, Some(id)) => {
                Reply::Topic(topic(self.topics.get(&TopicId(id)).ok_or(missing(id))?))
            }
            (Subject::Tasks, _) => {
                let all = self.saved.tasks.values().chain(self.saved.finished_tasks.values());
                let mut tasks: Vec<_> = all.filter(|task| id.is_none_or(|id| task.id.0 == id)).cloned().collect();
                tasks.sort_by_key(|task| task.id);
                id.filter(|_| tasks.is_empty()).map_or(Ok(Reply::Tasks(tasks)), |id| Err(missing(id)))?
            }
            (Subject::Messages, _) => {
                let mail: Vec<_> = self
                    .latest(actor)
                    .into_iter()
                    .filter(|mail| id.is_none_or(|id| mail.id.0 == id))
                    .cloned()
                    .collect();
                return id.filter(|_| mail.is_empty()).map_or(Ok(Outcome::Mail(mail)), |id| Err(missing(id)));
            }
        }))
    }

    pub fn status(&self) -> Status {
        let needs = self.needs();
        let agent = |(role, name): (&Role, &AgentName)| {
            let (live, seat) = (&self.live[name], self.saved.seat(name));
            let (state, detail) = self.state(name);
            AgentStatus {
                name: name.clone(),
                role: role.name.clone(),
                title: role.title.clone(),
                lead: *name == self.config.lead,
                state,
                detail,
                ready: live.is_ready() && state != AgentState::Starting,
                pid: seat.process.filter(|_| !live.is_stopped()).map(|process| process.pid),
                session_id: seat.conversation.clone(),
                board_revision: seat.revision,
                queued: self.queued(&name.into()),
                open_tasks: self.saved.tasks.values().filter(|task| task.owner == *name).count(),
                restarts: live.restarts,
                resets_at: live.session.resets_at.filter(|_| state == AgentState::Limited),
                context_percent: seat.context_percent,
                cost_usd: seat.cost_usd,
            }
        };
        Status {
            team: self.config.name.clone(),
            running: self.running,
            goal: self.saved.run.goal.clone(),
            board_revision: self.saved.counters.revision,
            cost_usd: self.cost(),
            budget_usd: self.config.budget_usd,
            needs_user: needs.iter().map(Need::line).collect(),
            needs,
            agents: self
                .config
                .roles
                .iter()
                .flat_map(|role| role.agents.iter().map(move |name| (role, name)))
                .map(agent)
                .collect(),
            changes: self.changes,
            paused: self.saved.run.paused.is_some(),
            goal_done: self.saved.run.done.is_some(),
            summary: self.saved.run.done.clone(),
            started: self.saved.run.started,
            finishing: self.finish_progress(),
            runs_finished: self.saved.past_runs.len(),
            last_archive: self.saved.past_runs.values().next_back().map(|run| run.archive.clone()),
            ..Status::default()
        }
    }

    pub fn cost(&self) -> f64 {
        self.saved.seats.values().fold(0.0, |sum, seat| sum + seat.cost_usd)
    }

    pub(super) fn state(&self, agent: &AgentName) -> (AgentState, String) {
        use AgentState::{Blocked, Error, Idle, Limited, Stalled, Starting, Stopped, Working};
        let live = &self.live[agent];
        let session = &live.session;
        let (state, detail) = match (&live.phase, &session.pulse, &session.trouble) {
            (Phase::Stopped(Halt::Asked), ..) => (Stopped, ""),
            (Phase::Stopped(Halt::Quit), ..) => (Stopped, "quit by the user"),
            (Phase::Stopped(Halt::Failed(how)), ..) => (Stopped, how.as_str()),
            (Phase::BehindLead, ..) => (Starting, "waits for the lead to start"),
            (Phase::Due(_), ..) => (Starting, "restarting"),
            (Phase::Ending, ..) if live.wish == Some(Wish::Stop) => {
                (if session.turn.is_some() { Working } else { Idle }, AgentStatus::STOPPING)
            }
            (Phase::Ending, ..) => (Starting, "restarting"),
            (_, Some(ReportedActivity::Blocked(what)), _) => (Blocked, what.as_str()),
            _ if session.late => (Blocked, "has not started; it may be showing a dialog or a login"),
            _ if !live.is_ready() => (Starting, ""),
            (.., Some(trouble)) if trouble.failure == Failure::Limit => (Limited, trouble.words.as_str()),
            (.., Some(trouble)) => (Error, trouble.words.as_str()),
            _ if live.watch.stalled => (Stalled, "owes work, and is making no progress"),
            (_, Some(ReportedActivity::Working(what)), _)
                if what.is_empty() && session.turn.is_none() && session.background =>
            {
                (Working, "waits for a background job")
            }
            (_, Some(ReportedActivity::Working(what)), _) => (Working, what.as_str()),
            _ if session.turn.is_some() => (Working, ""),
            _ if !session.posts.is_empty() && !session.has_had_turn => (Working, ""),
            _ if self.saved.run.paused.is_some() => (Idle, "paused"),
            _ => (Idle, ""),
        };
        (state, detail.into())
    }

    pub(super) fn log_state(&mut self, agent: &AgentName) {
        // The detail is left out: it can quote a command, and with it a secret.
        let (state, _) = self.state(agent);
        if std::mem::replace(&mut self.live(agent).logged, state) != state {
            self.record(LogKind::State, agent, None, state.to_string());
        }
    }
}
