//! A call under the nvidia front end: asking nvcc, and the few cases that are left to it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use bstr::ByteSlice;

use super::{Ending, Job, Planned};
use crate::args::{CommandLine, Opt, Request};
use crate::commands::NVCC_ERROR;
use crate::config::Handoff;
use crate::error::{Error, Result};
use crate::frontend::nvidia::{self, NotUnderstood, Question, Setup, long_link};
use crate::run::Streams;
use crate::system::is_wrapper;
use crate::toolchain::{DryRun, HostOrigin, Machine, Nvcc, Part, Toolkit};

/// nvcc answers these from what it knows, whatever else the line holds.
const QUESTIONS: [Opt; 4] = [Opt::Version, Opt::Help, Opt::ListGpuCode, Opt::ListGpuArch];

/// What nvcc says to `--version` and its kin, if that is what the call asks.
pub fn answer(machine: &Machine, toolkit: &Toolkit, request: &Request) -> Option<Result<Output>> {
    let nvcc = Nvcc {
        program: toolkit.path(Part::Nvcc)?,
        library_dir: None,
    };
    let is_asked = QUESTIONS.iter().any(|&opt| request.has(opt));
    is_asked.then(|| nvcc.output(&mut nvcc.command(&request.words(), machine.env)))
}

pub fn plan(job: &Job, must_plan: bool, streams: &mut Streams) -> Result<Planned> {
    let (machine, request, toolchain) = (job.machine, job.request, &job.toolchain);
    let program = toolchain
        .toolkit
        .path(Part::Nvcc)
        .ok_or_else(|| Error::new(format!("{} has no nvcc", toolchain.toolkit)))?;
    let nvcc = Nvcc {
        program,
        library_dir: Some(job.view.lib()),
    };
    let whole_command = || nvcc.command(&with_choices(job, request.words()), machine.env);
    let handoff = if must_plan {
        Handoff::Never
    } else {
        machine.settings.handoff
    };
    if request.has(Opt::Dryrun) && !must_plan {
        let output = nvcc.output(whole_command().stdin(Stdio::inherit()))?;
        return relay(&output, &as_ours(job, &output.stderr), streams).map(Planned::Over);
    }
    if handoff == Handoff::Always {
        return Ok(Planned::Over(Ending::Become(whole_command())));
    }
    let question = Question::new(request);
    if let Err(reason) = nvidia::check_askable(request, &question) {
        return hand_off(job, handoff, &reason, whole_command(), streams);
    }
    let answer = match ask(job, &nvcc, &question)? {
        Ok(answer) => answer,
        Err(refusal) => return refuse(job, &question, &refusal, streams),
    };
    let libdevice = toolchain
        .toolkit
        .path(Part::Libdevice)
        .map(|dir| dir.join("libdevice.10.bc"))
        .filter(|file| file.is_file());
    let setup = Setup {
        cwd: &machine.env.cwd,
        temp_dir: Path::new(&answer.temp_dir),
        release: toolchain.toolkit.release(),
        libdevice: libdevice.as_deref(),
        nvvm_dir: (!toolchain.toolkit.root.join("nvvm/lib64").exists())
            .then(|| job.view.root.join("nvvm")),
        host_compiler: &toolchain.host.program,
        ordinary_host: toolchain.host.identity.is_some(),
        wrapped_host: is_wrapper(&toolchain.host.program),
        locate: &|source| {
            machine
                .env
                .cwd
                .join(source)
                .canonicalize()
                .unwrap_or_else(|_| source.to_owned())
        },
    };
    match nvidia::plan(request, &question, &answer.text, &setup) {
        Ok(mut plan) => {
            plan.preamble = as_ours(job, &plan.preamble);
            Ok(Planned::Steps(plan))
        }
        Err(reason) => hand_off(job, handoff, &reason, whole_command(), streams),
    }
}

fn hand_off(
    job: &Job,
    policy: Handoff,
    reason: &NotUnderstood,
    nvcc: Command,
    streams: &mut Streams,
) -> Result<Planned> {
    if policy == Handoff::Never {
        return Err(Error::new(format!(
            "cudrive cannot run this command's steps itself: {reason}"
        ))
        .fix("let nvcc run it: CUDRIVE_HANDOFF=auto, without --plan"));
    }
    if job.machine.settings.explain {
        streams.tell(format!("cudrive: handed off to nvcc: {reason}\n"));
    }
    Ok(Planned::Over(Ending::Become(nvcc)))
}

/// nvcc's dry run of the question, or its refusal.
fn ask(job: &Job, nvcc: &Nvcc, question: &Question) -> Result<Result<DryRun, Output>> {
    let dir = job.scratch.path();
    let dry_run = |words, host| nvcc.dry_run(job.machine, &with_choices(job, words), dir, host);
    let host = question
        .is_repeatable
        .then_some(job.toolchain.host.program.as_path());
    let answer = dry_run(question.words.clone(), host)?;
    if !long_link::hides_arguments(
        answer
            .as_ref()
            .map_or_else(|refusal| &refusal.stderr, |answer| &answer.text),
    ) {
        return Ok(answer);
    }
    let mut answer = dry_run(long_link::keeping_in(dir, question), None)?;
    if let Ok(answer) = &mut answer {
        answer.text = long_link::with_arguments(&answer.text, dir, |file| fs_err::read(file))?;
    }
    Ok(answer)
}

/// `words`, behind what cudrive has chosen for nvcc.
fn with_choices(job: &Job, words: Vec<OsString>) -> Vec<OsString> {
    let mut choices: Vec<OsString> = Vec::new();
    let host = &job.toolchain.host;
    // CUDA 12.0 does not read NVCC_CCBIN itself.
    if matches!(host.origin, HostOrigin::Variable | HostOrigin::Substitute) {
        choices.extend(["-ccbin".into(), host.program.clone().into()]);
    }
    if let Some(dir) = job.view.include_first() {
        choices.extend([
            "-I".into(),
            std::ffi::OsStr::from_bytes(&dir.as_os_str().as_bytes().replace(",", "\\,")).into(),
        ]);
    }
    [choices, words].concat()
}

/// nvcc's `#$` lines as they would be had it been called through the view, with the flag variables set.
fn as_ours(job: &Job, text: &[u8]) -> Vec<u8> {
    let variables = CommandLine::FLAG_VARIABLES.into_iter().filter_map(|name| {
        Some(
            [
                b"#$ ",
                name.as_bytes(),
                b"=\"",
                job.machine.env.var(name)?.as_bytes(),
                b"\"\n",
            ]
            .concat(),
        )
    });
    bstr::concat(variables.chain([nvidia::with_top(text, &job.view.root)]))
}

/// nvcc's own error, in the user's names. CMake reads the `#$` lines of a call that fails.
fn refuse(
    job: &Job,
    question: &Question,
    refusal: &Output,
    streams: &mut Streams,
) -> Result<Planned> {
    let text = as_ours(job, &question.restore_message(&refusal.stderr));
    let shown = text
        .lines_with_terminator()
        .filter(|line| job.request.has(Opt::Verbose) || !line.starts_with(b"#$ "));
    let shown = bstr::concat(shown);
    let planned = relay(refusal, &shown, streams).map(Planned::Over);
    job.explain(None, &shown, streams);
    planned
}

/// Passes on what nvcc wrote, with `stderr` in place of its messages, and ends as it did.
pub fn relay(output: &Output, stderr: &[u8], streams: &mut Streams) -> Result<Ending> {
    streams.tell(stderr);
    streams.print(&output.stdout)?;
    Ok(Ending::Exit(
        output.status.code().map_or(NVCC_ERROR, |code| code as u8),
    ))
}
