//! `inspect`'s JSON fields. Each file's are worked out only when they are written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::changes_json::{ChangesJson, demangled};
use super::kernels::KernelOrder;
use super::sums::{self, Sum};
use crate::binary::{
    Binary, BinaryKind, Image, ImageTarget, Kernel, MachineCode, ModuleRole, Resources,
    template_name,
};
use crate::cuda::{GpuNames, Target};
use crate::diagnose::binary::baseline::Changes;
use crate::diagnose::binary::{LoadReport, LoadVerdict, VerdictCounts};

/// What the JSON report of `inspect` holds beside its findings.
#[derive(Serialize)]
pub struct InspectFields<'a> {
    files: FilesJson<'a>,
    gpus: Vec<GpuJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<ChangesJson<'a>>,
}

impl<'a> InspectFields<'a> {
    /// With no `order`, kernels are in that of their symbols.
    pub fn new(
        binaries: &'a [Binary],
        loading: &'a LoadReport,
        changes: Option<&'a Changes>,
        order: Option<KernelOrder>,
    ) -> Self {
        Self {
            files: FilesJson(binaries, loading, order),
            baseline: changes.map(ChangesJson::new),
            gpus: GpuJson::all(&loading.tallies, &loading.gpu_names),
        }
    }
}

/// The `files` array, from each binary and its verdicts.
struct FilesJson<'a>(&'a [Binary], &'a LoadReport, Option<KernelOrder>);

impl Serialize for FilesJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.iter().zip(&self.1.tallies_by_file);
        let names = &self.1.gpu_names;
        serializer.collect_seq(
            files.map(|(binary, tallies)| FileJson::new(binary, tallies, names, self.2)),
        )
    }
}

/// One element of `files`.
#[derive(Serialize)]
struct FileJson<'a> {
    path: String,
    kind: BinaryKind,
    size: u64,
    needs: &'a [String],
    images: Vec<ImageJson<'a>>,
    kernels: KernelsJson<'a>,
    templates: Vec<Sum>,
    modules: Vec<ModuleJson<'a>>,
    gpus: Vec<GpuJson<'a>>,
}

impl<'a> FileJson<'a> {
    fn new(
        binary: &'a Binary,
        tallies: &'a [VerdictCounts],
        names: &'a GpuNames,
        order: Option<KernelOrder>,
    ) -> Self {
        let images = binary
            .fatbins
            .iter()
            .enumerate()
            .flat_map(|(index, fatbin)| {
                fatbin.images.iter().map(move |image| ImageJson {
                    image,
                    fatbin: index,
                    relocatable: fatbin.relocatable,
                    source: fatbin.source(),
                })
            });
        let mut kernels = Kernel::all_in(binary);
        if let Some(order) = order {
            order.sort(&mut kernels);
        }
        let module = |(id, role)| ModuleJson { id, role };
        Self {
            path: binary.location.to_string(),
            kind: binary.kind,
            size: binary.size,
            needs: &binary.needs,
            images: images.collect(),
            templates: sums::by_template(&kernels),
            kernels: KernelsJson(binary, kernels),
            modules: binary.modules().into_iter().map(module).collect(),
            gpus: GpuJson::all(tallies, names),
        }
    }
}

/// One of a file's `images`, with the fatbin that it is in.
#[derive(Serialize)]
struct ImageJson<'a> {
    #[serde(flatten)]
    image: &'a Image,
    fatbin: usize,
    relocatable: bool,
    source: Option<&'a str>,
}

/// A file's `kernels`.
struct KernelsJson<'a>(&'a Binary, Vec<Kernel<'a>>);

impl Serialize for KernelsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|kernel| KernelJson {
            name: kernel.symbol,
            symbol: kernel.symbol,
            stub: self.0.host.stubs.get(kernel.symbol),
            targets: kernel.targets(),
            template: template_name(kernel.symbol),
            sources: kernel.sources(),
            stored_size: kernel.stored_size(),
            code: kernel.code().map(CodeJson::new).collect(),
        }))
    }
}

/// One of a file's `kernels`.
#[derive(Serialize)]
struct KernelJson<'a> {
    #[serde(serialize_with = "demangled")]
    name: &'a str,
    symbol: &'a str,
    stub: Option<&'a String>,
    targets: BTreeSet<&'a ImageTarget>,
    template: String,
    sources: BTreeSet<String>,
    stored_size: u64,
    code: Vec<CodeJson<'a>>,
}

/// A kernel's machine code in one cubin.
#[derive(Serialize)]
struct CodeJson<'a> {
    target: &'a ImageTarget,
    size: u64,
    #[serde(flatten)]
    resources: Resources,
    fatbin: usize,
}

impl<'a> CodeJson<'a> {
    fn new(code: MachineCode<'a>) -> Self {
        Self {
            target: code.target,
            size: code.size,
            resources: code.resources,
            fatbin: code.fatbin_index,
        }
    }
}

/// One of a file's `modules`.
#[derive(Serialize)]
struct ModuleJson<'a> {
    id: &'a str,
    role: ModuleRole,
}

/// The verdicts on one GPU.
#[derive(Serialize)]
struct GpuJson<'a> {
    gpu: Option<Target>,
    names: &'a [String],
    verdict: Option<LoadVerdict>,
    fatbins: &'a BTreeMap<LoadVerdict, usize>,
}

impl<'a> GpuJson<'a> {
    fn all(tallies: &'a [VerdictCounts], names: &'a GpuNames) -> Vec<Self> {
        let one = |tally: &'a VerdictCounts| Self {
            gpu: tally.gpu,
            names: tally.gpu.map_or(&[], |gpu| names.of(gpu)),
            verdict: tally.verdict(),
            fatbins: &tally.fatbins,
        };
        tallies.iter().map(one).collect()
    }
}
