//! The front matter of a Claude Code agent file.
//!
//! It is read line by line and not as YAML, because many real ones are not valid YAML.

use super::{profile::Effort, tools::known_tool};

#[derive(Debug, Default, PartialEq)]
pub struct AgentFile<'a> {
    pub body: &'a str,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// The only tools that it may have.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    /// The keys that teamctl has no use for.
    pub ignored: Vec<&'a str>,
}

impl<'a> AgentFile<'a> {
    /// A text that has no front matter.
    pub fn plain(body: &'a str) -> Self {
        Self { body, ..Self::default() }
    }

    pub fn parse(text: &'a str) -> Self {
        let Some((front_matter, body)) = split(text.trim_start()) else { return Self::plain(text) };
        let pairs: Vec<_> = front_matter.lines().filter_map(key_and_value).collect();
        let mut file = Self::plain(if pairs.is_empty() { text } else { body });
        for (key, value) in pairs {
            match (key.to_lowercase().as_str(), value.parse()) {
                ("model", _) if value.is_empty() || value.eq_ignore_ascii_case("inherit") => {}
                ("model", _) => file.model = Some(value.into()),
                ("effort", Ok(effort)) => file.effort = Some(effort),
                ("tools", _) => {
                    let listed = list(front_matter, key);
                    let means_all =
                        listed.iter().any(|tool| tool == "*") || (listed.is_empty() && !value.starts_with('['));
                    file.tools = (!means_all).then_some(listed);
                }
                ("disallowedtools" | "disallowed-tools", _) => {
                    let spelt = |name: String| known_tool(&name).map_or(name, String::from);
                    file.disallowed_tools = list(front_matter, key).into_iter().map(spelt).collect();
                }
                _ if file.ignored.contains(&key) => {}
                _ => file.ignored.push(key),
            }
        }
        file
    }
}

/// What stands between a first line of `---` and the next one, and what follows that.
fn split(text: &str) -> Option<(&str, &str)> {
    let is_rule = |line: &&str| line.trim_end() == "---";
    let rest = &text[text.split_inclusive('\n').next().filter(is_rule)?.len()..];
    let length = rest.split_inclusive('\n').take_while(|line| !is_rule(line)).map(str::len).sum();
    let (front_matter, rest) = rest.split_at(length);
    Some((front_matter, &rest[rest.split_inclusive('\n').next()?.len()..]))
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let (key, value) = line.split_once([':', '：']).filter(|(key, _)| is_key(key))?;
    Some((key, value.split(" #").next()?.trim().trim_matches(['"', '\''])))
}

/// The names after a key, up to the next key. They may be in brackets, or on lines of their own.
fn list(front_matter: &str, key: &str) -> Vec<String> {
    let mut lines = front_matter.lines().skip_while(|line| key_and_value(line).is_none_or(|(found, _)| found != key));
    let first = lines.next().and_then(key_and_value).map(|(_, value)| value);
    let rest = lines.take_while(|line| key_and_value(line).is_none()).filter_map(|line| line.split('#').next());
    let mut names = Vec::new();
    for line in first.into_iter().chain(rest) {
        let mut in_rule = false;
        let is_separator = |c: char| {
            in_rule = c == '(' || (in_rule && c != ')');
            !in_rule && (c.is_whitespace() || ",，、[]\"'".contains(c))
        };
        names.extend(
            line.split(is_separator).filter(|name| !["", "-", ">", "|", ">-"].contains(name)).map(String::from),
        );
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_that_is_not_yaml_still_gives_its_body_and_model() {
        let file = AgentFile::parse(
            "---\ndescription: Use when: asked\nmodel: \"opus\" # best\npermissionMode: plan\n---\nBody\n",
        );
        assert_eq!((file.body, file.model.as_deref()), ("Body\n", Some("opus")));
        assert_eq!(file.ignored, ["description", "permissionMode"]);
        assert_eq!(AgentFile::parse("---\nmodel: inherit\n---\nBody").model, None);
    }

    #[test]
    fn tools_are_read_however_the_list_is_written() {
        let lists = [
            " Read, Bash(git diff, log)",
            " [\"Read\", 'Bash(git diff, log)'] # two",
            "\n  - Read\n  - Bash(git diff, log)",
            " Read，Bash(git diff, log)",
        ];
        for list in lists {
            let text = format!("---\ntools:{list}\ndisallowedTools: write\nname: x\n---\n");
            let file = AgentFile::parse(&text);
            assert_eq!(file.tools.unwrap(), ["Read", "Bash(git diff, log)"], "{list}");
            assert_eq!((file.disallowed_tools, file.ignored), (vec!["Write".to_owned()], vec!["name"]));
        }
        assert_eq!(AgentFile::parse("---\ntools: \"*\"\n---\n").tools, None);
        assert_eq!(AgentFile::parse("---\ntools: []\n---\n").tools, Some(Vec::new()));
    }

    #[test]
    fn text_between_two_rules_is_not_front_matter() {
        let text = "---\nYou review code.\n---\nBe brief.";
        assert_eq!(AgentFile::parse(text).body, text);
    }
}
