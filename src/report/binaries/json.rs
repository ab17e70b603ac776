//! `inspect`'s JSON fields. Each file's are worked out only when they are written.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use crate::binary::{Binary, FileKind, Image, ImageTarget, ModuleRole, demangle};
use crate::cuda::Target;
use crate::diagnose::binary::{Audit, Tally, Verdict};

#[derive(Serialize)]
pub struct Fields<'a> {
    files: Files<'a>,
    gpus: Vec<Gpu<'a>>,
}

impl<'a> Fields<'a> {
    pub fn new(binaries: &'a [Binary], audit: &'a Audit) -> Self {
        Self {
            files: Files(binaries, &audit.tallies_by_file),
            gpus: audit.tallies.iter().map(Gpu::new).collect(),
        }
    }
}

struct Files<'a>(&'a [Binary], &'a [Vec<Tally>]);

impl Serialize for Files<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.iter().zip(self.1);
        serializer.collect_seq(files.map(|(binary, tallies)| File::new(binary, tallies)))
    }
}

#[derive(Serialize)]
struct File<'a> {
    path: String,
    kind: FileKind,
    images: Vec<PlacedImage<'a>>,
    kernels: Vec<Kernel<'a>>,
    modules: Vec<Module<'a>>,
    gpus: Vec<Gpu<'a>>,
}

impl<'a> File<'a> {
    fn new(binary: &'a Binary, tallies: &'a [Tally]) -> Self {
        let images = binary
            .fatbins
            .iter()
            .enumerate()
            .flat_map(|(index, fatbin)| {
                fatbin.images.iter().map(move |image| PlacedImage {
                    image,
                    fatbin: index,
                    relocatable: fatbin.relocatable,
                })
            });
        let kernel = |(symbol, targets)| Kernel {
            name: demangle(symbol),
            symbol,
            stub: binary.host.stubs.get(symbol),
            targets,
        };
        let module = |(id, role)| Module { id, role };
        Self {
            path: binary.place.to_string(),
            kind: binary.kind,
            images: images.collect(),
            kernels: binary.kernels().into_iter().map(kernel).collect(),
            modules: binary.modules().into_iter().map(module).collect(),
            gpus: tallies.iter().map(Gpu::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct PlacedImage<'a> {
    #[serde(flatten)]
    image: &'a Image,
    fatbin: usize,
    relocatable: bool,
}

#[derive(Serialize)]
struct Kernel<'a> {
    name: String,
    symbol: &'a str,
    stub: Option<&'a String>,
    targets: BTreeSet<&'a ImageTarget>,
}

#[derive(Serialize)]
struct Module<'a> {
    id: &'a str,
    role: ModuleRole,
}

#[derive(Serialize)]
struct Gpu<'a> {
    gpu: Option<Target>,
    verdict: Option<Verdict>,
    fatbins: &'a BTreeMap<Verdict, usize>,
}

impl<'a> Gpu<'a> {
    fn new(tally: &'a Tally) -> Self {
        Self {
            gpu: tally.gpu,
            verdict: tally.verdict(),
            fatbins: &tally.fatbins,
        }
    }
}
