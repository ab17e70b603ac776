//! The module id: working it out, and stamping it into what tools wrote with a placeholder.

mod fingerprint;
mod host_ids;
mod host_text;
mod id;
mod stamp;
mod stub;

pub use fingerprint::Fingerprint;
pub use host_ids::HostIds;
pub use host_text::HostText;
pub use id::ModuleId;
pub use stamp::stamp;
pub use stub::with_fixed_parameter;
