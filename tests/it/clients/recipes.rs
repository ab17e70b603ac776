//! The recipes of the docs, run as they are written.

use std::path::Path;

use super::*;
use crate::support::{CUDRIVE, tool};

/// A project with the 13.0 wheels on the machine, and cudrive and CMake on PATH.
fn project() -> Project {
    let mut project = Project::new(WHEELS);
    project.edit("CMakeLists.txt", "CUDA_ARCHITECTURES all-major", "");
    let cmake = tool("cmake").canonicalize().unwrap();
    (project.sandbox)
        .set("PYTHONPATH", WHEELS.0.root())
        .set("CUDRIVE_TOOLKIT", "13.0")
        .prepend_path(cmake.parent().unwrap())
        .prepend_path(Path::new(CUDRIVE).parent().unwrap());
    project
}

/// The `cudrive` and `cmake` commands that follow `keyword` on a page. Installing has its own tests.
fn commands(page: &str, keyword: &str) -> Vec<String> {
    let page = fs_err::read_to_string(repository(page)).unwrap();
    let all = page
        .lines()
        .filter_map(|line| line.trim().strip_prefix(keyword));
    all.filter(|line| {
        (line.starts_with("cudrive ") || line.starts_with("cmake ")) && *line != "cudrive install"
    })
    .map(String::from)
    .collect()
}

#[test]
fn the_github_job() {
    let mut project = project();
    project.sandbox.write("github-env", "");
    project.sandbox.set("GITHUB_ENV", "github-env");
    for command in commands("docs/ci.md", "- run: ") {
        project.sandbox.command("bash", "-ec").arg(command).ok();
        for line in project.sandbox.text("github-env").lines() {
            let (name, value) = line.split_once('=').unwrap();
            project.sandbox.set(name, value);
        }
    }
    project.assert_runs("build/app", 2);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_dockerfile() {
    let mut project = project();
    project.sandbox.set("CUDRIVE_NATIVE", "A100,H100");
    for command in commands("docs/clients.md", "RUN ") {
        project.sandbox.command("sh", "-ec").arg(command).ok();
    }
    assert_eq!(project.targets_of("build/app", "apply"), ["sm_80", "sm_90"]);
}
