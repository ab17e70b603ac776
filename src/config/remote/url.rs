//! The URL of a server.

use std::fmt;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::error::{Error, Result};

/// The words that the Remote Execution API bars from an instance's name.
const KEYWORDS: [&str; 7] = [
    "actionResults",
    "actions",
    "blobs",
    "capabilities",
    "compressed-blobs",
    "operations",
    "uploads",
];

/// What is escaped in a path. S3's signatures allow no other choice.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

const FORMS: &str = "write it like grpc://HOST:PORT, grpcs://HOST/INSTANCE, https://HOST/PREFIX or s3://BUCKET/PREFIX";

/// The protocol that a URL names, with or without TLS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    Grpc,
    Http,
    S3,
}

/// Where a server is. It holds no credentials, so it may be shown.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ServerUrl {
    pub tls: bool,
    /// The host, with the port unless that is the usual one.
    pub authority: String,
    /// An instance's name or a prefix, unescaped and with no slash at either end.
    pub path: String,
    pub(super) scheme_name: &'static str,
}

impl ServerUrl {
    /// The HTTP URL of the host alone.
    pub fn origin(&self) -> String {
        let scheme = if self.tls { "https" } else { "http" };
        format!("{scheme}://{}", self.authority)
    }

    /// The same port under another scheme.
    pub(super) fn with_scheme(&self, scheme: &str) -> Option<(Scheme, Self)> {
        let (authority, path) = (&self.authority, self.escaped_path());
        let port = match split_port(authority) {
            Some(_) => String::new(),
            None => format!(":{}", usual_port(self.tls)),
        };
        parse(&format!("{scheme}://{authority}{port}{path}")).ok()
    }

    /// The path as it goes into a request: empty, or with a slash in front.
    pub fn escaped_path(&self) -> String {
        match self.path.is_empty() {
            true => String::new(),
            false => format!("/{}", utf8_percent_encode(&self.path, ESCAPED)),
        }
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.escaped_path();
        write!(f, "{}://{}{path}", self.scheme_name, self.authority)
    }
}

pub fn parse(text: &str) -> Result<(Scheme, ServerUrl)> {
    if text.contains(['@', '?', '#']) {
        return Err(Error::new(
            "a URL with a user, a password or a query is refused, since URLs are shown in messages",
        )
        .fix("put credentials into CUDRIVE_REMOTE_HEADERS, or for S3 into AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
    }
    let malformed = |cause: &str| Error::new(cause).fix(FORMS);
    let (written, rest) = text.split_once("://").unwrap_or_default();
    let (scheme_name, scheme, tls) = [
        ("grpc", Scheme::Grpc, false),
        ("grpcs", Scheme::Grpc, true),
        ("http", Scheme::Http, false),
        ("https", Scheme::Http, true),
        ("s3", Scheme::S3, true),
    ]
    .into_iter()
    .find(|(name, ..)| name.eq_ignore_ascii_case(written))
    .ok_or_else(|| malformed("the URL does not begin with a protocol that cudrive speaks"))?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let authority = normal_authority(authority, tls)
        .ok_or_else(|| malformed("the URL's host or port is not valid"))?;
    let path = percent_decode_str(path).decode_utf8_lossy();
    let segments = Vec::from_iter(path.split('/').filter(|segment| !segment.is_empty()));
    let is_barred = |segment: &&str| {
        matches!(*segment, "." | "..") || (scheme == Scheme::Grpc && KEYWORDS.contains(segment))
    };
    if let Some(segment) = segments.iter().copied().find(is_barred) {
        return Err(
            Error::new(format!("`{segment}` cannot be a part of the URL's path"))
                .fix("leave that part out"),
        );
    }
    let url = ServerUrl {
        tls,
        authority,
        path: segments.join("/"),
        scheme_name,
    };
    Ok((scheme, url))
}

fn usual_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

fn split_port(authority: &str) -> Option<(&str, &str)> {
    (authority.rsplit_once(':')).filter(|_| !authority.ends_with(']'))
}

/// `HOST[:PORT]` as the `Host` header has it.
fn normal_authority(text: &str, tls: bool) -> Option<String> {
    let usual_port = usual_port(tls);
    let (host, port) = match split_port(text) {
        Some((host, port)) => (host, port.parse::<u16>().ok().filter(|&port| port != 0)?),
        None => (text, usual_port),
    };
    let is_valid = match host.strip_prefix('[') {
        Some(address) => address.strip_suffix(']')?.parse::<Ipv6Addr>().is_ok(),
        None => is_plain_name(host),
    };
    let host = host.to_ascii_lowercase();
    is_valid.then(|| match port == usual_port {
        true => host,
        false => format!("{host}:{port}"),
    })
}

/// Whether the text can be a host's name, or a part of one.
pub fn is_plain_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    (1..=253).contains(&text.len()) && text.bytes().all(is_plain)
}
