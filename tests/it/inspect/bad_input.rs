//! Unreadable input exits 2, with the file's name and nothing on standard output.

use super::write_wheel;
use crate::support::{Sandbox, Toolkit};

#[track_caller]
fn refused(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.cudrive(&format!("inspect {line}")).exits(2);
    assert_eq!(output.stdout, "");
    output.stderr
}

#[test]
fn a_truncated_file_is_named() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=sm_80 --keep -shared -Xcompiler -fPIC k.cu -o libk.so")
        .silent();
    sb.command("ar", "rcs libk.a k.o").silent();
    write_wheel(&sb, "k.whl", &[("libk.so", &sb.read("libk.so"))]);
    for name in [
        "k.o",
        "libk.so",
        "libk.a",
        "k.sm_80.cubin",
        "k.fatbin",
        "k.ptx",
        "k.whl",
    ] {
        sb.cudrive("inspect").arg(name).ok().says(&["k(float*)"]);
        let whole = sb.read(name);
        for length in [whole.len() * 3 / 4, whole.len() - 8] {
            sb.write(format!("cut/{name}"), &whole[..length]);
            let error = refused(&sb, &format!("libk.so cut/{name}"));
            assert!(
                error.contains(&format!("cut/{name}: ")) && error.contains("cut short"),
                "{error}"
            );
        }
    }
    insta::assert_snapshot!(refused(&sb, "cut"), @r"
    cudrive: error: cut/k.fatbin: truncated: a fatbin is cut short
      fix: build or download the file again
    ");
    write_wheel(&sb, "k.whl", &[("k/libk.a", &sb.read("cut/libk.a"))]);
    insta::assert_snapshot!(refused(&sb, "k.whl"), @r"
    cudrive: error: k.whl: k/libk.a: truncated: member k.o is cut short
      fix: build or download the file again
    ");
}

#[test]
fn a_foreign_file_is_refused_when_named_and_passed_over_in_a_directory() {
    let sb = Sandbox::new();
    sb.write("notes.txt", "kernels");
    sb.write("__init__.py", "");
    sb.write("data.zip", b"PK\x03\x04");
    sb.write("32-bit.o", b"\x7fELF\x01\x01\x01");
    sb.command("mkfifo", "pipe").silent();
    insta::assert_snapshot!(sb.cudrive("inspect .").ok(), @r"
    status: 0
    --- stdout
    .: directory, no device code

    No problems found.
    ");
    let errors = [
        ". notes.txt",
        "__init__.py",
        "32-bit.o",
        "pipe",
        "missing.so",
    ]
    .map(|line| refused(&sb, line));
    insta::assert_snapshot!(errors.concat(), @r"
    cudrive: error: notes.txt: not a kind of file that inspect reads
      fix: name a 64-bit ELF object, program or shared library with its section table, an archive, a cubin, a fatbin, PTX, a HIP bundle, a wheel or a directory
    cudrive: error: __init__.py: the file is empty
      fix: build or download the file again
    cudrive: error: 32-bit.o: not a kind of file that inspect reads
      fix: name a 64-bit ELF object, program or shared library with its section table, an archive, a cubin, a fatbin, PTX, a HIP bundle, a wheel or a directory
    cudrive: error: pipe: not a regular file
      fix: save it as a file, and inspect that
    cudrive: error: missing.so: No such file or directory (os error 2)
      fix: check that it exists, and that you may read it
    ");
}

#[test]
fn an_empty_library_among_others_is_a_warning() {
    let sb = Sandbox::new();
    write_wheel(
        &sb,
        "k.whl",
        &[("k/__init__.py", b""), ("k/libk.so.1", b"")],
    );
    sb.write("build/k.so.stamp", "");
    sb.write("build/k2.o", "");
    sb.command("ar", "rcS libk.a build/k2.o").silent();
    let strict = "inspect build --deny warnings";
    let fix = sb.cudrive(strict).exits(1).fix("empty-binary");
    sb.cudrive(&format!("{strict} {}", fix.after("add "))).ok();
    insta::assert_snapshot!(sb.cudrive("inspect k.whl build libk.a").ok(), @r"
    status: 0
    --- stdout
    k.whl: wheel, no device code

    build: directory, no device code

    libk.a: archive, no device code

    warning these files are empty, as after a build that was cut short: k.whl(k/libk.so.1), build/k2.o, libk.a(k2.o) [empty-binary]
            fix: build or download again; for a placeholder, add --allow empty-binary

    1 warning.
    ");
}

#[test]
fn a_thin_archive_of_archives_is_not_called_cut_short() {
    let sb = Sandbox::new();
    sb.write("a.c", "int a;");
    sb.script(
        "build",
        "gcc -c a.c && ar rcs inner.a a.o && ar rcsT thin.a inner.a",
    );
    sb.command("./build", "").silent();
    assert!(refused(&sb, "thin.a").contains("takes members from another archive"));
}

#[test]
fn a_wrong_gpu_or_driver_gets_a_suggestion() {
    let sb = Sandbox::new();
    let errors = [". --gpu sm80", ". --driver 12.4"].map(|line| refused(&sb, line));
    insta::assert_snapshot!(errors.concat(), @r"
    cudrive: error: --gpu: `sm80` is not a GPU target or a GPU's name
      fix: did you mean sm_80?
    cudrive: error: --driver: `12.4` is not a driver version
      fix: CUDA 12.4 comes with driver 550.54.14; did you mean that?
    ");
}

#[test]
fn input_past_a_limit_is_refused_from_its_headers() {
    let sb = Sandbox::new();
    let terabyte = (1_u64 << 40).to_le_bytes();
    sb.write(
        "bomb.hipfb",
        [
            &b"CCOB\x03\0\x01\0"[..],
            &32_u64.to_le_bytes(),
            &terabyte,
            &[0; 8],
        ]
        .concat(),
    );
    write_wheel(&sb, "nested.whl", &[("readme", b"")]);
    for _ in 1..4 {
        write_wheel(&sb, "nested.whl", &[("in.whl", &sb.read("nested.whl"))]);
    }
    sb.cudrive("inspect nested.whl").ok();
    write_wheel(&sb, "nested.whl", &[("in.whl", &sb.read("nested.whl"))]);
    insta::assert_snapshot!(refused(&sb, "bomb.hipfb") + &refused(&sb, "nested.whl"), @r"
    cudrive: error: bomb.hipfb: an unpacked image of 1.0 TiB is over the limit of 1.0 GiB
      fix: check that the file is not damaged; if it is a wheel, unpack it first
    cudrive: error: nested.whl: in.whl: in.whl: in.whl: in.whl: archives and wheels are nested deeper than the limit of 4
      fix: unpack the outer ones, and inspect their contents
    ");
}
