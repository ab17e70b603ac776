//! Host compilers: what one is, and which one to use.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::layout::Profile;
use super::machine::split_suffix;
use super::versions::defined_number;
use super::{CrossFiles, Machine, Part, Toolkit};
use crate::cuda::{HostFamily, HostLimits, Release, Version};
use crate::error::{Error, Result};
use crate::flags::VariableUse;
use crate::system::files;
use crate::text::shell::pasteable;

/// How long a host compiler may take to identify itself. It is generous, since quirks depend on the
/// answer and a parallel build can starve a probe for seconds.
const IDENTIFY_TIME_LIMIT: Duration = Duration::from_secs(20);

/// Macros of compilers that also define gcc's or clang's.
const OTHER_COMPILER_MACROS: [&str; 4] = [
    "__NVCOMPILER",
    "__INTEL_COMPILER",
    "__INTEL_LLVM_COMPILER",
    "__ibmxl__",
];

/// How the host compiler was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HostOrigin {
    /// `-ccbin`.
    Option,
    /// `NVCC_CCBIN`.
    Variable,
    /// The `gcc` that nvcc would take.
    Default,
    /// Found on PATH, in place of a default that cannot serve.
    Substitute,
}

/// The C++ compiler that compiles host code and links.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostCompiler {
    /// Its absolute path, with links kept: a compiler's name decides how it behaves.
    pub program: PathBuf,
    pub origin: HostOrigin,
    /// Which compiler it is. `None` if it does not preprocess C++ as gcc does.
    pub identity: Option<HostIdentity>,
}

/// What a host compiler says of itself when it preprocesses an empty file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostIdentity {
    pub family: HostFamily,
    pub version: Version,
    /// The glibc of the headers that it compiles against. `None` for another C library.
    pub glibc: Option<Release>,
    /// Its built-in search path for C++, in order.
    pub include_dirs: Vec<PathBuf>,
    /// What it compiles for.
    pub target: Triple,
}

/// A processor and a system, such as `aarch64-linux-gnu`. Empty if the compiler names none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Triple(String);

impl Triple {
    pub fn processor(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "arm64" => "aarch64",
            processor => processor,
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl HostCompiler {
    pub fn fits(&self, limits: HostLimits) -> bool {
        self.identity
            .as_ref()
            .is_none_or(|id| limits.admit(id.family, id.version.release.major))
    }

    /// The directories of its C++ library.
    pub fn cxx_library_dirs(&self) -> impl Iterator<Item = &Path> {
        let dirs = self
            .identity
            .iter()
            .flat_map(|id| &id.include_dirs)
            .map(PathBuf::as_path);
        dirs.filter(|dir| dir.iter().any(|name| name == "c++"))
    }

    /// Its target, if that is another processor than this machine's.
    pub fn cross_target(&self) -> Option<&Triple> {
        let target = &self.identity.as_ref()?.target;
        let processor = target.processor();
        (!processor.is_empty() && !processor.starts_with(std::env::consts::ARCH)).then_some(target)
    }

    /// The processor of [`Self::cross_target`], if that is ordinary Linux.
    pub fn cross_processor(&self) -> Option<&str> {
        let target = self.cross_target()?;
        (target.0.contains("-linux") && !target.0.contains("android")).then(|| target.processor())
    }

    /// The directories of its C library: all but those of the C++ library and the compiler's own
    /// headers.
    pub fn c_library_dirs(&self) -> impl Iterator<Item = &Path> {
        let is_own = |dir: &Path| {
            let owner = |up: usize| dir.ancestors().nth(up).and_then(Path::file_name);
            let is_gccs = owner(3).is_some_and(|name| name == "gcc" || name == "gcc-cross");
            is_gccs || owner(2) == Some("clang".as_ref())
        };
        let dirs = self.identity.iter().flat_map(|id| &id.include_dirs);
        dirs.map(PathBuf::as_path)
            .filter(move |dir| !is_own(dir) && !dir.iter().any(|name| name == "c++"))
    }

    /// The program that links C++: `g++-12` beside `gcc-12`.
    pub fn linker(&self) -> PathBuf {
        let name = files::name(&self.program);
        let (stem, suffix) = name.split_at(split_suffix(name).0.len());
        [("gcc", "g++"), ("clang", "clang++"), ("cc", "c++")]
            .into_iter()
            .find_map(|(c, cxx)| Some(format!("{}{cxx}{suffix}", stem.strip_suffix(c)?)))
            .map(|name| self.program.with_file_name(name))
            .filter(|linker| linker.is_file())
            .unwrap_or_else(|| self.program.clone())
    }

    /// What to type after `-ccbin`: the bare name where PATH leads to this program.
    pub fn spelling(&self, machine: &Machine) -> String {
        let name = files::name(&self.program);
        if machine.which(name).as_ref() == Some(&self.program) {
            pasteable(name)
        } else {
            pasteable(&self.program)
        }
    }
}

impl Toolkit {
    /// Its files for the platform of `host`, if that is a cross compiler for another than its own.
    /// Jetson's come before the servers', as they do for nvcc and CMake.
    pub fn cross_files(&self, host: &HostCompiler) -> Option<&CrossFiles> {
        let processor = host.cross_processor()?;
        let mut others = self
            .cross
            .iter()
            .filter(|_| !self.platform.is_for(processor));
        others.find(|files| files.platform.is_for(processor))
    }
}

/// `gcc 12.2.0 (/usr/bin/gcc)`.
impl fmt::Display for HostCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.identity {
            Some(id) => write!(
                f,
                "{} {} ({})",
                id.family,
                id.version,
                self.program.display()
            ),
            None => self.program.display().fmt(f),
        }
    }
}

