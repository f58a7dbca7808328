//! What a shell command plainly writes to.
//!
//! A word with a variable or a wildcard in it is passed over, and so is a program that is not listed here.
//! This is there to give a mistake a useful refusal. Only the sandbox stops a program that means to get round it.

use super::{
    git,
    git::Use,
    shell::{self, Step, Word},
    wrappers,
};
use crate::{
    files,
    model::{GitAction, GitCommand, Reach, Target, ToolCall},
};
use std::{
    mem,
    path::{Path, PathBuf},
};

/// Programs that change no file, whatever their arguments.
const READERS: &[&str] = &[
    "[", "cat", "cd", "cut", "date", "diff", "du", "echo", "false", "grep", "head", "jq", "ls", "nl", "printf", "pwd",
    "rg", "sleep", "stat", "tail", "test", "tr", "true", "wc", "which",
];
const FIND_ACTIONS: &[&str] = &["-delete", "-exec", "-ok", "-fprint", "-fls"];
/// How many `sh -c` scripts inside each other are looked into.
const SCRIPT_DEPTH: u8 = 3;

pub fn target(folder: &Path, path: &str) -> Target {
    let home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = files::resolve(&home.unwrap_or_else(|| folder.join(path)));
    Target { is_folder: path.is_dir(), path, ..Target::default() }
}

/// The same, but for a link it is the link itself.
fn entry(folder: &Path, path: &str) -> Target {
    let whole = folder.join(path);
    match whole.parent().zip(whole.file_name()).filter(|_| whole.is_symlink()) {
        Some((parent, name)) => Target { path: files::resolve(parent).join(name), ..Target::default() },
        None => target(folder, path),
    }
}

pub fn effects(script: &str, folder: &Path) -> ToolCall {
    let mut reader =
        Reader { folder: Some(folder.into()), call: ToolCall { reach: Reach::Reading, ..ToolCall::default() } };
    reader.read(script, SCRIPT_DEPTH);
    reader.call
}

/// The programs that a script plainly needs, each with the folder that it is run in.
pub fn programs(script: &str, folder: &Path) -> Vec<(PathBuf, String)> {
    const BUILT_IN: &[&str] =
        &[".", ":", "[", "break", "continue", "eval", "exit", "export", "read", "set", "source", "trap", "wait"];
    let (mut folder, mut found) = (folder.to_owned(), Vec::new());
    for step in shell::steps(script) {
        let Step::Run(words) = step else { continue };
        match wrappers::unwrapped(&words.iter().map(Option::as_deref).collect::<Vec<_>>()) {
            [Some("cd"), Some(to)] => folder.push(to),
            // What follows depends on what these have set up.
            [Some("cd" | "." | "source"), ..] => break,
            [Some(program), ..] if !BUILT_IN.contains(program) => found.push((folder.clone(), program.to_string())),
            _ => {}
        }
    }
    found
}

struct Reader {
    /// Where the shell is now. `None` after a `cd` that cannot be followed.
    folder: Option<PathBuf>,
    call: ToolCall,
}

impl Reader {
    fn read(&mut self, script: &str, depth: u8) {
        let mut outer_folders = Vec::new();
        for step in shell::steps(script) {
            match step {
                Step::Run(words) => self.run(&words, depth),
                Step::Write(Some(path)) => self.write(&path),
                Step::Write(None) | Step::Unknown => self.call.reach = Reach::Anywhere,
                Step::EnterSubshell => outer_folders.push(self.folder.clone()),
                Step::LeaveSubshell => self.folder = outer_folders.pop().flatten(),
            }
        }
    }

    fn write(&mut self, path: &str) {
        if path != "/dev/null" {
            self.call.reach = Reach::Anywhere;
        }
        let folder = self.folder.as_deref().or(path.starts_with('/').then_some(Path::new("/")));
        self.call.writes.extend(folder.filter(|_| !path.is_empty()).map(|folder| target(folder, path)));
    }

