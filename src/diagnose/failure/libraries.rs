//! Headers and libraries of CUDA's that are not installed.

use super::FailedCompile;
use crate::cuda::Library;
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};

pub fn missing_header(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let header = (failure.between("fatal error: ", ": No such file"))
        .or_else(|| failure.between("fatal error: '", "' file not found"))?;
    let is_input = |input: crate::args::Input| input.path.as_os_str() == header;
    if failure.request.inputs().any(is_input) {
        return None;
    }
    not_installed(checker, header)
}

pub fn missing_library(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let (_, rest) = (failure.text.split_once("cannot find -l"))
        .or_else(|| failure.text.split_once("unable to find library -l"))?;
    let name = rest.split([':', '\n', ' ']).next()?;
    if name == "cuda" {
        let message = format!(
            "libcuda comes with the driver, and {} has no stub of it",
            checker.toolkit()
        );
        let fix = "name the directory of a libcuda.so with -L\nor load the driver's functions with cudaGetDriverEntryPoint";
        return Some(Finding::error(Code::ComponentMissing, message).fix(fix));
    }
    not_installed(checker, &format!("lib{name}"))
}

fn not_installed(checker: &Checker, file: &str) -> Option<Finding> {
    let (library, machine) = (Library::providing(file)?, checker.machine);
    // What PyTorch has brought need not be fetched again.
    let torch = machine
        .torch()
        .filter(|torch| torch.release == checker.toolkit().release() && torch.provides(library));
    let fix = match torch {
        Some(torch) => torch.how_to_get_toolkit(machine, true),
        None => checker.how_to_add(&[library]),
    };
    let message = format!("{} lacks {file}", checker.toolkit());
    Some(Finding::error(Code::ComponentMissing, message).fix(fix))
}
