//! What each release of clang knows of CUDA. A new release is one new row.

use std::fmt;

use super::{PtxVersion, Release, ReleaseInfo, Target};

/// The flag that makes clang write objects that nvlink can read.
pub const CLASSIC_DRIVER: &str = "--no-offload-new-driver";
/// The flag that does as [`CLASSIC_DRIVER`] in a clang that has dropped the classic driver
/// (llvm-project PRs 211924, 214085).
pub const NVCC_ABI: &str = "--cuda-emit-nvcc-abi";

/// What one release of clang knows of CUDA.
struct ClangRow {
    major: u32,
    /// The newest toolkit whose runtime calls it can choose.
    cuda: Release,
    ptx: PtxVersion,
    /// Targets that the previous row lacks, without their `sm_`.
    added: &'static str,
}

const fn row(major: u32, cuda: (u32, u32), ptx: (u32, u32), added: &'static str) -> ClangRow {
    ClangRow {
        major,
        cuda: Release::new(cuda.0, cuda.1),
        ptx: PtxVersion::new(ptx.0, ptx.1),
        added,
    }
}

/// The releases of clang, oldest first. One with no row, a future one included, knows what the row
/// before it knows.
static ROWS: &[ClangRow] = &[
    row(3, (8, 0), (4, 2), "20 21 30 32 35 37 50 52 53 60 61 62"),
    row(6, (9, 0), (6, 0), "70"),
    row(7, (9, 2), (6, 1), "72"),
    row(8, (10, 0), (6, 3), "75"),
    row(9, (10, 1), (6, 4), ""),
    row(11, (11, 0), (7, 0), "80"),
    row(13, (11, 2), (7, 2), "86"),
    row(14, (11, 5), (7, 5), ""),
    row(16, (11, 8), (7, 8), "87 89 90"),
    row(17, (12, 1), (8, 1), ""),
    row(18, (12, 3), (8, 3), "90a"),
    row(19, (12, 5), (8, 5), ""),
    row(20, (12, 8), (8, 7), "100 100a 101 101a 120 120a"),
    row(21, (12, 9), (8, 8), "103 103a 121 121a"),
    row(22, (12, 9), (9, 0), "88 110 110a"),
    // Its back end has PTX 9.3, but its builtins refuse that version.
    row(23, (13, 2), (9, 2), "100f 101f 103f 110f 120f 121f"),
];

/// A major release of clang, as a CUDA front end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct ClangRelease(pub u32);

impl fmt::Display for ClangRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl ClangRelease {
    /// The first release that compiles for `target`.
    pub fn first_with(target: Target) -> Option<Self> {
        let name = target.bare();
        ROWS.iter()
            .find(|row| row.added.split(' ').any(|added| added == name))
            .map(|row| Self(row.major))
    }

    /// The first release that knows the runtime calls of `toolkit`.
    #[cfg(test)]
    pub(super) fn first_knowing(toolkit: Release) -> Option<Self> {
        let row = ROWS.iter().find(|row| row.cuda >= toolkit)?;
        Some(Self(row.major))
    }

    /// Whether it compiles for `target`. A clang newer than the table gets the benefit of the
    /// doubt, and answers for itself.
    pub fn has(self, target: Target) -> bool {
        self.is_newer_than_the_table()
            || Self::first_with(target).is_some_and(|first| first <= self)
    }

    /// The PTX version to write for a toolkit: the newest that both know.
    pub fn ptx_for(self, toolkit: Release) -> Option<PtxVersion> {
        let newest = self.row()?.ptx;
        // LLVM has no feature for PTX 4.3 and 5.0, and long had none for 6.2.
        let wanted = match (toolkit.major, toolkit.minor) {
            (..=8, _) => PtxVersion::new(4, 2),
            (9, 2) => PtxVersion::new(6, 1),
            _ => ReleaseInfo::of(toolkit).map_or(newest, |info| info.ptx),
        };
        Some(wanted.min(newest))
    }

    /// The release whose runtime calls are generated. clang takes one that it does not know for
    /// the oldest, and would launch through `cudaSetupArgument`, which is gone.
    pub fn runtime_for(self, toolkit: Release) -> Option<Release> {
        self.row().map(|row| toolkit.min(row.cuda))
    }

    /// The nearest target that this clang has and whose PTX still assembles for `target`.
    pub fn stand_in(self, target: Target) -> Option<Target> {
        let mut older = (20..=target.number).rev().map(Target::plain);
        older.find(|&older| self.has(older))
    }

    /// Whether it has `-stdlib++-isystem`.
    pub fn has_library_option(self) -> bool {
        self.0 >= 10
    }

    /// Whether it has `-cuid`.
    pub fn has_unit_id(self) -> bool {
        self.0 >= 13
    }

    /// The first release that keeps the internal kernels of two files apart in a device link.
    pub const FIRST_WITH_RDC: Self = Self(14);

    /// Whether its driver passes `-cuid` on under `--cuda-host-only` (llvm-project PR 107483).
    pub fn gives_host_the_unit_id(self) -> bool {
        self.0 >= 20
    }

    /// Whether it has `--cuda-feature`.
    pub fn has_feature_option(self) -> bool {
        self.0 >= 15
    }

    /// Whether it has `-nvvm-reflect-add`, which tells libdevice whether square roots must be
    /// exact.
    pub fn can_tell_libdevice(self) -> bool {
        self.0 >= 22
    }

    pub fn is_newer_than_the_table(self) -> bool {
        ROWS.last().is_some_and(|newest| self.0 > newest.major)
    }

    fn row(self) -> Option<&'static ClangRow> {
        ROWS.iter().rfind(|row| row.major <= self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_is_the_newest_that_clang_and_toolkit_share() {
        for (clang, toolkit, ptx) in [
            (22, "7.0", "4.2"),
            (22, "8.0", "4.2"),
            (22, "9.1", "6.1"),
            (22, "9.2", "6.1"),
            (14, "12.9", "7.5"),
            (15, "11.8", "7.5"),
            (19, "11.8", "7.8"),
            (22, "12.9", "8.8"),
            (22, "99.0", "9.0"),
        ] {
            let found = ClangRelease(clang).ptx_for(toolkit.parse().unwrap());
            assert_eq!(found, ptx.parse().ok(), "clang {clang} on {toolkit}");
        }
    }

    #[test]
    fn a_clang_newer_than_the_table_is_treated_as_its_last_row() {
        let (clang, toolkit) = (ClangRelease(99), Release::new(13, 0));
        assert_eq!(clang.ptx_for(toolkit), "9.0".parse().ok());
        assert_eq!(clang.runtime_for(toolkit), Some(toolkit));
        assert!(clang.has("sm_990".parse().unwrap()));
        assert!(!ClangRelease(22).has("sm_100f".parse().unwrap()));
    }
}
