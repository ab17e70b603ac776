//! Versions of NVIDIA's Linux driver.

use std::fmt;

/// The branch of JetPack 6, the software of Jetson Orin. No desktop driver has this number.
const JETPACK_6: u32 = 540;

/// A version of NVIDIA's driver: `580.65.06`, `570.26`, or a whole branch, `580`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DriverVersion {
    pub branch: u32,
    pub minor: Option<u32>,
    pub patch: Option<u32>,
}

impl DriverVersion {
    pub const fn new(parts: &[u32]) -> Self {
        const fn part(parts: &[u32], index: usize) -> Option<u32> {
            if index < parts.len() {
                Some(parts[index])
            } else {
                None
            }
        }
        Self {
            branch: parts[0],
            minor: part(parts, 1),
            patch: part(parts, 2),
        }
    }

    /// Whether this driver is `needed` or newer. A part that either side leaves out counts in
    /// favour: branch `580` satisfies `580.65.06`.
    pub fn satisfies(self, needed: Self) -> bool {
        (self.on_desktop_scale().parts())
            .zip(needed.parts())
            .find(|(have, need)| have != need)
            .is_none_or(|(have, need)| have > need)
    }

    /// Whether the number is one that only Jetson boards have. Their driver comes with JetPack.
    pub fn is_jetsons(self) -> bool {
        self.branch == JETPACK_6 || self.minor == Some(0)
    }

    /// The desktop branch that has the same CUDA. Jetson's numbers do not follow CUDA's releases:
    /// 540.3.0 has CUDA 12.2, 540.4.0 has 12.6, and Thor's 580.00 has all of 13.0.
    fn on_desktop_scale(self) -> Self {
        match (self.branch, self.minor) {
            (JETPACK_6, Some(..4)) => Self::new(&[535]),
            (JETPACK_6, _) => Self::new(&[560]),
            (branch, Some(0)) => Self::new(&[branch]),
            _ => self,
        }
    }

    fn parts(self) -> impl Iterator<Item = u32> {
        [Some(self.branch), self.minor, self.patch]
            .into_iter()
            .flatten()
    }
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = if self.branch == JETPACK_6 { 1 } else { 2 };
        let parts: Vec<_> = self.parts().map(|part| format!("{part:0width$}")).collect();
        f.pad(&parts.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn driver(text: &str) -> DriverVersion {
        text.parse().unwrap()
    }

    #[test]
    fn compares_as_integers_over_the_parts_given() {
        assert!(driver("550.127.05").satisfies(driver("550.54.14")));
        assert!(driver("580").satisfies(driver("580.65.06")));
        assert!(driver("580.65.06").satisfies(driver("580")));
        assert!(!driver("580.65.05").satisfies(driver("580.65.06")));
        assert!(!driver("575").satisfies(driver("580.65.06")));
        assert_eq!(driver("580.65.06").to_string(), "580.65.06");
    }

    #[test]
    fn jetsons_drivers_count_as_the_cuda_that_they_have() {
        for (text, release) in [
            ("540.3.0", "12.2"),
            ("540.4.0", "12.6"),
            ("540.5.0", "12.6"),
            ("580.00", "13.0"),
            ("595.78", "13.2"),
        ] {
            let row = crate::cuda::newest_release_for(driver(text)).unwrap();
            assert_eq!(row.release.to_string(), release, "{text}");
            assert_eq!(driver(text).to_string(), text);
        }
    }

    #[test]
    fn a_slip_gets_a_suggestion() {
        let fix = |text: &str| text.parse::<DriverVersion>().unwrap_err().fix.unwrap();
        assert!(fix("58O.65.06").contains("mean 580.65.06?"));
        assert!(fix("12.4").contains("550.54.14"));
        assert!(fix("").contains("did you mean"));
    }
}
