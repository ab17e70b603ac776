//! Whether a hit gets slower as the store grows, or when servers are set.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use super::edits::SMALL;
use crate::against::Comparison;
use crate::contender::Contender;
use crate::lab::Lab;
use crate::measure::in_turns;
use crate::results::Results;
use crate::support::{CUDRIVE, Cmd};
use crate::unit::{FILE, Place, Unit};

const ENTRIES: usize = 50_000;

pub fn large_store(rounds: usize, results: &mut Results) {
    let lab = with_two_stores(Lab::alone(CUDRIVE.as_ref()));
    for contender in Contender::CUDRIVE {
        let [large, empty] = in_turns(rounds, || {
            ["large", "empty"].map(|cache| compile(&lab, contender, cache))
        });
        results.ratio(
            format!("{contender}: a hit among {ENTRIES} entries over one in an empty store"),
            large,
            empty,
        );
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("grpc://{}", server.local_addr().unwrap());
        let [with, without] = in_turns(rounds, || {
            [url.as_str(), ""].map(|url| {
                let hit = compile(&lab, contender, "empty");
                hit.env("CUDRIVE_REMOTE_CACHE", url)
                    .env("CUDRIVE_REMOTE_EXEC", url)
            })
        });
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err(), "a local hit has connected");
        let what = format!("{contender}: a local hit with servers set over one without");
        results.ratio(what, with, without);
    }
}

pub fn compare(rounds: usize, comparison: &mut Comparison) {
    let labs = comparison.sides(|program| with_two_stores(Lab::alone(program)));
    for contender in Contender::CUDRIVE {
        for (cache, work) in [
            ("empty", format!("a hit in an empty store: {contender}")),
            (
                "large",
                format!("a hit among {ENTRIES} entries: {contender}"),
            ),
        ] {
            comparison.repeat(&work, rounds, &labs, |lab| compile(lab, contender, cache));
        }
    }
}

fn compile<'a>(lab: &'a Lab, contender: Contender, cache: &str) -> Cmd<'a> {
    lab.compile(contender, &[80])
        .arg(FILE)
        .env("CUDRIVE_CACHE_DIR", lab.sandbox.path(cache))
}

/// Compiles one file into the caches `empty` and `large`, and fills the second.
fn with_two_stores(lab: Lab) -> Lab {
    Unit::new().edit(SMALL, Place::Kernel, &lab);
    for contender in Contender::CUDRIVE {
        compile(&lab, contender, "empty").silent();
        compile(&lab, contender, "large").silent();
    }
    fill(
        &lab.sandbox.path("large/store"),
        &lab.sandbox.files("large/store"),
    );
    let recount = lab.cudrive("cache stats");
    recount
        .env("CUDRIVE_CACHE_DIR", lab.sandbox.path("large"))
        .ok();
    lab
}

/// Real compiles would take hours, so this files the first block of the real entries under new keys.
/// An entry is `XX/REST.KIND`, where `XXREST` is its key.
fn fill(store: &Path, real: &[std::path::PathBuf]) {
    let real: Vec<_> = real
        .iter()
        .filter_map(|file| Some((file.extension()?, fs_err::read(store.join(file)).ok()?)))
        .collect();
    for (number, (kind, content)) in real.iter().cycle().take(ENTRIES).enumerate() {
        let key = blake3::hash(&number.to_le_bytes()).to_hex();
        let shard = store.join(&key[..2]);
        fs_err::create_dir_all(&shard).unwrap();
        fs_err::write(
            shard.join(&key[2..40]).with_extension(kind),
            &content[..content.len().min(4096)],
        )
        .unwrap();
    }
    rustix::fs::syncfs(std::fs::File::open(store).unwrap()).unwrap();
}
