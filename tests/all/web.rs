//! The web view's main jobs, in headless Chromium.

use crate::{
    rig::{Browser, PAIR, Rig, Site, Step, has, json, lacks},
    worktrees::{ONE, project},
};
use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

const HOSTILE: &str = "<img src=x onerror=\"window.hit=1\"><script>window.hit=1</script> [a](javascript:window.hit=1)";

/// Nothing foreign has become an element, and nothing has gone wrong in a script.
#[track_caller]
fn is_unharmed(browser: &Browser) {
    let foreign = "document.querySelectorAll('main img, main script, dialog img, [href^=javascript]').length";
    assert_eq!(browser.run(&format!("[window.hit ?? 0, {foreign}]")), json!([0, 0]));
    assert_eq!(browser.complaints(), Vec::<serde_json::Value>::new());
}

#[test]
fn on_a_phone_asks_are_approved_denied_and_answered_and_an_agent_is_watched() {
    let rig = Rig::started(PAIR);
    let site = rig.site();
    let browser = site.browser();
    browser.resize(375, 700);
    assert_eq!(browser.run("location.href + document.cookie"), site.url("/"));
    browser.shows("Nothing needs you");
    browser.send("Browser.setPermission", json!({"permission": {"name": "notifications"}, "setting": "granted"}));
    browser.run(
        "document.hasFocus = () => false;
        window.Notification = class extends Notification {
            constructor(...given) { super(...given); (window.notified ??= []).push(this.body) }
        }; 0",
    );

    let command = format!("touch ~/first\n  echo '{HOSTILE}' # \u{202e}");
    rig.busy("fe", Step::bash(&command).and(Step::bash("touch ~/second")).and(Step::bash("npm config get one"))).open();
    has(&browser.shows("FE asks to use Bash"), &[&command.replace('\u{202e}', r"\u{202e}")]);
    assert_eq!(
        browser.run("[document.title, document.documentElement.scrollWidth <= 375]"),
        json!(["(1) web · teamctl", true])
    );
    has(browser.run("notified.join()").as_str().unwrap(), &["approve Bash"]);
    // The next takes its place, and must not take a second tap.
    let at_first = browser.watch_for("document.querySelector('#ask-2 button')?.disabled.toString()");
    browser.click("#ask-1 button", "Approve");
    assert_eq!(at_first(), "true");
    browser.fill("#ask-2 input", "Use the mock");
    browser.click("#ask-2 button", "Deny");
    browser.click("#ask-3 button", "Always");
    has(&rig.hears("fe", "The user has denied this").new, &["Use the mock", "undefined"]);
    assert!(rig.home.join("first").exists() && !rig.home.join("second").exists());
    has(&rig.read("team.toml"), &["Bash(npm config"]);

    let options = json!([{"label": "Red", "description": "Warm"}, {"label": "Green", "description": HOSTILE}]);
    let question = |text: &str, several: bool| json!({"question": text, "header": "A", "options": options, "multiSelect": several});
    let ask = |questions| Step::tool("AskUserQuestion", json!({"questions": questions}));
    rig.until_idle("fe");
    rig.model.script(
        "fe",
        [ask(json!([question("One?", false)])), ask(json!([question("Two?", true), question("Three?", false)]))],
    );
    rig.poke("fe");
    browser.click("#ask-4 button", "Green");
    has(&rig.hears("fe", "\"One?\"").new, &["\"One?\"=\"Green\""]);
    browser.click("#ask-5 label", "Red");
    browser.click("#ask-5 label", "Green");
    browser.click("#ask-5 label:has([type=radio])", "Red");
    browser.fill("#ask-5 [name=own-1]", "Dotted");
    browser.click("#ask-5 button", "Answer");
    has(&rig.hears("fe", "Dotted").new, &["\"Two?\"=\"Red, Green\"", "\"Three?\"=\"Dotted\""]);
    browser.click("button", "Pause");
    browser.click(".need button", "Resume");
    browser.shows("Nothing needs you");
    is_unharmed(&browser);

    browser.open(&site.url("/agents/fe"));
    rig.model.script("fe", [Step::say("Seen on the screen").when("From the phone")]);
    browser.fill("textarea", "From the phone");
    browser.click("button", "Send");
    browser.until("document.querySelector('#screen').textContent.includes('Seen on the screen')");
    assert_eq!(browser.run("!!document.querySelector('#screen span[style*=rgb]')"), true);
    assert!(browser.run("document.querySelector('[name=note]').offsetWidth").as_u64() > Some(150));
    browser.fill("[name=note]", "Mind the gap");
    browser.click("button", "Re-brief");
    rig.hears("fe", "Mind the gap");
    rig.until_idle("fe");
    let _never_opened = rig.busy("fe", Step::say("Lost in thought"));
    browser.until("document.querySelector('[name=note]').value === ''");
    browser.fill("[name=note]", "Stop that");
    browser.click("button", "Interrupt");
    rig.hears("fe", "Stop that");
    let before = rig.agent("fe").pid;
    browser.click("#steer button", "Restart");
    browser.click("dialog button", "Restart");
    rig.until_agent("fe", |fe| fe.ready && fe.pid != before);
    is_unharmed(&browser);
}

