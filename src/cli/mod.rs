//! The command line. Each verb's file parses, asks and prints.

mod agent;
mod asks;
mod attach;
mod board;
mod check;
mod demo;
mod down;
mod finish;
mod init;
mod input;
mod lessons;
mod log;
mod mail;
mod output;
mod review;
mod run;
mod runs;
mod status;
mod task;
mod topic;
mod up;
mod wait;
mod web;

use crate::{
    error::Result,
    link::Link,
    model::{op, op::Op},
    project::Project,
    view::Done,
};
use clap::{CommandFactory, Parser, Subcommand};
use input::text_or_stdin;
use std::{path::PathBuf, process::ExitCode};

/// Runs a team of Claude Code agents that share a whiteboard
#[derive(Parser)]
#[command(name = "teamctl", version, max_term_width = 100, after_help = EXAMPLES)]
pub struct Cli {
    /// Look for team.toml from this folder upward
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".", hide_default_value = true)]
    folder: PathBuf,
    #[command(subcommand)]
    verb: Verb,
}

const EXAMPLES: &str = "\
Examples:
  teamctl demo                                 Watch a team at work, with no account
  teamctl init                                 Write team.toml and the role files
  teamctl up \"Add a download button\"           Start the team on a goal
  teamctl status                               See who is doing what
  teamctl asks                                 See what waits for you; approve, deny or answer it
  teamctl web                                  The same, and the diffs, in a browser
  teamctl attach fe                            Use an agent's terminal; Ctrl-\\ detaches
  teamctl rebrief fe --note \"Start with task 2\"
  teamctl diff                                 Read the team's work; `teamctl undo` takes it back
  teamctl down                                 Stop, and keep everything

Exit codes: 0 done, 1 failed, 2 bad usage, 3 you are needed, 4 the team is not running,
5 the goal was not met";

// Deferred, only the verb that is asked for has its arguments built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Write team.toml and the role files here; nothing is overwritten
    Init(init::Init),
    /// Validate the team, its templates, the boards and the installed Claude Code
    Check(check::Check),
    /// Print the system prompt that an agent gets
    Prompt(agent::Prompt),
    /// Start the team, or make the running team match team.toml
    Up(up::Up),
    /// Do a whole run with nobody there, for a script or CI: up, wait and finish
    Run(run::Run),
    /// Stop the team, and keep everything
    Down(down::Down),
    /// Show each agent's state, then what needs you
    Status(status::Show),
    /// Show the permission prompts, questions and plans that wait for you
    Asks(asks::Asks),
    /// Allow what an agent asks for, or accept its plan
    Approve(asks::Approve),
    /// Refuse what an agent asks for
    Deny(asks::Deny),
    /// Answer an agent's question
    Answer(asks::Answer),
    /// Use an agent's terminal; Ctrl-\ detaches
    Attach(attach::Attach),
    /// Print an agent's screen as text
    Peek(agent::Peek),
    /// Send a message; it is stored, and waits if the agent is not running
    Send(mail::Send),
    /// Print the messages for you, and mark them read
    Inbox(mail::Inbox),
    /// Send an agent a fresh briefing: its tasks, the board and its latest messages
    Rebrief(agent::Rebrief),
    /// Restart an agent in the same conversation, or start one that is stopped
    Restart(agent::Restart),
    /// Stop an agent; its messages wait for its next start
    Stop(agent::Stop),
    /// Halt every agent at its next tool call, and hold all messages
    Pause,
    /// Carry on after a pause, or try again after an API error
    Resume,
    /// Block until the goal is done (exit 0), you are needed (3), or the lead gives up (5)
    Wait(wait::Wait),
    /// Show or change the whiteboard
    Board(board::Board),
    /// Show or add to the discussions
    Topic(topic::Topics),
    /// Show or change who owes what
    Task(task::Tasks),
    /// List who has changed which files
    Changes(review::Changes),
    /// Show the team's work as a diff: all of this run's, a task's, or one change
    Diff(review::Diff),
    /// Take back a change, a task's changes, or all the team's work in this run
    Undo(review::Undo),
    /// Print messages, decisions and changes of state
    Log(log::Log),
    /// Show the whole team on one screen; leaving it leaves the team running
    Dashboard,
    /// Serve the team to a browser: answer from a phone, and review diffs
    Web(web::Web),
    /// End the run: hold a retrospective, archive the boards, and stop the team
    Finish(finish::Finish),
    /// Show the lessons that the lead has proposed, each as a diff
    Lessons(lessons::Lessons),
    /// List this project's finished runs, with their outcome and cost
    Runs(runs::Runs),
    /// List your teams on this machine, and which of them need you
    Ls(runs::Teams),
    /// Watch a five-role team at work, on real Claude Code and a scripted model: no account, no cost
    Demo(demo::Demo),
    /// Print the JSON Schema of team.toml, for completion in an editor
    Schema,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  teamctl completions bash > ~/.local/share/bash-completion/completions/teamctl")]
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Supervise,
}

