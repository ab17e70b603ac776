//! The `baseline` field of `inspect`'s JSON.

use serde::Serialize;

use crate::binary::{ImageKind, ImageTarget, Stack, demangle};
use crate::diagnose::binary::baseline::{ChangeKind, Changes, SizeChange, UnitKernel};

#[derive(Serialize)]
pub struct ChangesJson<'a> {
    paths: Vec<String>,
    #[serde(flatten)]
    device_code: SizeChange,
    growth_percent: Option<f64>,
    machine_code: SizeChange,
    targets: Vec<FormJson<'a, SizeChange>>,
    files: Vec<FileChangeJson>,
    added: Vec<UnitKernelJson<'a, SizeChange>>,
    gone: Vec<UnitKernelJson<'a, SizeChange>>,
    grown: Vec<UnitKernelJson<'a, SizeChange>>,
    shrunk: Vec<UnitKernelJson<'a, SizeChange>>,
    new_stack: Vec<UnitKernelJson<'a, StackJson<'a>>>,
    targets_lost: Vec<FormJson<'a, LossJson>>,
}

/// One form of code for one target, and the fields of `T`.
#[derive(Serialize)]
struct FormJson<'a, T> {
    target: &'a ImageTarget,
    kind: ImageKind,
    #[serde(flatten)]
    more: T,
}

#[derive(Serialize)]
struct LossJson {
    kernels: usize,
    everywhere: bool,
}

#[derive(Serialize)]
struct FileChangeJson {
    path: String,
    #[serde(flatten)]
    size: SizeChange,
}

/// A kernel of one unit, and the fields of `T`.
#[derive(Serialize)]
struct UnitKernelJson<'a, T> {
    #[serde(serialize_with = "demangled")]
    name: &'a str,
    symbol: &'a str,
    path: String,
    fatbin: usize,
    source: Option<&'a str>,
    #[serde(flatten)]
    more: T,
}

#[derive(Serialize)]
struct StackJson<'a> {
    target: &'a ImageTarget,
    old_stack: Stack,
    new_stack: Stack,
}

/// Writes a symbol as its kernel's name, which can be far longer, and so is not kept.
pub fn demangled<S: serde::Serializer>(symbol: &&str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&demangle(symbol))
}

impl<'a, T> UnitKernelJson<'a, T> {
    fn new(kernel: &'a UnitKernel, more: T) -> Self {
        Self {
            name: kernel.copy.symbol,
            symbol: kernel.copy.symbol,
            path: kernel.location.to_string(),
            fatbin: kernel.copy.fatbin_index,
            source: kernel.source.as_deref(),
            more,
        }
    }
}

impl<'a> ChangesJson<'a> {
    pub fn new(changes: &'a Changes) -> Self {
        let [added, gone, grown, shrunk] = ChangeKind::ALL.map(|kind| {
            let kernels = changes.of_kind(kind);
            Vec::from_iter(kernels.map(|it| UnitKernelJson::new(&it.kernel, it.size)))
        });
        let new_stack = changes.new_stack.iter().map(|it| {
            let stack = StackJson {
                target: it.target,
                old_stack: it.old.unwrap_or_default(),
                new_stack: it.new,
            };
            UnitKernelJson::new(&it.kernel, stack)
        });
        let lost = changes.lost.iter().map(|(&(target, kind), kernels)| {
            let more = LossJson {
                kernels: kernels.len(),
                everywhere: changes.is_lost_everywhere((target, kind)),
            };
            FormJson { target, kind, more }
        });
        let forms = changes.by_form.iter();
        let files = changes.by_file.iter().map(|(path, size)| FileChangeJson {
            path: path.display().to_string(),
            size: *size,
        });
        Self {
            paths: (changes.old.paths.iter())
                .map(|it| it.display().to_string())
                .collect(),
            device_code: changes.device_code,
            growth_percent: changes.device_code.percent(),
            machine_code: changes.machine_code,
            targets: forms
                .map(|(&(target, kind), &more)| FormJson { target, kind, more })
                .collect(),
            files: files.collect(),
            added,
            gone,
            grown,
            shrunk,
            new_stack: new_stack.collect(),
            targets_lost: lost.collect(),
        }
    }
}
