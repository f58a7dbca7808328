//! Carrying out effects: launching and ending agents' processes.

use super::{State, Supervisor, meter::Meter};
use crate::{
    claude::{self, Recipe, UserSettings},
    error::{Error, Result},
    files,
    model::{
        Actor, AgentName, BoardFile, ExitCause, InboxBatch, LaunchId, ProcessId, Refusal, Report, ReportedActivity,
        Size,
    },
    protocol::{SOCKET_VARIABLE, TOKEN_VARIABLE},
    team::Effect,
    terminal::{
        Leftovers, Terminal,
        processes::{self, Family, MARK_VARIABLE},
    },
};
use std::{collections::BTreeMap, path::PathBuf, rc::Rc, time::Duration};
use tokio::{
    sync::{Mutex, mpsc, oneshot},
    task::{spawn_blocking, spawn_local},
    time::timeout,
};

/// How long the last output of a process that has ended is waited for.
const DRAIN_PATIENCE: Duration = Duration::from_millis(200);

/// How long after a dialog is reported it is on the screen.
const DRAWING_TIME: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Agent {
    pub terminal: Terminal,
    /// The size that each viewer wants, the one that was used last at the end.
    pub sizes: Vec<(uuid::Uuid, Size)>,
    /// A viewer has sent keys since the last prompt.
    pub had_keys: bool,
    /// When a viewer last sent keys to a dialog.
    pub keys_at: Option<tokio::time::Instant>,
    pub process: Option<Process>,
    /// A fair queue, which keeps posts in order.
    pub posting: Rc<Mutex<()>>,
}

pub struct Process {
    pub id: ProcessId,
    pub launch: LaunchId,
    pub token: String,
    pub inbox: Option<PathBuf>,
    pub meter: Meter,
    /// Sent to have it ended.
    end: Option<oneshot::Sender<()>>,
}

