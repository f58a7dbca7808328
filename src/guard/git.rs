//! The git commands that bear on the others who share a tree.

use crate::model::{GitAction, GitCommand, GitHarm};
use wildmatch::WildMatchPattern;

/// A shell command in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandPattern(pub String);

impl CommandPattern {
    /// Whether the user, in allowing this pattern, has agreed to the harm that `command` may do.
    ///
    /// `git *` is about prompts, and so is `git reset --soft *`. The words before the first wildcard must be a form of
    /// the command that itself does harm, or the subcommand alone if harm is most of what it is for.
    pub(super) fn exempts(&self, command: &GitCommand) -> bool {
        let named: Vec<_> = self.0.split('*').next().unwrap_or_default().split_whitespace().collect();
        let ["git", subcommand, rest @ ..] = &named[..] else { return false };
        let harm = |rest: &[&str]| match uses(subcommand, rest)[..] {
            [Use::Harms(harm), ..] => Some(harm),
            [Use::Amends, ..] => Some(GitHarm::AmendsOthers),
            _ => None,
        };
        let is_routine = ["add", "commit"].contains(subcommand);
        let names_the_danger = match harm(rest) {
            _ if rest.is_empty() => *subcommand == command.subcommand && !is_routine,
            named => named.is_some_and(|harm| command.action == GitAction::Refused(harm)),
        };
        names_the_danger && self.matches(&command.line)
    }

    pub fn matches(&self, line: &str) -> bool {
        let pattern = WildMatchPattern::<'*', '\0'>::new(&self.0);
        // A last wildcard also stands for no more words at all.
        pattern.matches(line) || pattern.matches(&format!("{line} "))
    }

    /// Whether allowing it would exempt some command.
    pub fn lifts_the_guard(&self) -> bool {
        let start = self.0.split('*').next().unwrap_or_default();
        let harmful =
            ["", "--hard", "--rebase"].map(|rest| super::effects(&format!("{start} {rest}"), "/".as_ref()).git);
        harmful.iter().flatten().any(|command| matches!(command.action, GitAction::Refused(_)) && self.exempts(command))
    }
}

/// Stands for a word that only the shell knows.
pub(super) const UNKNOWN: &str = "$UNKNOWN";

/// What a git command does, as far as its words tell.
pub(super) enum Use<'a> {
    Harms(GitHarm),
    Stages(Vec<&'a str>),
    Commits { takes_index: bool },
    Amends,
    Branch { name: &'a str, is_new: bool },
}

pub(super) struct Invocation<'a> {
    /// Where each `-C` takes it. `None` if it is pointed at a repository in another way.
    pub folders: Option<Vec<&'a str>>,
    pub subcommand: &'a str,
    pub rest: &'a [&'a str],
}

