//! What the user sees of a running install, and of a package manager that fails.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::{Error, Result};

/// How much of a failed package manager's output is shown.
const LAST_LINES: usize = 12;

/// Words by which pip, uv and the conda clients name a cause, in lower case, with its cure. The
/// first that fits counts: pip finds no version when it reaches no index.
const CURES: &[(&[&str], &str)] = &[
    (
        &["no space left", "disk quota exceeded"],
        "free some space, or set XDG_DATA_HOME to a directory on a larger disk",
    ),
    (
        &["do not match the hashes", "hash mismatch"],
        "the index offers another file than cudrive.lock pins; if you trust it, run `cudrive install --lock`",
    ),
    (
        &[
            "newconnectionerror",
            "connecttimeouterror",
            "proxyerror",
            "sslerror",
            "failed to fetch",
            "condahttperror",
            "download error",
        ],
        "check that the installer can reach its package index: its proxy, index and certificate settings apply",
    ),
    (
        &[
            "no matching distribution",
            "no solution found",
            "packagesnotfound",
            "does not exist (perhaps",
        ],
        "check the version, and that the installer can reach its package index",
    ),
];

/// A progress line on a terminal, which is gone before anything else is printed. Elsewhere each
/// long step gets a line of its own.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
            .expect("a valid template");
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        Self(bar)
    }

    /// Announces a step that may take long.
    pub fn announce(&self, step: &str) {
        self.0.set_message(step.to_owned());
        if self.0.is_hidden() {
            let _ = io::stderr().write_all(format!("cudrive: {step}\n").as_bytes());
        }
    }

    /// Runs `command`, which calls `program` to install `what`.
    pub fn follow(&self, program: &Path, command: &duct::Expression, what: &str) -> Result<()> {
        let child = (command.stdin_null().stderr_to_stdout().unchecked().reader())
            .map_err(|error| Error::cannot_run(program, &error))?;
        let mut lines = Vec::new();
        for line in BufReader::new(&child).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).trim().to_owned();
            match line.strip_prefix("Downloading ") {
                Some(file) if file.ends_with("MB)") || file.ends_with("MiB)") => {
                    let name = file.rsplit('/').next().unwrap_or(file);
                    self.announce(&format!("downloading {name}"));
                }
                _ => self.0.set_message(line.clone()),
            }
            lines.push(line);
        }
        if (child.try_wait()?).is_some_and(|output| output.status.success()) {
            return Ok(());
        }
        let text = lines.join("\n").to_lowercase();
        let known = (CURES.iter()).find(|(words, _)| words.iter().any(|word| text.contains(word)));
        let tail = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n  ");
        Err(Error {
            cause: format!("{} could not install {what}:\n  {tail}", program.display()),
            fix: known.map(|(_, cure)| (*cure).to_owned()),
        })
    }
}
