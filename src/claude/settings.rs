//! The user's own Claude Code settings, which teamctl reads and never writes.

use crate::error::{Error, Result};
use serde_json::Value;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// The name of a folder of Claude Code's settings.
pub const SETTINGS_FOLDER: &str = ".claude";
/// What sets Claude Code up in a project, relative to its root.
pub const SETUP_PATHS: [&str; 2] = [SETTINGS_FOLDER, ".mcp.json"];

/// Where Claude Code records what the user has approved for good.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
/// Where a project keeps what the Skill tool runs.
pub const SKILL_FOLDERS: [&str; 2] = [".claude/skills", ".claude/commands"];

/// The top of the repository that the folder is in. For a linked worktree, that of the main checkout.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = folder.ancestors().find(|folder| folder.join(".git").exists())?;
    let link = std::fs::read_to_string(top.join(".git")).unwrap_or_default();
    let main = link.strip_prefix("gitdir: ").and_then(|path| Some(top.join(path.split_once("/.git/worktrees/")?.0)));
    Some(main.unwrap_or(top.into()))
}

/// The settings files that exist, the one that wins first.
pub struct UserSettings(Vec<(PathBuf, Value)>);

impl UserSettings {
    /// A file that is not JSON is passed over: Claude Code shows its own dialog for that.
    pub fn read(root: &Path, env: &std::collections::BTreeMap<String, String>) -> Self {
        let variable = |name| env.get(name).map(PathBuf::from).or(std::env::var_os(name).map(PathBuf::from));
        let own = variable("CLAUDE_CONFIG_DIR").or(variable("HOME").map(|home| home.join(".claude")));
        let managed =
            if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
        let drop_ins = Path::new(managed).join("managed-settings.d").read_dir().into_iter().flatten().flatten();
        let drop_ins: BTreeSet<_> =
            drop_ins.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "json")).collect();
        let mut paths: Vec<_> = own.iter().map(|folder| folder.join("remote-settings.json")).collect();
        paths.extend(drop_ins.into_iter().rev());
        paths.push(Path::new(managed).join("managed-settings.json"));
        paths.extend(main_checkout(root).into_iter().chain([root.into()]).map(|folder| folder.join(LOCAL_SETTINGS)));
        paths.push(root.join(".claude/settings.json"));
        let read = |path: PathBuf| {
            let text = std::fs::read_to_string(&path).ok()?;
            Some((path, serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?))
        };
        Self(paths.into_iter().chain(own.map(|folder| folder.join("settings.json"))).filter_map(read).collect())
    }

    pub(super) fn get(&self, key: &str) -> Option<(&Path, &Value)> {
        self.0.iter().find_map(|(path, settings)| Some((path.as_path(), settings.get(key)?)))
    }

    /// The setting that keeps posts from being delivered, and where it is.
    pub fn inbox_closed_by(&self) -> Option<String> {
        let (path, value) =
            self.get("crossSessionInbound").filter(|(_, value)| *value == "hold" || *value == "refuse")?;
        Some(format!("\"crossSessionInbound\": {value} from {}", path.display()))
    }

    /// Whether an agent whose role names no mode starts in auto mode, as far as the settings say.
    pub fn defaults_to_auto_mode(&self) -> bool {
        let permission = |key| {
            self.0.iter().find_map(|(_, settings)| settings["permissions"][key].as_str().or(settings[key].as_str()))
        };
        permission("disableAutoMode") != Some("disable") && permission("defaultMode").is_none_or(|mode| mode == "auto")
    }

    /// Without hooks there would be no briefings, no receipts and no write guard.
    pub fn require_hooks(&self) -> Result<()> {
        for key in ["disableAllHooks", "allowManagedHooksOnly"] {
            if let Some((path, Value::Bool(true))) = self.get(key) {
                let cause =
                    format!("{} sets {key}, and teamctl briefs and guards its agents through hooks", path.display());
                return Err(Error::new(cause, format!("remove {key} from that file")));
            }
        }
        Ok(())
    }
}
