//! The git commands that are unsafe in a tree that several agents share.

use crate::model::GitCommand;
use wildmatch::WildMatchPattern;

/// A shell command in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandPattern(pub String);

impl CommandPattern {
    /// Whether the user, in allowing this pattern, has agreed to the loss of work that `command` may cause.
    ///
    /// `git *` is about prompts, and so is `git reset --soft *`. The words before the first wildcard must be the
    /// subcommand alone, or a form of it that itself discards work.
    pub(super) fn exempts(&self, command: &GitCommand) -> bool {
        let named: Vec<_> = self.0.split('*').next().unwrap_or_default().split_whitespace().collect();
        let ["git", arguments @ ..] = &named[..] else { return false };
        // `checkout -b *` is harmless with the one word that its wildcard is there for.
        let with_a_word = [arguments, &["word"]].concat();
        let always_discards = discards(arguments).is_some() && discards(&with_a_word).is_some();
        let names_the_danger = arguments == [command.subcommand.as_str()] || always_discards;
        let matches = |line: &str| WildMatchPattern::<'*', '\0'>::new(&self.0).matches(line);
        // A last wildcard also stands for no more words at all.
        names_the_danger && (matches(&command.line) || matches(&format!("{} ", command.line)))
    }
}

/// The command, if git with these arguments would throw away uncommitted work or change the tree under the teammates.
pub(super) fn discards(arguments: &[&str]) -> Option<GitCommand> {
    let (subcommand, rest) = without_global_options(arguments).split_first()?;
    let has = |long: &str, short: char| {
        rest.iter()
            .any(|word| *word == long || (word.starts_with('-') && !word.starts_with("--") && word.contains(short)))
    };
    let harmless = match (*subcommand, rest) {
        ("stash", ["list" | "show" | "create", ..]) | ("checkout", ["-b", _]) | ("switch", ["-c" | "--create", _]) => {
            true
        }
        ("stash" | "checkout" | "switch", _) => false,
        ("reset", _) => !rest.iter().any(|word| ["--hard", "--merge"].contains(word)),
        ("clean", _) => has("--dry-run", 'n'),
        ("restore", _) => has("--staged", 'S') && !has("--worktree", 'W'),
        _ => true,
    };
    let line = [&["git", subcommand], rest].concat().join(" ");
    (!harmless).then(|| GitCommand { subcommand: subcommand.to_string(), line })
}

fn without_global_options<'a>(mut arguments: &'a [&'a str]) -> &'a [&'a str] {
    loop {
        arguments = match arguments {
            ["-C" | "-c" | "--git-dir" | "--work-tree", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return arguments,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::effects;

    fn discarding(command: &str) -> Vec<GitCommand> {
        effects(command, "/nowhere".as_ref()).discards
    }

    #[test]
    fn git_commands_that_discard_work_are_told_from_those_that_do_not() {
        let harmful = "git stash -u; git -C . reset --hard HEAD && git clean -fd; git checkout -- .; git restore $F; git switch main";
        let subcommands: Vec<_> = discarding(harmful).into_iter().map(|command| command.subcommand).collect();
        assert_eq!(subcommands, ["stash", "reset", "clean", "checkout", "restore", "switch"]);
        let harmless = "git stash list; git reset a; git clean -nd; git checkout -b new; git restore --staged a; git commit -m 'git stash'";
        assert_eq!(discarding(harmless), []);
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
            assert_eq!(CommandPattern(pattern.into()).exempts(&discarding(command)[0]), exempt, "{pattern}: {command}");
        }
    }
}
