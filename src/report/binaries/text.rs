//! `inspect` for a person: a summary that fits a screen, and full lists on request.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::binary::{Binary, Image, ImageKind, ImageTarget, demangle};
use crate::config::Size;
use crate::cuda::GpuNames;
use crate::diagnose::binary::{LoadReport, VerdictCounts};
use crate::report::text::{BOLD, printable, table};
use crate::text::{counted, joined, shortened};

/// The most files that are shown one by one. More are summed up together.
const FILES_APART: usize = 3;
/// The rows of a list in the summary.
const ROWS: usize = 10;
/// The width of a name in the summary.
const NAME_WIDTH: usize = 40;
/// The most targets that the summary spells out for a kernel that has all of the file's.
const TARGETS_SPELT: usize = 3;
const LIST_HINT: &str = "--kernels lists them";

/// The lists to show in full, for every file.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Listing")]
pub struct FullLists {
    /// List every image
    #[arg(long)]
    pub images: bool,
    /// List every kernel and module id
    #[arg(long)]
    pub kernels: bool,
}

/// The cells of a table, row by row.
type Rows = Vec<Vec<String>>;

pub fn render(binaries: &[Binary], loading: &LoadReport, lists: FullLists) -> String {
    let mut blocks: Vec<String> = if lists.images || lists.kernels || binaries.len() <= FILES_APART
    {
        binaries
            .iter()
            .map(|binary| one_file(binary, lists))
            .collect()
    } else {
        vec![many_files(binaries)]
    };
    if !loading.tallies.is_empty() {
        blocks.push(table(&with_heading(
            &["GPU", "VERDICT", "FATBINS"],
            (loading.tallies.iter()).map(|tally| verdict_row(tally, &loading.gpu_names)),
        )));
    }
    blocks.join("\n")
}

fn one_file(binary: &Binary, lists: FullLists) -> String {
    let name = printable(&binary.location.to_string());
    let title = format!(
        "{BOLD}{name}{BOLD:#}: {}, {}\n",
        binary.kind,
        totals(std::slice::from_ref(binary))
    );
    let images = if lists.images {
        image_lines(binary)
    } else {
        indented(&target_rows(binary.images()))
    };
    let parts = [
        images,
        kernels(binary, lists.kernels),
        modules(binary, lists.kernels),
        needs(binary),
    ];
    title + &joined(parts.iter().filter(|part| !part.is_empty()), "\n")
}

fn many_files(binaries: &[Binary]) -> String {
    let mut largest: Vec<&Binary> = binaries.iter().collect();
    largest.sort_by_cached_key(|binary| Reverse(size(binary.images()).0));
    let row = |binary: &&Binary| {
        vec![
            binary.location.to_string(),
            size(binary.images()).to_string(),
            joined(targets(binary), " "),
        ]
    };
    let files = with_heading(
        &["FILE", "SIZE", "TARGETS"],
        largest.iter().take(ROWS).map(row),
    );
    format!(
        "{BOLD}{} files{BOLD:#}: {}\n{}\n{}{}{}",
        binaries.len(),
        totals(binaries),
        indented(&target_rows(binaries.iter().flat_map(Binary::images))),
        indented(&files),
        rest(
            binaries.len(),
            ROWS,
            "--images and --kernels show every file"
        ),
        needs_of_many(binaries),
    )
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
    match indented(&with_heading(
        &["LIBRARY", "NEEDED BY"],
        users.iter().map(row),
    )) {
        table if table.is_empty() => table,
        table => format!("\n{table}"),
    }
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
            size(images)
        ),
    }
}

