//! A CMake project of 20 unlike files, built by ninja: from nothing, and then in other checkouts.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::contender::Contender::{self, *};
use crate::measure::measure;
use crate::race::{Entrant, ROUNDS, Race, those};
use crate::row::Goal::Faster;
use crate::row::Row;
use crate::support::{Cmd, repository, tool};
use crate::unit::let_settle;

pub const SOURCES: &str = "benches/compare/sources/project";

pub fn builds(race: &Race) -> Vec<Row> {
    let mut entrants = race.entrants(&[Nvcc, Ccache, CudriveNvidia, CudriveClang]);
    let but_ccache = those(&mut entrants, |contender| contender != Ccache);
    let clean = race.time(
        "CMake project, clean build",
        ROUNDS,
        but_ccache,
        |entrant| {
            let checkout = Checkout::configured(entrant);
            entrant.lab.empty_cudrives_cache();
            measure(checkout.build()).seconds
        },
    );
    let clean = clean.aiming_for([
        (CudriveNvidia, Faster(1.15, Nvcc)),
        (CudriveClang, Faster(3.0, Nvcc)),
    ]);

    let work = "CMake project, second checkout, no setting";
    let cudrives = those(&mut entrants, Contender::is_cudrive);
    let plain = race.time(work, ROUNDS, cudrives, |entrant| {
        measure(Checkout::configured(entrant).build()).seconds
    });
    let plain = (plain.with_cacheless_of(&clean)).aiming_for([(CudriveNvidia, Faster(5.0, Nvcc))]);

    let with_base_dir = |entrant: &mut Entrant| {
        let checkout = Checkout::configured(entrant);
        let build = checkout.build().env("CCACHE_BASEDIR", &checkout.dir);
        measure(build.env("CUDRIVE_BASE_DIR", &checkout.dir)).seconds
    };
    those(&mut entrants, Contender::has_cache).for_each(|first| _ = with_base_dir(first));
    let work = "CMake project, second checkout, base directory";
    let based = race.time(
        work,
        ROUNDS,
        those(&mut entrants, Contender::has_cache),
        with_base_dir,
    );
    let goals = Contender::CUDRIVE.map(|contender| (contender, Faster(50.0, Nvcc)));
    let based = based.with_cacheless_of(&clean).aiming_for(goals);
    let shared = super::shared::builds(race, &clean);
    [clean, plain, based].into_iter().chain(shared).collect()
}

/// A copy of the project in a directory that no build has seen, with new times on its files.
pub struct Checkout<'a> {
    entrant: &'a Entrant,
    pub dir: PathBuf,
}

impl<'a> Checkout<'a> {
    pub fn configured(entrant: &'a Entrant) -> Self {
        let Entrant { contender, lab, .. } = entrant;
        let dir = lab.unused_path("checkout");
        let copy = lab.sandbox.command("cp", "-r");
        copy.args([&repository(SOURCES), &dir]).silent();
        let_settle();
        let line = "-B build -G Ninja -DCMAKE_BUILD_TYPE=Release";
        let cmake = lab.adopting(*contender, lab.sandbox.command(tool("cmake"), line));
        let launcher = matches!(contender, Ccache | Sccache).then(|| {
            OsString::from_iter([
                "-DCMAKE_CUDA_COMPILER_LAUNCHER=".into(),
                tool(&contender.to_string()).into_os_string(),
            ])
        });
        cmake.args(launcher).cwd(&dir).ok();
        Self { entrant, dir }
    }

    pub fn build(&self) -> Cmd<'a> {
        let Entrant { contender, lab, .. } = self.entrant;
        let ninja = lab.sandbox.command(tool("ninja"), "");
        lab.adopting(*contender, ninja).cwd(self.dir.join("build"))
    }
}
