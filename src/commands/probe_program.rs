//! The program that `check` and `doctor` build, through the compile command itself.

use std::ffi::OsString;

use super::compile::{Ending, compile};
use crate::args::{CommandLine, Gencode};
use crate::config::{Origin, Setting, Settings};
use crate::diagnose::{Code, Finding, ProjectNeeds};
use crate::error::{Error, Result};
use crate::run::{Jobserver, Scratch, Streams};
use crate::text::shell::pasteable;
use crate::toolchain::{Clang, Machine};

/// The text of the probe program. It needs the headers, libdevice and the runtime, and is valid in
/// every standard.
const SOURCE: &str = "\
__global__ void probe(float *p) { p[threadIdx.x] = sinf(p[threadIdx.x]); }
int main() { probe<<<1, 1>>>(0); return cudaDeviceSynchronize(); }
";

/// The most lines of a tool's text that a finding repeats: the first, and the last with the cure.
const SHOWN_LINES: usize = 24;

/// Compiles and links the probe program, and returns a finding if that fails. It is never run, so
/// no GPU is needed.
pub fn run(
    machine: &Machine,
    needs: &ProjectNeeds,
    ccbin: Option<&OsString>,
) -> Result<Option<Finding>> {
    let mut flags = Vec::from_iter(super::checked_toolchain::ccbin_words(ccbin));
    flags.extend(needs.std.map(|std| format!("-std={std}").into()));
    flags.extend(
        (needs.arch.iter()).map(|entry| format!("-gencode={}", Gencode::for_entry(*entry)).into()),
    );
    probe(
        machine,
        flags,
        "see the tool's text above, and `cudrive doctor`",
    )
}

/// Compiles the probe program with the clang front end, and returns a finding if that fails.
pub fn try_front_end(machine: &Machine) -> Result<Option<Finding>> {
    let chosen = machine.clang()?;
    let works = |clang: &&Clang| {
        let mut settings = machine.settings.clone();
        settings.clang = Some(Setting {
            value: clang.program.clone().into(),
            origin: Origin::Option("--clang"),
        });
        let found = probe(&Machine::new(machine.env, &settings), vec!["-c".into()], "");
        found.is_ok_and(|finding| finding.is_none())
    };
    let Some(finding) = probe(machine, vec!["-c".into()], "")? else {
        return Ok(None);
    };
    let clangs = machine.clangs();
    let fix = match clangs.iter().filter(|clang| **clang != chosen).find(works) {
        Some(other) => format!("export CUDRIVE_CLANG={}", pasteable(&other.program)),
        None => "see the tool's text above; another clang can be named with --clang".to_owned(),
    };
    Ok(Some(finding.fix(fix)))
}

fn probe(machine: &Machine, mut words: Vec<OsString>, fix: &str) -> Result<Option<Finding>> {
    let scratch = Scratch::new(machine.env)?;
    let source = scratch.path().join("probe.cu");
    fs_err::write(&source, SOURCE)?;
    words.extend([
        source.into(),
        "-o".into(),
        scratch.path().join("probe").into(),
    ]);
    let mut text = Vec::new();
    Ok(match build(machine, words, &mut text) {
        Ok(true) => None,
        Ok(false) => {
            let text = String::from_utf8_lossy(&text)
                .replace(&format!("{}/", scratch.path().display()), "");
            let message = format!("a small CUDA program does not build:\n{}", abridged(&text));
            Some(Finding::error(Code::ProbeFailed, message).fix(fix))
        }
        Err(error) => Some(Finding::from_error(Code::ProbeFailed, error)),
    })
}

/// Whether the build succeeds. A stored result would prove nothing about today's tools.
fn build(machine: &Machine, words: Vec<OsString>, text: &mut Vec<u8>) -> Result<bool> {
    let settings = Settings {
        cache: false,
        ..machine.settings.clone()
    };
    let machine = Machine::new(machine.env, &settings);
    let request = CommandLine::parse(words, machine.env)?.request;
    let mut streams = Streams {
        out: &mut std::io::sink(),
        err: text,
        terminal: false,
    };
    match compile(&machine, &request, None, &Jobserver::Absent, &mut streams)? {
        Ending::Exit(status) => Ok(status == 0),
        Ending::ShowHelp => Ok(true),
        Ending::Refused(finding) => Err(Error {
            cause: finding.message,
            fix: finding.fix,
        }),
        Ending::Exec(mut nvcc) => {
            let output = nvcc.output()?;
            text.extend(output.stderr);
            Ok(output.status.success())
        }
    }
}

fn abridged(text: &str) -> String {
    let mut lines: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    if lines.len() > SHOWN_LINES {
        lines.splice(SHOWN_LINES / 2..lines.len() - SHOWN_LINES / 2, ["..."]);
    }
    lines.join("\n")
}
