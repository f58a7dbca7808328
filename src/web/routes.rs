//! From a request to what answers it, past the checks that every request goes through.

use super::{Site, actions, connections::Peer, live, pages::Address, render};
use axum::{
    Extension, Router,
    extract::{
        DefaultBodyLimit, Path, Query, Request, State, WebSocketUpgrade, ws::rejection::WebSocketUpgradeRejection,
    },
    http::{
        HeaderValue, Method, StatusCode, Uri,
        header::{CACHE_CONTROL, CONTENT_TYPE, SET_COOKIE, UPGRADE},
    },
    middleware::{self, Next},
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use serde::Deserialize;
use std::sync::Arc;
use tokio::task::spawn_blocking;

/// Room for the longest message, however it is escaped.
const BODY_BYTES: usize = 2 << 20;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn router(site: Arc<Site>) -> Router {
    Router::new()
        .route("/do", post(actions::perform))
        .route("/static/{build}/{name}", get(asset))
        .fallback(get(page))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .layer(middleware::map_response(harden))
        .with_state(site)
}

async fn harden(mut response: Response) -> Response {
    let headers = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[derive(Default, Deserialize)]
struct Keys {
    token: Option<String>,
    ticket: Option<String>,
}

async fn guard(
    State(site): State<Arc<Site>>,
    Extension(peer): Extension<Arc<Peer>>,
    request: Request,
    next: Next,
) -> Response {
    let (access, headers) = (&site.access, request.headers());
    let refuse =
        |status, why| (status, Html(site.templates.refusal(site.snapshot().status.language, why))).into_response();
    let only_reads = [Method::GET, Method::HEAD].contains(request.method()) && !headers.contains_key(UPGRADE);
    if !access.knows_host(headers) {
        return refuse(StatusCode::FORBIDDEN, "host");
    }
    if !access.is_from_here(headers).unwrap_or(only_reads) {
        return refuse(StatusCode::FORBIDDEN, "origin");
    }
    // The page that refuses needs these too, and they are the same for everyone.
    if only_reads && request.uri().path().starts_with("/static/") {
        return next.run(request).await;
    }
    let Keys { token, ticket } = Query::try_from_uri(request.uri()).map(|Query(keys)| keys).unwrap_or_default();
    let has_key = match (&token, &ticket) {
        _ if !only_reads => false,
        (Some(token), _) => access.is_token(token),
        (None, Some(ticket)) if peer.is_this_users().await => access.use_ticket(ticket),
        (None, _) => false,
    };
    if !has_key && !access.has_cookie(headers) {
        return refuse(StatusCode::UNAUTHORIZED, "link");
    }
    if peer.is_of_team(&site).await {
        return refuse(StatusCode::FORBIDDEN, "agent");
    }
    peer.admit();
    if only_reads && token.or(ticket).is_some() {
        let path = Address::of(request.uri()).map_or("/", |_| request.uri().path());
        return ([(SET_COOKIE, access.set_cookie(headers))], Redirect::to(path)).into_response();
    }
    next.run(request).await
}

async fn asset(Path((_, name)): Path<(String, String)>) -> Response {
    let Some((kind, bytes)) = render::asset(&name) else { return StatusCode::NOT_FOUND.into_response() };
    ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")], bytes).into_response()
}

/// A page, or with an upgrade the socket that keeps it live.
async fn page(
    State(site): State<Arc<Site>>,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    let address = Address::of(&uri).unwrap_or_default();
    if let Ok(upgrade) = upgrade {
        return live::begin(site, address, upgrade);
    }
    let made = spawn_blocking(move || address.document(&site)).await;
    made.map_or(StatusCode::INTERNAL_SERVER_ERROR.into_response(), |(status, html)| {
        (status, Html(html)).into_response()
    })
}
