//! What differs on macOS: no subreaper, hidden environments, other spellings of a name, and folders behind links.
//!
//! On Linux, `TEAMCTL_TEST_PORTABLE` takes the subreaper away, and `env -i` stands in for a hidden environment.

use crate::{
    rig::{PAIR, Rig, Run, SOLO, Step, has, is_running, signal},
    worktrees::{ONE, project},
};
use teamctl::terminal::processes::PORTABLE_VARIABLE;

/// It leaves an orphan that shows no mark, and ignores a hang-up.
const LEAVE: &str = "env -i /usr/bin/nohup /bin/sleep 600 >/dev/null 2>&1 & echo $! >> ~/pids";

#[test]
fn with_no_subreaper_and_no_mark_what_a_shell_or_a_check_leaves_is_still_ended() {
    let rig = Rig::new(&format!("[team]\nverify = ['{LEAVE}']\n{SOLO}"));
    let script = rig.executable("leave", LEAVE).display().to_string();
    rig.write("team.toml", &format!("{}allow = ['Bash({script})']", rig.read("team.toml")));
    let up = || {
        let mut up = rig.teamctl(&["up", "-d", "--trust"]);
        up.env(PORTABLE_VARIABLE, "1");
        Run::of(up, "").ends(0, &[]);
    };
    let last_left = || rig.sh("tail -n 1 ~/pids").trim().parse().unwrap();
    let mut bystander = rig.command("sleep").arg("600").spawn().unwrap();
    up();
    rig.until(|status| status.check.is_some());
    assert!(!is_running(last_left()));
    let endings: [&dyn Fn(); 3] = [
        &|| drop(rig.ok(&["restart", "pm"])),
        &|| {
            rig.kill_supervisor();
            up();
        },
        &|| drop(rig.ok(&["down"])),
    ];
    for end in endings {
        rig.act("pm", [Step::bash(&script)]);
        let left = last_left();
        assert!(is_running(left));
        end();
        assert!(!is_running(left));
    }
    // A command that is still running when its agent is killed.
    up();
    rig.sh("mkfifo ~/begun");
    rig.executable("leave", &format!("{LEAVE}; echo > ~/begun; exec env -i /bin/sleep 600"));
    rig.busy("pm", Step::bash(&script)).open();
    rig.sh("cat ~/begun");
    let (left, before) = (last_left(), rig.agent("pm").pid);
    signal(before.unwrap(), rustix::process::Signal::KILL);
    rig.until_agent("pm", |pm| pm.ready && pm.pid != before);
    assert!(!is_running(left));
    assert_eq!(bystander.try_wait().unwrap(), None);
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

/// It holds whether or not the file system tells the spellings apart.
#[test]
fn another_spelling_of_a_name_gets_round_no_scope_and_loses_no_file() {
    let (composed, decomposed) = ("ガイド", "カ\u{3099}イト\u{3099}");
    let rig =
        Rig::new(&format!("[roles.pm]\n[roles.fe]\nallow = ['Bash']\nwrites = ['**', '!tests/', '!{composed}/']"));
    rig.write(".gitignore", "ビルド/\n");
    for name in ["tests/a", &format!("{decomposed}/a"), "Readme", "ヒ\u{3099}ルト\u{3099}/a"] {
        rig.write(name, "mine\n");
    }
    rig.ok(&["up", "-d", "--trust"]);
    let writes = [composed, decomposed, "TESTS"].map(|folder| Step::write(&rig.path(&format!("{folder}/new")), "x"));
    let [first, second, _] = rig.act("fe", writes);
    [first, second].iter().for_each(|request| has(&request.new, &["outside what your role may edit"]));
    assert!(!rig.path("tests/new").exists());
    rig.act("fe", [Step::bash("mv Readme README; echo b | tee -a ヒ\u{3099}ルト\u{3099}/a")]);
    // Only on macOS does git take the two for one name.
    assert_eq!(rig.ok(&["diff"]).contains("\n+b\n"), cfg!(not(target_os = "macos")));
    rig.ok(&["undo", "--run"]);
    assert_eq!(rig.sh("ls | grep -i readme; cat Readme"), "Readme\nmine\n");
}

#[test]
fn the_project_its_state_and_its_trees_may_be_behind_a_link() {
    for mut rig in [Rig::new(PAIR), project(&ONE.replace("dev", "fe"))] {
        rig.sh("ln -s \"$(dirname \"$HOME\")\" ~/link");
        let link = rig.home.join("link");
        rig.0.home = link.join("home");
        rig.0.project = teamctl::project::Project::at(&rig.project.root, &rig.home.join(".local/state"));
        rig.ok(&["-C", link.join("web").to_str().unwrap(), "up", "-d", "--trust"]);
        rig.give("fe", "fe", "Add x");
        let folder = link.join(rig.tree("fe").strip_prefix(link.canonicalize().unwrap()).unwrap());
        let places = [folder.join("outside"), rig.project.state.join("trusted"), folder.join("src/x")];
        let [outside, state, _] = rig.act("fe", places.map(|path| Step::write(&path, "x\n")));
        has(&outside.new, &["outside what your role may edit"]);
        has(&state.new, &["denied"]);
        rig.ok(&["task", "done", "1"]);
        has(&rig.hears("pm", "Task 1 is done").new, &["changed src/x."]);
        has(&rig.ok(&["diff"]), &["+++ b/src/x"]);
    }
}
