//! uv or pip, which fetch the wheels, so that the user's index, proxy and cache settings apply.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::progress::Progress;
use crate::config::{CrossPlatform, LockedPackage};
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::joined;
use crate::toolchain::Machine;

/// Settings that choose where pip installs, or whether it does, and are not meant for a toolkit.
const IGNORED_VARIABLES: [&str; 7] = [
    "PIP_PREFIX",
    "PIP_ROOT",
    "PIP_TARGET",
    "PIP_NO_DEPS",
    "PIP_NO_DEPENDENCIES",
    "PIP_DRY_RUN",
    "PIP_REQUIREMENT",
];

/// The empty prefix overrides one in pip's configuration file, which `--target` conflicts with.
const PIP_INSTALL: &str = "install --no-compile --no-user --no-warn-conflicts --prefix=";

/// The minor numbers of the glibc versions that NVIDIA's wheels may be tagged with.
const GLIBC_MINORS: std::ops::RangeInclusive<u32> = 17..=39;

/// Where a directory of wheels is filled, and for which processor.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub site: &'a Path,
    /// `None` for the machine's own.
    pub platform: Option<CrossPlatform>,
}

/// The ways to call an installer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InstallerKind {
    Uv,
    Pip,
    PipModule,
}

/// A program that installs wheels: uv or pip.
pub struct Installer<'a> {
    machine: &'a Machine<'a>,
    progress: &'a Progress,
    /// A directory for its temporary files.
    scratch: &'a Path,
    program: PathBuf,
    kind: InstallerKind,
}

impl<'a> Installer<'a> {
    /// What `work` gives with uv, or else with the first pip that exists. They read different
    /// settings, and a site's mirror may be set for only one.
    pub fn first_that_works<T>(
        machine: &'a Machine,
        progress: &'a Progress,
        scratch: &'a Path,
        work: impl Fn(&Self) -> Result<T>,
    ) -> Result<(Self, T)> {
        use InstallerKind::{Pip, PipModule, Uv};
        let mut failure =
            Error::new("installing a toolkit needs uv or pip, and neither is on PATH")
                .fix("install pip (`apt install python3-pip`) or uv");
        for (name, kind) in [
            ("uv", Uv),
            ("pip3", Pip),
            ("pip", Pip),
            ("python3", PipModule),
        ] {
            let Some(program) = machine.which(name) else {
                continue;
            };
            let installer = Self {
                machine,
                progress,
                scratch,
                program,
                kind,
            };
            match work(&installer) {
                Ok(done) => return Ok((installer, done)),
                Err(error)
                    if error
                        .cause
                        .replace('\'', "")
                        .contains("No module named pip") => {}
                Err(error) if kind == Uv => failure = error,
                Err(error) => return Err(error),
            }
        }
        Err(failure)
    }

    /// Installs `specs` and what they depend on.
    pub fn install_specs(&self, specs: &[String], to: Destination) -> Result<()> {
        let words = specs.iter().map(Into::into).collect();
        self.install_words(words, to, &specs.join(" "))
    }

    /// Installs just these wheels. The installer refuses a file with another hash.
    pub fn install_pinned(&self, packages: &[&LockedPackage], to: Destination) -> Result<()> {
        let lines = packages.iter().map(|package| {
            let hashes = package
                .sha256
                .iter()
                .map(|hash| format!("--hash=sha256:{hash}"));
            format!(
                "{}=={} {}",
                package.name,
                package.version,
                joined(hashes, " ")
            )
        });
        let list = self.scratch.join("pinned.txt");
        fs_err::write(&list, joined(lines, "\n"))?;
        let mut words = words_of("--require-hashes --no-deps -r");
        words.push(list.into());
        self.install_words(words, to, "the wheels of cudrive.lock")
    }

