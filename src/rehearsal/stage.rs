//! A scratch HOME and an environment in which Claude Code can reach the scripted model and nothing of the user's.

use super::Model;
use crate::{
    error::{Error, Result},
    files,
    link::{Link, Tether},
    project::Project,
    terminal::processes::PORTABLE_VARIABLE,
    view::Status,
};
use serde_json::json;
use std::{
    ffi::OsStr,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

const KEY: &str = "sk-ant-rehearsal-not-a-real-key-000000";

pub struct Stage {
    pub model: Model,
    pub project: Project,
    pub home: PathBuf,
    pub claude: PathBuf,
    tether: Option<Tether>,
    _scratch: tempfile::TempDir,
}

impl Stage {
    /// `root` gives the project's folder, from the scratch folder that is removed with the stage.
    pub fn new(claude: PathBuf, root: impl FnOnce(&Path) -> PathBuf) -> Result<Self> {
        let failed = |error| Error::io("set up a rehearsal in", &std::env::temp_dir(), error);
        let scratch = tempfile::Builder::new().prefix("teamctl-").tempdir().map_err(failed)?;
        let folder = files::resolve(scratch.path());
        let (home, root) = (folder.join("home"), files::resolve(&root(&folder)));
        std::fs::create_dir_all(&root).map_err(|error| Error::io("create", &root, error))?;
        let project = Project::at(&root, &home.join(".local/state"));
        let stage =
            Self { model: Model::start().map_err(failed)?, project, home, claude, tether: None, _scratch: scratch };
        stage.onboard(true)?;
        Ok(stage)
    }

    /// Answers Claude Code's first-time questions in the scratch HOME.
    pub fn onboard(&self, trusted: bool) -> Result<()> {
        let answers = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
            "projects": {self.project.root.to_string_lossy(): {"hasTrustDialogAccepted": trusted}},
        });
        files::write(&self.home.join(".claude.json"), &answers.to_string())?;
        // The default mode has a classifier, which would put its own questions to the scripted model.
        files::write(&self.home.join(".claude/settings.json"), r#"{"permissions": {"disableAutoMode": "disable"}}"#)
    }

    fn this_program(&self) -> std::io::Result<Command> {
        let mut command = self.command(std::env::current_exe()?);
        // Out of reach of a Ctrl-C, which is for the program in front.
        command.process_group(0).stdin(Stdio::null());
        Ok(command)
    }

    /// Starts the team, with the program that is running as teamctl.
    pub fn up(&mut self, goal: &str) -> Result<()> {
        let teamctl = self.this_program().map_err(|error| Error::io("run", "teamctl".as_ref(), error))?;
        self.tether = Some(Tether::through(teamctl)?);
        self.teamctl(&["up", "-d", "--trust", goal]).map(drop)
    }

    /// The status after each change, until the team stops or nothing has changed for `patience`.
    pub fn statuses(&self, patience: Duration) -> impl Iterator<Item = Status> + use<> {
        let client = Link::supervisor(&self.project).ok().filter(|client| client.set_timeout(Some(patience)).is_ok());
        client.into_iter().flat_map(|client| client.statuses()).flatten()
    }

    /// Runs a command of teamctl's, and returns what it printed.
    pub fn teamctl(&self, arguments: &[&str]) -> Result<String> {
        let output = self.this_program().and_then(|mut command| command.args(arguments).output());
        let output = output.map_err(|error| Error::io("run", "teamctl".as_ref(), error))?;
        let [out, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let failed =
            || Error::new(format!("`teamctl {}` failed in the rehearsal:\n{}", arguments[0], said.trim_end()), "");
        output.status.success().then_some(out).ok_or_else(failed)
    }

    /// A command that runs in the project, with none of the user's environment but PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project.root).env_clear().env("HOME", &self.home).env("TEAMCTL_CLAUDE", &self.claude);
        command.envs(std::env::var_os(PORTABLE_VARIABLE).map(|value| (PORTABLE_VARIABLE, value)));
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("ANTHROPIC_BASE_URL", format!("http://127.0.0.1:{}", self.model.port)).envs([
            ("ANTHROPIC_API_KEY", KEY),
            ("TERM", "xterm-256color"),
            ("LANG", "C.UTF-8"),
            ("SHELL", "/bin/bash"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            // Or each new HOME has it log in to GitHub with the user's SSH key, and clone a catalogue of plugins.
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ("DISABLE_AUTOUPDATER", "1"),
        ]);
        command
    }
}
