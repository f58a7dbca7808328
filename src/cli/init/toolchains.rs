//! The commands that test, build and lint a project, going by the table in toolchains.toml.

use crate::{
    error::{Error, Result},
    files,
};
use serde::Deserialize;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};
use wildmatch::WildMatch;

/// Packages are looked for this deep, and this many get a `verify` command.
const DEPTH: usize = 2;
const PACKAGES: usize = 8;
/// What is in these is not the project's own code.
pub const SIDE_FOLDERS: &[&str] = &[
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "demo",
    "demos",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "fuzz",
    "node_modules",
    "playground",
    "samples",
    "scripts",
    "target",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "tools",
    "vendor",
    "venv",
    "website",
];

#[derive(Deserialize)]
struct Table {
    chain: Vec<Chain>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Chain {
    marks: Vec<String>,
    tests: Vec<String>,
    workspace: Vec<String>,
    scripts: bool,
    wraps: bool,
    unless: Vec<String>,
    runners: Vec<Runner>,
    tools: Vec<Tool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Runner {
    marks: Vec<String>,
    forms: Vec<String>,
    alone: bool,
    install: Vec<Tool>,
    short: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tool {
    #[serde(rename = "use")]
    purpose: Purpose,
    command: String,
    marks: Vec<String>,
    forms: Vec<String>,
    verify: String,
    before: Option<String>,
    /// It is one of those that `verify` is to have.
    #[serde(skip)]
    is_verified: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Purpose {
    #[default]
    Test,
    Build,
    Lint,
}

#[derive(Debug, Default, PartialEq)]
pub struct Commands {
    pub tests: Vec<String>,
    pub builds_and_lints: Vec<String>,
    pub verify: Vec<String>,
    pub setup: Vec<String>,
    /// The test patterns of each tool chain, and whether it has several packages.
    pub patterns: Vec<(Vec<String>, bool)>,
}

impl Commands {
    pub fn of(root: &Path) -> Result<Self> {
        let table = toml::from_str::<Table>(include_str!("toolchains.toml"));
        let chains = table
            .map_err(|error| Error::new(format!("the table of tool chains is broken: {error}"), "please report this"))?
            .chain;
        let (mut commands, folders) = (Self::default(), folders(root));
        let is_at_root =
            |chain: &Chain| has_any(root, &chain.marks) && tools_of(chain, root).iter().any(|tool| tool.is_verified);
        // With no tool chain of its own at the root, a wrapper there says best how the whole is tested.
        let wrapper = chains.iter().position(is_at_root).filter(|at| chains[*at].wraps);
        for (at, chain) in chains.iter().enumerate() {
            let may_verify = wrapper.map_or(!chain.wraps, |wrapper| wrapper == at);
            let mut covered: Vec<&PathBuf> = Vec::new();
            for folder in
                folders.iter().filter(|folder| has_any(folder, &chain.marks) && (!chain.wraps || *folder == root))
            {
                if covered.len() == PACKAGES || covered.iter().any(|outer| folder.starts_with(outer)) {
                    continue;
                }
                let has_tests = commands.add(chain, root, folder, may_verify && !has_any(folder, &chain.unless));
                covered.extend(has_tests.then_some(folder));
                commands.patterns.push((chain.tests.clone(), folder != root || has_any(folder, &chain.workspace)));
            }
        }
        Ok(commands)
    }

    /// Returns whether there is a test command.
    fn add(&mut self, chain: &Chain, root: &Path, folder: &Path, may_verify: bool) -> bool {
        let relative = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy();
        let tools = tools_of(chain, folder);
        let runners = runners(chain, folder);
        let enter = shlex::try_quote(&relative).ok().filter(|_| folder != root).map(|folder| format!("cd {folder}"));
        if let Some((runner, mark)) = runners.first().filter(|_| may_verify) {
            let install = runner.install.iter().find(|tool| tool.marks.is_empty() || has_any(folder, &tool.marks));
            let install = install
                .map(|tool| enter.iter().cloned().chain([tool.command.replace("{mark}", mark)]).collect::<Vec<_>>());
            self.setup.extend(install.map(|parts| parts.join(" && ")));
        }
        for tool in &tools {
            let (local, from_root) = forms(tool, &runners, &relative);
            let verified = local.iter().find(|command| is_runnable(folder, command)).or(local.first());
            if let Some(command) = verified.filter(|_| tool.is_verified && may_verify) {
                let parts =
                    [enter.clone(), tool.before.clone(), Some(format!("{command} {}", tool.verify).trim_end().into())];
                self.verify.push(parts.into_iter().flatten().collect::<Vec<_>>().join(" && "));
            }
            let list = if tool.purpose == Purpose::Test { &mut self.tests } else { &mut self.builds_and_lints };
            for command in local.into_iter().chain(from_root) {
                if !list.contains(&command) {
                    list.push(command);
                }
            }
        }
        tools.iter().any(|tool| tool.purpose == Purpose::Test)
    }
}

/// The root and the folders below it, the outer ones first.
fn folders(root: &Path) -> Vec<PathBuf> {
    let is_own = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0 || (entry.file_type().is_some_and(|kind| kind.is_dir()) && !SIDE_FOLDERS.contains(&&*name))
    };
    let walk = ignore::WalkBuilder::new(root).require_git(false).max_depth(Some(DEPTH)).filter_entry(is_own).build();
    let mut folders: Vec<_> = walk.flatten().map(|entry| (entry.depth(), entry.into_path())).collect();
    folders.sort();
    folders.into_iter().map(|(_, folder)| folder).collect()
}

fn read(path: &Path) -> String {
    files::read(path, 1 << 20).ok().flatten().unwrap_or_default().trim_start_matches('\u{feff}').into()
}

fn has(folder: &Path, mark: &str) -> bool {
    let (name, text) = mark.split_once(": ").map_or((mark, None), |(name, text)| (name, Some(text)));
    let pattern = WildMatch::new(name);
    let mut named = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| pattern.matches(&entry.file_name().to_string_lossy()));
    named.any(|entry| text.is_none_or(|text| format!("\n{}", read(&entry.path())).contains(text)))
}

fn has_any(folder: &Path, marks: &[String]) -> bool {
    marks.iter().any(|mark| has(folder, mark))
}

fn tools_of(chain: &Chain, folder: &Path) -> Vec<Tool> {
    if chain.scripts {
        return scripts(folder);
    }
    let applying = chain.tools.iter().filter(|tool| tool.marks.is_empty() || has_any(folder, &tool.marks)).cloned();
    let (tests, others): (Vec<_>, Vec<_>) = applying.partition(|tool| tool.purpose == Purpose::Test);
    tests.into_iter().take(1).map(|tool| Tool { is_verified: true, ..tool }).chain(others).collect()
}

/// A script that keeps running, rewrites files or publishes is left to be asked for.
fn scripts(folder: &Path) -> Vec<Tool> {
    const PURPOSES: [(&str, Purpose); 7] = [
        ("test", Purpose::Test),
        ("e2e", Purpose::Test),
        ("build", Purpose::Build),
        ("lint", Purpose::Lint),
        ("typecheck", Purpose::Lint),
        ("type-check", Purpose::Lint),
        ("check", Purpose::Lint),
    ];
    const UNSUITED: [&str; 9] = ["watch", "fix", "update", "ui", "dev", "debug", "open", "deploy", "publish"];
    let package: Value = serde_json::from_str(&read(&folder.join("package.json"))).unwrap_or_default();
    let script = |(name, body): (&String, &Value)| {
        let (_, purpose) = PURPOSES.iter().find(|(start, _)| name.split(':').next() == Some(start))?;
        let is_suited = !name.split([':', '-']).any(|part| UNSUITED.contains(&part))
            && name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_".contains(c))
            && (*purpose != Purpose::Build || name == "build")
            && !body.as_str()?.contains("no test specified");
        let rewrites = ["--fix", "--write"].iter().any(|flag| body.as_str().is_some_and(|body| body.contains(flag)));
        is_suited.then(|| Tool {
            purpose: *purpose,
            command: name.clone(),
            is_verified: name == "lint" && !rewrites,
            ..Tool::default()
        })
    };
    let mut tools: Vec<_> = package["scripts"].as_object().into_iter().flatten().filter_map(script).collect();
    tools.sort_by_key(|tool| (tool.purpose as u8, tool.command.len()));
    let main_test = ["test", "test:unit", "test:ci", "test:run"]
        .iter()
        .find_map(|name| tools.iter().position(|tool| tool.command == *name));
    if let Some(at) = main_test {
        tools[at].is_verified = true;
    }
    tools
}

/// Each runner that applies, with the way from the folder to its mark. The nearest mark comes first.
fn runners<'a>(chain: &'a Chain, folder: &Path) -> Vec<(&'a Runner, String)> {
    let top = crate::tree::git::top(folder);
    let places = folder.ancestors().take_while(|place| top.is_none_or(|top| place.starts_with(top))).take(DEPTH + 2);
    for (up, place) in places.enumerate() {
        let found = |runner: &'a Runner| {
            let mark = runner.marks.iter().find(|mark| has(place, mark))?;
            let way = if up == 0 && !place.join(mark).is_dir() { "./".into() } else { "../".repeat(up) };
            Some((runner, way + mark))
        };
        let mut found: Vec<_> = chain.runners.iter().filter_map(found).collect();
        found.truncate(if found.first().is_some_and(|(runner, _)| runner.alone) { 1 } else { usize::MAX });
        if !found.is_empty() {
            return found;
        }
    }
    chain.runners.iter().filter(|runner| runner.marks.is_empty()).map(|runner| (runner, String::new())).collect()
}

/// The commands to type in the package's folder, and those to type in the root.
fn forms(tool: &Tool, runners: &[(&Runner, String)], folder: &str) -> (Vec<String>, Vec<String>) {
    let (mut local, mut from_root) = (Vec::new(), Vec::new());
    for (runner, mark) in runners {
        local.extend(runner.short.get(&tool.command).cloned());
        let forms = if tool.forms.is_empty() { &runner.forms } else { &tool.forms };
        // `python -m` takes a module, and not Python again.
        for form in forms.iter().filter(|form| !(form.contains(" -m ") && tool.command.starts_with("python"))) {
            let command = form.replace("{mark}", mark).replace("{folder}", folder).replace("{}", &tool.command);
            match form.contains("{folder}") {
                false => local.push(command),
                true if folder.is_empty() || !crate::guard::is_simple(folder) || command.contains("..") => {}
                true => from_root.push(command),
            }
        }
    }
    (local, from_root)
}

/// Whether the command's program is there.
pub fn is_runnable(folder: &Path, command: &str) -> bool {
    let program = command.split(' ').next().unwrap_or_default();
    which::which_in(program, std::env::var_os("PATH"), folder).is_ok()
}
