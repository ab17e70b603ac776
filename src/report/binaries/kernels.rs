//! Kernels for a person: the largest few, or all of them in full.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use super::columns::{LIST_HINT, NAME_WIDTH, ROWS, figures, rest, size};
use crate::binary::{Binary, Kernel, MachineCode, Stack, demangle, short_name};
use crate::report::text::printable;
use crate::text::{counted, joined};

/// The most targets that the summary spells out for a kernel.
const TARGETS_SPELT: usize = 3;

/// A value of `--sort`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum KernelOrder {
    /// The most machine code first, over all targets
    #[default]
    Size,
    /// The most registers first, on any target
    Registers,
    /// By demangled name
    Name,
}

impl KernelOrder {
    pub(super) fn sort(self, kernels: &mut [Kernel]) {
        let size = |kernel: &Kernel| (kernel.size(), kernel.stored_size());
        let registers = |kernel: &Kernel| kernel.peak().map(|peak| peak.registers);
        match self {
            Self::Size => kernels.sort_by_cached_key(|it| Reverse(size(it))),
            Self::Registers => kernels.sort_by_cached_key(|it| Reverse((registers(it), size(it)))),
            Self::Name => kernels.sort_by_cached_key(|it| demangle(it.symbol)),
        }
    }
}

/// The table of the largest of `kernels`, which are those of `binaries`.
pub fn largest(binaries: &[Binary], mut kernels: Vec<Kernel>) -> String {
    KernelOrder::Size.sort(&mut kernels);
    // An object and the library that it went into have the same kernels.
    let mut seen = HashSet::new();
    kernels.retain(|kernel| seen.insert(kernel.symbol));
    let images = binaries.iter().flat_map(Binary::images);
    let all = BTreeSet::from_iter(images.map(|image| &image.target));
    let row = |kernel: &Kernel| {
        let figures = kernel.peak().map(|peak| {
            let shared = format!("{} B", peak.shared);
            [
                size(kernel.size()),
                peak.registers.to_string(),
                peak.stack.to_string(),
                shared,
            ]
        });
        let targets = match kernel.targets() {
            targets if targets.len() <= TARGETS_SPELT => joined(targets, " "),
            targets if targets == all => "all".to_owned(),
            targets => format!("{} of {}", targets.len(), all.len()),
        };
        let name = short_name(kernel.symbol, NAME_WIDTH);
        Vec::from_iter(
            figures
                .unwrap_or_default()
                .into_iter()
                .chain([targets, name]),
        )
    };
    let heading = ["CODE", "REGS", "STACK", "SHARED", "TARGETS", "KERNEL"];
    figures(&heading, 4, kernels.iter().take(ROWS).map(row)) + &rest(kernels.len(), ROWS, LIST_HINT)
}

/// Adds all that is known of a kernel to `text`. Names can be pages long, so nothing is set in
/// columns.
pub fn describe(text: &mut String, binary: &Binary, kernel: &Kernel) {
    let mut line = |line: String| writeln!(text, "{}", printable(&line)).unwrap_or_default();
    let stub = binary.host.stubs.get(kernel.symbol);
    let name = demangle(kernel.symbol);
    // At the start of a line, GitHub's runner would take such a name for a command.
    let guard = if name.trim_start().starts_with("::") {
        "\\"
    } else {
        ""
    };
    line(format!("  {guard}{name}"));
    line(format!("    targets: {}", joined(kernel.targets(), " ")));
    line(format!("    stub: {}", stub.map_or("-", String::as_str)));
    let sources = kernel.sources();
    if !sources.is_empty() {
        line(format!("    source: {}", joined(sources, ", ")));
    }
    let has_copies = kernel.final_copies().nth(1).is_some();
    for code in kernel.code() {
        let place = has_copies.then(|| format!(" in fatbin {}", code.fatbin_index));
        line(format!(
            "    {}{}: {}",
            code.target,
            place.unwrap_or_default(),
            usage(code)
        ));
    }
}

fn usage(code: MachineCode) -> String {
    let stack = match code.resources.stack {
        Stack::Unknown => "unknown".to_owned(),
        Stack::Bytes(bytes) => format!("{bytes} B of"),
    };
    format!(
        "{} of code, {}, {stack} stack, {} B shared",
        size(code.size),
        counted(code.resources.registers as usize, "register"),
        code.resources.shared,
    )
}
