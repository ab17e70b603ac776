//! `cudrive check` on skeleton toolkits.

use insta::assert_snapshot;

use super::*;

#[test]
fn every_unmet_need_is_reported_with_its_cure() {
    let mut sandbox = on_era("9.1");
    sandbox.set("CUDRIVE_SEARCH_ROOT", repository("fixtures/toolkits/eras"));
    recorded_gcc(&sandbox, "new/g++", 7);
    let line = "check --cuda '>=10,<11' --arch sm_72,T4 --driver 384.81 --std 17 --ccbin new/g++";
    assert_snapshot!(sandbox.cudrive(line).run(), @r"
    status: 1
    --- stdout
    toolkit        CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT)
    front end      nvidia
    host compiler  gcc 7.1 ([WORK]/new/g++)
    needs          CUDA >=10,<11, sm_72 sm_75 (T4), driver 384.81, c++17
    probe          skipped

    error   gcc 7.1 ([WORK]/new/g++) is too new for CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT), which takes gcc 6 at most [host-too-new]
            fix: install gcc 6, and use -ccbin g++-6
                 or use the installed CUDA 12.2.140: --toolkit=12.2

    error   CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT) does not meet the requirement >=10,<11 [cuda-version]
            fix: use the installed CUDA 10.2.89: --toolkit=10.2

    error   CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT) cannot build for sm_75 (T4): CUDA 10.0 is the first release with it [unsupported-target]
            fix: use the installed CUDA 12.2.140: --toolkit=12.2

    error   CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT) has no c++17: its newest standard is c++14 [unsupported-standard]
            fix: use the installed CUDA 12.2.140: --toolkit=12.2
                 or use -std=c++14

    error   driver 384.81 runs no program built with CUDA 9.1, which needs 390.46 [driver-too-old]
            fix: upgrade the driver to 390.46 or later

    5 errors.
    ");
}

