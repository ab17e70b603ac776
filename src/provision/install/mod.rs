//! `cudrive install`: toolkits from NVIDIA's wheels or from conda-forge.

mod borrow;
mod conda;
mod fetch;
mod files;
mod installer;
mod locked;
mod plain;
mod progress;
mod provide;
mod request;
mod shelf;
mod toolkit_wheel;
mod wheels;

pub use request::InstallRequest;
pub use shelf::{InstallDir, Installation};
