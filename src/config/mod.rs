//! cudrive's own settings, each with its origin.

mod base_dir;
mod directories;
mod environment;
mod file;
mod lock;
mod options;
mod pin;
mod settings;
mod values;

pub use base_dir::BaseDir;
pub use environment::Environment;
pub use file::CheckTable;
pub use lock::{CrossPlatform, Lock, LockedPackage, PackageSource};
pub use options::Options;
pub use pin::Pin;
pub use settings::{Origin, Setting, Settings, TORCH};
pub use values::{Handoff, Size, library_names};
