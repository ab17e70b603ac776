//! Versions of NVIDIA's Linux driver.

use std::fmt;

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
        self.parts()
            .zip(needed.parts())
            .find(|(have, need)| have != need)
            .is_none_or(|(have, need)| have > need)
    }

    fn parts(self) -> impl Iterator<Item = u32> {
        [Some(self.branch), self.minor, self.patch]
            .into_iter()
            .flatten()
    }
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().map(|part| format!("{part:02}")).collect();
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
    fn a_slip_gets_a_suggestion() {
        let fix = |text: &str| text.parse::<DriverVersion>().unwrap_err().fix.unwrap();
        assert!(fix("58O.65.06").contains("mean 580.65.06?"));
        assert!(fix("12.4").contains("550.54.14"));
        assert!(fix("").contains("did you mean"));
    }
}
