//! What a step is expected to cost.

use std::path::Path;

use crate::config::Settings;
use crate::plan::{Step, StepKind};
use crate::system::fingerprint;
use crate::toolchain::Memo;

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

/// A step's last known peak of memory.
pub struct Peak {
    memo: Option<Memo>,
    name: String,
    usual: u64,
}

impl Peak {
    pub fn of(step: &Step, cwd: &Path, settings: &Settings) -> Self {
        let usual = usual_memory(step.kind);
        Self {
            memo: (usual > SMALL).then(|| Memo::new(settings)),
            name: fingerprint(&("peak", cwd, &step.source, step.kind, step.target)),
            usual,
        }
    }

    pub fn expected(&self) -> u64 {
        self.memo
            .as_ref()
            .and_then(|memo| memo.noted(&self.name))
            .unwrap_or(self.usual)
    }

    pub fn record(&self, bytes: u64) {
        self.memo
            .iter()
            .for_each(|memo| memo.note(&self.name, bytes));
    }
}
