//! The device code of files, summed by template and by source.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::columns::{NAME_WIDTH, figures, share, size};
use crate::binary::{Binary, Image, Kernel, template_name};
use crate::text::shortened;

/// What the kernels of one template or source add up to.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Sum {
    pub name: String,
    pub kernels: usize,
    /// The bytes of their machine code, unpacked.
    pub size: u64,
    /// Their share of the files' bytes.
    pub stored_size: u64,
}

/// Sums by name.
#[derive(Default)]
struct Sums(BTreeMap<String, Sum>);

impl Sums {
    fn add(&mut self, name: String, kernels: usize, size: u64, stored_size: u64) {
        let sum = self.0.entry(name).or_default();
        sum.kernels += kernels;
        sum.size += size;
        sum.stored_size += stored_size;
    }

    fn largest_first(self) -> Vec<Sum> {
        let mut sums = Vec::from_iter(self.0.into_iter().map(|(name, sum)| Sum { name, ..sum }));
        sums.sort_by_key(|sum| Reverse(sum.stored_size));
        sums
    }
}

/// A kernel that is no template has a sum of its own.
pub fn by_template(kernels: &[Kernel]) -> Vec<Sum> {
    let mut sums = Sums::default();
    for kernel in kernels {
        sums.add(
            template_name(kernel.symbol),
            1,
            kernel.size(),
            kernel.stored_size(),
        );
    }
    sums.largest_first()
}

/// Where the device code's bytes go: to each template, and to what is no kernel. It is empty where
/// it would only repeat the list of kernels.
pub fn template_table(binaries: &[Binary], kernels: &[Kernel], rows: usize) -> String {
    /// What is no kernel is worth a table from this part of the whole on.
    const NOTABLE: u64 = 10;
    let images = || binaries.iter().flat_map(Binary::images);
    let whole: u64 = images().map(|image| image.size).sum();
    let part = |name: &str, bytes: fn(&Image) -> u64| Sum {
        name: format!("[{name}]"),
        stored_size: images().map(bytes).sum(),
        ..Sum::default()
    };
    let mut others = vec![
        part("debug information", |it| it.share(it.makeup.debug)),
        part("device functions", |it| it.share(it.makeup.functions)),
        part("variables", |it| it.share(it.makeup.variables)),
    ];
    let mut sums = by_template(kernels);
    let is_notable = others.iter().any(|sum| sum.stored_size > whole / NOTABLE);
    if sums.len() == kernels.len() && !is_notable {
        return String::new();
    }
    others.push(part("empty or unread images", |it| {
        if it.makeup.is_empty() { it.size } else { 0 }
    }));
    sums.extend(others.into_iter().filter(|sum| sum.stored_size > 0));
    sums.sort_by_key(|sum| Reverse(sum.stored_size));
    sum_table("TEMPLATE", sums, whole, rows)
}

/// The device code of each source. It is empty unless there are several fatbins, and one of them
/// names its source.
pub fn source_table(binaries: &[Binary], rows: usize) -> String {
    const UNNAMED: &str = "[no source name]";
    let mut sums = Sums::default();
    for fatbin in binaries.iter().flat_map(|binary| &binary.fatbins) {
        let kernels = fatbin.contents.iter().flat_map(|it| it.kernels.values());
        let cubins = kernels
            .clone()
            .flatten()
            .filter(|it| it.resources.is_some());
        let is_link = fatbin.is_link_output && !fatbin.is_known_empty();
        let unnamed = if is_link { "[device links]" } else { UNNAMED };
        sums.add(
            fatbin.source().unwrap_or(unnamed).to_owned(),
            kernels.count(),
            cubins.map(|code| code.size).sum(),
            fatbin.images.iter().map(|image| image.size).sum(),
        );
    }
    let mut sums = sums.largest_first();
    sums.retain(|sum| sum.name != UNNAMED || sum.kernels > 0);
    let mut fatbins = binaries.iter().flat_map(|binary| &binary.fatbins);
    match sums.len() {
        _ if !fatbins.any(|fatbin| fatbin.source().is_some()) => String::new(),
        0 | 1 => String::new(),
        _ => sum_table(
            "SOURCE",
            sums,
            binaries.iter().map(Binary::device_size).sum(),
            rows,
        ),
    }
}

/// The first `rows` sums, and one row for all the others.
fn sum_table(what: &str, mut sums: Vec<Sum>, whole: u64, rows: usize) -> String {
    let is_cut = sums.len() > rows.saturating_add(1);
    if is_cut {
        let others = sums.split_off(rows);
        sums.push(Sum {
            name: format!("[{} others]", others.len()),
            kernels: others.iter().map(|sum| sum.kernels).sum(),
            size: others.iter().map(|sum| sum.size).sum(),
            stored_size: others.iter().map(|sum| sum.stored_size).sum(),
        });
    }
    let row = |sum: Sum| {
        vec![
            size(sum.stored_size),
            share(sum.stored_size, whole),
            if sum.size > 0 {
                size(sum.size)
            } else {
                String::new()
            },
            if sum.kernels > 0 {
                sum.kernels.to_string()
            } else {
                String::new()
            },
            if is_cut {
                by_its_end(&sum.name)
            } else {
                sum.name
            },
        ]
    };
    let heading = ["IN FILE", "SHARE", "CODE", "KERNELS", what];
    figures(&heading, 4, sums.into_iter().map(row))
}

/// A long template's name or path without its start, which many share.
fn by_its_end(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let reversed = shortened(&String::from_iter(name.chars().rev()), NAME_WIDTH);
    reversed.chars().rev().collect()
}
