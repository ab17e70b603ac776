//! Images for a person: summed by target, or one by one.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Rows, with_heading};
use crate::binary::{Binary, Image, ImageKind, ImageTarget};
use crate::config::Size;
use crate::report::text::printable;
use crate::text::joined;

/// One row for each target, and a column for each kind of image that occurs. Where images are
/// compressed, a last column has the size of them all unpacked.
pub fn target_rows<'a>(images: impl Iterator<Item = &'a Image>) -> Rows {
    let mut sums: BTreeMap<&ImageTarget, BTreeMap<ImageKind, (usize, u64)>> = BTreeMap::new();
    let (mut unpacked, mut is_packed) = (BTreeMap::<_, u64>::new(), false);
    for image in images {
        *unpacked.entry(&image.target).or_default() += image.unpacked_size;
        is_packed |= image.compression.is_some();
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
    let heading: Vec<String> = ["TARGET".to_owned()]
        .into_iter()
        .chain(heading)
        .chain(is_packed.then(|| "UNPACKED".to_owned()))
        .collect();
    let rows = sums.iter().map(|(target, by_kind)| {
        let cell = |kind| match by_kind.get(kind) {
            None => "-".to_owned(),
            Some(&(1, bytes)) => Size(bytes).to_string(),
            Some(&(count, bytes)) => format!("{} in {count}", Size(bytes)),
        };
        [target.to_string()]
            .into_iter()
            .chain(kinds.iter().map(cell))
            .chain(is_packed.then(|| Size(unpacked[target]).to_string()))
            .collect()
    });
    with_heading(&heading, rows)
}

/// A line for each image of the file. A library can have many thousands, so the lines are written
/// as they come, in fixed columns.
pub fn image_lines(binary: &Binary) -> String {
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
