//! The views, installed toolkits and traces of the first release open whole.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::listing::rebuild;
use super::{recorded, recorded_in};
use crate::support::{CUDRIVE, KERNEL, Sandbox, Toolkit, tool};

const WHEELS: Toolkit = Toolkit::Wheels13_0;

/// A machine on which no setting leads to a toolkit.
fn bare_machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", KERNEL);
    sandbox
}

/// A view of the wheels as the first release made it.
struct OldView {
    root: PathBuf,
    entries: Vec<PathBuf>,
}

impl OldView {
    /// Rebuilds the view under the name that format 1 gives it. Its `bin/nvcc` calls `cudrive`.
    fn new(sandbox: &Sandbox, clang: Option<&Path>, cudrive: &str) -> Self {
        let front_end = clang.map_or("nvidia", |_| "clang");
        let clang = clang.map_or("", |clang| clang.to_str().unwrap());
        let wheels = WHEELS.root();
        let identity = format!("{}/nvidia/cu13\0{clang}", wheels.display());
        let name = format!(
            "{front_end}-{}",
            &blake3::hash(identity.as_bytes()).to_hex()[..16]
        );
        let root = sandbox.root().join("data/cudrive/views").join(name);
        let listing = recorded(&format!("view-{front_end}.txt"))
            .replace("[VIEW]", root.to_str().unwrap())
            .replace("[WHEELS]", wheels.to_str().unwrap())
            .replace("[CLANG]", clang)
            .replace("[CUDRIVE]", cudrive);
        let entries = rebuild(sandbox, &listing, &root, &wheels);
        Self { root, entries }
    }

    fn nvcc(&self) -> PathBuf {
        self.root.join("bin/nvcc")
    }

    /// Asserts that a build which was configured with this view finds every path, and gets the same view again.
    #[track_caller]
    fn assert_whole(&self, sandbox: &Sandbox, options: &str) {
        let lost: Vec<_> = self.entries.iter().filter(|path| !path.exists()).collect();
        assert!(lost.is_empty(), "the view has lost {lost:?}");
        let env = sandbox.cudrive(&format!("env {options} -- printenv CUDA_HOME"));
        let home = env.env("CUDRIVE_TOOLKIT", WHEELS.root()).ok().stdout;
        assert_eq!(Path::new(home.trim_end()), self.root);
    }
}

/// The kinds of the steps in a trace.
fn kinds(sandbox: &Sandbox, trace: &str) -> Vec<String> {
    sandbox
        .trace(trace)
        .into_iter()
        .map(|span| span.kind)
        .collect()
}

#[test]
fn a_view_of_the_nvidia_front_end_builds_a_program() {
    let mut sandbox = bare_machine();
    let view = OldView::new(&sandbox, None, CUDRIVE);
    // The view's pin beats both variables.
    sandbox
        .set("CUDRIVE_TOOLKIT", "9.1")
        .set("CUDRIVE_FRONTEND", "clang");
    sandbox.write("app.cu", format!("{KERNEL}int main() {{}}\n"));
    sandbox
        .command(view.nvcc(), "-arch=sm_80 app.cu -o app --trace=steps.json")
        .silent();
    sandbox.command("./app", "").silent();
    assert!(kinds(&sandbox, "steps.json").contains(&"cicc".into()));
    view.assert_whole(&sandbox, "--frontend=nvidia");
}

#[test]
fn a_view_of_the_clang_front_end_compiles_after_cudrive_has_moved() {
    let mut sandbox = bare_machine();
    let clang = tool("clang++-22");
    let view = OldView::new(&sandbox, Some(&clang), "/nowhere/cudrive");
    sandbox
        .set("CUDRIVE_CLANG", "absent-clang")
        .prepend_path(Path::new(CUDRIVE).parent().unwrap());
    sandbox
        .command(
            view.nvcc(),
            "-arch=sm_80 -ptx k.cu --no-cache --trace=steps.json",
        )
        .silent();
    assert!(sandbox.text("k.ptx").contains(".entry _Z1kPf"));
    assert!(kinds(&sandbox, "steps.json").contains(&"clang-device".into()));
    view.assert_whole(
        &sandbox,
        &format!("--frontend=clang --clang='{}'", clang.display()),
    );
}

#[test]
fn an_installed_toolkit_is_listed_compiles_and_can_be_removed() {
    let sandbox = bare_machine();
    let shelf = sandbox.root().join("data/cudrive/toolkits");
    rebuild(&sandbox, &recorded("toolkits.txt"), &shelf, &WHEELS.root());

    let report = sandbox.cudrive("list --json").ok().json();
    let toolkit = &report["toolkits"][0];
    assert_eq!(
        toolkit["root"].as_str(),
        shelf.join("13.0/nvidia/cu13").to_str()
    );
    assert_eq!(toolkit["origin"], "cudrive install");
    assert_eq!(toolkit["selected"], true);

    sandbox.cudrive("-arch=sm_80 -cubin k.cu").silent();
    assert!(sandbox.read("k.cubin").starts_with(b"\x7fELF"));

    // With no installer on PATH, this succeeds only if the record of the extras is understood.
    sandbox
        .cudrive("install 13.0 --with cccl,cudart")
        .env("PATH", "/nowhere")
        .ok()
        .says(&["Already installed"]);
    sandbox.cudrive("install 13.0 --remove").ok();
    assert!(!shelf.join("13.0").exists());
}

#[test]
fn a_trace_is_added_to_and_keeps_its_events() {
    let sandbox = Sandbox::on(WHEELS);
    let text = recorded("answers/trace.json");
    sandbox.write("trace.json", &text);
    sandbox.cudrive("--trace=trace.json -c main.cpp").silent();

    let [old, all] = [text, sandbox.text("trace.json")]
        .map(|text| serde_json::from_str::<Vec<Value>>(&text).unwrap());
    assert_eq!(all[..old.len()], old);
    assert!(kinds(&sandbox, "trace.json")[old.len()..].contains(&"host-compile".into()));
}

#[test]
fn a_lock_still_pins_its_toolkit() {
    let sandbox = bare_machine();
    sandbox.write("cudrive.lock", recorded_in("later", "cudrive.lock"));
    let check = sandbox.cudrive("check --no-probe --toolkit");
    let other = check.arg(Toolkit::Conda12_9.root()).ok();
    other.says(&["pins an install of CUDA 13.0.3", "[lock-unmet]"]);
}
