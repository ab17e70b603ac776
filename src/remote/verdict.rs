//! What a trial of a server has shown.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::fault::{Access, Fault};
use super::server::Server;

/// What a server is set up for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Cache,
    Farm,
}

/// The fault at which a trial ended.
#[derive(Debug)]
pub struct Failure {
    pub access: Access,
    pub fault: Fault,
    pub cure: Option<String>,
}

/// The result of trying one server. Its JSON is a part of `doctor`'s.
#[derive(Debug, Serialize)]
pub struct Verdict {
    pub role: Role,
    pub url: String,
    pub works: Vec<Access>,
    /// How long a request took on a connection that was open already.
    #[serde(rename = "round_trip_seconds", serialize_with = "seconds")]
    pub round_trip: Option<Duration>,
    /// Whether S3 denied a read in the way that it also answers a miss.
    #[serde(skip)]
    pub is_denied: bool,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

impl Verdict {
    pub(super) fn of(role: Role, server: &Server) -> Self {
        Self {
            role,
            url: server.url.to_string(),
            works: Vec::new(),
            round_trip: None,
            is_denied: false,
            failure: None,
        }
    }

    pub(super) fn fail(&mut self, server: &Server, access: Access, fault: Fault) {
        self.works.retain(|&works| works != access);
        let cure = server.cure(access, &fault);
        self.failure = Some(Failure {
            access,
            fault,
            cure,
        });
    }
}

fn seconds<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}
