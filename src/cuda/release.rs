//! One row per CUDA release. A new release is one new row.

use std::collections::BTreeSet;

use super::Standard::{self, Cxx11, Cxx14, Cxx17, Cxx20, Cxx23};
use super::{DriverVersion, HostLimits, PtxVersion, Release, Target, Variant};

/// What is known of a release without running its tools.
#[derive(Debug, PartialEq, Eq)]
pub struct ReleaseInfo {
    pub release: Release,
    pub ptx: PtxVersion,
    /// Targets that the previous release lacks.
    pub added: &'static [Target],
    /// Capabilities that the previous release has and this one lacks, in every variant.
    pub dropped: &'static [u16],
    pub default_target: Target,
    /// The newest host compilers that nvcc accepts. Where an update raised a limit it is the raised
    /// one, since `host_config.h` is asked first.
    pub host_limits: HostLimits,
    pub newest_standard: Standard,
    /// The driver of the first general release: the oldest that compiles this release's PTX.
    pub driver: DriverVersion,
}

/// The first major release that NVIDIA publishes as wheels.
pub const FIRST_MAJOR_WITH_WHEELS: u32 = 11;
/// The first major release whose wheels hold nvcc. The earlier ones hold only ptxas.
pub const FIRST_MAJOR_WITH_NVCC_WHEELS: u32 = 13;

/// Every CUDA release that cudrive knows, oldest first.
#[rustfmt::skip]
pub static RELEASES: &[ReleaseInfo] = &[
    //  release  PTX     sm  gcc clang     C++    driver
    row((7, 0),  (4, 2), 20, 4,  None,     Cxx11, &[346, 46])
        .adding(&[sm(20), sm(21), sm(30), sm(32), sm(35), sm(37), sm(50), sm(52), sm(53)]),
    row((7, 5),  (4, 3), 20, 4,  None,     Cxx11, &[352, 31]),
    row((8, 0),  (5, 0), 20, 5,  Some(3),  Cxx11, &[367, 48])
        .adding(&[sm(60), sm(61), sm(62)]),
    row((9, 0),  (6, 0), 30, 6,  Some(3),  Cxx14, &[384, 81])
        .adding(&[sm(70)])
        .dropping(&[20, 21]),
    row((9, 1),  (6, 1), 30, 6,  Some(4),  Cxx14, &[390, 46])
        .adding(&[sm(72)]),
    row((9, 2),  (6, 2), 30, 7,  Some(5),  Cxx14, &[396, 26]),
    row((10, 0), (6, 3), 30, 7,  Some(6),  Cxx14, &[410, 48])
        .adding(&[sm(75)]),
    row((10, 1), (6, 4), 30, 8,  Some(8),  Cxx14, &[418, 39]),
    row((10, 2), (6, 5), 30, 8,  Some(8),  Cxx14, &[440, 33]),
    row((11, 0), (7, 0), 52, 9,  Some(9),  Cxx17, &[450, 51, 5])
        .adding(&[sm(80)])
        .dropping(&[30, 32]),
    row((11, 1), (7, 1), 52, 10, Some(10), Cxx17, &[455, 23])
        .adding(&[sm(86)]),
    row((11, 2), (7, 2), 52, 10, Some(11), Cxx17, &[460, 27, 3]),
    row((11, 3), (7, 3), 52, 10, Some(11), Cxx17, &[465, 19, 1]),
    row((11, 4), (7, 4), 52, 11, Some(12), Cxx17, &[470, 42, 1])
        .adding(&[sm(87)]),
    row((11, 5), (7, 5), 52, 11, Some(12), Cxx17, &[495, 29, 5]),
    row((11, 6), (7, 6), 52, 11, Some(13), Cxx17, &[510, 39, 1]),
    row((11, 7), (7, 7), 52, 11, Some(13), Cxx17, &[515, 43, 4]),
    row((11, 8), (7, 8), 52, 11, Some(14), Cxx17, &[520, 61, 5])
        .adding(&[sm(89), sm(90)]),
    row((12, 0), (8, 0), 52, 12, Some(14), Cxx20, &[525, 60, 13])
        .adding(&[a(90)])
        .dropping(&[35, 37]),
    row((12, 1), (8, 1), 52, 12, Some(15), Cxx20, &[530, 30, 2]),
    row((12, 2), (8, 2), 52, 12, Some(16), Cxx20, &[535, 54, 3]),
    row((12, 3), (8, 3), 52, 12, Some(16), Cxx20, &[545, 23, 6]),
    row((12, 4), (8, 4), 52, 13, Some(17), Cxx20, &[550, 54, 14]),
    row((12, 5), (8, 5), 52, 13, Some(17), Cxx20, &[555, 42, 2]),
    row((12, 6), (8, 5), 52, 13, Some(18), Cxx20, &[560, 28, 3]),
    row((12, 8), (8, 7), 52, 14, Some(19), Cxx20, &[570, 26])
        .adding(&[sm(100), a(100), sm(101), a(101), sm(120), a(120)]),
    row((12, 9), (8, 8), 52, 14, Some(19), Cxx20, &[575, 51, 3])
        .adding(&[f(100), f(101), sm(103), a(103), f(103), f(120), sm(121), a(121), f(121)]),
    row((13, 0), (9, 0), 75, 15, Some(20), Cxx20, &[580, 65, 6])
        .adding(&[sm(88), sm(110), a(110), f(110)])
        .dropping(&[50, 52, 53, 60, 61, 62, 70, 72, 101]),
    row((13, 1), (9, 1), 75, 15, Some(21), Cxx20, &[590, 44, 1]),
    row((13, 2), (9, 2), 75, 15, Some(21), Cxx20, &[595, 45, 4]),
    row((13, 3), (9, 3), 75, 15, Some(21), Cxx23, &[610, 43, 2]),
    row((13, 4), (9, 4), 75, 16, Some(22), Cxx23, &[615])
        .adding(&[sm(107), a(107), f(107)]),
    row((13, 5), (9, 5), 75, 16, Some(22), Cxx23, &[620]),
];

