//! Knowledge about CUDA, as data. Nothing here touches the machine.

mod clang;
mod driver;
mod driver_parse;
mod front_end;
mod gpu;
mod gpu_guess;
mod gpu_names;
mod host;
mod library;
mod list;
mod loading;
#[cfg(test)]
mod page;
mod ptx;
mod quirk;
mod release;
mod requirement;
mod soname;
mod standard;
mod target;
mod version;

pub use clang::{CLASSIC_DRIVER, ClangRelease, NVCC_ABI};
pub use driver::DriverVersion;
pub use front_end::FrontEndKind;
pub use gpu::Gpu;
pub use gpu_names::GpuNames;
pub use host::{HostFamily, HostLimits};
pub use library::{FIRST_MAJOR_ON_CONDA, Library};
pub use list::{ListEntry, parse_list, parse_named_list};
pub use loading::{
    ORIN_JOINS_ITS_FAMILY, driver_for_cubins, driver_for_gpu, driver_for_ptx, driver_for_zstd,
    last_driver_for_gpu, newest_release_for, release_of_ptx,
};
pub use ptx::PtxVersion;
pub use quirk::{Quirk, QuirkEffect, QuirkFacts, QuirkHeader, Span};
pub use release::{
    FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, RELEASES, ReleaseInfo, known_targets,
};
pub use requirement::Requirement;
pub use soname::{DRIVER_SONAME, is_cuda_library, runtime_major, soname_major};
pub use standard::Standard;
pub use target::{Target, Variant};
pub use version::{Release, Version};
