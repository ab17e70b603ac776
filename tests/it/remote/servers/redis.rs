//! Redis: the shared store of sccache.

use std::net::SocketAddr;

use super::Port;
use super::process::Process;
use crate::support::tool;

pub struct Redis {
    _process: Process,
    port: Port,
}

impl Redis {
    pub fn start() -> Self {
        let port = Port::reserve();
        let address = port.address();
        let mut process = Process::start(tool("redis-server"), |command, _| {
            let (host, port) = (address.ip().to_string(), address.port().to_string());
            command.args(["--bind", &host, "--port", &port, "--save", ""]);
        });
        process.await_listening(address);
        Self {
            _process: process,
            port,
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }
}
