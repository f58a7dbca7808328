//! Five idle agents under teamctl, under hcom, and under nothing.

use crate::{
    measure::{Mcp, Process, processes, time},
    rig::{PATIENCE, Rig, Size, TEAMCTL, Tty, json, program},
};
use std::{
    cell::RefCell,
    ffi::OsString,
    io::Write,
    path::PathBuf,
    process::Command,
    sync::mpsc,
    time::{Duration, Instant},
};
use teamctl::terminal::{Terminal, processes::Family};

pub const AGENTS: [&str; 5] = ["pm", "designer", "uiux", "fe", "qa"];

pub enum Kind {
    Bare(#[expect(dead_code, reason = "they keep the PTYs answered")] Vec<Terminal>),
    Teamctl,
    /// With the name that hcom gave each agent.
    Hcom(#[expect(dead_code, reason = "they keep the PTYs answered")] Vec<Tty>, Vec<String>),
}

pub struct System {
    pub rig: Rig,
    pub kind: Kind,
}

/// What makes the scripted model tell the agents apart.
fn naming(agent: &str) -> String {
    format!("# teamctl agent: {agent}\n")
}

pub fn web() -> Rig {
    let rig = Rig::web();
    rig.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
    rig
}

/// Starts five plain Claude Codes, and returns when each has reported that it is idle.
pub fn launch_bare(rig: &Rig) -> Vec<Terminal> {
    let (ready, reported) = mpsc::channel();
    let launch = |agent: &str| {
        let mut command = rig.command(&rig.claude);
        command.arg("--append-system-prompt").arg(naming(agent)).env("AGENT", agent);
        let (terminal, ready, once) = (Terminal::default(), ready.clone(), std::sync::Once::new());
        let (pid, _) = terminal.spawn(program(&command), move |_| once.call_once(|| ready.send(()).unwrap())).unwrap();
        std::thread::spawn(move || {
            rustix::process::waitpid(rustix::process::Pid::from_raw(pid as i32), rustix::process::WaitOptions::empty())
        });
        terminal
    };
    let terminals = AGENTS.map(launch).into();
    AGENTS.iter().for_each(|_| reported.recv_timeout(PATIENCE).unwrap());
    terminals
}

/// Ends whatever runs with the rig's scratch HOME.
pub fn end_all(rig: &Rig) {
    let heads =
        processes(&rig.home).iter().filter_map(|process| teamctl::terminal::processes::identify(process.pid)).collect();
    Family { heads, mark: rig.project.mark() }.end();
}

impl System {
    pub fn bare() -> Self {
        let rig = web();
        // The one hook runs once, to say where the inbox is.
        let hook = json!([{"hooks": [{"type": "command", "command": "ln -sf $CLAUDE_CODE_MESSAGING_SOCKET $HOME/$AGENT.inbox"}]}]);
        rig.write(".claude/settings.local.json", &json!({"hooks": {"SessionStart": hook}}).to_string());
        Self { kind: Kind::Bare(launch_bare(&rig)), rig }
    }

    pub fn teamctl() -> Self {
        let rig = web();
        rig.up();
        Self { rig, kind: Kind::Teamctl }
    }

    pub fn hcom() -> Option<Self> {
        let (hcom, rig) = (which::which("hcom").ok()?, web());
        let bin = rig.home.join("bin");
        std::fs::create_dir(&bin).unwrap();
        std::os::unix::fs::symlink(hcom, bin.join("hcom"))
            .and(std::os::unix::fs::symlink(&rig.claude, bin.join("claude")))
            .unwrap();
        let mut system = Self { rig, kind: Kind::Hcom(Vec::new(), Vec::new()) };
        let launch = |agent: &&str| {
            let mut command = system.hcom_command(&["claude", "--append-system-prompt", &naming(agent)]);
            command.env("AGENT", agent);
            let tty = Tty::of(command, Size::default());
            tty.shows("❯");
            tty
        };
        let ttys = AGENTS.iter().map(launch).collect();
        let name = |agent: &&str| {
            system
                .claude(agent)
                .env
                .iter()
                .find(|(name, _)| name == "HCOM_INSTANCE_NAME")
                .unwrap()
                .1
                .to_string_lossy()
                .into()
        };
        system.kind = Kind::Hcom(ttys, AGENTS.iter().map(name).collect());
        Some(system)
    }

    fn hcom_command(&self, arguments: &[&str]) -> Command {
        let bin = self.rig.home.join("bin");
        let mut command = self.rig.command(bin.join("hcom"));
        command.args(arguments).env("HCOM_RELAY_ENABLED", "0").env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        command
    }

    pub fn name(&self) -> String {
        match self.kind {
            Kind::Bare(_) => "Bare Claude Code",
            Kind::Teamctl => "teamctl",
            Kind::Hcom(..) => "hcom",
        }
        .into()
    }

    fn claude(&self, agent: &str) -> Process {
        let ours = |(name, value): &(OsString, OsString)| {
            (name == "AGENT" && value == agent)
                || (name == "TEAMCTL_LAUNCH" && value.to_string_lossy().contains(&format!(":{agent}:")))
        };
        processes(&self.rig.home)
            .into_iter()
            .find(|process| process.name == "claude" && process.env.iter().any(ours))
            .unwrap()
    }

    /// Its own processes, and the agents'.
    pub fn processes(&self) -> (Vec<Process>, Vec<Process>) {
        processes(&self.rig.home).into_iter().partition(|process| process.name != "claude")
    }

    /// From the start of the sending to the model's request.
    pub fn send(&self, agent: &str, text: &str) -> Duration {
        let start = Instant::now();
        match &self.kind {
            Kind::Bare(_) => {
                let inbox: PathBuf = self.rig.home.join(format!("{agent}.inbox"));
                std::os::unix::net::UnixStream::connect(inbox)
                    .unwrap()
                    .write_all(teamctl::claude::inbox::line(text).as_bytes())
                    .unwrap();
            }
            Kind::Teamctl => drop(time(self.rig.teamctl(&["send", agent, text]), "")),
            Kind::Hcom(_, names) => {
                let name = format!("@{}", names[AGENTS.iter().position(|known| *known == agent).unwrap()]);
                time(self.hcom_command(&["send", "--from", "bench", &name, "--", text]), "");
            }
        }
        self.rig.hears(agent, text).at - start
    }

    pub fn status(&self) -> Option<Command> {
        match self.kind {
            Kind::Bare(_) => None,
            Kind::Teamctl => Some(self.rig.teamctl(&["status"])),
            Kind::Hcom(..) => Some(self.hcom_command(&["list"])),
        }
    }

    pub fn hooks(&self) -> Option<Hooks<'_>> {
        let program = match self.kind {
            Kind::Bare(_) => return None,
            Kind::Teamctl => TEAMCTL.into(),
            Kind::Hcom(..) => self.rig.home.join("bin/hcom"),
        };
        Some(Hooks::new(&self.rig, self.claude("fe").env, program))
    }
}

/// Runs FE's hooks as its Claude Code would.
pub struct Hooks<'a> {
    rig: &'a Rig,
    env: Vec<(OsString, OsString)>,
    program: PathBuf,
    conversation: String,
    server: Option<RefCell<Mcp>>,
}

