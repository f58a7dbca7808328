//! Putting a supervisor in the background, and its life from the lock to its exit.

use super::{State, Supervisor};
use crate::{
    engine::Engine,
    error::{Error, Result},
    model::{AgentName, LaunchId, Report},
    project::{Lock, Project},
    protocol::Client,
    terminal::processes::{self, Family},
};
use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Command, Stdio},
    rc::Rc,
    time::Duration,
};
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    task::spawn_local,
};

/// The diagnostic log starts again when it is this large.
const LOG_LIMIT: u64 = 1 << 20;

/// Starts a supervisor and connects to it. The gate is held until its socket is there.
pub fn spawn(project: &Project, _gate: Lock) -> Result<Client> {
    let log = project.state.join("supervisor.log");
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("-C").arg(&project.root).arg("supervise").current_dir("/");
        File::create(&log)?;
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(File::options().append(true).open(&log)?)
            .spawn()?;
        let mut outcome = String::new();
        child.stdout.take().map(|pipe| BufReader::new(pipe).read_line(&mut outcome)).transpose()?;
        std::thread::spawn(move || child.wait());
        Ok(outcome)
    };
    let outcome = start().map_err(|error| Error::io("start the supervisor in", &project.state, error))?;
    let died = || Error::new("the supervisor ended as it started", format!("see {}", log.display()));
    serde_json::from_str::<Result<()>>(&outcome).map_err(|_| died())??;
    Client::connect(&project.socket, None).map_err(|_| died())
}

/// Standard error, which is the diagnostic log, kept from growing without bound.
fn bounded_log() -> std::io::Stderr {
    let stderr = std::io::stderr();
    if rustix::fs::fstat(&stderr).is_ok_and(|file| file.st_size as u64 > LOG_LIMIT) {
        let _ = rustix::fs::ftruncate(&stderr, 0);
    }
    stderr
}

/// The supervisor's `main`. One line on standard output tells `spawn` whether it started.
pub fn run(project: Project) -> Result<()> {
    // A session of its own is what lets it outlive the terminal.
    let _ = rustix::process::setsid();
    processes::adopt_orphans();
    crate::terminal::share_one_heap();
    let filter = tracing_subscriber::EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn".into());
    tracing_subscriber::fmt().with_env_filter(filter).with_ansi(false).with_writer(bounded_log).init();
    let failed = |error| Error::io("listen on", &project.socket, error);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_millis(100))
        .build();
    let (runtime, tasks) = (runtime.map_err(failed)?, tokio::task::LocalSet::new());
    let _context = runtime.enter();
    let opened = project.lock().and_then(|lock| Engine::open(project.clone(), lock)).and_then(|engine| {
        // Only a supervisor that was killed leaves its socket, or an agent on record as running.
        if fs::remove_file(&project.socket).is_ok()
            || engine.team.saved.seats.values().any(|seat| seat.process.is_some())
        {
            crate::engine::end_survivors(&project);
        }
        let listener = UnixListener::bind(&project.socket).map_err(failed)?;
        fs::set_permissions(&project.socket, fs::Permissions::from_mode(0o600)).map_err(failed)?;
        Ok((engine, listener, std::env::current_exe().map_err(failed)?))
    });
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(opened.as_ref().map(drop)));
    let (engine, listener, teamctl) = opened?;

    let state = State {
        engine,
        agents: BTreeMap::new(),
        claude: PathBuf::new(),
        teamctl,
        notifiers: Vec::new(),
        stopping: false,
    };
    let (reports, received) = mpsc::channel(256);
    let supervisor = Supervisor { state: Rc::new(RefCell::new(state)), stepped: watch::Sender::new(()), reports };
    tasks.block_on(&runtime, supervisor.serve(listener, received)).map_err(failed)?;
    // What is left are orphans that cleared their environment, and `notify` commands.
    let heads = processes::children();
    Family { heads, mark: project.mark() }.end();
    // Exiting is what closes the connection that `down` waits on, and the lock goes with it.
    std::process::exit(0)
}

impl Supervisor {
    async fn serve(
        &self,
        listener: UnixListener,
        mut reports: mpsc::Receiver<(AgentName, LaunchId, Report)>,
    ) -> std::io::Result<()> {
        let mut child = signal(SignalKind::child())?;
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let _ignored = signal(SignalKind::hangup())?;
        let mut stepped = self.stepped.subscribe();
        let mut listening = true;
        loop {
            let (alarm, stopping, stopped) = {
                let state = self.state();
                (state.engine.alarm(), state.stopping, state.engine.team.all_stopped())
            };
            // From here on, a new command waits for the lock and then finds the team down.
            if stopping && std::mem::take(&mut listening) {
                let _ = fs::remove_file(&self.state().engine.project.socket);
            }
            if stopping && stopped {
                let engine = &mut self.state().engine;
                if let Some(Err(error)) = engine.team.is_finished().then(|| engine.archive()) {
                    tracing::warn!("{}", error.cause);
                }
                return Ok(());
            }
            tokio::select! {
                accepted = listener.accept(), if listening => match accepted {
                    Ok((stream, _)) => drop(spawn_local(self.clone().converse(stream))),
                    Err(error) => {
                        // Out of descriptors, most likely. Trying again at once would spin.
                        tracing::warn!("cannot accept a connection: {error}");
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                },
                Some((agent, launch, report)) = reports.recv() => drop(self.report(&agent, launch, report)),
                _ = child.recv() => self.reap(),
                _ = terminate.recv() => self.stop(),
                _ = interrupt.recv() => self.stop(),
                () = tokio::time::sleep_until(alarm.unwrap_or_else(std::time::Instant::now).into()), if alarm.is_some() => self.step(|_| ()),
                _ = stepped.changed() => {}
            }
        }
    }
}