pub(super) fn invocation<'a>(mut arguments: &'a [&'a str]) -> Option<Invocation<'a>> {
    let mut folders = Some(Vec::new());
    loop {
        match arguments {
            ["-C", folder, ..] if *folder != UNKNOWN => folders.iter_mut().for_each(|folders| folders.push(*folder)),
            [option, ..] if ["-C", "--git-dir", "--work-tree"].iter().any(|name| option.starts_with(name)) => {
                folders = None
            }
            _ => {}
        }
        arguments = match arguments {
            ["-C" | "-c" | "--git-dir" | "--work-tree", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            [subcommand, rest @ ..] => return Some(Invocation { folders, subcommand, rest }),
            [] => return None,
        }
    }
}

/// Whether it changes no file in the tree.
pub(super) fn only_reads(Invocation { subcommand, rest, .. }: &Invocation) -> bool {
    let reading = ["status", "diff", "log", "show", "grep", "blame", "ls-files", "rev-parse"];
    reading.contains(subcommand) && !rest.iter().any(|word| word.starts_with("--output") || word.starts_with("-O"))
}

/// A subcommand's arguments, without the values of those options that take one.
struct Arguments<'a> {
    options: Vec<&'a str>,
    operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    fn of(subcommand: &str, words: &[&'a str]) -> Self {
        let (short, long): (&str, &[&str]) = match subcommand {
            "commit" => ("mFCct", &["--message", "--file", "--author", "--date", "--fixup", "--squash", "--trailer"]),
            "stash" => ("m", &["--message"]),
            _ => ("", &[]),
        };
        let (mut options, mut operands, mut words) = (Vec::new(), Vec::new(), words.iter().copied());
        while let Some(word) = words.next() {
            let value_at = word.find(|c| short.contains(c)).filter(|_| !word.starts_with("--")).map(|at| at + 1);
            match word {
                "--" => operands.extend(&mut words),
                _ if !word.starts_with('-') => operands.push(word),
                _ => options.push(&word[..value_at.unwrap_or(word.len())]),
            }
            if word.starts_with('-') && (long.contains(&word) || value_at == Some(word.len())) {
                words.next();
            }
        }
        Self { options, operands }
    }

    fn has(&self, long: &str, short: char) -> bool {
        self.options.iter().any(|word| *word == long || (!word.starts_with("--") && word.contains(short)))
    }

    fn has_long(&self, names: &[&str]) -> bool {
        self.options.iter().any(|word| names.contains(word))
    }
}

/// What the command does to what all of a repository's worktrees share.
pub(super) fn shared_uses<'a>(subcommand: &str, rest: &[&'a str]) -> Vec<Use<'a>> {
    let given = Arguments::of(subcommand, rest);
    let branch = |name: &&'a str, is_new| Use::Branch { name, is_new };
    let changes_branches = ['d', 'D', 'm', 'M', 'f'].iter().any(|flag| given.has("", *flag))
        || given.has_long(&["--delete", "--move", "--force"]);
    match (subcommand, &given.operands[..]) {
        _ if given.has_long(&["--help", "-h"]) => Vec::new(),
        ("stash", ["list" | "show" | "create", ..]) | ("worktree", ["list", ..]) => Vec::new(),
        ("stash", _) => vec![Use::Harms(GitHarm::SharedStash)],
        ("worktree" | "update-ref", _) => vec![Use::Harms(GitHarm::OthersBranch)],
        ("checkout" | "switch", [name, ..]) if given.has_long(&["-b", "-B", "-c", "-C", "--create"]) => {
            vec![branch(name, true)]
        }
        ("checkout" | "switch", [name]) if !given.has("--detach", 'd') && !rest.contains(&"--") => {
            vec![branch(name, false)]
        }
        ("branch", names) if changes_branches => names
            .iter()
            .take(if given.has("--force", 'f') { 1 } else { names.len() })
            .map(|name| branch(name, false))
            .collect(),
        ("branch", [name, ..]) if given.options.is_empty() => vec![branch(name, true)],
        _ => Vec::new(),
    }
}

