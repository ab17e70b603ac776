//! What a call makes.

use super::item::ItemList;
use super::table::Opt;

/// The last stage of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Preprocess,
    Dependencies,
    Ptx,
    OptixIr,
    Ltoir,
    Cubin,
    Fatbin,
    /// `-tilebc`, `-tilecubin` or `-tilefatbin`.
    Tile,
    Cuda,
    Compile,
    /// With `-cubin` or `-fatbin`, it stops at that file.
    DeviceLink,
    Lib,
    Link,
    Run,
}

/// The mode that each option asks for. Where several are named, the earliest stage wins.
const STAGES: &[(Opt, Mode)] = &[
    (Opt::Preprocess, Mode::Preprocess),
    (Opt::Deps, Mode::Dependencies),
    (Opt::UserDeps, Mode::Dependencies),
    (Opt::Ptx, Mode::Ptx),
    (Opt::OptixIr, Mode::OptixIr),
    (Opt::Ltoir, Mode::Ltoir),
    (Opt::Cubin, Mode::Cubin),
    (Opt::Fatbin, Mode::Fatbin),
    (Opt::Tilebc, Mode::Tile),
    (Opt::Tilecubin, Mode::Tile),
    (Opt::Tilefatbin, Mode::Tile),
    (Opt::Cuda, Mode::Cuda),
    (Opt::Compile, Mode::Compile),
    (Opt::DeviceC, Mode::Compile),
    (Opt::DeviceW, Mode::Compile),
    (Opt::DeviceLink, Mode::DeviceLink),
    (Opt::Lib, Mode::Lib),
    (Opt::Link, Mode::Link),
    (Opt::Run, Mode::Run),
];

impl Mode {
    /// Whether all inputs go into one output.
    pub fn links(self) -> bool {
        matches!(self, Self::DeviceLink | Self::Lib | Self::Link | Self::Run)
    }

    pub(super) fn of(items: &ItemList) -> Self {
        match STAGES.iter().find(|(opt, _)| items.has(*opt)) {
            Some((_, Self::Cubin | Self::Fatbin)) if items.has(Opt::DeviceLink) => Self::DeviceLink,
            Some((_, mode)) => *mode,
            None => Self::Link,
        }
    }
}
