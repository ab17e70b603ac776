//! `pip wheel` of a source archive, which pip unpacks into a new temporary directory each time.

use std::path::Path;

use super::project::SOURCES;
use crate::contender::Contender::{self, *};
use crate::race::{Entrant, ROUNDS, Race, those};
use crate::row::Goal::Faster;
use crate::row::Row;
use crate::setup::{ask_python, extra};
use crate::support::{Sandbox, repository, tool};

/// The archive holds the first of the CMake project's files, in the order of their names.
const FILES: usize = 4;
/// `--no-clean` leaves ninja's log.
const PIP_WHEEL: &str = "-m pip wheel --no-index --no-deps --no-build-isolation --no-cache-dir --no-clean \
                         --disable-pip-version-check numerics-1.0.tar.gz";

pub fn second_time(race: &Race) -> Vec<Row> {
    let (backend, python) = (extra("scikit-build-core"), ask_python("sys.executable"));
    let build = |Entrant { contender, lab, .. }: &mut Entrant| {
        let pip = lab.adopting(*contender, lab.sandbox.command(&python, PIP_WHEEL));
        let pip = pip
            .env("PYTHONPATH", &backend)
            .env("CMAKE_EXECUTABLE", tool("cmake"));
        pip.env("CUDRIVE_BASE_DIR", "auto").ok();
        take_cuda_seconds(&lab.sandbox)
    };
    let mut entrants = race.entrants(&[Nvcc, CudriveNvidia, CudriveClang]);
    entrants
        .iter()
        .for_each(|entrant| pack(&entrant.lab.sandbox));
    those(&mut entrants, Contender::has_cache).for_each(|first| _ = build(first));
    let row = race.time(
        "pip wheel a second time, the .cu files",
        ROUNDS,
        &mut entrants,
        build,
    );
    vec![row.aiming_for(Contender::CUDRIVE.map(|contender| (contender, Faster(50.0, Nvcc))))]
}

fn pack(sandbox: &Sandbox) {
    let sources = sandbox
        .copy(repository(SOURCES), "numerics-1.0")
        .join("src");
    for file in &sandbox.files(&sources)[FILES..] {
        fs_err::remove_file(sources.join(file)).unwrap();
    }
    let tar = sandbox.command("tar", "-czf numerics-1.0.tar.gz numerics-1.0");
    tar.silent();
}

/// The time from the first CUDA compile's start to the last one's end. It then removes what pip has left.
fn take_cuda_seconds(sandbox: &Sandbox) -> f64 {
    let left = sandbox.files("../tmp");
    let log = left.iter().find(|file| file.ends_with("build/.ninja_log"));
    let log = sandbox.text(Path::new("../tmp").join(log.expect("ninja's log")));
    // A line has the start and the end in milliseconds, the output's time, the output, and a hash.
    let lines = log.lines().map(|line| Vec::from_iter(line.split('\t')));
    let compiles = lines.filter(|fields| fields.get(3).is_some_and(|file| file.ends_with(".cu.o")));
    let (starts, ends): (Vec<u32>, Vec<u32>) = compiles
        .map(|fields| {
            (
                fields[0].parse::<u32>().unwrap(),
                fields[1].parse::<u32>().unwrap(),
            )
        })
        .unzip();
    assert_eq!(starts.len(), FILES, "{log}");
    let tmp = sandbox.path("../tmp");
    fs_err::remove_dir_all(&tmp)
        .and_then(|()| fs_err::create_dir(&tmp))
        .unwrap();
    f64::from(ends.iter().max().unwrap() - starts.iter().min().unwrap()) / 1e3
}
