//! Variables, written so that a shell or a CI runner reads every byte of a value as text.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::Variables;
use crate::text::shell::single_quoted;

/// What `cudrive env` can write variables for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    /// Also for any POSIX sh
    #[default]
    #[value(alias = "sh")]
    Bash,
    Zsh,
    Fish,
    /// For the later steps of a GitHub Actions job
    Github,
}

impl Shell {
    pub fn script(self, variables: &Variables) -> Vec<u8> {
        let line = |(name, value): &(&str, Option<OsString>)| match value {
            Some(value) => self.assignment(name, value),
            None => self.removal(name).into(),
        };
        variables.iter().flat_map(line).collect()
    }

    fn removal(self, name: &str) -> String {
        match self {
            Self::Bash | Self::Zsh => format!("unset {name}\n"),
            Self::Fish => format!("set -e {name};\n"),
            // A job's variable can only be emptied.
            Self::Github => format!("{name}=\n"),
        }
    }

    fn assignment(self, name: &str, value: &OsStr) -> Vec<u8> {
        let value = value.as_bytes();
        let (before, value, after) = match self {
            Self::Bash | Self::Zsh => (
                format!("export {name}="),
                single_quoted(value),
                "\n".to_owned(),
            ),
            Self::Fish => (
                format!("set -gx {name} '"),
                value.replace(r"\", r"\\").replace("'", r"\'"),
                "';\n".to_owned(),
            ),
            Self::Github if value.find_byteset(b"\r\n").is_some() => {
                // No value can hold its own hash.
                let end = blake3::hash(value);
                (
                    format!("{name}<<{end}\n"),
                    value.to_vec(),
                    format!("\n{end}\n"),
                )
            }
            Self::Github => (format!("{name}="), value.to_vec(), "\n".to_owned()),
        };
        [before.as_bytes(), &value, after.as_bytes()].concat()
    }
}
