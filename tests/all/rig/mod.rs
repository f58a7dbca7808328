//! A project with a scripted model, and ways to wait for what happens in it.

mod browser;
mod lag;
mod site;
mod tty;

pub use browser::Browser;
pub use serde_json::json;
pub use site::Site;
pub use teamctl::{
    model::{AgentState, Size},
    rehearsal::{Gate, Purpose, Request, Step},
    view::{AgentStatus, Status},
};
pub use tty::*;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, LazyLock, mpsc},
    time::Duration,
};
use teamctl::{
    rehearsal::{self, Stage},
    terminal::processes,
};

pub const TEAMCTL: &str = env!("CARGO_BIN_EXE_teamctl");
/// Only a test that is going to fail waits this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

pub const SOLO: &str = "[roles.pm]\ntitle = \"PM\"\nprompt = \"Lead with care.\"\n";
pub const PAIR: &str =
    "[roles.pm]\ntitle = \"PM\"\n[roles.fe]\ntitle = \"FE\"\nprompt = \"Build with care.\"\nwrites = [\"src/**\"]\n";

static CLAUDE: LazyLock<PathBuf> = LazyLock::new(|| {
    rehearsal::install(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap_or_else(|error| panic!("{error}"))
});

pub struct Rig(pub Stage);

impl std::ops::Deref for Rig {
    type Target = Stage;
    fn deref(&self) -> &Stage {
        &self.0
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(mut command: Command, input: &str) -> Self {
        lag::before_step();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let (done, wait) = mpsc::channel();
        std::thread::spawn(move || done.send(child.wait_with_output().unwrap()));
        let output = wait.recv_timeout(PATIENCE * 2).unwrap_or_else(|_| panic!("{:?} did not end", command.get_args()));
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Asserts the exit code, and that standard error has each of `words`.
    #[track_caller]
    pub fn ends(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        has(&self.err, words);
        self
    }
}

#[track_caller]
pub fn has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

#[track_caller]
pub fn lacks(text: &str, words: &[&str]) {
    for word in words {
        assert!(!text.contains(word), "{word:?} is in:\n{text}");
    }
}

#[track_caller]
pub fn once(text: &str, word: &str) {
    assert_eq!(text.matches(word).count(), 1, "{word:?} in:\n{text}");
}

pub fn is_running(pid: u32) -> bool {
    processes::identify(pid).is_some()
}

pub fn signal(pid: u32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

fn is_at_rest(status: &Status, agent: &AgentStatus) -> bool {
    agent.state == AgentState::Idle && (status.paused || !agent.to_be_woken)
}

impl Rig {
    pub fn new(team: &str) -> Self {
        Self::in_folder("web", team)
    }

    pub fn in_folder(name: &str, team: &str) -> Self {
        let rig = Self(Stage::new(CLAUDE.clone(), |scratch| scratch.join(name)).unwrap());
        rig.model.slow_down(lag::of_answer);
        if !team.is_empty() {
            rig.write("team.toml", team);
        }
        rig
    }

    /// A team that is up, with no goal.
    pub fn started(team: &str) -> Self {
        let rig = Self::new(team);
        rig.up();
        rig
    }

    /// The repository's own team.
    pub fn web() -> Self {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
        let rig = Self::new(&fs::read_to_string(repository.join("team.toml")).unwrap());
        for role in ["pm", "designer", "uiux", "fe", "qa"].map(|role| format!("roles/{role}.md")) {
            rig.write(&role, &fs::read_to_string(repository.join(&role)).unwrap());
        }
        rig
    }

    /// Puts a shell script in Claude Code's place, for faults of the process itself.
    pub fn with_script(mut self, version: &str, body: &str) -> Self {
        self.0.claude = self.executable("claude", &format!("[ \"$1\" = --version ] && echo {version} && exit\n{body}"));
        self
    }

    pub fn executable(&self, name: &str, body: &str) -> PathBuf {
        // A child writes it: a file that this process had open could be inherited by another test's fork,
        // and could not be run until that had closed it.
        let path = self.home.join(name);
        let mut write = Command::new("sh");
        write.args(["-c", "cat > \"$0\" && chmod +x \"$0\""]).arg(&path);
        Run::of(write, &format!("#!/bin/sh\n{body}\n")).ends(0, &[]);
        path
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.project.root.join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        lag::before_step();
        teamctl::files::write(&self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        lag::before_step();
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a shell script in the project as the user would, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut command = self.command("sh");
        command.args(["-ec", script]);
        Run::of(command, "").ends(0, &[]).out
    }

    /// Makes the project a repository, with all that it has in one commit.
    pub fn commit_all(&self) {
        self.sh("git config --global user.name Test; git config --global user.email test@example.invalid
            git init -q -b main; git add -A; git commit -q --allow-empty -m Start");
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn teamctl(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(TEAMCTL);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.teamctl(arguments), "")
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).ends(0, &[]).out
    }

    #[track_caller]
    pub fn up(&self) {
        self.ok(&["up", "-d"]);
    }

    pub fn status(&self) -> Status {
        serde_json::from_str(&self.ok(&["status", "--json"])).unwrap()
    }

    /// Returns once it is gone. Until then its socket still takes connections.
    pub fn kill_supervisor(&self) {
        signal(self.status().supervisor_pid.unwrap(), rustix::process::Signal::KILL);
        drop(self.project.lock().unwrap());
    }

    pub fn agent(&self, name: &str) -> AgentStatus {
        self.status().agent(name).unwrap().clone()
    }

    #[track_caller]
    pub fn until(&self, holds: impl Fn(&Status) -> bool) -> Status {
        lag::before_step();
        let found = self.statuses(PATIENCE).find(holds);
        found.unwrap_or_else(|| panic!("the status never came to that\n{}", self.scene()))
    }

    #[track_caller]
    pub fn until_agent(&self, name: &str, holds: impl Fn(&AgentStatus) -> bool) -> AgentStatus {
        self.until(|status| status.agent(name).is_some_and(&holds)).agent(name).unwrap().clone()
    }

    #[track_caller]
    pub fn until_state(&self, name: &str, state: AgentState) -> AgentStatus {
        self.until_agent(name, |agent| agent.state == state)
    }

    /// Idle, and staying so unless somebody else does something.
    #[track_caller]
    pub fn until_idle(&self, name: &str) -> AgentStatus {
        let status = self.until(|status| status.agent(name).is_some_and(|agent| is_at_rest(status, agent)));
        status.agent(name).unwrap().clone()
    }

    /// Nothing more will happen without the test or a timer. Only then is a count of requests final.
    #[track_caller]
    pub fn until_settled(&self) -> Status {
        self.until(|status| {
            !status.checking && status.queue.is_empty() && status.agents.iter().all(|agent| is_at_rest(status, agent))
        })
    }

    /// The agent's first request in which `text` is new.
    #[track_caller]
    pub fn hears(&self, agent: &str, text: &str) -> Arc<Request> {
        self.request(agent, |request| request.new.contains(text))
    }

    #[track_caller]
    pub fn request(&self, agent: &str, wanted: impl Fn(&Request) -> bool) -> Arc<Request> {
        let found = self
            .model
            .wait(PATIENCE, |request| request.agent == agent && request.purpose == Purpose::Turn && wanted(request));
        lag::before_step();
        found.unwrap_or_else(|| panic!("{agent} made no such request\n{}", self.scene()))
    }

    pub fn requests(&self, agent: &str) -> Vec<Arc<Request>> {
        lag::before_step();
        self.model.requests().into_iter().filter(|request| request.agent == agent).collect()
    }

    /// Wakes the agent with a message of its own, and returns the request that has it.
    #[track_caller]
    pub fn poke(&self, agent: &str) -> Arc<Request> {
        self.prompt(agent, [])
    }

    /// Like `poke`, with the steps that the model is to take once it has the message.
    #[track_caller]
    fn prompt<const N: usize>(&self, agent: &str, steps: [Step; N]) -> Arc<Request> {
        let word = format!("poke-{}", uuid::Uuid::new_v4().simple());
        self.model.script(
            agent,
            steps.into_iter().enumerate().map(|(at, step)| if at == 0 { step.when(&word) } else { step }),
        );
        self.ok(&["send", agent, &word]);
        self.hears(agent, &word)
    }

    /// Has the agent take these steps, and returns the request after each, once its turn is over.
    #[track_caller]
    pub fn act<const N: usize>(&self, agent: &str, steps: [Step; N]) -> [Arc<Request>; N] {
        let mut last = self.prompt(agent, steps);
        let after = [(); N].map(|()| {
            last = self.request(agent, |request| request.index > last.index);
            last.clone()
        });
        self.until_idle(agent);
        after
    }

    /// Starts a turn in which the model keeps answering until the gate is opened, and then takes `step`.
    #[track_caller]
    pub fn busy(&self, agent: &str, step: Step) -> Gate {
        let gate = Gate::default();
        self.prompt(agent, [step.behind(&gate)]);
        gate
    }

    /// Has the agent's context compacted, and returns its first request afterwards.
    #[track_caller]
    pub fn compact(&self, agent: &str) -> Arc<Request> {
        let full = self.prompt(agent, [Step::say("Full.").filling_context()]);
        self.until_idle(agent);
        let after = self.poke(agent);
        self.until_idle(agent);
        let between = full.index..after.index;
        assert!(
            self.requests(agent)
                .iter()
                .any(|request| request.purpose == Purpose::Compaction && between.contains(&request.index))
        );
        after
    }

    /// A step that needs no permission and changes nothing, for a tool boundary.
    pub fn glance(&self) -> Step {
        Step::tool("Read", json!({"file_path": self.path("team.toml")}))
    }

    /// Runs teamctl in a terminal.
    pub fn terminal(&self, arguments: &[&str], size: Size) -> Tty {
        Tty::of(self.teamctl(arguments), size)
    }

    pub fn attach(&self, agent: &str) -> Tty {
        let tty = self.terminal(&["attach", agent], Size::default());
        tty.shows("❯");
        tty
    }

    /// Types a command such as `/clear` at the agent's prompt.
    pub fn command_typed(&self, agent: &str, command: &str) {
        let tty = self.attach(agent);
        tty.press(command);
        tty.shows(&format!("❯\u{a0}{command}"));
        tty.press("\r");
        tty.until(|screen| !screen.contains(&format!("❯\u{a0}{command}")));
    }

    /// What there is to see, for a failing test.
    fn scene(&self) -> String {
        let peek = |agent: &AgentStatus| self.run(&["peek", agent.name.as_str()]).out;
        let screens: String = self.status().agents.iter().map(peek).collect();
        let last = self
            .model
            .requests()
            .last()
            .map(|request| format!("{}: {}", request.agent, teamctl::text::clip(&request.new, 3000)));
        let diagnostics = fs::read_to_string(self.project.state.join("supervisor.log")).unwrap_or_default();
        let screens: Vec<_> = screens.lines().filter(|line| !line.is_empty()).collect();
        format!(
            "{}{}{}\n{diagnostics}last request of {}",
            self.run(&["status"]).out,
            self.run(&["log", "-n", "40"]).out,
            screens.join("\n"),
            last.unwrap_or_default()
        )
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.command(TEAMCTL).current_dir("/").arg("-C").arg(&self.project.root).arg("down").output();
    }
}
