//! What a step is expected to cost.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::config::Settings;
use crate::plan::{Step, StepKind};
use crate::toolchain::{Memo, digest};

const MIB: u64 = 1 << 20;

/// Only the proportions matter: they order the steps, longest path first.
pub fn relative_time(kind: StepKind) -> u64 {
    match kind {
        StepKind::Stdin
        | StepKind::ModuleId
        | StepKind::Depfile
        | StepKind::Rewrite
        | StepKind::Publish => 1,
        StepKind::Fatbinary | StepKind::Archive | StepKind::Run => 5,
        StepKind::Preprocess | StepKind::Nvlink => 50,
        StepKind::Ptxas | StepKind::Link | StepKind::Unknown => 150,
        StepKind::Cudafe | StepKind::HostCompile => 350,
        StepKind::Cicc | StepKind::ClangDevice | StepKind::ClangHost => 400,
    }
}

/// The memory of a step that has not been seen to run: about what a Thrust unit takes.
fn usual_memory(kind: StepKind) -> u64 {
    match kind {
        StepKind::Cicc | StepKind::ClangDevice => 1024 * MIB,
        StepKind::Cudafe | StepKind::ClangHost | StepKind::HostCompile | StepKind::Ptxas => {
            512 * MIB
        }
        StepKind::Nvlink | StepKind::Link | StepKind::Unknown => 256 * MIB,
        _ => SMALL,
    }
}

/// Steps that always stay about this small are not worth a record.
const SMALL: u64 = 64 * MIB;

/// A step's last known peak of memory, kept beside the remembered probes.
pub struct Peak {
    file: Option<PathBuf>,
    usual: u64,
}

impl Peak {
    pub fn of(step: &Step, cwd: &Path, settings: &Settings) -> Self {
        let usual = usual_memory(step.kind);
        let dir = settings
            .cache_dir
            .as_ref()
            .filter(|_| settings.cache && usual > SMALL);
        let name = || digest(&("peak", cwd, &step.source, step.kind, step.target));
        Self {
            file: dir.map(|dir| dir.join(Memo::DIR).join(name())),
            usual,
        }
    }

    pub fn expected(&self) -> u64 {
        let recorded = self.file.as_ref().and_then(|file| {
            std::fs::read_to_string(file)
                .ok()?
                .strip_suffix('\n')?
                .parse()
                .ok()
        });
        recorded.unwrap_or(self.usual)
    }

    /// A record that cannot be written leaves the usual figure in force.
    pub fn record(&self, bytes: u64) {
        if let Some((file, dir)) = self
            .file
            .as_ref()
            .and_then(|file| Some((file, file.parent()?)))
        {
            let made = std::fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(dir);
            let _ = made
                .and_then(|()| tempfile::NamedTempFile::new_in(dir))
                .and_then(|draft| {
                    std::fs::write(&draft, format!("{bytes}\n"))?;
                    Ok(draft.persist(file)?)
                });
        }
    }
}