pub fn main() -> ExitCode {
    let Cli { folder, verb } = Cli::try_parse().unwrap_or_else(|error| with_tip(error).exit());
    match verb.run(&folder) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::error(&error);
            ExitCode::from(error.exit as u8)
        }
    }
}

/// A word too many is nearly always the rest of a text.
fn with_tip(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue, ErrorKind};
    let is_word = error.get(ContextKind::InvalidArg).is_some_and(|argument| !argument.to_string().starts_with('-'));
    if error.kind() == ErrorKind::UnknownArgument && is_word {
        let tip = "a text of several words goes in \"quotes\"";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

impl Verb {
    fn run(self, folder: &std::path::Path) -> Result<()> {
        let project = || Project::find(folder);
        match self {
            Self::Check(verb) => verb.run(&project()?),
            Self::Prompt(verb) => verb.run(&project()?),
            Self::Up(verb) => verb.run(&project()?),
            Self::Down(verb) => verb.run(&project()?),
            Self::Status(verb) => verb.run(&project()?),
            Self::Attach(verb) => verb.run(&project()?),
            Self::Peek(verb) => verb.run(&project()?),
            Self::Send(verb) => verb.run(&project()?),
            Self::Inbox(verb) => verb.run(&project()?),
            Self::Rebrief(verb) => verb.run(&project()?),
            Self::Restart(verb) => verb.run(&project()?),
            Self::Stop(verb) => verb.run(&project()?),
            Self::Log(verb) => verb.run(&project()?),
            Self::Board(verb) => verb.run(&project()?),
            Self::Topic(verb) => verb.run(&project()?),
            Self::Task(verb) => verb.run(&project()?),
            Self::Changes(verb) => verb.run(&project()?),
            Self::Diff(verb) => verb.run(&project()?),
            Self::Undo(verb) => verb.run(&project()?),
            Self::Run(verb) => verb.run(&project()?),
            Self::Asks(verb) => verb.run(&project()?),
            Self::Approve(verb) => verb.run(&project()?),
            Self::Deny(verb) => verb.run(&project()?),
            Self::Answer(verb) => verb.run(&project()?),
            Self::Runs(verb) => verb.run(&project()?),
            Self::Ls(verb) => verb.run(),
            Self::Init(verb) => verb.run(folder),
            Self::Schema => {
                output::data(&format!("{:#}", crate::config::keys::schema()));
                Ok(())
            }
            Self::Pause => agent::tell(&project()?, op::Pause {}).map(drop),
            Self::Resume => agent::tell(&project()?, op::Resume {}).map(drop),
            Self::Wait(verb) => verb.run(&project()?),
            Self::Finish(verb) => verb.run(&project()?),
            Self::Lessons(verb) => verb.run(&project()?),
            Self::Dashboard => crate::dashboard::run(&project()?, None),
            Self::Web(verb) => verb.run(&project()?),
            Self::Demo(verb) => verb.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "teamctl", &mut script);
                output::data(String::from_utf8_lossy(&script).trim_end());
                Ok(())
            }
            Self::Supervise => crate::supervisor::run(project()?),
        }
    }
}

/// Carries out an operation, with the team up or down, and says what came of it.
fn perform(project: &Project, op: impl Into<Op>) -> Result<()> {
    let done: Done = Link::open(project)?.ask(op)?;
    output::data(&done.text);
    output::told(&done);
    Ok(())
}
