//! File names that nvcc splits, expands or runs are only names to cudrive.
//!
//! NVIDIA's front end warns of a name that is not UTF-8, hence `-w`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::sandbox;
use crate::support::{KERNEL, recorder};

const ODD_STEMS: [&[u8]; 3] = [
    b"a b,c $(touch ran) `touch ran`",
    b"it's \"quoted\" #;*",
    b"-caf\xe9 \xff",
];

fn name(stem: &[u8], suffix: &str) -> OsString {
    [
        OsStr::new("./"),
        OsStr::from_bytes(stem),
        OsStr::new(suffix),
    ]
    .into_iter()
    .collect()
}

#[test]
fn odd_names_compile_link_and_run() {
    let sandbox = sandbox();
    for (number, stem) in ODD_STEMS.into_iter().enumerate() {
        let source = format!("static {KERNEL}void launch{number}() {{ k<<<1, 1>>>(0); }}\n");
        sandbox.write(name(stem, ".cu"), source);
        sandbox.cudrive("-dc -w -g").arg(name(stem, ".cu")).silent();
    }
    sandbox.write(
        "main.cpp",
        "void launch0(), launch1(), launch2();\nint main() { launch0(), launch1(), launch2(); }\n",
    );
    let program = name(ODD_STEMS[0], ".out");
    let objects = ODD_STEMS.map(|stem| name(stem, ".o"));
    sandbox
        .cudrive("main.cpp -o")
        .arg(&program)
        .args(objects)
        .arg(recorder())
        .silent();
    assert_eq!(
        sandbox.record(program).details("launch").len(),
        ODD_STEMS.len()
    );
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn an_odd_working_directory_is_only_a_name() {
    let sandbox = sandbox();
    let directory = name(&ODD_STEMS.concat(), "");
    sandbox.write(sandbox.path(&directory).join("k.cu"), KERNEL);
    sandbox
        .cudrive("-c -w -g -MD k.cu")
        .cwd(&directory)
        .silent();
    assert_eq!(
        sandbox.files(&directory),
        ["k.cu", "k.d", "k.o"].map(std::path::PathBuf::from)
    );
}

#[test]
fn make_reads_odd_names_in_a_depfile_as_text() {
    let sandbox = sandbox();
    let header = name(b"h #1 $(shell touch ran) \xe9", ".h");
    sandbox.write(&header, "");
    sandbox.write(
        "a b.cu",
        [b"#include \"", &header.as_bytes()[2..], b"\"\n"].concat(),
    );
    sandbox
        .cudrive("-ptx -w 'a b.cu' -o 'a b.ptx' -MMD -MF deps.d")
        .silent();
    sandbox.write("Makefile", "include deps.d\n%.ptx: ; @false\n");

    sandbox.command("make", "--question 'a b.ptx'").silent();
    sandbox.command("touch", "-d tomorrow").arg(header).silent();
    sandbox.command("make", "--question 'a b.ptx'").exits(1);
    assert!(!sandbox.path("ran").exists());
}
