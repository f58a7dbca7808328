//! Which page an address names, and the regions that every page is made of.
//!
//! Each file here gives the fields for the templates of the same names.

mod board;
mod changes;
mod files;
mod home;
mod listing;
mod log;
mod runs;
mod tasks;

use super::{Site, snapshot::Snapshot};
use crate::{
    error::{Error, Result},
    link::review,
    model::{ChangeId, RunId, Selection, TaskId, TopicId},
    view::{AgentStatus, Review},
};
use axum::{
    extract::Query,
    http::{StatusCode, Uri},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Default, PartialEq)]
enum Page {
    Home,
    Board,
    Topics,
    Topic(TopicId),
    Tasks,
    Task(TaskId),
    Changes,
    Change(ChangeId),
    Agent(String),
    Log,
    Runs,
    Run(RunId),
    #[default]
    Unknown,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
struct Parameters {
    /// What a list is searched for, and which part of it is shown.
    q: String,
    page: usize,
    /// The log's filters.
    agent: String,
    kind: String,
    /// An earlier run, for its changes.
    run: Option<RunId>,
    /// Only this file of the page's diff is wanted, unfolded.
    file: Option<String>,
    /// What the page that opens a socket was made from.
    version: Option<u64>,
    files_version: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Address {
    page: Page,
    parameters: Parameters,
}

/// The parts of a page that have changed, by the ids of their elements.
#[derive(Default, Serialize)]
pub struct Regions {
    html: BTreeMap<&'static str, String>,
    #[serde(skip)]
    is_missing: bool,
}

impl Regions {
    pub fn is_empty(&self) -> bool {
        self.html.is_empty()
    }
}

/// What one open page has been sent.
#[derive(Default)]
pub struct Shown {
    version: Option<u64>,
    files_version: Option<u64>,
    html: BTreeMap<&'static str, String>,
    /// What its diff is made from, and the `files_version` of that.
    review: Option<(u64, Result<Review>)>,
}

impl Shown {
    /// Asking for a review has every file looked at, so it is asked for only when it may have changed.
    fn review(&mut self, site: &Site, snapshot: &Snapshot, what: Selection) -> Result<&Review> {
        self.review.take_if(|(version, review)| *version != snapshot.files_version || review.is_err());
        let (_, review) = self.review.get_or_insert_with(|| (snapshot.files_version, review::of(&site.project, what)));
        review.as_ref().map_err(Error::clone)
    }

    pub fn as_said_in(Address { parameters, .. }: &Address) -> Self {
        Self { version: parameters.version, files_version: parameters.files_version, ..Self::default() }
    }
}

impl Address {
    pub fn of(uri: &Uri) -> Option<Self> {
        let parts: Vec<_> = uri.path().strip_prefix('/')?.split_terminator('/').collect();
        let page = match parts[..] {
            [] => Page::Home,
            ["board"] => Page::Board,
            ["topics"] => Page::Topics,
            ["topics", id] => Page::Topic(id.parse().ok()?),
            ["tasks"] => Page::Tasks,
            ["tasks", id] => Page::Task(id.parse().ok()?),
            ["changes"] => Page::Changes,
            ["changes", id] => Page::Change(id.parse().ok()?),
            ["agents", name] => Page::Agent(name.into()),
            ["log"] => Page::Log,
            ["runs"] => Page::Runs,
            ["runs", id] => Page::Run(id.parse().ok()?),
            _ => return None,
        };
        Some(Self { page, parameters: Query::try_from_uri(uri).ok()?.0 })
    }

    /// The agent whose page it is.
    pub fn agent<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a AgentStatus> {
        let Page::Agent(name) = &self.page else { return None };
        snapshot.status.agent(name).or(snapshot.status.agents.iter().find(|agent| agent.lead && name == "lead"))
    }

    /// The changes whose diff it shows.
    fn selection(&self) -> Option<Selection> {
        match self.page {
            Page::Task(id) => Some(Selection::Task(id)),
            Page::Change(id) => Some(Selection::Change(id)),
            Page::Changes => Some(Selection::Run(self.parameters.run)),
            _ => None,
        }
    }

