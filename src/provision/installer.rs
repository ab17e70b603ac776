//! uv or pip, which fetch the wheels, so that the user's index, proxy and cache settings apply.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::error::{Error, Result};
use crate::toolchain::Machine;

const PIP_FLAGS: &[&str] = &[
    "--no-compile",
    "--no-input",
    "--no-user",
    "--no-warn-conflicts",
    "--disable-pip-version-check",
];

/// The known installers: each one's program, the words that make it install, and flags of its own.
const INSTALLERS: [(&str, &[&str], &[&str]); 4] = [
    ("uv", &["pip", "install"], &[]),
    ("pip3", &["install"], PIP_FLAGS),
    ("pip", &["install"], PIP_FLAGS),
    ("python3", &["-m", "pip", "install"], PIP_FLAGS),
];

/// How much of a failed installer's output is shown.
const LAST_LINES: usize = 12;

/// A program that installs wheels: uv or pip.
pub struct Installer<'a> {
    machine: &'a Machine<'a>,
    program: PathBuf,
    words: Vec<&'static str>,
    progress: &'a ProgressBar,
}

impl<'a> Installer<'a> {
    /// The installers on PATH: uv, then the first pip. They read different settings, and a site's
    /// mirror may be set for only one.
    pub fn available(machine: &'a Machine, progress: &'a ProgressBar) -> Vec<Self> {
        let find = |&(name, verb, flags): &(&str, &[&'static str], &[&'static str])| {
            Some(Self {
                machine,
                program: machine.which(name)?,
                words: [verb, flags].concat(),
                progress,
            })
        };
        let [uv, pips @ ..] = &INSTALLERS;
        find(uv)
            .into_iter()
            .chain(pips.iter().find_map(find))
            .collect()
    }

    /// Installs `spec` into `target`. The installer's own scratch files go beside that.
    pub fn install(&self, spec: &str, target: &Path) -> Result<()> {
        let words = self
            .words
            .iter()
            .copied()
            .chain(["--only-binary", ":all:", spec, "--target"]);
        let args = words.map(Path::new).chain([target]);
        let child = duct::cmd(&self.program, args)
            .env("TMPDIR", target.parent().unwrap_or(target))
            .env("PIP_REQUIRE_VIRTUALENV", "false")
            .full_env(&self.machine.env.vars)
            .stdin_null()
            .stderr_to_stdout()
            .unchecked()
            .reader()
            .map_err(|error| Error::new(error).within(self.program.display()))?;
        let mut lines = Vec::new();
        for line in BufReader::new(&child).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).trim().to_owned();
            self.progress.set_message(line.clone());
            lines.push(line);
        }
        if child
            .try_wait()?
            .is_some_and(|output| output.status.success())
        {
            return Ok(());
        }
        let tail = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n  ");
        Err(Error::new(format!(
            "{} could not install {spec}:\n  {tail}",
            self.program.display()
        ))
        .fix("check the version, and that the installer can reach its package index"))
    }
}
