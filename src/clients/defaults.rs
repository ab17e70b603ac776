//! The variables for single clients, which `env` sets only where the user has not.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use crate::cuda::{ListEntry, Variant};
use crate::provision::View;
use crate::text::joined;
use crate::text::shell::is_plain;
use crate::toolchain::Machine;

/// The variable that lists what an earlier `env` has set, so that a later one can tell those values
/// from the user's. It holds the [`mark`] of each.
const RECORD: &str = "CUDRIVE_ENV_DEFAULTS";

/// The changes to make, each a name and its new value or `None` to unset it. `gpus` are
/// the targets that stand in for a GPU.
pub fn changes(
    machine: &Machine,
    view: &View,
    gpus: &[ListEntry],
) -> Vec<(&'static str, Option<OsString>)> {
    let (mut changes, mut marks) = (Vec::new(), Vec::new());
    for (name, value) in wanted(machine, view, gpus) {
        if is_the_users(machine, name) {
            continue;
        }
        marks.extend(value.iter().map(|value| mark(name, value)));
        changes.push((name, value));
    }
    changes.push((RECORD, (!marks.is_empty()).then(|| marks.join(",").into())));
    changes.retain(|(name, value)| value.is_some() || machine.env.var(name).is_some());
    changes
}

fn wanted(
    machine: &Machine,
    view: &View,
    gpus: &[ListEntry],
) -> [(&'static str, Option<OsString>); 9] {
    let nvcc = view.bin().join("nvcc");
    // CuPy cuts the value at blanks, and PyTorch gives it to a shell. PATH leads to the same file.
    let nvcc = match nvcc.as_os_str().as_bytes().iter().all(|&it| is_plain(it)) {
        true => nvcc.as_os_str(),
        false => "nvcc".as_ref(),
    };
    // ggml puts a cache in front of every compiler unless C or C++ has a launcher. `env` does nothing.
    let has_cache = ["ccache", "sccache"]
        .iter()
        .any(|it| machine.which(it).is_some());
    let needs_launcher = has_cache && !is_the_users(machine, "CMAKE_CXX_COMPILER_LAUNCHER");
    let list = |spell: fn(&ListEntry) -> String| {
        (!gpus.is_empty()).then(|| joined(gpus.iter().map(spell), ";").into())
    };
    // cudaforge takes one target, and the PTX of the oldest runs on the others.
    let oldest = gpus.iter().map(|entry| entry.target).min();
    [
        // Makefiles' own names for CUDA_HOME, as in gpu-burn and Jitify.
        ("CUDAPATH", Some(view.root.clone().into())),
        ("CUDA_DIR", Some(view.root.clone().into())),
        ("NVCC", Some(nvcc.into())),
        ("PYTORCH_NVCC", Some(nvcc.into())),
        // Without Ninja, PyTorch ignores the variable above and puts any ccache in front.
        ("TORCH_NO_COMPILER_WRAPPER", Some("1".into())),
        (
            "CMAKE_C_COMPILER_LAUNCHER",
            needs_launcher.then(|| "env".into()),
        ),
        ("CUDAARCHS", list(for_cmake)),
        ("TORCH_CUDA_ARCH_LIST", list(for_pytorch)),
        ("CUDA_COMPUTE_CAP", oldest.map(|it| it.bare().into())),
    ]
}

/// Whether the variable has a value that no earlier `env` gave it.
fn is_the_users(machine: &Machine, name: &str) -> bool {
    let record = machine
        .env
        .var(RECORD)
        .unwrap_or_default()
        .to_string_lossy();
    (machine.env.var(name))
        .is_some_and(|value| !record.split(',').any(|it| it == mark(name, value)))
}

/// A variable's name, and enough of a hash to tell that its value has been changed.
fn mark(name: &str, value: &OsStr) -> String {
    format!("{name}:{:.8}", blake3::hash(value.as_bytes()).to_hex())
}

fn for_cmake(entry: &ListEntry) -> String {
    let kind = match (entry.cubin, entry.ptx) {
        (true, true) => "",
        (true, false) => "-real",
        (false, _) => "-virtual",
    };
    format!("{}{kind}", entry.target.bare())
}

/// PyTorch always builds a cubin, and has no spelling for a family target such as `sm_100f`.
fn for_pytorch(entry: &ListEntry) -> String {
    let number = entry.target.number;
    let specific = if entry.target.variant == Variant::Specific {
        "a"
    } else {
        ""
    };
    let ptx = if entry.ptx { "+PTX" } else { "" };
    format!("{}.{}{specific}{ptx}", number / 10, number % 10)
}
