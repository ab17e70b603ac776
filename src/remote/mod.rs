//! The clients of shared caches and of Remote Execution.
//!
//! Their face is blocking, and they connect only on first use. Without the Cargo feature `remote`,
//! `absent` stands in for the protocols.

#[cfg(not(feature = "remote"))]
mod absent;
#[cfg(feature = "remote")]
mod backend;
mod blob;
mod cache;
mod cancel;
#[cfg(feature = "remote")]
mod entry;
#[cfg(feature = "remote")]
mod examination;
mod exec;
mod fault;
#[cfg(feature = "remote")]
mod grpc;
mod health;
#[cfg(feature = "remote")]
mod http;
#[cfg(feature = "remote")]
mod link;
mod secrets;
mod server;
mod servers;
mod traffic;
mod verdict;

#[cfg(not(feature = "remote"))]
use absent::{Backend, Grpc};
#[cfg(feature = "remote")]
use {backend::Backend, grpc::Grpc};

pub use blob::{BlobId, Entry};
pub use cache::SharedCache;
pub use exec::{Content, Farm, Finished, Input, Job};
pub use fault::{Access, Fault};
pub use servers::Remote;
pub use traffic::Traffic;
pub use verdict::{Failure, Role, Verdict};

#[cfg(not(feature = "remote"))]
pub use absent::examine;
#[cfg(feature = "remote")]
pub use examination::examine;
