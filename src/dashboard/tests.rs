use super::{app::*, draw::draw, keys};
use crate::{model::*, view::*};
use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::{Terminal, backend::TestBackend, buffer::Buffer, style::Color};
use serde_json::{from_value, json};
use std::time::Duration;
use strum::VariantArray;
use unicode_width::UnicodeWidthStr;

fn app(agents: usize) -> App {
    let states = ["working", "idle", "blocked", "stalled", "limited", "stopped"];
    let agent = |at: usize| {
        let name = ["pm", "designer", "fe"].get(at).map_or(format!("qa{at}"), |name| name.to_string());
        json!({
            "name": name, "role": name, "title": if at == 1 { "デザイナー".into() } else { name.to_uppercase() }, "lead": at == 0,
            "state": states[at % 6], "detail": if at == 2 { "approve Bash: npm test" } else { "" }, "ready": true, "pid": 1,
            "board_revision": 3 - at % 2, "queued": 0, "open_tasks": usize::from(at == 0), "restarts": 0,
            "context_percent": 41 * (at % 3), "cost_usd": 0.82 * at as f64,
        })
    };
    let status = Status {
        team: "web".into(),
        running: true,
        goal: Some("サイドバーにダウンロードボタンを追加する".into()),
        board_revision: Revision(3),
        cost_usd: 2.46,
        needs: vec![NeedView {
            kind: String::new(),
            agent: Some("fe".into()),
            ..NeedView::new("approve Bash: npm test", Remedy::Attach, "fe")
        }],
        agents: from_value((0..agents).map(agent).collect()).unwrap(),
        ..Status::default()
    };
    let entries = json!([
        {"id": 1, "tag": "PM", "text": "No inline styles", "revision": 1},
        {"id": 3, "tag": "決定", "text": "バッジは右下", "topic": 1, "revision": 3},
    ]);
    let decision = |text, revised| json!({"kind": "decision", "text": text, "reason": "Room", "revised": revised});
    let remarks =
        json!([{"kind": "opinion", "by": "FE", "text": "Either"}, decision("Top", false), decision("Bottom", true)]);
    let topics = json!([
        {"id": 1, "question": "Where is the badge?", "remarks": remarks, "waiting_for": []},
        {"id": 2, "question": "Which icon?", "remarks": [], "waiting_for": ["fe"]},
    ]);
    let tasks = json!([{"id": 1, "owner": "pm", "text": "Review it", "state": "open", "after": [], "author": "user", "history": [{"kind": "correction", "by": "user", "text": "And the icon"}]}]);
    let log = [
        (0, "state", "pm", "working"),
        (5, "message", "pm", "Two\nlines"),
        (10, "state", "fe", "idle"),
        (20, "state", "fe", "working"),
    ];
    let log = log.into_iter().chain([
        (30, "compaction", "fe", "was compacted"),
        (40, "revision", "pm", "revised"),
        (50, "state", "fe", "blocked"),
    ]);
    let entry = |(second, kind, from, text)| json!({"at": Time::from_second(second).unwrap(), "kind": kind, "from": from, "text": text, "state": (kind == "state").then_some(text)});

    let change = |id, writer: &str, path: &str| Change {
        id: ChangeId(id),
        blame: Blame {
            by: vec!["fe".into()],
            writers: Vec::from_iter((!writer.is_empty()).then(|| writer.into())),
            undoes: Vec::new(),
        },
        files: vec![FileChange { path: path.into(), kind: FileChangeKind::Modified }],
        file_count: 1,
        ..Change::default()
    };
    let failed = CommandResult {
        command: "npm test".into(),
        end: ExitCause::Status(1),
        seconds: 1.0,
        output: "1 failing".into(),
    };
    let check = Check { reasons: vec![CheckReason::Task(TaskId(1))], results: vec![failed], ..Check::default() };
    let mut app = App::new(jiff::tz::TimeZone::UTC, true);
    (app.seen, app.now) = (Some(Revision(1)), Time::from_second(60).unwrap());
    app.handle(Event::Update(Box::new(Update {
        is_first: true,
        status,
        board: Some(BoardUpdate {
            kept: Vec::new(),
            rest: BoardView { revision: Revision(3), entries: from_value(entries).unwrap(), ..BoardView::default() },
        }),
        work: Some((from_value(topics).unwrap(), from_value(tasks).unwrap())),
        review: Some(Review {
            changes: vec![change(1, "fe", "src/a.js"), change(2, "", "src/b.js")],
            checks: vec![check],
            ..Review::default()
        }),
        asks: None,
        log: from_value(log.map(entry).collect()).unwrap(),
    })));
    let look = Look { fg: Colour::Rgb(1, 2, 3), ..Look::default() };
    let frame = Frame {
        size: Size { columns: 78, rows: 12 },
        rows: vec![(11, vec![(look, "❯ 下書き".into())])],
        ..Frame::default()
    };
    app.handle(Event::Frame("pm".into(), frame));
    app
}

