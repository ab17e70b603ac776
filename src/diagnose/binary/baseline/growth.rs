//! How much the device code has grown, and how much it may.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::build::Build;
use crate::binary::{Image, ImageKind};

/// By how much two compressions of nearly the same image may differ: these bytes, and one part in
/// [`JITTER_PARTS`] of its size.
const JITTER_BYTES: u64 = 64;
const JITTER_PARTS: u64 = 50;

/// A value of `--max-growth`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GrowthLimit(pub f64);

impl FromStr for GrowthLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().strip_suffix('%').unwrap_or(text).trim();
        match number.parse::<f64>() {
            Ok(percent) if percent.is_finite() && percent >= 0.0 => Ok(Self(percent.abs())),
            _ => Err("give a percentage of 0 or more, such as 5 or 0.5"),
        }
    }
}

impl fmt::Display for GrowthLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}

/// The bytes of some code in the old build and in the new one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct SizeChange {
    pub old_size: u64,
    pub new_size: u64,
    /// The bytes that were gained. What only module ids add or take is left out.
    pub growth: i64,
}

impl SizeChange {
    pub fn between(old_size: u64, new_size: u64) -> Self {
        Self {
            old_size,
            new_size,
            growth: new_size.wrapping_sub(old_size).cast_signed(),
        }
    }

    /// The growth as a percentage of the old size. `None` where something came of nothing.
    pub fn percent(self) -> Option<f64> {
        match (self.growth, self.old_size) {
            (0, _) => Some(0.0),
            (_, 0) => None,
            (growth, old) => Some(growth as f64 * 100.0 / old as f64),
        }
    }

    pub fn exceeds(self, limit: GrowthLimit) -> bool {
        self.percent().is_none_or(|percent| percent > limit.0)
    }
}

impl std::ops::AddAssign for SizeChange {
    fn add_assign(&mut self, other: Self) {
        self.old_size += other.old_size;
        self.new_size += other.new_size;
        self.growth += other.growth;
    }
}

/// The change of the stored size of both builds' images, summed by `key`. It is given the index of
/// each image's binary, and its side: 0 for the old build.
pub fn stored_by<'a, K: Ord>(
    builds: [Build<'a>; 2],
    key: impl Fn(usize, usize, &'a Image) -> K,
) -> BTreeMap<K, SizeChange> {
    let mut groups: BTreeMap<K, [Vec<&Image>; 2]> = BTreeMap::new();
    for (side, build) in builds.iter().enumerate() {
        for (index, binary) in build.binaries.iter().enumerate() {
            for image in binary.images() {
                groups.entry(key(index, side, image)).or_default()[side].push(image);
            }
        }
    }
    let changes = groups.into_iter().map(|(key, it)| (key, change_of(it)));
    changes.collect()
}

/// Module ids differ in length and compress differently. So two images of equal substance, whose
/// sizes differ by no more than that explains, count as equally large.
fn change_of(images: [Vec<&Image>; 2]) -> SizeChange {
    let [old, new] = (images.each_ref()).map(|side| side.iter().map(|image| image.size).sum());
    let mut change = SizeChange::between(old, new);
    let mut alike: BTreeMap<_, [Vec<&Image>; 2]> = BTreeMap::new();
    for (side, images) in images.into_iter().enumerate() {
        for image in images {
            let content = (image.makeup.substance, image.makeup.debug > 0);
            let key = (image.kind, &image.target, image.compression, content);
            alike.entry(key).or_default()[side].push(image);
        }
    }
    for mut sides in alike.into_values() {
        (sides.iter_mut()).for_each(|side| side.sort_by_key(|image| image.unpacked_size));
        for (old, new) in sides[0].iter().zip(&sides[1]) {
            if differ_only_by_ids(old, new) {
                change.growth -= SizeChange::between(old.size, new.size).growth;
            }
        }
    }
    change
}

fn differ_only_by_ids(old: &Image, new: &Image) -> bool {
    let names = match old.kind {
        // Its substance cannot be read, so nothing shows that the difference is in names.
        ImageKind::LtoIr => 0,
        _ => old.unpacked_size.abs_diff(new.unpacked_size),
    };
    let jitter = JITTER_BYTES + old.size / JITTER_PARTS;
    names <= old.unpacked_size.min(new.unpacked_size) / 2
        && old.size.abs_diff(new.size) <= names + jitter
}

#[test]
fn a_limit_is_a_percentage_that_is_not_negative() {
    for (text, percent) in [("0", 0.0), ("5%", 5.0), (" 2.5 % ", 2.5), ("-0", 0.0)] {
        assert_eq!(text.parse(), Ok(GrowthLimit(percent)));
    }
    for text in ["", "-1", "NaN", "inf", "1e999", "5 MB", "%", "1,5"] {
        assert!(text.parse::<GrowthLimit>().is_err(), "{text}");
    }
    assert!(!SizeChange::between(1000, 1050).exceeds(GrowthLimit(5.0)));
    assert!(SizeChange::between(1000, 1051).exceeds(GrowthLimit(5.0)));
    assert!(SizeChange::between(0, 1).exceeds(GrowthLimit(1e9)));
}

#[test]
fn code_that_cannot_be_read_is_judged_by_its_size() {
    let image = |size| Image {
        kind: ImageKind::LtoIr,
        target: crate::binary::ImageTarget::Cuda("sm_80".parse().unwrap()),
        size,
        unpacked_size: size,
        compression: None,
        ptx_version: None,
        toolkit: None,
        makeup: Default::default(),
    };
    let growth = |size| change_of([vec![&image(2000)], vec![&image(size)]]).growth;
    assert_eq!([2008, 2300, 1700].map(growth), [0, 300, -300]);
}
