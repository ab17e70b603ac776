//! Each mistake gets one message with its cure, and nvcc's exit status.

use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

use super::{sandbox, unprivileged};
use crate::support::{KERNEL, Sandbox};

#[test]
fn no_toolkit() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", "/nonexistent").write("k.cu", KERNEL);
    assert_snapshot!(sandbox.cudrive("-c k.cu").exits(1), @r"
    status: 1
    --- stderr
    cudrive: error: no CUDA toolkit found
      fix: run `cudrive install`, or add --install-toolkit, or name one with --toolkit=PATH
    ");
}

#[test]
fn a_missing_source() {
    let sandbox = sandbox();
    assert_snapshot!(sandbox.cudrive("-c kk.cu").exits(sandbox.nvcc("-c kk.cu").run().status), @r"
    status: 1
    --- stderr
    cc1plus: fatal error: kk.cu: No such file or directory
    compilation terminated.
    cudrive: error: kk.cu does not exist [missing-input]
      fix: did you mean k.cu?
    ");
    assert_snapshot!(sandbox.cudrive("-c").exits(sandbox.nvcc("-c").run().status), @r"
    status: 1
    --- stderr
    nvcc fatal   : No input files specified; use option --help for more information
    ");
}

#[test]
fn bad_values_and_options() {
    let sandbox = sandbox();
    let mistakes = [
        "-arch=sm80",
        "-std=c++18",
        "-rdc=yes",
        "-Ofast",
        "--lineinfo",
        "main.cpp -o both.o",
        "k.cuh",
        "-o",
    ];
    let messages = mistakes.map(|mistake| {
        let line = format!("-c k.cu {mistake}");
        sandbox.nvcc(&line).exits(1);
        format!("$ {line}\n{}", sandbox.cudrive(&line).exits(1).stderr)
    });
    assert_snapshot!(sandbox.filter(&messages.concat()), @r"
    $ -c k.cu -arch=sm80
    nvcc fatal   : Unsupported gpu architecture 'sm80'
    cudrive: error: `sm80` is not a target of CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) [unsupported-target]
      fix: did you mean sm_80?
    $ -c k.cu -std=c++18
    nvcc fatal   : Value 'c++18' is not defined for option 'std'
    cudrive: error: -std does not take `c++18` [bad-argument]
      fix: did you mean -std=c++11?
    $ -c k.cu -rdc=yes
    nvcc fatal   : 'yes': expected true or false
    cudrive: error: -rdc does not take `yes` [bad-argument]
      fix: did you mean -rdc=true?
    $ -c k.cu -Ofast
    nvcc fatal   : 'fast': expected a number
    cudrive: error: -O does not take `fast` [bad-argument]
      fix: give it to the host compiler: -Xcompiler -Ofast
    $ -c k.cu --lineinfo
    nvcc fatal   : Unknown option '--lineinfo'
    cudrive: error: the nvcc of CUDA 13.0 has no option --lineinfo [bad-argument]
      fix: did you mean -lineinfo?
    $ -c k.cu main.cpp -o both.o
    nvcc fatal   : A single input file is required for a non-link phase when an outputfile is specified
    cudrive: error: -o names one output, but these are all inputs: k.cu, main.cpp [bad-argument]
      fix: make one call for each, or name a directory with -odir
    $ -c k.cu k.cuh
    nvcc fatal   : Don't know what to do with 'k.cuh'
    cudrive: error: the suffix of `k.cuh` names no language [bad-argument]
    $ -c k.cu -o
    cudrive: error: argument expected after '-o'
      fix: write -o, --output-file FILE
    ");
}

#[test]
fn an_option_file_that_is_missing_or_includes_itself() {
    let sandbox = sandbox();
    sandbox.write("a.rsp", "-optf b.rsp");
    sandbox.write("b.rsp", "--options-file ./a.rsp");
    assert_snapshot!(sandbox.cudrive("-c k.cu -optf a.rsp").exits(1), @r"
    status: 1
    --- stderr
    cudrive: error: the options file 'b.rsp' includes itself
      fix: remove the --options-file that leads back to it
    ");
    assert_snapshot!(sandbox.cudrive("-c k.cu -optf absent.rsp").exits(1), @r"
    status: 1
    --- stderr
    cudrive: error: the options file 'absent.rsp' cannot be read: No such file or directory (os error 2)
      fix: check the path, which counts from the working directory
    ");
}

#[test]
fn an_unwritable_output() {
    let sandbox = sandbox();
    fs_err::create_dir(sandbox.path("locked")).unwrap();
    fs_err::set_permissions(sandbox.path("locked"), PermissionsExt::from_mode(0o555)).unwrap();
    let status = sandbox.nvcc("-c main.cpp -o absent/main.o").run().status;
    assert_snapshot!(sandbox.cudrive("-c main.cpp -o absent/main.o").exits(status), @r"
    status: 1
    --- stderr
    cudrive: error: cannot write [WORK]/absent/main.o: No such file or directory (os error 2)
      fix: create its directory first
    ");
    assert_snapshot!(unprivileged(&sandbox, "-c main.cpp -o locked/main.o").exits(status), @r"
    status: 1
    --- stderr
    cudrive: error: cannot write [WORK]/locked/main.o: Permission denied (os error 13)
      fix: choose an output that you can write to
    ");
    assert_snapshot!(sandbox.cudrive("-c main.cpp -o locked").exits(status), @r"
    status: 1
    --- stderr
    cudrive: error: cannot write [WORK]/locked: Is a directory (os error 21)
      fix: name a file with -o, or a directory with -odir
    ");
}

#[test]
fn an_output_that_is_also_the_source() {
    let sandbox = sandbox();
    sandbox.nvcc("-c main.cpp -o main.cpp").exits(1);
    assert_snapshot!(sandbox.cudrive("-c main.cpp -o main.cpp").exits(1), @r"
    status: 1
    --- stderr
    cudrive: error: the output main.cpp is also a source
      fix: give -o another name
    ");
    assert_eq!(sandbox.text("main.cpp"), "int main() {}\n");
}
