//! Finding and ending the processes that agents started, and no others.

use crate::model::ProcessId;
use rustix::process::{Pid, Signal, kill_process};
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ffi::OsString,
    fs::File,
    io,
    io::Read,
    os::{
        fd::OwnedFd,
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, Command, ExitStatus, Output, Stdio},
    sync::{Arc, Mutex, PoisonError, mpsc},
    time::{Duration, Instant},
};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Every descendant inherits this variable, so it still tells whose a process is after its parent has gone.
pub const MARK_VARIABLE: &str = "TEAMCTL_LAUNCH";

/// Set by the tests, so that on Linux too teamctl has to do with what macOS offers.
pub const PORTABLE_VARIABLE: &str = "TEAMCTL_TEST_PORTABLE";

/// Whether there is a subreaper and /proc, and every process shows its environment.
pub fn uses_linux_features() -> bool {
    cfg!(target_os = "linux") && std::env::var_os(PORTABLE_VARIABLE).is_none()
}

fn look(at: ProcessesToUpdate, what: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(at, true, what.without_tasks());
    Some(system)
}

fn id(process: &Process) -> Option<ProcessId> {
    let alive = !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
    alive.then(|| ProcessId { pid: process.pid().as_u32(), started: process.start_time() })
}

/// The process with this pid, if it is running.
pub fn identify(pid: u32) -> Option<ProcessId> {
    let pid = sysinfo::Pid::from_u32(pid);
    id(look(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing())?.process(pid)?)
}

/// Runs a program that should answer at once, and kills it and its group if it has not ended within `patience`.
pub fn output_within(command: &mut Command, patience: Duration) -> io::Result<Output> {
    let child = command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let pid = Pid::from_child(&child);
    let (done, wait) = mpsc::channel();
    std::thread::spawn(move || done.send(collect(child)));
    wait.recv_timeout(patience).unwrap_or_else(|_| {
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
        Err(io::ErrorKind::TimedOut.into())
    })
}

/// The latest exits that [`reap`] has collected and nobody had asked it for.
static UNCLAIMED: Mutex<VecDeque<(u32, ExitStatus)>> = Mutex::new(VecDeque::new());
const UNCLAIMED_KEPT: usize = 1024;

/// Collects every child that has ended. `claim` says whether it was expecting that one.
pub fn reap(mut claim: impl FnMut(u32, ExitStatus) -> bool) {
    let mut unclaimed = UNCLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
    while let Ok(Some((pid, status))) = rustix::process::wait(rustix::process::WaitOptions::NOHANG) {
        let (pid, status) = (pid.as_raw_pid() as u32, ExitStatus::from_raw(status.as_raw()));
        if !claim(pid, status) {
            unclaimed.push_front((pid, status));
            unclaimed.truncate(UNCLAIMED_KEPT);
        }
    }
}

/// Like `wait_with_output`, but it works beside [`reap`], which may get to the child first.
fn collect(mut child: Child) -> io::Result<Output> {
    let read = |pipe: Option<OwnedFd>| {
        let mut bytes = Vec::new();
        pipe.map(|pipe| File::from(pipe).read_to_end(&mut bytes)).transpose().map(|_| bytes)
    };
    let errors = child.stderr.take().map(OwnedFd::from);
    let errors = std::thread::spawn(move || read(errors));
    let stdout = read(child.stdout.take().map(OwnedFd::from))?;
    let status = child.wait().or_else(|error| {
        let unclaimed = UNCLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
        unclaimed.iter().find(|(pid, _)| *pid == child.id()).map(|(_, status)| *status).ok_or(error)
    })?;
    Ok(Output { status, stdout, stderr: errors.join().unwrap_or(Ok(Vec::new()))? })
}

/// A child that has just been started, and may have ended already.
pub fn identify_child(pid: u32) -> ProcessId {
    identify(pid).unwrap_or(ProcessId { pid, started: 0 })
}

/// The process, its parent, and so on.
pub fn ancestry(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |pid| parent(*pid)).take(128)
}

fn parent(pid: u32) -> Option<u32> {
    let pid = sysinfo::Pid::from_u32(pid);
    Some(look(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing())?.process(pid)?.parent()?.as_u32())
}

/// What is needed of a process to tell whose it is.
struct Member {
    /// `None` once it has ended.
    id: Option<ProcessId>,
    parent: Option<u32>,
    mark: Option<String>,
}

type Census = Arc<BTreeMap<u32, Member>>;

/// Every process, as of some time after this call. When many agents stop at once, those who ask together share one
/// pass, or the work would grow with the square of the team.
fn census() -> Option<Census> {
    static LATEST: Mutex<Option<(Instant, Census)>> = Mutex::new(None);
    let asked = Instant::now();
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    if latest.as_ref().is_none_or(|(begun, _)| *begun <= asked) {
        let (begun, prefix) = (Instant::now(), format!("{MARK_VARIABLE}="));
        let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_environ(UpdateKind::Always))?;
        let member = |process: &Process| Member {
            id: id(process),
            parent: process.parent().map(|parent| parent.as_u32()),
            mark: process.environ().iter().find_map(|pair| Some(pair.to_str()?.strip_prefix(&prefix)?.into())),
        };
        let all = system.processes().iter().map(|(pid, process)| (pid.as_u32(), member(process)));
        *latest = Some((begun, Arc::new(all.collect())));
    }
    latest.as_ref().map(|(_, census)| census.clone())
}

