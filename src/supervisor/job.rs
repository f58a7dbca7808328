//! Running one job's program: with a time limit and bounded output, and leaving nothing behind.

use crate::{
    model::{ExitCause, JobEnd, ProcessId},
    project::Project,
    terminal::processes::{self, Family, MARK_VARIABLE},
    text,
};
use std::{
    cell::RefCell,
    collections::VecDeque,
    io,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
    rc::Rc,
    time::Duration,
};
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    sync::oneshot,
    task::{spawn_blocking, spawn_local},
    time::timeout,
};

/// How many bytes are kept from the end of a job's output.
const OUTPUT_LIMIT: usize = 64 << 10;
/// How long the last output of a job that has ended is waited for.
const DRAIN_PATIENCE: Duration = Duration::from_millis(200);

pub struct JobProgram {
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub time_limit: Duration,
    pub env: Vec<(String, String)>,
    pub rights: Rights,
}

#[derive(PartialEq)]
pub enum Rights {
    /// It is the user's own command. It may use teamctl as the user, and what it leaves running stays until `down`.
    User,
    /// It may run code that agents wrote. It has a token that is no agent's, so the supervisor turns it away.
    None,
}

pub struct RunningJob {
    program: JobProgram,
    head: ProcessId,
    /// Its descendants are known by this.
    mark: String,
    output: pipe::Receiver,
}

impl JobProgram {
    /// The caller must have the process reaped.
    pub fn spawn(self, project: &Project) -> io::Result<RunningJob> {
        let (program, arguments) = self.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (reader, writer) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(reader.into())?;
        // No agent's name has a `#`.
        let mark = format!("{}#{}:", project.mark(), uuid::Uuid::new_v4().simple());
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .envs(self.env.clone())
            .env(MARK_VARIABLE, &mark)
            .process_group(0);
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        if self.rights == Rights::None {
            command.env(crate::protocol::TOKEN_VARIABLE, project.job_token());
        }
        let pid = command.spawn()?.id();
        Ok(RunningJob { program: self, head: processes::identify_child(pid), mark, output })
    }
}

impl RunningJob {
    pub fn pid(&self) -> u32 {
        self.head.pid
    }

    /// `exit` is sent the process's end by whoever reaps it.
    pub async fn finish(self, exit: oneshot::Receiver<ExitCause>) -> JobEnd {
        let Self { program, head, mark, output } = self;
        let tail = Rc::new(RefCell::new(VecDeque::new()));
        let reading = spawn_local(keep_tail(output, tail.clone()));
        let cause = match timeout(program.time_limit, exit).await {
            Ok(exit) => exit.unwrap_or(ExitCause::Ended),
            Err(_) => ExitCause::TimedOut,
        };
        if cause == ExitCause::TimedOut || program.rights == Rights::None {
            let family = Family { heads: vec![head], mark };
            let _ = spawn_blocking(move || family.end_with(processes::group_of(head.pid))).await;
        }
        let _ = timeout(DRAIN_PATIENCE, reading).await;
        let output = String::from_utf8_lossy(&Vec::from(tail.take())).into_owned();
        JobEnd { cause, output: text::without_colour(&output) }
    }
}

/// Reads until every writer has gone, so that none of them ever blocks.
async fn keep_tail(mut output: pipe::Receiver, tail: Rc<RefCell<VecDeque<u8>>>) {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(read @ 1..) = output.read(&mut buffer).await {
        let mut tail = tail.borrow_mut();
        tail.extend(&buffer[..read]);
        let excess = tail.len().saturating_sub(OUTPUT_LIMIT);
        tail.drain(..excess);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rustix::process::{Pid, WaitOptions, waitpid};

    fn run(script: &str, time_limit: Duration, rights: Rights) -> JobEnd {
        let argv = ["sh", "-c", script].map(String::from).into();
        let program = JobProgram { argv, folder: "/".into(), time_limit, env: Vec::new(), rights };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        tokio::task::LocalSet::new().block_on(&runtime, async {
            let job = program.spawn(&Project::at("/".as_ref(), "/nowhere".as_ref())).unwrap();
            let (pid, (sender, exit)) = (Pid::from_raw(job.pid() as i32), oneshot::channel());
            std::thread::spawn(move || {
                let (_, status) = waitpid(pid, WaitOptions::empty()).unwrap().unwrap();
                sender.send(ExitCause::Status(status.exit_status().unwrap_or(-1)))
            });
            job.finish(exit).await
        })
    }

    fn no_rights() -> Rights {
        Rights::None
    }

    /// The process whose pid the job printed.
    fn printed(end: &JobEnd) -> Option<ProcessId> {
        processes::identify(end.output.trim().parse().unwrap())
    }

    const LONG: Duration = Duration::from_secs(60);

    #[test]
    fn only_the_end_of_a_flood_is_kept() {
        let end = run("yes | head -c 5000000; echo \"$TEAMCTL_CALLER\" >&2; exit 3", LONG, no_rights());
        assert_eq!((end.cause, end.output.len()), (ExitCause::Status(3), OUTPUT_LIMIT));
        assert!(end.output.ends_with("-job\n") && end.output.contains("y\ny\n"));
    }

    #[test]
    fn a_job_that_hangs_is_ended_with_its_descendants() {
        let end = run("sleep 600 & echo $!; wait", Duration::from_secs(1), Rights::User);
        assert_eq!((&end.cause, printed(&end)), (&ExitCause::TimedOut, None));
    }

    // macOS hides the environment of its own programs, and with it the mark.
    #[cfg(target_os = "linux")]
    #[test]
    fn only_the_users_own_job_may_leave_something_running() {
        assert_eq!(printed(&run("sleep 600 & echo $!", LONG, no_rights())), None);
        let left = printed(&run("sleep 600 & echo $!", LONG, Rights::User)).unwrap();
        Family { heads: vec![left], mark: "no such mark".into() }.end();
    }
}
