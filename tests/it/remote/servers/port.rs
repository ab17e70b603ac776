//! A port on loopback that no other test can get.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpSocket;

/// A socket that is bound and does not listen. The kernel gives its port to nobody else, but a
/// server that asks for it by number may listen there. Until one does, connections are refused.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
