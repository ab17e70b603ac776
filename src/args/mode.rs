//! What a call makes.

use super::{Opt, Request};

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

/// Where several modes are named, the earliest stage wins.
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
}

impl Request {
    pub fn mode(&self) -> Mode {
        match STAGES.iter().find(|(opt, _)| self.has(*opt)) {
            Some((_, Mode::Cubin | Mode::Fatbin)) if self.has(Opt::DeviceLink) => Mode::DeviceLink,
            Some((_, mode)) => *mode,
            None => Mode::Link,
        }
    }
}
