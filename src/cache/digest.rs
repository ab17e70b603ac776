//! Digests of contents, and the labelled fields that keys are made of.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

/// The version of everything stored. Files of another version are never found, and age out.
const FORMAT: &str = "2";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest([u8; blake3::OUT_LEN]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        Ok(blake3::Hasher::new()
            .update_reader(reader)?
            .finalize()
            .into())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex()[..40])
    }
}

/// The fields that a stored thing is filed under. The same value is hashed and shown, so what
/// `--explain` lists is what counts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key(Vec<(&'static str, Vec<u8>)>);

impl Key {
    pub fn new(purpose: &str) -> Self {
        let mut key = Self(Vec::new());
        key.add("format", FORMAT);
        key.add("cudrive", env!("CARGO_PKG_VERSION"));
        key.add("purpose", purpose);
        key
    }

    pub fn add(&mut self, label: &'static str, value: impl AsRef<[u8]>) {
        self.0.push((label, value.as_ref().to_vec()));
    }

    pub fn digest(&self) -> Digest {
        let mut hasher = blake3::Hasher::new();
        for (label, value) in &self.0 {
            for part in [label.as_bytes(), value] {
                hasher.update(&(part.len() as u64).to_le_bytes());
                hasher.update(part);
            }
        }
        hasher.finalize().into()
    }
}

/// One line per run of fields with the same label.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.0.chunk_by(|a, b| a.0 == b.0) {
            write!(f, "{}:", run[0].0)?;
            for (_, value) in run {
                write!(f, " {}", value.escape_ascii())?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(fields: &[(&'static str, &str)]) -> Key {
        let mut key = Key::new("test");
        for (label, value) in fields {
            key.add(label, value);
        }
        key
    }

    #[test]
    fn fields_cannot_run_into_each_other() {
        let keys = [
            key(&[("arg", "ab")]),
            key(&[("arg", "a"), ("arg", "b")]),
            key(&[("arg", "b"), ("arg", "a")]),
            key(&[("arga", "b")]),
        ];
        let digests: std::collections::HashSet<_> = keys.iter().map(Key::digest).collect();
        assert_eq!(digests.len(), keys.len());
    }

    #[test]
    fn every_key_holds_the_format_and_the_version() {
        let version = env!("CARGO_PKG_VERSION");
        assert_eq!(
            key(&[("arg", "-c"), ("arg", "a\n")]).to_string(),
            format!("format: 2\ncudrive: {version}\npurpose: test\narg: -c a\\n\n")
        );
    }
}
