//! How far a process has got with starting: its conversation, and the team's tools.

use std::time::Duration;

/// The tools reach the model a moment after they are listed. A request made sooner goes without them.
const TOOLS_SETTLE: Duration = Duration::from_millis(250);
/// Time enough for a server that the user is reconnecting, or for the exit of an agent that is taking it along.
const TOOLS_GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub struct Startup {
    stage: Stage,
    /// Its first hook has been seen running.
    hook_seen: bool,
    tools: Option<Tools>,
    /// Its first request would have the team's tools, or there is no point in waiting for them any longer.
    equipped: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Launched,
    /// It has said nothing for too long, and may be showing a dialog that reports nothing.
    Late,
    /// It has a conversation.
    Began,
}

#[derive(Clone, Copy)]
struct Tools {
    first_listed: Duration,
    /// The servers that have listed them and still run.
    servers: u32,
    last_server_ended: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StartupStep {
    MarkEquipped,
    MarkLate,
    /// Nothing starts the tools' server again, and without it the agent is cut off.
    RestartForTools,
}

impl Startup {
    pub fn has_begun(&self) -> bool {
        self.stage == Stage::Began
    }

    pub fn has_hooks(&self) -> bool {
        self.has_begun() || self.hook_seen
    }

    pub fn is_late(&self) -> bool {
        self.stage == Stage::Late
    }

    pub fn is_equipped(&self) -> bool {
        self.equipped
    }

    pub fn is_ready(&self) -> bool {
        self.has_begun() && (self.tools.is_some() || self.equipped)
    }

    pub fn lacks_tools(&self) -> bool {
        self.equipped && self.tools.is_none()
    }

    /// Whether a post would get its receipt, which comes through the tools' server.
    pub fn can_take_posts(&self) -> bool {
        self.has_begun() && self.equipped && self.tools.is_some_and(|tools| tools.servers > 0)
    }

    /// What is to be done next, and when. `given_up_at` is when it has been silent for too long, if it may be.
    pub fn next(&self, given_up_at: Option<Duration>) -> Option<(Duration, StartupStep)> {
        let lost = self.tools.filter(|tools| tools.servers == 0).map(|tools| tools.last_server_ended + TOOLS_GRACE);
        let settled = self.tools.map(|tools| tools.first_listed + TOOLS_SETTLE);
        let steps = [
            (lost, StartupStep::RestartForTools),
            (settled.filter(|_| !self.equipped), StartupStep::MarkEquipped),
            (given_up_at.filter(|_| self.has_begun() && !self.equipped), StartupStep::MarkEquipped),
            (given_up_at.filter(|_| self.stage == Stage::Launched), StartupStep::MarkLate),
        ];
        steps.into_iter().filter_map(|(at, step)| Some((at?, step))).min_by_key(|(at, _)| *at)
    }

    pub fn mark_hook_running(&mut self) {
        self.hook_seen = true;
    }

    pub fn mark_began(&mut self) {
        self.stage = Stage::Began;
    }

    pub fn mark_late(&mut self) {
        self.stage = Stage::Late;
    }

    /// It has said something, so it is no longer late.
    pub fn mark_alive(&mut self) {
        if self.is_late() {
            self.stage = Stage::Launched;
        }
    }

    pub fn mark_equipped(&mut self) {
        self.equipped = true;
    }

    pub fn server_listed_tools(&mut self, now: Duration) {
        self.tools.get_or_insert(Tools { first_listed: now, servers: 0, last_server_ended: now }).servers += 1;
    }

    pub fn server_ended(&mut self, now: Duration) {
        if let Some(tools) = &mut self.tools {
            tools.servers = tools.servers.saturating_sub(1);
            tools.last_server_ended = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LATER: Duration = Duration::from_secs(9);

    #[test]
    fn silence_makes_it_late_before_its_conversation_and_ends_the_wait_for_tools_after() {
        let mut startup = Startup::default();
        assert_eq!(startup.next(Some(LATER)), Some((LATER, StartupStep::MarkLate)));
        startup.mark_began();
        assert_eq!(startup.next(Some(LATER)), Some((LATER, StartupStep::MarkEquipped)));
        startup.mark_equipped();
        assert!(startup.is_ready() && startup.lacks_tools() && !startup.can_take_posts());
    }

    #[test]
    fn a_server_that_comes_back_in_time_saves_the_restart() {
        let mut startup = Startup::default();
        startup.server_listed_tools(Duration::ZERO);
        startup.mark_equipped();
        startup.server_ended(LATER);
        assert_eq!(startup.next(None), Some((LATER + TOOLS_GRACE, StartupStep::RestartForTools)));
        startup.server_listed_tools(LATER);
        assert_eq!(startup.next(None), None);
    }
}
