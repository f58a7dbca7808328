//! Changes, diffs and checks, in words for an agent.

use super::Renderer;
use crate::{
    model::{
        Change, ChangeId, Check, CommandResult, ExitCause, FileChange, FileChangeKind, FileList, Setback, TEAM_FILE,
        Undone,
    },
    text,
    tree::FilePatch,
    view::{DiffLine, diff_lines},
};
use serde_json::{Value, json};

/// Well under what Claude Code takes from one tool call.
const DIFF_LIMIT: usize = 30_000;

/// A larger one is left for the lead to ask for.
const SMALL_DIFF: usize = 6000;

/// The whole diff, or nothing.
pub(super) fn small_diff(patches: &[FilePatch]) -> Option<String> {
    let is_small = patches.iter().map(|patch| patch.text.len()).sum::<usize>() <= SMALL_DIFF;
    let is_whole = !patches.is_empty() && patches.iter().all(may_be_shown);
    (is_small && is_whole).then(|| patches.iter().map(for_agent).collect::<String>().trim_end().into())
}

/// team.toml may have environment values, which are not sent to the model unasked.
fn may_be_shown(patch: &FilePatch) -> bool {
    patch.file.path != TEAM_FILE
}

/// Without the line of object ids, which tells a reader nothing.
fn for_agent(patch: &FilePatch) -> String {
    let readable = patch.readable();
    let lines = diff_lines(&readable).filter(|(kind, line)| *kind != DiffLine::Header || !line.starts_with("index "));
    lines.flat_map(|(_, line)| [line, "\n"]).collect()
}

impl Renderer {
    pub(super) fn file_list(&self, files: &FileList) -> String {
        let paths = text::join(files.paths.iter().map(|path| text::name(path)));
        self.render("line.file_list", json!({"paths": paths, "more": files.more}))
    }

    pub(super) fn check(&self, check: &Check) -> String {
        let result = |result: &CommandResult| {
            json!({
                "command": text::line(&result.command),
                "passed": result.is_green(),
                "timed_out": result.end == ExitCause::TimedOut,
                "not_found": result.end == ExitCause::Status(127),
                "ending": result.end.to_string(),
                "output": quoted(&result.output),
            })
        };
        let results: Vec<_> = check.results.iter().map(result).collect();
        self.render(
            "line.check",
            json!({"green": check.is_green(), "results": results, "changed": self.file_list(&check.changed)}),
        )
    }

    pub(super) fn setback(&self, setback: &Setback) -> String {
        let mut fields = json!({"files": "", "earlier": [], "output": "", "check": "", "kind": json!(setback)["kind"]});
        match setback {
            Setback::Conflict { files, earlier } => {
                fields["files"] = self.file_list(files).into();
                fields["earlier"] = json!(earlier);
            }
            Setback::Markers { files } | Setback::OutOfScope { files } | Setback::InnerRepositories { files } => {
                fields["files"] = self.file_list(files).into()
            }
            Setback::Hook { output } => fields["output"] = quoted(output).into(),
            Setback::Red { check } => fields["check"] = self.check(check).into(),
            Setback::TreeLost => {}
        }
        self.render("line.setback", fields)
    }

    pub(super) fn change(&self, change: &Change) -> (u64, String) {
        let fields = json!({
            "id": change.id,
            "by": self.config.titles(&change.blame.by),
            "task": change.task,
            "files": self.file_list(&change.file_list()),
            "stray": change.blame.is_stray(),
            "undoes": text::clip(&text::join(&change.blame.undoes), 100),
            "undone_by": change.undone_by,
        });
        (change.id.0, self.render("line.change", fields))
    }

    /// The files that do not fit are named. A file that is too long by itself is cut.
    pub fn diff(&self, changes: &[ChangeId], patches: &[FilePatch]) -> String {
        let (mut shown, mut left_out) = (String::new(), Vec::new());
        for patch in patches {
            let readable = text::clip(&for_agent(patch), DIFF_LIMIT / 2);
            if shown.len() + readable.len() <= DIFF_LIMIT && may_be_shown(patch) {
                shown += readable.trim_end_matches('\n');
                shown.push('\n');
            } else {
                left_out.push(&patch.file);
            }
        }
        let left_out = self.file_list(&FileList::of(left_out, 0));
        self.render(
            "line.diff",
            json!({"changes": text::clip(&text::join(changes), 300), "diff": shown, "left_out": left_out}),
        )
    }

    pub(super) fn undone(&self, Undone { branch, changes, files, left, .. }: &Undone) -> Value {
        let most = if self.to_user { usize::MAX } else { 30 };
        let file = |file: &FileChange| {
            json!({
                "path": text::name(&file.path),
                "removed": file.kind == FileChangeKind::Deleted,
            })
        };
        json!({
            "branch": branch,
            "change": text::join(changes),
            "is_one": changes.len() == 1,
            "files": files.iter().take(most).map(file).collect::<Vec<_>>(),
            "more": files.len().saturating_sub(most),
            "left": text::join(left.iter().map(|path| text::name(path))),
        })
    }
}

fn quoted(output: &str) -> String {
    output.lines().map(|line| format!("\n  | {line}")).collect()
}