/// One row for each target, and a column for each kind of image that occurs.
fn target_rows<'a>(images: impl Iterator<Item = &'a Image>) -> Rows {
    let mut sums: BTreeMap<&ImageTarget, BTreeMap<ImageKind, (usize, u64)>> = BTreeMap::new();
    for image in images {
        let (count, bytes) = sums
            .entry(&image.target)
            .or_default()
            .entry(image.kind)
            .or_default();
        *count += 1;
        *bytes += image.size;
    }
    let kinds: BTreeSet<ImageKind> = sums.values().flat_map(BTreeMap::keys).copied().collect();
    let heading = kinds.iter().map(|kind| kind.to_string().to_uppercase());
    let heading: Vec<String> = ["TARGET".to_owned()].into_iter().chain(heading).collect();
    let rows = sums.iter().map(|(target, by_kind)| {
        let cell = |kind| match by_kind.get(kind) {
            None => "-".to_owned(),
            Some(&(1, bytes)) => Size(bytes).to_string(),
            Some(&(count, bytes)) => format!("{} in {count}", Size(bytes)),
        };
        [target.to_string()]
            .into_iter()
            .chain(kinds.iter().map(cell))
            .collect()
    });
    with_heading(&heading, rows)
}

/// A line for each image of the file. A library can have many thousands, so the lines are written
/// as they come, in fixed columns.
fn image_lines(binary: &Binary) -> String {
    let line = |[fatbin, kind, target, size, notes]: [&str; 5]| {
        let line = format!("  {fatbin:6}  {kind:6}  {target:7}  {size:>10}  {notes}");
        printable(line.trim_end()) + "\n"
    };
    let mut lines = String::new();
    for (index, fatbin) in binary.fatbins.iter().enumerate() {
        if index == 0 {
            lines += &line(["FATBIN", "KIND", "TARGET", "SIZE", ""]);
        }
        for image in &fatbin.images {
            let unpacked = Size(image.unpacked_size);
            let notes = [
                image
                    .ptx_version
                    .map(|version| format!("version {version}")),
                image
                    .compression
                    .map(|codec| format!("{unpacked} before {codec}")),
                fatbin.relocatable.then(|| "relocatable".to_owned()),
            ];
            lines += &line([
                &index.to_string(),
                &image.kind.to_string(),
                &image.target.to_string(),
                &Size(image.size).to_string(),
                &joined(notes.into_iter().flatten(), ", "),
            ]);
        }
    }
    lines
}

fn kernels(binary: &Binary, in_full: bool) -> String {
    if binary.images_unopened {
        return format!("  The kernels were not read; {LIST_HINT}.\n");
    }
    let kernels = binary.kernels();
    let stub = |symbol: &str| binary.host.stubs.get(symbol).map_or("-", String::as_str);
    if in_full {
        // Names can be pages long, so they are not set in columns.
        let entry = |(symbol, targets): (&str, BTreeSet<_>)| {
            let [name, targets, stub] =
                [&demangle(symbol), &joined(targets, " "), stub(symbol)].map(printable);
            format!("  {name}\n    targets: {targets}\n    stub: {stub}\n")
        };
        return kernels.into_iter().map(entry).collect();
    }
    let all = targets(binary);
    let rows = kernels.iter().take(ROWS).map(|(symbol, targets)| {
        let is_many = *targets == all && all.len() > TARGETS_SPELT;
        vec![
            shortened(&demangle(symbol), NAME_WIDTH),
            if is_many {
                "all".to_owned()
            } else {
                joined(targets, " ")
            },
            shortened(stub(symbol), NAME_WIDTH),
        ]
    });
    indented(&with_heading(&["KERNEL", "TARGETS", "STUB"], rows))
        + &rest(kernels.len(), ROWS, LIST_HINT)
}

fn targets(binary: &Binary) -> BTreeSet<&ImageTarget> {
    binary.images().map(|image| &image.target).collect()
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

/// The rows under their heading, or nothing if there are no rows.
fn with_heading(heading: &[impl ToString], rows: impl Iterator<Item = Vec<String>>) -> Rows {
    let mut rows: Rows = rows.collect();
    if !rows.is_empty() {
        rows.insert(0, heading.iter().map(ToString::to_string).collect());
    }
    rows
}

fn indented(rows: &Rows) -> String {
    table(rows)
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect()
}

/// The line under a list that was cut after `shown` rows.
fn rest(all: usize, shown: usize, hint: &str) -> String {
    match all.saturating_sub(shown) {
        0 => String::new(),
        more => format!("  and {more} more; {hint}\n"),
    }
}

fn size<'a>(images: impl Iterator<Item = &'a Image>) -> Size {
    Size(images.map(|image| image.size).sum())
}
