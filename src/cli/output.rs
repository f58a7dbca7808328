//! Printing. Data goes to standard output, and everything else to standard error.

use crate::{
    error::{Error, Exit},
    text,
    view::{DiffLine, Done, diff_lines},
};
use clap::builder::styling::{AnsiColor, Style};
use serde::Serialize;
use std::{
    io::Write,
    process::{Command, Stdio},
    time::Duration,
};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Like `show`, but says so if there is nothing to list.
    pub fn list<T: Serialize>(self, value: &T, nothing: &str, plain: impl FnOnce(&T) -> String) {
        self.show(value, |value| {
            let text = plain(value);
            if text.is_empty() {
                note(nothing);
            }
            text
        });
    }

    pub fn show<T: Serialize>(self, value: &T, plain: impl FnOnce(&T) -> String) {
        if self.json { json(value) } else { data(&plain(value)) }
    }
}

pub fn json(value: &impl Serialize) {
    data(&serde_json::to_string(value).unwrap_or_default());
}

/// Colour is dropped where the stream is no terminal, or under NO_COLOR. All the lines go out in one write.
fn print(mut stream: impl anstream::stream::RawStream, text: &str) -> std::io::Result<()> {
    stream.write_all(&painted(&stream, text)?)
}

fn painted(stream: &impl anstream::stream::RawStream, text: &str) -> std::io::Result<Vec<u8>> {
    let mut buffer = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(stream));
    writeln!(buffer, "{text}")?;
    Ok(buffer.into_inner())
}

pub fn data(text: &str) {
    if text.is_empty() {
        return;
    }
    end_unless_written(print(std::io::stdout(), text));
}

/// Data that has to arrive byte for byte.
pub fn bytes(bytes: &[u8]) {
    end_unless_written(std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()));
}

/// Data for a terminal, through the user's pager. Without one that works, it is simply printed.
pub fn paged(text: &str) {
    let pager = std::env::var("PAGER").ok();
    let pager = pager.or(which::which("less").ok().map(|_| "less".into())).filter(|pager| !pager.trim().is_empty());
    let page = |pager: String| {
        let mut command = Command::new("/bin/sh");
        // less keeps the colours, and does not take over the screen for a short text.
        command.arg("-c").arg(pager).env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into()));
        let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
        let _ = child.stdin.take()?.write_all(&painted(&std::io::stdout(), text).ok()?);
        child.wait().ok().filter(|status| status.code() != Some(127))
    };
    if pager.and_then(page).is_none() {
        data(text);
    }
}

/// A diff that is safe to show, in colour.
pub fn diff(text: &str) -> String {
    let colour = |(part, line)| match part {
        DiffLine::Header => paint(BOLD, line),
        DiffLine::Hunk => paint(AnsiColor::Cyan.on_default(), line),
        DiffLine::Added => paint(AnsiColor::Green.on_default(), line),
        DiffLine::Removed => paint(AnsiColor::Red.on_default(), line),
        DiffLine::Context => String::from(line),
    };
    diff_lines(text).map(colour).collect::<Vec<_>>().join("\n")
}

fn end_unless_written(written: std::io::Result<()>) {
    match written {
        Ok(()) => {}
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(failure) => {
            error(&Error::io("write to", "standard output".as_ref(), failure));
            std::process::exit(Exit::Failed as i32);
        }
    }
}

pub fn note(text: &str) {
    let _ = print(std::io::stderr(), text);
}

/// Who else an operation has told.
pub fn told(done: &Done) {
    if !done.told.is_empty() {
        note(&done.told);
    }
}

/// What is worth mentioning, though it is no error.
pub fn remarks(remarks: &[String]) {
    remarks.iter().for_each(|remark| note(&format!("note: {}", text::line(remark))));
}

pub fn error(error: &Error) {
    if error.exit == Exit::NotMet {
        return note(&error.cause);
    }
    if error.exit != Exit::UserNeeded {
        let text = error.to_string();
        let label = |line: &str| match line.split_once(": ") {
            Some(("error", rest)) => format!("{}: {rest}", paint(AnsiColor::Red.on_default().bold(), "error")),
            Some(("hint", rest)) => format!("{}: {rest}", paint(AnsiColor::Cyan.on_default(), "hint")),
            _ => line.into(),
        };
        return note(&text.lines().map(label).collect::<Vec<_>>().join("\n"));
    }
    note(&needs([error].into_iter().chain(&error.more).map(|need| (need.cause.clone(), need.hint.as_str()))));
}

/// What needs the user, each with what deals with it.
pub fn needs<'a>(needs: impl Iterator<Item = (String, &'a str)>) -> String {
    let heading = paint(AnsiColor::Yellow.on_default().bold(), "Needs you:");
    needs.fold(heading, |text, (what, remedy)| {
        format!("{text}\n  {}\n    → {}", text::clean(&what).replace('\n', "\n  "), paint(BOLD, &text::clean(remedy)))
    })
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Foreign text that may have several lines, indented so that none can pass for one of ours.
pub fn indented(text: &str, columns: usize) -> String {
    text::clean(text).replace('\n', &format!("\n{}", " ".repeat(columns)))
}

/// Rows lined up by display width. The last column may have several lines.
pub fn table<const N: usize>(rows: &[[(Style, String); N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or_default();
    let widths: Vec<_> = (0..N - 1).map(width).collect();
    let indent = widths.iter().map(|width| width + 2).sum();
    let line = |row: &[(Style, String); N]| {
        let used = row.iter().rposition(|(_, text)| !text.is_empty()).unwrap_or_default();
        let cells =
            row[..used].iter().zip(&widths).map(|((style, text), width)| paint(*style, &text::pad(text, width + 2)));
        cells.chain([paint(row[used].0, &indented(&row[used].1, indent))]).collect::<String>()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn header<const N: usize>(titles: [&str; N]) -> [(Style, String); N] {
    titles.map(|title| (DIM, title.into()))
}

pub fn plain(text: impl ToString) -> (Style, String) {
    (Style::new(), text.to_string())
}

/// A spinner on a terminal, and nothing elsewhere.
pub fn spinner(message: impl Into<String>) -> indicatif::ProgressBar {
    let spinner = indicatif::ProgressBar::new_spinner()
        .with_finish(indicatif::ProgressFinish::AndClear)
        .with_message(message.into());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
