//! cudrive's own settings, each with its origin.

mod base_dir;
mod directories;
mod environment;
mod file;
mod lock;
mod options;
mod pin;
#[cfg_attr(not(feature = "remote"), allow(dead_code, unused_imports))]
mod remote;
mod settings;
mod values;

pub use base_dir::BaseDir;
pub use environment::Environment;
pub use file::CheckTable;
pub use lock::{CrossPlatform, Lock, LockedPackage, PackageSource};
pub use options::Options;
pub use pin::Pin;
#[cfg(feature = "remote")]
pub use remote::AwsKeys;
pub use remote::{Bucket, CacheServer, Header, RemoteSettings, RemoteSteps, ServerUrl};
pub use settings::{Origin, Setting, Settings, TORCH};
pub use values::{Handoff, Size, library_names};