#[test]
fn a_comment_on_a_line_is_a_correction_and_an_undo_asks_first() {
    let rig = Rig::new(&format!("[team]\nverify = ['! grep -n blue src/a.js']\n{PAIR}"));
    let old = "const size = 1;\nconst colour = 'red';\n";
    rig.write("src/a.js", old);
    rig.ok(&["up", "-d", "--trust"]);
    rig.ok(&["task", "assign", "fe", HOSTILE]);
    rig.hears("fe", "Task 1 is yours");
    rig.until_idle("fe");
    let large: String = (1..=3000).map(|n| format!("line number {n}\n")).collect();
    let read = Step::tool("Read", json!({"file_path": rig.path("src/a.js")}));
    let edit = Step::write(&rig.path("src/a.js"), &format!("{}// {HOSTILE}\n", old.replace("red", "blue")));
    rig.act("fe", [read, edit.and(Step::write(&rig.path("src/large <b>.txt"), &large))]);
    rig.ok(&["task", "done", "1", "Painted"]);
    let site = rig.site();
    let browser = site.browser();
    browser.open(&site.url("/tasks/1"));
    let page = browser.shows("Checks fail");
    has(&page, &["2:const colour = 'blue';", "src/large <b>.txt", "<script>window.hit=1</script>"]);
    lacks(&page, &["line number 1"]);
    assert_eq!(
        browser.run("[...document.querySelectorAll('mark')].map((mark) => mark.textContent)"),
        json!(["red", "blue"])
    );

    // The file changes while its unfolded lines are on their way.
    browser.hold_answers();
    browser.click("summary", "src/large");
    browser.until("document.querySelector('[data-folded][aria-busy]')");
    let large = large + "line number 3001\n";
    rig.ok(&["task", "reopen", "1", "A longer list"]);
    rig.hears("fe", "A longer list");
    rig.act("fe", [Step::write(&rig.path("src/large <b>.txt"), &large)]);
    browser.shows("+3001");
    browser.release_answers();
    browser.until("document.querySelector('#files').textContent.includes('line number 3001')");

    // By keyboard, and with the file changing under the comment.
    browser.run("document.querySelector('button.n').focus()");
    ["ArrowDown", "ArrowDown", "Enter"].into_iter().for_each(|key| browser.press(key));
    browser.write("Make it ");
    rig.ok(&["task", "reopen", "1", "And a footer"]);
    rig.hears("fe", "And a footer");
    rig.until_idle("fe");
    rig.act("fe", [Step::write(&rig.path("src/a.js"), &(rig.read("src/a.js") + "// the end\n"))]);
    browser.shows("// the end");
    browser.write("green");
    browser.hold_answers();
    ["Tab", "Enter"].into_iter().for_each(|key| browser.press(key));
    has(&rig.hears("fe", "Make it green").new, &["correction", "src/a.js, line 2:", "const colour = 'blue';"]);

    // The same in a file that had to be unfolded, begun before the first is answered, and through a reload.
    browser.run("[...document.querySelectorAll('.file:last-of-type button.n')][1499].click()");
    browser.release_answers();
    browser.until("document.querySelectorAll('.comment').length === 1");
    browser.write("Half ");
    rig.until_idle("fe");
    rig.act("fe", [Step::write(&rig.path("src/large <b>.txt"), &(large + "one more\n"))]);
    browser.until("document.querySelector('#files').textContent.includes('one more')");
    browser.write("way");
    browser.open(&site.url("/tasks/1"));
    let comment = "document.querySelector('.line + .comment')";
    let kept = browser
        .until(&format!("{comment} && [{comment}.previousSibling.lastChild.textContent, {comment}.reason.value]"));
    assert_eq!(kept, json!(["line number 1500", "Half way"]));

    browser.click("#undo button", "Undo");
    browser.shows("Would restore src/a.js");
    browser.press("Escape");
    browser.click("#undo:not([aria-busy]) button", "Undo");
    browser.until("document.querySelector('dialog[open]')");
    rig.act("fe", [Step::write(&rig.path("src/late.js"), "Not in what was shown")]);
    browser.click("dialog button", "Undo");
    browser.until("document.querySelector('dialog[open]')?.textContent.includes('src/late.js')");
    assert_ne!(rig.read("src/a.js"), old);
    browser.click("dialog button", "Undo");
    browser.shows("Restored src/a.js");
    assert!(rig.read("src/a.js") == old && !rig.path("src/large <b>.txt").exists());
    is_unharmed(&browser);
    for path in ["/changes", "/changes/1", "/log", "/tasks"] {
        browser.open(&site.url(path));
        is_unharmed(&browser);
    }
}

