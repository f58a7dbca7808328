//! `check --live`: whether each thing that teamctl relies on works with one particular Claude Code.

use super::{Request, Stage, Step};
use crate::{
    error::{Error, Result},
    files,
    link::Link,
    model::{AgentState, op},
    view::AgentStatus,
};
use serde_json::json;
use std::{path::PathBuf, time::Duration};

const TEAM: &str = "[team]\nconstraints = [\"A constraint\"]\n[roles.lead]\nprompt = \"A role\"\npermission_mode = \"manual\"\nwrites = [\"*.txt\"]\n";
const PATIENCE: Duration = Duration::from_secs(20);

/// Calls `passed` with each check that holds, and fails at the first that does not.
pub fn prove(claude: PathBuf, passed: impl Fn(&str)) -> Result<()> {
    let mut stage = Stage::new(claude, |scratch| scratch.join("project"))?;
    files::write(&stage.project.root.join("team.toml"), TEAM)?;
    let script = [
        Step::team("board_add", json!({"text": "An entry"})).when("A message"),
        Step::write(&stage.project.root.join("a.rs"), ""),
        Step::bash("npm install"),
    ];
    stage.model.script("lead", script);
    stage.up("A goal")?;
    let check = |what: &str, holds: bool| match holds {
        true => {
            passed(what);
            Ok(())
        }
        false => {
            let hint = format!(
                "teamctl is tested with Claude Code {}: set TEAMCTL_CLAUDE to that version",
                crate::claude::PINNED
            );
            Err(Error::new(format!("this does not work with your Claude Code: {what}"), hint))
        }
    };
    let heard = |wanted: &dyn Fn(&Request) -> bool| stage.model.wait(PATIENCE, wanted).is_some();
    let comes_to =
        |wanted: &dyn Fn(&AgentStatus) -> bool| stage.statuses(PATIENCE).any(|status| status.agents.iter().any(wanted));

    check(
        "launch: the role and the goal reach the model",
        heard(&|request| request.system.contains("A role") && request.new.contains("A goal")),
    )?;
    check(
        "hooks: the briefing is in the first request",
        heard(&|request| request.index == 0 && request.new.contains("A constraint")),
    )?;
    Link::open(&stage.project)?.perform(op::Send { to: "lead".into(), text: "A message".into(), fyi: false })?;
    check(
        "inbox: a message arrives, with a receipt",
        heard(&|request| request.new.contains("A message")) && comes_to(&|lead| lead.queued == 0),
    )?;
    check("tools: the agent can write the board", heard(&|request| request.new.contains("Entry 2 is on the board")))?;
    check(
        "guard: an edit outside the role's scope is refused",
        heard(&|request| request.new.contains("outside what your role may edit")),
    )?;
    check("status reports: a permission dialog is seen", comes_to(&|lead| lead.state == AgentState::Blocked))?;
    Link::open(&stage.project)?.perform(op::Rebrief {
        agent: "lead".into(),
        note: Some("A note".into()),
        interrupt: true,
        fresh: false,
    })?;
    check("interrupt: a re-brief stops the turn and arrives", heard(&|request| request.new.contains("A note")))?;
    check(
        "status line: context use and cost are reported",
        comes_to(&|lead| lead.context_percent.is_some() && lead.cost_usd > 0.0),
    )
}