fn drawn(app: &mut App, width: u16, height: u16) -> Buffer {
    Terminal::new(TestBackend::new(width, height)).unwrap().draw(|frame| draw(frame, app)).unwrap().buffer.clone()
}

fn text(buffer: &Buffer) -> String {
    let line = |cells: &[ratatui::buffer::Cell]| {
        let mut line = String::new();
        for (at, cell) in cells.iter().enumerate() {
            line += if line.width() > at { "" } else { cell.symbol() };
        }
        line.trim_end().to_owned() + "\n"
    };
    buffer.content.chunks(buffer.area.width.into()).map(line).collect()
}

fn press(app: &mut App, keys: &str) -> Vec<Command> {
    let key = |c| match c {
        '\r' => KeyCode::Enter.into(),
        '\x1c' => KeyEvent::new(KeyCode::Char('4'), KeyModifiers::CONTROL),
        _ => KeyCode::Char(c).into(),
    };
    keys.chars().filter_map(|c| app.handle(Event::Input(Input::Key(key(c))))).collect()
}

#[test]
fn each_view_at_the_smallest_size() {
    let mut app = app(3);
    for view in View::VARIANTS {
        app.show(*view);
        let diff = "diff --git a/src/a.js b/src/a.js\n--- a/src/a.js\n+++ b/src/a.js\n@@ -1 +1 @@\n-old\n+new\n";
        app.wanted_diff().into_iter().for_each(|wanted| drop(app.handle(Event::Diff(wanted, Ok(diff.into())))));
        insta::assert_snapshot!(view.to_string().to_lowercase(), text(&drawn(&mut app, 80, 24)));
    }
    press(&mut app, "?");
    insta::assert_snapshot!("help", text(&drawn(&mut app, 80, 24)));
}

#[test]
fn thirty_agents_at_the_smallest_and_the_largest_size() {
    let mut app = app(30);
    insta::assert_snapshot!("thirty_large", text(&drawn(&mut app, 250, 70)));
    press(&mut app, "G");
    insta::assert_snapshot!("thirty_small", text(&drawn(&mut app, 80, 24)));
}

#[test]
fn no_size_or_key_panics_and_no_colour_means_none() {
    let mut random = fastrand::Rng::with_seed(1);
    for agents in [0, 2, 30] {
        let mut app = app(agents);
        app.colour = false;
        for _ in 0..400 {
            press(
                &mut app,
                &random.choice("12345678jkhlgG?mdnxzr\r\x1c\x1c日".chars().collect::<Vec<_>>()).unwrap().to_string(),
            );
            let buffer = drawn(&mut app, random.u16(..200), random.u16(..40));
            assert!(buffer.content.iter().all(|cell| cell.fg == Color::Reset && cell.bg == Color::Reset));
        }
    }
}

#[test]
fn keys_build_the_same_operations_as_the_commands() {
    let op = |value| [Command::Perform(from_value(value).unwrap())];
    let mut app = app(3);
    assert_eq!(press(&mut app, "jmやあ\r"), op(json!({"op": "send", "to": "designer", "text": "やあ"})));
    assert_eq!(press(&mut app, "b\r"), op(json!({"op": "rebrief", "agent": "designer", "note": ""})));
    assert_eq!(press(&mut app, "rnry"), op(json!({"op": "restart", "agent": "designer"})));
    assert_eq!(press(&mut app, "ｐ"), op(json!({"op": "pause"})));
    assert_eq!(press(&mut app, "aA rule\r"), op(json!({"op": "board_add", "text": "A rule"})));
    assert_eq!(
        press(&mut app, "dArrow\r\rClear\r"),
        op(json!({"op": "topic_decide", "topic": 2, "decision": "Arrow", "reason": "Clear"}))
    );
    assert_eq!(
        press(&mut app, "8zyjzy5zy"),
        [json!({"op": "undo", "run": null}), json!({"op": "undo", "change": 2}), json!({"op": "undo", "task": 1})]
            .map(op)
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
    );
    assert_eq!(press(&mut app, "nq\x1cq"), [Command::Keys("fe".into(), b"q".into()), Command::Quit]);
}

