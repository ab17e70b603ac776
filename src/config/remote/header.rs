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
    values::items(text).enumerate().map(header).collect()
}