    /// The wheels that installing `specs` would take.
    pub fn pin_specs(
        &self,
        specs: &[String],
        platform: Option<CrossPlatform>,
    ) -> Result<Vec<LockedPackage>> {
        let dir = tempfile::tempdir_in(self.scratch)?;
        let (wanted, pinned) = (dir.path().join("wanted.in"), dir.path().join("pinned.txt"));
        fs_err::write(&wanted, specs.join("\n"))?;
        let package = |name: &str, version: &str, sha256| LockedPackage {
            platform,
            name: name.replace('_', "-").to_lowercase(),
            version: version.to_owned(),
            build: None,
            sha256,
        };
        if self.kind == InstallerKind::Uv {
            let mut words = words_of("compile --generate-hashes --no-header --no-annotate -o");
            words.extend([pinned.clone().into(), wanted.into()]);
            self.call(words, platform, &specs.join(" "))?;
            let text = fs_err::read_to_string(pinned)?.replace("\\\n", " ");
            let read = |line: &str| {
                let mut words = line.split_whitespace();
                let (name, version) = words.next()?.split_once("==")?;
                let hashes = words.filter_map(|word| word.strip_prefix("--hash=sha256:"));
                Some(package(name, version, hashes.map(str::to_owned).collect()))
            };
            return Ok(text.lines().filter_map(read).collect());
        }
        let words = vec![
            "download".into(),
            "--dest".into(),
            dir.path().into(),
            "-r".into(),
            wanted.into(),
        ];
        self.call(words, platform, &specs.join(" "))?;
        let read = |wheel: &PathBuf| {
            let mut parts = files::name(wheel).split('-');
            let (name, version) = (
                parts.next().unwrap_or_default(),
                parts.next().unwrap_or_default(),
            );
            Ok(package(name, version, BTreeSet::from([sha256_of(wheel)?])))
        };
        let wheels = files::children_where(dir.path(), |name| name.ends_with(".whl"));
        wheels.iter().map(read).collect()
    }

    fn install_words(&self, wanted: Vec<OsString>, to: Destination, what: &str) -> Result<()> {
        let mut words = words_of(if self.kind == InstallerKind::Uv {
            "install"
        } else {
            PIP_INSTALL
        });
        words.extend(wanted);
        words.extend(["--target".into(), to.site.into()]);
        self.call(words, to.platform, what)
    }

    fn call(
        &self,
        words: Vec<OsString>,
        platform: Option<CrossPlatform>,
        what: &str,
    ) -> Result<()> {
        let is_uv = self.kind == InstallerKind::Uv;
        let mut args = words_of(match self.kind {
            InstallerKind::Uv => "pip",
            InstallerKind::Pip => "",
            InstallerKind::PipModule => "-m pip",
        });
        args.extend(words);
        args.extend(words_of("--only-binary :all:"));
        // uv takes constraints and indexes from any `pyproject.toml` above its working directory.
        args.extend(words_of(if is_uv {
            "--directory /"
        } else {
            "--no-input --disable-pip-version-check"
        }));
        match platform {
            Some(cpu) if is_uv => {
                args.push(format!("--python-platform={cpu}-manylinux_2_28").into())
            }
            Some(cpu) => {
                let tags = GLIBC_MINORS
                    .map(|minor| format!("_2_{minor}"))
                    .chain(["2014".into()]);
                args.extend(tags.map(|tag| format!("--platform=manylinux{tag}_{cpu}").into()));
            }
            None => {}
        }
        let mut vars = self.machine.env.vars.clone();
        vars.retain(|name, _| !IGNORED_VARIABLES.iter().any(|ignored| name == ignored));
        vars.insert("TMPDIR".into(), self.scratch.into());
        vars.insert("PIP_REQUIRE_VIRTUALENV".into(), "false".into());
        let command = duct::cmd(&self.program, args).full_env(vars);
        self.progress.follow(&self.program, &command, what)
    }
}

fn words_of(line: &str) -> Vec<OsString> {
    line.split_whitespace().map(Into::into).collect()
}

fn sha256_of(path: &Path) -> Result<String> {
    let (mut file, mut hasher, mut buffer) =
        (fs_err::File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher
        .finalize()
        .iter()
        .fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        }))
}
