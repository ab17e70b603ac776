//! What is on the machine: toolkits, host compilers and clang.

mod abilities;
mod choice;
mod clang;
mod clang_search;
mod cxx;
mod discovery;
mod driver;
mod driver_library;
mod environments;
mod foreign;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod host;
mod installs;
mod layout;
mod libraries;
mod loader;
mod locate;
mod machine;
mod native;
mod old_cards;
mod origin;
mod part;
pub mod probe;
mod rejected;
mod resolve;
mod runtime_library;
mod search_root;
mod selection;
mod toolkit;
mod torch;
mod versions;

pub use choice::ToolkitChoice;
pub use clang::Clang;
pub use discovery::{Candidate, ROOT_VARIABLES};
pub use driver::InstalledDriver;
pub use driver_library::{DriverKind, DriverLibrary};
#[cfg(any(test, fuzzing))]
pub use fuzzing::read_every_way;
pub use host::{HostCompiler, HostIdentity, HostOrigin};
pub use installs::InstallName;
pub use layout::{AARCH64_WHEELS, CrossFiles, Layout, Platform, ToolkitDir};
pub use loader::{FoundLibrary, Loader, Route};
pub use machine::Machine;
pub use origin::ToolkitOrigin;
pub use part::{Component, Part};
pub use rejected::{Rejected, Unusable};
pub use resolve::{HostOptions, Toolchain};
pub use toolkit::Toolkit;
pub use torch::Torch;
pub use versions::VersionSource;