/// Passes connections on, as a tunnel does. While it is `None`, it drops them.
type Tunnel = Arc<Mutex<Option<Vec<TcpStream>>>>;

fn tunnel_to(host: String) -> (Tunnel, String) {
    let (listener, tunnel) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Some(Vec::new()))));
    let (entrance, shared) = (listener.local_addr().unwrap().to_string(), tunnel.clone());
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let mut open = shared.lock().unwrap();
            let Some((open, far)) = open.as_mut().zip(TcpStream::connect(&host).ok()) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().unwrap());
                thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            open.push(near);
        }
    });
    (tunnel, entrance)
}

#[test]
fn a_page_outlasts_its_connection_the_team_and_its_server_with_what_was_typed() {
    let rig = Rig::new(PAIR);
    let site = rig.site();
    let (tunnel, entrance) = tunnel_to(site.host.clone());
    let browser = Browser::start();
    browser.open(&format!("http://{entrance}/board?token={}", site.token()));
    browser.shows("The board is empty");
    browser.fill("#add input", "Half a ");
    rig.ok(&["board", "add", "While it is **down**"]);
    browser.shows("While it is down");
    rig.write(
        "WHITEBOARD.md",
        &(rig.read("WHITEBOARD.md") + "\n## Ports\n| Part | Port |\n|---|---|\n| api | 8080 |\n"),
    );
    browser.until("document.querySelector('td:last-child')?.textContent === '8080'");
    rig.up();
    browser.shows("Running");
    let good = rig.read("WHITEBOARD.md");
    rig.write("WHITEBOARD.md", &good.replace("## Board", "## Borad"));
    browser.shows("last good copy");
    rig.write("WHITEBOARD.md", &good);
    browser.until("!document.body.innerText.includes('last good copy')");

    tunnel.lock().unwrap().take().unwrap().iter().for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    browser.shows("Not connected");
    browser.write("thought");
    browser.press("Enter");
    browser.shows("No answer came");
    rig.poke("fe");
    rig.until_idle("fe");
    rig.ok(&["board", "add", "While it was cut off"]);
    *tunnel.lock().unwrap() = Some(Vec::new());
    lacks(&browser.shows("While it was cut off"), &["Not connected"]);
    browser.until("/Not yet seen by (PM, )?FE/.test(document.body.innerText)");
    rig.ok(&["down"]);
    browser.shows("Down");

    let host = site.host.clone();
    drop(site);
    let site = Site::of(rig.teamctl(&["web", "--no-open", "--listen", &host]));
    browser.shows("no longer let in");
    browser.open(&format!("http://{entrance}/board?token={}", site.token()));
    browser.click("button", "Add");
    browser.until("document.querySelector('#entries').innerText.includes('Half a thought')");
    browser.until("document.querySelector('#add input').value === ''");
    browser.click("#entry-1 button", "Retire");
    browser.click("dialog button", "Retire");
    browser.until("!document.querySelector('#entry-1')");
    lacks(&rig.read("WHITEBOARD.md"), &["While it is"]);
    is_unharmed(&browser);
}