pub(super) fn uses<'a>(subcommand: &str, rest: &[&'a str]) -> Vec<Use<'a>> {
    let given = Arguments::of(subcommand, rest);
    let harms = |harm| vec![Use::Harms(harm)];
    // These stand for the whole repository, or for what only the shell knows.
    let is_sweeping = |path: &&str| path.starts_with(':') || *path == "*";
    match (subcommand, &given.operands[..]) {
        _ if given.has_long(&["--help", "-h"]) => Vec::new(),
        ("stash", ["list" | "show" | "create", ..]) => Vec::new(),
        ("checkout" | "switch", _) if given.has("--force", 'f') || given.has_long(&["--discard-changes"]) => {
            harms(GitHarm::Discards)
        }
        ("checkout", _) if given.has_long(&["-b", "-B", "--orphan"]) => harms(GitHarm::MovesBranch),
        ("switch", _) if given.has_long(&["-c", "-C", "--create", "--orphan"]) => harms(GitHarm::MovesBranch),
        ("stash" | "checkout" | "switch", _) => harms(GitHarm::Discards),
        ("reset", _) if given.has_long(&["--hard", "--merge"]) => harms(GitHarm::Discards),
        ("clean", _) if !given.has("--dry-run", 'n') => harms(GitHarm::Discards),
        ("restore", _) if !given.has("--staged", 'S') || given.has("--worktree", 'W') => harms(GitHarm::Discards),
        ("rebase", _) => harms(GitHarm::MovesBranch),
        ("pull", _) if given.has("--rebase", 'r') => harms(GitHarm::MovesBranch),
        ("add" | "commit", _) if given.has_long(&["--dry-run"]) => Vec::new(),
        ("add", []) if given.has("--all", 'A') || given.has("--update", 'u') => harms(GitHarm::Sweeps),
        ("add" | "commit", paths) if paths.iter().any(is_sweeping) => harms(GitHarm::Sweeps),
        ("add", paths) => vec![Use::Stages(paths.into())],
        ("commit", _) if given.has("--all", 'a') => harms(GitHarm::Sweeps),
        ("commit", paths) if given.has_long(&["--amend"]) => vec![Use::Amends, Use::Stages(paths.into())],
        ("commit", paths) => vec![Use::Stages(paths.into()), Use::Commits { takes_index: paths.is_empty() }],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::effects;

    fn harmful(command: &str) -> Vec<GitCommand> {
        let is_harmful =
            |command: &GitCommand| matches!(command.action, GitAction::Refused(harm) if harm != GitHarm::SharedStash);
        effects(command, "/nowhere".as_ref()).git.into_iter().filter(is_harmful).collect()
    }

    #[test]
    fn git_commands_that_harm_the_teammates_are_told_from_those_that_do_not() {
        let cases = [
            (GitHarm::Discards, "git stash -u; git -C . reset --hard HEAD && git clean -fd; git checkout -- ."),
            (GitHarm::Discards, "git restore $F; git switch main; git stash -m --help"),
            (GitHarm::Discards, "timeout -k 5 30 git reset --hard; ls | xargs -n 1 git restore; nice -n 5 git stash"),
            (GitHarm::MovesBranch, "git checkout -b new; git switch -c new; git rebase main; git pull --rebase"),
            (GitHarm::Sweeps, "git add -A; git add -u; git add :/; git commit -am 'a'; git commit -m a --all"),
        ];
        for (harm, script) in cases {
            let actions: Vec<_> = harmful(script).into_iter().map(|command| command.action).collect();
            assert_eq!(actions, vec![GitAction::Refused(harm); script.matches("git ").count()], "{script}");
        }
        let harmless = "git stash list; git reset a; git clean -nd; git restore --staged a; git commit -m 'git stash'
            git stash --help; git rebase -h; git add -A a; git commit -m -a a; git commit -madd a";
        assert_eq!(harmful(harmless), []);
    }

    #[test]
    fn a_pattern_exempts_only_the_danger_that_it_names() {
        let cases = [
            ("git reset --soft *", "git reset --hard", false),
            ("git reset --soft *", "git reset --soft --hard", false),
            ("git restore --staged *", "git restore --staged --worktree .", false),
            ("git stash list *", "git stash drop", false),
            ("git stash pop", "git stash clear", false),
            ("git checkout main", "git checkout .", false),
            ("git clean -n *", "git clean -fd", false),
            ("git checkout -b *", "git checkout -b new -f HEAD", false),
            ("git switch -c *", "git switch -c new --discard-changes", false),
            ("git checkout -b *", "git checkout -b new", true),
            ("git add *", "git add -A", false),
            ("git add -A", "git add -A", true),
            ("git commit *", "git commit -am a", false),
            ("git *", "git stash", false),
            ("git st*", "git stash", false),
            ("git stash *", "git stash", true),
            ("git stash *", "git -C . stash -u", true),
            ("git stash pop", "git stash pop", true),
            ("git reset *", "git reset --hard", true),
            ("git reset --hard *", "git reset --hard HEAD", true),
            ("git checkout * -- docs", "git checkout main -- docs", true),
        ];
        for (pattern, command, exempt) in cases {
            assert_eq!(CommandPattern(pattern.into()).exempts(&harmful(command)[0]), exempt, "{pattern}: {command}");
        }
    }
}
