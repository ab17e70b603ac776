//! What stands in for the protocols in a build without the feature `remote`. Every use fails.

use std::collections::HashSet;
use std::sync::Arc;

use super::blob::{BlobId, Entry};
use super::fault::{Access, Fault};
use super::server::Server;
use super::traffic::Traffic;
use super::verdict::{Role, Verdict};
use crate::config::{Bucket, CacheServer, Header, Settings};
use crate::store::Digest;

/// A gRPC server that cannot be spoken to.
pub struct Grpc(Arc<Server>);

impl Grpc {
    pub fn new(server: Arc<Server>, _: &[Header]) -> Self {
        Self(server)
    }

    pub fn server(&self) -> &Server {
        &self.0
    }
}

/// A shared cache that cannot be spoken to.
pub struct Backend(Arc<Server>);

impl Backend {
    pub fn grpc(grpc: Arc<Grpc>) -> Self {
        Self(Arc::clone(&grpc.0))
    }

    pub fn http(server: Arc<Server>, _: &[Header]) -> Self {
        Self(server)
    }

    pub fn s3(server: Arc<Server>, _: &Bucket) -> Self {
        Self(server)
    }

    pub fn read_entry(&self, _: Digest, _: &mut Traffic) -> Result<Option<Entry>, Fault> {
        self.refuse()
    }

    pub fn write_entry(
        &self,
        _: Digest,
        _: &Entry,
        _: &[(BlobId, Vec<u8>)],
        _: &HashSet<BlobId>,
        _: &mut Traffic,
    ) -> Result<(), Fault> {
        self.refuse()
    }

    pub fn read_blobs(&self, _: &[BlobId], _: &mut Traffic) -> Result<Vec<Vec<u8>>, Fault> {
        self.refuse()
    }

    fn refuse<T>(&self) -> Result<T, Fault> {
        self.0.attempt(Access::Read, |_| Err(Fault::NotBuilt))
    }
}

/// Says of each server in the settings that it cannot be used.
pub fn examine(settings: &Settings) -> Vec<Verdict> {
    let cache = settings.remote.cache.as_ref().map(CacheServer::url);
    let servers = [
        (Role::Cache, Access::Read, cache),
        (Role::Farm, Access::Execute, settings.remote.exec.as_ref()),
    ];
    let refuse = |(role, access, url): (_, _, Option<_>)| {
        let server = Server::at(url?, settings);
        let mut verdict = Verdict::of(role, &server);
        verdict.fail(&server, access, Fault::NotBuilt);
        Some(verdict)
    };
    servers.into_iter().filter_map(refuse).collect()
}
