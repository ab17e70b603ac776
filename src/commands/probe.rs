//! The program that `check` compiles and links, through the compile command itself.

use std::ffi::OsString;

use super::compile::{Ending, compile};
use crate::args::CommandLine;
use crate::config::Settings;
use crate::diagnose::{Code, Finding, Needs};
use crate::error::{Error, Result};
use crate::run::{Jobserver, Scratch, Streams};
use crate::toolchain::Machine;

/// It needs the headers, libdevice and the runtime, and is valid in every standard.
const SOURCE: &str = "\
__global__ void probe(float *p) { p[threadIdx.x] = sinf(p[threadIdx.x]); }
int main() { probe<<<1, 1>>>(0); return cudaDeviceSynchronize(); }
";

/// The most lines of a tool's text that a finding repeats: the first, and the last with the cure.
const SHOWN_LINES: usize = 24;

/// The finding, if the probe fails. It is never run, so no GPU is needed.
pub fn run(machine: &Machine, needs: &Needs, ccbin: Option<&OsString>) -> Result<Option<Finding>> {
    let scratch = Scratch::new(machine.env)?;
    let source = scratch.path().join("probe.cu");
    fs_err::write(&source, SOURCE)?;
    let mut words: Vec<OsString> = vec![
        source.into(),
        "-o".into(),
        scratch.path().join("probe").into(),
    ];
    words.extend(super::survey::ccbin_words(ccbin));
    words.extend(needs.std.map(|std| format!("-std={std}").into()));
    words.extend((needs.arch.iter()).map(|entry| format!("-gencode={}", entry.gencode()).into()));

    let mut text = Vec::new();
    Ok(match build(machine, words, &mut text) {
        Ok(true) => None,
        Ok(false) => {
            let text = String::from_utf8_lossy(&text)
                .replace(&format!("{}/", scratch.path().display()), "");
            let message = format!("a small CUDA program does not build:\n{}", abridged(&text));
            Some(
                Finding::error(Code::ProbeFailed, message)
                    .fix("see the tool's text above, and `cudrive doctor`"),
            )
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
    let call = CommandLine::parse(words, machine.env)?.invocation;
    let mut streams = Streams {
        out: &mut std::io::sink(),
        err: text,
        terminal: false,
    };
    match compile(&machine, &call, None, &Jobserver::Absent, &mut streams)? {
        Ending::Exit(status) => Ok(status == 0),
        Ending::Refused(finding) => Err(Error {
            cause: finding.message,
            fix: finding.fix,
        }),
        Ending::Become(mut nvcc) => {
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
