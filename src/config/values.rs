//! The values of settings, read alike from options, variables and `cudrive.toml`.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use clap::ValueEnum;

use crate::cuda::FrontEndKind;
use crate::error::{Error, Result};

/// A value of `--frontend`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FrontEndChoice {
    Auto,
    Nvidia,
    Clang,
}

impl FrontEndChoice {
    pub fn named(self) -> Option<FrontEndKind> {
        match self {
            Self::Auto => None,
            Self::Nvidia => Some(FrontEndKind::Nvidia),
            Self::Clang => Some(FrontEndKind::Clang),
        }
    }
}

/// When the whole command goes to nvcc.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, ValueEnum)]
pub enum Handoff {
    #[default]
    Auto,
    Never,
    Always,
}

/// Reads one of `T`'s names, in any letter case.
pub fn choice<T: ValueEnum>(text: &str) -> Result<T> {
    T::from_str(text.trim(), true).map_err(|_| {
        let names: Vec<_> = T::value_variants()
            .iter()
            .filter_map(T::to_possible_value)
            .map(|value| value.get_name().to_owned())
            .collect();
        Error::new(format!("`{text}` is not a valid value"))
            .fix(format!("use one of {}", names.join(", ")))
    })
}

pub fn switch(text: &str) -> Result<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err(Error::new(format!("`{text}` is neither on nor off")).fix("use on, off, 1 or 0")),
    }
}

pub fn count(text: &str) -> Result<NonZeroUsize> {
    text.trim().parse().map_err(|_| {
        Error::new(format!("`{text}` is not a count")).fix("give a whole number from 1 up")
    })
}

/// A number of bytes. Units are powers of 1024 however they are spelt: `12G`, `12GB`, `12 GiB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size(pub u64);

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let upper = text.trim().to_ascii_uppercase();
        let number = upper.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = &upper[number.len()..];
        let unit = unit
            .strip_suffix("IB")
            .or(unit.strip_suffix('B'))
            .unwrap_or(unit);
        match (
            number.trim().parse::<f64>(),
            UNITS.iter().position(|name| *name == unit),
        ) {
            (Ok(number), Some(power)) if number >= 0.0 => {
                Ok(Self((number * (1u64 << (10 * power)) as f64) as u64))
            }
            _ => {
                Err(Error::new(format!("`{text}` is not a size")).fix("write it like 512M or 12G"))
            }
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            &match (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
                0 => format!("{} B", self.0),
                power => format!(
                    "{:.1} {}iB",
                    self.0 as f64 / (1u64 << (10 * power)) as f64,
                    UNITS[power]
                ),
            },
        )
    }
}

/// The items of a list: its lines if it has several, and otherwise what lies between its commas.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let separator = if text.contains('\n') { '\n' } else { ',' };
    (text.split(separator).map(str::trim)).filter(|item| !item.is_empty())
}

/// The names in lists such as `cublas,cuDNN`, in lower case.
pub fn library_names(lists: &[String]) -> BTreeSet<String> {
    let names = lists.iter().flat_map(|list| list.split([',', ' ']));
    (names.filter(|name| !name.is_empty()).map(str::to_lowercase)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_people_write_them() {
        for text in ["12G", "12g", "12 GiB", "12GB", " 12288M "] {
            assert_eq!(text.parse(), Ok(Size(12 << 30)), "{text}");
        }
        assert_eq!("1.5K".parse(), Ok(Size(1536)));
        for text in ["", "G", "-1G", "12X", "1,5G", "inf"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
        assert_eq!(Size(1536).to_string(), "1.5 KiB");
    }
}
