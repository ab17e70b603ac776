//! Reads a driver version from text, and suggests one from the release table after a mistake.

use std::ops::Range;
use std::str::FromStr;

use super::{DriverVersion, RELEASES, Release, ReleaseInfo};
use crate::error::Error;
use crate::text::{nearest, serde_as_text};

/// The numbers that a driver's branch can have. They are hundreds, which tells a driver from a CUDA
/// release or a typing error.
const BRANCHES: Range<u32> = 100..2000;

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

serde_as_text!(DriverVersion);
