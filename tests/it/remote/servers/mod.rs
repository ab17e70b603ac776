//! Real servers on loopback. Each has a directory and a port of its own, and ends when it is dropped.

mod buildgrid;
mod casd;
mod minio;
mod nginx;
mod port;
mod process;
mod redis;

pub use buildgrid::BuildGrid;
pub use casd::Casd;
pub use minio::Minio;
pub use nginx::Nginx;
pub use port::Port;
pub use redis::Redis;

use crate::support::Sandbox;

/// A server that can hold a shared cache.
pub trait CacheServer {
    /// The value of `CUDRIVE_REMOTE_CACHE`.
    fn url(&self) -> String;

    /// Makes it the shared cache of every later command.
    fn serve(&self, sandbox: &mut Sandbox) {
        sandbox.set("CUDRIVE_REMOTE_CACHE", self.url());
    }
}
