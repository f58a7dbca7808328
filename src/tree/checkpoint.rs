//! Making checkpoints of one folder: of a single file for an editing tool, and of all for anything else.

use super::{
    calls::{Calls, Closing},
    coverage::Coverage,
    store::{AreaState, Packed, Store},
    version::{Sight, Step, Version},
    walk::{Finding, Folder},
};
use crate::{
    error::{Error, Result},
    model::{AgentName, Blame, Change, ChangeId, Reach, TreeId, TreeName},
};
use parking_lot::{FairMutex, Mutex, MutexGuard, RwLock};
use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

/// A scan lets others at the store after this many files or bytes, so that an edit never waits long for it.
const CHUNK_FILES: usize = 64;
const CHUNK_BYTES: usize = 1 << 20;
/// It flushes after this many, or a writer would have to with the store locked.
const FLUSH_BYTES: usize = 2 << 20;

/// The store, for the holder of the project's lock.
#[derive(Clone)]
pub struct SharedStore {
    pub(super) writer: Arc<FairMutex<Store>>,
    /// For the engine's thread, which must not wait for a writer.
    reader: Arc<Mutex<Store>>,
    path: PathBuf,
    /// A scan stores contents before anything refers to them, so none may be under way during a pruning.
    scans: Arc<RwLock<()>>,
}

impl SharedStore {
    pub fn open(path: &Path, last_known: ChangeId) -> Result<Self> {
        let writer = Arc::new(FairMutex::new(Store::open(path, last_known)?));
        Ok(Self {
            writer,
            reader: Arc::new(Mutex::new(Store::reader(path)?)),
            path: path.into(),
            scans: Arc::default(),
        })
    }

    pub fn changes_after(&self, known: ChangeId) -> Result<Vec<Change>> {
        self.reader.lock().changes_after(known)
    }

    /// Numbers a commit on the run's branch among the changes. git has its contents.
    pub fn add_commit(&self, change: &Change) -> Result<ChangeId> {
        self.writer.lock().add_summary(change, &[])
    }

    /// What changes from now until the next whole checkpoint belongs to no run.
    pub fn end_run(&self) -> Result<()> {
        self.writer.lock().drop_baselines()
    }
}

/// Locks are taken in the order of the fields.
pub struct Tree {
    /// Held for the whole of a scan. `None` until it has been read from the store.
    folders: Mutex<Option<Folder>>,
    pub(super) store: SharedStore,
    /// The files that have been looked at singly since the latest scan began.
    touched: Mutex<BTreeSet<PathBuf>>,
    calls: Mutex<Calls>,
    coverage: Mutex<Arc<Coverage>>,
    /// `None` for the user's own folder.
    pub(super) name: Option<TreeName>,
    /// The same, as the store has it.
    area: String,
}

/// A path, and what it has just been found to have. The content is in the store already.
pub(super) struct Seen {
    pub path: PathBuf,
    pub sight: Sight,
    pub finding: Finding,
}

impl Tree {
    pub fn new(store: SharedStore, name: Option<TreeName>, coverage: Arc<Coverage>, calls_file: PathBuf) -> Self {
        Self {
            folders: Mutex::default(),
            store,
            touched: Mutex::default(),
            calls: Mutex::new(Calls::load(calls_file)),
            coverage: Mutex::new(coverage),
            area: name.as_ref().map(TreeName::to_string).unwrap_or_default(),
            name,
        }
    }

