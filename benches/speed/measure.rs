//! Timing commands, and reading what processes cost.

use serde_json::{Value, json};
use std::{
    ffi::OsString,
    fmt,
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

#[derive(Clone, Default)]
pub struct Samples(pub Vec<Duration>);

impl Samples {
    pub fn of(count: usize, sample: impl FnMut(usize) -> Duration) -> Self {
        Self((0..count).map(sample).collect())
    }

    /// In milliseconds.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() * percent / 100).min(sorted.len() - 1)].as_secs_f64() * 1000.0
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2} / {:.2} ms", self.percentile(50), self.percentile(95))
    }
}

pub fn row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// The same measurements on two sizes, side by side.
pub fn table(titles: [&str; 3], small: Vec<(impl ToString, String)>, large: Vec<(impl ToString, String)>) {
    row(titles.map(String::from));
    row(["---"; 3].map(String::from));
    small.into_iter().zip(large).for_each(|((name, small), (_, large))| row([name.to_string(), small, large]));
}

/// From the start of the process to its end. It must succeed.
pub fn time(mut command: Command, input: &str) -> Duration {
    command
        .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    assert!(child.wait().unwrap().success(), "{:?} failed", command.get_args());
    start.elapsed()
}

pub struct Process {
    pub pid: u32,
    pub name: String,
    pub env: Vec<(OsString, OsString)>,
}

/// The processes that have this HOME.
pub fn processes(home: &std::path::Path) -> Vec<Process> {
    let mut system = sysinfo::System::new().unwrap();
    let what = sysinfo::ProcessRefreshKind::nothing().with_environ(sysinfo::UpdateKind::Always).without_tasks();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, what);
    let all = system.processes().values().map(|process| Process {
        pid: process.pid().as_u32(),
        name: process.name().to_string_lossy().into(),
        env: process
            .environ()
            .iter()
            .filter_map(|pair| pair.to_str()?.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
    });
    all.filter(|process| process.env.contains(&("HOME".into(), home.into()))).collect()
}

fn field(file: impl AsRef<std::path::Path>, name: &str) -> u64 {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    text.lines().filter_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok()).sum()
}

impl Process {
    pub fn pss_mib(&self) -> f64 {
        field(format!("/proc/{}/smaps_rollup", self.pid), "Pss:") as f64 / 1024.0
    }

    /// How often its threads have gone to sleep, and so been woken.
    pub fn wake_ups(&self) -> u64 {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.pid)).into_iter().flatten().flatten();
        threads.map(|thread| field(thread.path().join("status"), "voluntary_ctxt_switches:")).sum()
    }
}

/// `teamctl mcp`, spoken to as Claude Code would.
pub struct Mcp(std::process::Child, BufReader<std::process::ChildStdout>);

impl Mcp {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self(child, output);
        server.time("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}));
        server
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Duration {
        self.time("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    fn time(&mut self, method: &str, params: Value) -> Duration {
        let (line, mut answer) =
            (format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})), String::new());
        let start = Instant::now();
        self.0.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        self.1.read_line(&mut answer).unwrap();
        assert!(answer.contains("\"result\"") && !answer.contains("\"isError\":true"), "{answer}");
        start.elapsed()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}
