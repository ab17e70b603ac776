//! Rules about what the compilers are asked for: the host compiler and the standard.

use super::checker::Checker;
use super::{Code, Finding, Severity};
use crate::cuda::{HostFamily, Standard};
use crate::text::either;
use crate::text::shell::pasteable;
use crate::toolchain::{HostCompiler, HostIdentity, HostOrigin};

/// The first gcc and the first clang for which nvcc honours each standard.
const STANDARD_SINCE: [(Standard, u32, u32); 4] = [
    (Standard::Cxx14, 5, 3),
    (Standard::Cxx17, 7, 8),
    (Standard::Cxx20, 10, 10),
    (Standard::Cxx23, 14, 18),
];

impl Checker<'_> {
    pub(super) fn host_compiler(&self) -> Option<Finding> {
        let substituted = || {
            let note = self.toolchain.note.as_ref()?;
            Some(Finding::note(Code::HostSubstituted, note))
        };
        (self.unusable_host())
            .or_else(|| self.host_too_new())
            .or_else(substituted)
    }

    pub(super) fn unusable_host(&self) -> Option<Finding> {
        let host = &self.toolchain.host;
        host.identity.is_none().then(|| {
            let install = "install its C++ compiler (`apt install g++`)".to_owned();
            Finding::error(
                Code::NoCompiler,
                format!("the host compiler {host} cannot compile C++"),
            )
            .fix(either([self.use_host(|_| true), Some(install)]))
        })
    }

    pub(super) fn host_too_new(&self) -> Option<Finding> {
        let (toolkit, host) = (self.toolkit(), &self.toolchain.host);
        let limits = toolkit.host_limits(self.machine);
        if !self.uses_nvcc() || host.fits(limits) {
            return None;
        }
        let identity = host.identity.as_ref()?;
        let (family, limit) = (identity.family, limits.newest(identity.family)?);
        let install = || {
            let driver = if family == HostFamily::Gcc {
                "g++"
            } else {
                "clang++"
            };
            format!("install {family} {limit}, and use -ccbin {driver}-{limit}")
        };
        let newer_toolkit = self.switch_to(
            |other| other.has_nvcc() && host.fits(other.host_limits(self.machine)),
            |row| host.fits(row.host_limits),
        );
        let message =
            format!("{host} is too new for {toolkit}, which takes {family} {limit} at most");
        let other_host = self.use_host(|_| true).unwrap_or_else(install);
        let severity = if self.toolchain.allow_unsupported {
            Severity::Warning
        } else {
            Severity::Error
        };
        let fix = either([Some(other_host), newer_toolkit]);
        Some(Finding::new(severity, Code::HostTooNew, message).fix(fix))
    }

    /// The flag for the best installed compiler that is within the toolkit's limits and `serves`.
    pub(super) fn use_host(&self, serves: impl Fn(&HostCompiler) -> bool) -> Option<String> {
        let limits = self.toolkit().host_limits(self.machine);
        let mut hosts = self
            .machine
            .host_compilers()
            .into_iter()
            .chain(self.machine.cxx());
        let host = hosts.find(|host| (!self.uses_nvcc() || host.fits(limits)) && serves(host))?;
        Some(format!("use -ccbin {}", host.spelling(self.machine)))
    }

    /// The finding, if the build's own C++ compiler has another C library than the host compiler.
    /// It is a warning where `CXX` has the older one, since builds link with `CXX`.
    pub(super) fn builds_compiler(&self) -> Option<Finding> {
        let (host, cxx) = (&self.toolchain.host, self.machine.cxx()?);
        let (own, other) = (host.identity.as_ref()?, cxx.identity.as_ref()?);
        if own.glibc == other.glibc || own.target.processor() != other.target.processor() {
            return None;
        }
        let library = |id: &HostIdentity| match id.glibc {
            Some(release) => format!("glibc {release}"),
            None => "a C library other than glibc".to_owned(),
        };
        let message = format!(
            "CXX is {cxx} with {}, but the host compiler is {host} with {}, so what one builds may not link with the other",
            library(other),
            library(own)
        );
        let fits = !self.uses_nvcc() || cxx.fits(self.toolkit().host_limits(self.machine));
        let name = cxx.spelling(self.machine);
        let adopt = match host.origin {
            HostOrigin::Option => format!("use -ccbin {name}"),
            _ => format!("export NVCC_CCBIN={name}"),
        };
        let follow = format!("export CXX={}", pasteable(host.linker()));
        let severity = match own.glibc {
            Some(_) if other.glibc > own.glibc => Severity::Note,
            _ => Severity::Warning,
        };
        let fix = either([fits.then_some(adopt), Some(follow)]);
        Some(Finding::new(severity, Code::MixedCLibraries, message).fix(fix))
    }

    /// The finding, if nvcc or its host compiler lacks the standard. What clang makes of one is for
    /// the probe program to find out.
    pub(super) fn standard(&self, wanted: Standard) -> Option<Finding> {
        if !self.uses_nvcc() {
            return None;
        }
        match self.toolkit().newest_standard(self.machine) {
            Some(newest) if newest < wanted => Some(self.unknown_standard(wanted, newest)),
            _ => self.ignored_standard(wanted),
        }
    }

    fn unknown_standard(&self, wanted: Standard, newest: Standard) -> Finding {
        let newer_toolkit = self.switch_to(
            |other| other.has_nvcc() && other.newest_standard(self.machine) >= Some(wanted),
            |row| row.newest_standard >= wanted,
        );
        let message = format!(
            "{} has no {wanted}: its newest standard is {newest}",
            self.toolkit()
        );
        Finding::error(Code::UnsupportedStandard, message)
            .fix(either([newer_toolkit, Some(format!("use -std={newest}"))]))
    }

    /// The finding for a host compiler that is too old for the standard. It is a warning, since
    /// nvcc goes on with the host's default.
    fn ignored_standard(&self, wanted: Standard) -> Option<Finding> {
        let &(_, gcc, clang) = STANDARD_SINCE.iter().find(|row| row.0 == wanted)?;
        let honours = |host: &HostCompiler| {
            host.identity.as_ref().is_none_or(|id| match id.family {
                HostFamily::Gcc => id.version.release.major >= gcc,
                HostFamily::Clang => id.version.release.major >= clang,
                HostFamily::Other => true,
            })
        };
        let host = &self.toolchain.host;
        (!honours(host)).then(|| {
            let install = || format!("install gcc {gcc}, and use -ccbin g++-{gcc}");
            let message = format!("with {host}, nvcc ignores -std={wanted}");
            Finding::warning(Code::StandardIgnored, message)
                .fix(self.use_host(honours).unwrap_or_else(install))
        })
    }
}
