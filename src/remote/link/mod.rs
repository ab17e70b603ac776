//! What gRPC and HTTP have in common: the connection, the async runtime, deadlines and retries.

mod call;
mod connect;
mod runtime;
mod tls;

pub use call::{Call, Meter, each};
pub use connect::{HttpVersion, Transport, header_map};
pub use runtime::Link;
