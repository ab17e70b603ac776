//! What loads where: device code on a GPU, and the drivers that it needs.

use super::{DriverVersion, PtxVersion, RELEASES, Release, ReleaseInfo, Target, Variant};

/// The oldest driver of each major release. From CUDA 11 on, a program runs on every driver of its
/// major release.
const MINIMUM_DRIVERS: [(u32, DriverVersion); 3] = [
    (11, DriverVersion::new(&[450, 80, 2])),
    (12, DriverVersion::new(&[525, 60, 13])),
    (13, DriverVersion::new(&[580])),
];

/// The capabilities of the Tegra chips, as in Jetson boards. NVIDIA promises binary compatibility
/// neither among these nor between them and desktop parts.
const TEGRA: [u16; 6] = [32, 53, 62, 72, 87, 88];

/// The release from which Jetson Orin takes the cubins of its major capability, as a desktop GPU
/// does. Reports disagree about earlier ones, and NVIDIA promises nothing for them.
pub const ORIN_JOINS_ITS_FAMILY: Release = Release::new(13, 2);
const ORIN: u16 = 87;

impl Target {
    /// Whether a cubin for this target runs on `gpu` under every release. The GPU's variant does
    /// not matter.
    pub fn cubin_loads_on(self, gpu: Self) -> bool {
        let (code, gpu) = (self.capability(), gpu.capability());
        match self.variant {
            Variant::Specific => code == gpu,
            _ if TEGRA.contains(&code) || TEGRA.contains(&gpu) => code == gpu,
            Variant::Plain | Variant::Family => code / 10 == gpu / 10 && code <= gpu,
        }
    }

    /// Whether a cubin for this target runs on `gpu` only from [`ORIN_JOINS_ITS_FAMILY`] on.
    pub fn cubin_loads_on_recent_orin(self, gpu: Self) -> bool {
        gpu.number == ORIN && (80..ORIN).contains(&self.number)
    }

    /// Whether a driver can compile PTX for this target for `gpu`.
    pub fn ptx_loads_on(self, gpu: Self) -> bool {
        match self.variant {
            // PTX for sm_101 keeps its place in the order, though its GPU was renumbered.
            Variant::Plain => self.number <= gpu.capability(),
            Variant::Specific | Variant::Family => self.cubin_loads_on(gpu),
        }
    }

    /// The number of the GPU that the target is for. Jetson Thor is sm_101 up to CUDA 12.9 and
    /// sm_110 afterwards.
    fn capability(self) -> u16 {
        if self.number == 101 { 110 } else { self.number }
    }
}

impl DriverVersion {
    /// Whether it is newer than the last branch that supports `gpu`. Under WSL the number is that of
    /// Windows, where a branch runs on through the next few: 581.57 is of 580, and 475.14 of 470.
    pub fn has_dropped(self, gpu: Target) -> bool {
        const RUNS_ON_FOR: u32 = 5;
        last_driver_for_gpu(gpu).is_some_and(|last| self.branch > last.branch + RUNS_ON_FOR)
    }
}

/// The oldest driver that runs the cubins and the runtime of `release`.
/// One newer than the table needs at least what the table's newest does.
pub fn driver_for_cubins(release: Release) -> Option<DriverVersion> {
    let release = release.min(ReleaseInfo::newest().release);
    let floor = MINIMUM_DRIVERS
        .iter()
        .find(|(major, _)| *major == release.major)
        .map(|&(_, floor)| floor);
    let own = ReleaseInfo::of(release).map(|row| row.driver);
    floor.into_iter().chain(own).min()
}

/// The first release that writes PTX of this version or, where the table has none, the one before it.
pub fn release_of_ptx(ptx: PtxVersion) -> Option<&'static ReleaseInfo> {
    let known = RELEASES.iter().rfind(|row| row.ptx <= ptx)?.ptx;
    RELEASES.iter().find(|row| row.ptx == known)
}

/// The oldest driver that compiles PTX of this version. The floor for cubins is not enough.
pub fn driver_for_ptx(ptx: PtxVersion) -> Option<DriverVersion> {
    release_of_ptx(ptx).map(|row| row.driver)
}

/// The oldest driver that unpacks zstd images, as nvcc's manual says of `--compress-mode`.
pub fn driver_for_zstd() -> Option<DriverVersion> {
    ReleaseInfo::of(Release::new(12, 4)).map(|row| row.driver)
}

/// A lower bound on the drivers that know `gpu`. A GPU can ship before the first release with its
/// target does, so this is the branch of the release before that one.
pub fn driver_for_gpu(gpu: Target) -> Option<DriverVersion> {
    let capability = Target::plain(gpu.number);
    let before = RELEASES
        .windows(2)
        .find(|pair| pair[1].added.contains(&capability))?;
    Some(DriverVersion::new(&[before[0].driver.branch]))
}

/// The last branch of the driver that serves `gpu`, where NVIDIA has ended its support. The driver
/// of a Tegra chip comes with its board, and has other numbers.
pub fn last_driver_for_gpu(gpu: Target) -> Option<DriverVersion> {
    let branch = match gpu.number {
        number if TEGRA.contains(&number) => return None,
        ..30 => 390,   // Fermi
        30..50 => 470, // Kepler
        50..75 => 580, // Maxwell, Pascal and Volta
        _ => return None,
    };
    Some(DriverVersion::new(&[branch]))
}

/// The newest release whose PTX `driver` compiles: the "CUDA Version" of `nvidia-smi`.
pub fn newest_release_for(driver: DriverVersion) -> Option<&'static ReleaseInfo> {
    RELEASES.iter().rfind(|row| driver.satisfies(row.driver))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_loads_by_its_variant() {
        for (code, gpu, cubin, ptx) in [
            ("80", "86", true, true),
            ("86", "80", false, false),
            ("80", "90", false, true),
            ("80", "87", false, true),
            ("90a", "90", true, true),
            ("100a", "103", false, false),
            ("100f", "103", true, true),
            ("100f", "110", false, false),
            ("100f", "101", false, false),
            ("101", "110", true, true),
            ("101", "103", false, true),
            ("101f", "103", false, false),
        ] {
            let [code, gpu] = [code, gpu].map(|bare| Target::from_bare(bare).unwrap());
            assert_eq!(
                (code.cubin_loads_on(gpu), code.ptx_loads_on(gpu)),
                (cubin, ptx),
                "{code} on {gpu}"
            );
        }
    }

    #[test]
    fn ptx_needs_a_newer_driver_than_cubins() {
        let cubins =
            |release: &str| driver_for_cubins(release.parse().unwrap()).map(|d| d.to_string());
        assert_eq!(cubins("12.9").unwrap(), "525.60.13");
        assert_eq!(cubins("10.2").unwrap(), "440.33");
        assert_eq!(cubins("13.9").unwrap(), "580");
        assert_eq!(cubins("14.0").unwrap(), "580");
        assert_eq!(
            driver_for_ptx(PtxVersion::new(8, 8)).unwrap().to_string(),
            "575.51.03"
        );
    }
}