    /// Never held for long, so the engine's thread may use it.
    pub fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock()
    }

    pub(super) fn coverage(&self) -> Arc<Coverage> {
        self.coverage.lock().clone()
    }

    pub fn set_coverage(&self, coverage: Arc<Coverage>) {
        *self.coverage.lock() = coverage;
    }

    /// Sees whatever calls of these kinds could change.
    pub fn checkpoint(&self, reaches: &[Reach]) -> Result<()> {
        if reaches.contains(&Reach::Anywhere) {
            return self.scan().map(drop);
        }
        // What only reads puts nothing at risk, and so does not wait for a scan that is under way.
        if let Some(folders) = reaches.contains(&Reach::Reading).then(|| self.folders.try_lock()).flatten() {
            self.scan_with(folders)?;
        }
        let files =
            reaches.iter().filter_map(|reach| if let Reach::File(path) = reach { Some(path.as_path()) } else { None });
        self.look_at(files)
    }

    /// The last checkpoint of calls that are over.
    pub fn close(&self, closing: Closing) -> Result<()> {
        let checked = self.checkpoint(&closing.reaches);
        self.calls().close(&closing);
        checked
    }

    /// A checkpoint of every file.
    pub fn scan(&self) -> Result<TreeId> {
        self.scan_with(self.folders.lock())
    }

    /// Drops the changes before `first_kept`, of every tree.
    pub fn prune(&self, first_kept: ChangeId) -> Result<()> {
        let _no_scan = self.store.scans.write();
        self.store.writer.lock().prune(first_kept)
    }

    pub fn has_baseline(&self) -> Result<bool> {
        Ok(self.store.writer.lock().area(&self.area)?.has_baseline)
    }

    /// Whatever the next scan finds is no change.
    pub fn drop_baseline(&self) -> Result<()> {
        let _no_scan = self.folders.lock();
        self.transaction(|store| {
            store.set_area(&self.area, AreaState { has_baseline: false, ..store.area(&self.area)? })
        })
    }

    fn scan_with(&self, mut folders: MutexGuard<Option<Folder>>) -> Result<TreeId> {
        let _scanning = self.store.scans.read();
        // If this fails, what the walk has learnt is dropped with it, and found again by the next.
        let mut root = folders.take().map_or_else(|| self.recall(), Ok)?;
        let coverage = self.coverage();
        let touched = mem::take(&mut *self.touched.lock());
        let mut findings = BTreeMap::new();
        for (path, finding) in root.walk(&coverage).map_err(|error| Error::io("list", &coverage.root, error))? {
            findings.entry(path).or_insert(finding);
        }
        // An edit may have made a file that has gone again, and that no walk has known.
        let unwalked = touched.into_iter().filter(|path| !findings.contains_key(path)).collect::<Vec<_>>();
        self.look_at(unwalked.iter().map(PathBuf::as_path).filter(|path| Sight::of(path).version.is_none()))?;
        let seen = self.read_all(&coverage, findings)?;
        let tree = self.transaction(|store| {
            self.record(store, &coverage, self.not_overtaken(seen))?;
            let state = store.area(&self.area)?;
            if !state.has_baseline {
                store.set_area(&self.area, AreaState { has_baseline: true, ..state })?;
            }
            Ok(state.tree)
        })?;
        self.calls().forget_left_over();
        *folders = Some(root);
        Ok(tree)
    }

    fn recall(&self) -> Result<Folder> {
        let mut root = Folder::default();
        self.store.writer.lock().for_each_file(&self.area, |path, stamp| root.recall(path, stamp))?;
        Ok(root)
    }

    /// Stores the contents. Returns what has yet to be recorded, which is done all at once so that it is one change.
    fn read_all(&self, coverage: &Coverage, findings: BTreeMap<PathBuf, Finding>) -> Result<Vec<Seen>> {
        let (mut all, mut unflushed) = (Vec::new(), 0);
        let mut findings = findings.into_iter().peekable();
        while findings.peek().is_some() {
            let (mut chunk, mut contents, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some((path, finding)) = findings.next_if(|_| chunk.len() < CHUNK_FILES && bytes < CHUNK_BYTES) {
                let mut sight = if finding == Finding::Gone { Sight::default() } else { Sight::in_real_folder(&path) };
                bytes += sight.content.len();
                contents.extend(Packed::of(sight.version, &mem::take(&mut sight.content)));
                chunk.push(Seen { path, sight, finding });
            }
            self.transaction(|store| {
                contents.iter().try_for_each(|packed| store.add_packed(packed))?;
                if !store.area(&self.area)?.has_baseline {
                    self.record(store, coverage, self.not_overtaken(mem::take(&mut chunk)))?;
                }
                Ok(())
            })?;
            all.append(&mut chunk);
            unflushed += bytes;
            if unflushed > FLUSH_BYTES {
                unflushed = 0;
                Store::reader(&self.store.path)?.settle()?;
            }
        }
        Ok(all)
    }

    /// Without the files that an edit has had looked at meanwhile.
    fn not_overtaken(&self, mut seen: Vec<Seen>) -> Vec<Seen> {
        let touched = self.touched.lock();
        seen.retain(|seen| !touched.contains(&seen.path));
        seen
    }

    /// A checkpoint of these files alone.
    pub(super) fn look_at<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
        let coverage = self.coverage();
        let paths = BTreeSet::from_iter(paths.filter(|path| coverage.covers_file(path)));
        if paths.is_empty() {
            return Ok(());
        }
        self.transaction(|store| {
            let mut seen = Vec::new();
            for path in paths {
                let mut sight = Sight::of(path);
                keep_content(store, &mut sight)?;
                self.touched.lock().insert(path.into());
                seen.push(Seen { path: path.into(), sight, finding: Finding::Changed });
            }
            self.record(store, &coverage, seen)
        })
    }

    fn transaction<T>(&self, write: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let store = self.store.writer.lock();
        store.transaction(|| write(&store))
    }

    /// Makes a change of the files that differ, for each set of agents that it can be put down to.
    fn record(&self, store: &Store, coverage: &Coverage, seen: Vec<Seen>) -> Result<()> {
        let has_baseline = store.area(&self.area)?.has_baseline;
        let differences = self.note(store, coverage, &seen)?;
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (Seen { path, sight, finding }, step) in differences {
            let calls = self.calls();
            let is_news = if has_baseline { *finding != Finding::Unignored } else { calls.is_being_edited(path) };
            if is_news {
                changes.entry(calls.blame(coverage, path, sight.changed)).or_default().push(step);
            }
        }
        changes.into_iter().try_for_each(|(blame, steps)| store.add_change(self.name.as_ref(), blame, &steps).map(drop))
    }

    /// Has the store know what the files have now. Returns those that had something else.
    pub(super) fn note<'a>(
        &self,
        store: &Store,
        coverage: &Coverage,
        seen: &'a [Seen],
    ) -> Result<Vec<(&'a Seen, Step)>> {
        let before = store.area(&self.area)?;
        let (mut tree, mut differences) = (before.tree, Vec::new());
        for seen @ Seen { path, sight, finding } in seen {
            let Ok(path) = path.strip_prefix(&coverage.root) else { continue };
            let known = store.file(&self.area, path)?;
            let now = sight.version.filter(|_| *finding != Finding::Ignored).map(|version| (version, sight.stamp));
            if known != now {
                store.set_file(&self.area, path, now)?;
                tree.0 ^= known.into_iter().chain(now).fold(0, |sum, (version, _)| sum ^ version.part_of_tree(path));
            }
            let step = Step { path: path.into(), before: known.map(|(version, _)| version), after: sight.version };
            differences.extend((step.before != step.after).then_some((seen, step)));
        }
        if tree != before.tree {
            store.set_area(&self.area, AreaState { tree, ..before })?;
        }
        Ok(differences)
    }

    pub(super) fn mark_touched(&self, path: &Path) {
        self.touched.lock().insert(path.into());
    }

    /// Records a change to a file that is otherwise left out, from the text `before` to what it has now.
    pub fn record_change_to(&self, path: &Path, before: &[u8], by: Vec<AgentName>) -> Result<ChangeId> {
        let mut sight = Sight::of(path);
        let file = sight.version.filter(|version| !version.is_symlink());
        let old = Version::of_file(before, file.map_or(0o644, Version::permissions));
        let relative = path.strip_prefix(&self.coverage().root).unwrap_or(path).into();
        self.transaction(|store| {
            store.add_content(Some(old), before)?;
            keep_content(store, &mut sight)?;
            let step = Step { path: relative, before: Some(old), after: sight.version };
            store.add_change(self.name.as_ref(), Blame { by, ..Blame::default() }, &[step])
        })
    }

    /// teamctl has just written the file for the user, whatever calls are running.
    pub fn record_users_edit(&self, path: &Path) -> Result<()> {
        let coverage = self.coverage();
        if !coverage.covers_file(path) {
            return Ok(());
        }
        self.transaction(|store| {
            let mut sight = Sight::of(path);
            keep_content(store, &mut sight)?;
            self.mark_touched(path);
            let seen = [Seen { path: path.into(), sight, finding: Finding::Changed }];
            let steps: Vec<_> = self.note(store, &coverage, &seen)?.into_iter().map(|(_, step)| step).collect();
            if !steps.is_empty() && store.area(&self.area)?.has_baseline {
                store.add_change(self.name.as_ref(), Blame::default(), &steps)?;
            }
            Ok(())
        })
    }
}

/// Moves the content into the store.
fn keep_content(store: &Store, sight: &mut Sight) -> Result<()> {
    store.add_content(sight.version, &mem::take(&mut sight.content))
}
