//! `inspect` for a person: a summary that fits a screen, and full lists on request.

use std::collections::BTreeMap;

use super::columns::{LIST_HINT, ROWS, indented, paragraphs, rest, size, with_heading};
use super::images::{image_lines, target_rows};
use super::kernels::{self, KernelOrder};
use super::{changes, files, sums};
use crate::binary::{Binary, FoundBinaries, Kernel};
use crate::cuda::GpuNames;
use crate::diagnose::binary::baseline::Changes;
use crate::diagnose::binary::{LoadReport, VerdictCounts};
use crate::report::text::{BOLD, printable, table};
use crate::text::{counted, joined};

/// The most files that are shown one by one. More are summed up together.
const FILES_APART: usize = 3;

/// The lists to show in full, for every file.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Listing")]
pub struct FullLists {
    /// List every cubin and every piece of PTX
    #[arg(long)]
    pub images: bool,
    /// List every kernel with its size, registers, stack and shared memory, and every module id
    #[arg(long)]
    pub kernels: bool,
    /// The order of the kernels; by size unless given
    #[arg(
        long,
        value_enum,
        value_name = "KEY",
        requires = "kernels",
        ignore_case = true
    )]
    pub sort: Option<KernelOrder>,
}

/// With `changes`, they take the place of the summary, and `--kernels` lists all of them.
pub fn render(
    found: &FoundBinaries,
    loading: &LoadReport,
    changes: Option<&Changes>,
    mut lists: FullLists,
) -> String {
    let changes = changes.map(|it| changes::render(it, std::mem::take(&mut lists.kernels)));
    let binaries = &found.binaries;
    let is_listing = lists.images || lists.kernels;
    // A list of kernels can be tens of megabytes long, so all is added to one text.
    let mut text = String::new();
    if is_listing || (changes.is_none() && binaries.len() <= FILES_APART) {
        let has_members = found.files.iter().any(|it| !it.location.members.is_empty());
        let has_others =
            found.files.len() > 1 && (has_members || found.files.len() > binaries.len());
        let has_code = binaries.iter().any(|it| !it.fatbins.is_empty());
        if !is_listing && has_others && has_code {
            text = all_files(found);
        }
        for binary in binaries {
            start_paragraph(&mut text);
            add_file(&mut text, binary, lists);
        }
    } else if changes.is_none() {
        text = paragraphs([all_files(found), many_files(binaries)]);
    }
    let verdicts = loading.tallies.iter();
    let verdicts = verdicts.map(|tally| verdict_row(tally, &loading.gpu_names));
    let verdicts = table(&with_heading(&["GPU", "VERDICT", "FATBINS"], verdicts));
    add_paragraphs(&mut text, [changes.unwrap_or_default(), verdicts]);
    text
}

fn start_paragraph(text: &mut String) {
    if !text.is_empty() {
        text.push('\n');
    }
}

fn add_paragraphs<const N: usize>(text: &mut String, parts: [String; N]) {
    for part in parts.iter().filter(|part| !part.is_empty()) {
        start_paragraph(text);
        text.push_str(part);
    }
}

fn all_files(found: &FoundBinaries) -> String {
    let (count, total) = (counted(found.files.len(), "file"), files::total(found));
    format!("{BOLD}{count}{BOLD:#}: {total}\n{}", files::table(found))
}

