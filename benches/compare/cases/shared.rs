//! The CMake project through a shared cache: filling it, and then building on new machines.
//!
//! cudrive's server is buildbox-casd and sccache's is Redis, both on loopback.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use super::project::Checkout;
use crate::contender::Contender::{self, *};
use crate::delay::delayed;
use crate::measure::measure;
use crate::race::{Entrant, ROUNDS, Race, those};
use crate::row::Goal::{AtMost, Faster};
use crate::row::{Quantity, Row};
use crate::servers::{Casd, Redis};

/// `clean` has nvcc's time.
pub fn builds(race: &Race, clean: &Row) -> Vec<Row> {
    // An older cudrive may have no shared cache.
    if race.old.is_some() {
        return Vec::new();
    }
    let mut entrants = race.entrants(&[Sccache, CudriveNvidia, CudriveClang]);
    let casds = Contender::CUDRIVE.map(|contender| (contender, Casd::with_options(&[])));
    let redis = Redis::start();
    let addresses = casds.iter().map(|(who, casd)| (*who, casd.address()));
    let near: BTreeMap<_, _> = addresses.chain([(Sccache, redis.address())]).collect();
    let far = near.iter().map(|(who, near)| (*who, delayed(*near)));
    let far: BTreeMap<_, _> = far.collect();

    let work = "CMake project, filling a shared cache over a build without one";
    let mut filling = Row::new(work, Quantity::Factor);
    for entrant in those(&mut entrants, Contender::is_cudrive) {
        let alone = on_new_machine(entrant, None);
        let filled = on_new_machine(entrant, Some(near[&entrant.contender]));
        filling.add(entrant.who(), filled / alone);
    }
    for entrant in those(&mut entrants, |contender| contender == Sccache) {
        on_new_machine(entrant, Some(redis.address()));
    }
    let mut warm = |work: &str, servers: &BTreeMap<_, _>, least: f64| {
        let row = race.time(work, ROUNDS, &mut entrants, |entrant| {
            on_new_machine(entrant, Some(servers[&entrant.contender]))
        });
        let goals = [Faster(least, Nvcc), Faster(1.0, Sccache)];
        let goals = Contender::CUDRIVE.map(|contender| goals.map(|goal| (contender, goal)));
        row.with_cacheless_of(clean).aiming_for(goals.concat())
    };
    vec![
        warm("CMake project, new machine, shared cache", &near, 20.0),
        warm(
            "CMake project, new machine, distant shared cache",
            &far,
            10.0,
        ),
        filling.aiming_for(Contender::CUDRIVE.map(|contender| (contender, AtMost(1.1)))),
    ]
}

/// The seconds of a build on a machine that has compiled nothing. cudrive gets a checkout and a view
/// in new places. sccache has no base directory, so its checkout always has the same path.
fn on_new_machine(entrant: &mut Entrant, server: Option<SocketAddr>) -> f64 {
    let Entrant { contender, lab, .. } = entrant;
    match server {
        Some(redis) if *contender == Sccache => {
            (lab.sandbox).set("SCCACHE_REDIS_ENDPOINT", format!("redis://{redis}"));
            lab.start_sccache();
        }
        _ => {
            let data = lab.unused_path("data");
            lab.sandbox.set("XDG_DATA_HOME", data);
        }
    }
    let checkout = Checkout::configured(entrant);
    entrant.lab.cudrive("cache clear").ok();
    let mut build = checkout.build().env("CUDRIVE_BASE_DIR", &checkout.dir);
    if let Some(server) = server {
        build = build.env("CUDRIVE_REMOTE_CACHE", format!("grpc://{server}"));
    }
    let seconds = measure(build).seconds;
    if entrant.contender == Sccache {
        fs_err::remove_dir_all(&checkout.dir).unwrap();
    }
    seconds
}
