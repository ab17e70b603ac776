//! Under a base directory, another checkout is a full hit.

use super::checkouts::{CHECKOUTS, build, build_first, checkouts, line};
use super::*;
use crate::support::{matrix, tool};

const PLACES: &str = "const char *here = __FILE__;
    const char *there(const char *file = __builtin_FILE()); auto host = there();
    __global__ void name(const char **p) { p[0] = __FILE__, p[1] = __builtin_FILE(); }\n";

fn repositories(toolkit: Toolkit, more: &str) -> Sandbox {
    let mut sandbox = Sandbox::on(toolkit);
    sandbox.set("CUDRIVE_CLANG", tool("clang++-22"));
    sandbox.set("CUDRIVE_BASE_DIR", "auto");
    checkouts(&sandbox, more);
    for checkout in CHECKOUTS {
        sandbox.write(format!("{checkout}/.git"), "");
    }
    sandbox
}

fn holds(output: &Option<Vec<u8>>, text: &str) -> bool {
    bstr::ByteSlice::contains_str(&output.as_ref().unwrap()[..], text)
}

#[track_caller]
fn assert_full_hit(toolkit: Toolkit, flags: &str) {
    let sandbox = repositories(toolkit, PLACES);
    let flags = &format!("{flags} --no-compress -MD -MF out.d -Xcompiler -Wall");
    let first = build_first(&sandbox, flags);
    shell(&sandbox, "touch -d 2020-01-01 deep/*/*/*.*");
    let second = build(&sandbox, CHECKOUTS[1], flags);
    assert_eq!(second.ran, [""; 0], "{flags}");
    assert!(first.effect.output == second.effect.output, "{flags}");
    let output = &second.effect.output;
    assert!(
        holds(output, "src/k.cu\0") && !holds(output, "/src/k.cu\0"),
        "{flags}"
    );
    let (messages, depfile) = (second.effect.messages, second.effect.depfile.unwrap());
    assert!(
        messages.contains(" x/inc/value.h") && !messages.contains("one/"),
        "{messages}"
    );
    assert!(
        depfile.contains("\\ x/inc/value.h") && !depfile.contains("one/"),
        "{depfile}"
    );
}

#[test]
fn with_the_nvidia_front_end() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::Wheels13_0],
        &[
            Toolkit::Conda12_0,
            Toolkit::Wheels13_0,
            Toolkit::WheelsNewest,
        ],
    ) {
        for flags in matrix(
            &["-g -lineinfo"],
            &["", "-g -lineinfo", "-g -G", "-rdc=true"],
        ) {
            assert_full_hit(toolkit, flags);
        }
    }
}

#[test]
fn with_the_clang_front_end() {
    for flags in matrix(&["-lineinfo -rdc=true"], &["", "-lineinfo", "-rdc=true"]) {
        assert_full_hit(Toolkit::Wheels13_0, &format!("--frontend=clang {flags}"));
    }
}

/// Debug information under a precompiled header is not the uncached one, so this compares the checkouts.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn with_the_clang_front_end_and_debug_information() {
    let sandbox = repositories(Toolkit::Wheels13_0, PLACES);
    let flags = "--frontend=clang -g -G";
    let first = build_first(&sandbox, flags);
    let second = cached_in(&sandbox, ".", &line(&sandbox, CHECKOUTS[1], flags));
    assert_eq!(second.ran, [""; 0]);
    assert!(first.effect.output == second.effect.output && !holds(&first.effect.output, "/one"));
}

