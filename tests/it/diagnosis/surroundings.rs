//! The cures for what builds find around the toolkit, each pasted into a shell.

use super::*;

/// The verdicts of `doctor` in a shell in which `lines` were typed.
#[track_caller]
fn after(sandbox: &Sandbox, lines: &str, options: &str) -> Vec<String> {
    let script = format!("{lines}\ncudrive doctor --json {options}");
    let mut found = verdicts(&sandbox.paste(&script).ok());
    found.retain(|verdict| verdict != "note no-driver");
    found
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_variable_that_leads_nowhere_or_elsewhere_is_cured() {
    for name in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"] {
        let mut sandbox = on_era("12.2");
        let fix = (sandbox.set(name, "/nowhere").cudrive("doctor").ok()).fix("stale-variable");
        assert_eq!(after(&sandbox, fix.line(), ""), NOTHING, "{name}");
        assert_eq!(
            after(&sandbox, fix.starting_at("eval"), ""),
            NOTHING,
            "{name}"
        );

        let fix =
            (sandbox.set(name, era("11.0")).cudrive("doctor").ok()).fix("toolkit-disagreement");
        assert_eq!(after(&sandbox, fix.line(), ""), NOTHING, "{name}");
    }
}

#[test]
fn an_older_nvcc_that_comes_first_on_path_is_cured() {
    let mut sandbox = on_era("12.2");
    sandbox.unset("CUDRIVE_TOOLKIT").prepend_path("cuda/bin");
    sandbox.prepend_path(era("9.1").join("bin"));
    let shadowed = sandbox.cudrive("doctor").run().fix("shadowed-toolkit");
    let option = shadowed.starting_at("--toolkit");
    assert_eq!(
        after(&sandbox, "", option),
        ["warning toolkit-disagreement"]
    );

    let fix = (sandbox.cudrive("doctor").arg(option).ok()).fix("toolkit-disagreement");
    assert_eq!(after(&sandbox, fix.line(), ""), NOTHING);
}

#[test]
fn wheels_get_the_layout_that_builds_expect() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let fix = sandbox.cudrive("doctor").ok().fix("unconventional-layout");
    let lines = format!("{}\ntest -f \"$CUDA_HOME/lib64/libcudart.so\"", fix.line());
    assert_eq!(after(&sandbox, &lines, ""), NOTHING);
}

#[test]
fn each_way_that_ccache_gets_in_front_is_cured() {
    let ways: [&dyn Fn(&mut Sandbox); 4] = [
        &|sandbox| _ = sandbox.set("CMAKE_CUDA_COMPILER_LAUNCHER", "ccache"),
        &|sandbox| link(sandbox, tool("ccache"), "bin/nvcc"),
        &|sandbox| _ = sandbox.write("site/torch/version.py", "cuda = '12.2'\n"),
        &|sandbox| _ = sandbox.write("ggml/CMakeLists.txt", "option(GGML_CCACHE \"\" ON)\n"),
    ];
    for bring_in in ways {
        let mut sandbox = on_era("12.2");
        link(&sandbox, tool("ccache"), "bin/ccache");
        assert_eq!(after(sandbox.set("PYTHONPATH", "site"), "", ""), NOTHING);
        bring_in(&mut sandbox);
        let fix = sandbox.cudrive("doctor").ok().fix("ccache-in-front");
        assert_eq!(after(&sandbox, fix.line(), ""), NOTHING);
    }
}

#[test]
fn an_old_sccache_is_cured_by_an_older_toolkit() {
    let mut sandbox = Sandbox::on(Toolkit::WheelsNewest);
    sandbox.script("bin/sccache", "echo sccache 0.11.0");
    sandbox
        .prepend_path("bin")
        .set("PYTHONPATH", Toolkit::Wheels13_0.root());
    let fix = sandbox.cudrive("doctor").ok().fix("sccache-too-old");
    let found = after(&sandbox, "", fix.starting_at("--toolkit"));
    assert_eq!(found, ["note unconventional-layout"]);
}

#[test]
fn nvcc_compiles_once_a_bad_temporary_directory_is_cured() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("TMPDIR", "/nowhere");
    let compile = format!(
        "'{}' -c main.cpp",
        Toolkit::Wheels13_0.program("nvcc").display()
    );
    sandbox.paste(&compile).exits(1);
    let fix = sandbox.cudrive("doctor").ok().fix("bad-temp-dir");
    let found = after(&sandbox, &format!("{}\n{compile}", fix.line()), "");
    assert_eq!(found, ["note unconventional-layout"]);
}

#[test]
fn a_build_that_calls_a_view_is_moved_to_another_toolkit_by_env() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CONDA_PREFIX", Toolkit::Conda12_9.root());
    let (adopt, build) = (r#"eval "$(cudrive env)""#, "nvcc -arch=sm_70 -c main.cpp");
    let failure = sandbox.paste(&format!("{adopt}\n{build}")).exits(1);
    let fix = failure.fix("unsupported-target");
    sandbox
        .paste(&format!("{adopt}\n{}\n{build}", fix.quoted()))
        .ok();
}
