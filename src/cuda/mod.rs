//! Knowledge about CUDA, as data. Nothing here touches the machine.

mod clang;
mod driver;
mod driver_parse;
mod front_end;
mod gpu;
mod host;
mod list;
mod loading;
#[cfg(test)]
mod page;
mod ptx;
mod quirk;
mod release;
mod requirement;
mod standard;
mod target;
mod version;

pub use clang::{CLASSIC_DRIVER, ClangRelease, NVCC_ABI};
pub use driver::DriverVersion;
pub use front_end::FrontEndKind;
pub use gpu::Gpu;
pub use host::{HostFamily, HostLimits};
pub use list::{ListEntry, parse_list};
pub use loading::{
    driver_for_cubins, driver_for_gpu, driver_for_ptx, driver_for_zstd, newest_release_for,
    release_of_ptx,
};
pub use ptx::PtxVersion;
pub use quirk::{Quirk, QuirkEffect, QuirkFacts, QuirkHeader, Span};
pub use release::{
    FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, RELEASES, ReleaseInfo, known_targets,
};
pub use requirement::Requirement;
pub use standard::Standard;
pub use target::{Target, Variant};
pub use version::{Release, Version};
