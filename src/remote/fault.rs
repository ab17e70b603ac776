//! Why a server gave nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What is asked of a server. A server may fail at one of these and still serve the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Execute,
}

impl Access {
    /// The variable that names the server.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Read | Self::Write => "CUDRIVE_REMOTE_CACHE",
            Self::Execute => "CUDRIVE_REMOTE_EXEC",
        }
    }
}

/// Why a server gave nothing. Its text goes on from "the server", and never holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("has lost a blob")]
    Lost,
    #[error("sent damaged data")]
    Damaged,
    #[error("cannot take or give a blob of that size")]
    TooLarge,
    #[error("was not waited for")]
    Cancelled,
    /// The cause is on this machine, or concerns one step only.
    #[error("was not used: {0}")]
    Local(String),
    /// It was not asked, because of this earlier fault.
    #[error("was not asked, since it lately {0}")]
    Avoided(String),
    #[error("could not be reached ({0})")]
    Unreachable(String),
    #[error("gave no answer within {0:?}")]
    TimedOut(Duration),
    #[error("showed a certificate {0}")]
    Untrusted(Error),
    /// It speaks another protocol than its URL says.
    #[error("did not speak the protocol in its URL ({0})")]
    WrongKind(String),
    /// It wants other credentials.
    #[error("refused access ({0})")]
    Refused(String),
    /// It is busy or broken, which may pass.
    #[error("failed ({cause})")]
    Failing {
        cause: String,
        retry_after: Option<Duration>,
    },
    /// It will not do what is asked, however often that is tried.
    #[error("{0}")]
    Unfit(Error),
    #[error("cannot be used by a cudrive that was built without the feature `remote`")]
    #[cfg_attr(feature = "remote", allow(dead_code))]
    NotBuilt,
}

impl Fault {
    /// Whether the same request may succeed a moment later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Failing { .. })
    }
}