    fn run(&mut self, words: &[Word], depth: u8) {
        // It may change anything, unless it is known not to.
        let reach = mem::replace(&mut self.call.reach, Reach::Anywhere);
        let words: Vec<_> = words.iter().map(Option::as_deref).collect();
        let words = wrappers::unwrapped(&words);
        let [Some(program), arguments @ ..] = words else { return };
        let (is_path, program) = (program.contains('/'), program.rsplit('/').next().unwrap_or_default());
        let is_flag = |word: &Option<&str>| word.is_some_and(|word| word.starts_with('-'));
        let flags: Vec<_> = arguments.iter().copied().filter(is_flag).flatten().collect();
        let operands: Vec<_> = arguments.iter().copied().filter(|word| !is_flag(word)).collect();
        let names_target = flags.iter().any(|flag| flag.starts_with("-t") || flag.starts_with("--target"));
        let finds =
            program == "find" && !flags.iter().any(|flag| FIND_ACTIONS.iter().any(|start| flag.starts_with(start)));
        if !is_path && (READERS.contains(&program) || finds) || program == "git" {
            self.call.reach = reach;
        }
        self.call.sleeps |= program == "sleep";
        match (program, &operands[..]) {
            ("cd" | "pushd" | "popd", _) => {
                let destination = operands.first().copied().flatten();
                self.folder = self.folder.as_deref().zip(destination).map(|(from, to)| target(from, to).path);
            }
            ("sh" | "bash" | "zsh", [Some(script), ..])
                if depth > 0 && flags.iter().any(|flag| flag.ends_with('c')) =>
            {
                let folder = self.folder.clone();
                self.read(script, depth - 1);
                self.folder = folder;
            }
            ("tee" | "rm" | "unlink", paths) => paths.iter().flatten().for_each(|path| self.write(path)),
            ("touch", paths) if flags.is_empty() => paths.iter().flatten().for_each(|path| self.write(path)),
            ("truncate", operands) => self.write_existing(operands),
            ("sed" | "perl", operands) if flags.iter().any(|flag| edits_in_place(flag)) => {
                self.write_existing(operands)
            }
            ("cp" | "mv", [sources @ .., Some(destination)]) if !names_target => {
                for source in sources.iter().flatten() {
                    self.copy(source, destination);
                    if program == "mv" {
                        self.write(source);
                    }
                }
            }
            ("git", _) => {
                self.git(&arguments.iter().map(|word| word.unwrap_or(git::UNKNOWN)).collect::<Vec<_>>(), depth)
            }
            _ => {}
        }
    }

    fn git(&mut self, arguments: &[&str], depth: u8) {
        let Some(invocation) = git::invocation(arguments) else { return };
        if git::only_reads(&invocation) {
            return;
        }
        self.call.reach = Reach::Anywhere;
        let git::Invocation { folders, subcommand, rest } = invocation;
        let enter = |from: PathBuf, to: &&str| target(&from, to).path;
        let folder = self.folder.clone().zip(folders).map(|(start, folders)| folders.iter().fold(start, enter));
        if ["rm", "mv"].contains(&subcommand) && !rest.iter().any(|word| ["--cached", "-n", "--dry-run"].contains(word))
        {
            let words =
                [&subcommand].into_iter().chain(rest).map(|word| (*word != git::UNKNOWN).then(|| word.to_string()));
            let outer = mem::replace(&mut self.folder, folder.clone());
            self.run(&words.collect::<Vec<_>>(), depth);
            self.folder = outer;
        }
        let line = [&["git", subcommand], rest].concat().join(" ");
        let command = GitCommand {
            subcommand: subcommand.into(),
            line,
            folder: folder.clone(),
            is_elsewhere: false,
            action: GitAction::Other,
        };
        for used in git::uses(subcommand, rest).into_iter().chain(git::shared_uses(subcommand, rest)) {
            let action = match used {
                Use::Branch { name, is_new } => GitAction::Branch { name: name.into(), is_new },
                Use::Harms(harm) => GitAction::Refused(harm),
                Use::Commits { takes_index } => GitAction::Commits { takes_index },
                Use::Amends => GitAction::Amends,
                Use::Stages(paths) => {
                    let known = paths.into_iter().filter(|path| *path != git::UNKNOWN && !path.contains(['*', '?']));
                    GitAction::Stages(known.filter_map(|path| Some(entry(folder.as_deref()?, path))).collect())
                }
            };
            self.call.git.push(GitCommand { action, ..command.clone() });
        }
        self.call.git.push(command);
    }

    /// The other operands are scripts and sizes, which are no file's name.
    fn write_existing(&mut self, operands: &[Option<&str>]) {
        for path in operands.iter().flatten() {
            if self.folder.as_ref().is_some_and(|folder| folder.join(path).is_file()) {
                self.write(path);
            }
        }
    }

    fn copy(&mut self, source: &str, destination: &str) {
        let into_folder = self.folder.as_ref().is_some_and(|folder| folder.join(destination).is_dir());
        match Path::new(source).file_name() {
            _ if !into_folder => self.write(destination),
            Some(name) => self.write(&Path::new(destination).join(name).to_string_lossy()),
            None => {}
        }
    }
}

