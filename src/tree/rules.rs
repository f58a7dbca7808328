//! Which paths git would ignore. A folder that is in no repository has its `.gitignore` files all the same.

use super::git;
use crate::{files, files::Stamp};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use parking_lot::Mutex;
use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

/// What one folder adds to the rules.
pub struct Level {
    folder: PathBuf,
    /// The files that it was made from. A repository's index is among them.
    sources: Vec<(PathBuf, Stamp)>,
    patterns: String,
    matcher: Gitignore,
    /// The rules of the folders above it do not apply here.
    is_top: bool,
    tracked: OnceLock<BTreeSet<PathBuf>>,
}

impl Level {
    /// `is_top` may be set for a folder that is no repository.
    fn read(folder: &Path, is_top: bool) -> Self {
        let mut pattern_files = Vec::from_iter(is_top.then(gitconfig_excludes_path).flatten());
        let mut others = Vec::new();
        if is_top {
            let (own, shared) = git::private_folders(folder);
            pattern_files.push(shared.join("info/exclude"));
            others.push(own.join("index"));
        }
        pattern_files.push(folder.join(".gitignore"));
        let sources = pattern_files.iter().chain(&others).map(|file| (file.clone(), Stamp::of(file))).collect();
        let content = |file: &PathBuf| {
            let bytes = file.is_file().then(|| fs::read(file).ok()).flatten().unwrap_or_default();
            String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned() + "\n"
        };
        let patterns: String = pattern_files.iter().map(content).collect();
        let mut builder = GitignoreBuilder::new(as_git_has_it(folder));
        for line in as_git_has_it(patterns.as_ref()).to_string_lossy().lines() {
            // To git, braces are letters like any other. It passes over a line that is no pattern, too.
            let _ = builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]"));
        }
        let matcher = builder.build().unwrap_or_else(|_| Gitignore::empty());
        Self { folder: folder.into(), sources, patterns, matcher, is_top, tracked: OnceLock::new() }
    }

    fn is_current(&self) -> bool {
        self.sources.iter().all(|(file, stamp)| Stamp::of(file) == *stamp)
    }

    /// The files that git tracks whatever the patterns say.
    fn tracked(&self) -> &BTreeSet<PathBuf> {
        self.tracked.get_or_init(|| match self.is_top && self.folder.join(".git").exists() {
            true => git::tracked_despite_patterns(&self.folder).iter().map(|path| as_git_has_it(path).into()).collect(),
            false => BTreeSet::new(),
        })
    }
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.patterns == other.patterns && self.is_top == other.is_top && self.tracked() == other.tracked())
    }
}

/// The rules that hold in one folder.
#[derive(Clone, Default, PartialEq)]
pub struct Chain {
    /// The outermost first.
    levels: Vec<Arc<Level>>,
    /// A pattern has matched this folder, or one above it.
    is_ignored: bool,
}

impl Chain {
    /// The rules inside a folder of this one's. `level` is what that folder has itself.
    pub fn enter(&self, folder: &Path, level: Option<&Arc<Level>>) -> Self {
        let outer = if level.is_some_and(|level| level.is_top) { &Self::default() } else { self };
        Self { levels: outer.levels.iter().chain(level).cloned().collect(), is_ignored: outer.matches(folder, true) }
    }

    pub fn has_patterns_of(&self, other: &Self) -> bool {
        self.levels.iter().map(|level| &level.patterns).eq(other.levels.iter().map(|level| &level.patterns))
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let path = as_git_has_it(path);
        let mut verdicts = self.levels.iter().rev().map(|level| level.matcher.matched(&path, is_folder));
        self.is_ignored || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// For an entry of this folder. A folder is ignored only if all that is in it is.
    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let has_tracked = |top: &Arc<Level>| has_any_in(top.tracked(), &as_git_has_it(path));
        self.matches(path, is_folder) && !self.levels.first().is_some_and(has_tracked)
    }
}

/// On macOS git composes names. Elsewhere it compares their bytes.
fn as_git_has_it(path: &Path) -> Cow<'_, Path> {
    if cfg!(target_os = "macos") { files::composed(path) } else { path.into() }
}

/// Whether one of the paths is `place`, or is inside it.
pub fn has_any_in(paths: &BTreeSet<PathBuf>, place: &Path) -> bool {
    paths.range(place.to_owned()..).next().is_some_and(|path| path.starts_with(place))
}

/// The rules of one project, each file read again only when it has changed.
pub struct Rules {
    root: PathBuf,
    levels: Mutex<HashMap<PathBuf, Arc<Level>>>,
}

impl Rules {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), levels: Mutex::default() }
    }

    /// What the folder adds, if anything.
    pub fn level(&self, folder: &Path) -> Option<Arc<Level>> {
        let is_top = folder.join(".git").exists();
        (is_top || folder.join(".gitignore").exists()).then(|| self.read(folder, is_top))
    }

    fn read(&self, folder: &Path, is_top: bool) -> Arc<Level> {
        let known = self.levels.lock().get(folder).cloned();
        known.filter(|level| level.is_top == is_top && level.is_current()).unwrap_or_else(|| {
            let level = Arc::new(Level::read(folder, is_top));
            self.levels.lock().insert(folder.into(), level.clone());
            level
        })
    }

    /// Which files are tracked despite the patterns has to be asked again when any pattern has changed.
    pub fn forget_tracked(&self) {
        self.levels.lock().retain(|_, level| !level.is_top);
    }

    /// The rules in the project's root. If a repository above it ignores the whole project, it has no say.
    pub fn at_root(&self) -> Chain {
        let within = |top: &Path| {
            let folders: Vec<_> = self.root.ancestors().take_while(|folder| folder.starts_with(top)).collect();
            folders
                .iter()
                .rev()
                .fold(Chain::default(), |chain, folder| chain.enter(folder, self.level(folder).as_ref()))
        };
        let in_repository = git::top(&self.root).map(within).filter(|chain| !chain.is_ignored);
        in_repository.unwrap_or_else(|| Chain::default().enter(&self.root, Some(&self.read(&self.root, true))))
    }

    /// The rules in a folder of the project's, unless all of it is ignored.
    pub fn at(&self, folder: &Path) -> Option<Chain> {
        let mut chain = self.at_root();
        let mut reached = self.root.clone();
        for name in folder.strip_prefix(&self.root).ok()? {
            reached.push(name);
            if chain.ignores(&reached, true) {
                return None;
            }
            chain = chain.enter(&reached, self.level(&reached).as_ref());
        }
        Some(chain)
    }

    /// For any path below the root, whether or not it exists.
    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        path.parent().and_then(|folder| self.at(folder)).is_none_or(|chain| chain.ignores(path, is_folder))
    }
}
