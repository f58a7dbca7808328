//! One hook's exchange: the report, any wait, the answer and its receipt.

use super::{State, Supervisor, connection::Connection};
use crate::{
    claude::hooks::{Hook, Prompt},
    model::{AgentName, HookOutput, LaunchId, Report},
    protocol::{Kind, Packet},
    terminal::processes,
};
use std::{io, mem, path::PathBuf, time::Duration};
use tokio::{task::spawn_blocking, time::timeout};

/// How long a hook waits for posts to get into the inbox, so that they make the coming request.
const POSTS_PATIENCE: Duration = Duration::from_millis(500);

impl Supervisor {
    pub(super) async fn hook(
        &self,
        connection: &mut Connection,
        agent: &AgentName,
        launch: LaunchId,
        input: &[u8],
    ) -> io::Result<()> {
        let mut hook = Hook::parse(input)?;
        let Some(report) = hook.report.take() else {
            return connection.writer.send(Packet::raw(Kind::Output, "")).await;
        };
        let (begins, at_boundary) =
            (matches!(report, Report::Began { .. }), matches!(report, Report::ToolsDone { .. }));
        if let (true, Some(process)) = (begins, self.state().process(agent)) {
            process.inbox = connection.hello.inbox.as_ref().map(PathBuf::from).or(process.inbox.clone());
        }
        if let (Some(transcript), Some(process)) = (hook.transcript.take(), self.state().process(agent)) {
            process.meter.follow(transcript);
        }
        if at_boundary {
            self.read_meter_at_boundary(agent, launch).await;
        }
        self.read_meter_soon(agent, launch);
        if !processes::uses_linux_features() && !matches!(report, Report::Usage(_)) {
            let leftovers = self.leftovers_of(agent);
            let _ = spawn_blocking(move || leftovers.note()).await;
        }
        let held = hook
            .prompt
            .take()
            .and_then(|prompt| self.origin(agent, prompt))
            .map(|origin| self.report(agent, launch, origin));
        let held = held.filter(|(output, _)| *output != HookOutput::Pass);
        let (output, delivered) = match held {
            Some(answer) => answer,
            None => {
                let is_call = matches!(report, Report::ToolStarting { .. });
                let answer = async {
                    self.until(|state| !is_call || !state.engine.team().is_tree_busy(agent)).await;
                    self.complete(|engine| engine.hook(agent, launch, report)).await
                };
                connection.writer.hold_for(answer).await
            }
        };
        if let HookOutput::Wait(ask) = output {
            let answer = self.await_answer(connection, agent, launch, ask).await;
            connection.writer.send(Packet::raw(Kind::Output, answer)).await?;
            return connection.reader.packet().await.map(drop);
        }
        let passed_on = async {
            let held_back = |state: &State| begins && state.engine.team().holds_back(agent);
            if held_back(&self.state()) {
                connection.writer.send(Packet::raw(Kind::Hold, "")).await?;
                self.until(|state| !held_back(state)).await;
            }
            if at_boundary {
                let posting = self.state().agents[agent].posting.clone();
                // As a task, it queues behind the posts that the report has just given rise to.
                let _ =
                    timeout(POSTS_PATIENCE, tokio::task::spawn_local(async move { drop(posting.lock().await) })).await;
            }
            connection.writer.send(Packet::raw(Kind::Output, hook.output(&output))).await?;
            if output != HookOutput::Pass {
                connection.reader.packet().await?;
            }
            Ok(())
        };
        let passed_on: io::Result<()> = passed_on.await;
        if let (Err(_), Some(delivered)) = (&passed_on, delivered) {
            self.report(agent, launch, Report::Undelivered(delivered));
        }
        passed_on
    }

    /// The report on who has made this prompt.
    fn origin(&self, agent: &AgentName, prompt: Prompt) -> Option<Report> {
        let mut state = self.state();
        let had_keys = &mut state.agents.entry(agent.clone()).or_default().had_keys;
        match prompt {
            Prompt::Words(text) if mem::take(had_keys) => Some(Report::Typed(text)),
            Prompt::Words(text) | Prompt::Tagged(text) => Some(Report::OwnPrompt(text)),
            Prompt::Command => None,
        }
    }
}
