//! One run of a command in one directory, and all that it left.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::support::{Cmd, Output, Sandbox, Span};

/// The tools that nothing keeps from the cache in a compile that succeeds.
const ALWAYS_CACHED: &[&str] = &["cudafe", "cicc", "ptxas"];

/// What a name in the directory stands for.
#[derive(PartialEq)]
pub enum Entry {
    File(Permissions, Vec<u8>),
    Link(PathBuf),
    /// A pipe, a socket or a device.
    Special,
}

pub struct Round {
    pub output: Output,
    /// What the command made, wrote to or, as `None`, removed.
    pub changes: BTreeMap<PathBuf, Option<Entry>>,
    /// The steps that cudrive went through. nvcc reports none.
    steps: Vec<Span>,
}

impl Round {
    pub fn run(sandbox: &Sandbox, command: Cmd, directory: &str) -> Self {
        let trace = sandbox.root().join("round.json");
        let mut before = entries(sandbox, directory);
        let output = command.cwd(directory).env("CUDRIVE_TRACE", &trace).run();
        let mut changes: BTreeMap<_, _> = entries(sandbox, directory)
            .into_iter()
            .filter(|(name, now)| before.remove(name).as_ref() != Some(now))
            .map(|(name, (_, entry))| (name, Some(entry)))
            .collect();
        changes.extend(before.into_keys().map(|name| (name, None)));
        let mut steps = Vec::new();
        if trace.exists() {
            steps = sandbox.trace(&trace);
            fs_err::remove_file(trace).unwrap();
        }
        Self {
            output,
            changes,
            steps,
        }
    }

    /// Asserts that a command which has just succeeded once found all that it had stored.
    ///
    /// After a failure it is a matter of timing which of the other steps had ended, and so were stored.
    #[track_caller]
    pub fn assert_hit(&self, line: &str) {
        if self.output.status != 0 {
            return;
        }
        assert!(
            self.changes.is_empty() || !self.steps.is_empty(),
            "`{line}` wrote files but no trace"
        );
        let keeps = line.contains("-keep") || line.contains("-save-temps");
        for step in &self.steps {
            let is_right = match step.verdict() {
                None => keeps || step.kind == "run",
                Some("hit") => true,
                Some(verdict) => {
                    verdict.starts_with("uncached") && !ALWAYS_CACHED.contains(&&*step.kind)
                }
            };
            assert!(is_right, "`{line}` did not hit a warm cache: {step:?}");
        }
    }
}

/// Each entry under `directory` with its time, which shows that the same bytes were written again.
fn entries(sandbox: &Sandbox, directory: &str) -> BTreeMap<PathBuf, (SystemTime, Entry)> {
    let read = |name: PathBuf| {
        let path = sandbox.path(Path::new(directory).join(&name));
        let metadata = fs_err::symlink_metadata(&path).unwrap();
        let entry = if metadata.is_file() {
            Entry::File(metadata.permissions(), sandbox.read(path))
        } else if metadata.is_symlink() {
            Entry::Link(fs_err::read_link(path).unwrap())
        } else {
            Entry::Special
        };
        (name, (metadata.modified().unwrap(), entry))
    };
    sandbox.files(directory).into_iter().map(read).collect()
}
