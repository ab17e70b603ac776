//! A relay on loopback that makes a server seem far away.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

const ROUND_TRIP: Duration = Duration::from_millis(20);

/// An address that leads to `server` for as long as this process runs. Connecting takes a round trip too.
pub fn delayed(server: SocketAddr) -> SocketAddr {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    spawn(move || {
        for client in listener.incoming().flatten() {
            spawn(move || {
                sleep(ROUND_TRIP);
                let server = TcpStream::connect(server).unwrap();
                relay(&client, &server);
                relay(&server, &client);
            });
        }
    });
    address
}

/// Passes each piece on half a round trip after it came, however many are on their way.
fn relay(from: &TcpStream, to: &TcpStream) {
    let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    let (sender, pieces) = mpsc::channel();
    spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + ROUND_TRIP / 2, buffer[..length].to_vec()));
        }
    });
    spawn(move || {
        for (due, piece) in pieces {
            sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.write_all(&piece);
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}
