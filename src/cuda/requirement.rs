//! A requirement on the toolkit's version: `12.4`, `>=12.4,<13`.

use std::ffi::OsStr;
use std::fmt;
use std::str::FromStr;

use semver::{Comparator, VersionReq};

use super::{RELEASES, Release, Version};
use crate::error::Error;
use crate::text::shell::pasteable;
use crate::text::{joined, nearest, serde_as_text};

const OPERATOR_CHARS: [char; 6] = ['<', '>', '=', '~', '^', '!'];
const OPERATORS: [&str; 5] = [">=", "<=", ">", "<", "="];

/// The CUDA versions that will do, such as `12.4` or `>=12.4,<13`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    text: String,
    range: VersionReq,
}

impl Requirement {
    /// Reads a value of `--toolkit` as a requirement. `None` if `word` is meant as a path: `./12`
    /// is, and so is `12-custom` where that `exists`.
    pub fn meant_by(word: &OsStr, exists: impl FnOnce() -> bool) -> Option<Result<Self, Error>> {
        let text = word.to_str().filter(|text| {
            !text.contains('/')
                && text.starts_with(|c: char| c.is_ascii_digit() || OPERATOR_CHARS.contains(&c))
        })?;
        Some(text.parse()).filter(|parsed| parsed.is_ok() || !exists())
    }

    pub fn matches(&self, version: Version) -> bool {
        self.matches_toolkit(version, || None)
    }

    /// Whether a toolkit with this compiler and this update meets it. NVIDIA names its downloads
    /// and images by update, so `12.4.1` is the toolkit whose compiler is 12.4.131. Each clause is
    /// held against the kind of number that it gives.
    pub fn matches_toolkit(&self, compiler: Version, update: impl Fn() -> Option<Version>) -> bool {
        self.range.comparators.iter().all(|clause| {
            let Version { release, patch } = names_update(clause)
                .then(&update)
                .flatten()
                .unwrap_or(compiler);
            clause.matches(&semver::Version::new(
                release.major.into(),
                release.minor.into(),
                patch.unwrap_or(0).into(),
            ))
        })
    }

    /// The one version that this names, if it is as exact as `12.4.1`.
    pub fn exact(&self) -> Option<Version> {
        let version: Version = self.text.trim_start_matches('=').parse().ok()?;
        version.patch.map(|_| version)
    }

    /// The updates of `release` that clauses such as `>=12.4.1` allow, in order.
    pub fn updates_of(&self, release: Release) -> Vec<u32> {
        let is_allowed = |&update: &u32| {
            let version =
                semver::Version::new(release.major.into(), release.minor.into(), update.into());
            (self.range.comparators.iter())
                .all(|clause| !names_update(clause) || clause.matches(&version))
        };
        (0..Version::UPDATES).filter(is_allowed).collect()
    }

    /// The shell word that asks for a toolkit of `release` that meets this.
    pub fn spelling_for(&self, release: Release) -> String {
        let is_finer = |clause: &Comparator| {
            clause.patch.is_some()
                && (clause.major, clause.minor)
                    == (release.major.into(), Some(release.minor.into()))
        };
        match self.exact() {
            Some(version) => version.to_string(),
            None if self.range.comparators.iter().any(is_finer) => {
                pasteable(format!("{release},{self}"))
            }
            None => release.to_string(),
        }
    }

    /// Whether some build of `release` could match.
    pub fn admits(&self, release: Release) -> bool {
        let named = self.range.comparators.iter().filter_map(|part| part.patch);
        named
            .filter_map(|patch| u32::try_from(patch).ok())
            .chain(0..Version::UPDATES)
            .chain([u32::MAX])
            .any(|patch| {
                self.matches(Version {
                    release,
                    patch: Some(patch),
                })
            })
    }
}

/// The requirement that is met by `version` alone, or by any build of it if it has two numbers.
impl From<Version> for Requirement {
    fn from(version: Version) -> Self {
        let exactly = Comparator {
            op: semver::Op::Exact,
            major: version.release.major.into(),
            minor: Some(version.release.minor.into()),
            patch: version.patch.map(Into::into),
            pre: semver::Prerelease::EMPTY,
        };
        Self {
            text: version.to_string(),
            range: VersionReq {
                comparators: vec![exactly],
            },
        }
    }
}

