//! Taking some changes out of a file, and leaving the others in.

use super::{
    store::Store,
    version::{Hash, Step, Version, hash},
};
use crate::{error::Result, model::ChangeId};
use git2::MergeFileInput;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

/// Steps that follow each other with no other change between, as one: what the file had before, and after.
pub type Stretch = [Option<Version>; 2];

/// For each file, what these changes did to it, oldest first.
pub fn stretches(store: &Store, changes: &[ChangeId]) -> Result<BTreeMap<PathBuf, Vec<Stretch>>> {
    let mut files = BTreeMap::<_, Vec<Stretch>>::new();
    for change in BTreeSet::from_iter(changes) {
        for Step { path, before, after } in store.steps(*change)? {
            let stretches = files.entry(path).or_default();
            match stretches.last_mut().filter(|[_, end]| *end == before) {
                Some([_, end]) => *end = after,
                None => stretches.push([before, after]),
            }
        }
    }
    Ok(files)
}

/// The store's contents, and some that it does not have.
pub struct Contents<'a> {
    store: &'a Store,
    others: HashMap<Hash, Vec<u8>>,
}

pub enum Reversed {
    To(Option<Version>),
    Conflict,
    /// It would take a content that was not kept.
    NotKept,
}

impl<'a> Contents<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, others: HashMap::new() }
    }

    pub fn get(&self, version: Version) -> Result<Vec<u8>> {
        self.others.get(&version.hash).cloned().map_or_else(|| self.store.content(&version.hash), Ok)
    }

    /// What a file that has `current` would have without the stretches.
    pub fn reverse(&mut self, mut current: Option<Version>, stretches: &[Stretch]) -> Result<Reversed> {
        for &[before, after] in stretches.iter().rev() {
            current = match (choose(current, before, after), [current, before, after]) {
                (Some(version), _) => version,
                (None, [Some(current), Some(before), Some(after)]) => match self.merge(current, before, after)? {
                    Reversed::To(version) => version,
                    failed => return Ok(failed),
                },
                (None, _) => return Ok(Reversed::Conflict),
            };
        }
        Ok(Reversed::To(current))
    }

    fn merge(&mut self, current: Version, before: Version, after: Version) -> Result<Reversed> {
        let all = [current, before, after];
        let mode = choose(current.mode, before.mode, after.mode).filter(|_| !all.iter().any(|it| it.is_symlink()));
        let Some(mode) = mode else { return Ok(Reversed::Conflict) };
        if !all.iter().all(|version| version.is_kept) {
            return Ok(Reversed::NotKept);
        }
        if let Some(hash) = choose(current.hash, before.hash, after.hash) {
            return Ok(Reversed::To(Some(Version { mode, hash, is_kept: true })));
        }
        let texts = [self.get(after)?, self.get(current)?, self.get(before)?];
        let [base, ours, theirs] = texts.each_ref().map(|text| {
            let mut input = MergeFileInput::new();
            input.content(text);
            input
        });
        let merged = git2::merge_file(&base, &ours, &theirs, None).ok().filter(|merged| merged.is_automergeable());
        let Some(merged) = merged else { return Ok(Reversed::Conflict) };
        let hash = hash(merged.content());
        self.others.insert(hash, merged.content().into());
        Ok(Reversed::To(Some(Version { mode, hash, is_kept: true })))
    }
}

/// The result of going back from `after` to `before`, if that takes no merging.
fn choose<T: PartialEq>(current: T, before: T, after: T) -> Option<T> {
    if current == after { Some(before) } else { (current == before || before == after).then_some(current) }
}