impl ReleaseInfo {
    /// The row of `release`. `None` for a release that is newer than the table, or that never
    /// existed.
    pub fn of(release: Release) -> Option<&'static Self> {
        RELEASES.iter().find(|row| row.release == release)
    }

    pub fn newest() -> &'static Self {
        &RELEASES[RELEASES.len() - 1]
    }

    /// The releases that can build for `target`, oldest first.
    pub fn having(target: Target) -> impl DoubleEndedIterator<Item = &'static Self> + Clone {
        RELEASES.iter().filter(move |row| row.has(target))
    }

    pub fn has(&self, target: Target) -> bool {
        self.history().any(|row| row.added.contains(&target))
            && !self
                .history()
                .any(|row| row.dropped.contains(&target.number))
    }

    /// The targets that the release builds for, in ascending order.
    pub fn targets(&self) -> Vec<Target> {
        known_targets()
            .into_iter()
            .filter(|&target| self.has(target))
            .collect()
    }

    fn history(&self) -> impl Iterator<Item = &'static Self> {
        RELEASES
            .iter()
            .take_while(|row| row.release <= self.release)
    }

    const fn adding(mut self, targets: &'static [Target]) -> Self {
        self.added = targets;
        self
    }

    const fn dropping(mut self, numbers: &'static [u16]) -> Self {
        self.dropped = numbers;
        self
    }
}

/// Every target of any release.
pub fn known_targets() -> BTreeSet<Target> {
    RELEASES.iter().flat_map(|row| row.added).copied().collect()
}

const fn row(
    release: (u32, u32),
    ptx: (u32, u32),
    default_target: u16,
    gcc: u32,
    clang: Option<u32>,
    newest_standard: Standard,
    driver: &[u32],
) -> ReleaseInfo {
    ReleaseInfo {
        release: Release::new(release.0, release.1),
        ptx: PtxVersion::new(ptx.0, ptx.1),
        added: &[],
        dropped: &[],
        default_target: sm(default_target),
        host_limits: HostLimits {
            gcc: Some(gcc),
            clang,
        },
        newest_standard,
        driver: DriverVersion::new(driver),
    }
}

const fn sm(number: u16) -> Target {
    Target::plain(number)
}

const fn a(number: u16) -> Target {
    Target {
        number,
        variant: Variant::Specific,
    }
}

const fn f(number: u16) -> Target {
    Target {
        number,
        variant: Variant::Family,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(target: Target) -> String {
        let mut rows = ReleaseInfo::having(target);
        let first = rows.next().unwrap().release;
        format!("{first} to {}", rows.next_back().unwrap().release)
    }

    #[test]
    fn rows_only_move_forward() {
        for pair in RELEASES.windows(2) {
            let (old, new) = (&pair[0], &pair[1]);
            assert!(old.release < new.release && old.driver < new.driver && old.ptx <= new.ptx);
            assert!(old.newest_standard <= new.newest_standard);
            assert!(old.host_limits.gcc <= new.host_limits.gcc);
            assert!(new.has(new.default_target), "{}", new.release);
        }
    }

    #[test]
    fn a_target_lives_from_its_addition_to_its_removal() {
        assert_eq!(span(sm(20)), "7.0 to 8.0");
        assert_eq!(span(sm(72)), "9.1 to 12.9");
        assert_eq!(span(a(101)), "12.8 to 12.9");
    }
}