fn edits_in_place(flag: &str) -> bool {
    flag.starts_with("--in-place")
        || flag.trim_start_matches('-').trim_start_matches(['p', 'n', 'E', 'r', '0']).starts_with('i')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn writes(command: &str) -> Vec<String> {
        let written = effects(command, "/nowhere".as_ref()).writes.into_iter();
        written.map(|target| target.path.to_string_lossy().replace("/nowhere/", "")).collect()
    }

    #[test]
    fn plain_writes_are_found() {
        let cases: [(&str, &[&str]); 14] = [
            ("echo x >a 2>>'b c' &>d; cat e | tee -a f", &["a", "b c", "d", "f"]),
            ("(cd src && rm -f ../a b); X=1 mv c d", &["a", "src/b", "d", "c"]),
            ("bash -c \"echo > a\"; echo `touch b` $(cp x c)", &["a", "b", "c"]),
            ("cat <<'EOF' > a\nrm b\nEOF\ncat > c <<EOF\nx\nEOF", &["a", "c"]),
            ("cd src && cat <<EOF | tee a\nx\nEOF", &["src/a"]),
            ("rm 2>/dev/null a b\\ c \"d\"'e' 日本語", &["a", "b c", "de", "日本語", "/dev/null"]),
            ("if true; then for x in 1; do sudo rm a; done; fi; { echo; } >> b", &["a", "b"]),
            ("rm a\necho \"never closed", &["a"]),
            ("cat <<E >a; rm b\nx\nE\ntee <<E c\nx\nE", &["a", "b", "c"]),
            ("echo hi\n\\rm a; echo {\u{e0100},b} > c", &["a", "c"]),
            ("echo > app/\\$b; rm app/\\[a\\]/p 'c*'", &["app/$b", "app/[a]/p", "c*"]),
            ("git commit -m \"$(cat <<'EOF'\nit's (a) \"fix\nEOF\n)\" && rm a", &["a"]),
            ("> a; ! touch b", &["a", "b"]),
            (
                "timeout 5s rm a; env -u X Y=1 nice rm b; git -C src mv c d; git rm --cached e",
                &["a", "b", "src/d", "src/c"],
            ),
        ];
        for (command, expected) in cases {
            assert_eq!(writes(command), expected, "{command}");
        }
    }

    #[test]
    fn what_only_looks_like_a_write_is_not() {
        let commands = [
            "echo 'a > b' \"c > d\" e\\>f 2>&1 <g # > h",
            "cat <<EOF\nrm a > b\nEOF\n",
            "git commit -m \"$(cat <<'EOF'\nsay \"a > b\" (or rm c)\nEOF\n)\"",
            "if [[ a > b ]]; then echo $((1 > 2)); fi; sed -n 1p a",
            "cat <<A <<B\nx\nA\nrm e\nB",
            "echo > $OUT; cd $DIR; rm a *.log",
            "rm {a,b} \"$X/c\" d$(pwd)",
        ];
        for command in commands {
            assert_eq!(writes(command), [""; 0], "{command}");
        }
    }

    #[test]
    fn only_a_script_of_known_readers_is_taken_to_change_nothing() {
        let reach = |script| effects(script, "/nowhere".as_ref()).reach;
        for script in
            ["sleep 5", "cd a && ls -l | grep b 2>/dev/null", "git -C a diff 2>&1", "timeout 3 find . -name a"]
        {
            assert_eq!(reach(script), Reach::Reading, "{script}");
        }
        let others =
            ["ls > $A", "ls >& a", "cat $(make)", "./ls", "find . -delete", "git diff --output=a", "git apply", "$A"];
        for script in others.into_iter().chain(["npm test; ls", "ls 'a", "sh -c ls"]) {
            assert_eq!(reach(script), Reach::Anywhere, "{script}");
        }
    }

    #[test]
    fn a_script_of_any_depth_is_read() {
        assert_eq!(writes(&format!("{}rm a{}", "( ".repeat(5000), " )".repeat(5000))), ["a"]);
        assert_eq!(writes(&format!("{}rm a", "true && ".repeat(5000))), ["a"]);
        assert_eq!(writes(&format!("{}rm a{}", "echo $(".repeat(5000), ")".repeat(5000))), ["a"]);
    }

    #[test]
    fn a_broken_script_is_read_without_a_panic_and_gains_no_write() {
        let parts = [
            "<<", "<<-", "E", "\n", "'", "\"", "$(", "${", "$((", "(", ")", "}", "`", "\\", " ", "#", "{", "|", ";",
            "$'", "[[", "漢", "@(",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let rest: String = (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
            assert_eq!(writes(&rest), [""; 0], "{rest:?}");
        }
    }
}