fn add_file(text: &mut String, binary: &Binary, lists: FullLists) {
    let (name, alone) = (binary.location.to_string(), std::slice::from_ref(binary));
    *text += &format!(
        "{BOLD}{}{BOLD:#}: {}, {}",
        printable(&name),
        binary.kind,
        totals(alone)
    );
    if !binary.fatbins.is_empty() && binary.size > binary.device_size() {
        *text += &format!(" of its {}", size(binary.size));
    }
    text.push('\n');
    *text += &match lists.images {
        true => image_lines(binary),
        false => indented(&target_rows(binary.images())),
    };
    if binary.images_unopened {
        add_paragraphs(
            text,
            [format!("  The kernels were not read; {LIST_HINT}.\n")],
        );
    } else if lists.kernels {
        let mut all = Kernel::all_in(binary);
        let templates = sums::template_table(alone, &all, usize::MAX);
        add_paragraphs(text, [templates, sums::source_table(alone, usize::MAX)]);
        lists.sort.unwrap_or_default().sort(&mut all);
        if !all.is_empty() {
            start_paragraph(text);
        }
        all.iter()
            .for_each(|it| kernels::describe(text, binary, it));
    } else {
        add_paragraphs(text, [where_it_goes(alone)]);
    }
    let last = paragraphs([modules(binary, lists.kernels), needs(binary)]);
    if !last.is_empty() && !binary.fatbins.is_empty() {
        start_paragraph(text);
    }
    *text += &last;
}

/// The templates, sources and kernels that take the most room.
fn where_it_goes(binaries: &[Binary]) -> String {
    let all = Vec::from_iter(binaries.iter().flat_map(Kernel::all_in));
    paragraphs([
        sums::template_table(binaries, &all, ROWS),
        sums::source_table(binaries, ROWS),
        kernels::largest(binaries, all),
    ])
}

fn many_files(binaries: &[Binary]) -> String {
    let with_code = binaries.iter().filter(|it| !it.fatbins.is_empty()).count();
    let title = match with_code {
        0 => totals(binaries),
        count => format!(
            "{BOLD}device code{BOLD:#} of {}: {}",
            counted(count, "file"),
            totals(binaries)
        ),
    };
    let tables = paragraphs([
        indented(&target_rows(binaries.iter().flat_map(Binary::images))),
        where_it_goes(binaries),
        needs_of_many(binaries),
    ]);
    format!("{title}\n{tables}")
}

fn needs(binary: &Binary) -> String {
    match binary.needs.as_slice() {
        [] => String::new(),
        sonames => format!("  needs {}\n", printable(&joined(sonames, ", "))),
    }
}

/// A row for each CUDA library, with the first file that needs it.
fn needs_of_many(binaries: &[Binary]) -> String {
    let mut users: BTreeMap<&str, Vec<&Binary>> = BTreeMap::new();
    for binary in binaries {
        for soname in &binary.needs {
            users.entry(soname).or_default().push(binary);
        }
    }
    let row = |(soname, users): (&&str, &Vec<&Binary>)| {
        let by = match users.len() - 1 {
            0 => users[0].location.to_string(),
            more => format!("{} and {more} more", users[0].location),
        };
        vec![soname.to_string(), by]
    };
    indented(&with_heading(
        &["LIBRARY", "NEEDED BY"],
        users.iter().map(row),
    ))
}

fn totals(binaries: &[Binary]) -> String {
    let images = binaries.iter().flat_map(Binary::images);
    let fatbins = binaries.iter().map(|binary| binary.fatbins.len()).sum();
    match images.clone().count() {
        0 if binaries.iter().any(|it| !it.unreadable.is_empty()) => {
            "no readable device code".to_owned()
        }
        0 => "no device code".to_owned(),
        count => format!(
            "{} in {}, {}",
            counted(count, "image"),
            counted(fatbins, "fatbin"),
            size(images.map(|image| image.size).sum())
        ),
    }
}

fn modules(binary: &Binary, in_full: bool) -> String {
    let modules = binary.modules();
    let shown = if in_full { modules.len() } else { ROWS / 2 };
    let rows = modules
        .iter()
        .take(shown)
        .map(|(id, role)| vec![id.to_string(), role.to_string()]);
    indented(&with_heading(&["MODULE ID"], rows)) + &rest(modules.len(), shown, LIST_HINT)
}

fn verdict_row(tally: &VerdictCounts, names: &GpuNames) -> Vec<String> {
    let counts = tally
        .fatbins
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"));
    vec![
        tally
            .gpu
            .map_or("as built".to_owned(), |gpu| names.label(gpu)),
        tally
            .verdict()
            .map_or("nothing to load".to_owned(), |verdict| verdict.to_string()),
        joined(counts, ", "),
    ]
}
