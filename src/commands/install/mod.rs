//! `cudrive install`.

mod on_demand;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

pub(super) use self::on_demand::on_demand;
use super::output::print;
use crate::config::{
    CrossPlatform, Environment, Lock, Options, PackageSource, Settings, TORCH, library_names,
};
use crate::cuda::{FIRST_MAJOR_ON_CONDA, Library, Requirement, Version};
use crate::error::{Error, Result};
use crate::provision::{InstallDir, InstallRequest, Installation};
use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::{InstallName, Machine, Toolkit, ToolkitChoice, Torch};

/// Install a CUDA toolkit from NVIDIA's wheels or conda-forge
///
/// In a project with a cudrive.lock, it installs exactly the packages that this file names.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A version or a range, such as 13.0 or '>=12.4,<13', or torch for the release of your PyTorch [default: the newest]
    version: Option<String>,
    /// Libraries to install too, such as cublas,cudnn,nccl. They add to `with` in cudrive.toml
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    with: Vec<String>,
    /// Where the packages come from [default: wheels]
    #[arg(long, value_name = "SOURCE", ignore_case = true)]
    from: Option<PackageSource>,
    /// Add the headers and libraries of another processor, to cross-compile for it
    #[arg(long, value_name = "CPU", ignore_case = true)]
    platform: Option<CrossPlatform>,
    /// Write the packages' versions and hashes to cudrive.lock
    #[arg(long)]
    lock: bool,
    /// Remove a toolkit that cudrive installed
    #[arg(long, conflicts_with_all = ["with", "platform", "lock"])]
    remove: bool,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = &Machine::new(env, &settings);
        let (version, torch) = match (&self.version, ToolkitChoice::of(machine)?) {
            (Some(word), _) if word.eq_ignore_ascii_case(TORCH) => {
                (None, Some(machine.required_torch()?))
            }
            (Some(version), _) => (Some(version.parse()?), None),
            (None, ToolkitChoice::Version(requirement, _)) => (Some(requirement), None),
            (None, ToolkitChoice::Torch(_)) => (None, Some(machine.required_torch()?)),
            (None, _) => (None, None),
        };
        print(match self.remove {
            true => self.remove(machine, version, torch.as_ref())?,
            false => self.install(machine, version, torch.as_ref())?,
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn remove(
        &self,
        machine: &Machine,
        version: Option<Requirement>,
        torch: Option<&Torch>,
    ) -> Result<String> {
        let version = (torch.map(|torch| Version::from(torch.release).into())).or(version);
        let wanted = |name: &InstallName| {
            torch.is_none_or(|torch| name.serves(torch))
                && self.from.is_none_or(|it| it == name.source)
        };
        let removed = InstallDir::lock(machine)?.remove(version.as_ref(), wanted)?;
        Ok(joined(
            removed.iter().map(|name| format!("Removed CUDA {name}\n")),
            "",
        ))
    }

    fn install(
        &self,
        machine: &Machine,
        version: Option<Requirement>,
        torch: Option<&Torch>,
    ) -> Result<String> {
        let is_foreign = |platform: &CrossPlatform| platform.to_string() != std::env::consts::ARCH;
        let mut request = InstallRequest {
            version,
            source: self.from,
            with: library_names(&self.with),
            platforms: self.platform.into_iter().filter(is_foreign).collect(),
        };
        request
            .with
            .extend(machine.settings.with.iter().flat_map(|it| it.value.clone()));
        if let Some(torch) = torch {
            request = request.for_torch(torch);
        }
        let installs = InstallDir::lock(machine)?;
        let lock = match self.lock {
            true => Some(new_lock(machine, &installs, &request, torch)?),
            false => self.lock_to_follow(machine, &request)?,
        };
        let installation = installs.provide(&request, torch, lock.as_ref())?;
        drop(installs);
        let mut text = headline(machine, &installation);
        if let Some(lock) = lock.filter(|_| self.lock) {
            let dir = machine
                .settings
                .project_dir
                .as_ref()
                .unwrap_or(&machine.env.cwd);
            let path = machine.lock_path().unwrap_or_else(|| dir.join(Lock::FILE));
            write_whole(&path, &lock.text()?)?;
            text += &format!("Wrote {}\n", path.display());
        }
        // The lock that was just written takes part in the selection.
        let machine = &Machine::new(machine.env, machine.settings);
        Ok(text + &advice(machine, &installation.toolkit, torch))
    }

    /// The project's lock, unless the command line names a toolkit that is not the project's.
    fn lock_to_follow(&self, machine: &Machine, request: &InstallRequest) -> Result<Option<Lock>> {
        let Some(found) = machine.project_lock()? else {
            return Ok(None);
        };
        let lock = &found.value;
        let is_other = request.version.as_ref().is_some_and(|it| !lock.meets(it))
            || request.source.is_some_and(|source| source != lock.from);
        match request.beyond(lock) {
            None => Ok(Some(lock.clone())),
            Some(_) if is_other && self.version.is_some() => Ok(None),
            Some(lacking) => Err(
                Error::new(format!("{} does not pin {lacking}", found.origin))
                    .fix(format!("run `{}`", self.with_lock_option())),
            ),
        }
    }

    /// This command with `--lock`.
    fn with_lock_option(&self) -> String {
        let with = library_names(&self.with);
        let words = [
            self.version.as_ref().map(pasteable),
            self.options
                .toolkit
                .as_ref()
                .map(|it| format!("--toolkit={}", pasteable(it))),
            (!with.is_empty()).then(|| format!("--with {}", pasteable(joined(with, ",")))),
            self.from.map(|source| format!("--from {source}")),
            self.platform
                .map(|platform| format!("--platform {platform}")),
            Some("--lock".to_owned()),
        ];
        format!(
            "cudrive install {}",
            joined(words.into_iter().flatten(), " ")
        )
    }
}

/// An earlier lock that cannot be read is written anew.
fn new_lock(
    machine: &Machine,
    installs: &InstallDir,
    request: &InstallRequest,
    torch: Option<&Torch>,
) -> Result<Lock> {
    let earlier = machine.project_lock().ok().flatten().map(|it| &it.value);
    let is_from_wheels = earlier.is_none_or(|lock| lock.from == PackageSource::Wheels);
    let request = match torch.filter(|_| is_from_wheels) {
        Some(torch) => request.clone().no_newer_than(torch)?,
        None => request.clone(),
    };
    installs.make_lock(&request, earlier)
}

/// Replaces the file at `path` in one step.
fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut draft = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
            .tempfile_in(path.with_file_name(""))?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| Error::cannot_write(path, &error))
}

