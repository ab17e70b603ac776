//! `list` and `check`, which CI runs before every build.

use std::path::Path;

use super::edits::SMALL;
use crate::against::Comparison;
use crate::lab::Lab;
use crate::measure::in_turns;
use crate::results::Results;
use crate::support::{CUDRIVE, Toolkit};
use crate::unit::{FILE, Place, Unit};

const CHECK: &str = "check --no-probe --arch sm_80";

pub fn reports(rounds: usize, results: &mut Results) {
    let lab = with_every_toolkit(CUDRIVE.as_ref());
    let [list, version] = in_turns(rounds, || {
        [lab.cudrive("list"), lab.sandbox.nvcc("--version")]
    });
    results.ratio(
        format!(
            "list with {} toolkits over nvcc --version",
            Toolkit::ALL.len()
        ),
        list,
        version,
    );

    let lab = Lab::alone(CUDRIVE.as_ref());
    Unit::new().edit(SMALL, Place::Kernel, &lab);
    let commands = || {
        [
            lab.cudrive(CHECK),
            lab.sandbox.nvcc("-O3 -arch=sm_80 -c").arg(FILE),
        ]
    };
    let [check, compile] = in_turns(rounds.min(3), commands);
    results.ratio(
        "check --no-probe over nvcc's compile of the small kernel",
        check,
        compile,
    );
}

pub fn compare(rounds: usize, comparison: &mut Comparison) {
    let labs = comparison.sides(with_every_toolkit);
    let work = format!("list with {} toolkits", Toolkit::ALL.len());
    comparison.repeat(&work, rounds, &labs, |lab| lab.cudrive("list"));
    let labs = comparison.sides(Lab::alone);
    comparison.repeat("check --no-probe", rounds, &labs, |lab| lab.cudrive(CHECK));
}

fn with_every_toolkit(program: &Path) -> Lab {
    let mut lab = Lab::alone(program);
    for toolkit in Toolkit::ALL {
        lab.sandbox
            .prepend_path(toolkit.program("ptxas").parent().unwrap());
    }
    let report = lab.cudrive("list --json").ok().json();
    assert_eq!(
        report["toolkits"].as_array().unwrap().len(),
        Toolkit::ALL.len()
    );
    lab
}
