//! The whole toolchain of a compile.

use std::ffi::OsString;

use super::{Clang, HostCompiler, HostOrigin, Machine, Toolkit};
use crate::args::{Opt, Request};
use crate::cuda::{FrontEndKind, HostLimits, Quirk, QuirkFacts};
use crate::error::{Error, Result};

/// What the command line says about the toolchain.
#[derive(Debug, Clone, Default)]
pub struct HostOptions {
    pub ccbin: Option<OsString>,
    /// `-allow-unsupported-compiler`.
    pub allow_unsupported: bool,
}

impl HostOptions {
    pub fn of(request: &Request) -> Self {
        Self {
            ccbin: request.value(Opt::Ccbin).map(Into::into),
            allow_unsupported: request.has(Opt::AllowUnsupportedCompiler),
        }
    }
}

/// The compiler of CUDA sources, which decides the front end.
#[derive(Debug, Clone)]
pub enum CudaCompiler {
    /// The toolkit's own nvcc and the tools behind it.
    Nvcc,
    Clang(Clang),
}

/// Everything that a compile uses: a toolkit, its compilers, and the quirks of that combination.
#[derive(Debug, Clone)]
pub struct Toolchain {
    pub toolkit: Toolkit,
    pub compiler: CudaCompiler,
    /// The host compiler. It may exceed the toolkit's limits: nvcc only refuses that for CUDA
    /// sources, and says so itself.
    pub host: HostCompiler,
    /// The user has told nvcc to go on with a host compiler beyond those limits.
    pub allow_unsupported: bool,
    pub quirks: Vec<&'static Quirk>,
    /// Why the host compiler is not the default one, for the user to see once.
    pub note: Option<String>,
}

impl Toolchain {
    pub fn resolve(machine: &Machine, options: &HostOptions) -> Result<Self> {
        Self::for_toolkit(machine, machine.select()?, options)
    }

    /// The toolchain that `toolkit` would be used in.
    pub fn for_toolkit(machine: &Machine, toolkit: Toolkit, options: &HostOptions) -> Result<Self> {
        let front_end = machine.front_end(&toolkit)?;
        let clang = (front_end == FrontEndKind::Clang)
            .then(|| clang_for(machine, &toolkit))
            .transpose()?;
        let (host, note) = match machine.named_host(&toolkit, options.ccbin.as_deref())? {
            Some(named) => (named, None),
            None => match &clang {
                Some(clang) => (host_beside_clang(machine, &toolkit, clang), None),
                None => host_for_nvcc(machine, &toolkit, options)?,
            },
        };
        let identity = host.identity.as_ref();
        let quirks = Quirk::active(&QuirkFacts {
            front_end,
            clang: clang.as_ref().map(|clang| clang.release),
            glibc: identity.and_then(|id| id.glibc),
            ..toolkit.quirk_facts()
        });
        Ok(Self {
            toolkit,
            compiler: clang.map_or(CudaCompiler::Nvcc, CudaCompiler::Clang),
            host,
            allow_unsupported: options.allow_unsupported,
            quirks,
            note,
        })
    }

    pub fn front_end(&self) -> FrontEndKind {
        match self.compiler {
            CudaCompiler::Nvcc => FrontEndKind::Nvidia,
            CudaCompiler::Clang(_) => FrontEndKind::Clang,
        }
    }

    /// The clang that compiles CUDA sources, if the front end is clang.
    pub fn clang(&self) -> Option<&Clang> {
        match &self.compiler {
            CudaCompiler::Nvcc => None,
            CudaCompiler::Clang(clang) => Some(clang),
        }
    }

    /// Fails if a quirk refuses this toolchain.
    pub fn check_refusals(&self) -> Result<()> {
        let mut quirks = self.quirks.iter();
        let Some((quirk, fix)) = quirks.find_map(|quirk| Some((quirk, quirk.refusal()?))) else {
            return Ok(());
        };
        let with = self.clang().map_or(self.host.to_string(), Clang::to_string);
        Err(Error::new(quirk.summary)
            .within(format!("{} with {with}", self.toolkit))
            .fix(fix))
    }
}

impl Toolkit {
    /// The facts that select quirks, where no compiler is known.
    pub fn quirk_facts(&self) -> QuirkFacts {
        QuirkFacts {
            toolkit: self.release(),
            front_end: self.own_front_end(),
            clang: None,
            glibc: None,
        }
    }
}

fn clang_for(machine: &Machine, toolkit: &Toolkit) -> Result<Clang> {
    machine
        .clang()
        .map_err(|error| match machine.settings.front_end {
            Some(_) => error,
            None => error.within(format!("{toolkit} has no nvcc")),
        })
}

/// The host compiler that goes with the clang front end. clang links by itself where there is no
/// gcc.
fn host_beside_clang(machine: &Machine, toolkit: &Toolkit, clang: &Clang) -> HostCompiler {
    let gcc = machine
        .default_host(toolkit)
        .filter(|gcc| gcc.identity.is_some());
    gcc.unwrap_or_else(|| machine.host_at(clang.program.clone(), HostOrigin::Substitute))
}

fn host_for_nvcc(
    machine: &Machine,
    toolkit: &Toolkit,
    options: &HostOptions,
) -> Result<(HostCompiler, Option<String>)> {
    let limits = if options.allow_unsupported {
        HostLimits::default()
    } else {
        toolkit.host_limits(machine)
    };
    let Some(default) = machine.default_host(toolkit) else {
        let fix = match machine.fitting_host(limits) {
            Some(other) => format!("add -ccbin {}", other.spelling(machine)),
            None => "install g++ (`apt install g++`), or name a compiler with -ccbin".to_owned(),
        };
        return Err(Error::new("no host compiler: there is no gcc on PATH").fix(fix));
    };
    let Some(other) = (!default.fits(limits))
        .then(|| machine.fitting_host(limits))
        .flatten()
    else {
        return Ok((default, None));
    };
    let note = format!(
        "{default} is too new for CUDA {}, so {other} is the host compiler; -ccbin {} says so without this note",
        toolkit.release(),
        other.spelling(machine)
    );
    Ok((other, Some(note)))
}