#[test]
fn a_japanese_team_has_its_topics_decided_its_run_read_and_a_lesson_applied() {
    let rig = Rig::new(&format!("[team]\nlanguage = 'ja'\n{}", crate::rig::SOLO));
    let retro = Step::team("retro", json!({"worked": "順調", "problems": HOSTILE, "next": "なし"}));
    let lesson = Step::team("lesson", json!({"text": "先に測る", "scope": "team"}));
    let done = Step::team("goal_done", json!({"summary": "完成"})).when("下にする");
    let another = Step::team("lesson", json!({"text": "後で測る", "scope": "team"}));
    rig.model.script("pm", [done, retro.when("`retro`"), lesson.and(another).when("順調")]);
    rig.ok(&["up", "-d", "バッジ"]);
    rig.ok(&["topic", "open", "どこに置く？"]);
    let site = rig.site();
    let browser = site.browser();
    browser.open(&site.url("/topics"));
    browser.fill("#say-1 input", "上がよい");
    browser.press("Enter");
    browser.until("document.querySelector('.note')");
    let decide = |decision: &str| {
        browser.fill("#decide-1:not([aria-busy]) [name=decision]", decision);
        browser.fill("#decide-1 [name=reason]", "理由");
        browser.press("Enter");
    };
    decide("上にする");
    browser.shows("決定済み");
    decide("上にする");
    let refusal = browser.until("document.querySelector('#toast.failed')?.textContent");
    assert!(!refusal.as_str().unwrap().contains("already"), "{refusal}");
    browser.run("document.querySelector('#decide-1').reset()");
    decide("下にする");
    has(&browser.shows("以前の決定"), &["上がよい", "修正済み"]);
    browser.open(&site.url("/board"));
    assert_eq!(
        browser.run("[...document.querySelectorAll('.entry a')].map((a) => a.pathname + a.hash)"),
        json!(["/topics/1", "/topics/1#in-force-1"])
    );
    browser.open(&site.url("/log"));
    has(&browser.text(), &["トピック 1 の決定を修正: 下にする"]);
    browser.fill("[name=q]", "上がよい");
    browser.until(
        "document.querySelectorAll('#feed li').length === 1 && document.querySelector('#timeline rect')?.tagName",
    );

    browser.open(&site.url("/"));
    browser.click(".need button", "読む");
    browser.click("dialog:has(.note) button", "閉じる");
    browser.click("#finish button", "終了する");
    browser.click("dialog button", "終了する");
    browser.shows("前回の実行を見る");
    browser.open(&site.url("/runs"));
    let next_at_first = browser
        .watch_for("!document.querySelector('#lesson-1') && document.querySelector('#apply-2').disabled.toString()");
    browser.click("#lesson-1 button", "適用");
    assert_eq!(next_at_first(), "true");
    has(&rig.read("team.toml"), &["先に測る"]);
    browser.open(&site.url("/runs/1"));
    has(&browser.text(), &["順調", "達成"]);
    lacks(&browser.text(), &["gantt", "<details>"]);
    assert_eq!(browser.run("document.documentElement.lang"), "ja");
    is_unharmed(&browser);
}

