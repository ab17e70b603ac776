//! What differs between two users' machines and need not cost a miss: the toolkit's place and the locale.

use super::checkouts::{CHECKOUTS, line};
use super::*;
use crate::support::matrix;

const UNIT: &str = "__global__ void put(int *p) { *p = 7; }\n";
/// It shows the name of one of the toolkit's headers.
const NAMING_HEADER: &str = "const char *header_name() { return __FILE__; }\n";

/// Selects a copy of the toolkit at `place`, with a view of its own. Its headers are real files.
pub fn move_toolkit(sandbox: &mut Sandbox, place: &str) -> PathBuf {
    let script = r#"mkdir -p "$1"; cp -rs "$2"/. "$1"; cd "$1"/nvidia/cu13; from=$2/nvidia/cu13
        rm -r bin/nvcc include; cp "$from"/bin/nvcc bin; mkdir -p include/cccl
        cp -r "$from"/include/*.h* "$from"/include/crt "$from"/include/nv include"#;
    let root = Toolkit::Wheels13_0.root();
    let words = ["sh".as_ref(), place.as_ref(), root.as_os_str()];
    let copy = sandbox.command("sh", "-ec").arg(script);
    copy.args(words).silent();
    let toolkit = sandbox.path(place);
    sandbox.set("CUDRIVE_TOOLKIT", &toolkit);
    sandbox.set("XDG_DATA_HOME", sandbox.path(format!("{place} data")));
    toolkit.join("nvidia/cu13")
}

/// Compiles `unit` with the toolkit in one place, and then, checked, in another checkout with it in another.
fn on_two_machines(flags: &str, unit: &str, prepare: impl Fn(&Sandbox, &Path)) -> [Compiled; 2] {
    let mut sandbox = project();
    sandbox.set("CUDRIVE_CLANG", "clang++-22");
    [("one", "first"), (CHECKOUTS[1], "the/second")].map(|(checkout, place)| {
        let toolkit = move_toolkit(&mut sandbox, place);
        sandbox.write(toolkit.join("include/named.h"), NAMING_HEADER);
        prepare(&sandbox, &toolkit);
        sandbox.write(format!("{checkout}/src/k.cu"), unit);
        sandbox.set("CUDRIVE_BASE_DIR", sandbox.path(checkout));
        let flags = flags.replace("TOOLKIT", toolkit.to_str().unwrap());
        let line = line(&sandbox, checkout, &format!("-MD -MF out.d {flags}"));
        let compiled = match checkout {
            "one" => cached_in(&sandbox, checkout, &line),
            _ => checked_in(&sandbox, checkout, &line),
        };
        assert_eq!(compiled.effect.status, 0, "{}", compiled.effect.messages);
        compiled
    })
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn every_step_hits_with_the_toolkit_elsewhere() {
    let naming = format!("#include <named.h>\n{UNIT}");
    for flags in ["", "--frontend=clang"] {
        let [_, second] = on_two_machines(flags, &naming, |_, _| {});
        assert_eq!(second.ran, [""; 0], "{flags}");
        assert!(second.effect.depfile.unwrap().contains("the/second"));
    }
}

#[test]
fn a_result_that_holds_the_toolkits_place_stays_there() {
    let cases = [
        ("", "#include <named.h>\n"),
        (
            "-lineinfo",
            "#include <cuda_fp16.h>\n__global__ void f(__half *p) { *p = *p + *p; }\n",
        ),
        (
            "-Xcompiler -ffile-prefix-map=WORK=x",
            "#include <named.h>\n",
        ),
        ("--frontend=clang -ITOOLKIT/include", "#include <named.h>\n"),
        ("--frontend=clang -g", "#include <named.h>\n"),
    ];
    for (flags, code) in matrix(&cases[..1], &cases) {
        let mut sandbox = project();
        sandbox.set("CUDRIVE_CLANG", "clang++-22");
        // Without these flags, a base directory would keep the place out.
        if !flags.is_empty() {
            sandbox.set("CUDRIVE_BASE_DIR", sandbox.path("one"));
        }
        sandbox.write("one/src/k.cu", format!("{code}{UNIT}"));
        let [first, second] = ["first", "second"].map(|place| {
            let toolkit = move_toolkit(&mut sandbox, place);
            sandbox.write(toolkit.join("include/named.h"), NAMING_HEADER);
            let flags = flags.replace("TOOLKIT", toolkit.to_str().unwrap());
            let flags = flags.replace("WORK", sandbox.path("").to_str().unwrap());
            cached_in(&sandbox, "one", &line(&sandbox, "one", &flags))
        });
        assert_eq!(second.effect.status, 0, "{}", second.effect.messages);
        assert!(first.effect.output != second.effect.output, "{flags}");
    }
}

#[test]
fn a_header_that_lies_only_in_the_second_toolkit_gets_its_name_from_there() {
    let mut sandbox = project();
    let [first, second] = ["first", "second"].map(|place| move_toolkit(&mut sandbox, place));
    sandbox.write(second.join("extra/named.h"), NAMING_HEADER);
    sandbox.write("one/k.cu", "#include <named.h>\n");
    sandbox.set("CPATH", second.join("extra"));
    sandbox.set("CUDRIVE_BASE_DIR", sandbox.path("one"));
    let [outside, within] = [first, second].map(|toolkit| {
        sandbox.set("CUDRIVE_TOOLKIT", toolkit);
        cached_in(&sandbox, "one", "-c k.cu -o out").effect
    });
    assert_eq!(within.status, 0, "{}", within.messages);
    assert!(outside.output != within.output);
}

/// gcc names a system header by its real path where that is shorter.
#[test]
fn a_link_to_one_of_the_toolkits_headers_is_a_miss() {
    let link_in_second = |sandbox: &Sandbox, toolkit: &Path| {
        let header = sandbox.write(
            toolkit.join("include/cccl/system.h"),
            "int system_value();\n",
        );
        if toolkit.starts_with(sandbox.path("the")) {
            fs_err::rename(&header, sandbox.path("s.h")).unwrap();
            std::os::unix::fs::symlink(sandbox.path("s.h"), header).unwrap();
        }
    };
    let [_, second] = on_two_machines("", "#include <system.h>\n", link_in_second);
    assert!(second.effect.depfile.unwrap().contains("work/s.h"));
}

#[test]
fn an_english_locale_counts_only_for_messages() {
    let mut sandbox = project();
    warm(&sandbox, HOST);
    sandbox.unset("LC_ALL").set("LANG", "en_US.UTF-8");
    assert_eq!(checked(&sandbox, HOST).reasons, "");
    misses(&mut sandbox, HOST, "new", setting("LANGUAGE", "de:en"));

    sandbox.unset("LANGUAGE").set("LC_ALL", "C");
    sandbox.write("a.cpp", "int value() { int unused; return 1; }\n");
    let line = &format!("{HOST} -Xcompiler -Wall");
    notices(&mut sandbox, line, "new", setting("LC_ALL", "C.UTF-8"));
}

#[test]
fn a_toolkit_that_a_result_holds_does_not_tie_it_to_the_view() {
    let mut sandbox = project();
    let toolkit = move_toolkit(&mut sandbox, "kit");
    sandbox.write(toolkit.join("include/named.h"), NAMING_HEADER);
    sandbox.write("k.cu", "#include <named.h>\n");
    cached(&sandbox, "-ptx k.cu -o out");
    sandbox.set("XDG_DATA_HOME", sandbox.path("other data"));
    assert_eq!(cached(&sandbox, "-ptx k.cu -o out").ran, [""; 0]);
}
