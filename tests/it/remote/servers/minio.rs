//! MinIO: an S3 server.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::process::Process;
use super::{CacheServer, Port};
use crate::support::{Sandbox, extra};

/// It has one bucket, `cache`, which only its keys may use.
pub struct Minio {
    _process: Process,
    port: Port,
}

impl Minio {
    pub const KEY_ID: &str = "minio-key-id";
    pub const SECRET: &str = "minio/secret+key";

    pub fn start() -> Self {
        let port = Port::reserve();
        let mut process = Process::start(extra("minio").join("bin/minio"), |command, directory| {
            fs_err::create_dir_all(directory.join("data/cache")).unwrap();
            command
                .args([
                    "server",
                    "--quiet",
                    "--address",
                    &port.address().to_string(),
                    "data",
                ])
                .env("MINIO_ROOT_USER", Self::KEY_ID)
                .env("MINIO_ROOT_PASSWORD", Self::SECRET)
                .env("MINIO_SITE_REGION", "eu-test-1")
                .env("MINIO_BROWSER", "off")
                .env("MINIO_CALLHOME_ENABLE", "off")
                .env("MINIO_UPDATE", "off")
                // This keeps it from reserving gigabytes, and lets it use the root disk.
                .env("MINIO_CI_CD", "on");
        });
        process.await_until(|| is_ready(port.address()).unwrap_or(false));
        Self {
            _process: process,
            port,
        }
    }
}

/// It listens long before it serves.
fn is_ready(address: SocketAddr) -> std::io::Result<bool> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    Ok(answer.split(' ').nth(1) == Some("200"))
}

impl CacheServer for Minio {
    fn url(&self) -> String {
        "s3://cache/a team/c++".to_owned()
    }

    fn serve(&self, sandbox: &mut Sandbox) {
        sandbox
            .set(
                "AWS_ENDPOINT_URL",
                format!("http://{}", self.port.address()),
            )
            .set("AWS_REGION", "eu-test-1")
            .set("AWS_ACCESS_KEY_ID", Self::KEY_ID)
            .set("AWS_SECRET_ACCESS_KEY", Self::SECRET)
            .set("CUDRIVE_REMOTE_CACHE", self.url());
    }
}