/// The running processes that pass the test, in order.
fn all_that(is_wanted: impl Fn(&Process) -> bool) -> Vec<ProcessId> {
    let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let all = system.iter().flat_map(|system| system.processes().values());
    let mut found: Vec<_> = all.filter(|process| is_wanted(process)).filter_map(id).collect();
    found.sort_by_key(|process| process.pid);
    found
}

/// Whether a descendant of `head` has a command line that ends so.
pub fn is_running_under(head: u32, last_words: &[OsString]) -> bool {
    let system = look(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
    let mut all = system.iter().flat_map(|system| system.processes().values());
    all.any(|process| process.cmd().ends_with(last_words) && ancestry(process.pid().as_u32()).any(|pid| pid == head))
}

pub fn session_of(pid: u32) -> Option<u32> {
    let pid = sysinfo::Pid::from_u32(pid);
    Some(look(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing())?.process(pid)?.session_id()?.as_u32())
}

pub fn in_sessions(sessions: &BTreeSet<u32>) -> Vec<ProcessId> {
    all_that(|process| process.session_id().is_some_and(|session| sessions.contains(&session.as_u32())))
}

/// What is left of the group that this process has just stopped leading, or leads still.
pub fn group_of(leader: u32) -> Vec<ProcessId> {
    let group = Pid::from_raw(leader as i32).filter(|group| rustix::process::test_kill_process_group(*group).is_ok());
    let is_member = |process: &Process| {
        // A thread of the kernel has no session, and no group that could be asked for.
        process.session_id().is_some_and(|session| session.as_u32() > 0)
            && rustix::process::getpgid(Pid::from_raw(process.pid().as_u32() as i32)).ok() == group
    };
    group.map_or(Vec::new(), |_| all_that(is_member))
}

/// This process's own children.
pub fn children() -> Vec<ProcessId> {
    let ours = |member: &Member| member.id.filter(|_| member.parent == Some(std::process::id()));
    census().unwrap_or_default().values().filter_map(ours).collect()
}

/// Makes orphans children of this process, so that not even one with a cleared environment is lost. Linux only.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    if uses_linux_features() {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    }
}

/// Some processes, those whose mark begins with `mark`, and the descendants of both. Never the caller itself.
pub struct Family {
    pub heads: Vec<ProcessId>,
    pub mark: String,
}

impl Family {
    pub fn members(&self) -> Vec<ProcessId> {
        let Some(all) = census() else { return self.heads.clone() };
        let is_head = |member: &Member| {
            member.id.is_some_and(|id| self.heads.contains(&id))
                || member.mark.as_ref().is_some_and(|mark| mark.starts_with(&self.mark))
        };
        let descends = |member: &&Member| {
            std::iter::successors(Some(*member), |member| all.get(&member.parent?)).take(all.len()).any(is_head)
        };
        all.values().filter(descends).filter_map(|member| member.id).filter(|id| id.pid != std::process::id()).collect()
    }

    /// Hangs up on the heads, which lets Claude Code save its conversation and end its shells.
    /// Whatever is left is asked to end, then killed. Blocks until it is gone.
    pub fn end(self) {
        self.end_with(Vec::new());
    }

    /// `orphans` are of the family too, though nothing shows it.
    pub fn end_with(mut self, orphans: Vec<ProcessId>) {
        let heads = self.heads.clone();
        self.heads.extend(orphans);
        let mut members = self.members();
        signal(&heads, Signal::HUP, Duration::from_secs(4));
        // Several rounds, as a process can fork while it is being killed.
        for (how, patience) in [(Signal::TERM, 500)].into_iter().chain([(Signal::KILL, 1000); 5]) {
            if members.is_empty() {
                return;
            }
            self.heads.append(&mut members);
            members = self.members();
            signal(&members, how, Duration::from_millis(patience));
        }
    }
}

pub fn kill(process: ProcessId) {
    signal(&[process], Signal::KILL, Duration::ZERO);
}

/// Signals the processes and waits for them to end. Not all are our children, so there is no event to wait on.
fn signal(processes: &[ProcessId], how: Signal, patience: Duration) {
    let alive = |process: &ProcessId| identify(process.pid) == Some(*process);
    for pid in processes.iter().filter(|process| alive(process)).filter_map(|process| Pid::from_raw(process.pid as i32))
    {
        let _ = kill_process(pid, how);
    }
    let start = Instant::now();
    while processes.iter().any(alive) && start.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(10));
    }
}