    /// The tab that it is under.
    fn section(&self) -> &'static str {
        match self.page {
            Page::Home | Page::Agent(_) | Page::Unknown => "home",
            Page::Board => "board",
            Page::Topics | Page::Topic(_) => "topics",
            Page::Tasks | Page::Task(_) => "tasks",
            Page::Changes | Page::Change(_) => "changes",
            Page::Log => "log",
            Page::Runs | Page::Run(_) => "runs",
        }
    }

    /// A template's name and its fields, if there is such a page.
    fn content(&self, site: &Site, snapshot: &Snapshot, shown: &mut Shown) -> Result<Option<(&'static str, Value)>> {
        let (project, parameters) = (&site.project, &self.parameters);
        let review = self.selection().map(|what| shown.review(site, snapshot, what)).transpose()?;
        let (name, fields) = match self.page {
            Page::Home => ("home", Some(home::home(snapshot))),
            Page::Agent(_) => ("agent", self.agent(snapshot).map(|agent| home::agent(snapshot, agent))),
            Page::Board => ("board", Some(board::board(snapshot, parameters))),
            Page::Topics => ("topics", Some(board::topics(snapshot, parameters))),
            Page::Topic(id) => ("topic", board::topic(snapshot, id)),
            Page::Tasks => ("tasks", Some(tasks::tasks(snapshot, parameters))),
            Page::Task(_) => ("task", review.and_then(|review| tasks::task(snapshot, review))),
            Page::Changes => ("changes", review.map(|review| changes::changes(snapshot, review, parameters))),
            Page::Change(_) => ("change", review.and_then(|review| changes::change(snapshot, review))),
            Page::Log => ("log", Some(log::log(snapshot, parameters))),
            Page::Runs => ("runs", Some(runs::runs(project)?)),
            Page::Run(id) => ("run", runs::run(project, id)?),
            Page::Unknown => return Ok(None),
        };
        Ok(fields.map(|fields| (name, fields)))
    }

    /// The regions that differ from what has been shown.
    pub fn regions(&self, site: &Site, snapshot: &Snapshot, shown: &mut Shown) -> Regions {
        let mut regions = Regions::default();
        if shown.version == Some(snapshot.version) {
            return regions;
        }
        let render = |name, mut fields: Value| {
            fields["status"] = json!(snapshot.status);
            fields["parameters"] = json!(self.parameters);
            site.templates.render(snapshot.status.language, name, fields)
        };
        let problem = |error: Error| render("problem", json!({"error": error.localised()}));
        let content = self.content(site, snapshot, shown);
        regions.is_missing = !matches!(content, Ok(Some(_)));
        let content = match content {
            Ok(Some((name, fields))) => render(name, fields),
            Ok(None) => render("problem", json!({"error": null})),
            Err(error) => problem(error),
        };
        regions.html.insert("top", render("top", home::top(snapshot, self.section())));
        regions.html.insert("content", content);
        let has_new_diff = shown.files_version != Some(snapshot.files_version) && !regions.is_missing;
        if let Some(what) = self.selection().filter(|_| has_new_diff) {
            let only = self.parameters.file.as_deref();
            let files = shown.review(site, snapshot, what).and_then(|review| files::files(&site.project, review, only));
            regions.html.insert("files", files.map_or_else(problem, |fields| render("files", fields)));
            shown.files_version = Some(snapshot.files_version);
        }
        if regions.is_missing {
            regions.html.insert("files", String::new());
            shown.files_version = None;
        }
        shown.version = Some(snapshot.version);
        regions.html.retain(|id, html| shown.html.get(id) != Some(html));
        shown.html.extend(regions.html.clone());
        regions
    }

    pub fn document(&self, site: &Site) -> (StatusCode, String) {
        let snapshot = site.snapshot();
        let mut shown = Shown::default();
        let regions = self.regions(site, &snapshot, &mut shown);
        let region = |id| regions.html.get(id).map_or("", String::as_str);
        let fields = json!({
            "top": region("top"),
            "content": region("content"),
            "files": region("files"),
            "title": home::title(&snapshot),
            "version": snapshot.version,
            "files_version": shown.files_version.unwrap_or_default(),
        });
        let status = if regions.is_missing { StatusCode::NOT_FOUND } else { StatusCode::OK };
        (status, site.templates.render(snapshot.status.language, "document", fields))
    }
}
