//! `teamctl web`, and plain HTTP to it.

use super::{Browser, PATIENCE, Rig};
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

pub struct Site {
    pub process: Child,
    pub link: String,
    /// Such as `127.0.0.1:7700`.
    pub host: String,
}

impl Rig {
    pub fn site(&self) -> Site {
        Site::of(self.teamctl(&["web", "--no-open"]))
    }
}

impl Site {
    pub fn of(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let link = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().map(Result::unwrap);
        let link =
            link.unwrap_or_else(|| panic!("{}", std::io::read_to_string(process.stderr.take().unwrap()).unwrap()));
        Self { process, host: link.split('/').nth(2).unwrap().into(), link }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host)
    }

    pub fn token(&self) -> &str {
        self.link.split_once("token=").unwrap().1
    }

    /// A browser that has followed the link.
    pub fn browser(&self) -> Browser {
        let browser = Browser::start();
        browser.open(&self.link);
        browser
    }

    /// The whole answer. `start` is such as `GET /`, and a Host is added unless `headers` have one.
    pub fn request(&self, start: &str, headers: &[&str], body: &str) -> String {
        let host = format!("Host: {}", self.host);
        let host = headers.iter().all(|header| !header.starts_with("Host:")).then_some(host.as_str());
        let headers: String = headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request =
            format!("{start} HTTP/1.1\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        // It may answer before it has read all.
        let _ = stream.write_all(request.as_bytes());
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        String::from_utf8(answer).unwrap()
    }

    /// As a header.
    pub fn cookie(&self) -> String {
        let answer = self.request(&format!("GET /?token={}", self.token()), &[], "");
        format!("Cookie: {}", answer.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap().0)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            super::signal(self.process.id(), rustix::process::Signal::TERM);
        }
        let _ = self.process.wait();
    }
}
