//! The bytes that go to and from servers.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::config::Size;

/// How many bytes of content have been sent and received. The protocols' own overhead is not in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub sent: u64,
    pub received: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.received += other.received;
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sent, received) = (Size(self.sent), Size(self.received));
        write!(f, "{sent} sent, {received} received")
    }
}