impl Machine<'_> {
    /// The compiler that `-ccbin` or `NVCC_CCBIN` names, if either does.
    pub fn named_host(
        &self,
        toolkit: &Toolkit,
        ccbin: Option<&OsStr>,
    ) -> Result<Option<HostCompiler>> {
        let (name, origin, flag) = match (ccbin, self.env.var("NVCC_CCBIN")) {
            (Some(name), _) => (name, HostOrigin::Option, "-ccbin"),
            (None, Some(name)) => (name, HostOrigin::Variable, "NVCC_CCBIN"),
            (None, None) => return Ok(None),
        };
        let as_dir = self.env.cwd.join(name);
        let program = if as_dir.is_dir() {
            self.which(as_dir.join("gcc"))
        } else {
            self.which_for(toolkit, name)
        };
        let program = program.ok_or_else(|| {
            let example = self
                .host_compilers()
                .first()
                .map_or("g++".to_owned(), |host| host.spelling(self));
            Error::new(format!(
                "{flag} names {}, where there is no host compiler",
                name.display()
            ))
            .fix(format!(
                "name one program or its directory, such as -ccbin {example}"
            ))
        })?;
        Ok(Some(self.host_at(program, origin)))
    }

    /// The `gcc` that nvcc takes: the one that its profile names, if it names one.
    pub fn default_host(&self, toolkit: &Toolkit) -> Option<HostCompiler> {
        let named = toolkit
            .path(Part::Nvcc)
            .and_then(Path::parent)
            .and_then(|bin| {
                self.which(
                    Profile::beside(self, bin)
                        .dirs("compiler-bindir", "")
                        .first()?
                        .join("gcc"),
                )
            });
        let program = named.or_else(|| self.which_for(toolkit, "gcc".as_ref()))?;
        Some(self.host_at(program, HostOrigin::Default))
    }

    /// Looks a program up as the toolkit's nvcc would. nvcc puts its own directory first on PATH,
    /// and Debian and conda have compilers there.
    fn which_for(&self, toolkit: &Toolkit, name: &OsStr) -> Option<PathBuf> {
        let is_bare = Path::new(name).file_name() == Some(name);
        let nvcc = toolkit.path(Part::Nvcc).filter(|_| is_bare);
        nvcc.and_then(|nvcc| self.which(nvcc.with_file_name(name)))
            .or_else(|| self.which(name))
    }

    /// Every working g++ and clang++ on PATH: gcc before clang, then the newest, then a name with a version.
    pub fn host_compilers(&self) -> Vec<HostCompiler> {
        self.hosts_called(&["g++", "clang++"], |_| true)
    }

    /// The newest g++ on PATH within `limits`, else the newest such clang++.
    pub fn fitting_host(&self, limits: HostLimits) -> Option<HostCompiler> {
        [("g++", HostFamily::Gcc), ("clang++", HostFamily::Clang)]
            .into_iter()
            .find_map(|(stem, family)| {
                let hosts = self.hosts_called(&[stem], |major| limits.admit(family, major));
                hosts.into_iter().find(|host| host.fits(limits))
            })
    }

    /// The working compilers on PATH that are named after one of `stems`, best first. A name's
    /// version, where it has one, saves the probe of a compiler that is not `wanted`.
    fn hosts_called(&self, stems: &[&str], wanted: impl Fn(u32) -> bool) -> Vec<HostCompiler> {
        let mut programs = self.versioned_programs(stems);
        programs.sort_by_key(|(_, major)| major.is_none());
        let mut seen = HashSet::new();
        let mut hosts: Vec<HostCompiler> = programs
            .into_iter()
            .filter(|(program, major)| {
                major.is_none_or(&wanted) && seen.insert(program.canonicalize().ok())
            })
            .map(|(program, _)| self.host_at(program, HostOrigin::Substitute))
            .filter(|host| host.identity.is_some())
            .collect();
        hosts.sort_by_key(|host| {
            host.identity
                .as_ref()
                .map(|id| (id.family != HostFamily::Gcc, Reverse(id.version)))
        });
        hosts
    }

    pub(super) fn host_at(&self, program: PathBuf, origin: HostOrigin) -> HostCompiler {
        let args = [
            "-E",
            "-dM",
            "-v",
            "-x",
            "c++",
            "-include",
            "features.h",
            "/dev/null",
        ];
        let names = VariableUse::CompilerSearch.names();
        let key = (args, Vec::from_iter(names.map(|name| self.env.var(name))));
        let identity = self.memo.remember_resting_on(&program, &key, || {
            let identity = self
                .ask_within(IDENTIFY_TIME_LIMIT, &program, &args)
                .and_then(|text| identify(&text))
                .ok_or(())?;
            // The C library is upgraded apart from the compiler, and clang takes the newest gcc's C++ library.
            let libraries = identity
                .include_dirs
                .iter()
                .map(|dir| dir.join("features.h"));
            let gccs = identity
                .include_dirs
                .iter()
                .filter_map(|dir| dir.parent().filter(|dir| dir.ends_with("c++")));
            let rests_on = libraries.chain(gccs.map(Path::to_owned)).collect();
            Ok::<_, ()>((identity, rests_on))
        });
        HostCompiler {
            program,
            origin,
            identity: identity.ok(),
        }
    }
}

