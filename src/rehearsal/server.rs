//! The scripted Messages API. It gives each agent its own script, and records every request.

use super::{Purpose, Request, Step};
use crate::view::Caption;
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::post,
    serve::ListenerExt,
};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, VecDeque},
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc},
    time::{Duration, Instant},
};

/// The worst summary there could be: whatever an agent knows after a compaction, teamctl told it.
pub const SUMMARY: &str = "Nothing was kept.";

#[derive(Default)]
struct Play {
    scripts: BTreeMap<String, VecDeque<Step>>,
    requests: Vec<Arc<Request>>,
    captions: Option<mpsc::Sender<Caption>>,
    lag: Option<fn() -> Duration>,
}

#[derive(Clone)]
pub struct Model {
    shared: Arc<(Mutex<Play>, Condvar)>,
    pub port: u16,
}

impl Model {
    /// Serves on a free loopback port until the process ends.
    pub fn start() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let model = Self { shared: Arc::default(), port: listener.local_addr()?.port() };
        let app = Router::new()
            .route("/v1/messages", post(answer))
            .layer(DefaultBodyLimit::disable())
            .with_state(model.clone());
        // Without this, each reply stalls for 40 ms.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        std::thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
        Ok(model)
    }

    fn play(&self) -> MutexGuard<'_, Play> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds steps to an agent's script. Its subagents' script has the name `<agent>/subagent`, and that of Claude
    /// Code's other requests `<agent>/aside`.
    pub fn script(&self, agent: &str, steps: impl IntoIterator<Item = Step>) {
        self.play().scripts.entry(agent.into()).or_default().extend(steps);
    }

    /// Says where the steps' captions go.
    pub fn narrate(&self, captions: Option<mpsc::Sender<Caption>>) {
        self.play().captions = captions;
    }

    /// Has each answer wait as long as `lag` says, on top of its own delay.
    pub fn slow_down(&self, lag: fn() -> Duration) {
        self.play().lag = Some(lag);
    }

    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.play().requests.clone()
    }

    /// Drops what the requests so far said, for a long run.
    pub fn take_requests(&self) -> Vec<Arc<Request>> {
        std::mem::take(&mut self.play().requests)
    }

    /// The first request that `wanted` accepts, once there is one.
    pub fn wait(&self, patience: Duration, wanted: impl Fn(&Request) -> bool) -> Option<Arc<Request>> {
        let find = |play: &Play| play.requests.iter().find(|request| wanted(request)).cloned();
        find(&self.shared.1.wait_timeout_while(self.play(), patience, |play| find(play).is_none()).ok()?.0)
    }

    /// Each agent that has steps left, and the cue that its last request lacked.
    pub fn unplayed(&self) -> Vec<(String, String)> {
        let play = self.play();
        let last = |agent: &String| play.requests.iter().rfind(|request| request.agent == *agent).map(Arc::as_ref);
        let next = play.scripts.iter().filter_map(|(agent, steps)| Some((agent, steps.front()?)));
        next.map(|(agent, step)| (agent.clone(), step.missing_cue(last(agent)).unwrap_or_default().into())).collect()
    }

    fn receive(&self, conversation: &str, body: Value) -> (Arc<Request>, Step) {
        let at = Instant::now();
        let mut play = self.play();
        let request = Arc::new(Request::new(at, conversation, body, &play.requests));
        play.requests.push(request.clone());
        self.shared.1.notify_all();
        let script = match request.purpose {
            Purpose::Turn => request.agent.clone(),
            Purpose::Subagent => format!("{}/subagent", request.agent),
            Purpose::Compaction => return (request, Step::say(&format!("<summary>{SUMMARY}</summary>"))),
            Purpose::Aside => format!("{}/aside", request.agent),
        };
        let steps = play.scripts.entry(script).or_default();
        let cued = |step: &Step| step.missing_cue(Some(&request)).is_none();
        if steps.front().is_some_and(|step| step.skippable) && steps.get(1).is_some_and(cued) {
            steps.pop_front();
        }
        steps.pop_front_if(|step| step.is_optional && !cued(step));
        let step = steps.pop_front_if(|step| cued(step));
        if let Some((captions, caption)) =
            play.captions.as_ref().zip(step.as_ref().and_then(|step| step.caption.clone()))
        {
            let _ = captions.send(Caption { agent: request.agent.clone(), ..caption });
        }
        (request, step.unwrap_or_else(|| Step::say("Nothing more for now.")))
    }
}

async fn answer(State(model): State<Model>, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let conversation = headers.get("x-claude-code-session-id").and_then(|id| id.to_str().ok()).unwrap_or_default();
    let (request, step) = model.receive(conversation, body);
    if let Some(gate) = &step.gate {
        gate.opened().await;
    }
    let delay = step.delay + model.play().lag.map_or(Duration::ZERO, |lag| lag());
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    let Some(status) = step.status else {
        return ([(CONTENT_TYPE, "text/event-stream")], step.stream(&request)).into_response();
    };
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        400 => "invalid_request_error",
        _ => "api_error",
    };
    let error = json!({"type": "error", "error": {"type": kind, "message": "a scripted failure"}});
    (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), Json(error)).into_response()
}
