//! Plans from made-up facts. None of their paths exists, which shows that planning needs no I/O.

use std::path::{Path, PathBuf};

use super::facts::{ClangFacts, HostCompilerFacts, ToolkitFacts, ViewDirs};
use super::planner::plan;
use crate::args::CommandLine;
use crate::config::Environment;
use crate::cuda::{ClangRelease, Release, ReleaseInfo, Target};
use crate::frontend::Refusal;
use crate::plan::{Action, Plan, StepKind};
use crate::text::joined;
use crate::toolchain::{Clang, Part};

const LIBDEVICE: &str = "/absent/cuda/libdevice.10.bc";

fn facts() -> ClangFacts {
    let absent = |name: &str| Path::new("/absent").join(name);
    let row = ReleaseInfo::of(Release::new(13, 0)).unwrap();
    let parts = [
        Part::Ptxas,
        Part::Fatbinary,
        Part::Nvlink,
        Part::LinkStub,
        Part::Runtime,
    ];
    let libdevice = |target| (target, PathBuf::from(LIBDEVICE));
    ClangFacts {
        cwd: absent("project"),
        search_path: "/absent/bin".into(),
        clang: Clang {
            program: absent("clang++"),
            release: ClangRelease::FIRST_WITH_RDC,
        },
        resource_dir: None,
        has_nvcc_abi: false,
        toolkit: ToolkitFacts {
            description: "the toolkit".into(),
            how_to_use_nvcc: "get nvcc",
            version: "13.0.88".parse().unwrap(),
            targets: row.targets(),
            default_target: row.default_target,
            parts: parts.map(|part| (part, absent(part.name()))).into(),
            libdevice: row.targets().into_iter().map(libdevice).collect(),
            nvlink_cpu: "X86_64",
            has_static_runtime: true,
            has_device_runtime: true,
        },
        view: ViewDirs {
            root: absent("view"),
            bin: absent("view/bin"),
            include: absent("view/include"),
            lib: absent("view/lib64"),
            cccl: None,
            include_first: None,
            include_last: None,
        },
        host: HostCompilerFacts {
            program: absent("gcc"),
            linker: absent("g++"),
            is_wrapper: false,
            cross_target: None,
            include_dirs: vec![absent("include")],
            cxx_library_dirs: Vec::new(),
            c_library_dirs: Vec::new(),
        },
        quirks: Vec::new(),
        quirk_error: None,
    }
}

fn plan_of(line: &str, facts: &ClangFacts) -> Result<Plan, Refusal> {
    let words = line.split(' ').map(Into::into);
    plan(
        &CommandLine::parse(words, &Environment::default())
            .unwrap()
            .request,
        facts,
    )
}

/// The steps that write a file of the user's, each as its kind and that file.
fn writers(line: &str, facts: &ClangFacts) -> String {
    let steps = plan_of(line, facts).unwrap().steps;
    let written = steps.iter().flat_map(|step| {
        let files = step.outputs.iter().filter_map(|it| it.outside_scratch());
        files.map(|path| format!("{} {}", step.kind, path.display()))
    });
    joined(written, ", ")
}

#[test]
fn a_whole_build_names_the_tools_of_the_facts() {
    let plan = plan_of("-rdc=true k.cu main.c", &facts()).unwrap();
    let programs = plan.steps.iter().filter_map(|step| match &step.action {
        Action::Spawn(command) => command.program.spelling().strip_prefix("/absent").ok(),
        _ => None,
    });
    assert_eq!(
        joined(programs.map(Path::display), " "),
        "clang++ ptxas fatbinary clang++ gcc nvlink fatbinary gcc g++"
    );
    let device_pass = (plan.steps.iter()).find(|step| step.kind == StepKind::ClangDevice);
    assert_eq!(
        device_pass.unwrap().inputs[0].outside_scratch(),
        Some(LIBDEVICE.as_ref())
    );
}

#[test]
fn what_the_facts_lack_is_refused() {
    let mut facts = facts();
    assert!(matches!(
        plan_of("-c k.cu -arch=sm_50", &facts),
        Err(Refusal::ToolkitLacks { target, .. }) if target == Target::plain(50)
    ));
    assert!(matches!(
        plan_of("-c k.cu -arch=sm_120", &facts),
        Err(Refusal::ClangLacks(target)) if target == Target::plain(120)
    ));
    facts.toolkit.libdevice.clear();
    assert!(matches!(
        plan_of("-c k.cu", &facts),
        Err(Refusal::Other(error)) if error.cause == "the toolkit has no libdevice for sm_75"
    ));
}

#[test]
fn a_tool_writes_in_place_only_where_the_name_matters_to_it() {
    for (line, expected) in [
        ("-c k.cu -MD", "publish k.d, publish k.o"),
        ("-c k.cu --keep", "publish k.o"),
        (
            "-c k.cu -Xcompiler --coverage",
            "clang-host k.o, publish k.o",
        ),
        ("-c a.c -Xcompiler --coverage", "host-compile a.o"),
        ("a.c -o app", "publish app"),
        ("a.c -o app -Xcompiler --coverage", "link app"),
        ("a.c -o app -Xlinker -s", "link app"),
        ("a.c -o app -Xcompiler -Wl\\,-s", "link app"),
        ("-dlink a.o -Xcompiler --coverage", "publish a_dlink.o"),
        ("-lib a.c", "archive a.a"),
    ] {
        assert_eq!(writers(line, &facts()), expected, "{line}");
    }
}

#[test]
fn a_wrapped_host_compiler_writes_in_place() {
    let mut facts = facts();
    facts.host.is_wrapper = true;
    for (line, expected) in [
        ("-c a.c", "host-compile a.o"),
        ("-dlink a.o", "host-compile a_dlink.o"),
        ("k.cu a.c -o app", "link app"),
        ("-c k.cu", "publish k.o"),
    ] {
        assert_eq!(writers(line, &facts), expected, "{line}");
    }
}
