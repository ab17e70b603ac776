//! The largest files of a wheel, an archive or a directory, with or without device code.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::columns::{ROWS, figures, share, size};
use crate::binary::{FoundBinaries, FoundFile, Location};
use crate::text::joined;

/// The most targets that are spelt out for a file.
const TARGETS_SPELT: usize = 4;

/// The bytes that all the files take, in words.
pub fn total(found: &FoundBinaries) -> String {
    let unpacked = size(found.files.iter().map(|file| file.size).sum());
    let stored = size(found.files.iter().map(room).sum());
    let packed = found.files.iter().filter(|it| it.packed_size.is_some());
    match packed.count() {
        0 => stored,
        count if count == found.files.len() => format!("{stored} packed, {unpacked} unpacked"),
        _ => format!("{stored}, or {unpacked} with the wheels unpacked"),
    }
}

pub fn table(found: &FoundBinaries) -> String {
    let whole = found.files.iter().map(room).sum();
    let mut files = Vec::from_iter(&found.files);
    files.sort_by_key(|file| Reverse(room(file)));
    let is_in_one = files
        .windows(2)
        .all(|it| it[0].location.file == it[1].location.file);
    let binary = |file: &FoundFile| file.binary.map(|index| &found.binaries[index]);
    let row = |files: &[&FoundFile], targets: String, name: String| {
        let sum = |bytes: &dyn Fn(&FoundFile) -> u64| files.iter().map(|it| bytes(it)).sum();
        let is_packed = files.iter().any(|file| file.packed_size.is_some());
        let device_code = sum(&|file| binary(file).map_or(0, |it| it.device_size()));
        vec![
            if is_packed {
                size(sum(&room))
            } else {
                String::new()
            },
            size(sum(&|file| file.size)),
            share(sum(&room), whole),
            if device_code > 0 {
                size(device_code)
            } else {
                "-".to_owned()
            },
            targets,
            name,
        ]
    };
    let one = |file: &&FoundFile| {
        let images = binary(file).into_iter().flat_map(|it| it.images());
        let targets = match BTreeSet::from_iter(images.map(|image| &image.target)) {
            targets if targets.len() <= TARGETS_SPELT => joined(targets, " "),
            targets => format!("{} targets", targets.len()),
        };
        row(&[file], targets, name(&file.location, is_in_one))
    };
    let (first, others) = files.split_at(if files.len() > ROWS + 1 {
        ROWS
    } else {
        files.len()
    });
    let name = format!("[{} others]", others.len());
    let others = (!others.is_empty()).then(|| row(others, String::new(), name));
    let heading = ["PACKED", "SIZE", "SHARE", "DEVICE CODE", "TARGETS", "FILE"];
    figures(&heading, 4, first.iter().map(one).chain(others))
}

/// The bytes that a file takes where it lies.
fn room(file: &FoundFile) -> u64 {
    file.packed_size.unwrap_or(file.size)
}

/// Where all files are in one wheel or archive, its name is not repeated.
fn name(location: &Location, is_in_one: bool) -> String {
    match location.members.split_first() {
        Some((outer, members)) if is_in_one => Location {
            file: outer.into(),
            members: members.into(),
        }
        .to_string(),
        _ => location.to_string(),
    }
}
