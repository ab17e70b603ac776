//! Toolkits from conda-forge, which has nvcc for CUDA 12 too.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::progress::Progress;
use super::request::{InstallRequest, release_range};
use crate::config::LockedPackage;
use crate::cuda::{FIRST_MAJOR_ON_CONDA, Library, Release, Version};
use crate::error::{Error, Result};
use crate::system::files;
use crate::toolchain::Machine;

/// The package whose version is the compiler's.
pub const NVCC_PACKAGE: &str = "cuda-nvcc-tools";

/// The packages that make a compiler. `cuda-nvcc` would bring a gcc too.
const COMPILER_PACKAGES: [&str; 4] = [
    "cuda-nvcc-impl",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-cccl",
];

/// The libraries that come as wheels all the same. conda-forge builds them against its own
/// libstdc++, so the system's compiler cannot link with them.
const FROM_WHEELS: [&str; 1] = ["nccl"];

/// What a client records of a package that it has installed.
#[derive(Deserialize)]
struct CondaRecord {
    name: String,
    version: String,
    build: String,
    sha256: String,
}

/// micromamba, mamba or conda, so that the user's mirror, proxy and cache settings apply.
pub struct CondaClient<'a> {
    machine: &'a Machine<'a>,
    progress: &'a Progress,
    /// A directory for its temporary files.
    scratch: &'a Path,
    program: PathBuf,
}

impl<'a> CondaClient<'a> {
    pub fn find(machine: &'a Machine, progress: &'a Progress, scratch: &'a Path) -> Result<Self> {
        let program = machine.conda_client().ok_or_else(|| {
            Error::new(
                "installing from conda-forge needs micromamba, mamba or conda, and none is on PATH",
            )
            .fix("install micromamba, which is a single program")
        })?;
        Ok(Self {
            machine,
            progress,
            scratch,
            program,
        })
    }

    /// The release of the newest nvcc.
    pub fn newest_release(&self) -> Result<Release> {
        let answer = self.scratch.join("plan.json");
        let words = ["--dry-run", "--json", NVCC_PACKAGE].map(String::from);
        let command = self.creation(&self.scratch.join("planned"), &words);
        self.progress
            .follow(&self.program, &command.stdout_path(&answer), NVCC_PACKAGE)?;
        let plan: serde_json::Value =
            serde_json::from_slice(&fs_err::read(answer)?).unwrap_or_default();
        let mut linked = plan["actions"]["LINK"].as_array().into_iter().flatten();
        let nvcc = linked.find(|package| package["name"] == NVCC_PACKAGE);
        (nvcc.and_then(|package| package["version"].as_str()))
            .ok_or_else(|| {
                Error::new(format!(
                    "{} finds no {NVCC_PACKAGE}",
                    self.program.display()
                ))
            })?
            .parse()
    }

    /// Makes `prefix`, with the compiler and the libraries of `request`.
    pub fn create_prefix(&self, request: &InstallRequest, prefix: &Path) -> Result<()> {
        let specs = specs(request)?;
        let what = specs.join(" ");
        self.progress.announce(&format!("fetching {what}"));
        self.progress
            .follow(&self.program, &self.creation(prefix, &specs), &what)
    }

    /// Makes `prefix` of just these packages. The client holds each file against the hash that the
    /// channel lists, and that is held against the pinned one here.
    pub fn create_pinned(&self, packages: &[&LockedPackage], prefix: &Path) -> Result<()> {
        let spec = |package: &&LockedPackage| {
            let build = package.build.as_deref().unwrap_or("*");
            format!("{}={}={build}", package.name, package.version)
        };
        let specs: Vec<String> = packages.iter().map(spec).collect();
        self.progress.follow(
            &self.program,
            &self.creation(prefix, &specs),
            "the packages of cudrive.lock",
        )?;
        match packages_in(prefix)?
            .iter()
            .find(|got| !packages.contains(got))
        {
            Some(other) => Err(Error::new(format!(
                "the channel's {} {} does not have the hash that cudrive.lock pins",
                other.name, other.version
            ))
            .fix("if you trust the channel, run `cudrive install --lock`")),
            None => Ok(()),
        }
    }

    fn creation(&self, prefix: &Path, words: &[String]) -> duct::Expression {
        let fixed = "create --yes --override-channels --channel conda-forge --prefix".split(' ');
        let args = (fixed.map(OsString::from))
            .chain([prefix.into()])
            .chain(words.iter().map(Into::into));
        // Only conda adds packages of the user's choice to every prefix.
        let args = args.chain(
            self.program
                .ends_with("conda")
                .then(|| "--no-default-packages".into()),
        );
        // The prefix is a draft, which need not join the user's list of environments.
        duct::cmd(&self.program, args)
            .env("CONDA_REGISTER_ENVS", "false")
            .env("TMPDIR", self.scratch)
            .full_env(&self.machine.env.vars)
    }
}

/// The requirements for pip of the libraries in `request` that a prefix does not get.
pub fn wheels_beside_prefix(request: &InstallRequest, release: Release) -> Vec<String> {
    let names = FROM_WHEELS
        .into_iter()
        .filter(|name| request.with.contains(*name));
    Library::wheels_for(names, release.major, "")
}

/// The packages that are installed in `prefix`.
pub fn packages_in(prefix: &Path) -> Result<Vec<LockedPackage>> {
    let read = |path: &PathBuf| {
        let record: CondaRecord = serde_json::from_slice(&fs_err::read(path)?)
            .map_err(|error| Error::new(error).within(files::name(path)))?;
        Ok(LockedPackage {
            platform: None,
            name: record.name,
            version: record.version,
            build: Some(record.build),
            sha256: [record.sha256].into(),
        })
    };
    let records = files::children_where(&prefix.join("conda-meta"), |name| name.ends_with(".json"));
    records.iter().map(read).collect()
}

fn specs(request: &InstallRequest) -> Result<Vec<String>> {
    let mut specs = Vec::new();
    if let Some(version) = &request.version {
        let range = release_range(version, FIRST_MAJOR_ON_CONDA).ok_or_else(|| {
            Error::new(format!("conda-forge has no nvcc of CUDA {version}: it starts with CUDA {FIRST_MAJOR_ON_CONDA}"))
                .fix("install a newer version, or leave out --from conda to compile with clang")
        })?;
        specs.push(format!("cuda-version{range}"));
        match version.exact() {
            Some(update) if update.patch < Some(Version::UPDATES) => {
                return Err(Error::new(format!(
                    "conda-forge's packages do not record an update such as {update}"
                ))
                .fix(format!(
                    "name the release: `cudrive install {} --from conda`",
                    update.release
                )));
            }
            Some(build) => specs.push(format!("{NVCC_PACKAGE}={build}")),
            None => {}
        }
    }
    let mut packages = Vec::from(COMPILER_PACKAGES);
    for name in (request.with.iter()).filter(|name| !FROM_WHEELS.contains(&name.as_str())) {
        for package in Library::named(name)?.conda_packages() {
            if !packages.contains(&package) {
                packages.push(package);
            }
        }
    }
    specs.extend(packages.into_iter().map(String::from));
    Ok(specs)
}
