//! Broken surroundings and rude clients.

use crate::rig::*;
use std::{
    fs,
    io::{Read, Write},
    os::unix::{fs::PermissionsExt, net::UnixStream},
};
use teamctl::protocol::{Hello, Kind, Packet, Request, VERSION};

/// A connection that has said hello in this version, and then sent this packet.
fn connect(rig: &Rig, version: u32, packet: Packet) -> UnixStream {
    let (mut stream, mut bytes) = (UnixStream::connect(&rig.project.socket).unwrap(), Vec::new());
    Packet::json(Kind::Hello, &Hello { version, ..Hello::default() }).encode(&mut bytes);
    packet.encode(&mut bytes);
    stream.write_all(&bytes).unwrap();
    stream
}

/// Runs a script under bubblewrap, where `teamctl` is on PATH and these mounts are its own.
#[cfg(target_os = "linux")]
fn with_mounts(rig: &Rig, mounts: &[&str], script: &str) -> Run {
    let mut bwrap = rig.command("bwrap");
    bwrap.args(["--dev-bind", "/", "/"]).args(mounts).args([
        "sh",
        "-c",
        &format!("teamctl() {{ {TEAMCTL} \"$@\"; }}; cd \"$PWD\"\n{script}"),
    ]);
    Run::of(bwrap, "")
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_nothing_is_accepted_and_then_the_team_carries_on() {
    let rig = Rig::new(SOLO);
    let state = rig.home.join(".local/state");
    fs::create_dir_all(&state).unwrap();
    let script = "teamctl up -d; cat /dev/zero > ~/.local/state/filler
        teamctl send pm \"refused $(seq 9999)\" && echo accepted; teamctl status | grep -c running
        rm ~/.local/state/filler; teamctl send pm afterwards --wait; teamctl rebrief pm; teamctl send pm last --wait; teamctl down";
    let run = with_mounts(&rig, &["--size", "4000000", "--tmpfs", state.to_str().unwrap()], script);
    assert_eq!(run.ends(0, &["disk is full", "free disk space"]).out, "1\n");
    lacks(&rig.hears("pm", "afterwards").heard, &["refused"]);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_an_operation_that_fails_has_no_effect_and_the_log_catches_up() {
    let rig = Rig::new(PAIR);
    let state = rig.home.join(".local/state");
    fs::create_dir_all(&state).unwrap();
    // The database's last page may have room for a few small commits, so those are used up first.
    let script = "teamctl up -d; teamctl send pm before --wait; teamctl status --json; cp WHITEBOARD.md before.md
        cat /dev/zero > ~/.local/state/filler; while teamctl send user filler --fyi; do :; done
        for op in 'rebrief pm --fresh' 'finish --force' 'board add refused' pause; do teamctl $op && echo accepted; done
        cmp WHITEBOARD.md before.md; teamctl stop fe; rm ~/.local/state/filler
        teamctl send pm afterwards --wait; teamctl status --json; teamctl log fe -n 1; teamctl down";
    let run = with_mounts(&rig, &["--size", "4000000", "--tmpfs", state.to_str().unwrap()], script);
    let out = run.ends(0, &["disk is full", "Stopping fe"]).out;
    let [before, after, log] = out.lines().collect::<Vec<_>>()[..] else { panic!("{out}") };
    let [before, after] = [before, after].map(|json| serde_json::from_str::<Status>(json).unwrap());
    assert!(after.running && !after.paused && after.finishing.is_none(), "{after:?}");
    assert_eq!((after.agents[0].pid, after.board_revision), (before.agents[0].pid, before.board_revision));
    has(log, &["fe: stopped"]);
    let afterwards = rig.hears("pm", "afterwards");
    has(&afterwards.heard, &["before"]);
    lacks(&afterwards.heard, &["refused", "The run is ending", "new conversation"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_project_refuses_writes_and_can_still_be_read() {
    let rig = Rig::new(SOLO);
    rig.ok(&["board", "add", "Before"]);
    let root = rig.project.root.to_str().unwrap();
    let run = with_mounts(&rig, &["--ro-bind", root, root], "teamctl board add After; teamctl up -d; teamctl board");
    assert_eq!(
        run.ends(0, &["cannot write", "WHITEBOARD.md", "DISCUSSIONS.md", "check its permissions"]).out,
        "1  [User]  Before\n"
    );
}

#[test]
fn a_team_whose_project_was_deleted_says_so_and_can_be_stopped() {
    let rig = Rig::started(SOLO);
    let pid = rig.agent("pm").pid.unwrap();
    fs::remove_dir_all(&rig.project.root).unwrap();
    let from_outside = |arguments: &[&str]| {
        let mut command = rig.teamctl(arguments);
        command.current_dir(&rig.home).arg("-C").arg(&rig.project.root);
        Run::of(command, "")
    };
    has(&from_outside(&["status"]).ends(0, &[]).out, &["moved or deleted"]);
    from_outside(&["restart", "pm"]).ends(1, &["moved or deleted"]);
    from_outside(&["down"]).ends(0, &[]);
    assert!(!is_running(pid) && !rig.project.root.exists());
}

#[test]
fn a_damaged_or_newer_database_is_named_and_left_as_it_is() {
    let rig = Rig::new(SOLO);
    rig.ok(&["board", "add", "Kept"]);
    let database = rig.project.database();
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 99).unwrap();
    for (damage, words) in [(false, ["format 99", "upgrade teamctl"]), (true, ["damaged", "move it aside"])] {
        if damage {
            fs::write(&database, "not a database ".repeat(500)).unwrap();
        }
        let before = fs::read(&database).unwrap();
        [&["up", "-d"][..], &["status"], &["log"]].iter().for_each(|command| drop(rig.run(command).ends(1, &words)));
        rig.ok(&["down"]);
        assert_eq!(fs::read(&database).unwrap(), before);
    }
    fs::remove_file(&database).unwrap();
    has(&rig.ok(&["board"]), &["Kept"]);
}

#[test]
fn garbage_and_a_viewer_that_never_reads_hold_nothing_up() {
    // It redraws for ever, then leaves an escape sequence open and goes on printing.
    let noisy = "stty -echo; while [ ! -e stop ]; do od -N 9000 /dev/urandom; done; printf '\\033]0;'; head -c 3000000 /dev/zero | tr '\\0' x; printf '\\r\\nstill here'; exec cat";
    let rig = Rig::new("[roles.pm]").with_script("2.1.358", noisy);
    let _starting = rig.terminal(&["up", "-d"], Size::default()).shows("Wrote");
    let attach = Request::Attach { agent: "pm".into(), size: Some(Size { columns: 999, rows: 400 }) };
    let _stalled = connect(&rig, VERSION, Packet::json(Kind::Request, &attach));
    let _silent = UnixStream::connect(&rig.project.socket).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let garbage: Vec<_> = (0..random.usize(..200)).map(|_| random.u8(..)).collect();
        let _ = UnixStream::connect(&rig.project.socket).unwrap().write_all(&garbage);
        connect(
            &rig,
            VERSION,
            Packet::raw([Kind::Request, Kind::Hook, Kind::Call, Kind::Keys][random.usize(..4)], garbage),
        );
    }
    let viewer = rig.terminal(&["attach", "pm"], Size::default());
    viewer.press("x");
    viewer.shows("0000");
    rig.write("stop", "");
    viewer.shows("still here");
    assert_eq!(rig.agent("pm").restarts, 0);
}

#[test]
fn two_projects_run_side_by_side_one_of_them_at_a_long_odd_path() {
    let odd = Rig::in_folder(&format!("it's {} $(x) \"プロジェクト\"", "長い名前 ".repeat(14)), PAIR);
    assert!(odd.project.root.as_os_str().len() > 200);
    // The same user, with a state folder too deep for a socket.
    let deep = odd.home.join("深い".repeat(20));
    let other = odd.home.join("other");
    teamctl::files::write(&other.join("team.toml"), "[roles.solo]").unwrap();
    let answers = fs::read_to_string(odd.home.join(".claude.json")).unwrap();
    let trusted = format!("\"projects\":{{{other:?}:{{\"hasTrustDialogAccepted\":true}},");
    fs::write(odd.home.join(".claude.json"), answers.replace("\"projects\":{", &trusted)).unwrap();
    let in_other = |arguments: &[&str]| {
        let mut command = odd.teamctl(arguments);
        command.current_dir(&other).env("XDG_STATE_HOME", &deep);
        Run::of(command, "").ends(0, &[])
    };
    odd.up();
    in_other(&["up", "-d", "The other goal"]);
    odd.hears("solo", "The other goal");
    in_other(&["down"]);
    let [_, refused] = odd.act("fe", ["src/a.ts", "team.toml"].map(|path| Step::write(&odd.path(path), "x")));
    has(&refused.new, &["no agent may change it"]);
    assert_eq!((odd.read("src/a.ts"), odd.until_agent("fe", |fe| fe.cost_usd > 0.0).restarts), ("x".into(), 0));
}

#[test]
fn the_binary_can_be_replaced_while_the_team_runs() {
    let rig = Rig::new(SOLO);
    let installed = rig.home.join("bin dir/teamctl");
    let install = || {
        let mut copy = rig.command("sh");
        copy.args(["-c", "mkdir -p \"${1%/*}\"; cp \"$0\" \"$1.new\" && mv \"$1.new\" \"$1\"", TEAMCTL])
            .arg(&installed);
        Run::of(copy, "").ends(0, &[]);
    };
    install();
    let mut up = rig.command(&installed);
    up.args(["up", "-d"]);
    Run::of(up, "").ends(0, &[]);
    install();
    rig.ok(&["restart", "pm"]);
    has(&rig.act("pm", [Step::team("board_add", json!({"text": "x"}))])[0].new, &["Entry 1 is on the board"]);

    // A client of another version is told which one it has met, and can still stop the team.
    let mut newer = connect(&rig, VERSION + 1, Packet::raw(Kind::Request, "a request of the future"));
    assert_eq!([(); 2].map(|()| Packet::read(&mut newer).unwrap().kind), [Kind::Welcome, Kind::Refused]);
    connect(&rig, VERSION + 1, Packet::raw(Kind::Down, "")).read_to_end(&mut Vec::new()).unwrap();
    assert!(!rig.status().running);
}

#[test]
fn what_is_past_a_limit_is_refused_with_the_limit() {
    let rig = Rig::new(SOLO);
    let long = "x".repeat(16_001);
    for command in [&["board", "add"][..], &["topic", "open"], &["task", "assign", "pm"], &["up", "--dry-run"]] {
        rig.run(&[command, &[&long]].concat()).ends(1, &["16001 bytes, and the limit is 16000"]);
    }
    fs::File::create(rig.path("WHITEBOARD.md")).unwrap().set_len(1 << 30).unwrap();
    rig.run(&["board", "add", "x"]).ends(1, &["WHITEBOARD.md", "the limit is 16777216"]);
    rig.write("roles/r0.md", &"x".repeat((1 << 20) + 1));
    rig.write("team.toml", &(0..65).map(|n| format!("[roles.r{n}]\n")).collect::<String>());
    rig.run(&["check"]).ends(1, &["65 roles, and the limit is 64", "roles/r0.md has", "the limit is 1048576"]);
    rig.write("team.toml", &(0..50_000).map(|n| format!("key{n} = 1\n")).collect::<String>());
    assert_eq!(rig.run(&["check"]).ends(1, &["unknown key `key0`"]).err.matches("error: ").count(), 100);
}

#[test]
fn the_state_is_private_and_holds_no_secret() {
    let rig = Rig::new("[roles.pm]\nenv = { MINE = \"hunter2-value\" }");
    let mut up = rig.teamctl(&["up", "-d", "--trust"]);
    up.env("RUST_LOG", "trace");
    Run::of(up, "").ends(0, &[]);
    rig.busy("pm", Step::bash("curl -H 'Token: in-a-command' localhost")).open();
    rig.until_state("pm", AgentState::Blocked);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&rig.project.state), mode(&rig.project.socket)), (0o700, 0o600));
    let files = ignore::WalkBuilder::new(&rig.project.state).standard_filters(false).build().flatten();
    // The checkpoints are copies of the project's files, and so have whatever team.toml has.
    let files = files.filter(|file| !file.file_name().to_string_lossy().starts_with("checkpoints.db"));
    let stored: String =
        files.filter_map(|file| Some(String::from_utf8_lossy(&fs::read(file.path()).ok()?).into_owned())).collect();
    has(&stored, &["poke-"]);
    for secret in ["hunter2-value", "sk-ant-", "in-a-command", &format!("{}-", rig.project.id)] {
        assert!(!stored.contains(secret), "{secret} is stored");
    }

    rig.ok(&["down"]);
    fs::set_permissions(&rig.project.state, fs::Permissions::from_mode(0o755)).unwrap();
    rig.run(&["status"]).ends(1, &["is not private to you"]);
}

#[test]
fn a_frozen_supervisors_late_answer_is_not_taken_for_the_next_and_its_news_is_not_lost() {
    use rustix::process::Signal;
    let rig = Rig::started(SOLO);
    let (first, second) = (rig.busy("pm", rig.glance()), Gate::default());
    rig.model.script("pm", [Step::team("board_add", json!({"text": "After the thaw"})).behind(&second)]);
    rig.ok(&["board", "add", "Before the freeze"]);
    let supervisor = rig.status().supervisor_pid.unwrap();
    signal(supervisor, Signal::STOP);
    first.open();
    let unhelped = rig.model.wait(PATIENCE, |request| request.index == 1);
    signal(supervisor, Signal::CONT);
    lacks(&unhelped.unwrap().new, &["Before the freeze"]);
    second.open();
    rig.hears("pm", "Entry 2 is on the board");
    rig.until_idle("pm");
    has(&rig.poke("pm").heard, &["Before the freeze"]);
}