fn headline(machine: &Machine, Installation { toolkit, is_new }: &Installation) -> String {
    let verb = if *is_new {
        "Installed"
    } else {
        "Already installed:"
    };
    let update = (toolkit.update(machine)).map_or(String::new(), |it| format!(" (update {it})"));
    format!(
        "{verb} CUDA {}{update} in {}\n",
        toolkit.version,
        toolkit.root.display()
    )
}

/// What the user should know before building with `toolkit`.
fn advice(machine: &Machine, toolkit: &Toolkit, torch: Option<&Torch>) -> String {
    let mut text = String::new();
    if !toolkit.has_nvcc() {
        let clang = (machine.clang()).map_or("clang, which is not installed".to_owned(), |it| {
            it.to_string()
        });
        let other = match toolkit.release().major {
            FIRST_MAJOR_ON_CONDA.. => "`--from conda` gives this release with nvcc",
            _ => "Those of CUDA 13 have nvcc",
        };
        text += &format!("These wheels have no nvcc, so the front end is {clang}. {other}.\n");
    }
    if torch.is_some() {
        let build = "pip install --no-build-isolation .";
        return text
            + &format!("Build an extension with `cudrive env --toolkit={TORCH} -- {build}`\n");
    }
    let lacking = Library::popular().filter(|it| toolkit.missing_file_of(machine, it).is_some());
    let lacking = Vec::from_iter(lacking.map(|library| library.name));
    if let (Some(first), Some(command)) = (lacking.first(), toolkit.install_command(machine)) {
        text += &format!(
            "It has no {}. Add those that you need: `{command} --with {first}`\n",
            lacking.join(", ")
        );
    }
    if let Some(torch) = machine.torch().filter(|it| it.release != toolkit.release()) {
        text += &format!(
            "For extensions of {torch}, which was built for CUDA {}, run `cudrive install {TORCH}`\n",
            torch.release
        );
    }
    text + &match machine.select().ok().filter(|it| it.root != toolkit.root) {
        Some(other) => format!(
            "{other} comes first; select this one with --toolkit={}\n",
            pasteable(&toolkit.root)
        ),
        None => "Let builds use it with `eval \"$(cudrive env)\"`\n".to_owned(),
    }
}
