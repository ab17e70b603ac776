//! The libraries of a link: the user's, and the CUDA runtime.

use std::ffi::OsString;

use super::context::PlanContext;
use super::facts::ClangFacts;
use super::words::{glued, unquoted};
use crate::args::{Opt, Request};
use crate::error::{Error, Result};
use crate::toolchain::Part;

/// How a runtime library is linked, as `-cudart` or `-cudadevrt` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    None,
    Shared,
    Static,
}

impl Linkage {
    /// The value of the option `library`, if the request has it.
    pub fn of(request: &Request, library: Opt) -> Option<Self> {
        request.value(library).map(|value| match value.to_str() {
            Some("none") => Self::None,
            Some("shared") => Self::Shared,
            _ => Self::Static,
        })
    }
}

/// The `-L` flags for the toolkit's libraries. CMake finds the link line by this text.
pub fn toolkit_library_dirs(facts: &ClangFacts) -> [OsString; 2] {
    let lib = &facts.view.lib;
    [glued("-L", lib.join("stubs")), glued("-L", lib)]
}

/// The user's `-L` and `-l`, then the toolkit's directories.
pub fn library_flags(PlanContext { request, facts, .. }: PlanContext) -> Vec<OsString> {
    let named = |opt, flag| {
        let items = unquoted(request, opt).into_iter();
        items.map(move |item| glued(flag, item))
    };
    named(Opt::LibraryPath, "-L")
        .chain(named(Opt::Library, "-l"))
        .chain(toolkit_library_dirs(facts))
        .collect()
}

/// The flag for the device runtime, unless it is missing or declined.
pub fn device_runtime(PlanContext { request, facts, .. }: PlanContext) -> Option<OsString> {
    let is_wanted = facts.toolkit.has_device_runtime
        && Linkage::of(request, Opt::Cudadevrt) != Some(Linkage::None);
    is_wanted.then(|| "-lcudadevrt".into())
}

/// The flags that link the device runtime and the host runtime.
pub fn runtimes(context: PlanContext) -> Result<Vec<OsString>> {
    let PlanContext { request, facts, .. } = context;
    let mut words = Vec::from_iter(device_runtime(context));
    match Linkage::of(request, Opt::Cudart) {
        Some(Linkage::None) => words.clear(),
        Some(Linkage::Shared) => words.push("-lcudart".into()),
        Some(Linkage::Static) | None if facts.toolkit.has_static_runtime => {
            words.extend(["-lcudart_static", "-lrt", "-lpthread", "-ldl"].map(Into::into));
        }
        Some(Linkage::Static) => {
            let toolkit = &facts.toolkit;
            return Err(Error::new(format!("{toolkit} has no static runtime"))
                .fix("drop -cudart static, and the shared one is linked"));
        }
        None => {
            // Nobody asked for a shared runtime, so nobody will have told the loader where it is.
            words.extend(["-lcudart", "-Xlinker", "-rpath", "-Xlinker"].map(Into::into));
            words.push(match facts.host.cross_target {
                Some(_) => facts.view.lib.clone().into(),
                None => facts.toolkit.require(Part::Runtime)?.into(),
            });
        }
    }
    Ok(words)
}
