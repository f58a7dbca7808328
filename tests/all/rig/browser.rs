//! Headless Chromium with one tab, driven over its DevTools pipe.

use super::{PATIENCE, lag};
use serde_json::{Value, json};
use std::{
    cell::{Cell, RefCell},
    io::{BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    panic::Location,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
};

const PROGRAMS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --no-proxy-server --use-mock-keychain";

pub struct Browser {
    process: RefCell<Child>,
    messages: mpsc::Receiver<Value>,
    /// The events that have come while an answer was awaited.
    events: RefCell<Vec<Value>>,
    last_id: Cell<u64>,
    tab: Option<Value>,
    _profile: tempfile::TempDir,
}

fn program() -> PathBuf {
    let found = || PROGRAMS.iter().find_map(|name| which::which(name).ok());
    std::env::var_os("TEAMCTL_CHROMIUM").map(PathBuf::from).or_else(found).expect("no Chromium: run tests/run")
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1"]).arg(program());
        command.args(FLAGS.split_whitespace()).arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium refuses to use its sandbox as root.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox")).env("HOME", profile.path());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let output = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            output.flat_map(|bytes| serde_json::from_slice(&bytes)).try_for_each(|json| sender.send(json))
        });
        let mut browser = Self {
            process: process.into(),
            messages,
            events: Vec::new().into(),
            last_id: 0.into(),
            tab: None,
            _profile: profile,
        };
        let target = browser.send("Target.createTarget", json!({"url": "about:blank"}))["targetId"].clone();
        browser.tab = Some(
            browser.send("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].clone(),
        );
        for domain in ["Page", "Runtime", "Log"] {
            browser.send(&format!("{domain}.enable"), json!({}));
        }
        browser.send("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        browser.resize(1200, 800);
        browser
    }

    #[track_caller]
    pub fn send(&self, method: &str, params: Value) -> Value {
        lag::before_step();
        self.last_id.update(|id| id + 1);
        let mut message = json!({"id": self.last_id.get(), "method": method, "params": params});
        self.tab.iter().for_each(|tab| message["sessionId"] = tab.clone());
        write!(self.process.borrow_mut().stdin.as_mut().unwrap(), "{message}\0").unwrap();
        let answer = self.receive(|answer| answer["id"] == message["id"]);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].clone()
    }

    #[track_caller]
    fn receive(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut events = self.events.borrow_mut();
        loop {
            if let Some(at) = events.iter().position(&is_wanted) {
                return events.remove(at);
            }
            events.push(self.messages.recv_timeout(PATIENCE * 2).expect("Chromium does not answer"));
        }
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send("Emulation.setDeviceMetricsOverride", size);
    }

    /// Returns once the page has loaded.
    #[track_caller]
    pub fn open(&self, url: &str) {
        let loader = self.send("Page.navigate", json!({"url": url}))["loaderId"].clone();
        self.receive(|event| event["params"]["name"] == "load" && event["params"]["loaderId"] == loader);
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        let answer =
            self.send("Runtime.evaluate", json!({"expression": script, "awaitPromise": true, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{script}\n{}", answer["result"]);
        answer["result"]["value"].clone()
    }

    /// The expression's value, once a change to the page has made it true.
    #[track_caller]
    pub fn until(&self, expression: &str) -> Value {
        self.watch_for(expression)()
    }

    /// Begins to wait, for something that may soon be over. What it returns gives the value.
    #[track_caller]
    pub fn watch_for<'a>(&'a self, expression: &'a str) -> impl FnOnce() -> Value + 'a {
        let (patience, promise) = (PATIENCE.as_millis(), format!("watch{}", self.last_id.get()));
        self.run(&format!(
            "window.{promise} = new Promise((done) => {{
                const look = () => {{ const value = {expression}; if (value) {{ observer.disconnect(); done(value) }} }};
                const observer = new MutationObserver(look);
                observer.observe(document, {{ subtree: true, childList: true, attributes: true, characterData: true }});
                setTimeout(done, {patience});
                look();
            }}); 0"
        ));
        let caller = Location::caller();
        move || {
            let value = self.run(&promise);
            assert!(!value.is_null(), "{caller}: it never came to {expression}\n{}", self.text());
            value
        }
    }

    pub fn text(&self) -> String {
        self.run("document.body.innerText").as_str().unwrap().into()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.until(&format!("document.body.innerText.includes({})", json!(text)));
        self.text()
    }

    /// Clicks the first enabled element of this selector whose text begins so. Nothing may cover it. It is found and
    /// clicked in one step, since the page may move between two.
    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) {
        let [selector, text] = [selector, text].map(|text| json!(text));
        self.until(&format!(
            "[...document.querySelectorAll({selector})].some((found) => {{
                if (found.disabled || !found.checkVisibility() || !found.textContent.trim().startsWith({text})) return false;
                found.scrollIntoView({{ block: 'center' }});
                const {{ x, y, width, height }} = found.getBoundingClientRect();
                if (!found.contains(document.elementFromPoint(x + width / 2, y + height / 2))) return false;
                found.focus();
                found.click();
                return true;
            }})"
        ));
    }

    /// The server gets the page's requests, and the page gets no answer until `release_answers`.
    pub fn hold_answers(&self) {
        self.run(
            "{ const real = fetch, held = Promise.withResolvers();
            window.release = () => { window.fetch = real; held.resolve() };
            window.fetch = (...request) => real(...request).finally(() => held.promise); 0 }",
        );
    }

    pub fn release_answers(&self) {
        self.run("release()");
    }

    /// Into whatever has the focus.
    pub fn write(&self, text: &str) {
        self.send("Input.insertText", json!({"text": text}));
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.click(selector, "");
        self.write(text);
    }

    pub fn press(&self, key: &str) {
        let codes = [("Enter", 13), ("Tab", 9), ("ArrowDown", 40), ("Escape", 27)];
        let code = codes.into_iter().find(|(name, _)| *name == key).unwrap().1;
        for kind in ["keyDown", "keyUp"] {
            let text = if key == "Enter" { "\r" } else { "" };
            self.send(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// What scripts have thrown, and what the content security policy has blocked.
    pub fn complaints(&self) -> Vec<Value> {
        self.run("0");
        let is_complaint = |event: &&Value| {
            event["method"] == "Runtime.exceptionThrown" || event["params"]["entry"]["source"] == "security"
        };
        self.events.borrow().iter().filter(is_complaint).cloned().collect()
    }

    pub fn save_picture(&self, path: &Path) {
        use base64::Engine;
        let picture = self.send("Page.captureScreenshot", json!({}));
        std::fs::write(path, base64::prelude::BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap())
            .unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let process = self.process.get_mut();
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(process),
            rustix::process::Signal::KILL,
        );
        let _ = process.wait();
    }
}
