//! Who may use the site: the token, the cookie that it is swapped for, and the checks on Host and Origin.

use axum::http::{
    HeaderMap, Uri,
    header::{COOKIE, HOST, ORIGIN},
    uri::Authority,
};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    str::FromStr,
    time::{Duration, Instant},
};

/// A browser that is slow to start has this long.
const TICKET_LIFE: Duration = Duration::from_secs(60);

/// Where a proxy serves the site: a scheme and a host, with a port if need be.
#[derive(Clone)]
pub struct PublicUrl {
    origin: String,
    host: String,
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(given: &str) -> Result<Self, Self::Err> {
        let uri: Option<Uri> = given.trim().to_lowercase().parse().ok();
        let read = |uri: Uri| {
            let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
            let usual_port = [("http", ":80"), ("https", ":443")].into_iter().find(|(known, _)| *known == scheme)?.1;
            let origin = format!("{scheme}://{}", authority.as_str().trim_end_matches(usual_port));
            (uri.path() == "/").then(|| Self { origin, host: authority.host().into() })
        };
        uri.and_then(read).ok_or("write it as https://host or https://host:port, with no path")
    }
}

/// It cannot be printed by accident, and is compared in a time that says nothing of it.
struct Secret(String);

impl Secret {
    fn new() -> Self {
        Self([(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat())
    }

    fn is(&self, given: &str) -> bool {
        Sha256::digest(&self.0) == Sha256::digest(given)
    }
}

pub struct Access {
    address: SocketAddr,
    public: Option<PublicUrl>,
    token: Secret,
    session: Secret,
    ticket: Mutex<Option<(Secret, Instant)>>,
}

impl Access {
    pub fn new(address: SocketAddr, public: Option<PublicUrl>) -> Self {
        Self { address, public, token: Secret::new(), session: Secret::new(), ticket: Mutex::default() }
    }

    fn local_origin(&self) -> String {
        let host = if self.address.ip().is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { self.address.ip() };
        format!("http://{}", SocketAddr::new(host, self.address.port()))
    }

    pub fn links(&self) -> Vec<String> {
        let origins = [self.local_origin()].into_iter().chain(self.public.iter().map(|public| public.origin.clone()));
        origins.map(|origin| format!("{origin}/?token={}", self.token.0)).collect()
    }

    /// A link that works once.
    pub fn ticket_link(&self) -> String {
        let ticket = Secret::new();
        let link = format!("{}/?ticket={}", self.local_origin(), ticket.0);
        *self.ticket.lock() = Some((ticket, Instant::now()));
        link
    }

    pub fn use_ticket(&self, given: &str) -> bool {
        let ticket = self.ticket.lock().take_if(|(ticket, _)| ticket.is(given));
        ticket.is_some_and(|(_, made)| made.elapsed() < TICKET_LIFE)
    }

    pub fn is_token(&self, given: &str) -> bool {
        self.token.is(given)
    }

    /// A browser sends a host's cookies to all its ports, so each server has a name of its own.
    fn cookie_name(&self) -> String {
        format!("teamctl-{}", self.address.port())
    }

    /// It is Lax and not Strict, so that a link in a notification works. No GET changes anything.
    pub fn set_cookie(&self, headers: &HeaderMap) -> String {
        let is_https =
            |public: &PublicUrl| public.origin.starts_with("https:") && host(headers).as_ref() == Some(&public.host);
        let secure = if self.public.as_ref().is_some_and(is_https) { "; Secure" } else { "" };
        format!("{}={}; Path=/; HttpOnly; SameSite=Lax{secure}", self.cookie_name(), self.session.0)
    }

    pub fn has_cookie(&self, headers: &HeaderMap) -> bool {
        let lines = headers.get_all(COOKIE).into_iter().flat_map(|line| line.to_str());
        let mut cookies = lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
        cookies.any(|(name, value)| name == self.cookie_name() && self.session.is(value))
    }

    /// A name of anyone else's may have been pointed at this machine. Any port will do, since a tunnel has its own.
    pub fn knows_host(&self, headers: &HeaderMap) -> bool {
        host(headers).is_some_and(|host| match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            _ if self.public.as_ref().is_some_and(|public| public.host == host) => true,
            Ok(ip) => ip.is_loopback() || !self.address.ip().is_loopback(),
            Err(_) => host == "localhost",
        })
    }

    /// Whether the request comes from one of the site's own pages, if it says where it comes from.
    pub fn is_from_here(&self, headers: &HeaderMap) -> Option<bool> {
        let origin = headers.get(ORIGIN)?.as_bytes();
        let is_direct = headers.get(HOST).is_some_and(|host| origin.strip_prefix(b"http://") == Some(host.as_bytes()));
        Some(is_direct || self.public.as_ref().is_some_and(|public| public.origin.as_bytes() == origin))
    }
}

fn host(headers: &HeaderMap) -> Option<String> {
    let authority: Authority = headers.get(HOST)?.to_str().ok()?.parse().ok()?;
    Some(authority.host().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn only_this_machines_names_and_the_proxys_are_known() {
        let access = Access::new("127.0.0.1:7700".parse().unwrap(), "https://Team.example:443/".parse().ok());
        for host in ["127.0.0.1:7700", "localhost:9000", "[::1]:7700", "team.example"] {
            assert!(access.knows_host(&headers(&[("host", host)])), "{host}");
        }
        for host in ["other.example:7700", "127.0.0.1.other.example", "192.0.2.1:7700", "localhost.", ""] {
            assert!(!access.knows_host(&headers(&[("host", host)])), "{host}");
        }
        let from = |origin| access.is_from_here(&headers(&[("host", "127.0.0.1:7700"), ("origin", origin)]));
        let origins = ["http://127.0.0.1:7700", "https://team.example", "http://127.0.0.1:3000", "null"];
        assert_eq!(origins.map(from), [true, true, false, false].map(Some));
        assert!(access.set_cookie(&headers(&[("host", "team.example")])).ends_with("Secure"));
        assert!(
            ["team.example", "https://team.example/app", "ftp://a"].iter().all(|url| url.parse::<PublicUrl>().is_err())
        );
    }

    #[test]
    fn a_ticket_works_once_and_is_no_token() {
        let access = Access::new("127.0.0.1:7700".parse().unwrap(), None);
        let link = access.ticket_link();
        let ticket = link.split_once('=').unwrap().1;
        assert!(!access.use_ticket("wrong") && !access.is_token(ticket));
        assert!(access.use_ticket(ticket));
        assert!(!access.use_ticket(ticket));
    }
}
