//! Instructions that only a target such as sm_90a has, in PTX for plain sm_90.

use std::io::Write;

use bstr::ByteSlice;

use super::FailedCompile;
use crate::args::{Gencode, Item, Opt, TargetName};
use crate::cuda::{ListEntry, Target, Variant};
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::Part;

pub fn needed(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let plain: Target = failure
        .between("not supported on .target '", "'")?
        .parse()
        .ok()?;
    let request = failure.request;
    let asked = request.targets().arch.as_ref().and_then(TargetName::target);
    let asked = asked.filter(|arch| arch.number == plain.number);
    let implied_by = asked.filter(|&arch| arch != plain);
    let specific = Target {
        variant: Variant::Specific,
        ..plain
    };
    let mut candidates = implied_by.into_iter().chain([specific]);
    let target = candidates.find(|&it| assembles_as(checker, failure, plain, it) == Some(true))?;

    let message = match implied_by {
        Some(arch) => format!(
            "-arch={arch} also builds PTX for plain compute_{}, which lacks an instruction that {target} has",
            plain.bare()
        ),
        None => format!("the source uses an instruction that {target} has, and {plain} lacks"),
    };
    let is_arch = |item: &&Item| {
        matches!(
            item,
            Item::Option {
                opt: Opt::Arch | Opt::Code,
                ..
            }
        )
    };
    let replaced = match asked {
        Some(_) => {
            let words = request
                .items()
                .iter()
                .filter(is_arch)
                .flat_map(|item| item.words());
            joined(words.map(pasteable), " ")
        }
        None => format!("the options for compute_{}", plain.bare()),
    };
    let gencode = Gencode::for_entry(ListEntry::cubin_for(target));
    let fix = format!("write -gencode {gencode}\nin place of {replaced}");
    Some(Finding::error(Code::NeedsSpecificTarget, message).fix(fix))
}

/// Whether ptxas takes the failed step's PTX once that names `target` in place of `plain`.
fn assembles_as(
    checker: &Checker,
    failure: &FailedCompile,
    plain: Target,
    target: Target,
) -> Option<bool> {
    let inputs = &failure.step.as_ref()?.inputs;
    let ptx = inputs
        .iter()
        .find(|it| it.extension() == Some("ptx".as_ref()))?;
    let ptx = std::fs::read(checker.machine.env.cwd.join(ptx)).ok()?;
    let [old, new] = [plain, target].map(|it| format!("\n.target {it}"));
    let mut copy = tempfile::NamedTempFile::with_suffix_in(".ptx", failure.scratch_dir).ok()?;
    copy.write_all(&ptx.replacen(old, new, 1)).ok()?;
    // For a virtual target, ptxas checks the text and generates nothing.
    let arch = format!("-arch={}", TargetName::Virtual(target));
    let output = failure.scratch_dir.join("trial.cubin");
    let args = [&*arch, "-c", copy.path().to_str()?, "-o", output.to_str()?];
    let said = checker
        .machine
        .ask(checker.toolkit().path(Part::Ptxas)?, &args)?;
    Some(!said.contains("ptxas fatal"))
}
