//! `inspect`'s JSON fields. Each file's are worked out only when they are written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use crate::binary::{Binary, BinaryKind, Image, ImageTarget, ModuleRole, demangle};
use crate::cuda::{GpuNames, Target};
use crate::diagnose::binary::{LoadReport, LoadVerdict, VerdictCounts};

/// What the JSON report of `inspect` holds beside its findings.
#[derive(Serialize)]
pub struct InspectFields<'a> {
    files: FilesJson<'a>,
    gpus: Vec<GpuJson<'a>>,
}

impl<'a> InspectFields<'a> {
    pub fn new(binaries: &'a [Binary], loading: &'a LoadReport) -> Self {
        Self {
            files: FilesJson(binaries, loading),
            gpus: GpuJson::all(&loading.tallies, &loading.gpu_names),
        }
    }
}

/// The `files` array, from each binary and its verdicts.
struct FilesJson<'a>(&'a [Binary], &'a LoadReport);

impl Serialize for FilesJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.iter().zip(&self.1.tallies_by_file);
        let names = &self.1.gpu_names;
        serializer.collect_seq(files.map(|(binary, tallies)| FileJson::new(binary, tallies, names)))
    }
}

/// One element of `files`.
#[derive(Serialize)]
struct FileJson<'a> {
    path: String,
    kind: BinaryKind,
    needs: &'a [String],
    images: Vec<ImageJson<'a>>,
    kernels: Vec<KernelJson<'a>>,
    modules: Vec<ModuleJson<'a>>,
    gpus: Vec<GpuJson<'a>>,
}

impl<'a> FileJson<'a> {
    fn new(binary: &'a Binary, tallies: &'a [VerdictCounts], names: &'a GpuNames) -> Self {
        let images = binary
            .fatbins
            .iter()
            .enumerate()
            .flat_map(|(index, fatbin)| {
                fatbin.images.iter().map(move |image| ImageJson {
                    image,
                    fatbin: index,
                    relocatable: fatbin.relocatable,
                })
            });
        let kernel = |(symbol, targets)| KernelJson {
            name: demangle(symbol),
            symbol,
            stub: binary.host.stubs.get(symbol),
            targets,
        };
        let module = |(id, role)| ModuleJson { id, role };
        Self {
            path: binary.location.to_string(),
            kind: binary.kind,
            needs: &binary.needs,
            images: images.collect(),
            kernels: binary.kernels().into_iter().map(kernel).collect(),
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
}

/// One of a file's `kernels`.
#[derive(Serialize)]
struct KernelJson<'a> {
    name: String,
    symbol: &'a str,
    stub: Option<&'a String>,
    targets: BTreeSet<&'a ImageTarget>,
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
