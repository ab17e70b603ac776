//! AWS's Signature Version 4, for requests to S3 that have no query.

use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::config::AwsKeys;
use crate::remote::blob::{BlobId, hex};

/// What a signature covers of a request.
pub struct Signed<'a> {
    pub method: &'a str,
    pub host: &'a str,
    /// Escaped, as it is sent.
    pub path: &'a str,
    /// S3 checks an upload against this.
    pub body: BlobId,
    pub time: DateTime<Utc>,
}

impl Signed<'_> {
    /// The headers that the request must have.
    pub fn headers(&self, keys: &AwsKeys, region: &str) -> Vec<(&'static str, String)> {
        let time = self.time.format("%Y%m%dT%H%M%SZ").to_string();
        let mut headers = vec![
            ("host", self.host.to_owned()),
            ("x-amz-content-sha256", self.body.to_string()),
            ("x-amz-date", time.clone()),
        ];
        let token = keys.session_token.iter();
        headers.extend(token.map(|token| ("x-amz-security-token", token.expose().to_owned())));

        let names = Vec::from_iter(headers.iter().map(|(name, _)| *name)).join(";");
        let lines = headers
            .iter()
            .map(|(name, value)| format!("{name}:{value}\n"));
        let (method, path, body) = (self.method, self.path, self.body);
        let request = format!(
            "{method}\n{path}\n\n{}\n{names}\n{body}",
            String::from_iter(lines)
        );
        let scope = [&time[..8], region, "s3", "aws4_request"];
        let secret = format!("AWS4{}", keys.secret.expose()).into_bytes();
        let key = scope
            .iter()
            .fold(secret, |key, part| hmac(&key, part).to_vec());
        let (scope, request) = (scope.join("/"), BlobId::of(request.as_bytes()));
        let signature = hex(hmac(
            &key,
            &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{request}"),
        ));
        let id = keys.id.expose();
        headers.push((
            "authorization",
            format!("AWS4-HMAC-SHA256 Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}"),
        ));
        headers
    }
}

fn hmac(key: &[u8], text: &str) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(text).finalize().into_bytes().into()
}
