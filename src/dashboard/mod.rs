//! The whole team on one screen. It draws when something has happened, and at no other time.

mod app;
mod asks;
mod draw;
mod input;
mod keys;
mod sources;
#[cfg(test)]
mod tests;

use crate::{
    error::{Error, Result},
    link::Link,
    model::Time,
    project::Project,
    terminal::user::{self, Takeover},
    view::Caption,
};
use app::{App, Command};
use ratatui::{Terminal, backend::CrosstermBackend};
use sources::Sources;
use std::sync::mpsc;

/// Mouse presses and the wheel, pastes, and keys that can be told apart, such as Shift+Enter.
const INPUT_MODES: &str = "\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[?2004h\x1b[=1;1u";

/// Lets the demo say what is going on. The dashboard closes when the captions end.
pub struct Narration {
    pub label: String,
    pub captions: mpsc::Receiver<Caption>,
}

pub fn run(project: &Project, narration: Option<Narration>) -> Result<()> {
    let client = Link::supervisor(project)?;
    let _takeover = Takeover::begin("dashboard")?;
    let failed = |error| Error::io("draw on", "the terminal".as_ref(), error);
    user::show(INPUT_MODES).map_err(failed)?;
    let mut terminal =
        Terminal::new(CrosstermBackend::new(std::io::BufWriter::with_capacity(64 << 10, std::io::stdout())))
            .map_err(failed)?;
    let (mut sources, events) = Sources::start(project, client);
    let mut app =
        App::new(jiff::tz::TimeZone::system(), std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));
    if let Some(Narration { label, captions }) = narration {
        app.caption = Some((label, String::new()));
        sources.narrate(captions);
    }
    // A burst of events is drawn once.
    while let Ok(first) = events.recv() {
        for event in [first].into_iter().chain(events.try_iter().take(256)) {
            app.now = Time::now();
            match app.handle(event) {
                Some(Command::Quit) => return Ok(()),
                Some(Command::Fail(error)) => return Err(error),
                Some(command) => sources.perform(command),
                None => {}
            }
        }
        // Until the first update, there is nothing true to draw.
        if app.status.agents.is_empty() {
            continue;
        }
        app.now = Time::now();
        terminal.draw(|frame| draw::draw(frame, &mut app)).map_err(failed)?;
        app.screens.retain(|agent, _| app.wanted.contains_key(agent));
        sources.view(&app.wanted);
        sources.fetch_diff(app.wanted_diff());
    }
    Ok(())
}
