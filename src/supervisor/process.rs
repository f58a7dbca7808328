//! Carrying out effects: launching, posting to and ending agents' processes.

use super::{State, Supervisor};
use crate::{
    claude::{self, Recipe, UserSettings},
    error::{Error, Result},
    model::{AgentName, InboxBatch, LaunchId, ProcessId, Refusal, Report, Size},
    protocol::{SOCKET_VARIABLE, TOKEN_VARIABLE},
    team::Effect,
    terminal::{
        Terminal,
        processes::{self, Family, MARK_VARIABLE},
    },
};
use rustix::process::{WaitOptions, wait};
use std::{
    path::PathBuf,
    process::{Command, Stdio},
    rc::Rc,
    time::Duration,
};
use tokio::{
    sync::{Mutex, oneshot},
    task::{spawn_blocking, spawn_local},
    time::timeout,
};

/// How long an inbox may take over one post before the next is tried.
const POST_PATIENCE: Duration = Duration::from_secs(1);
/// How long the last output of a process that has ended is waited for.
const DRAIN_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Agent {
    pub terminal: Terminal,
    /// The size that each viewer wants, the one that was used last at the end.
    pub sizes: Vec<(uuid::Uuid, Size)>,
    pub process: Option<Process>,
    /// A fair queue, which keeps posts in order.
    pub posting: Rc<Mutex<()>>,
}

pub struct Process {
    pub id: ProcessId,
    pub launch: LaunchId,
    pub token: String,
    pub inbox: Option<PathBuf>,
    /// Sent the report of its exit.
    exited: Option<oneshot::Sender<Report>>,
    /// Sent to have it ended.
    end: Option<oneshot::Sender<()>>,
}

impl Supervisor {
    pub(super) fn perform(&self, effect: Effect) {
        match effect {
            Effect::Launch { agent, launch, resume, prompt } => {
                let report = self
                    .launch(&agent, launch, resume, prompt)
                    .unwrap_or_else(|error| Report::Exited { how: error.cause, killed: false });
                self.state().engine.report(&agent, launch, report);
            }
            Effect::Post { agent, post } => self.post(&agent, &post),
            Effect::Escape(agent) => self.state().agents.entry(agent).or_default().terminal.escape(),
            Effect::End(agent) => {
                let end = self.state().process(&agent).and_then(|process| process.end.take());
                end.map(|end| end.send(()));
            }
            Effect::Notify(line) => self.notify(&line),
            Effect::Finish => self.stop(),
        }
    }

    fn launch(
        &self,
        agent: &AgentName,
        launch: LaunchId,
        resume: Option<String>,
        prompt: Option<InboxBatch>,
    ) -> Result<Report> {
        let State { engine, agents, claude, teamctl, .. } = &mut *self.state();
        let (project, config, renderer) = (&engine.project, engine.config(), engine.renderer());
        let role = config.role_of(agent).ok_or_else(|| Error::new("is no longer in team.toml", ""))?;
        let user = UserSettings::read(&project.root, &role.profile.env);
        user.need_hooks()?;
        let token = format!("{}-{}", project.id, uuid::Uuid::new_v4().simple());
        let mark = format!("{}{agent}:{launch}:", project.mark());
        let recipe = Recipe {
            claude,
            teamctl,
            root: &project.root,
            launch_folder: project.state.join("agents").join(agent.as_str()),
            title: format!("{} · {}", role.title, config.name),
            role: &role.name,
            profile: &role.profile,
            writes: &role.writes,
            protected: config.protected_paths().chain([project.state.clone()]).collect(),
            unattended: config.unattended,
            user: &user,
            system_prompt: renderer.prompt(role),
            guard_down: renderer.say(&Refusal::TeamDown),
            resume,
            prompt: prompt.map(|post| renderer.post(&post)),
            identity: vec![
                (SOCKET_VARIABLE, project.socket.clone().into()),
                (TOKEN_VARIABLE, token.clone().into()),
                (MARK_VARIABLE, mark.clone().into()),
            ],
        };
        let (reports, name) = (self.reports.clone(), agent.clone());
        let on_report = move |body: &str| {
            claude::signals::activity(body)
                .map(|activity| reports.blocking_send((name.clone(), launch, Report::Activity(activity))));
        };
        let slot = agents.entry(agent.clone()).or_default();
        let spawned = slot.terminal.spawn(recipe.program()?, on_report);
        let (pid, drained) = spawned.map_err(|error| Error::io("run Claude Code in", &project.root, error))?;
        let id = processes::identify(pid).unwrap_or(ProcessId { pid, started: 0 });
        let ((exited, has_exited), (end, must_end)) = (oneshot::channel(), oneshot::channel());
        let process = Process { id, launch, token, inbox: None, exited: Some(exited), end: Some(end) };
        let family = Family { heads: vec![id], mark };
        slot.process = Some(process);
        spawn_local(self.clone().see_off(agent.clone(), launch, family, must_end, has_exited, drained));
        Ok(Report::Spawned { process: id, inbox_closed_by: user.inbox_closed_by() })
    }

