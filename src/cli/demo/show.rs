//! Showing the demo: on the dashboard, as lines of text, or in a browser.

use super::director;
use crate::{
    cli::{
        log,
        output::{self, BOLD, paint},
        web,
    },
    dashboard::{self, Narration},
    error::{Error, Result},
    link::{Link, review},
    model::{LogEntry, LogKind, Selection},
    rehearsal::{Stage, Story},
    terminal::user,
    text,
    tree::FilePatch,
    view::{Caption, Interest},
    web::Server,
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};
use std::{
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, Sender},
    },
    thread,
    time::Duration,
};

/// How long the last screen stays, unless the user leaves sooner.
const CURTAIN: Duration = Duration::from_secs(8);

/// Returns whether the story was played to its end. The dashboard closes when `narrate` is dropped.
pub fn in_terminal(
    stage: &Stage,
    story: &Story,
    narrate: Sender<Caption>,
    captions: Receiver<Caption>,
) -> Result<bool> {
    let (watched, left) = (user::is_interactive(), AtomicBool::new(false));
    thread::scope(|scope| {
        let director = scope.spawn(|| {
            let played = director::direct(stage, &left);
            stage.model.narrate(None);
            if watched && played.is_ok() {
                let _ = narrate.send(Caption::of(story.word("act_end")));
                thread::park_timeout(CURTAIN);
            }
            drop(narrate);
            played
        });
        let shown = match watched {
            true => dashboard::run(&stage.project, Some(Narration { label: story.word("label").into(), captions })),
            false => print_events(stage, &captions),
        };
        left.store(watched, Ordering::Relaxed);
        let _ = Link::supervisor(&stage.project).and_then(|client| client.down());
        director.thread().unpark();
        shown.and(director.join().unwrap_or(Ok(false)))
    })
}

fn print_events(stage: &Stage, captions: &Receiver<Caption>) -> Result<()> {
    for update in Link::supervisor(&stage.project)?.subscribe(Interest::Everything).flatten() {
        for caption in captions.try_iter() {
            output::data(&format!("\n{}", paint(BOLD, &caption.text)));
            if caption.is_about_changes {
                let patches = review::patches(&stage.project, &review::of(&stage.project, Selection::Run(None))?)?;
                output::data(&output::diff(&patches.iter().map(FilePatch::readable).collect::<String>()));
            }
        }
        for entry in update.log.into_iter().filter(|entry| entry.kind != LogKind::State) {
            output::data(&log::line(&LogEntry { text: text::line(&text::clip(&entry.text, 200)), ..entry }));
        }
    }
    Ok(())
}

/// The visitor finishes the run, if they like, and ends the demo with Ctrl-C. Returns whether the goal was done by then.
pub fn in_browser(stage: &Stage, story: &Story, captions: Receiver<Caption>, opens: bool) -> Result<bool> {
    let signals = Signals::new([SIGINT, SIGTERM, SIGHUP]);
    let mut signals = signals.map_err(|error| Error::io("catch signals in", "teamctl".as_ref(), error))?;
    let server = Server::start(&stage.project, None, None)?;
    web::announce(&server, opens);
    let (show, label) = (server.narrator(), story.word("label").to_owned());
    thread::spawn(move || captions.iter().for_each(|caption| show(&label, &caption.text)));
    let (show, [label, last]) = (server.narrator(), ["label", "act_explore"].map(|key| story.word(key).to_owned()));
    let mut statuses = Link::supervisor(&stage.project)?.statuses().flatten();
    let ending = thread::spawn(move || statuses.find(|status| status.goal_done).map(|_| show(&label, &last)));
    thread::spawn(move || server.serve());
    signals.forever().next();
    Ok(ending.is_finished() && ending.join().is_ok_and(|reached| reached.is_some()))
}
