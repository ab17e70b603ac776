//! The clang front end's side of [`FrontEnd`]. It also speaks in nvcc's place, as there may be none.

use std::path::Path;

use super::echo::{dry_run, preamble};
use super::facts::ClangFacts;
use super::pch::{self, PrecompilingRunner};
use super::planner::plan;
use crate::args::{Opt, Request};
use crate::cuda::{Target, Variant};
use crate::error::Result;
use crate::frontend::{Answer, Compilation, FrontEnd, NoPlan, Refusal, Reply};
use crate::plan::Plan;
use crate::run::MakeRunner;
use crate::toolchain::{Machine, Part, Toolkit};

/// The front end that compiles CUDA with clang, and uses only ptxas and nvlink of NVIDIA's compiler.
pub struct ClangFrontEnd;

/// The facts of the machine, and where the plan goes if it is only to be shown.
pub struct ProbedClang<'a> {
    facts: ClangFacts,
    /// Under `--dryrun`, the scratch directory that the printed lines name.
    dry_run_dir: Option<&'a Path>,
}

impl FrontEnd for ClangFrontEnd {
    type Facts<'a> = ProbedClang<'a>;

    const RUNNER: Option<MakeRunner> = Some(PrecompilingRunner::before);

    fn add_helpers(plan: &mut Plan) {
        pch::add_steps(plan);
    }

    fn answer(machine: &Machine, toolkit: &Toolkit, request: &Request) -> Result<Option<Answer>> {
        let text = if request.has(Opt::Version) {
            version_banner(machine, toolkit)
        } else if request.has(Opt::Help) {
            return Ok(Some(Answer::OwnHelp));
        } else if request.has(Opt::ListGpuCode) {
            target_list(machine, toolkit, "sm")
        } else if request.has(Opt::ListGpuArch) {
            target_list(machine, toolkit, "compute")
        } else {
            return Ok(None);
        };
        Ok(Some(Answer::Reply(Reply {
            stdout: text.into(),
            ..Reply::SILENT
        })))
    }

    fn probe<'a>(compilation: &Compilation<'a>) -> Result<ProbedClang<'a>, NoPlan> {
        let &Compilation {
            machine,
            request,
            toolchain,
            view,
            scratch_dir,
            ..
        } = compilation;
        Ok(ProbedClang {
            facts: ClangFacts::probe(machine, toolchain, view, request)?,
            dry_run_dir: compilation.prints_dry_run().then_some(scratch_dir),
        })
    }

    fn plan(request: &Request, probed: &ProbedClang) -> Result<Plan, NoPlan> {
        let facts = &probed.facts;
        let plan = plan(request, facts).map_err(|refusal| refused(request, facts, refusal))?;
        match probed.dry_run_dir {
            Some(dir) => Err(NoPlan::Reply(Reply {
                stderr: dry_run(&plan, dir),
                ..Reply::SILENT
            })),
            None => Ok(plan),
        }
    }
}

/// What `nvcc --version` would print. The banner of ptxas differs from it only in the program's
/// name and the minute it was built.
fn version_banner(machine: &Machine, toolkit: &Toolkit) -> String {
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

/// The toolkit's plain targets, one a line, as `--list-gpu-code` and `--list-gpu-arch` print them.
fn target_list(machine: &Machine, toolkit: &Toolkit, prefix: &str) -> String {
    let is_plain = |target: &Target| target.variant == Variant::Plain;
    let targets = toolkit.targets(machine).into_iter().filter(is_plain);
    String::from_iter(targets.map(|target| format!("{prefix}_{}\n", target.number)))
}

/// A refusal, with the text that nvcc would have printed for it.
fn refused(request: &Request, facts: &ClangFacts, refusal: Refusal) -> NoPlan {
    let mut stderr = Vec::new();
    // CMake reads the `#$` lines of a call that fails.
    if request.has(Opt::Verbose) || request.has(Opt::Dryrun) {
        stderr = preamble(facts);
    }
    // Build scripts that try targets out look for these words of nvcc's.
    if let Refusal::ToolkitLacks { target, .. } = &refusal {
        let message = format!("nvcc fatal   : Unsupported gpu architecture '{target}'\n");
        stderr.extend(message.bytes());
    }
    NoPlan::Refused { stderr, refusal }
}
