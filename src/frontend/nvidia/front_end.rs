//! The nvidia front end's side of [`FrontEnd`]: it asks nvcc, and leaves a few commands to it.

use std::ffi::OsString;
use std::process::{Output, Stdio};

use bstr::ByteSlice;

use super::dry_run_request::DryRunRequest;
use super::dry_run_text::{LINE_PREFIX, as_seen_through_view};
use super::facts::NvidiaFacts;
use super::not_understood::NotUnderstood;
use super::nvcc::{DryRun, Nvcc};
use super::{completeness, long_link, pch, planner};
use crate::args::{Opt, Request};
use crate::config::Handoff;
use crate::error::Result;
use crate::frontend::{Answer, Compilation, FrontEnd, NoPlan, Reply};
use crate::plan::Plan;
use crate::run::MakeRunner;
use crate::toolchain::{Machine, Part, Toolkit};

/// The options that nvcc answers from what it knows, whatever else the line holds.
const QUERY_OPTIONS: [Opt; 4] = [Opt::Version, Opt::Help, Opt::ListGpuCode, Opt::ListGpuArch];

/// The front end that compiles CUDA with NVIDIA's cudafe++ and cicc.
pub struct NvidiaFrontEnd;

impl FrontEnd for NvidiaFrontEnd {
    type Facts<'a> = NvidiaFacts<'a>;

    const RUNNER: Option<MakeRunner> = Some(pch::PrefixRunner::before);

    fn answer(machine: &Machine, toolkit: &Toolkit, request: &Request) -> Result<Option<Answer>> {
        let is_query = QUERY_OPTIONS.iter().any(|&opt| request.has(opt));
        let Some(program) = toolkit.path(Part::Nvcc).filter(|_| is_query) else {
            return Ok(None);
        };
        let output = Nvcc::bare(program, machine.env).output(&request.words(), Stdio::null())?;
        Ok(Some(Answer::Reply(output.into())))
    }

    fn probe<'a>(compilation: &Compilation<'a>) -> Result<NvidiaFacts<'a>, NoPlan> {
        let request = compilation.request;
        let nvcc = Nvcc::for_compilation(compilation)?;
        if compilation.prints_dry_run() {
            let mut reply = Reply::from(nvcc.output(&request.words(), Stdio::inherit())?);
            reply.stderr = as_seen_through_view(&reply.stderr, &compilation.view.root, nvcc.env);
            return Err(NoPlan::Reply(reply));
        }
        if compilation.handoff() == Handoff::Always {
            return Err(hand_off(&nvcc, request, None));
        }
        let asked = DryRunRequest::new(request);
        completeness::check_request(request, &asked)
            .map_err(|reason| hand_off(&nvcc, request, Some(reason)))?;
        match dry_run(compilation, &nvcc, &asked)? {
            Ok(dry_run) => Ok(NvidiaFacts::probe(compilation, nvcc, asked, dry_run)),
            Err(output) => Err(refused(compilation, &asked, output)),
        }
    }

    fn plan(request: &Request, facts: &NvidiaFacts) -> Result<Plan, NoPlan> {
        let mut plan = planner::plan(request, facts)
            .map_err(|reason| hand_off(&facts.nvcc, request, Some(reason)))?;
        plan.preamble = as_seen_through_view(&plan.preamble, facts.view_root, facts.nvcc.env);
        Ok(plan)
    }

    fn add_helpers(plan: &mut Plan) {
        pch::add_steps(plan);
    }
}

/// Leaves the whole command to nvcc.
fn hand_off(nvcc: &Nvcc, request: &Request, reason: Option<NotUnderstood>) -> NoPlan {
    NoPlan::HandOff {
        nvcc: Box::new(nvcc.command(&request.words())),
        reason: reason.map(|reason| reason.0),
    }
}

/// nvcc's dry run, or its output if it refuses. A long device link takes a second round.
fn dry_run(
    compilation: &Compilation,
    nvcc: &Nvcc,
    asked: &DryRunRequest,
) -> Result<Result<DryRun, Output>> {
    let dir = compilation.scratch_dir;
    let ask = |words: &[OsString], host| nvcc.dry_run(&compilation.machine.memo, words, dir, host);
    let host = compilation.toolchain.host.program.as_path();
    let first = ask(&asked.words, asked.is_repeatable.then_some(host))?;
    let text = (first.as_ref()).map_or_else(|refusal| &refusal.stderr, |dry_run| &dry_run.text);
    if !long_link::hides_arguments(text) {
        return Ok(first);
    }
    let mut second = ask(&long_link::keeping_in(dir, asked), None)?;
    if let Ok(dry_run) = &mut second {
        dry_run.text = long_link::with_arguments(&dry_run.text, dir)?;
    }
    Ok(second)
}

/// nvcc's own error, in the user's file names. Under `-v` it keeps the `#$` lines, which CMake
/// reads from a call that fails.
fn refused(compilation: &Compilation, asked: &DryRunRequest, output: Output) -> NoPlan {
    let text = as_seen_through_view(
        &asked.restore_message(&output.stderr),
        &compilation.view.root,
        compilation.machine.env,
    );
    let is_verbose = compilation.request.has(Opt::Verbose);
    let lines = text.lines_with_terminator();
    NoPlan::NvccRefused(Reply {
        stderr: bstr::concat(lines.filter(|line| is_verbose || !line.starts_with(LINE_PREFIX))),
        ..output.into()
    })
}
