//! `cudrive install`, and `--install-toolkit`.

use std::process::ExitCode;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{print, warn};
use crate::config::{Environment, Options, Settings};
use crate::cuda::{FIRST_MAJOR_WITH_NVCC_WHEELS, FrontEndKind};
use crate::error::Result;
use crate::provision::{InstallDir, InstallRequest, Installation};
use crate::text::shell::pasteable;
use crate::toolchain::{Machine, Toolkit, ToolkitChoice};

/// Install a coherent toolkit from NVIDIA's wheels
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A version or a range, such as 13.0 or '>=12.4,<13' [default: the newest]
    version: Option<String>,
    /// Libraries to install too, such as cublas,cufft
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    with: Vec<String>,
    /// Remove a toolkit that cudrive installed
    #[arg(long, conflicts_with = "with")]
    remove: bool,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = Machine::new(env, &settings);
        let version = match (self.version, ToolkitChoice::of(&machine)?) {
            (Some(version), _) => Some(version.parse()?),
            (None, ToolkitChoice::Version(requirement, _)) => Some(requirement),
            (None, _) => None,
        };
        if self.remove {
            let removed = with_install_dir(&machine, |installs| installs.remove(version.as_ref()))?;
            print(
                removed
                    .iter()
                    .map(|release| format!("Removed CUDA {release}\n"))
                    .collect::<String>(),
            )?;
        } else {
            let names = self.with.iter().map(|name| name.trim().to_lowercase());
            let request = InstallRequest {
                version,
                with: names.filter(|name| !name.is_empty()).collect(),
            };
            let installation = with_install_dir(&machine, |installs| installs.install(&request))?;
            print(describe(&machine, &installation))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Acts on `--install-toolkit`: installs a toolkit if none fits. One named by path is never replaced.
pub(super) fn on_demand(machine: &Machine) -> Result<()> {
    if !machine.settings.install_toolkit
        || machine
            .select()
            .is_ok_and(|toolkit| can_compile(machine, &toolkit))
    {
        return Ok(());
    }
    let version = match ToolkitChoice::of(machine)? {
        ToolkitChoice::Path(..) => return Ok(()),
        ToolkitChoice::Version(requirement, _) => requirement,
        ToolkitChoice::Any => format!(">={FIRST_MAJOR_WITH_NVCC_WHEELS}").parse()?,
    };
    let request = InstallRequest {
        version: Some(version),
        ..InstallRequest::default()
    };
    let Installation { toolkit, is_new } =
        with_install_dir(machine, |installs| installs.install(&request))?;
    if is_new {
        warn(format!(
            "cudrive: note: installed CUDA {} in {}\n",
            toolkit.version,
            toolkit.root.display()
        ));
    }
    Ok(())
}

fn can_compile(machine: &Machine, toolkit: &Toolkit) -> bool {
    machine.front_end(toolkit).is_ok_and(|front_end| {
        toolkit.has_nvcc() || (front_end == FrontEndKind::Clang && machine.clang().is_ok())
    })
}

/// Does `work` with the directory of installs locked, under a progress line. The progress line is
/// drawn only on a terminal, and is gone before anything else is printed.
fn with_install_dir<T>(
    machine: &Machine,
    work: impl FnOnce(&InstallDir) -> Result<T>,
) -> Result<T> {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
        .expect("a valid template");
    let progress = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(120));
    work(&InstallDir::lock(machine, &progress)?)
}

fn describe(machine: &Machine, Installation { toolkit, is_new }: &Installation) -> String {
    let verb = if *is_new {
        "Installed"
    } else {
        "Already installed:"
    };
    let mut text = format!(
        "{verb} CUDA {} in {}\n",
        toolkit.version,
        toolkit.root.display()
    );
    if !toolkit.has_nvcc() {
        let clang = machine
            .clang()
            .map_or("clang, which is not installed".to_owned(), |clang| {
                clang.to_string()
            });
        text += &format!(
            "These wheels have no nvcc, so the front end is {clang}. Those of CUDA 13 have nvcc.\n"
        );
    }
    if let Some(other) = machine
        .select()
        .ok()
        .filter(|selected| selected.root != toolkit.root)
    {
        text += &format!(
            "{other} comes first; select this one with --toolkit={}\n",
            pasteable(&toolkit.root)
        );
    }
    text
}
