//! What stands in for the protocols in a build without the feature `remote`. Every use fails.

use std::collections::HashSet;
use std::sync::Arc;

use super::blob::{BlobId, Entry};
use super::fault::{Access, Fault};
use super::server::Server;
use super::traffic::Traffic;
use crate::config::{Bucket, Header};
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
