//! sccache and ccache in front of cudrive.

use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::*;
use crate::remote::servers::Redis;
use crate::support::tool;

/// A server that one test started, and that ends with it.
struct Server(Child);

impl Server {
    fn start(command: Cmd, answers: impl Fn() -> bool) -> Self {
        let mut server = Self(command.into_std().stdout(Stdio::null()).spawn().unwrap());
        while !answers() {
            assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        server
    }

    /// Listens on a socket in the sandbox, where the project's later commands find it.
    fn sccache(project: &mut Project, name: &str) -> Self {
        let socket = project.sandbox.root().join(format!("run/{name}"));
        let local_cache = project.sandbox.root().join(name);
        project
            .sandbox
            .set("SCCACHE_SERVER_UDS", &socket)
            .set("SCCACHE_DIR", local_cache);
        let command = (project.sandbox.command(tool("sccache"), ""))
            .env("SCCACHE_START_SERVER", "1")
            .env("SCCACHE_NO_DAEMON", "1");
        Self::start(command, || UnixStream::connect(&socket).is_ok())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Project {
    /// Builds everything anew through `launcher`, and checks the program.
    fn rebuild_through(&self, launcher: &str, scale: u32) {
        self.adopted(tool("make"), "-B -j2")
            .env("LAUNCHER", tool(launcher))
            .ok();
        self.assert_runs("./app", scale);
        for kernel in ["fill", "apply"] {
            assert_eq!(self.targets_of("app", kernel), ["sm_80"]);
        }
    }

    /// The hits of whole CUDA compiles, and the misses of anything.
    fn sccache_hits_and_misses(&self) -> (u64, u64) {
        let line = "--show-stats --stats-format=json";
        let report = self.sandbox.command(tool("sccache"), line).ok().json();
        let counts = |kind: &str| report["stats"][kind]["counts"].as_object().unwrap().clone();
        let hits = counts("cache_hits")
            .get("CUDA")
            .and_then(|hits| hits.as_u64());
        let misses = counts("cache_misses")
            .values()
            .filter_map(|count| count.as_u64())
            .sum();
        (hits.unwrap_or(0), misses)
    }
}

#[test]
fn sccache_hits_its_local_cache_and_sees_an_edit() {
    for mut project in Project::each(&[CONDA], &[CONDA, WHEELS]) {
        let _server = Server::sccache(&mut project, "local");
        project.rebuild_through("sccache", 2);
        let (_, misses) = project.sccache_hits_and_misses();
        project.rebuild_through("sccache", 2);
        assert_eq!(project.sccache_hits_and_misses(), (3, misses));
        project.set_scale(3);
        project.rebuild_through("sccache", 3);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_new_sccache_server_hits_a_shared_store() {
    for mut project in Project::each(&[WHEELS], &[WHEELS, CONDA]) {
        let redis = Redis::start();
        let endpoint = format!("redis://{}", redis.address());
        project.sandbox.set("SCCACHE_REDIS_ENDPOINT", endpoint);
        let first = Server::sccache(&mut project, "first");
        project.rebuild_through("sccache", 2);
        assert_eq!(project.sccache_hits_and_misses().0, 0);
        drop(first);

        let _second = Server::sccache(&mut project, "second");
        project.rebuild_through("sccache", 2);
        assert_eq!(project.sccache_hits_and_misses(), (3, 0));
    }
}

/// sccache stores the results of nvcc's tools, and sees none of them here, so it has no hits.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn under_the_clang_front_end_sccache_gives_right_objects() {
    for mut project in Project::each(&[WHEELS_CLANG], &[WHEELS_CLANG, CONDA_CLANG]) {
        let _server = Server::sccache(&mut project, "local");
        project.rebuild_through("sccache", 2);
        project.set_scale(3);
        project.rebuild_through("sccache", 3);
    }
}

#[test]
fn ccache_hits_on_the_second_build() {
    for project in Project::each(&[WHEELS], BOTH_WAYS) {
        let ccache = |line| project.sandbox.command(tool("ccache"), line).ok().stdout;
        project.rebuild_through("ccache", 2);
        ccache("--zero-stats");
        project.rebuild_through("ccache", 2);
        let stats = ccache("--print-stats");
        let hits: u32 = (stats.lines())
            .filter_map(|line| line.split_once("_cache_hit\t")?.1.parse::<u32>().ok())
            .sum();
        assert_eq!(hits, 3, "{stats}");
    }
}
