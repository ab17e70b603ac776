//! The headers that carry a server's credentials.

use std::fmt;

use crate::config::values;
use crate::error::{Error, Result};

/// The headers that frame a request, which a second value would break.
const RESERVED: [&str; 7] = [
    "connection",
    "content-length",
    "content-type",
    "host",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// A credential. It has no `Display`, and its `Debug` hides it.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Takes only what can be a header's value.
    pub(super) fn parse(text: &str) -> Result<Self> {
        match text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            true => Ok(Self(text.to_owned())),
            false => Err(
                Error::new("a credential holds a character that is not printable ASCII")
                    .fix("copy it again, as one line"),
            ),
        }
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

/// One item of `CUDRIVE_REMOTE_HEADERS`.
#[derive(Debug, Clone)]
pub struct Header {
    /// In lower case.
    pub name: String,
    pub value: Secret,
}

/// Reads a list of `NAME=VALUE` or `NAME: VALUE`.
pub fn parse(text: &str) -> Result<Vec<Header>> {
    let header = |(at, item): (usize, &str)| {
        let (name, value) = item.split_once(['=', ':']).unwrap_or_default();
        let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
        // A bare token in Base64 may end in `=`, and must not be taken for a name.
        if !super::url::is_plain_name(&name) || value.trim_matches('=').is_empty() {
            return Err(Error::new(format!("item {} is not NAME=VALUE", at + 1))
                .fix("write it like 'authorization=Bearer TOKEN,x-team=cuda'"));
        }
        if RESERVED.contains(&name.as_str()) {
            return Err(Error::new(format!("cudrive sets `{name}` itself")).fix("leave it out"));
        }
        let value = Secret::parse(value)?;
        Ok(Header { name, value })
    };
    // CI gives the builds of forks an empty text for each secret. That must not fail them.
    let is_unset = |item: &str| {
        let name = item.trim_end().strip_suffix(['=', ':']).unwrap_or_default();
        super::url::is_plain_name(&name.to_ascii_lowercase())
            && (name.contains('-') || name.eq_ignore_ascii_case("authorization"))
    };
    let items = values::items(text).enumerate();
    items.filter(|(_, it)| !is_unset(it)).map(header).collect()
}

#[test]
fn a_header_with_an_empty_secret_is_left_out_but_a_bare_token_is_refused() {
    let headers = parse("X-Api-Key=,Authorization: ,x-team=cuda").unwrap();
    assert_eq!(
        Vec::from_iter(headers.iter().map(|it| &it.name)),
        ["x-team"]
    );
    assert!(parse("c2VjcmV0cw=").is_err());
}
