//! An S3 bucket, as the `AWS_*` variables place it.
//!
//! AWS's own libraries also read files, and ask a metadata service for keys. cudrive does neither.

use super::header::Secret;
use super::url::{self, Scheme, ServerUrl};
use crate::config::Environment;
use crate::error::{Error, Result};

/// Where an `s3://` URL leads.
#[derive(Debug, Clone)]
pub struct Bucket {
    /// The `s3://` URL.
    pub url: ServerUrl,
    /// The HTTP URL below which the objects lie.
    pub location: ServerUrl,
    pub region: String,
    /// With none, requests are anonymous.
    pub keys: Option<AwsKeys>,
}

/// What a request to S3 is signed with.
#[derive(Debug, Clone)]
pub struct AwsKeys {
    pub id: Secret,
    pub secret: Secret,
    pub session_token: Option<Secret>,
}

impl Bucket {
    pub(super) fn locate(url: ServerUrl, env: &Environment) -> Result<Self> {
        if !url::is_plain_name(&url.authority) {
            return Err(Error::new("CUDRIVE_REMOTE_CACHE: an s3:// URL names a bucket, not a host")
                .fix("write s3://BUCKET/PREFIX, and set AWS_ENDPOINT_URL to the server's http:// or https:// URL"));
        }
        let region = first(env, ["AWS_REGION", "AWS_DEFAULT_REGION"], region)?;
        let region = region.unwrap_or_else(|| "us-east-1".to_owned());
        let endpoint = first(env, ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"], endpoint)?;
        Ok(Self {
            location: location(&url, endpoint, &region),
            url,
            region,
            keys: keys(env)?,
        })
    }
}

/// The value of the first of these variables that is set.
fn first<T>(
    env: &Environment,
    variables: [&str; 2],
    parse: fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    (variables.into_iter())
        .find_map(|variable| env.parsed(variable, parse).transpose())
        .transpose()
}

fn region(text: &str) -> Result<String> {
    match url::is_plain_name(text) {
        true => Ok(text.to_owned()),
        false => Err(Error::new("its value is not a region").fix("write it like eu-west-1")),
    }
}

fn endpoint(text: &str) -> Result<ServerUrl> {
    match url::parse(text) {
        Ok((Scheme::Http, url)) => Ok(url),
        _ => Err(Error::new("its value is not a plain HTTP URL")
            .fix("write it like https://HOST:PORT, with no credentials")),
    }
}

/// Amazon wants the bucket in the host's name. Other servers, and names that its certificate does
/// not cover, have it in the path.
fn location(url: &ServerUrl, endpoint: Option<ServerUrl>, region: &str) -> ServerUrl {
    let (bucket, prefix) = (url.authority.as_str(), url.path.as_str());
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    let amazon = |subdomain: &str| ServerUrl {
        tls: true,
        authority: format!("{subdomain}s3.{region}.amazonaws.com{country}"),
        path: String::new(),
        scheme_name: "https",
    };
    let (mut server, folder) = match endpoint {
        Some(endpoint) => (endpoint, bucket),
        None if bucket.contains(['.', '_']) => (amazon(""), bucket),
        None => (amazon(&format!("{bucket}.")), ""),
    };
    let parts = [server.path.as_str(), folder, prefix].into_iter();
    server.path = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/");
    server
}

fn keys(env: &Environment) -> Result<Option<AwsKeys>> {
    let read = |variable| env.parsed(variable, Secret::parse);
    match (read("AWS_ACCESS_KEY_ID")?, read("AWS_SECRET_ACCESS_KEY")?) {
        (Some(id), Some(secret)) => Ok(Some(AwsKeys {
            id,
            secret,
            session_token: read("AWS_SESSION_TOKEN")?,
        })),
        (None, None) => Ok(None),
        _ => Err(
            Error::new("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
                .fix("set both, or neither for a public bucket"),
        ),
    }
}
