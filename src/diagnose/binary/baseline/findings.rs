//! The changes between two builds as findings, which is all that JUnit and annotations show.

use super::build::UnitKernel;
use super::changes::{ChangeKind, Changes, Form, KernelChange, NewStack};
use super::growth::GrowthLimit;
use crate::args::Gencode;
use crate::binary::{ImageKind, short_name};
use crate::config::Size;
use crate::cuda::ListEntry;
use crate::diagnose::{Code, Finding};
use crate::text::{counted, joined, some_of};

/// How many kernels one finding names.
const NAMED: usize = 3;
const NAME_WIDTH: usize = 80;

impl Changes<'_> {
    pub fn findings(&self, limit: Option<GrowthLimit>) -> Vec<Finding> {
        let lost = self.lost.iter().map(|(&form, it)| self.lost_form(form, it));
        let growth = limit.and_then(|limit| self.growth(limit));
        let others = [growth, self.stack(), self.changed_kernels()];
        let at_first_path = |finding: Finding| match (&finding.path, self.new.paths) {
            (None, [path, ..]) => finding.at(path),
            _ => finding,
        };
        let all = lost.chain(others.into_iter().flatten());
        all.map(at_first_path).collect()
    }

    fn growth(&self, limit: GrowthLimit) -> Option<Finding> {
        let size = Some(self.device_code).filter(|size| size.exceeds(limit))?;
        let [old, new] = [self.old, self.new]
            .map(|build| some_of(&Vec::from_iter(build.paths.iter().map(|it| it.display()))));
        let Some(percent) = size.percent() else {
            let size = Size(size.new_size);
            let message =
                format!("{new} has {size} of device code, and the baseline {old} has none");
            return Some(Finding::error(Code::TooMuchGrowth, one_line(&message)));
        };
        // Rounded up, so that it is never shown as within the limit.
        let percent = (percent * 100.0).ceil() / 100.0;
        let message = one_line(&format!(
            "the device code of {new} grew by {percent}% since {old}, from {} to {}; the limit is {limit}",
            Size(size.old_size),
            Size(size.new_size),
        ));
        let causes = self.kernels.iter().filter(|change| change.size.growth > 0);
        let cause = |change: &KernelChange| {
            let growth = Size(change.size.growth.unsigned_abs());
            format!(
                "{}: {}, +{growth} of machine code",
                name(&change.kernel),
                change.kind.name()
            )
        };
        let new_forms = self.by_form.iter().filter(|(_, size)| size.old_size == 0);
        let new_forms = first_few(new_forms, |((target, kind), size)| {
            format!("the {kind} for {target} is new, +{}", Size(size.new_size))
        });
        let message = message + &new_forms + &first_few(causes, cause);
        let fix = format!(
            "if the growth is meant, use --max-growth {}",
            percent.ceil()
        );
        Some(Finding::error(Code::TooMuchGrowth, message).fix(fix))
    }

    /// The cause may be an array, a call or registers that ran out, so there is no cure to print.
    fn stack(&self) -> Option<Finding> {
        let first = self.new_stack.first()?;
        let describe = |it: &NewStack| {
            let was = (it.old).map_or("a new kernel".to_owned(), |old| format!("was {old}"));
            format!("{}: {} on {}, {was}", name(&it.kernel), it.new, it.target)
        };
        let message = format!(
            "new stack use in {}{}",
            counted(self.new_stack.len(), "kernel"),
            first_few(self.new_stack.iter(), describe)
        );
        Some(Finding::warning(Code::NewStackUse, message).at(&first.kernel.location.file))
    }

    fn lost_form(&self, form: Form, kernels: &[UnitKernel]) -> Finding {
        let (target, kind) = form;
        let mut finding = match kernels {
            [first, ..] if !self.is_lost_everywhere(form) => {
                let count = counted(kernels.len(), "kernel");
                let place = |it: &UnitKernel| format!("{} in {}", name(it), it.location);
                let names = first_few(kernels.iter(), place);
                let message = format!("the {kind} for {target} is gone from {count}{names}");
                Finding::warning(Code::TargetLost, message).at(&first.location.file)
            }
            _ => {
                let message =
                    format!("the baseline has {kind} code for {target}, and this build has none");
                Finding::warning(Code::TargetLost, one_line(&message))
            }
        };
        // With no kernel to rebuild, the code may be missing for another reason than a flag.
        if let Some(target) = target.cuda().filter(|_| !kernels.is_empty()) {
            let gencode = Gencode::for_entry(ListEntry {
                target,
                cubin: kind == ImageKind::Cubin,
                ptx: kind == ImageKind::Ptx,
            });
            finding = finding.fix(format!("rebuild with -gencode {gencode}"));
        }
        finding
    }

    fn changed_kernels(&self) -> Option<Finding> {
        let counts = ChangeKind::ALL.map(|kind| (self.of_kind(kind).count(), kind.name()));
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let counts = joined(counts.map(|(count, what)| format!("{count} {what}")), ", ");
        let message = format!("kernels since the baseline: {counts}");
        (!self.kernels.is_empty()).then(|| Finding::note(Code::KernelsChanged, message))
    }
}

fn name(kernel: &UnitKernel) -> String {
    let name = short_name(kernel.copy.symbol, NAME_WIDTH);
    match &kernel.source {
        Some(source) => format!("{name} of {source}"),
        None => name,
    }
}

/// A line for each of the first items, and one for the number of the others.
fn first_few<T>(mut items: impl Iterator<Item = T>, describe: impl Fn(T) -> String) -> String {
    let lines = items.by_ref().take(NAMED).map(describe);
    let lines: String = lines.map(|it| format!("\n  {}", one_line(&it))).collect();
    match items.count() {
        0 => lines,
        more => format!("{lines}\n  and {more} more"),
    }
}

/// Keeps a name from a file from starting a line of its own in a message.
fn one_line(text: &str) -> String {
    text.replace('\n', "\\n").replace('\r', "\\r")
}