impl Supervisor {
    pub(super) fn perform(&self, effect: Effect) {
        match effect {
            Effect::Launch { agent, launch, resume, prompt } => {
                let launched = self.launch(&agent, launch, resume, prompt);
                let report = launched.unwrap_or_else(|error| Report::Exited(ExitCause::NotStarted(error.cause)));
                self.state().engine.report(&agent, launch, report);
            }
            Effect::Post { agent, batch } => self.post(&agent, batch),
            Effect::Escape(agent) => self.state().agents.entry(agent).or_default().terminal.escape(),
            Effect::End(agent) => {
                let end = self.state().process(&agent).and_then(|process| process.end.take());
                if let Some(end) = end {
                    let _ = end.send(());
                }
            }
            Effect::Kill(agent) => {
                if let Some(process) = self.state().process(&agent) {
                    processes::kill(process.id);
                }
            }
            Effect::StartJob(id, job) => self.start_job(id, &job),
            Effect::Answer { ask, verdict } => self.pass_on_answer(&ask, &verdict),
            Effect::PrepareTree(order) => drop(spawn_local(self.clone().prepare_tree(order))),
            Effect::RetireTree(name) => drop(spawn_local(self.clone().retire_tree(name))),
            Effect::Land(order) => drop(spawn_local(self.clone().land(order))),
            Effect::Check => drop(spawn_local(self.clone().check())),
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
        let State { engine, agents, claude, teamctl, children, .. } = &mut *self.state();
        let (project, config, renderer) = (engine.project(), engine.config(), engine.renderer());
        let role = config.role_of(agent).ok_or_else(|| Error::new("is no longer in team.toml", ""))?;
        if project.has_gone() {
            return Err(engine.refuse(&Actor::User, &Refusal::RootGone));
        }
        let (folder, has_worktrees) = (engine.team().folder_of(agent), engine.team().site().is_some());
        let user = UserSettings::read(&folder, &role.profile.env);
        user.require_hooks()?;
        let token = format!("{}-{}", project.id, uuid::Uuid::new_v4().simple());
        let mark = format!("{}{agent}:{launch}:", project.mark());
        let launch_folder = project.launch_folders().join(agent.as_str());
        let leftovers = Leftovers::in_folder(&launch_folder);
        leftovers.forget_shells();
        let recipe = Recipe {
            shell_preamble: (!processes::uses_linux_features()).then(|| leftovers.preamble()),
            claude,
            teamctl,
            root: &folder,
            launch_folder,
            title: format!("{} · {}", config.title(agent), config.name),
            role: &role.name,
            profile: &role.profile,
            writes: &role.writes,
            protected: config
                .protected_paths(&folder)
                .chain(config.protected_paths(&project.root))
                .chain([project.state.clone(), files::resolve(&project.state)])
                .collect(),
            readable: BoardFile::BOTH
                .iter()
                .filter(|_| has_worktrees)
                .map(|file| project.root.join(config.file(*file)))
                .collect(),
            ports: project.ports(engine.team().number_of(agent), has_worktrees),
            unattended: config.unattended,
            user: &user,
            system_prompt: renderer.prompt(agent, &folder),
            guard_down: renderer.say(&Refusal::TeamDown),
            resume,
            prompt: prompt.map(|batch| renderer.post(&batch, &BTreeMap::new())),
            identity: vec![
                (SOCKET_VARIABLE, project.socket.clone().into()),
                (TOKEN_VARIABLE, token.clone().into()),
                (MARK_VARIABLE, mark.clone().into()),
            ],
        };
        let (reports, name) = (self.reports.clone(), agent.clone());
        let on_report = move |body: &str| {
            if let Some(activity) = claude::signals::activity(body) {
                let _ = reports.blocking_send((name.clone(), launch, Report::Activity(activity)));
            }
        };
        let slot = agents.entry(agent.clone()).or_default();
        let spawned = slot.terminal.spawn(recipe.program()?, on_report);
        let (pid, drained) = spawned.map_err(|error| Error::io("run Claude Code in", &folder, error))?;
        let id = processes::identify_child(pid);
        let has_exited = children.expect(pid);
        let (end, must_end) = oneshot::channel();
        let process = Process { id, launch, token, inbox: None, meter: Meter::default(), end: Some(end) };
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
        has_exited: oneshot::Receiver<ExitCause>,
        drained: oneshot::Receiver<()>,
    ) {
        let exit = tokio::select! {
            exit = has_exited => exit.ok(),
            _ = must_end => None,
        };
        let leftovers = self.leftovers_of(&agent);
        let _ = spawn_blocking(move || family.end_with(leftovers.note())).await;
        let _ = timeout(DRAIN_PATIENCE, drained).await;
        self.read_meter(&agent, launch);
        self.state().agents.entry(agent.clone()).or_default().process = None;
        self.report(&agent, launch, Report::Exited(exit.unwrap_or(ExitCause::Ended)));
    }

    /// Passes on what the PTYs report, in order. A dialog that has no name is given its own text, once that is drawn.
    pub(super) async fn relay_reports(self, mut reports: mpsc::Receiver<(AgentName, LaunchId, Report)>) {
        while let Some((agent, launch, mut report)) = reports.recv().await {
            if let Report::Activity(ReportedActivity::Blocked(words)) = &mut report
                && words == claude::signals::UNNAMED_DIALOG
            {
                tokio::time::sleep(DRAWING_TIME).await;
                let screen = self.state().agents[&agent].terminal.text();
                *words = claude::signals::dialog_text(&screen).unwrap_or(words.clone());
            }
            if matches!(report, Report::Activity(ReportedActivity::Working(_))) {
                self.look_for_first_hook(&agent, launch).await;
            }
            self.report(&agent, launch, report);
            self.read_meter_soon(&agent, launch);
        }
    }

    /// An agent with a launch prompt says that it is working a moment after it has started its first hook. If that
    /// hook is slow, only its process tells the agent from one whose hooks are off.
    async fn look_for_first_hook(&self, agent: &AgentName, launch: LaunchId) {
        let Some(head) = self.state().process(agent).map(|process| process.id.pid) else { return };
        if self.state().engine.team().has_hooks(agent) {
            return;
        }
        let hook = [self.state().teamctl.clone().into(), "hook".into()];
        if spawn_blocking(move || processes::is_running_under(head, &hook)).await.unwrap_or(false) {
            self.report(agent, launch, Report::HookRunning);
        }
    }

    pub(super) fn leftovers_of(&self, agent: &AgentName) -> Leftovers {
        Leftovers::in_folder(&self.state().engine.project().launch_folders().join(agent.as_str()))
    }
}

impl State {
    pub(super) fn process(&mut self, agent: &AgentName) -> Option<&mut Process> {
        self.agents.get_mut(agent)?.process.as_mut()
    }
}
