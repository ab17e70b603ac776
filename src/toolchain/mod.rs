//! What is on the machine: toolkits, host compilers and clang.

mod abilities;
mod candidate;
mod clang;
mod discovery;
mod driver;
#[cfg(any(test, fuzzing))]
mod fuzzing;
mod host;
mod layout;
mod locate;
mod machine;
mod memo;
mod native;
mod part;
pub mod probe;
mod resolve;
mod search_root;
mod selection;
mod toolkit;
mod versions;

pub use candidate::{Candidate, Rejected, ToolkitOrigin, Unusable};
pub use clang::Clang;
pub use discovery::{INSTALL_DIR, ROOT_VARIABLES};
pub use driver::InstalledDriver;
#[cfg(any(test, fuzzing))]
pub use fuzzing::read_every_way;
pub use host::{HostCompiler, HostOrigin};
pub use layout::{Layout, Platform, ToolkitDir};
pub use machine::Machine;
pub use memo::Memo;
pub use part::{Component, Part};
pub use resolve::{HostOptions, Toolchain};
pub use selection::ToolkitChoice;
pub use toolkit::Toolkit;
pub use versions::VersionSource;