    /// Waits until the process ends or must end, clears up after it, and only then reports that it has gone.
    async fn see_off(
        self,
        agent: AgentName,
        launch: LaunchId,
        family: Family,
        must_end: oneshot::Receiver<()>,
        mut has_exited: oneshot::Receiver<Report>,
        drained: oneshot::Receiver<()>,
    ) {
        let exit = tokio::select! {
            exit = &mut has_exited => exit.ok(),
            _ = must_end => None,
        };
        let _ = spawn_blocking(move || family.end()).await;
        let _ = timeout(DRAIN_PATIENCE, drained).await;
        self.state().agents.entry(agent.clone()).or_default().process = None;
        self.report(&agent, launch, exit.unwrap_or(Report::Exited { how: "had to be ended".into(), killed: true }));
    }

    /// Collects every child that has ended: agents, `notify` commands and adopted orphans.
    pub(super) fn reap(&self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            let pid = pid.as_raw_pid() as u32;
            let mut state = self.state();
            state.notifiers.retain(|notifier| *notifier != pid);
            let mut running = state.agents.values_mut().filter_map(|agent| agent.process.as_mut());
            if let Some(exited) =
                running.find(|process| process.id.pid == pid).and_then(|process| process.exited.take())
            {
                let how = match status.terminating_signal() {
                    Some(signal) => format!("was killed by signal {signal}"),
                    None => format!("exited with status {}", status.exit_status().unwrap_or_default()),
                };
                // A program that catches a signal and then exits says so with a status above 128.
                let _ = exited.send(Report::Exited { how, killed: status.exit_status().is_none_or(|code| code > 128) });
            }
        }
    }

    /// A post that fails gets no receipt, and that is what has it retried.
    fn post(&self, agent: &AgentName, post: &InboxBatch) {
        let mut state = self.state();
        let text = state.engine.renderer().post(post);
        let Some(inbox) = state.process(agent).and_then(|process| process.inbox.clone()) else { return };
        let posting = state.agents[agent].posting.clone();
        spawn_local(async move {
            let _turn = posting.lock().await;
            if let error @ (Err(_) | Ok(Err(_))) = timeout(POST_PATIENCE, claude::inbox::post(&inbox, &text)).await {
                tracing::warn!("a post may not have been taken: {error:?}");
            }
        });
    }

    fn notify(&self, line: &str) {
        let mut state = self.state();
        let config = state.engine.config().clone();
        let Some((program, arguments)) = config.notify.split_first() else { return };
        let mut command = Command::new(program);
        command.args(arguments).arg(line).current_dir(&config.root).stdin(Stdio::null()).stdout(Stdio::null());
        match command.stderr(Stdio::null()).spawn() {
            Ok(child) => state.notifiers.push(child.id()),
            Err(error) => tracing::warn!("cannot run the notify command: {error}"),
        }
    }
}

impl State {
    pub(super) fn process(&mut self, agent: &AgentName) -> Option<&mut Process> {
        self.agents.get_mut(agent)?.process.as_mut()
    }
}
