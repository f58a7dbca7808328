//! The front matter of a Claude Code agent file.
//!
//! It is read line by line and not as YAML, because many real ones are not valid YAML.

use super::keys::EFFORTS;

#[derive(Debug, Default, PartialEq)]
pub struct AgentFile<'a> {
    pub body: &'a str,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub ignored: Vec<&'a str>,
}

pub fn split(text: &str, is_file: bool) -> AgentFile<'_> {
    let whole = AgentFile { body: text, ..AgentFile::default() };
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_file && line.trim_end() == "---") else { return whole };
    let (mut file, mut read, mut keys) = (AgentFile::default(), opening.len(), 0);
    for line in lines {
        read += line.len();
        if line.trim_end() == "---" {
            return if keys == 0 { whole } else { AgentFile { body: &text[read..], ..file } };
        }
        let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let Some((key, value)) = line.split_once([':', '：']).filter(|(key, _)| is_key(key)) else { continue };
        let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        keys += 1;
        match (key.to_lowercase().as_str(), value.to_lowercase().as_str()) {
            ("model", "inherit" | "") => {}
            ("model", _) => file.model = Some(value.into()),
            ("effort", effort) if EFFORTS.contains(&effort) => file.effort = Some(effort.into()),
            _ if file.ignored.contains(&key) => {}
            _ => file.ignored.push(key),
        }
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn front_matter_that_is_not_yaml_still_gives_its_body_and_model() {
        let file =
            split("---\ndescription: Use when: asked\nmodel: \"opus\" # best\npermissionMode: plan\n---\nBody\n", true);
        assert_eq!((file.body, file.model.as_deref()), ("Body\n", Some("opus")));
        assert_eq!(file.ignored, ["description", "permissionMode"]);
        assert_eq!(split("---\nmodel: inherit\n---\nBody", true).model, None);
    }

    #[test]
    fn text_between_two_rules_is_not_front_matter() {
        let text = "---\nYou review code.\n---\nBe brief.";
        assert_eq!(split(text, true).body, text);
    }
}
