//! Putting a supervisor in the background, and its life from the lock to its exit.

use super::{State, Supervisor, children::Children};
use crate::{
    config::Setup,
    engine::{Engine, end_survivors, has_survivors},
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

/// How long subscribers that do not read may hold up the end.
const LAST_UPDATE_PATIENCE: Duration = Duration::from_millis(500);

/// Starts a supervisor and connects to it. The gate is held until its socket is there.
pub fn spawn(project: &Project, setup: &Setup, _gate: Lock) -> Result<Client> {
    let log = project.state.join("supervisor.log");
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("-C").arg(&project.root).arg("supervise").current_dir("/");
        File::create(&log)?;
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::options().append(true).open(&log)?)
            .spawn()?;
        let input = child.stdin.take();
        if let Some(mut input) = input {
            input.write_all(&serde_json::to_vec(setup)?)?;
        }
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

/// The supervisor's `main`. It is given the team on standard input, and says in one line on standard output whether it started.
pub fn run(project: Project) -> Result<()> {
    // A session of its own is what lets it outlive the terminal.
    let _ = rustix::process::setsid();
    processes::adopt_orphans();
    crate::terminal::share_one_heap();
    let filter = tracing_subscriber::EnvFilter::try_from_default_env().unwrap_or_else(|_| "warn".into());
    // Its report of a failed write goes to the same file, and on a full disk would panic.
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_ansi(false)
        .with_writer(bounded_log)
        .log_internal_errors(false)
        .init();
    let failed = |error| Error::io("listen on", &project.socket, error);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_keep_alive(Duration::from_millis(100))
        .build();
    let runtime = runtime.map_err(failed)?;
    let _context = runtime.enter();
    let opened = open(&project);
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(opened.as_ref().map(drop)));
    let (engine, listener, teamctl) = opened?;

    let state = State {
        engine,
        agents: BTreeMap::new(),
        claude: PathBuf::new(),
        teamctl,
        children: Children::default(),
        answers: BTreeMap::new(),
        users_jobs: Vec::new(),
        board_watcher: None,
        stopping: false,
    };
    let (reports, received) = mpsc::channel(256);
    let supervisor = Supervisor {
        state: Rc::new(RefCell::new(state)),
        stepped: watch::Sender::new(()),
        closing: watch::Sender::new(false),
        reports,
    };
    // The tasks hold the connections, so they are kept to the end.
    let tasks = tokio::task::LocalSet::new();
    tasks.block_on(&runtime, supervisor.serve(listener, received)).map_err(failed)?;
    // What is left are orphans that cleared their environment, and jobs.
    let heads = processes::children();
    Family { heads, mark: project.mark() }.end();
    // Exiting is what closes the connection that `down` waits on, and the lock goes with it.
    std::process::exit(0)
}

/// The engine, the socket, and the path of this program.
fn open(project: &Project) -> Result<(Engine, UnixListener, PathBuf)> {
    let unreadable =
        |error| Error::new(format!("the supervisor was not given a team: {error}"), "start it with `teamctl up`");
    let mut setup: Setup = serde_json::from_reader(std::io::stdin().lock()).map_err(unreadable)?;
    setup.set_root(&project.root);
    let engine = Engine::open(project.clone(), project.lock()?, setup)?;
    // Only a supervisor that was killed leaves its socket.
    if project.socket.exists() || has_survivors(project) {
        end_survivors(project);
    }
    let _ = fs::remove_file(&project.socket);
    let failed = |error| Error::io("listen on", &project.socket, error);
    let listener = UnixListener::bind(&project.socket).map_err(failed)?;
    fs::set_permissions(&project.socket, fs::Permissions::from_mode(0o600)).map_err(failed)?;
    Ok((engine, listener, std::env::current_exe().map_err(failed)?))
}

impl Supervisor {
    /// Every agent has stopped.
    async fn close(&self) {
        self.complete(Engine::last_scan).await;
        self.closing.send_replace(true);
        let _ = tokio::time::timeout(LAST_UPDATE_PATIENCE, self.closing.closed()).await;
        let engine = &mut self.state().engine;
        let archived = if engine.team().is_finished() { engine.archive() } else { Ok(()) };
        if let Err(error) = archived {
            tracing::warn!("{}", error.cause);
        }
    }

    async fn serve(
        &self,
        listener: UnixListener,
        reports: mpsc::Receiver<(AgentName, LaunchId, Report)>,
    ) -> std::io::Result<()> {
        let mut child = signal(SignalKind::child())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let _ignored = signal(SignalKind::hangup())?;
        spawn_local(self.clone().relay_reports(reports));
        let mut stepped = self.stepped.subscribe();
        let mut listening = true;
        loop {
            let (alarm, stopping, stopped) = {
                let state = self.state();
                (state.engine.alarm(), state.stopping, state.engine.team().all_stopped())
            };
            // From here on, a new command waits for the lock and then finds the team down.
            if stopping && listening {
                listening = false;
                let _ = fs::remove_file(&self.state().engine.project().socket);
            }
            if stopping && stopped {
                self.close().await;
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
                _ = child.recv() => self.state().children.reap(),
                _ = terminate.recv() => self.stop(),
                _ = interrupt.recv() => self.stop(),
                () = tokio::time::sleep_until(alarm.unwrap_or_else(std::time::Instant::now).into()), if alarm.is_some() => self.step(|_| ()),
                _ = stepped.changed() => {}
            }
        }
    }
}
