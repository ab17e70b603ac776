//! The commands of the README and of the guides, read from those pages and run as they are written.

mod guides;
mod links;
mod page;

use crate::remote::servers::{CacheServer, Nginx};
use crate::support::{KERNEL, Sandbox, Toolkit, matrix, repository, tool};
use page::Page;

/// How a command of the README is tested.
enum Way {
    /// It is typed into a shell, succeeds, and prints this.
    Typed(&'static str),
    /// It builds cudrive and runs it. The script that builds it so is named, and here the cudrive
    /// under test gets the words after `--`.
    BuiltBy(&'static str),
    /// It is slow, or runs the tests themselves, so this script or guide has it.
    LeftTo(&'static str),
    /// It names this made-up server. A real one on loopback takes its place, and `doctor` tries that.
    WithServer(&'static str),
}

use Way::*;

/// How each command of the README begins, in its order.
const WAYS: &[(&str, Way)] = &[
    (
        "cargo run --release --no-default-features -- ",
        BuiltBy("scripts/check-release"),
    ),
    ("./saxpy", Typed("saxpy: ")),
    ("cargo install ", LeftTo("scripts/check-release")),
    ("pip install ", LeftTo("scripts/check-release")),
    ("scripts/test", LeftTo(".ci/run")),
    ("cudrive -arch", Typed("")),
    ("cudrive env -- cmake ", Typed("cudrive/views/")),
    ("cudrive profile -- cmake ", Typed("Critical path")),
    ("cudrive install torch", LeftTo("docs/pytorch.md")),
    ("cudrive doctor", Typed("host compiler")),
    ("cudrive check ", Typed("No problems found")),
    ("cudrive inspect build/app --gpu ", Typed("sm_90 (H100)")),
    ("cudrive inspect build/app --kernels", Typed(" registers, ")),
    (
        "cudrive inspect build/app --baseline ",
        Typed("against old/app"),
    ),
    (
        "export CUDRIVE_REMOTE_CACHE=",
        WithServer("https://cache.example.com/cudrive"),
    ),
    ("man -l ", Typed("CUDRIVE(1)")),
    ("cudrive completions ", Typed("complete -F")),
];

/// It spares CMake its trial compiles, which the tests of build systems cover.
const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.25)
    set(CMAKE_CUDA_COMPILER_FORCED ON)
    project(app CUDA)
    message(STATUS ${CMAKE_CUDA_COMPILER})
    add_executable(app kernel.cu)
    set_target_properties(app PROPERTIES CUDA_ARCHITECTURES 80)\n";

/// Puts the CMake of the tests on PATH.
fn add_cmake(sandbox: &mut Sandbox) {
    sandbox.prepend_path(tool("cmake").canonicalize().unwrap().parent().unwrap());
}

/// A directory with the files that the README names. The full tests start with no toolkit, and download one.
fn newcomers_machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    match matrix(&[Some(Toolkit::Wheels13_0)], &[None])[0] {
        Some(toolkit) => sandbox.set("PYTHONPATH", toolkit.root()),
        None => sandbox.use_real_pip(),
    };
    add_cmake(&mut sandbox);
    for directory in ["examples", "man"] {
        sandbox.copy(repository(directory), directory);
    }
    sandbox.write("kernel.cu", format!("{KERNEL}int main() {{}}\n"));
    sandbox.write("CMakeLists.txt", CMAKE_LISTS);
    fs_err::os::unix::fs::symlink("build", sandbox.path("old")).unwrap();
    // Small systems have no `man`, or one that only prints a notice. mandoc takes the same `-l`.
    let mandoc = format!("exec '{}' \"$@\"", tool("mandoc").display());
    sandbox.script("../bin/man", &mandoc);
    sandbox.prepend_path("../bin");
    sandbox
}

#[track_caller]
fn assert_has(file: &str, command: &str) {
    let text = fs_err::read_to_string(repository(file)).unwrap();
    assert!(text.contains(command), "{file} does not run `{command}`");
}

#[test]
fn every_command_of_the_readme_works() {
    let readme = Page::read("README.md");
    let in_a_sentence = readme.spans().find(|span| span.contains(' '));
    assert_eq!(in_a_sentence, None, "a command belongs in an `sh` block");

    let sandbox = newcomers_machine();
    let mut ways = WAYS.iter();
    for command in readme.commands() {
        let Some((_, way)) = ways.next().filter(|(start, _)| command.starts_with(start)) else {
            panic!("WAYS does not say how to run `{command}`");
        };
        match *way {
            Typed(said) => _ = sandbox.paste(command).ok().says(&[said]),
            BuiltBy(script) => {
                let (build, words) = command.split_once(" -- ").unwrap();
                assert_has(script, build);
                sandbox.cudrive(words).ok();
            }
            LeftTo(file) => assert_has(file, command),
            WithServer(made_up) => {
                assert!(command.ends_with(&format!("={made_up}")), "{command}");
                let server = Nginx::start();
                let script = command.replace(made_up, &server.url()) + "\ncudrive doctor";
                sandbox.paste(&script).ok().says(&["reads and writes"]);
            }
        }
    }
    assert_eq!(ways.next().map(|it| it.0), None, "the README lacks it");
    assert_eq!(sandbox.device_code("kernel.o").cubins[0].target, "sm_80");
}
