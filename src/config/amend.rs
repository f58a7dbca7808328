//! Adding a lesson or a rule to the text of team.toml, a role file or a file of notes, and leaving the rest as it was.

use super::Role;
use crate::{
    board,
    error::{Error, Result},
    text,
};
use toml_edit::{Array, DocumentMut, Item, RawString, TableLike, Value, value};

const BEGIN: &str = "<!-- teamctl:lessons -->";
const END: &str = "<!-- /teamctl:lessons -->";

/// New text, with the line endings that `file` has.
fn like(file: &str, added: &str) -> String {
    if file.contains("\r\n") { added.replace("\r\n", "\n").replace('\n', "\r\n") } else { added.into() }
}

/// A code fence or a comment that the file leaves open is closed first, or it would take the paragraph in.
pub fn paragraph(file: &str, added: &str) -> String {
    let line_break = if file.ends_with('\n') { "" } else { "\n" };
    let closing = board::closing_line(file).map(|line| like(file, &format!("{line_break}{line}\n")));
    let file = &(file.to_owned() + &closing.unwrap_or_default());
    let blank_lines = file.chars().rev().take_while(|c| c.is_whitespace()).filter(|c| *c == '\n').count();
    let gap = if file.trim().is_empty() { 0 } else { 2_usize.saturating_sub(blank_lines) };
    file.to_owned() + &like(file, &format!("{}{added}\n", "\n".repeat(gap)))
}

/// With a bullet in the marked block, which is made if there is none.
pub fn notes(file: &str, heading: &str, line: &str) -> String {
    let bullet = format!("- {line}");
    match board::find_comment(file, END).filter(|end| file[..*end].contains(BEGIN)) {
        _ if file.lines().any(|known| known.trim() == bullet) => file.into(),
        Some(end) => [&file[..end], &like(file, &(bullet + "\n")), &file[end..]].concat(),
        None => paragraph(file, &format!("{BEGIN}\n## {heading}\n\n{bullet}\n{END}")),
    }
}

/// The item under this key in any letter case, or else a new one.
fn entry<'a>(table: &'a mut dyn TableLike, name: &str, new: Item) -> &'a mut Item {
    let key =
        table.iter().map(|(key, _)| key).find(|key| text::fold(key) == text::fold(name)).unwrap_or(name).to_owned();
    table.entry(&key).or_insert(new)
}

fn edit(file: &str, change: impl FnOnce(&mut dyn TableLike) -> Option<()>) -> Result<String> {
    let body = file.trim_start_matches('\u{feff}');
    let edited =
        body.parse::<DocumentMut>().ok().and_then(|mut team| change(team.as_table_mut()).map(|()| team.to_string()));
    let edited = edited
        .ok_or_else(|| Error::new("team.toml cannot be edited", "`teamctl check` shows what is wrong with it"))?;
    Ok(file[..file.len() - body.len()].to_owned() + &like(file, &edited))
}

pub fn constraint(file: &str, added: &str) -> Result<String> {
    append(file, "team", "constraints", added)
}

pub fn default_rule(file: &str, rule: &str) -> Result<String> {
    append(file, "defaults", "allow", rule)
}

fn append(file: &str, table: &str, key: &str, added: &str) -> Result<String> {
    edit(file, |root| {
        let table = entry(root, table, toml_edit::table()).as_table_like_mut()?;
        let list = entry(table, key, value(Array::new())).as_array_mut()?;
        if list.iter().any(|known| known.as_str() == Some(added)) {
            return Some(());
        }
        let raw = |text: Option<&RawString>| text.and_then(RawString::as_str).unwrap_or_default().to_owned();
        let last = list.iter().last().map(|last| (raw(last.decor().prefix()), raw(last.decor().suffix())));
        let (before_last, after_last) = last.unwrap_or_default();
        // In a list of several lines, what follows the last item, a comment perhaps, stays on that item's line.
        let tail = after_last + &raw(Some(list.trailing()));
        let Some((comments, closing_indent)) = tail.rsplit_once('\n') else {
            list.push(added);
            return Some(());
        };
        let indent = before_last.rsplit_once('\n').map_or("  ", |(_, indent)| indent);
        if let Some(last) = list.iter_mut().last() {
            last.decor_mut().set_suffix("");
        }
        list.push_formatted(Value::from(added).decorated(format!("{comments}\n{indent}"), ""));
        list.set_trailing(format!("\n{closing_indent}"));
        Some(())
    })
}

pub fn inline_prompt(file: &str, role: &Role, added: &str) -> Result<String> {
    edit(file, |root| {
        let roles = entry(root, "roles", Item::None).as_table_like_mut()?;
        let prompt = entry(entry(roles, role.name.as_str(), Item::None).as_table_like_mut()?, "prompt", value(""))
            .as_value_mut()?;
        let decor = prompt.decor().clone();
        *prompt = paragraph(&role.prompt, added).into();
        *prompt.decor_mut() = decor;
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constraint_is_added_in_the_layout_that_the_file_has() {
        let cases = [
            ("[team]\nconstraints = [\"a\"] # mine\n", "[team]\nconstraints = [\"a\", \"b\"] # mine\n"),
            (
                "[team]\nconstraints = [\n    \"a\", # why\n]\n",
                "[team]\nconstraints = [\n    \"a\", # why\n    \"b\",\n]\n",
            ),
            ("[team]\nconstraints = [\n  \"a\" # why\n]\n", "[team]\nconstraints = [\n  \"a\", # why\n  \"b\"\n]\n"),
            (
                "\u{feff}# top\r\n[Team]\r\nlead = 'x'\r\n",
                "\u{feff}# top\r\n[Team]\r\nlead = 'x'\r\nconstraints = [\"b\"]\r\n",
            ),
            ("[roles.x]\n", "[roles.x]\n\n[team]\nconstraints = [\"b\"]\n"),
        ];
        for (before, after) in cases {
            assert_eq!(constraint(before, "b").unwrap(), after);
        }
    }

    #[test]
    fn a_lesson_never_lands_in_a_code_fence() {
        let block = format!("{BEGIN}\n## Lessons\n\n- a\n{END}\n");
        assert_eq!(
            notes("Run:\n\n  ```sh\n  make", "Lessons", "a"),
            format!("Run:\n\n  ```sh\n  make\n  ```\n\n{block}")
        );
        let example = format!("```\n{BEGIN}\n{END}\n```\n");
        assert_eq!(notes(&example, "Lessons", "a"), format!("{example}\n{block}"));
    }

    #[test]
    fn notes_gather_in_one_block_and_none_comes_twice() {
        let file = notes(&(notes("# Mine", "Lessons", "a") + "More\n"), "Lessons", "b");
        assert_eq!(file, format!("# Mine\n\n{BEGIN}\n## Lessons\n\n- a\n- b\n{END}\nMore\n"));
        assert_eq!(notes(&file, "Lessons", "a"), file);
    }
}
