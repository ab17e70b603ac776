//! `install`, with the real pip and micromamba. Most tests give them a directory of skeleton packages.

mod conda;
mod index;
mod lock;
mod torch;

use insta::assert_snapshot;

use self::index::{THIRTEEN, online, pip, release, wheel, with_index};
use super::{columns, listed, selected};
use crate::support::{KERNEL, Sandbox, matrix};

fn installed(sandbox: &Sandbox) -> String {
    columns(
        &listed(sandbox.cudrive("list --json")),
        &["/version", "/origin"],
    )
}

#[test]
fn installs_extends_and_removes() {
    let sandbox = with_index();
    assert_snapshot!(sandbox.cudrive("install 13.0").run(), @r#"
    status: 0
    --- stdout
    Installed CUDA 13.0.88 (update 13.0.3) in [SANDBOX]/data/cudrive/toolkits/13.0/nvidia/cu13
    It has no cublas, cufft, curand, cusolver, cusparse, nvrtc, cudnn, nccl. Add those that you need: `cudrive install 13.0 --with cublas`
    Let builds use it with `eval "$(cudrive env)"`
    --- stderr
    cudrive: fetching cuda-toolkit[cudart,nvcc,nvvm]==13.0.*
    "#);
    let offline = sandbox.cudrive("install 13").env("PATH", "/nowhere");
    offline.ok().says(&["Already installed: CUDA 13.0.88"]);

    assert_snapshot!(sandbox.cudrive("install --with cubals").run(), @r"
    status: 2
    --- stderr
    cudrive: error: CUDA 13.0.3.0 has no wheel called `cubals`
      fix: did you mean cublas? It has cublas, cudart, cudnn, cusparselt, nccl, nvcc, nvvm
    ");
    sandbox
        .cudrive("install --with CUBLAS")
        .ok()
        .says(&["Installed CUDA 13.0.88"]);
    let shelf = sandbox.root().join("data/cudrive/toolkits");
    assert!(shelf.join("13.0/nvidia/cu13/include/cublas_v2.h").is_file());

    sandbox.cudrive("install 12").ok().says(&[
        "Installed CUDA 12.4.131",
        "These wheels have no nvcc",
        "comes first",
    ]);
    assert_eq!(
        installed(&sandbox),
        "13.0.88 | cudrive install\n12.4.131 | cudrive install\n"
    );

    assert_snapshot!(sandbox.cudrive("install --remove").run(), @r"
    status: 2
    --- stderr
    cudrive: error: --remove needs a version; cudrive has installed CUDA 12.4, 13.0
      fix: name one: `cudrive install 12.4 --remove`
    ");
    sandbox.cudrive("install 13.0.1 --remove").exits(2);
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1."]);
    sandbox.cudrive("install 13.1 --remove").ok();
    sandbox
        .cudrive("install 13.0 --remove")
        .ok()
        .says(&["Removed CUDA 13.0"]);
    sandbox
        .cudrive("install --remove")
        .ok()
        .says(&["Removed CUDA 12.4"]);
    assert_eq!(sandbox.files(shelf), [std::path::Path::new(".lock")]);
}

#[test]
fn an_interrupted_install_leaves_nothing_that_looks_installed() {
    let sandbox = with_index();
    pip(&sandbox, "case $* in *nvcc*) kill -KILL $PPID ;; esac");
    assert_ne!(sandbox.cudrive("install").run().status, 0);
    let report = sandbox.cudrive("list --json").ok().json();
    assert!(
        report["toolkits"][0].is_null() && report["skipped"][0].is_null(),
        "{report}"
    );

    pip(&sandbox, "");
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1.80"]);
    let left = sandbox.files(sandbox.root().join("data/cudrive/toolkits"));
    assert!(
        left.iter()
            .all(|file| file.starts_with("13.1") || file.ends_with(".lock")),
        "{left:?}"
    );
}

#[test]
fn commands_that_start_together_install_once() {
    let sandbox = with_index();
    let outputs = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| {
                scope.spawn(|| {
                    sandbox
                        .cudrive("list --toolkit 13.0 --install-toolkit")
                        .ok()
                })
            })
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        outputs
            .iter()
            .filter(|output| output.stderr.contains("installed CUDA 13.0.88"))
            .count(),
        1
    );
    assert!(
        outputs
            .iter()
            .all(|output| output.stdout.contains("*  13.0.88"))
    );
}

#[test]
fn what_cannot_be_installed_is_explained() {
    let sandbox = with_index();
    assert_snapshot!(sandbox.cudrive("install 10.2").run(), @r"
    status: 2
    --- stderr
    cudrive: error: there are no wheels of CUDA 10.2: they start with CUDA 11
      fix: install a newer version, or use NVIDIA's own installer
    ");
    assert_snapshot!(sandbox.cudrive("install").env("PATH", "/nowhere").run(), @r"
    status: 2
    --- stderr
    cudrive: error: installing a toolkit needs uv or pip, and neither is on PATH
      fix: install pip (`apt install python3-pip`) or uv
    ");
    sandbox.cudrive("install 13.9").exits(2).says(&[
        "could not install cuda-toolkit>=13.9,<13.10",
        "No matching distribution",
    ]);
    sandbox
        .cudrive("list --toolkit nowhere --install-toolkit")
        .exits(1);
    assert_eq!(installed(&sandbox), "");
}

#[test]
fn a_compile_fetches_a_real_toolkit_when_asked() {
    for release in matrix(&["13.0"], &["13.0", "12.4"]) {
        let sandbox = online();
        sandbox.write("k.cu", KERNEL);
        let compile = || {
            sandbox
                .cudrive("--install-toolkit -arch=sm_80 -c k.cu --toolkit")
                .arg(release)
        };
        compile()
            .ok()
            .says(&[&format!("installed CUDA {release}.")]);
        compile().silent();
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn an_update_whose_compiler_was_withdrawn_gives_way_to_the_one_before() {
    let sandbox = with_index();
    let metadata = "Provides-Extra: cudart\nProvides-Extra: nvvm\nProvides-Extra: nvcc\n\
                    Requires-Dist: nvidia-cuda-nvcc==13.1.99; extra == 'nvcc'\n";
    wheel(&sandbox, "cuda-toolkit", "13.1.1", metadata, &[]);
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1.80"]);
    sandbox.cudrive("install 13.1.1").exits(2);
}

#[test]
fn the_cure_for_an_unmet_update_installs_it_beside_the_other() {
    let mut sandbox = with_index();
    release(&sandbox, "13.0.1", "13.0.88", THIRTEEN);
    // None of pip's settings for where to install may get in the way.
    let config = sandbox.write("pip.conf", "[install]\nprefix = /nowhere\n");
    sandbox
        .set("PIP_CONFIG_FILE", config)
        .set("PIP_PREFIX", "/nowhere");

    let fix = (sandbox.cudrive("doctor --json --toolkit=13.0.1").exits(1)).fix("no-toolkit");
    sandbox.paste(fix.quoted()).ok().says(&["(update 13.0.1)"]);
    sandbox.cudrive("check --no-probe --toolkit=13.0.1").ok();

    let check = "cudrive check --no-probe --cuda '>13.0.1,<13.1'";
    let fix = sandbox.paste(check).exits(1).fix("cuda-version");
    let cured = format!("{}\n{check} {}", fix.quoted(), fix.starting_at("--toolkit"));
    sandbox.paste(&cured).ok().says(&["(update 13.0.3)"]);

    sandbox
        .cudrive("list")
        .ok()
        .says(&["*  13.0.88 (13.0.3)", "13.0.88 (13.0.1)"]);
    assert_eq!(
        selected(sandbox.cudrive("list --json --toolkit=13.0.1"))["update"],
        "13.0.1"
    );
    sandbox.cudrive("install 13.0.1 --remove").ok();
    assert_eq!(selected(sandbox.cudrive("list --json"))["update"], "13.0.3");
}

#[test]
fn a_python_without_pip_is_told_to_get_it_and_an_unknown_failure_gets_no_cure() {
    let sandbox = Sandbox::new();
    let install = || sandbox.cudrive("install").env("PATH", sandbox.path("bin"));
    let python = duct::cmd!("python3", "-c", "import sys; print(sys.executable)")
        .read()
        .unwrap();
    sandbox.script("bin/python3", &format!(r#"exec '{python}' -S "$@""#));
    install()
        .exits(2)
        .says(&["needs uv or pip", "fix: install pip"]);

    sandbox.script("bin/pip3", "echo out of cheese; exit 1");
    let failure = install().exits(2);
    assert!(failure.stderr.ends_with("out of cheese\n"), "{failure:?}");
}
