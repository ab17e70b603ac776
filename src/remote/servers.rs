//! The servers that the settings name.

use std::sync::Arc;

use super::cache::SharedCache;
use super::exec::Farm;
use super::server::Server;
use super::{Backend, Grpc};
use crate::config::{CacheServer, Settings};

/// The shared cache and the farm of one compile. Making it costs no I/O.
#[derive(Default)]
pub struct Remote {
    cache: Option<SharedCache>,
    farm: Option<Farm>,
    servers: Vec<Arc<Server>>,
}

impl Remote {
    pub fn new(settings: &Settings) -> Self {
        let remote = &settings.remote;
        let mut servers = Vec::new();
        let mut listed = |server| {
            let server = Arc::new(server);
            servers.push(Arc::clone(&server));
            server
        };
        let grpc = |server| Arc::new(Grpc::new(server, &remote.headers));
        let executor = (remote.exec.as_ref()).map(|url| grpc(listed(Server::at(url, settings))));
        let backend = remote.cache.as_ref().map(|cache| match cache {
            // One server in both roles has one connection, and one warning.
            CacheServer::Grpc(url) => Backend::grpc(match &executor {
                Some(executor) if executor.server().url == *url => Arc::clone(executor),
                _ => grpc(listed(Server::at(url, settings))),
            }),
            CacheServer::Http(url) => {
                Backend::http(listed(Server::at(url, settings)), &remote.headers)
            }
            CacheServer::S3(bucket) => {
                Backend::s3(listed(Server::of_bucket(bucket, settings)), bucket)
            }
        });
        Self {
            cache: backend.map(|backend| SharedCache::new(backend, remote.read_only)),
            farm: executor.map(|grpc| Farm::new(grpc, settings)),
            servers,
        }
    }

    pub fn cache(&self) -> Option<&SharedCache> {
        self.cache.as_ref()
    }

    pub fn farm(&self) -> Option<&Farm> {
        self.farm.as_ref()
    }

    /// The warnings that no other compile has given, each a whole line for standard error.
    pub fn take_warnings(&self) -> Vec<String> {
        (self.servers.iter())
            .flat_map(|server| server.take_warnings())
            .collect()
    }

    /// Ends every wait for a server, now and from now on.
    pub fn cancel(&self) {
        self.servers.iter().for_each(|server| server.cancel.set());
    }
}

#[cfg(all(test, feature = "remote"))]
mod tests {
    use super::*;
    use crate::config::{Environment, RemoteSettings};
    use crate::remote::{Fault, Traffic};
    use crate::store::Digest;

    #[test]
    fn cancelling_ends_every_thread_s_wait_and_is_not_held_against_the_server() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let vars = [
            ("CUDRIVE_REMOTE_CACHE", &*url),
            ("CUDRIVE_REMOTE_TIMEOUT", "5m"),
        ];
        let env = Environment {
            vars: vars.map(|(name, value)| (name.into(), value.into())).into(),
            ..Environment::default()
        };
        let dir = tempfile::tempdir().unwrap();
        let remote = Remote::new(&Settings {
            remote: RemoteSettings::read(&env).unwrap(),
            data_dir: dir.path().into(),
            ..Settings::default()
        });
        let get = || (remote.cache().unwrap()).get(Digest::of(b""), &mut Traffic::default());
        std::thread::scope(|scope| {
            let waits = [(); 3].map(|()| scope.spawn(get));
            let _connections = [(); 3].map(|()| listener.accept().unwrap());
            remote.cancel();
            for wait in waits {
                assert_eq!(wait.join().unwrap(), Err(Fault::Cancelled));
            }
        });
        assert_eq!(get(), Err(Fault::Cancelled));
        assert!(remote.take_warnings().is_empty());
    }
}
