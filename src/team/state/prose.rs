//! The whiteboard's text besides its entries, and how that differs from an earlier revision.
//!
//! None of it is stored. It is read from the last good copy, and every new process is briefed in full.

use crate::model::{Revision, Section};
use imbl::OrdMap;
use std::{collections::HashSet, sync::Arc};

#[derive(Clone, Default)]
pub struct Prose {
    current: Arc<Vec<Section>>,
    /// Earlier texts, by the revision that replaced each, until every agent has heard.
    earlier: OrdMap<Revision, Arc<Vec<Section>>>,
}

impl Prose {
    pub fn sections(&self) -> &Arc<Vec<Section>> {
        &self.current
    }

    /// Takes in text that is no news.
    pub fn recall(&mut self, sections: Vec<Section>) {
        self.current = Arc::new(sections);
    }

    pub fn replace(&mut self, revision: Revision, sections: Vec<Section>) {
        self.earlier.insert(revision, self.current.clone());
        self.recall(sections);
    }

    pub fn forget_earlier(&mut self, heard_by_all: Revision) {
        self.earlier = self.earlier.split(&heard_by_all).1;
    }

    /// The lines that have come since revision `known`, and those that have gone.
    pub fn news(&self, known: Revision) -> (Vec<Section>, Vec<Section>) {
        let then = self.earlier.range(known.next()..).next().map(|(_, sections)| sections);
        then.map(|then| (lines_not_in(then, &self.current), lines_not_in(&self.current, then))).unwrap_or_default()
    }
}

fn lines_not_in(known: &[Section], sections: &[Section]) -> Vec<Section> {
    let known: HashSet<_> =
        known.iter().flat_map(|section| section.lines.iter().map(|line| (&section.heading, line))).collect();
    let rest = |Section { heading, lines }: &Section| Section {
        heading: heading.clone(),
        lines: lines.iter().filter(|line| !known.contains(&(heading, *line))).cloned().collect(),
    };
    sections.iter().map(rest).filter(|section| !section.lines.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[&str]) -> Vec<Section> {
        vec![Section { heading: "Ports".into(), lines: rows.iter().map(|row| row.to_string()).collect() }]
    }

    #[test]
    fn the_news_is_the_lines_that_differ_from_the_revision_that_was_known() {
        let mut prose = Prose::default();
        prose.recall(table(&["web 80", "db 1"]));
        prose.replace(Revision(2), table(&["web 80", "db 2"]));
        prose.replace(Revision(5), table(&["web 80", "db 3"]));
        assert_eq!(prose.news(Revision(1)), (table(&["db 3"]), table(&["db 1"])));
        prose.forget_earlier(Revision(2));
        assert_eq!(prose.news(Revision(2)), (table(&["db 3"]), table(&["db 2"])));
        assert_eq!(prose.news(Revision(5)), (vec![], vec![]));
    }
}
