//! What an HTTP server's answer means.

use std::time::Duration;

use bstr::ByteSlice;
use hyper::header::{HeaderMap, RETRY_AFTER};
use hyper::{Method, StatusCode};

use crate::error::Error;
use crate::remote::fault::Fault;
use crate::remote::secrets::Secrets;

/// A whole answer. The body of a failure may be cut short.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    /// S3's name for an error, such as `NoSuchKey`. The rest of a body is never shown, as it may repeat the request.
    fn s3_code(&self) -> Option<&str> {
        self.element("Code")
    }

    fn element(&self, name: &str) -> Option<&str> {
        let (_, rest) = self.body.split_once_str(&format!("<{name}>"))?;
        rest.split_once_str("<")?
            .0
            .to_str()
            .ok()
            .filter(|text| is_word(text))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether S3 denies access to valid keys. It does so for an absent object too, unless they may list the bucket.
    pub fn is_denied(&self) -> bool {
        self.status == StatusCode::FORBIDDEN && self.s3_code() == Some("AccessDenied")
    }

    /// Whether the object is there, or has been stored.
    pub fn found(&self, method: &Method, secrets: &Secrets) -> Result<bool, Fault> {
        let (status, code) = (self.status, self.s3_code());
        let cause = match code {
            Some(code) => format!("HTTP {}, {}", status.as_u16(), secrets.scrub(code)),
            None => format!("HTTP {status}"),
        };
        let unfit = |what: &str, fix: &str| {
            Err(Fault::Unfit(
                Error::new(format!("{what} ({cause})")).fix(fix),
            ))
        };
        let region = (self
            .header("x-amz-bucket-region")
            .or(self.element("Region")))
        .filter(|region| is_word(region));
        let kind = self.header("content-type").unwrap_or_default();
        match (status.as_u16(), code, region) {
            _ if kind.starts_with("application/grpc") => {
                Err(Fault::WrongKind("it speaks gRPC".to_owned()))
            }
            (200..300, ..) => Ok(true),
            (_, Some("NoSuchBucket"), _) => unfit(
                "has no such bucket",
                "create the bucket, or correct its name in CUDRIVE_REMOTE_CACHE",
            ),
            (_, Some("RequestTimeTooSkewed"), _) => {
                unfit("disagrees about the time", "set this machine's clock")
            }
            (301 | 307, _, Some(region))
            | (_, Some("AuthorizationHeaderMalformed"), Some(region)) => {
                let fix = format!("export AWS_REGION={}", secrets.scrub(region));
                unfit("is in another region", &fix)
            }
            (408 | 429 | 500 | 502..=504, ..)
            | (_, Some("RequestTimeout" | "OperationAborted"), _) => Err(Fault::Failing {
                retry_after: (self.header(RETRY_AFTER.as_str()))
                    .and_then(|seconds| seconds.parse().ok())
                    .map(Duration::from_secs),
                cause,
            }),
            // An answer to HEAD has no body to tell why. The upload that follows will.
            _ if method == Method::HEAD => Ok(false),
            (404 | 410, ..) if method == Method::GET => Ok(false),
            _ if method == Method::GET && self.is_denied() => Ok(false),
            (401 | 403, ..) | (_, Some("ExpiredToken" | "InvalidToken" | "InvalidTokenId"), _) => {
                Err(Fault::Refused(cause))
            }
            (404 | 405 | 409 | 501, ..) if method == Method::PUT => unfit(
                "takes no uploads",
                "have it take PUT and make directories, or else `export CUDRIVE_REMOTE_READ_ONLY=1`",
            ),
            (413, ..) | (_, Some("EntityTooLarge"), _) => Err(Fault::TooLarge),
            (507, ..) => unfit("is full", "free some space on it"),
            (300..400, ..) => unfit(
                "sent a redirect, which cudrive does not follow",
                "put the URL that it leads to into CUDRIVE_REMOTE_CACHE",
            ),
            (400, None, _) if self.body.contains_str("HTTPS") => {
                Err(Fault::WrongKind("it wants TLS".to_owned()))
            }
            _ => Err(Fault::Unfit(Error::new(format!(
                "rejected a request ({cause})"
            )))),
        }
    }
}

fn is_word(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    (1..=48).contains(&text.len()) && text.bytes().all(is_plain)
}

#[test]
fn a_miss_is_told_from_a_refusal() {
    let found = |method, status, code: &str| {
        let answer = Answer {
            status: StatusCode::from_u16(status).unwrap(),
            headers: HeaderMap::new(),
            body: format!("<Error><Code>{code}</Code><Region>eu-1</Region></Error>").into(),
        };
        answer.found(&method, &Secrets::new([]))
    };
    assert_eq!(found(Method::GET, 404, "NoSuchKey"), Ok(false));
    assert_eq!(found(Method::GET, 403, "AccessDenied"), Ok(false));
    assert_eq!(found(Method::HEAD, 403, ""), Ok(false));
    for (method, status, code) in [
        (Method::PUT, 403, "AccessDenied"),
        (Method::GET, 403, "SignatureDoesNotMatch"),
        (Method::GET, 400, "ExpiredToken"),
        (Method::GET, 403, ""),
    ] {
        assert!(
            matches!(found(method, status, code), Err(Fault::Refused(_))),
            "{code}"
        );
    }
    assert!(
        found(Method::GET, 503, "SlowDown")
            .unwrap_err()
            .is_transient()
    );
    assert!(matches!(
        found(Method::GET, 404, "NoSuchBucket"),
        Err(Fault::Unfit(_))
    ));
    let Err(Fault::Unfit(moved)) = found(Method::GET, 400, "AuthorizationHeaderMalformed") else {
        panic!("the region is not named");
    };
    assert_eq!(moved.fix.unwrap(), "export AWS_REGION=eu-1");
}
