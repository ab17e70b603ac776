//! buildbox-casd: a Remote Execution server with its cache and a worker in one process.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::process::Process;
use super::{CacheServer, Port};
use crate::support::{extra, tool};

pub struct Casd {
    process: Process,
    port: Port,
}

impl Casd {
    /// With execution. Its worker sees no file of this machine.
    pub fn start() -> Self {
        tool("bwrap");
        let runner = format!("--buildbox-run={}", program("buildbox-run").display());
        Self::with_options(&[&runner, "--jobs=2"])
    }

    /// With no execution, unless `options` ask for it.
    pub fn with_options(options: &[&str]) -> Self {
        let port = Port::reserve();
        let mut process = Process::start(program("buildbox-casd"), |command, directory| {
            command
                .arg(format!("--bind={}", port.address()))
                .arg("--reserved=1M")
                .args(options)
                .arg(directory.join("store"))
                // Otherwise it uses FUSE, whose mounts would outlast it.
                .env("BUILDBOX_STAGER", "copy-or-link");
        });
        process.await_listening(port.address());
        Self { process, port }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// Where it keeps things. Blobs lie below `cas/objects`.
    pub fn store(&self) -> PathBuf {
        self.process.path("store")
    }
}

impl CacheServer for Casd {
    fn url(&self) -> String {
        format!("grpc://{}", self.address())
    }
}

fn program(name: &str) -> PathBuf {
    extra("buildbox")
        .join("buildstream/subprojects/buildbox")
        .join(name)
}
