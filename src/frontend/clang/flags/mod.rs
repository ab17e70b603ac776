//! nvcc's options as the flags of clang and of the host compiler.

mod device_code;
mod editor;
mod gcc_only;
mod host_only;
mod preprocessor;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

pub use self::editor::editor_flags;
use self::host_only::shared_with_device;
use super::check::WARNING_KINDS;
use super::words::{flags_if, glued, host_words};
use super::{ClangFacts, Images};
use crate::args::{Opt, Request};
use crate::cuda::{CLASSIC_DRIVER, ClangRelease, NVCC_ABI, QuirkEffect, Target};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

pub struct Flags<'a> {
    pub request: &'a Request,
    pub facts: &'a ClangFacts,
    pub images: &'a Images,
}

impl Flags<'_> {
    /// All that decides how clang reads a CUDA source on one side.
    pub fn language(&self, side: Side, arch: Target) -> Vec<OsString> {
        let mut flags = self.toolkit(side, arch);
        flags.extend(self.quirks(side));
        flags.push(glued("-std=", self.standard()));
        flags.extend(self.cxx_library());
        flags.extend(self.cross_target());
        flags.extend(self.warnings());
        flags.extend(self.cuda_macros(side, arch));
        let mut words = host_words(self.request);
        words.retain(|word| !gcc_only::is_idle(word));
        if side == Side::Device {
            words = shared_with_device(words);
        }
        flags.extend(words);
        flags.extend(self.dialect());
        flags.extend(self.preprocessor(true));
        flags
    }

    /// The flags of the host compiler for a source that is not CUDA. They are nvcc's.
    pub fn plain(&self, is_cxx: bool) -> Vec<OsString> {
        let mut flags = vec!["-D__NVCC__".into()];
        flags.extend(self.version_macros());
        flags.extend(host_words(self.request));
        flags.extend(self.host_code());
        if is_cxx {
            flags.extend(self.request.value(Opt::Std).map(|std| glued("-std=", std)));
            flags.extend(self.dialect());
        }
        flags.extend(self.preprocessor(false));
        flags
    }

    /// How host code is generated.
    pub fn host_code(&self) -> Vec<OsString> {
        let request = self.request;
        let level = request
            .value(Opt::Optimize)
            .map(|level| match level.as_bytes() {
                [b'0'..=b'2'] => glued("-O", level),
                _ => "-O3".into(),
            });
        let switches = flags_if([
            (request.has(Opt::Debug), "-g"),
            (request.has(Opt::Profile), "-pg"),
            (request.has(Opt::NoWarnings), "-w"),
        ]);
        level.into_iter().chain(switches).collect()
    }

    /// What clang would otherwise detect for itself, and get wrong on a toolkit newer than it is.
    fn toolkit(&self, side: Side, arch: Target) -> Vec<OsString> {
        let (clang, release) = (self.facts.clang.release, self.facts.toolkit.release());
        let mut flags = vec![
            "-x".into(),
            "cuda".into(),
            match side {
                Side::Host => "--cuda-host-only".into(),
                Side::Device => "--cuda-device-only".into(),
            },
            format!("--cuda-gpu-arch={arch}").into(),
            glued("--cuda-path=", &self.facts.view.root),
            "--no-cuda-version-check".into(),
            "-nocudalib".into(),
        ];
        if let Some(runtime) = clang.runtime_for(release) {
            let version = format!("-target-sdk-version={runtime}");
            flags.extend(["-Xclang".into(), version.into()]);
        }
        // For a target that is newer than the table, clang chooses.
        let has_known_target = side == Side::Device && ClangRelease::first_with(arch).is_some();
        if let Some(ptx) = clang.ptx_for(release).filter(|_| has_known_target) {
            let feature = format!("+ptx{}{}", ptx.major, ptx.minor);
            if clang.has_feature_option() {
                flags.push(glued("--cuda-feature=", feature));
            } else {
                flags.extend(["-Xclang", "-target-feature", "-Xclang", &feature].map(Into::into));
            }
        }
        flags.extend(self.request.is_rdc().then(|| "-fgpu-rdc".into()));
        flags
    }

    /// The processor and the C library of a host compiler that is for another machine.
    fn cross_target(&self) -> Vec<OsString> {
        let host = &self.facts.host;
        let Some(triple) = &host.cross_target else {
            return Vec::new();
        };
        let dirs = host
            .c_library_dirs
            .iter()
            .flat_map(|dir| ["-idirafter".into(), dir.into()]);
        let flags = [glued("--target=", triple), "-nostdlibinc".into()];
        flags.into_iter().chain(dirs).collect()
    }

    fn quirks(&self, side: Side) -> Vec<OsString> {
        let quirks = self.facts.quirks.iter();
        let flags = quirks
            .flat_map(|quirk| quirk.effects)
            .flat_map(move |it| match it {
                QuirkEffect::Flags(flags) => *flags,
                QuirkEffect::DeviceFlags(flags) if side == Side::Device => flags,
                _ => &[],
            });
        let current = |&flag: &&'static str| match flag {
            CLASSIC_DRIVER if self.facts.has_nvcc_abi => NVCC_ABI,
            _ => flag,
        };
        flags.map(current).map(OsString::from).collect()
    }

    /// Without `-std`, nvcc has the host compiler's default, and older clangs have an older one.
    fn standard(&self) -> &OsStr {
        match self.request.value(Opt::Std) {
            Some(named) if named == "c++23" => "c++2b".as_ref(),
            Some(named) => named,
            None if self.facts.toolkit.release().major < 11 => "gnu++14".as_ref(),
            None => "gnu++17".as_ref(),
        }
    }

    /// The library that the linker will link. clang would take the newest that is installed.
    fn cxx_library(&self) -> Vec<OsString> {
        let words = host_words(self.request);
        let is_named = self.request.has(Opt::Stdlib)
            || (words.iter()).any(|word| word.as_bytes().starts_with(b"-stdlib"));
        let can_choose = !is_named && self.facts.clang.release.has_library_option();
        let host = &self.facts.host;
        // clang drops the first flag's directories under -nostdlibinc.
        let flag = host
            .cross_target
            .as_ref()
            .map_or("-stdlib++-isystem", |_| "-idirafter");
        let dirs = host.cxx_library_dirs.iter();
        dirs.filter(|_| can_choose)
            .flat_map(|dir| [flag.into(), dir.into()])
            .collect()
    }

    fn warnings(&self) -> Vec<OsString> {
        let request = self.request;
        // Host flags are written for gcc, and for the link too.
        let mut flags = Vec::from_iter(flags_if([
            (true, "-Qunused-arguments"),
            (true, "-Wno-unknown-warning-option"),
            (true, "-Wno-ignored-optimization-argument"),
            (true, "-Wno-unknown-cuda-version"),
            (request.has(Opt::NoWarnings), "-w"),
            (request.has(Opt::Wreorder), "-Wreorder"),
            (request.has(Opt::Wconversion), "-Wconversion"),
            (
                request.has(Opt::WnoDeprecatedDeclarations),
                "-Wno-deprecated-declarations",
            ),
        ]));
        let errors = request.list(Opt::Werror);
        let asked = WARNING_KINDS
            .iter()
            .filter(|(kind, _)| errors.iter().any(|asked| asked == kind));
        flags.extend(asked.filter_map(|(_, flag)| flag.map(OsString::from)));
        for (opt, flag) in [
            (Opt::MaxErrors, "-ferror-limit="),
            (Opt::TemplateBacktraceLimit, "-ftemplate-backtrace-limit="),
        ] {
            flags.extend(request.value(opt).map(|value| glued(flag, value)));
        }
        flags
    }

    /// C++ options that every C++ compiler spells alike.
    fn dialect(&self) -> Vec<OsString> {
        let request = self.request;
        let valued = [
            (Opt::Stdlib, "-stdlib="),
            (Opt::TemplateDepth, "-ftemplate-depth="),
        ];
        valued
            .into_iter()
            .filter_map(|(opt, flag)| Some(glued(flag, request.value(opt)?)))
            .chain(flags_if([(
                request.has(Opt::NoExceptions),
                "-fno-exceptions",
            )]))
            .collect()
    }
}
