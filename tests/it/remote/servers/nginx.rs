//! nginx: a web server that takes uploads.

use std::net::SocketAddr;
use std::path::PathBuf;

use super::process::Process;
use super::{CacheServer, Port};
use crate::support::tool;

pub struct Nginx {
    process: Process,
    port: Port,
}

impl Nginx {
    /// Anyone may read and write.
    pub fn start() -> Self {
        Self::with("", "")
    }

    /// With more words for its `listen` line, and more directives for its `server` block.
    pub fn with(listen: &str, directives: &str) -> Self {
        let port = Port::reserve();
        let address = port.address();
        let mut process = Process::start(tool("nginx"), |command, directory| {
            let kinds = ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"];
            let temp_paths = kinds
                .map(|kind| format!("{kind}_temp_path {kind};"))
                .concat();
            let configuration = format!(
                "daemon off; master_process off; pid pid; events {{}}
                 http {{
                     {temp_paths}
                     log_format short '$request_method $uri $status';
                     access_log requests short;
                     log_not_found off;
                     dav_methods PUT; create_full_put_path on; client_max_body_size 0;
                     server {{ listen {address} {listen}; root files; {directives} }}
                 }}"
            );
            fs_err::write(directory.join("nginx.conf"), configuration).unwrap();
            command
                .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
                .arg(directory);
        });
        process.await_listening(address);
        Self { process, port }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// The directory that holds `ac` and `cas`.
    pub fn store(&self) -> PathBuf {
        self.process.path("files/cache")
    }

    /// A line for each request so far, such as `GET /cache/ac/HASH 404`.
    pub fn requests(&self) -> Vec<String> {
        let log = fs_err::read_to_string(self.process.path("requests")).unwrap();
        log.lines().map(str::to_owned).collect()
    }
}

impl CacheServer for Nginx {
    fn url(&self) -> String {
        format!("http://{}/cache", self.address())
    }
}
