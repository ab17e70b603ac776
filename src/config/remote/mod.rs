//! The settings of a shared cache and of remote steps.
//!
//! They come from variables alone. No error here repeats a value, since a secret may have been put in the wrong one.

mod bucket;
mod header;
mod url;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::time::Duration;

use clap::ValueEnum;

pub use bucket::{AwsKeys, Bucket};
pub use header::Header;
pub use url::ServerUrl;

use super::{Environment, values};
use crate::error::{Error, Result};
use url::Scheme;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// The server of a shared cache, by the protocol that it speaks.
#[derive(Debug, Clone)]
pub enum CacheServer {
    Grpc(ServerUrl),
    Http(ServerUrl),
    S3(Bucket),
}

impl CacheServer {
    /// The URL as the user has written it.
    pub fn url(&self) -> &ServerUrl {
        match self {
            Self::Grpc(url) | Self::Http(url) | Self::S3(Bucket { url, .. }) => url,
        }
    }

    /// The same host, port and path with each protocol that the user may have meant, the likeliest first.
    pub fn in_other_protocols(&self) -> Vec<Self> {
        let schemes = match self {
            Self::Grpc(_) => ["grpcs", "grpc", "https", "http"],
            Self::Http(_) => ["https", "http", "grpcs", "grpc"],
            Self::S3(_) => return Vec::new(),
        };
        let own = self.url();
        let server = |scheme| match own.with_scheme(scheme)? {
            (_, url) if url == *own => None,
            (Scheme::Grpc, url) => Some(Self::Grpc(url)),
            (_, url) => Some(Self::Http(url)),
        };
        schemes.into_iter().filter_map(server).collect()
    }
}

/// Which steps go to a Remote Execution service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, ValueEnum)]
pub enum RemoteSteps {
    #[default]
    Heavy,
    All,
}

/// The `CUDRIVE_REMOTE_*` variables.
#[derive(Debug, Clone)]
pub struct RemoteSettings {
    pub cache: Option<CacheServer>,
    pub read_only: bool,
    pub exec: Option<ServerUrl>,
    pub steps: RemoteSteps,
    /// What is sent with each request to a gRPC or HTTP server.
    pub headers: Vec<Header>,
    /// The properties that a worker must have, by name and then by value.
    pub platform: BTreeSet<(String, String)>,
    /// How long a server may take to answer.
    pub timeout: Duration,
    /// The most remote steps at once.
    pub jobs: Option<NonZeroUsize>,
    /// `SSL_CERT_FILE` and `SSL_CERT_DIR`, which the TLS library reads by itself.
    pub certificates: [Option<OsString>; 2],
}

impl Default for RemoteSettings {
    fn default() -> Self {
        Self {
            cache: None,
            read_only: false,
            exec: None,
            steps: RemoteSteps::default(),
            headers: Vec::new(),
            platform: BTreeSet::new(),
            timeout: DEFAULT_TIMEOUT,
            jobs: None,
            certificates: [None, None],
        }
    }
}

impl RemoteSettings {
    pub fn read(env: &Environment) -> Result<Self> {
        let cache = match env.parsed("CUDRIVE_REMOTE_CACHE", url::parse)? {
            Some((Scheme::Grpc, url)) => Some(CacheServer::Grpc(url)),
            Some((Scheme::Http, url)) => Some(CacheServer::Http(url)),
            Some((Scheme::S3, url)) => Some(CacheServer::S3(Bucket::locate(url, env)?)),
            None => None,
        };
        let read_only = env.parsed("CUDRIVE_REMOTE_READ_ONLY", unquoted(values::switch))?;
        let steps = env.parsed("CUDRIVE_REMOTE_STEPS", unquoted(values::choice))?;
        Ok(Self {
            cache,
            read_only: read_only.unwrap_or_default(),
            exec: env.parsed("CUDRIVE_REMOTE_EXEC", executor)?,
            steps: steps.unwrap_or_default(),
            headers: (env.parsed("CUDRIVE_REMOTE_HEADERS", header::parse)?).unwrap_or_default(),
            platform: (env.parsed("CUDRIVE_REMOTE_PLATFORM", platform)?).unwrap_or_default(),
            timeout: (env.parsed("CUDRIVE_REMOTE_TIMEOUT", duration)?).unwrap_or(DEFAULT_TIMEOUT),
            jobs: env.parsed("CUDRIVE_REMOTE_JOBS", unquoted(values::count))?,
            certificates: ["SSL_CERT_FILE", "SSL_CERT_DIR"]
                .map(|name| env.var(name).map(Into::into)),
        })
    }
}

/// `parse`, with an error that does not quote the value.
fn unquoted<T>(parse: fn(&str) -> Result<T>) -> impl Fn(&str) -> Result<T> {
    move |text| {
        parse(text).map_err(|error| Error {
            cause: "its value is not valid".to_owned(),
            ..error
        })
    }
}

fn executor(text: &str) -> Result<ServerUrl> {
    match url::parse(text)? {
        (Scheme::Grpc, url) => Ok(url),
        _ => Err(Error::new("remote steps need a gRPC server")
            .fix("write it like grpc://HOST:PORT or grpcs://HOST/INSTANCE")),
    }
}

fn platform(text: &str) -> Result<BTreeSet<(String, String)>> {
    let property = |(at, item): (usize, &str)| match item.split_once('=') {
        Some((name, value)) if !name.is_empty() => {
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        }
        _ => Err(Error::new(format!("item {} is not NAME=VALUE", at + 1))
            .fix("write it like OSFamily=linux,pool=cuda")),
    };
    values::items(text).enumerate().map(property).collect()
}

/// Seconds, or a number with `ms`, `s` or `m`.
fn duration(text: &str) -> Result<Duration> {
    let lower = text.to_ascii_lowercase();
    let (number, unit) = [("ms", 0.001), ("s", 1.0), ("m", 60.0)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((lower.strip_suffix(suffix)?, unit)))
        .unwrap_or((&lower, 1.0));
    (number.trim().parse::<f64>().ok())
        .and_then(|number| Duration::try_from_secs_f64(number * unit).ok())
        .filter(|time| (Duration::from_millis(1)..=MAX_TIMEOUT).contains(time))
        .ok_or_else(|| {
            Error::new("its value is not a time between a millisecond and a day")
                .fix("write it like 30, 30s, 500ms or 2m")
        })
}

#[cfg(test)]
mod tests;
