//! The program that Claude Code runs for each hook. It passes bytes to the supervisor and back, and knows no format.

use crate::{
    claude::STATUS_LINE_VARIABLE,
    protocol::{Client, Kind, Packet},
};
use std::{
    ffi::OsString,
    io::{self, Read, Write},
    process::{Command, ExitCode, Stdio},
    time::Duration,
};

/// An agent is kept waiting no longer than this by a supervisor that does not answer.
const PATIENCE: Duration = Duration::from_millis(1800);
/// The guard, and a hook that is held back on purpose, wait this long. Claude Code's own time-out is longer still.
const LONG_PATIENCE: Duration = Duration::from_secs(20);
/// The exit code that makes Claude Code refuse a tool call.
const BLOCK: u8 = 2;

/// `arguments` are those after `hook`.
pub fn main(arguments: &[OsString]) -> ExitCode {
    let mut input = Vec::new();
    let read = io::stdin().read_to_end(&mut input);
    match arguments {
        [mode, refusal] if mode == "guard" => match read.and_then(|_| relay(input, LONG_PATIENCE)) {
            Ok(()) => ExitCode::SUCCESS,
            Err(_) => {
                let _ = writeln!(io::stderr(), "{}", refusal.display());
                ExitCode::from(BLOCK)
            }
        },
        [mode] if mode == "status-line" => {
            let _ = relay(input.clone(), PATIENCE);
            own_status_line(&input).unwrap_or(ExitCode::SUCCESS)
        }
        _ => {
            let _ = relay(input, PATIENCE);
            ExitCode::SUCCESS
        }
    }
}

fn relay(input: Vec<u8>, patience: Duration) -> io::Result<()> {
    let mut client = Client::of_agent(std::env::var(crate::claude::INBOX_VARIABLE).ok())?;
    client.set_timeout(Some(patience))?;
    client.send(&Packet::raw(Kind::Hook, input))?;
    loop {
        let packet = client.receive()?;
        match packet.kind {
            Kind::Hold => client.set_timeout(Some(LONG_PATIENCE))?,
            Kind::Output if packet.body.is_empty() => return Ok(()),
            Kind::Output => {
                io::stdout().write_all(&packet.body)?;
                io::stdout().flush()?;
                return client.send(&Packet::raw(Kind::Output, ""));
            }
            _ => return Err(io::ErrorKind::PermissionDenied.into()),
        }
    }
}

/// Runs the user's status line as Claude Code would have: it is a shell command.
fn own_status_line(input: &[u8]) -> Option<ExitCode> {
    let command = std::env::var_os(STATUS_LINE_VARIABLE)?;
    let mut child = Command::new("/bin/sh").arg("-c").arg(command).stdin(Stdio::piped()).spawn().ok()?;
    let _ = child.stdin.take()?.write_all(input);
    Some(ExitCode::from(child.wait().ok()?.code()? as u8))
}
