//! Rules about what a build that does not ask cudrive would find: variables, PATH and `TMPDIR`.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::checker::Checker;
use super::{Code, Finding};
use crate::config::Pin;
use crate::toolchain::{
    Layout, Machine, ROOT_VARIABLES, Rejected, Toolkit, ToolkitOrigin, Unusable,
};

/// The findings about the machine that need no toolkit.
pub fn machine_findings(machine: &Machine) -> Vec<Finding> {
    // PyTorch brings the runtime and no compiler, as it is meant to.
    let is_torchs = |it: &Rejected| {
        it.reason == Unusable::RuntimeOnly
            && machine
                .torch()
                .is_some_and(|torch| it.path.starts_with(torch.site))
    };
    let rejected = (machine.candidates().filter_map(Result::err)).filter(|it| !is_torchs(it));
    let mut findings: Vec<Finding> = (ROOT_VARIABLES.into_iter())
        .filter_map(|name| stale_variable(machine, name))
        .collect();
    findings.extend(rejected.filter_map(|rejected| skipped(&rejected)));
    findings.extend(temp_dir(machine));
    findings.extend(super::hidden_libraries::findings(machine));
    findings
}

/// The finding, if the variable `name` leads to no usable toolkit. Each variable is asked about,
/// since discovery reports a path once, however many name it.
fn stale_variable(machine: &Machine, name: &'static str) -> Option<Finding> {
    let found = machine.named_by(name)?;
    let rejected = found.into_iter().min_by_key(Result::is_err)?.err()?;
    let message = format!(
        "{name} names {}, which {}",
        rejected.path.display(),
        rejected.reason
    );
    let fix = format!("unset {name}\nor point it at a working toolkit: eval \"$(cudrive env)\"");
    Some(Finding::warning(Code::StaleVariable, message).fix(fix))
}

fn skipped(rejected: &Rejected) -> Option<Finding> {
    let is_reported_elsewhere = matches!(
        rejected.origin,
        ToolkitOrigin::Variable(_) | ToolkitOrigin::Setting(_)
    );
    (!is_reported_elsewhere)
        .then(|| Finding::note(Code::SkippedToolkit, rejected).fix(rejected.reason.fix()))
}

pub(super) fn temp_dir(machine: &Machine) -> Option<Finding> {
    let dir = machine.env.cwd.join(machine.env.var("TMPDIR")?);
    let fault = if !dir.is_dir() {
        "is not a directory"
    } else if rustix::fs::access(&dir, rustix::fs::Access::WRITE_OK).is_err() {
        "cannot be written to"
    } else if dir.as_os_str().as_bytes().contains(&b',') {
        "has a comma in its name"
    } else {
        return None;
    };
    let message = format!("TMPDIR ({}) {fault}, which stops nvcc", dir.display());
    Some(Finding::warning(Code::BadTempDir, message).fix("export TMPDIR=/tmp"))
}

impl Checker<'_> {
    pub(super) fn surroundings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = (ROOT_VARIABLES.into_iter())
            .filter_map(|name| {
                self.disagreement(name, self.machine.named_by(name)?.into_iter().flatten())
            })
            .collect();
        findings.extend(self.first_nvcc());
        findings.extend(self.shadowed());
        findings.extend(self.layout());
        findings
    }

    fn disagreement(&self, what: &str, found: impl Iterator<Item = Toolkit>) -> Option<Finding> {
        let selected = self.toolkit();
        let other = found.min_by_key(|toolkit| toolkit.root != selected.root)?;
        (other.root != selected.root).then(|| {
            let message = format!(
                "{what} leads to CUDA {} at {}, but cudrive selects {selected}",
                other.version,
                other.root.display()
            );
            Finding::warning(Code::ToolkitDisagreement, message).fix(self.env_command())
        })
    }

    fn first_nvcc(&self) -> Option<Finding> {
        let found = self.machine.on_path(self.machine.which("nvcc")?);
        self.disagreement("the first nvcc on PATH", found.into_iter().flatten())
    }

    fn shadowed(&self) -> Option<Finding> {
        let selected = self.toolkit();
        let is_on_path = |toolkit: &Toolkit| matches!(toolkit.origin, ToolkitOrigin::Path(_));
        let is_newer = |other: &Toolkit| is_on_path(other) && other.release() > selected.release();
        if !is_on_path(selected) {
            return None;
        }
        let newer = self.machine.candidates().flatten().find(is_newer)?;
        let message = format!(
            "{selected} comes before CUDA {} at {}",
            newer.version,
            newer.root.display()
        );
        Some(
            Finding::note(Code::ShadowedToolkit, message).fix(self.switch_to(is_newer, |_| false)?),
        )
    }

    fn layout(&self) -> Option<Finding> {
        let layout = self.toolkit().layout;
        let home = self.machine.env.var("CUDA_HOME").map(Path::new);
        let is_adopted = home.is_some_and(|home| home.join(Pin::FILE).is_file());
        ((layout.is_wheels() || layout == Layout::Conda) && !is_adopted).then(|| {
            let message =
                format!("CMake, Meson and PyTorch expect another layout than that of {layout}");
            Finding::note(Code::UnconventionalLayout, message).fix(self.env_command())
        })
    }
}