impl<'a> Hooks<'a> {
    pub fn new(rig: &'a Rig, env: Vec<(OsString, OsString)>, program: PathBuf) -> Self {
        let mut server = rig.teamctl(&["mcp"]);
        server.envs(env.iter().cloned());
        let server = (program.as_os_str() == TEAMCTL).then(|| RefCell::new(Mcp::start(server)));
        Self { rig, env, program, server, conversation: rig.requests("fe").last().unwrap().conversation.clone() }
    }

    pub fn of_teamctl(rig: &'a Rig) -> Self {
        Self::new(rig, environment(rig, "fe"), TEAMCTL.into())
    }

    pub fn run(&self, event: &str) -> Duration {
        let input = json!({"tool_name": "Bash", "tool_input": {"command": "cargo test 2>&1 | tail"}, "tool_response": "ok ".repeat(500)});
        self.run_with(event, input)
    }

    pub fn run_with(&self, event: &str, mut input: serde_json::Value) -> Duration {
        let calls = json!([input]).to_string();
        let common = json!({"hook_event_name": event, "session_id": self.conversation, "source": "compact", "cwd": self.rig.project.root});
        input.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let arguments: &[_] = match (&self.server, event) {
            (Some(server), "UserPromptSubmit" | "PostToolBatch") => {
                return server.borrow_mut().call("hook", json!({"hook_event_name": event, "tool_calls": calls}));
            }
            (Some(_), "PreToolUse") => &["hook", "guard", ""],
            (Some(_), _) => &["hook"],
            (None, "PreToolUse") => &["pre"],
            (None, _) => &["post"],
        };
        let mut command = self.rig.command(&self.program);
        command.args(arguments).envs(self.env.iter().cloned());
        time(command, &input.to_string())
    }

    pub fn one_bash_call(&self) -> Duration {
        self.run("PreToolUse") + self.run(if self.server.is_some() { "PostToolBatch" } else { "PostToolUse" })
    }
}

/// The environment of one of teamctl's agents.
pub fn environment(rig: &Rig, agent: &str) -> Vec<(OsString, OsString)> {
    let pid = rig.agent(agent).pid;
    processes(&rig.home).into_iter().find(|process| Some(process.pid) == pid).unwrap().env
}

impl Drop for System {
    fn drop(&mut self) {
        self.rig.run(&["down"]);
        end_all(&self.rig);
    }
}