fn names_update(clause: &Comparator) -> bool {
    (clause.patch).is_some_and(|patch| patch < Version::UPDATES.into())
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let clauses = clauses(text);
        let comparators: Option<Vec<_>> = clauses.iter().map(|text| comparator(text)).collect();
        match comparators {
            Some(comparators) if !comparators.is_empty() => Ok(Self {
                text: text.trim().to_owned(),
                range: VersionReq { comparators },
            }),
            _ => Err(
                Error::new(format!("`{text}` is not a CUDA version or range")).fix(format!(
                    "did you mean {}? 12.4 means 12.4.x, and a range looks like '>=12.4,<13'",
                    suggestion(&clauses)
                )),
            ),
        }
    }
}

/// Splits at commas and blanks, but keeps an operator with the version after it.
fn clauses(text: &str) -> Vec<String> {
    let mut clauses: Vec<String> = Vec::new();
    for word in text.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
        match clauses.last_mut() {
            Some(last) if last.ends_with(OPERATOR_CHARS) => last.push_str(word),
            _ => clauses.push(word.to_owned()),
        }
    }
    clauses
}

fn split_operator(clause: &str) -> (&str, &str) {
    clause.split_at(clause.len() - clause.trim_start_matches(OPERATOR_CHARS).len())
}

fn comparator(clause: &str) -> Option<Comparator> {
    let (operator, version) = split_operator(clause);
    // To semver a bare `12.4` also admits 12.9.
    let operator = if matches!(operator, "" | "==") {
        "="
    } else {
        operator
    };
    let comparator: Comparator = format!("{operator}{version}").parse().ok()?;
    let plausible = u64::from(RELEASES[0].release.major)..100;
    (comparator.pre.is_empty() && plausible.contains(&comparator.major)).then_some(comparator)
}

fn suggestion(clauses: &[String]) -> String {
    let releases = || RELEASES.iter().rev().map(|row| row.release.to_string());
    let mend = |clause: &String| {
        let (operator, version) = split_operator(clause);
        let operator = match operator {
            "" => "",
            "=>" => ">=",
            "=<" => "<=",
            other => nearest(other, OPERATORS).unwrap_or_default(),
        };
        match comparator(version) {
            Some(_) => format!("{operator}{version}"),
            None => format!(
                "{operator}{}",
                nearest(version, releases()).unwrap_or_default()
            ),
        }
    };
    if clauses
        .iter()
        .any(|clause| clause.starts_with(OPERATOR_CHARS))
    {
        format!("'{}'", joined(clauses.iter().map(mend), ","))
    } else {
        nearest(&clauses.join(","), releases()).unwrap_or_default()
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

serde_as_text!(Requirement);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_version_names_only_what_it_spells() {
        for (requirement, version, holds) in [
            ("12.4", "12.4.131", true),
            ("12.4", "12.9.86", false),
            ("12.4.x", "12.4.99", true),
            ("12", "12.9.86", true),
            ("==12.4", "12.4", true),
            (">=12.4,<13", "12.9.86", true),
            (">= 12.4 < 13", "13.0.88", false),
            ("<=12.4", "12.4.131", true),
            (">12.4", "12.4.131", false),
        ] {
            let parsed: Requirement = requirement.parse().unwrap();
            assert_eq!(
                parsed.matches(version.parse().unwrap()),
                holds,
                "{requirement} {version}"
            );
        }
    }

    #[test]
    fn a_small_third_number_counts_updates() {
        for (requirement, holds) in [
            ("13.0.3", true),
            ("13.0.88", true),
            ("<=13.0.3", true),
            (">=13.0.9", false),
            (">=13.0.1,<13.0.50", false),
        ] {
            let parsed: Requirement = requirement.parse().unwrap();
            assert_eq!(
                parsed.matches_toolkit("13.0.88".parse().unwrap(), || "13.0.3".parse().ok()),
                holds,
                "{requirement}"
            );
        }
    }

    #[test]
    fn a_slip_gets_the_nearest_requirement() {
        for (slip, guess) in [
            ("12,4", "12.4"),
            ("=>12.4,<13", "'>=12.4,<13'"),
            ("124", "12.4"),
            ("l2.8", "12.8"),
        ] {
            let fix = slip.parse::<Requirement>().unwrap_err().fix.unwrap();
            assert!(
                fix.starts_with(&format!("did you mean {guess}?")),
                "{slip}: {fix}"
            );
        }
    }
}
