//! Versions of NVIDIA's Linux driver.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::{RELEASES, Release, ReleaseInfo};
use crate::error::Error;
use crate::text::{nearest, serde_as_text};

/// Drivers are numbered in hundreds, which tells them from CUDA releases and from slips.
const BRANCHES: Range<u32> = 100..2000;

/// `580.65.06`, `570.26`, or a whole branch: `580`.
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

impl FromStr for DriverVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text.trim().trim_start_matches(['r', 'R']);
        let parts: Result<Vec<u32>, _> = number.split('.').map(str::parse).collect();
        match parts {
            Ok(parts) if parts.len() <= 3 && BRANCHES.contains(&parts[0]) => Ok(Self::new(&parts)),
            _ => Err(Error::new(format!("`{text}` is not a driver version")).fix(suggestion(text))),
        }
    }
}

fn suggestion(text: &str) -> String {
    // nvidia-smi shows a "CUDA Version" beside the driver's, and the two get confused.
    let as_release = text.parse::<Release>().ok().and_then(ReleaseInfo::of);
    if let Some(row) = as_release {
        return format!(
            "CUDA {} comes with driver {}; did you mean that?",
            row.release, row.driver
        );
    }
    let spellings = RELEASES
        .iter()
        .flat_map(|row| [row.driver.to_string(), row.driver.branch.to_string()]);
    let guess = nearest(text, spellings.rev()).unwrap_or_default();
    format!("did you mean {guess}? A driver version looks like 580.65.06 or 580")
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().map(|part| format!("{part:02}")).collect();
        f.pad(&parts.join("."))
    }
}

serde_as_text!(DriverVersion);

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
