//! Checkpoints, diffs and undo on real folders, with git as the judge of what is ignored and of what is a patch.

use super::{Coverage, FILE_LIMIT, SharedStore, Tree, patches};
use crate::model::{Blame, Caller, Change, ChangeId, Reach, Undone};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    os::unix::{ffi::OsStringExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

struct Folder {
    tree: Tree,
    root: PathBuf,
    scratch: tempfile::TempDir,
}

fn open(scratch: &Path, root: &Path) -> Tree {
    let store = SharedStore::open(&scratch.join("store"), ChangeId(0)).unwrap();
    let may_edit =
        Box::new(|agent: &crate::model::AgentName, path: &Path| path.starts_with("tests") == (agent.as_str() == "qa"));
    let coverage = Coverage::new(root, BTreeSet::new(), BTreeSet::new(), may_edit);
    Tree::new(store, None, Arc::new(coverage), scratch.join("calls"))
}

impl Folder {
    /// `script` makes what is there before the first checkpoint.
    fn new(script: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let folder = Self { tree: open(scratch.path(), &root), root, scratch };
        folder.sh(script);
        folder.tree.scan().unwrap();
        folder
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.root).env("HOME", self.scratch.path());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    fn begin(&self, agent: &str, reach: Reach) {
        self.tree.checkpoint(std::slice::from_ref(&reach)).unwrap();
        self.tree.calls().open(Caller { agent: agent.into(), subagent: None }, reach);
    }

    fn end(&self, agent: &str) {
        let closing = self.tree.calls().begin_closing(|caller| caller.agent.as_str() == agent);
        closing.into_iter().for_each(|closing| self.tree.close(closing).unwrap());
    }

    /// An agent's shell call.
    #[track_caller]
    fn call(&self, agent: &str, script: &str) {
        self.begin(agent, Reach::Anywhere);
        self.sh(script);
        self.end(agent);
    }

    fn changes(&self) -> Vec<Change> {
        self.tree.store.changes_after(ChangeId(0)).unwrap()
    }

    /// Each change as `fe,qa: a.txt b.txt`, with `!` for a stray one.
    fn story(&self) -> Vec<String> {
        let line = |change: Change| {
            let by: Vec<_> = change.blame.by.iter().map(|agent| agent.as_str()).collect();
            let files: Vec<_> = change.files.iter().map(|file| file.path.as_str()).collect();
            format!("{}{}: {}", by.join(","), if change.blame.is_stray() { "!" } else { "" }, files.join(" "))
        };
        self.changes().into_iter().map(line).collect()
    }

    fn work(&self) -> Vec<ChangeId> {
        self.changes().iter().filter(|change| change.blame.is_work()).map(|change| change.id).collect()
    }

    fn undo(&self, undoes: Vec<ChangeId>) -> Undone {
        self.tree.undo(Blame { undoes, ..Blame::default() }, false).unwrap()
    }

    fn patch(&self, changes: &[ChangeId]) -> Vec<u8> {
        let patches = patches(&self.scratch.path().join("store"), &self.root, changes).unwrap();
        patches.into_iter().flat_map(|patch| patch.text).collect()
    }

    /// Every file and link but git's own, with its mode and content.
    fn state(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let walk = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        let file = |entry: ignore::DirEntry| {
            let (path, found) = (entry.path(), entry.path().symlink_metadata().unwrap());
            let content = fs::read_link(path).map(|link| link.into_os_string().into_vec()).or_else(|_| fs::read(path));
            Some((path.strip_prefix(&self.root).unwrap().into(), (found.permissions().mode(), content.ok()?)))
        };
        walk.flatten().filter_map(file).collect()
    }
}

const ODD_FILES: &str = r#"git init -q; mkdir -p src/ui lib; git -C lib init -q; echo nested > lib/a
    seq 30 > 'a b.txt'; echo こんにちは > 日本語.txt; printf 'a\r\nb\r\n' > crlf; printf '\0\1\2' > binary; echo x > run
    printf 'no end' > 'quo"te\\303'; printf '\351\n' > latin; ln -s run link; echo ui > src/ui/a; echo f > flip; : > empty"#;
const ODD_EDITS: &str = r#"mv 'a b.txt' 'c d.txt'; echo 31 >> 'c d.txt'; echo 世界 >> 日本語.txt; printf 'a\r\nc\r\n' > crlf
    printf '\0\3' > binary; chmod +x run; printf 'still' >> quo*; printf '\350\n' >> latin; ln -sf crlf link; rm -r src empty
    echo more >> lib/a; rm flip; mkdir flip; echo in > flip/a; ln -s lib src; echo new > '新 しい'"#;

#[test]
fn every_kind_of_file_is_undone_redone_and_makes_a_patch_that_git_applies() {
    let folder = Folder::new(ODD_FILES);
    let before = folder.state();
    folder.call("fe", ODD_EDITS);
    let (after, patch) = (folder.state(), folder.patch(&folder.work()));
    let shown = String::from_utf8_lossy(&patch);
    assert!(shown.contains("b/日本語.txt") && shown.contains("rename to c d.txt"), "{shown}");

    let undo = folder.undo(folder.work()).changes[0];
    assert_eq!(folder.state(), before);
    fs::write(folder.scratch.path().join("patch"), &patch).unwrap();
    folder.sh("git apply ../patch");
    assert_eq!(folder.state(), after);
    folder.sh("git apply -R ../patch");
    folder.undo(vec![undo]);
    assert_eq!(folder.state(), after);
}

#[test]
fn what_is_covered_is_what_git_does_not_ignore() {
    let folder = Folder::new(
        "git init -q; mkdir -p build a/b sub; git -C sub init -q; printf '\\357\\273\\277*.log\\r\\nbuild/\\n!keep.log\\n{x,y}\\n' > .gitignore
        echo /b > a/.gitignore; echo secret > .git/info/exclude; echo 0 > build/tracked; git add -f build/tracked",
    );
    let all = "x.log keep.log build/out build/tracked a/b/c a/c secret sub/x.log x {x,y}";
    folder.call("fe", &format!("for file in {all}; do echo 1 > $file; done"));
    assert_eq!(folder.story(), ["fe: a/c build/tracked keep.log sub/x.log x"]);
    let by_git = folder.sh("git ls-files --cached --others --exclude-standard");
    assert_eq!(
        BTreeSet::from_iter(by_git.lines()),
        [".gitignore", "a/.gitignore", "a/c", "build/tracked", "keep.log", "sub/", "x"].into()
    );
}

#[test]
fn an_edit_to_the_ignore_rules_neither_hides_a_loss_nor_has_an_undo_remove_what_was_ignored() {
    let folder =
        Folder::new("echo modules > .gitignore; mkdir modules src; echo m > modules/m; echo s > src/s; echo t > src/t");
    let before = folder.state();
    folder.call("fe", "echo src > .gitignore; rm src/s; echo changed > src/t");
    assert_eq!(folder.story(), ["fe: .gitignore src/s src/t"]);
    folder.undo(folder.work());
    assert_eq!(folder.state(), before);
}

#[test]
fn a_change_belongs_to_those_whose_calls_were_running() {
    let folder = Folder::new("mkdir tests; echo 0 > a; echo 0 > b");
    folder.sh("echo user > a");
    folder.call("qa", "echo 1 > a; echo 1 > tests/t");
    folder.begin("qa", Reach::Anywhere);
    folder.begin("fe", Reach::File(folder.root.join("b")));
    folder.sh("echo 2 > b");
    folder.end("fe");
    folder.call("fe", "echo 3 > a");
    folder.tree.calls().set_asking(&Caller { agent: "qa".into(), subagent: None }, true);
    folder.tree.calls().set_blocked(&"qa".into(), true);
    folder.sh("echo user > b");
    folder.tree.scan().unwrap();
    assert_eq!(folder.story(), [": a", "qa!: a", "qa: tests/t", "fe: b", "fe,qa: a", ": b"]);
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_seen() {
    let folder = Folder::new("echo 0 > a; cp -p a ../time");
    for digit in 1..=9 {
        folder.call("fe", &format!("echo {digit} > a; touch -r ../time a"));
    }
    assert_eq!(folder.story(), ["fe: a"; 9]);
}

#[test]
fn an_undo_and_a_diff_leave_the_users_edits_out_and_a_conflict_changes_nothing() {
    let folder = Folder::new("seq 20 > a; echo 0 > b");
    let set = |line: u32, word: &str| format!("sed '{line}s/.*/{word}/' a > ../new; cat ../new > a");
    folder.sh(&set(1, "user"));
    folder.call("fe", &format!("{}; echo 1 > b", set(5, "team")));
    folder.sh(&set(10, "user"));
    folder.call("fe", &set(15, "team"));
    let patch = String::from_utf8(folder.patch(&folder.work())).unwrap();
    assert_eq!((patch.matches("+team").count(), patch.matches("+user").count()), (2, 0), "{patch}");

    folder.sh(&set(15, "mine"));
    let before = folder.state();
    assert_eq!(folder.undo(folder.work()).conflicts, ["a"]);
    assert_eq!(folder.state(), before);
    folder.sh(&set(15, "team"));
    folder.undo(folder.work());
    assert_eq!(folder.sh("cat b; grep -n '[a-z]' a"), "0\n1:user\n10:user\n");
}

#[test]
fn an_undo_writes_through_no_link_and_over_no_folder() {
    let folder = Folder::new("mkdir src ../outside; echo a > src/a; echo b > b");
    folder.call("fe", "rm -r src b");
    folder.sh("ln -s ../outside src; mkdir b; echo mine > b/c");
    assert_eq!(folder.undo(folder.work()).conflicts, ["b", "src/a"]);
    assert_eq!(folder.sh("ls ../outside b"), "../outside:\n\nb:\nc\n");
}

#[test]
fn a_file_over_the_limit_is_named_and_left_alone() {
    let folder = Folder::new("echo 0 > a");
    folder.begin("fe", Reach::Anywhere);
    fs::File::create(folder.root.join("large")).unwrap().set_len(FILE_LIMIT + 1).unwrap();
    folder.sh("echo 1 > a; mkfifo pipe");
    folder.end("fe");
    assert_eq!(folder.changes()[0].unkept, ["large"]);
    assert_eq!(folder.undo(folder.work()).left, ["large"]);
    assert_eq!(folder.sh("cat a; ls"), "0\na\nlarge\npipe\n");
}

#[test]
fn pruning_frees_what_only_old_changes_needed() {
    let folder = Folder::new("echo 0 > a");
    folder.call("fe", "head -c 3000000 /dev/urandom > a");
    folder.call("fe", "echo 2 > a");
    folder.call("fe", "echo 3 > a");
    let size = || {
        let store = rusqlite::Connection::open(folder.scratch.path().join("store")).unwrap();
        store.pragma_query_value(None, "page_count", |row| row.get::<_, u32>(0)).unwrap()
    };
    let full = size();
    folder.tree.prune(ChangeId(3)).unwrap();
    assert!(size() < full / 10, "{} of {full} pages", size());
    folder.undo(vec![ChangeId(3)]);
    assert_eq!(folder.sh("cat a"), "2\n");
}

/// `SCHEDULES=N` in the environment runs more.
#[test]
fn after_a_kill_at_any_point_every_state_at_the_start_of_a_call_can_be_restored() {
    const PATHS: [&str; 6] = ["a", "b", "d", "d/a", "d/e/b", "tests/t"];
    for seed in 0..std::env::var("SCHEDULES").map_or(60, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut folder = Folder::new("");
        let mut states = Vec::new();
        for _ in 0..40 {
            let (agent, path) = (["fe", "qa"][random.usize(..2)], folder.root.join(PATHS[random.usize(..6)]));
            match random.u8(..12) {
                0..2 => {
                    folder.begin(agent, Reach::Anywhere);
                    states.push((folder.changes().len(), folder.state()));
                }
                2 => folder.begin(agent, Reach::File(path)),
                3..5 => folder.end(agent),
                5 => folder.tree = open(folder.scratch.path(), &folder.root),
                6 => drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))),
                7 => drop(std::os::unix::fs::symlink("nowhere/at/all", &path)),
                8 => drop(fs::set_permissions(&path, fs::Permissions::from_mode(0o700 + random.u32(..8)))),
                _ => drop(fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, [random.u8(..4)]))),
            }
        }
        folder.tree.scan().unwrap();
        let mut later = folder.changes().len();
        for (count, state) in states.into_iter().rev() {
            let undone = folder.undo((count..later).map(|at| ChangeId(at as u64 + 1)).collect());
            assert_eq!((undone.conflicts, folder.state()), (Vec::new(), state), "seed {seed}");
            later = count;
        }
    }
}
