//! The Remote Execution API, version 2: what a shared cache and a farm both need of it.

mod action_cache;
mod cas;
mod channel;
mod client;
mod digest;
mod status;
mod stream;

pub use action_cache::{get_result, update_result};
pub use cas::no_sha256;
pub use client::Grpc;
pub use digest::{blob_id, digest};
pub use stream::Source;
