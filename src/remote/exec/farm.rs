//! The blocking face of a Remote Execution service.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::job::{Finished, Job};
use crate::config::Settings;
use crate::error::Error;
use crate::remote::Grpc;
use crate::remote::fault::{Access, Fault};
use crate::remote::traffic::Traffic;

/// The service that `CUDRIVE_REMOTE_EXEC` names. Any number of threads may use it at once.
pub struct Farm {
    grpc: Arc<Grpc>,
    platform: BTreeSet<(String, String)>,
    state_dir: PathBuf,
}

impl Farm {
    pub(in crate::remote) fn new(grpc: Arc<Grpc>, settings: &Settings) -> Self {
        Self {
            grpc,
            platform: settings.remote.platform.clone(),
            state_dir: settings.data_dir.join("farm"),
        }
    }

    /// A directory that all of the user's compiles share, whether the cache is on or not. It may not exist yet.
    pub fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    /// Fails if the farm is left out for an earlier fault. It makes no connection.
    pub fn check(&self) -> Result<(), Fault> {
        self.grpc.server().check(Access::Execute)
    }

    /// Uploads what the server lacks, has the job run, and fetches what it has made.
    #[cfg(feature = "remote")]
    pub fn run(&self, job: &Job, traffic: &mut Traffic) -> Result<Finished, Fault> {
        let action = super::action::Action::of(job, &self.platform);
        let name =
            crate::system::fingerprint(&(self.grpc.server().url.to_string(), &self.platform));
        let pulses = self.state_dir.join(name);
        self.grpc.run(Access::Execute, traffic, async |call| {
            super::execute::execute(&self.grpc, call, &action, &pulses).await
        })
    }

    #[cfg(not(feature = "remote"))]
    pub fn run(&self, _: &Job, _: &mut Traffic) -> Result<Finished, Fault> {
        (self.grpc.server()).attempt(Access::Execute, |_| Err(Fault::NotBuilt))
    }

    /// Leaves the farm out for a while, and warns once. The cause goes on from "the server".
    pub fn put_aside(&self, error: Error) {
        let server = self.grpc.server();
        let _ = server.attempt(Access::Execute, |_| Err::<(), _>(Fault::Unfit(error)));
    }
}
