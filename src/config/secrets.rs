//! Which lines of team.toml must not be quoted in an error, since an environment value may be a secret.

use crate::text;

/// Whether the line at this offset may hold an environment value.
///
/// The file may have syntax errors, so this goes by its look, and errs towards hiding. Everything from the word `env`
/// or the start of an inline table is suspect, up to the next table's header. After a text of several lines, which could
/// itself look like a header, the rest of the file is.
pub fn may_be_secret(source: &str, offset: usize) -> bool {
    let start = source.floor_char_boundary(offset);
    let end = source[start..].find('\n').map_or(source.len(), |length| start + length);
    let mut suspect = false;
    for line in source[..end].lines().map(text::fold) {
        if line.contains('{') || line.split(|c: char| !c.is_alphanumeric()).any(is_like_env) {
            suspect = true;
        } else if is_header(&line) {
            suspect = false;
        }
        if suspect && (line.contains("\"\"\"") || line.contains("'''")) {
            return true;
        }
    }
    suspect
}

fn is_like_env(word: &str) -> bool {
    ["env", "evn", "envs", "environ", "environment"].contains(&word)
}

fn is_header(line: &str) -> bool {
    let name = line.trim_start_matches(['[', ' ']);
    line.starts_with('[') && ["team", "defaults", "roles", "connections"].iter().any(|table| name.starts_with(table))
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    fn errors(source: &str) -> String {
        Config::of(source).unwrap_err().to_string()
    }

    #[test]
    fn no_error_quotes_an_environment_value() {
        let roles = [
            "env = {\n  A = \"a\",\n  TOKEN = hunter2,\n}",
            "env = {\n  TOKEN = \"hunter2\n}",
            "env = {\n  A = \"a\"\n  TOKEN = \"hunter2\"\n}",
            "env = {\n  TEAMCTL_X = \"hunter2\",\n}",
            "env.KEY = \"\"\"\n[team]\nhunter2 \\q\n\"\"\"",
            "ＥＮＶ ＝ ｛\n  TOKEN ＝ \"hunter2\"\n｝",
            "enviroment = { TOKEN = \"hunter2\" }",
            "[roles.pm.env]\n[hunter2\nTOKEN = hunter2",
            "[roles.pm.env]\nTOKEN = \"a\"\nTOKEN = \"hunter2\"",
        ];
        for role in roles {
            let said = errors(&format!("[roles.pm]\n{role}\n"));
            assert!(said.contains("team.toml:") && !said.contains("hunter2"), "{role}\n{said}");
        }
    }

    #[test]
    fn a_line_of_a_later_table_is_quoted() {
        assert!(errors("[roles.pm]\nenv = { A = \"a\" }\n[roles.fe]\ntitle = FE\n").contains("title = FE"));
    }
}
