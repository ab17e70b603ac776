//! Many files that share headers, built by `make -j2`.

use crate::against::Comparison;
use crate::contender::Contender::{self, *};
use crate::lab::Lab;
use crate::measure::measure;
use crate::results::{Results, Row};
use crate::support::Cmd;

const MAKEFILE: &str =
    "all: $(patsubst %.cu,%.o,$(wildcard stage*.cu))\n%.o: %.cu ; +$(COMPILE) $< -o $@\n";

/// A build of many files, and the contenders that take part in it.
pub struct Project {
    work: &'static str,
    files: usize,
    cached: bool,
    contenders: &'static [Contender],
}

/// With both cores in use there is nothing to gain from running steps side by side; this shows cudrive's overhead.
pub const BUSY_CORES: Project = Project {
    work: "6 files, make -j2, no cache",
    files: 6,
    cached: false,
    contenders: &[Nvcc, CudriveNvidia],
};

pub const CLEAN_BUILD: Project = Project {
    work: "30 files, make -j2, clean build",
    files: 30,
    cached: true,
    contenders: &[Nvcc, Clang, CudriveNvidia, CudriveClang],
};

impl Project {
    pub fn run(&self, rounds: usize, results: &mut Results) {
        let lab = self.written_in(Lab::new());
        let mut row = Row::new(self.work);
        for _ in 0..rounds {
            for &contender in self.contenders {
                row.add(contender, measure(clean_build(&lab, contender)).seconds);
            }
        }
        results.rows.push(row);
    }

    pub fn compare(&self, rounds: usize, comparison: &mut Comparison) {
        let labs = comparison.sides(|program| self.written_in(Lab::alone(program)));
        for contender in Contender::CUDRIVE {
            if self.contenders.contains(&contender) {
                let work = format!("{}: {contender}", self.work);
                for _ in 0..rounds {
                    comparison.time(&work, &labs, |lab| clean_build(lab, contender));
                }
            }
        }
    }

    fn written_in(&self, mut lab: Lab) -> Lab {
        if !self.cached {
            lab.sandbox.set("CUDRIVE_CACHE", "off");
        }
        lab.sandbox.write("Makefile", MAKEFILE);
        lab.sandbox
            .write("field.h", include_str!("../sources/field.h"));
        for number in 0..self.files {
            let source = include_str!("../sources/stage.cu").replace("NUMBER", &number.to_string());
            lab.sandbox.write(format!("stage{number}.cu"), source);
        }
        lab
    }
}

/// Empties cudrive's cache, and returns the command that builds every file.
fn clean_build(lab: &Lab, contender: Contender) -> Cmd<'_> {
    lab.empty_cudrives_cache();
    let words = lab.words(contender, &[80]);
    let compile = shlex::try_join(words.iter().map(String::as_str)).unwrap();
    lab.sandbox
        .command("make", "--always-make -j2")
        .env("COMPILE", compile)
}
