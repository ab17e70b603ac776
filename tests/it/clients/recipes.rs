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

/// The `cudrive`, `cmake` and `install` commands that follow `keyword` on a page. Installing a toolkit has its own tests.
fn commands(page: &str, keyword: &str) -> Vec<String> {
    let page = fs_err::read_to_string(repository(page)).unwrap();
    let all = page
        .lines()
        .filter_map(|line| line.trim().strip_prefix(keyword));
    all.filter(|line| {
        let program = line.split(' ').next();
        matches!(program, Some("cudrive" | "cmake" | "install")) && *line != "cudrive install"
    })
    .map(String::from)
    .collect()
}

#[test]
fn the_github_job() {
    let mut project = project();
    project.sandbox.write("github-env", "");
    project.sandbox.set("GITHUB_ENV", "github-env");
    let mut steps = commands("docs/ci.md", "- run: ");
    // As the page says, `profile` takes the place of the build that it runs.
    let position = |start: &str| steps.iter().position(|step| step.starts_with(start));
    let [build, profile] = ["cmake --build", "cudrive profile"].map(|it| position(it).unwrap());
    let profile = steps.remove(profile);
    assert!(profile.ends_with(&steps[build]));
    steps[build] = profile;
    for command in &steps {
        project.sandbox.command("bash", "-ec").arg(command).ok();
        for line in project.sandbox.text("github-env").lines() {
            let (name, value) = line.split_once('=').unwrap();
            project.sandbox.set(name, value);
        }
    }
    project.assert_runs("build/app", 2);
    assert!(project.sandbox.text("profile.html").contains("apply.cu"));

    // A pull request that adds much code fails the last step.
    let longer = "{ for (int i = 0; i < 32; i++) applied[i] = sinf(applied[i]); applied[";
    project.edit("src/apply.cu", "{ applied[", longer);
    let step = |line: &String| project.sandbox.command("bash", "-ec").arg(line);
    step(&steps[build]).ok();
    step(steps.last().unwrap()).exits(1).says(&["::error"]);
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