/// Reads the macros and the search path that `-E -dM -v` prints.
fn identify(text: &str) -> Option<HostIdentity> {
    let number = |name| defined_number(text, name);
    let release = |major, minor| Some(Release::new(number(major)?, number(minor)?));
    let version = |[major, minor, patch]: [&'static str; 3]| {
        Some(Version {
            release: release(major, minor)?,
            patch: number(patch),
        })
    };
    let (family, version) =
        match version(["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]) {
            Some(version) => (HostFamily::Clang, version),
            None => (
                HostFamily::Gcc,
                version(["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"])?,
            ),
        };
    let search_path = text
        .lines()
        .skip_while(|line| !line.starts_with("#include <...>"))
        .skip(1);
    Some(HostIdentity {
        family: if OTHER_COMPILER_MACROS
            .iter()
            .any(|name| number(name).is_some())
        {
            HostFamily::Other
        } else {
            family
        },
        version,
        glibc: release("__GLIBC__", "__GLIBC_MINOR__"),
        include_dirs: search_path
            .map_while(|line| line.strip_prefix(' '))
            .map(PathBuf::from)
            .collect(),
        target: Triple(
            (text.lines().find_map(|line| line.strip_prefix("Target: ")))
                .unwrap_or_default()
                .to_owned(),
        ),
    })
}
