//! BuildGrid: a second implementation of the Remote Execution cache. It comes with no worker.

use super::process::Process;
use super::{CacheServer, Port};
use crate::support::extra;

/// It holds its cache in memory, and knows only the instance `team/cuda`.
pub struct BuildGrid {
    _process: Process,
    port: Port,
}

impl BuildGrid {
    pub fn start() -> Self {
        let port = Port::reserve();
        let address = port.address();
        let mut process =
            Process::start(extra("buildgrid").join("bin/bgd"), |command, directory| {
                let configuration = format!(
                    "server: [!channel {{address: '{address}', insecure-mode: true}}]
authorization: {{method: none}}
monitoring: {{enabled: false}}
thread-pool-size: 32
storages: [!lru-storage &blobs {{size: 256M}}]
caches: [!lru-action-cache &results {{storage: *blobs, max-cached-refs: 1000}}]
instances:
  - name: team/cuda
    services:
      - !action-cache {{cache: *results}}
      - !cas {{storage: *blobs}}
      - !bytestream {{storage: *blobs}}
"
                );
                fs_err::write(directory.join("server.yml"), configuration).unwrap();
                command.args(["server", "start", "server.yml"]);
            });
        process.await_listening(address);
        Self {
            _process: process,
            port,
        }
    }
}

impl CacheServer for BuildGrid {
    fn url(&self) -> String {
        format!("grpc://{}/team/cuda", self.port.address())
    }
}
