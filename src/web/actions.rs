//! What a form posts: one operation, carried out as the user.

use super::Site;
use crate::{
    error::{Error, Result},
    link::Link,
    model::op::Op,
    text,
    view::{MessageView, Reply},
};
use axum::{Json, extract::State};
use serde::Serialize;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::task::spawn_blocking;

/// What the page shows for it.
#[derive(Default, Serialize)]
pub struct Outcome {
    is_done: bool,
    text: String,
    /// For a dialog.
    html: Option<String>,
}

pub async fn perform(State(site): State<Arc<Site>>, Json(op): Json<Op>) -> Json<Outcome> {
    let outcome =
        spawn_blocking(move || describe(&site, Link::open(&site.project).and_then(|mut link| link.perform(op))));
    Json(outcome.await.unwrap_or_default())
}

fn describe(site: &Site, reply: Result<Reply>) -> Outcome {
    let done = Outcome { is_done: true, ..Outcome::default() };
    match reply {
        Ok(Reply::Done(reply)) => {
            let words = reply.translated.unwrap_or(format!("{}\n{}", reply.text, reply.told));
            Outcome { text: text::clean(words.trim()), ..done }
        }
        Ok(Reply::Messages(messages)) => {
            let snapshot = site.snapshot();
            let row = |message: &MessageView| {
                let text = message.translated.as_ref().unwrap_or(&message.text);
                json!({"from": snapshot.title_of(&message.from), "at": message.at, "text": text})
            };
            let fields = json!({"messages": messages.iter().rev().map(row).collect::<Value>()});
            Outcome { html: Some(site.templates.render(snapshot.status.language, "inbox", fields)), ..done }
        }
        Ok(_) => done,
        Err(error) => {
            let Error { cause, hint, .. } = error.localised();
            Outcome { text: text::clean(&format!("{cause}\n{hint}")), ..Outcome::default() }
        }
    }
}
