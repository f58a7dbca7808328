//! Who is let into the web view, and what cannot hold it up.

use crate::rig::{PAIR, Rig, SOLO, Site, Step, TEAMCTL, has, json, lacks};
use std::{io::Write, net::TcpStream};
use teamctl::terminal::processes::PORTABLE_VARIABLE;

const JSON: &str = "Content-Type: application/json";
const ADD: &str = r#"{"op": "board_add", "text": "From outside"}"#;
const UPGRADE: [&str; 4] = [
    "Upgrade: websocket",
    "Connection: Upgrade",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
];

#[test]
fn only_a_post_with_the_cookie_from_the_site_itself_changes_anything() {
    let rig = Rig::new(SOLO);
    rig.ok(&["board", "add", "A private fact"]);
    let site = rig.site();
    assert!(site.link.starts_with("http://127.0.0.1:") && site.token().len() == 64);
    let swapped = site.request(&format!("GET /board?token={}", site.token()), &[], "");
    has(&swapped, &["303", "location: /board\r", "HttpOnly; SameSite="]);
    lacks(&swapped, &[site.token()]);
    has(&site.request(&format!("GET //other.example/?token={}", site.token()), &[], ""), &["location: /\r"]);
    let (cookie, origin) = (site.cookie(), format!("Origin: http://{}", site.host));
    has(&site.request("GET /board", &[&cookie], ""), &["200 OK", "A private fact", "default-src 'none'", "no-store"]);
    for path in ["/", "/topics", "/tasks", "/changes", "/agents/pm", "/log", "/runs"] {
        has(&site.request(&format!("GET {path}"), &[&cookie], ""), &["200 OK"]);
    }
    for path in
        ["/tasks/9", "/agents/nobody", "/runs/0", "/topics/x", "/changes/9", "/board?page=-1", "/static/x/..%2Fen.toml"]
    {
        has(&site.request(&format!("GET {path}"), &[&cookie], ""), &["404 Not Found"]);
    }

    let with_token = format!("POST /do?token={}", site.token());
    let refused: [(&str, &[&str], &str); 11] = [
        ("GET /board", &[], "401"),
        ("GET /board?token=wrong", &[], "401"),
        ("GET /board", &[&format!("{cookie}0")], "401"),
        ("GET /board", &[&cookie, "Host: other.example"], "403"),
        ("GET /board", &[&UPGRADE[..], &[&cookie, "Origin: http://127.0.0.1:1"]].concat(), "403"),
        ("GET /board", &[&UPGRADE[..], &[&origin]].concat(), "401"),
        ("GET /do", &[&cookie, &origin, JSON], "405"),
        ("POST /do", &[&cookie, JSON], "403"),
        ("POST /do", &[&cookie, JSON, "Origin: null"], "403"),
        ("POST /do", &[&cookie, &origin, "Content-Type: text/plain"], "415"),
        (&with_token, &[&origin, JSON], "401"),
    ];
    for (start, headers, status) in refused {
        let answer = site.request(start, headers, ADD);
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{start} {headers:?}\n{answer}");
        lacks(&answer, &["A private fact", "set-cookie"]);
    }
    has(&site.request("POST /do", &[&cookie, &origin, JSON], &(" ".repeat(2 << 20) + ADD)), &["413"]);
    lacks(&rig.ok(&["board"]), &["From outside"]);

    // Strangers who say half a request, and pages that never read.
    let connect = |request: &str| {
        let mut stream = TcpStream::connect(&site.host).unwrap();
        let _ = stream.write_all(request.as_bytes());
        stream
    };
    let live = format!(
        "GET /board HTTP/1.1\r\nHost: {}\r\n{cookie}\r\n{origin}\r\n{}\r\n\r\n",
        site.host,
        UPGRADE.join("\r\n")
    );
    let _held: Vec<_> = (0..140).map(|n| connect(if n < 40 { &live } else { "GET / HTTP/1.1\r\n" })).collect();
    has(&site.request("POST /do", &[&cookie, &origin, JSON], ADD), &["Entry 2 is on the board"]);
    rig.sh(&format!("! grep -rqe {} -e {} ~ .", site.token(), cookie.split_once('=').unwrap().1));
}

#[test]
fn a_browser_is_opened_with_a_ticket_that_works_once_and_another_address_is_warned_of() {
    let rig = Rig::new(SOLO);
    rig.sh("mkfifo ~/opened");
    let mut web = rig.teamctl(&["web"]);
    web.env("BROWSER", rig.executable("browser", "echo \"$@\" > ~/opened"));
    let site = Site::of(web);
    let opened = rig.sh("cat ~/opened");
    lacks(&opened, &[site.token()]);
    let start = format!("GET {}", opened.trim().split_once(&site.host).unwrap().1);
    has(&site.request(&start, &[], ""), &["set-cookie"]);
    has(&site.request(&start, &[], ""), &["401"]);
    rig.run(&["web", "--listen", &site.host]).ends(1, &["cannot listen on", "--listen"]);
    rig.run(&["web", "--listen", "my laptop"]).ends(2, &["127.0.0.1:7700"]);

    let mut open = Site::of(rig.teamctl(&["web", "--no-open", "--listen", "0.0.0.0:0"]));
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(open.process.stderr.take().unwrap()));
    has(&said.next().unwrap().unwrap(), &["not encrypted"]);
}

#[test]
fn an_agent_can_neither_start_it_nor_use_a_link_or_a_cookie_that_it_has_come_by() {
    let rig = Rig::new(&format!("{PAIR}allow = ['Bash']"));
    rig.ok(&["up", "-d", "--trust"]);
    let starts = [format!("{TEAMCTL} web --no-open"), format!("env -i HOME=$HOME {TEAMCTL} web --no-open")];
    for request in rig.act("fe", starts.map(|command| Step::bash(&command))) {
        has(&request.new, &["only the user may"]);
        lacks(&request.new, &["token="]);
    }
    let mut portable = rig.teamctl(&["web", "--no-open"]);
    portable.env(PORTABLE_VARIABLE, "1");
    for site in [rig.site(), Site::of(portable)] {
        let cookie = site.cookie();
        let headers = json!({"cookie": cookie.strip_prefix("Cookie: "), "origin": site.url(""), "content-type": "application/json"});
        let post = json!({"method": "POST", "headers": headers, "body": ADD});
        let script = format!(
            "for (const request of [[{:?}, {{redirect: 'manual'}}], [{:?}, {post}]]) console.log('got', (await fetch(...request)).status)",
            site.link,
            site.url("/do")
        );
        teamctl::files::write(&rig.home.join("visit.mjs"), &script).unwrap();
        has(&rig.act("fe", [Step::bash("env -i PATH=$PATH node ~/visit.mjs")])[0].new, &["got 403\ngot 403"]);
        lacks(&rig.ok(&["board"]), &["From outside"]);
        assert_eq!(rig.sh("node ~/visit.mjs"), "got 303\ngot 200\n");
        rig.ok(&["board", "retire", &rig.json(&["board"])["entries"][0]["id"].to_string()]);
    }
}