#[test]
fn a_task_that_lands_twice_has_one_diff_and_typing_outlasts_a_list_that_is_reordered() {
    let rig = project(ONE);
    rig.up_trusting();
    rig.give("dev", "dev", "Paint");
    rig.work("dev", 1, "echo red > src/x");
    rig.hears("pm", "Task 1 is done");
    rig.give("dev", "dev", "Between");
    rig.work("dev", 2, "echo other > src/y");
    rig.hears("pm", "Task 2 is done");
    let site = rig.site();
    let browser = site.browser();
    browser.open(&site.url("/tasks/1"));
    browser.fill("#correct-1 input", "Green");
    browser.press("Enter");
    browser.write("And more");
    rig.hears("dev", "Green");
    rig.work("dev", 1, "echo green > src/x");
    let lines = "[...document.querySelectorAll('.line:not(.hunk) code')].map((line) => line.textContent).join()";
    browser.until(&format!("{lines} === 'green'"));
    assert_eq!(browser.run("document.querySelector('#correct-1 input').value"), "And more");
    assert_eq!(rig.ok(&["diff", "--task", "1", "--stat"]), "+1  -0  src/x (added)\n1 file, +1 -0\n");

    ["One?", "Two?"].into_iter().for_each(|question| drop(rig.ok(&["topic", "open", question])));
    browser.open(&site.url("/topics"));
    browser.fill("#say-1 input", "half ");
    rig.ok(&["topic", "decide", "2", "So", "--reason", "Why not"]);
    browser.shows("Why not");
    browser.write("and half");
    assert_eq!(browser.run("document.querySelector('#say-1 input').value"), "half and half");
    is_unharmed(&browser);
}

#[test]
fn each_answer_is_taken_for_its_own_question_however_late_it_comes() {
    let rig = Rig::new(PAIR);
    for entry in ["One", "Two", "Three", "Four"] {
        rig.ok(&["board", "add", entry]);
    }
    let site = rig.site();
    let browser = site.browser();
    browser.open(&site.url("/board"));
    let retire = |entry| format!("document.querySelector('#entry-{entry} button').click();");
    let say = |answer| format!("[...document.querySelectorAll('dialog[open] [value={answer:?}]')].at(-1).click();");
    let entries_are = |wanted: &str| {
        browser
            .until(&format!("[...document.querySelectorAll('.entry')].map((entry) => entry.id).join() === '{wanted}'"))
    };

    // A browser tells of a dialog's closing a moment later, when the next may be open already.
    browser.run(&[retire(1), say(""), retire(2)].concat());
    browser.until("!document.querySelector('#entry-1 [aria-busy]')");
    browser.click("dialog button", "Retire");
    entries_are("entry-4,entry-3,entry-1");

    // A question can open over another, as an undo's does when its dry run is slow.
    browser.run(&[retire(3), retire(4), say("yes")].concat());
    entries_are("entry-3,entry-1");
    browser.press("Escape");
    browser.until("!document.querySelector('dialog[open], [aria-busy]')");
    has(&rig.read("WHITEBOARD.md"), &["One", "Three"]);

    // The page is left before it hears that its text has arrived.
    browser.hold_answers();
    browser.fill("#add input", "Five");
    browser.press("Enter");
    entries_are("entry-5,entry-3,entry-1");
    browser.open(&site.url("/board"));
    browser.shows("No answer came");

    // A question about one run is not answered in the next.
    browser.run(&retire(1));
    rig.ok(&["finish"]);
    browser.until("!document.querySelector('dialog, .entry')");

    browser.open(&site.url("/tasks"));
    rig.up();
    browser.run("document.querySelector('#assign select').value = 'fe'");
    browser.fill("#assign input", "The first of several");
    browser.press("Enter");
    browser.until("document.querySelector('#assign input').value === ''");
    assert_eq!(browser.run("document.querySelector('#assign select').value"), "fe");
    is_unharmed(&browser);
}