#[test]
fn json_holds_the_toolchain_the_needs_and_the_findings() {
    let output = on_era("9.1").cudrive("check --arch 2.0 --json").run();
    assert_snapshot!(output, @r#"
    status: 1
    --- stdout
    {
      "schema": 1,
      "toolkit": {
        "root": "[WORK]/cuda",
        "layout": "nvidia",
        "version": "9.1.85",
        "origin": "CUDRIVE_TOOLKIT"
      },
      "frontend": "nvidia",
      "clang": null,
      "host_compiler": {
        "program": "[WORK]/bin/gcc",
        "family": "gcc",
        "version": "4.1"
      },
      "needs": {
        "cuda": null,
        "arch": [
          {
            "target": "sm_20",
            "cubin": true,
            "ptx": false
          }
        ],
        "driver": null,
        "std": null
      },
      "probe": "skipped",
      "findings": [
        {
          "code": "unsupported-target",
          "severity": "error",
          "message": "CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT) cannot build for sm_20: only CUDA 7.0 to 8.0 have it",
          "fix": "install CUDA 8.0 from NVIDIA, and use --toolkit=8.0"
        }
      ]
    }
    "#);
}

#[test]
fn a_target_holds_only_within_its_releases() {
    for (release, target, status) in [
        ("9.1", "sm_72", 0),
        ("9.0", "sm_72", 1),
        ("8.0", "sm_20", 0),
        ("9.1", "sm_20", 1),
    ] {
        let line = format!("check --no-probe --arch {target}");
        on_era(release).cudrive(&line).exits(status);
    }
}

#[test]
fn targets_that_no_release_shares_are_said_to_be_so() {
    let output = on_era("12.2")
        .cudrive("check --arch 35,90a --json")
        .exits(1);
    assert_snapshot!(finding(&output, "unsupported-target").1, @r"
    no release has all the targets; for sm_35, install CUDA 11.8 from NVIDIA, and use --toolkit=11.8
    or, to compile with clang, run `cudrive install 11.8`, and use --toolkit=11.8
    ");
}

#[test]
fn the_driver_for_cubins_and_the_one_for_ptx_are_told_apart() {
    let sandbox = on_era("12.2");
    for (needs, expected) in [
        ("--driver 520", &["error driver-too-old"][..]),
        ("--driver 525.60.12", &["error driver-too-old"]),
        ("--driver 525.60.13 --arch sm_80", &[]),
        ("--driver 525", &["warning driver-too-old-for-ptx"]),
        (
            "--driver 525 --arch 8.0+PTX",
            &["warning driver-too-old-for-ptx"],
        ),
        (
            "--driver 525 --arch 80-virtual",
            &["error driver-too-old-for-ptx"],
        ),
        ("--driver 535.54.03 --arch 80-virtual", &[]),
    ] {
        let output = sandbox
            .cudrive(&format!("check --no-probe --json {needs}"))
            .run();
        assert_eq!(verdicts(&output), expected, "{needs}");
    }
}

#[test]
fn allow_and_deny_decide_the_status_in_every_format() {
    let sandbox = on_era("12.2");
    for (format, mark) in [
        ("text", "[driver-too-old-for-ptx]"),
        ("json", r#""code": "driver-too-old-for-ptx""#),
        ("junit", r#"<testcase name="driver-too-old-for-ptx"#),
        ("github", "title=driver-too-old-for-ptx::"),
    ] {
        for (policy, status) in [
            ("", 0),
            ("--deny warnings", 1),
            ("--deny warnings --allow driver-too-old-for-ptx", 0),
        ] {
            let line = format!("check --no-probe --driver 525 --format {format} {policy}");
            sandbox.cudrive(&line).exits(status).says(&[mark]);
        }
    }
}

#[test]
fn the_project_file_holds_the_needs_and_options_beat_it() {
    let sandbox = on_era("12.2");
    sandbox.write(
        "cudrive.toml",
        "\u{feff}[check]\r\ncuda = \">=12,<13\"\r\narch = [\"A100\", \"sm_120\"]\r\n\
         driver = 525\r\nno-probe = true\r\ndeny = \"warnings\"\r\nallow = [\"driver-too-old-for-gpu\"]\r\n",
    );
    let check =
        |options: &str| verdicts(&sandbox.cudrive(&format!("check --json {options}")).run());
    assert_eq!(
        check(""),
        ["error unsupported-target", "note driver-too-old-for-gpu"]
    );
    assert_eq!(check("--arch 80"), ["error driver-too-old-for-ptx"]);
    assert_eq!(check("--arch 80 --driver 535"), [""; 0]);
}

#[test]
fn a_mistyped_word_is_named_with_the_nearest_valid_one() {
    let sandbox = on_era("12.2");
    let errors = |options: &str| {
        sandbox.filter(&sandbox.cudrive(&format!("check {options}")).exits(2).stderr)
    };
    let mut all = [
        "--arch sm_80,sm_9Oa",
        "--cuda '=>12'",
        "--driver 12.4",
        "--std c++71",
        "--toolkit=12..4",
    ]
    .map(errors)
    .concat();
    for line in ["arch = 'H10O'", "allow = ['quirks']", "deny = 'all'"] {
        sandbox.write("cudrive.toml", format!("[check]\n{line}\n"));
        all += &errors("");
    }
    assert_snapshot!(all, @r#"
    cudrive: error: --arch: `sm_9Oa` is not a GPU target or a GPU's name
      fix: did you mean sm_90a?
    cudrive: error: --cuda: `=>12` is not a CUDA version or range
      fix: did you mean '>=12'? 12.4 means 12.4.x, and a range looks like '>=12.4,<13'
    cudrive: error: --driver: `12.4` is not a driver version
      fix: CUDA 12.4 comes with driver 550.54.14; did you mean that?
    cudrive: error: --std: `c++71` is not a C++ standard
      fix: did you mean c++11?
    cudrive: error: --toolkit: `12..4` is not a CUDA version or range
      fix: did you mean 12.4? 12.4 means 12.4.x, and a range looks like '>=12.4,<13'
    cudrive: error: [WORK]/cudrive.toml: check.arch: `H10O` is not a GPU target or a GPU's name
      fix: did you mean H100?
    cudrive: error: [WORK]/cudrive.toml: `quirks` is not a finding code
      fix: did you mean `quirk`?
    cudrive: error: [WORK]/cudrive.toml: `all` cannot be denied
      fix: write deny = "warnings"
    "#);
    sandbox
        .cudrive("check --allow no-tolkit")
        .exits(2)
        .says(&["no-toolkit"]);
}

#[test]
fn no_toolkit_is_a_finding_and_bad_input_still_comes_first() {
    let sandbox = Sandbox::new();
    assert_eq!(
        verdicts(&sandbox.cudrive("check --json").exits(1)),
        ["error no-toolkit"]
    );
    sandbox.cudrive("check --arch sm_8").exits(2);
}

#[test]
fn a_compiler_named_in_nvccs_variables_is_the_one_judged() {
    let sandbox = on_era("9.1");
    recorded_gcc(&sandbox, "new/g++", 7);
    for (name, value) in [
        ("NVCC_CCBIN", "new/g++"),
        ("NVCC_PREPEND_FLAGS", "-ccbin=new/g++"),
    ] {
        let output = sandbox.cudrive("check --json").env(name, value).exits(1);
        assert_eq!(verdicts(&output), ["error host-too-new"]);
    }
}

#[test]
fn a_compiler_that_the_user_vouches_for_is_a_warning() {
    let mut sandbox = on_era("9.1");
    recorded_gcc(&sandbox, "bin/gcc", 7);
    sandbox.set("NVCC_APPEND_FLAGS", "-allow-unsupported-compiler");
    assert_eq!(
        verdicts(&sandbox.cudrive("check --no-probe --json").ok()),
        ["warning host-too-new"]
    );
}

#[test]
fn a_release_newer_than_the_table_needs_at_least_the_newest_known_driver() {
    let check = "check --no-probe --json --driver 570 --sysroot-for-search";
    let sandbox = Sandbox::new();
    let output = sandbox
        .cudrive(check)
        .arg(repository("fixtures/toolkits/future"))
        .exits(1);
    finding(&output, "driver-too-old");
}

#[test]
fn under_clang_the_driver_must_read_the_ptx_that_clang_writes() {
    let sandbox = Sandbox::on(Toolkit::Wheels12_9);
    for (clang, status) in [("clang++-14", 0), ("clang++-22", 1)] {
        let check = sandbox.cudrive("check --no-probe --arch 80-virtual --driver 535 --clang");
        check.arg(tool(clang)).exits(status);
    }
}
