//! Many files that share headers, built by `make -j2`.

use crate::contender::Contender::{self, *};
use crate::lab::{Lab, words};
use crate::measure::measure;
use crate::results::{Results, Row};

const MAKEFILE: &str =
    "all: $(patsubst %.cu,%.o,$(wildcard stage*.cu))\n%.o: %.cu ; +$(COMPILE) $< -o $@\n";

/// With both cores in use there is nothing to gain from running steps side by side; this shows cudrive's overhead.
pub fn busy_cores(rounds: usize, results: &mut Results) {
    let mut lab = project(6);
    lab.sandbox.set("CUDRIVE_CACHE", "off");
    let row = builds(
        &lab,
        "6 files, make -j2, no cache",
        &[Nvcc, CudriveNvidia],
        rounds,
    );
    results.rows.push(row);
}

pub fn clean_build(rounds: usize, results: &mut Results) {
    let contenders = [Nvcc, Clang, CudriveNvidia, CudriveClang];
    results.rows.push(builds(
        &project(30),
        "30 files, make -j2, clean build",
        &contenders,
        rounds,
    ));
}

fn project(files: usize) -> Lab {
    let lab = Lab::new();
    lab.sandbox.write("Makefile", MAKEFILE);
    lab.sandbox
        .write("field.h", include_str!("../sources/field.h"));
    for number in 0..files {
        let source = include_str!("../sources/stage.cu").replace("NUMBER", &number.to_string());
        lab.sandbox.write(format!("stage{number}.cu"), source);
    }
    lab
}

fn builds(lab: &Lab, work: &str, contenders: &[Contender], rounds: usize) -> Row {
    let mut row = Row::new(work);
    for &contender in contenders.iter().cycle().take(rounds * contenders.len()) {
        lab.empty_cudrives_cache();
        let compile = shlex::try_join(words(contender, &[80]).iter().map(String::as_str)).unwrap();
        row.add(
            contender,
            measure(
                lab.sandbox
                    .command("make", "--always-make -j2")
                    .env("COMPILE", compile),
            )
            .seconds,
        );
    }
    row
}
