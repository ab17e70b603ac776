//! A build with no cache that keeps all cores busy by itself.
//!
//! Running steps side by side gains nothing then, so this shows cudrive's overhead. The files are small,
//! which makes that overhead the largest, and of one size, so that no core falls idle before the end.

use std::os::unix::ffi::OsStrExt;

use super::edits::SMALL;
use crate::contender::Contender::*;
use crate::measure::measure;
use crate::race::{Entrant, Race};
use crate::row::Goal::Faster;
use crate::row::Row;
use crate::support::tool;
use crate::unit::{FILE, Place};

/// The goal is within a few percent of nvcc, so this takes more rounds than other cases.
const ROUNDS: usize = 9;
/// ninja starts two more jobs than there are cores. This many files for each fill every batch on two cores.
const FILES_PER_CORE: usize = 2;

pub fn builds(race: &Race) -> Vec<Row> {
    let cores = std::thread::available_parallelism().unwrap().get();
    let files = cores * FILES_PER_CORE;
    let mut entrants = race.entrants(&[Nvcc, CudriveNvidia]);
    for entrant in &mut entrants {
        write_project(entrant, files);
    }
    let tools = [("make", format!("-j{cores}")), ("ninja", String::new())];
    let rows = tools.map(|(name, flags)| {
        let work = format!("{files} files, busy cores, no cache, {name}");
        let row = race.time(work, ROUNDS, &mut entrants, |Entrant { lab, .. }| {
            lab.sandbox.command("sh", "-c 'rm -f *.o'").silent();
            let build = lab.sandbox.command(tool(name), &flags);
            measure(build.env("CUDRIVE_CACHE", "off")).seconds
        });
        row.aiming_for([(CudriveNvidia, Faster(0.97, Nvcc))])
    });
    rows.into()
}

fn write_project(
    Entrant {
        contender,
        lab,
        unit,
        ..
    }: &mut Entrant,
    files: usize,
) {
    let words = lab.words(*contender, &[80]);
    let compile = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes())).unwrap();
    let compile = String::from_utf8(compile).unwrap();
    let mut make = format!("%.o: %.cu ; +{compile} $< -o $@\n");
    let mut ninja = format!("rule cuda\n  command = {compile} $in -o $out\n");
    for number in 0..files {
        unit.edit(SMALL, Place::Kernel, lab);
        lab.sandbox
            .write(format!("{number}.cu"), lab.sandbox.read(FILE));
        make += &format!("all: {number}.o\n");
        ninja += &format!("build {number}.o: cuda {number}.cu\n");
    }
    lab.sandbox.write("Makefile", make);
    lab.sandbox.write("build.ninja", ninja);
}
