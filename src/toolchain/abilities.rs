//! What a toolkit can do. Its tools and headers are asked; the table covers what cannot be run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Machine, Part, Toolkit};
use crate::cuda::{HostLimits, PtxVersion, ReleaseInfo, Standard, Target};

/// What `ptxas --help` says under `--gpu-name`.
#[derive(Serialize, Deserialize)]
struct GpuNames {
    allowed: BTreeSet<Target>,
    default: Option<Target>,
}

impl Toolkit {
    /// The targets that ptxas builds for, in ascending order. Empty if neither ptxas nor the table
    /// knows.
    pub fn targets(&self, machine: &Machine) -> Vec<Target> {
        match self.gpu_names(machine) {
            Some(names) => names.allowed.into_iter().collect(),
            None => self.info().map(ReleaseInfo::targets).unwrap_or_default(),
        }
    }

    /// The target of a compile that names none. For a release of the table, no process is started.
    pub fn default_target(&self, machine: &Machine) -> Option<Target> {
        self.info()
            .map(|row| row.default_target)
            .or_else(|| self.gpu_names(machine)?.default)
    }

    /// The newest PTX that ptxas reads.
    pub fn ptx(&self, machine: &Machine) -> Option<PtxVersion> {
        let args = ["--input-as-string", ".version 99.9"];
        let asked = self.ask(machine, Part::Ptxas, &args, |text| {
            text.split_once("current version is '")?
                .1
                .split('\'')
                .next()?
                .parse()
                .ok()
        });
        asked.or(self.info().map(|row| row.ptx))
    }

    /// The newest standard that nvcc accepts.
    pub fn newest_standard(&self, machine: &Machine) -> Option<Standard> {
        let asked = self.ask(machine, Part::Nvcc, &["--help"], |text| {
            let choices = text.split_once("\n--std {")?.1.split('}').next()?;
            choices
                .split('|')
                .filter_map(|choice| choice.parse().ok())
                .max()
        });
        asked.or(self.info().map(|row| row.newest_standard))
    }

    /// The limits that `host_config.h` enforces on nvcc's host compiler.
    pub fn host_limits(&self, machine: &Machine) -> HostLimits {
        let header = [Part::Crt, Part::Headers]
            .into_iter()
            .find_map(|part| machine.root.text(&self.path(part)?.join("host_config.h")))
            .unwrap_or_default();
        let table = self.info().map(|row| row.host_limits).unwrap_or_default();
        HostLimits {
            gcc: enforced_limit(&header, "__GNUC__").unwrap_or(table.gcc),
            clang: enforced_limit(&header, "__clang_major__").unwrap_or(table.clang),
        }
    }

    fn gpu_names(&self, machine: &Machine) -> Option<GpuNames> {
        self.ask(machine, Part::Ptxas, &["--help"], |text| {
            let entry = text.split_once("--gpu-name")?.1.split("\n--").next()?;
            let (allowed, default) = entry.split_once("Default value").unwrap_or((entry, ""));
            let allowed: BTreeSet<Target> = quoted_targets(allowed).collect();
            (!allowed.is_empty()).then(|| GpuNames {
                allowed,
                default: quoted_targets(default).next(),
            })
        })
    }

    fn ask<T: Serialize + serde::de::DeserializeOwned>(
        &self,
        machine: &Machine,
        part: Part,
        args: &[&str],
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let tool = self.path(part)?;
        machine
            .memo
            .remember(tool, &args, || read(&machine.ask(tool, args)?))
    }
}

fn quoted_targets(text: &str) -> impl Iterator<Item = Target> {
    text.split('\'')
        .filter(|word| word.starts_with("sm_"))
        .filter_map(|word| word.parse().ok())
}

/// The newest `version` that the header's last upper bound on it lets through. `None` if there is
/// no such test, and `Some(None)` if a packager took out its `#error`.
pub(super) fn enforced_limit(header: &str, version: &str) -> Option<Option<u32>> {
    let lines: Vec<&str> = header
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let tests: Vec<(u32, bool)> = lines
        .windows(2)
        .filter(|pair| pair[0].starts_with("#if"))
        .filter_map(|pair| {
            Some((
                upper_bound(pair[0], version)?,
                pair[1].starts_with("#error"),
            ))
        })
        .collect();
    let enforced = tests
        .iter()
        .rfind(|(_, has_error)| *has_error)
        .map(|&(newest, _)| newest);
    (!tests.is_empty()).then_some(enforced)
}

/// 14 for `#if __GNUC__ > 14` and for `#if (__GNUC__ >= 15) || ...`. A test that starts with another
/// condition is about some other compiler or platform.
fn upper_bound(test: &str, version: &str) -> Option<u32> {
    let rest = test
        .strip_prefix("#if")?
        .trim_start_matches([' ', '('])
        .strip_prefix(version)?;
    let rest = rest.trim_start().strip_prefix('>')?;
    let digits = rest
        .trim_start_matches(['=', ' '])
        .split(|c: char| !c.is_ascii_digit())
        .next()?;
    digits
        .parse::<u32>()
        .ok()?
        .checked_sub(rest.starts_with('=').into())
}
