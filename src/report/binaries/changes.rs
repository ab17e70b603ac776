//! `inspect --baseline` for a person. Only what has changed is shown, the largest change first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::columns::{LIST_HINT, NAME_WIDTH, ROWS, figures, paragraphs, rest, size};
use crate::binary::{demangle, short_name, template_name};
use crate::diagnose::binary::baseline::{Changes, KernelChange, SizeChange, UnitKernel};
use crate::report::text::{BOLD, printable};
use crate::text::some_of;

/// `in_full` shows every row, and whole names.
pub fn render(changes: &Changes, in_full: bool) -> String {
    let [old, new] = [changes.old, changes.new].map(|build| {
        printable(&some_of(&Vec::from_iter(
            build.paths.iter().map(|it| it.display()),
        )))
    });
    let totals = [
        (
            "device code, as it lies in the files".to_owned(),
            changes.device_code,
        ),
        (
            "machine code of kernels, unpacked".to_owned(),
            changes.machine_code,
        ),
    ];
    let rows = if in_full { usize::MAX } else { ROWS };
    let forms = changes.by_form.iter();
    let forms = forms.map(|((target, kind), &size)| (format!("{target} {kind}"), size));
    let spans_files = changes.spans_files();
    let files = changes.by_file.iter().filter(|_| spans_files);
    let files = files.map(|(path, size)| (path.display().to_string(), *size));
    let tables = paragraphs([
        table("TOTAL", totals.into_iter()),
        changed("TARGET", forms, usize::MAX),
        changed("FILE", files, rows),
        templates(changes, rows),
        kernels(changes, in_full, rows),
        if in_full {
            stacks(changes)
        } else {
            String::new()
        },
    ]);
    format!("{BOLD}{new}{BOLD:#} against {BOLD}{old}{BOLD:#}\n{tables}")
}

fn cells(change: SizeChange) -> Vec<String> {
    let bytes = size(change.growth.unsigned_abs());
    let (growth, percent) = match (change.growth, change.percent()) {
        (0, _) => ("none".to_owned(), String::new()),
        (_, None) => (format!("+{bytes}"), "added".to_owned()),
        _ if change.new_size == 0 => (format!("-{bytes}"), "gone".to_owned()),
        (1.., Some(percent)) => (format!("+{bytes}"), format!("{percent:+.1}%")),
        (_, Some(percent)) => (format!("-{bytes}"), format!("{percent:+.1}%")),
    };
    let side = |bytes| {
        if bytes > 0 {
            size(bytes)
        } else {
            "-".to_owned()
        }
    };
    vec![
        growth,
        percent,
        side(change.old_size),
        side(change.new_size),
    ]
}

fn table(what: &str, rows: impl Iterator<Item = (String, SizeChange)>) -> String {
    let rows = rows.map(|(name, change)| [cells(change), vec![name]].concat());
    figures(&["CHANGE", "", "OLD", "NEW", what], 4, rows)
}

/// The first `shown` rows that have changed.
fn changed(what: &str, rows: impl Iterator<Item = (String, SizeChange)>, shown: usize) -> String {
    let rows = Vec::from_iter(rows.filter(|(_, change)| change.growth != 0));
    let rest = rest(rows.len(), shown, LIST_HINT);
    table(what, rows.into_iter().take(shown)) + &rest
}

/// The changed kernels of each template, summed. It is empty where no template has several.
fn templates(changes: &Changes, shown: usize) -> String {
    let mut sums: BTreeMap<String, (usize, SizeChange)> = BTreeMap::new();
    for change in &changes.kernels {
        let (count, sum) = (sums.entry(template_name(change.kernel.copy.symbol))).or_default();
        *count += 1;
        *sum += change.size;
    }
    if sums.len() == changes.kernels.len() {
        return String::new();
    }
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, (_, sum))| Reverse(sum.growth.unsigned_abs()));
    // The other instantiations are not in the sum, so only its growth means anything.
    let row = |(name, (count, sum)): &(String, (usize, SizeChange))| {
        vec![cells(*sum).swap_remove(0), count.to_string(), name.clone()]
    };
    let rows = sums.iter().take(shown).map(row);
    figures(&["CHANGE", "KERNELS", "TEMPLATE"], 2, rows) + &rest(sums.len(), shown, LIST_HINT)
}

fn kernels(changes: &Changes, in_full: bool, shown: usize) -> String {
    let row = |change: &KernelChange| {
        let mut cells = cells(change.size);
        // A kernel that is only PTX has no machine code to tell by.
        if change.size.growth == 0 {
            cells[1] = change.kind.name().to_owned();
        }
        cells.push(name(&change.kernel, in_full, change.has_namesakes));
        cells
    };
    let rows = changes.kernels.iter().take(shown).map(row);
    figures(&["CHANGE", "", "OLD", "NEW", "KERNEL"], 4, rows)
        + &rest(changes.kernels.len(), shown, LIST_HINT)
}

fn stacks(changes: &Changes) -> String {
    let rows = changes.new_stack.iter().map(|it| {
        let old = it.old.map_or("-".to_owned(), |old| old.to_string());
        vec![
            old,
            it.new.to_string(),
            it.target.to_string(),
            name(&it.kernel, true, false),
        ]
    });
    figures(&["OLD STACK", "NEW STACK", "TARGET", "KERNEL"], 2, rows)
}

/// A kernel's name, with its source. One that has namesakes and no source is told by its place.
fn name(kernel: &UnitKernel, in_full: bool, has_namesakes: bool) -> String {
    let name = match in_full {
        true => demangle(kernel.copy.symbol),
        false => short_name(kernel.copy.symbol, NAME_WIDTH),
    };
    match &kernel.source {
        Some(source) => format!("{name} of {source}"),
        None if has_namesakes => {
            format!(
                "{name} in fatbin {} of {}",
                kernel.copy.fatbin_index, kernel.location
            )
        }
        None => name,
    }
}