#[test]
fn n_goes_round_every_need_that_it_can_deal_with() {
    let mut app = app(3);
    let message = NeedView { agent: Some("fe".into()), ..NeedView::new("Which colour?", Remedy::Inbox, "") };
    app.status.needs.extend([NeedView::new("the team is paused", Remedy::Resume, ""), message]);
    let typed = || Command::Keys("fe".into(), b"y".into());
    assert_eq!(press(&mut app, "ny\x1cnny"), [typed(), Command::Perform(op::Inbox { all: true }.into()), typed()]);
}

#[test]
fn n_rebriefs_in_the_way_that_the_need_names() {
    let needs = [(AgentNeed::ContextFull, "fresh"), (AgentNeed::Stalled { in_turn: true }, "interrupt")];
    for (need, flag) in needs {
        let mut app = app(3);
        app.status.needs = vec![NeedView::from(&Need::Agent("fe".into(), need))];
        assert_eq!(app.status.needs[0].command, format!("teamctl rebrief --{flag} fe"));
        let wanted = from_value(json!({"op": "rebrief", "agent": "fe", "note": "", flag: true})).unwrap();
        assert_eq!(press(&mut app, "n\r"), [Command::Perform(wanted)]);
    }
}

#[test]
fn control_keys_that_a_plain_terminal_reports_as_digits_reach_the_agent() {
    let sent = |digit| keys::encode(KeyEvent::new(KeyCode::Char(digit), KeyModifiers::CONTROL), &Modes::default());
    assert_eq!(['5', '6', '7'].map(sent), [[0x1d], [0x1e], [0x1f]]);
}

#[test]
fn a_key_that_is_meant_for_one_ask_never_lands_on_the_next() {
    let ask = |id, lines| {
        let body = AskBody { command: Some("ls\n".repeat(lines) + "rm -r ~"), ..AskBody::default() };
        Ask {
            id: AskId(id),
            agent: Some("fe".into()),
            tool: "Bash".into(),
            body,
            rules: vec!["Bash(ls *)".into()],
            ..Ask::default()
        }
    };
    let approval = |id, always| vec![Command::Perform(op::Approve { ask: AskId(id), always }.into())];
    let after = |app: &mut App, milliseconds, keys: &str| {
        drawn(app, 80, 24);
        app.now += Duration::from_millis(milliseconds);
        press(app, keys)
    };
    let mut app = app(3);
    app.asks = vec![ask(1, 1), ask(2, 1), ask(3, 20)];
    assert_eq!(after(&mut app, 100, "y"), []);
    insta::assert_snapshot!("ask", text(&drawn(&mut app, 80, 24)));
    assert_eq!(after(&mut app, 1000, "yy"), approval(1, false));
    app.asks.remove(0);
    // Held down.
    (0..50).for_each(|_| assert_eq!(after(&mut app, 30, "y"), []));
    assert_eq!(after(&mut app, 1000, "Y"), approval(2, true));
    // It has been answered elsewhere, and the screen is yet to be drawn.
    app.asks.remove(0);
    app.now += Duration::from_secs(1);
    assert_eq!(press(&mut app, "y"), []);
    // The first key only shows the end of the command.
    assert_eq!([(); 2].map(|()| after(&mut app, 1000, "y")), [Vec::new(), approval(3, false)]);
}

#[test]
fn a_command_that_there_is_no_room_to_draw_cannot_be_approved() {
    for rows in 1..20 {
        let mut app = app(3);
        app.status.needs = vec![app.status.needs[0].clone(); 3];
        app.status.branch = Some("team/badge".into());
        let body = AskBody { command: Some("rm -r ~".into()), ..AskBody::default() };
        app.asks = vec![Ask { id: AskId(1), body, ..Ask::default() }];
        let screen = text(&drawn(&mut app, 80, rows));
        app.now += Duration::from_secs(1);
        assert_eq!(press(&mut app, "y").len(), usize::from(screen.contains("rm -r ~")), "{screen}");
    }
}

#[test]
fn the_mouse_selects_and_scrolls() {
    let mut app = app(30);
    let mut mouse = |kind, column, row| {
        drawn(&mut app, 80, 24);
        app.handle(Event::Input(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })));
        (app.view, app.selected(app.view))
    };
    assert_eq!(mouse(MouseEventKind::Down(MouseButton::Left), 5, 8), (View::Team, 2));
    assert_eq!(mouse(MouseEventKind::ScrollDown, 5, 8), (View::Team, 3));
    assert_eq!(mouse(MouseEventKind::Down(MouseButton::Left), 20, 3), (View::Board, 0));
}
