//! A call under the clang front end, which answers in nvcc's place.

use super::{Ending, Job, Planned};
use crate::args::{Opt, Request};
use crate::commands::NVCC_ERROR;
use crate::cuda::{Target, Variant};
use crate::error::Result;
use crate::frontend::clang::{self, ClangFacts, Refusal};
use crate::run::Streams;
use crate::toolchain::{Machine, Part, Toolkit};

/// What nvcc would print for `--version` and its kin, for a toolkit that has no nvcc to ask.
pub fn answer(machine: &Machine, toolkit: &Toolkit, request: &Request) -> Option<String> {
    let targets = |prefix: &str| {
        let plain = |target: &Target| target.variant == Variant::Plain;
        let targets = toolkit.targets(machine).into_iter().filter(plain);
        String::from_iter(targets.map(|target| format!("{prefix}_{}\n", target.number)))
    };
    if request.has(Opt::Version) {
        Some(banner(machine, toolkit))
    } else if request.has(Opt::Help) {
        Some(super::help::full())
    } else if request.has(Opt::ListGpuCode) {
        Some(targets("sm"))
    } else {
        request.has(Opt::ListGpuArch).then(|| targets("compute"))
    }
}

/// The banner of ptxas differs from nvcc's in the program's name and the minute it was built.
fn banner(machine: &Machine, toolkit: &Toolkit) -> String {
    let ptxas = toolkit.path(Part::Ptxas);
    let own = ptxas.and_then(|ptxas| machine.ask(ptxas, &["--version"]));
    let (release, version) = (toolkit.release(), toolkit.version);
    let rest = match own.as_deref().and_then(|text| text.split_once('\n')) {
        Some((_, rest)) if rest.contains(", release ") => rest.to_owned(),
        _ => format!(
            "Cuda compilation tools, release {release}, V{release}.{}\n",
            version.patch.unwrap_or(0)
        ),
    };
    format!("nvcc: NVIDIA (R) Cuda compiler driver\n{rest}")
}

pub fn plan(job: &Job, must_plan: bool, streams: &mut Streams) -> Result<Planned> {
    let request = job.request;
    let facts = ClangFacts::probe(job.machine, &job.toolchain, &job.view, request)?;
    let plan = match clang::plan(request, &facts) {
        Ok(plan) => plan,
        Err(refusal) => {
            // CMake reads the `#$` lines of a call that fails.
            if request.has(Opt::Verbose) || request.has(Opt::Dryrun) {
                streams.tell(clang::preamble(&facts));
            }
            return refuse(job, refusal, streams);
        }
    };
    if request.has(Opt::Dryrun) && !must_plan {
        streams.tell(clang::dry_run(&plan, job.scratch.path()));
        return Ok(Planned::Over(Ending::Exit(0)));
    }
    Ok(Planned::Steps(plan))
}

fn refuse(job: &Job, refusal: Refusal, streams: &mut Streams) -> Result<Planned> {
    let finding = match refusal {
        Refusal::Other(error) => return Err(error),
        Refusal::ClangLacks(target) => job.subject().clang_lacks(target),
        Refusal::ToolkitLacks { target, wanted } => {
            // Build scripts that try targets out look for these words of nvcc's.
            streams.tell(format!(
                "nvcc fatal   : Unsupported gpu architecture '{target}'\n"
            ));
            Some(job.subject().toolkit_lacks(target, &wanted))
        }
    };
    Ok(Planned::Over(
        finding.map_or(Ending::Exit(NVCC_ERROR), Ending::Refused),
    ))
}
