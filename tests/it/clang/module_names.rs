//! D44435: a module's constructor and destructor carry its id, which is unique and repeatable.

use std::collections::BTreeSet;

use super::{CLANGS, NEWEST, link, symbols, with_clang};
use crate::support::{Sandbox, Toolkit, matrix};

/// Each unit has a static kernel and variable of the same names, and launches with its own number.
/// Host code names the variable first, or clang 14 leaves the kernel an undefined reference.
const UNIT: &str = "
    static __device__ int v;
    template <int> const void *address();
    template <> const void *address<NUMBER>() { return &v; }
    static __global__ void k(int n) { v = n; }
    template <int> void launch();
    template <> void launch<NUMBER>() { k<<<1, 1>>>(NUMBER); }
";

const MAIN: &str = "
    template <int> void launch();
    int main() { launch<1>(), launch<2>(), launch<3>(), launch<4>(); }
";

/// The directory of each unit's compile, its source and its options.
const UNITS: &[(&str, &str, &str)] = &[
    ("a", "u.cu", ""),
    ("b", "u.cu", ""),
    (".", "é t-x.cu", "-DNUMBER=3"),
    (".", "é t-x.cu", "-DNUMBER=4"),
];

fn compile(sandbox: &Sandbox, number: usize, mode: &str) -> String {
    let (dir, source, options) = UNITS[number];
    let line = format!("-arch=sm_80 {mode} {options} '{source}' -o u.o");
    sandbox.cudrive(&line).cwd(dir).silent();
    let object = format!("{number}.o");
    fs_err::rename(sandbox.path(dir).join("u.o"), sandbox.path(&object)).unwrap();
    object
}

/// What follows `stem` in the one symbol that starts with it.
fn id_after(stem: &str, sandbox: &Sandbox, object: &str) -> String {
    let symbols = symbols(sandbox, object);
    let ids = Vec::from_iter(symbols.keys().filter_map(|name| name.strip_prefix(stem)));
    assert_eq!(ids.len(), 1, "{stem}: {symbols:?}");
    ids[0].to_owned()
}

fn check(clang: u32, mode: &str, stems: &[&str], fatbins: usize) {
    let sandbox = with_clang(clang, Toolkit::Wheels13_0);
    sandbox.write("a/u.cu", UNIT.replace("NUMBER", "1"));
    sandbox.write("b/u.cu", UNIT.replace("NUMBER", "2"));
    sandbox.write("main.cpp", MAIN);
    sandbox.write("é t-x.cu", UNIT);
    let mut ids = BTreeSet::new();
    for number in 0..UNITS.len() {
        let object = compile(&sandbox, number, mode);
        let id = id_after("__cuda_module_ctor", &sandbox, &object);
        assert!(
            id.bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
        );
        for stem in stems {
            assert_eq!(id_after(stem, &sandbox, &object), id);
        }
        if mode == "-dc" {
            let report = sandbox
                .cudrive(&format!("inspect --json {object}"))
                .ok()
                .json();
            assert_eq!(report["files"][0]["modules"][0]["id"], id);
        }
        assert!(ids.insert(id));
    }
    let first = sandbox.read("3.o");
    assert!(first == sandbox.read(compile(&sandbox, 3, mode)));

    link(&sandbox, "0.o 1.o 2.o 3.o main.cpp").silent();
    // It asserts that each fatbin is registered and unregistered once.
    let recording = sandbox.record("app");
    assert_eq!(recording.fatbins.len(), fatbins);
    assert_eq!(recording.details("variable").len(), UNITS.len());
    let launches = recording.details("launch");
    let numbers = launches.iter().map(|it| it.rsplit(' ').next().unwrap());
    assert_eq!(Vec::from_iter(numbers), ["1", "2", "3", "4"]);
    let kernels = recording
        .fatbins
        .iter()
        .map(|it| it.cubins[0].functions.len());
    assert_eq!(kernels.sum::<usize>(), UNITS.len());
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn whole_program_units_have_their_own_constructor_and_destructor() {
    for &clang in CLANGS {
        check(clang, "-c", &["__cuda_module_dtor"], UNITS.len());
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn relocatable_units_link_under_their_own_ids() {
    for clang in matrix(&[NEWEST], CLANGS) {
        check(
            clang,
            "-dc",
            &["__fatbinwrap", "__cudaRegisterLinkedBinary"],
            1,
        );
    }
}
