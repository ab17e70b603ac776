//! The sizes of a wheel's members, and `--only`.

use super::{column, report, write_wheel};
use crate::support::Sandbox;

const PTX: &[u8] = b".version 8.0\n.target sm_80\n.entry k() { ret; }\n";
/// The start of a fatbin, and so an error wherever it is read.
const DAMAGED: &[u8] = b"\x50\xed\x55\xba\x01";

#[test]
fn only_the_members_that_a_glob_picks_are_read() {
    let sb = Sandbox::new();
    let members = [
        ("k/a.ptx", PTX),
        ("k/lib/b.ptx", PTX),
        ("k/bad.so", DAMAGED),
    ];
    write_wheel(&sb, "dist/k.whl", &members);
    for (name, content) in members {
        sb.write(name, content);
    }
    sb.command("ar", "rcS k.a k/a.ptx k/lib/b.ptx k/bad.so")
        .silent();
    for (line, picked) in [
        ("dist/k.whl --only b.ptx", "dist/k.whl(k/lib/b.ptx)"),
        ("dist --only k/lib", "dist/k.whl(k/lib/b.ptx)"),
        ("k --only *.ptx", "k/a.ptx k/lib/b.ptx"),
        ("k.a --only a.* --only b.*", "k.a(a.ptx) k.a(b.ptx)"),
        ("k/a.ptx --only a.ptx", "k/a.ptx"),
    ] {
        assert_eq!(
            column(&report(&sb, line)["files"], "path").join(" "),
            picked
        );
    }
    sb.cudrive("inspect dist --only *.so")
        .exits(2)
        .says(&["bad.so: truncated"]);
    insta::assert_snapshot!(sb.cudrive("inspect dist/k.whl --only a.ptx --only B.ptx").exits(2).stderr, @r"
    cudrive: error: --only `B.ptx` matches nothing in dist/k.whl
      fix: did you mean `b.ptx`?
    ");
    let output = sb.cudrive("inspect k --baseline k.a --only lib").exits(2);
    output.says(&["--baseline: --only `lib` matches nothing in k.a"]);
}

#[test]
fn a_wheels_summary_starts_with_its_largest_members_of_any_kind() {
    let sb = Sandbox::new();
    let mut noise = vec![0; 100 << 10];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let members = [
        ("k/k.ptx", PTX),
        ("k/zeros", &[0; 1 << 20]),
        ("k/weights", &noise),
    ];
    write_wheel(&sb, "k.whl", &members);
    insta::assert_snapshot!(sb.cudrive("inspect k.whl").ok().stdout, @r"
    3 files: 101.1 KiB packed, 1.1 MiB unpacked
         PACKED       SIZE  SHARE  DEVICE CODE  TARGETS  FILE
      100.0 KiB  100.0 KiB  99.0%            -           k/weights
        1.0 KiB    1.0 MiB   1.0%            -           k/zeros
           49 B       47 B   0.0%         47 B  sm_80    k/k.ptx

    k.whl(k/k.ptx): PTX, 1 image in 1 fatbin, 47 B
      TARGET  PTX
      sm_80   47 B

      TARGETS  KERNEL
      sm_80    k

    No problems found.
    ");
}
