//! A compile with remote steps leaves the bytes and prints the text of a local one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::super::servers::{CacheServer, Casd, Port};
use super::{ASSEMBLE, PTX, Sent, client};
use crate::support::Toolkit::{self, *};
use crate::support::{CUDRIVE, Cmd, Sandbox, extra};

/// A unit with a warning, its own path, an anonymous namespace and a function of libdevice.
const SOURCE: &str = "#include <assert.h>
namespace { __device__ int offset; }
__global__ void k(float *p) { int unused; assert(p); p[0] = sinf(p[1]) + offset; }
";
const ALL: &[&str] = &["cicc", "cudafe", "ptxas"];

/// Runs a compile that writes `out` here and with the farm, and compares the two.
#[track_caller]
fn compare<'a>(sandbox: &'a Sandbox, farm: &Casd, compile: impl Fn() -> Cmd<'a>) -> Sent {
    let take_output = || {
        let content = std::fs::read(sandbox.path("out")).ok();
        let _ = fs_err::remove_file(sandbox.path("out"));
        content
    };
    let (local, expected) = (compile().run(), take_output());
    let sent = Sent::run(sandbox, farm, compile());
    assert_eq!(sent.output.to_string(), local.to_string());
    assert_eq!(expected.is_some(), local.status == 0, "{local:?}");
    assert!(take_output() == expected, "the outputs differ: {local:?}");
    sent
}

#[track_caller]
fn assert_equal(sandbox: &Sandbox, farm: &Casd, line: &str, remote: &[&str]) -> Sent {
    let sent = compare(sandbox, farm, || sandbox.cudrive(line).args(["-o", "out"]));
    assert_eq!(sent.remote_kinds(), remote, "{:?}", sent.output);
    sent
}

#[test]
fn an_object_with_line_information_and_a_warning_is_the_local_one() {
    let (sandbox, farm) = (client(Wheels13_0), Casd::start());
    sandbox.write("a dir/k.cu", SOURCE);
    let line = "-arch=sm_80 -lineinfo -c 'a dir/../a dir/k.cu'";
    let sent = assert_equal(&sandbox, &farm, line, ALL);
    sent.output.says(&["never referenced"]);
}

#[test]
fn messages_of_ptxas_name_the_users_file_and_an_error_keeps_its_status() {
    let (sandbox, farm) = (client(Wheels13_0), Casd::start());
    let doubles = PTX.replace("ret;", ".reg .f64 a;\nadd.f64 a, a, a;\nret;");
    sandbox.write("src/warns.ptx", doubles);
    let line = "-arch=sm_80 -cubin -Xptxas=-warn-double-usage src/warns.ptx";
    let sent = assert_equal(&sandbox, &farm, line, &["ptxas"]);
    sent.output.says(&["src/warns.ptx, line"]);

    sandbox.write("bad.ptx", PTX.replace("ret;", "leap;"));
    let sent = assert_equal(&sandbox, &farm, "-arch=sm_80 -cubin bad.ptx", &[]);
    assert!(sent.output.status == 255 && sent.total("sent_bytes") > 0);
    // The source was to blame, so the farm is still in use.
    assert_equal(&sandbox, &farm, ASSEMBLE, &["ptxas"]);
}

#[test]
fn ptx_that_names_a_source_gets_its_date_whatever_the_flags() {
    let (sandbox, farm) = (client(Wheels13_0), Casd::start());
    let located = PTX.replace("ret;", ".loc 1 1 0\nret;");
    sandbox.write("k.ptx", format!("{located}.file 1 \"k.cu\"\n"));
    assert_equal(&sandbox, &farm, ASSEMBLE, &["ptxas"]);
    sandbox.write(
        "k.ptx",
        format!("{} .file 1 \"k.cu\"\n", located.trim_end()),
    );
    assert_equal(&sandbox, &farm, ASSEMBLE, &[]);
}

#[test]
fn another_machine_gets_the_result_that_the_server_has_kept() {
    let farm = Casd::start();
    let [first, mut second] = [(); 2].map(|()| client(Wheels13_0));
    second.set("LC_ALL", "C.UTF-8").set("A_TOKEN", "secret");
    second.linked_toolkit();
    let [first, second] = [first, second].map(|it| assert_equal(&it, &farm, ASSEMBLE, &["ptxas"]));
    assert!(first.total("worker_us") > 0);
    assert_eq!(second.total("worker_us"), 0);
    assert!(second.total("sent_bytes") < 4096);
}

