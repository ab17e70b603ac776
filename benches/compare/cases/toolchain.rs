//! `list` and `check`, which CI runs before every build.

use super::edits::SMALL;
use crate::measure::in_turns;
use crate::results::Results;
use crate::support::{Sandbox, Toolkit};
use crate::unit::{FILE, Place, Unit};

pub fn reports(rounds: usize, results: &mut Results) {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    for toolkit in Toolkit::ALL {
        sandbox.prepend_path(toolkit.program("ptxas").parent().unwrap());
    }
    let listed = sandbox.cudrive("list --json").ok().json()["toolkits"]
        .as_array()
        .unwrap()
        .len();
    assert_eq!(listed, Toolkit::ALL.len());
    let [list, version] = in_turns(rounds, || {
        [sandbox.cudrive("list"), sandbox.nvcc("--version")]
    });
    results.ratio(
        format!("list with {listed} toolkits over nvcc --version"),
        list,
        version,
    );

    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    Unit::new(SMALL).edit(Place::Kernel, &sandbox);
    let commands = || {
        [
            sandbox.cudrive("check --no-probe --arch sm_80"),
            sandbox.nvcc("-O3 -arch=sm_80 -c").arg(FILE),
        ]
    };
    let [check, compile] = in_turns(rounds.min(3), commands);
    results.ratio(
        "check --no-probe over nvcc's compile of the small kernel",
        check,
        compile,
    );
}
