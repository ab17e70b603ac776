//! The module id: working it out, and stamping it into what tools wrote with a placeholder.

mod fingerprint;
mod host_text;
mod id;
mod stamp;

pub use fingerprint::Fingerprint;
pub use host_text::host_text;
pub use id::ModuleId;
pub use stamp::stamp;