#[test]
fn messages_are_those_of_a_compile_without_it() {
    let mut sandbox = repositories(Toolkit::Wheels13_0, "int broken = undefined;\n");
    let lines = [
        line(&sandbox, "one", ""),
        "-I../inc -c ../src/k.cu -o out".into(),
    ];
    let messages = |sandbox: &Sandbox| {
        lines
            .each_ref()
            .map(|line| cached_in(sandbox, "one/build", line).effect.messages)
    };
    let with = messages(&sandbox);
    sandbox.unset("CUDRIVE_BASE_DIR");
    assert_eq!(with, messages(&sandbox));
    assert!(with[0].contains("/one/src/k.cu(5): error") && with[1].contains("../src/k.cu(5)"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn line_information_counts_from_the_base() {
    let sandbox = repositories(Toolkit::Wheels13_0, "");
    for front_end in ["nvidia", "clang"] {
        let line =
            format!("--frontend={front_end} --base-dir=.. -lineinfo -ptx -I../inc k.cu -o out");
        let ptx = cached_in(&sandbox, "one/src", &line).effect.output;
        assert!(holds(&ptx, "\"src/k.cu\", 1, 1"), "{front_end}");
    }
}

/// Each of these reaches into the first checkout from both.
#[test]
fn a_way_that_does_not_move_with_the_checkout_is_watched_where_it_is() {
    for (include, variable) in [
        ("<fixed.h>", "CPATH"),
        ("\"@/fixed.h\"", "UNUSED"),
        ("FIXED", "UNUSED"),
    ] {
        let mut sandbox = repositories(Toolkit::Wheels13_0, "");
        let first = sandbox.path("one/inc").display().to_string();
        sandbox.set(variable, &first);
        for checkout in CHECKOUTS {
            let text =
                format!("#define FIXED \"@/fixed.h\"\n#include {include}\n").replace('@', &first);
            let text = if include == "FIXED" {
                &text
            } else {
                text.split_once('\n').unwrap().1
            };
            sandbox.write(format!("{checkout}/a.cpp"), text);
            sandbox.write(format!("{checkout}/inc/fixed.h"), "int value = 1;\n");
        }
        let compile = |checkout| {
            let source = sandbox.path(checkout).join("a.cpp");
            checked(&sandbox, &format!("-c '{}' -o out", source.display()))
                .effect
                .output
        };
        let before = compile("one");
        sandbox.write("one/inc/fixed.h", "int value = 2;\n");
        assert!(compile(CHECKOUTS[1]) != before, "{include}");
    }
}

#[test]
fn a_miss_that_it_would_cure_says_so_and_the_cure_works() {
    let mut sandbox = repositories(Toolkit::Wheels13_0, "");
    sandbox.unset("CUDRIVE_BASE_DIR");
    let compile = |checkout: &str, flags: &[&str]| {
        let source = sandbox.write(
            format!("{checkout}/a.cpp"),
            "const char *here = __FILE__;\n",
        );
        sandbox
            .cudrive("--explain -c")
            .arg(source)
            .args(flags)
            .ok()
            .stderr
    };
    compile("one", &[]);
    let explained = compile("two", &[]);
    assert!(!explained.contains("would have"), "{explained}");
    sandbox.write("three/.git", "");
    let cure = format!(
        "--base-dir={} would have given a hit",
        sandbox.path("three").display()
    );
    assert!(compile("three", &[]).replace('\'', "").contains(&cure));
    sandbox
        .cudrive("cache stats")
        .ok()
        .says(&["other-directory", "--base-dir would have"]);
    compile("one", &["--base-dir=one"]);
    assert!(compile("three", &["--base-dir", "three"]).contains("CPU, hit"));
}

#[test]
fn the_key_in_the_file_counts_from_the_file() {
    let sandbox = project();
    sandbox.write("cudrive.toml", "base-dir = '.'\n");
    let source = sandbox.write("src/a.cpp", "const char *here = __FILE__;\n");
    let object = checked_in(
        &sandbox,
        "src",
        &format!("-c '{}' -o out", source.display()),
    )
    .effect
    .output;
    assert!(holds(&object, "src/a.cpp\0") && !holds(&object, "/src/a.cpp"));
}

#[test]
fn a_checkout_that_is_entered_through_a_link_has_the_same_base() {
    let sandbox = project();
    sandbox.write("real/cudrive.toml", "base-dir = '.'\n");
    sandbox.write("real/inc/a.h", "const char *there = __FILE__;\n");
    let text = "#include <a.h>\nconst char *here = __FILE__;\n";
    sandbox.write("real/src/a.cpp", text);
    std::os::unix::fs::symlink("real", sandbox.path("link")).unwrap();
    let [real, linked] = ["real", "link"].map(|top| {
        let path = sandbox.path(top).display().to_string();
        let line = format!("-I'{path}/inc' -c '{path}/src/a.cpp' -o out");
        checked_in(&sandbox, top, &line).effect.output
    });
    assert!(holds(&linked, "src/a.cpp\0") && !holds(&linked, "/link/"));
    assert!(real == linked);
}

#[test]
fn a_directory_that_cannot_serve_is_refused() {
    let sandbox = project();
    sandbox.write("a=b/.keep", "");
    for (dir, cause) in [
        ("nowhere", "is not a directory"),
        ("/", "system's headers"),
        ("a=b", "has `=`"),
    ] {
        let refused = sandbox
            .cudrive(&format!("--base-dir={dir} -c a.cpp"))
            .exits(1);
        refused.says(&["--base-dir", cause]);
    }
}

#[test]
fn a_header_that_only_the_second_base_covers_gets_its_relative_name() {
    let mut sandbox = repositories(Toolkit::Wheels13_0, "");
    let header = sandbox.write(
        format!("{}/inc/here.h", CHECKOUTS[1]),
        "const char *here = __FILE__;\n",
    );
    sandbox.set("CPATH", header.parent().unwrap());
    let [first, second] = CHECKOUTS.map(|checkout| {
        let source = sandbox.write(format!("{checkout}/a.cpp"), "#include <here.h>\n");
        checked(&sandbox, &format!("-c '{}' -o out", source.display()))
            .effect
            .output
    });
    assert!(first != second);
}

#[test]
fn a_program_writes_its_coverage_beside_its_object() {
    let sandbox = project();
    sandbox
        .cudrive("--base-dir=. -Xcompiler --coverage -c a.cpp")
        .silent();
    assert!(holds(
        &Some(sandbox.read("a.o")),
        &sandbox.path("a.gcda").display().to_string()
    ));
}
