//! The program that Claude Code runs for most hooks. It passes bytes to the supervisor and back, and knows no format.

use crate::{
    claude::STATUS_LINE_VARIABLE,
    protocol::{Client, HOOK_PATIENCE, LONG_PATIENCE},
};
use std::{
    ffi::OsString,
    io::{self, Read, Write},
    process::{Command, ExitCode, Stdio},
    time::Duration,
};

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
            let _ = relay(input.clone(), HOOK_PATIENCE);
            own_status_line(&input).unwrap_or(ExitCode::SUCCESS)
        }
        _ => {
            let _ = relay(input, HOOK_PATIENCE);
            ExitCode::SUCCESS
        }
    }
}

fn relay(input: Vec<u8>, patience: Duration) -> io::Result<()> {
    Client::of_agent(std::env::var(crate::claude::inbox::VARIABLE).ok())?.hook(input, patience, |output| {
        io::stdout().write_all(output)?;
        io::stdout().flush()
    })
}

/// Runs the user's status line as Claude Code would have: it is a shell command.
fn own_status_line(input: &[u8]) -> Option<ExitCode> {
    let command = std::env::var_os(STATUS_LINE_VARIABLE)?;
    let mut child = Command::new("/bin/sh").arg("-c").arg(command).stdin(Stdio::piped()).spawn().ok()?;
    let _ = child.stdin.take()?.write_all(input);
    Some(ExitCode::from(child.wait().ok()?.code()? as u8))
}
