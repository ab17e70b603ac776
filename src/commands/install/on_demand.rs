//! What a command provides for itself before it selects a toolkit.

use crate::commands::output::warn;
use crate::config::TORCH;
use crate::cuda::{FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, FrontEndKind, Library};
use crate::error::{Error, Result};
use crate::provision::{InstallDir, InstallRequest, Installation};
use crate::toolchain::{InstallName, Machine, Toolkit, ToolkitChoice, Torch};

/// Acts on `--install-toolkit` and `--toolkit=torch`.
pub fn on_demand(machine: &Machine) -> Result<()> {
    if machine.settings.install_toolkit {
        install_if_none_fits(machine)?;
    }
    if (machine.settings.toolkit.as_ref()).is_some_and(|it| it.value == TORCH) {
        // The install that is there still serves, without the libraries, if this cannot be written.
        let _ = link_torch_libraries(machine);
    }
    Ok(())
}

/// A toolkit that is named by path is never replaced.
fn install_if_none_fits(machine: &Machine) -> Result<()> {
    let (version, torch) = match ToolkitChoice::of(machine)? {
        ToolkitChoice::Path(..) => return Ok(()),
        ToolkitChoice::Version(requirement, _) => (Some(requirement), None),
        ToolkitChoice::Torch(_) => (None, Some(machine.required_torch()?)),
        ToolkitChoice::Any => (None, None),
    };
    let lock = machine.project_lock()?;
    let selected = machine.select();
    let torch = torch.or_else(|| {
        (version.is_none() && lock.is_none())
            .then(|| implied_torch(machine, selected.as_ref().ok()))?
    });
    let mut request = InstallRequest {
        version,
        with: (machine.settings.with.iter().flat_map(|it| it.value.clone())).collect(),
        ..InstallRequest::default()
    };
    if let Some(torch) = &torch {
        request = request.for_torch(torch);
    }
    let lock = lock.filter(|lock| (request.version.as_ref()).is_none_or(|it| lock.value.meets(it)));
    match (selected, lock) {
        (Ok(toolkit), Some(lock)) if toolkit.is_locked_by(machine, &lock.value) => return Ok(()),
        (Ok(toolkit), None) if can_compile(machine, &toolkit) => {
            let is_missing = |name: &String| {
                Library::named(name).is_ok_and(|it| toolkit.missing_file_of(machine, it).is_some())
            };
            // Only a toolkit that cudrive installed is added to.
            let name = machine.install_holding(&toolkit.root);
            let Some(name) = name.filter(|_| request.with.iter().any(is_missing)) else {
                return Ok(());
            };
            if torch.is_none() {
                let version = toolkit.update(machine).unwrap_or(toolkit.version);
                (request.version, request.source) = (Some(version.into()), Some(name.source));
            }
        }
        _ => {}
    }
    if let Some((lock, lacking)) = lock.and_then(|lock| Some((lock, request.beyond(&lock.value)?)))
    {
        return Err(
            Error::new(format!("{} does not pin {lacking}", lock.origin))
                .fix("run `cudrive install --lock`"),
        );
    }
    if request.version.is_none() {
        request.version = Some(format!(">={FIRST_MAJOR_WITH_NVCC_WHEELS}").parse()?);
    }
    let lock = lock.map(|lock| &lock.value);
    let Installation { toolkit, is_new } =
        InstallDir::lock(machine)?.provide(&request, torch.as_ref(), lock)?;
    if is_new {
        warn(format!(
            "cudrive: note: installed CUDA {} in {}\n",
            toolkit.version,
            toolkit.root.display()
        ));
    }
    Ok(())
}

/// The PyTorch to install for when nothing names a release. It has no say over a toolkit that
/// works, unless that was made for it, nor where the wheels of its release could not compile.
fn implied_torch(machine: &Machine, selected: Option<&Toolkit>) -> Option<Torch> {
    if let Some(toolkit) = selected.filter(|it| can_compile(machine, it)) {
        let name = machine.install_holding(&toolkit.root)?;
        return machine.torch_in_sight().filter(|it| name.serves(it));
    }
    let front_end = machine.settings.front_end.as_ref().map(|it| it.value);
    machine.torch().filter(|torch| match torch.release.major {
        ..FIRST_MAJOR_WITH_WHEELS => false,
        FIRST_MAJOR_WITH_NVCC_WHEELS.. => true,
        _ => front_end != Some(FrontEndKind::Nvidia) && machine.clang().is_ok(),
    })
}

fn can_compile(machine: &Machine, toolkit: &Toolkit) -> bool {
    machine.front_end(toolkit).is_ok_and(|front_end| {
        toolkit.has_nvcc() || (front_end == FrontEndKind::Clang && machine.clang().is_ok())
    })
}

/// Where `torch` would select an install that knows nothing of PyTorch, makes its twin that has
/// the libraries of PyTorch's environment.
fn link_torch_libraries(machine: &Machine) -> Result<()> {
    let selected = machine.select()?;
    let name = machine.install_holding(&selected.root);
    if let (ToolkitChoice::Torch(_), Some(name @ InstallName { torch: None, .. })) =
        (ToolkitChoice::of(machine)?, name)
    {
        InstallDir::lock(machine)?.twin_for(&machine.required_torch()?, &name)?;
    }
    Ok(())
}
