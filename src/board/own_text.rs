//! Following a person's own text through their edits to a file that the team has added to.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `before` is `own` with the team's additions, and `after` is that as the person has edited it. A new line is theirs,
/// unless it goes on with the team's entries or topics.
pub fn own_text_after(own: &str, before: &str, after: &str) -> String {
    let [own_lines, old, new] = [own, before, after].map(|text| text.lines().collect::<Vec<_>>());
    let mut was_own = vec![false; old.len()];
    for same in
        capture_diff_slices(Algorithm::Myers, &own_lines, &old).iter().filter(|step| step.tag() == DiffTag::Equal)
    {
        was_own[same.new_range()].fill(true);
    }
    let mut is_own = Vec::new();
    // Whose the last line with any text was, or the line that is being replaced.
    let mut is_in_own_part = true;
    for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, replaced, lines) = step.as_tag_tuple();
        let mut with_text = replaced.clone().filter(|at| !old[*at].trim().is_empty()).map(|at| was_own[at]);
        if tag == DiffTag::Equal {
            is_own.extend(&was_own[replaced]);
            is_in_own_part = with_text.next_back().unwrap_or(is_in_own_part);
            continue;
        }
        is_in_own_part = with_text.reduce(|a, b| a || b).unwrap_or(is_in_own_part);
        for at in lines.clone() {
            let next_text = new[at..lines.end].iter().find(|line| !line.trim().is_empty());
            is_in_own_part |= next_text.is_some_and(|line| !goes_on_with_the_teams(line));
            is_own.push(is_in_own_part);
        }
    }
    let kept: String =
        after.split_inclusive('\n').zip(is_own).filter(|(_, is_own)| *is_own).map(|(line, _)| line).collect();
    // The team's additions gave the last line a line break.
    let ends_as_before = !own.ends_with('\n') && kept.lines().next_back() == own.lines().next_back();
    if ends_as_before { kept.trim_end_matches(['\r', '\n']).into() } else { kept }
}

fn goes_on_with_the_teams(line: &str) -> bool {
    ["- ", "* ", "  ", "→", "### Topic", "### トピック"].iter().any(|start| line.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_beside_the_teams_part_are_kept_and_edits_to_it_are_not() {
        let (own, teams) = ("# Mine\n\nBe nice.\n", "\n## Board\n\n- [PM] a\n");
        let cases = [
            (format!("# Mine\n\nBe kind.\n{teams}"), "# Mine\n\nBe kind.\n"),
            (format!("{own}- a point\n{teams}"), "# Mine\n\nBe nice.\n- a point\n"),
            (format!("{own}{teams}\n## More\n\n- b\n"), "# Mine\n\nBe nice.\n\n## More\n\n- b\n"),
            (format!("{own}{teams}- [User] b\n"), own),
            (format!("{own}{}", teams.replace("] a", "] c")), own),
            (format!("# Mine\n\n{teams}"), "# Mine\n\n"),
        ];
        for (after, expected) in cases {
            assert_eq!(own_text_after(own, &format!("{own}{teams}"), &after), expected, "{after:?}");
        }
    }
}