/// NativeLink and Buildbarn run an action in a directory, with the machine's own files in sight.
#[test]
fn a_worker_that_only_changes_its_directory_gives_the_same() {
    let sandbox = client(Wheels13_0);
    sandbox.script(
        "worker/bwrap",
        r#"while [ $# -gt 0 ]; do
            case $1 in
                --bind) [ "$3" = / ] && root=$2; shift 3 ;;
                --chdir) dir=$2; shift 2 ;;
                --setenv) export "$2=$3"; shift 3 ;;
                tool/*) cd "$root/$dir" && : >"${0%/*}/ran" && exec "$@" ;;
                *) shift ;;
            esac
        done"#,
    );
    let real = extra("buildbox").join("buildstream/subprojects/buildbox/buildbox-run");
    let runner = format!("PATH=${{0%/*}}:$PATH exec '{}' \"$@\"", real.display());
    let runner = sandbox.script("worker/run", &runner);
    let farm = Casd::with_options(&[&format!("--buildbox-run={}", runner.display())]);
    assert_equal(
        &sandbox,
        &farm,
        "-arch=sm_80 -lineinfo -ptx k.cu",
        &["cicc"],
    );
    assert!(sandbox.path("worker/ran").exists());
}

#[test]
fn a_step_whose_result_could_differ_stays_here_and_says_why() {
    let (mut sandbox, nobody) = (client(Wheels13_0), Port::reserve());
    sandbox.set(
        "CUDRIVE_REMOTE_EXEC",
        format!("grpc://{}", nobody.address()),
    );
    let odd_name = OsStr::from_bytes(b"\xff.ptx");
    sandbox.write(odd_name, PTX);
    sandbox.write("options", "-O2");
    let assemble = || sandbox.cudrive(ASSEMBLE);
    for (compile, why) in [
        (assemble().arg("--keep"), "--keep"),
        (
            assemble().arg("-Xptxas=-split-compile=0"),
            "this machine's cores",
        ),
        (
            assemble().arg("-Xptxas=-optf=options"),
            "may touch other files",
        ),
        (assemble().env("FINALIZER_A", "1"), "reads FINALIZER_A"),
        (
            sandbox.cudrive("-arch=sm_80 -cubin").arg(odd_name),
            "under that name",
        ),
    ] {
        let output = compile.arg("--explain").ok();
        output.says(&["ran locally: ", why]);
        assert!(!output.stderr.contains("warning"), "{output:?}");
    }
    assemble().env("CUDRIVE_REMOTE_STEPS", "heavy").silent();
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn every_toolkit_gives_the_local_object() {
    let farm = Casd::start();
    for toolkit in Toolkit::matrix(Toolkit::WITH_NVCC, Toolkit::WITH_NVCC) {
        let sandbox = client(toolkit);
        sandbox.write("k.cu", SOURCE);
        assert_equal(&sandbox, &farm, "-arch=sm_80 -lineinfo -c k.cu", ALL);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn every_kind_of_compile_gives_the_local_result() {
    let (mut sandbox, farm) = (client(Wheels13_0), Casd::start());
    sandbox.set("CUDRIVE_CLANG", "clang++-22");
    sandbox.write("k.cu", SOURCE);
    sandbox.write("private.cu", "namespace { __global__ void k() {} }\n");
    sandbox.write("bad.cu", "__global__ void k() { absent(); }\n");
    for (line, remote) in [
        ("-arch=sm_120 -c private.cu", ALL),
        ("-arch=sm_80 -dc k.cu", ALL),
        ("-arch=sm_80 -lineinfo -dc k.cu", &["cicc", "cudafe"]),
        ("-arch=sm_80 -dlto -dc k.cu", &["cudafe"]),
        ("-arch=sm_80 -G -c k.cu", &["cudafe"]),
        ("-arch=sm_80 --base-dir=. -lineinfo -c k.cu", ALL),
        ("-arch=sm_80 --base-dir=. -G -cubin k.cu", &["ptxas"]),
        ("-arch=sm_80 -lineinfo -src-in-ptx -ptx k.cu", &[]),
        ("-arch=sm_80 -c bad.cu", &[]),
        ("-arch=sm_80 --frontend=clang -cubin k.cu", &["ptxas"]),
    ] {
        assert_equal(&sandbox, &farm, line, remote);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_terminal_gets_its_colours_and_a_linked_directory_keeps_its_name() {
    let (mut sandbox, farm) = (client(Wheels13_0), Casd::start());
    sandbox.set("TERM", "xterm").write("k.cu", SOURCE);
    let line = format!("{CUDRIVE} -arch=sm_80 -ptx k.cu -o out");
    let on_terminal = || sandbox.command("script", "-qe /dev/null -c").arg(&line);
    compare(&sandbox, &farm, on_terminal)
        .output
        .says(&["\x1b["]);

    std::os::unix::fs::symlink(".", sandbox.path("link")).unwrap();
    let line = "-arch=sm_80 -lineinfo -ptx k.cu -o out";
    let sent = compare(&sandbox, &farm, || sandbox.cudrive(line).cwd("link"));
    assert_eq!(sent.remote_kinds(), ["cicc"]);
}

#[test]
fn a_remote_result_is_stored_and_then_hits_without_the_server() {
    let (mut sandbox, farm) = (client(Wheels13_0), Casd::start());
    sandbox.unset("CUDRIVE_CACHE");
    let first = Sent::run(&sandbox, &farm, sandbox.cudrive(ASSEMBLE));
    assert_eq!(first.remote_kinds(), ["ptxas"]);
    let (made, url) = (sandbox.read("k.cubin"), farm.url());
    drop(farm);
    let again = sandbox.cudrive(ASSEMBLE).env("CUDRIVE_REMOTE_EXEC", url);
    let output = again.args(["--explain", "-o", "again.cubin"]).ok();
    assert!(!output.stderr.contains("warning"), "{output:?}");
    output.says(&[", hit"]);
    assert!(sandbox.read("again.cubin") == made);
}
