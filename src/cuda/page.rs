//! Generates `docs/releases.md` from the tables.

use super::quirk::When;
use super::{
    ClangRelease, Gpu, Quirk, QuirkEffect, RELEASES, ReleaseInfo, Span, driver_for_cubins,
};
use crate::text::joined;

const RELEASES_HEAD: &str = "\
# Releases and quirks

<!-- Generated from src/cuda/; `CUDRIVE_BLESS=1 cargo test` rewrites it. -->

## Releases

cudrive asks a toolkit's own tools and headers which targets, PTX version, C++ standards and host compilers it supports. It uses this table
for tools that cannot be run, and for drivers. A release that the table lacks still works, and cudrive checks nothing against a cell marked `?`.

- *gcc* and *clang* are the newest host compilers that nvcc accepts, in the release's last update.
- *Driver, cubins* is the oldest driver that loads the release's machine code. *Driver, PTX* is the oldest that can compile its PTX.
  A driver given as one number stands for its whole branch.
- *Front end* is for [`--frontend=clang`](clang.md): it is the first clang that knows the release. Older ones work too, with the [quirks](#quirks) below.
- Jetson's drivers have their own numbers: 540.2.0 and 540.3.0 have CUDA 12.2, 540.4.0 and later 12.6, and 580.00 has 13.0.
- The last branch of the driver is 390 for Fermi GPUs (sm_20, sm_21), 470 for Kepler (sm_30 to sm_37), and 580 for Maxwell, Pascal and Volta (sm_50 to sm_70).

| CUDA | PTX | Targets added | Dropped | Default | gcc | clang | Standard | Driver, cubins | Driver, PTX | Front end |
|---|---|---|---|---|---|---|---|---|---|---|
";

const RELEASES_TAIL: &str = "
The tests compare the rows of 11.8, 12.0, 12.9, 13.0 and the newest release with real tools. The other rows follow the tables
of LLVM, CUDA.jl, CMake, Spack and nixpkgs, and the drivers follow NVIDIA's release notes. The drivers of 13.3 and later are second-hand.

## Quirks

A quirk is a known fault or oddity of some toolkits, clangs or C libraries. Where it can, cudrive works around it, and *Effect* says how: with flags,
with a header of its own, or with an amended copy of a toolkit's header. It never changes a file of the toolkit. `cudrive list` shows the quirks of
each toolkit, and `cudrive doctor` explains them.

In this table, clang's *prelude* is the header that it reads before every CUDA source, and *libdevice* is NVIDIA's math library for device code.

| Id | When | Effect | Why |
|---|---|---|---|
";

const GPUS_HEAD: &str = "
## GPU names

A list of targets may name these, in any letter case, alone or as `nvidia-smi` prints them: words such as `NVIDIA`, `Ti`, `Max-Q` and `80GB` are passed over.

| Target | GPUs |
|---|---|
";

fn row(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

fn known(value: Option<impl ToString>) -> String {
    value.map_or("?".to_owned(), |value| value.to_string())
}

fn release_row(info: &ReleaseInfo) -> String {
    row(&[
        info.release.to_string(),
        info.ptx.to_string(),
        joined(info.added.iter().map(|target| target.bare()), " "),
        joined(info.dropped.iter(), " "),
        info.default_target.to_string(),
        known(info.host_limits.gcc),
        known(info.host_limits.clang),
        info.newest_standard.to_string(),
        known(driver_for_cubins(info.release)),
        info.driver.to_string(),
        known(ClangRelease::first_knowing(info.release)),
    ])
}

fn conditions(when: &When) -> String {
    let parts = [
        (when.toolkit != Span::ANY).then(|| format!("CUDA {}", when.toolkit)),
        match when.clang {
            Span::ANY => when
                .front_end
                .map(|front_end| format!("{front_end} front end")),
            majors => Some(format!("clang {majors}")),
        },
        (when.glibc != Span::ANY).then(|| format!("glibc {}", when.glibc)),
    ];
    joined(parts.into_iter().flatten(), ", ")
}

fn effect(effect: &QuirkEffect) -> &'static str {
    match effect {
        QuirkEffect::Flags(_) | QuirkEffect::DeviceFlags(_) => "flags",
        QuirkEffect::HeaderFirst(_) | QuirkEffect::HeaderLast(_) => "header",
        QuirkEffect::Patch(_) => "amended copy",
        QuirkEffect::Refuse { .. } => "refused",
    }
}

fn quirk_row(quirk: &Quirk) -> String {
    let mut effects: Vec<&str> = quirk.effects.iter().map(effect).collect();
    effects.dedup();
    // Summaries are plain text, in which `__ldg` and `<memory>` are not markup.
    let summary = quirk.summary.replace("__", "\\_\\_").replace('<', "&lt;");
    row(&[
        format!("`{}`", quirk.id),
        conditions(&quirk.when),
        effects.join(", "),
        summary,
    ])
}

fn page() -> String {
    let gpus: Vec<Gpu> = Gpu::all().collect();
    let gpu_row = |gpus: &[Gpu]| {
        row(&[
            gpus[0].capability.to_string(),
            joined(gpus.iter().map(|gpu| gpu.name), ", "),
        ])
    };
    [
        RELEASES_HEAD.to_owned(),
        RELEASES.iter().map(release_row).collect(),
        RELEASES_TAIL.to_owned(),
        Quirk::all().map(quirk_row).collect(),
        GPUS_HEAD.to_owned(),
        gpus.chunk_by(|a, b| a.capability == b.capability)
            .map(gpu_row)
            .collect(),
    ]
    .concat()
}

#[test]
fn the_page_is_current() {
    crate::generated::assert_current("docs/releases.md", &page());
}
