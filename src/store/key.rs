//! Keys: the labelled fields under which something is stored.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::digest::Digest;

/// The version of everything stored. Files of another version are never found, and age out.
const FORMAT: &str = "5";

/// One fact that a stored thing depends on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub label: Cow<'static, str>,
    /// Which one of its label it is, such as a variable's name. Empty where only the order tells.
    pub name: Vec<u8>,
    pub value: Vec<u8>,
}

/// A list of fields. The same value is hashed and logged, so what the log lists is what counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(Vec<Field>);

impl Key {
    pub fn new(purpose: &str) -> Self {
        let mut key = Self(Vec::new());
        key.add("format", FORMAT);
        key.add("cudrive", env!("CARGO_PKG_VERSION"));
        key.add("purpose", purpose);
        key
    }

    pub fn add(&mut self, label: &'static str, value: impl AsRef<[u8]>) {
        self.add_named(label, [], value);
    }

    pub fn add_named(
        &mut self,
        label: &'static str,
        name: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) {
        self.0.push(Field {
            label: label.into(),
            name: name.as_ref().to_vec(),
            value: value.as_ref().to_vec(),
        });
    }

    pub fn fields(&self) -> &[Field] {
        &self.0
    }

    pub fn digest(&self) -> Digest {
        let mut bytes = Vec::with_capacity(4096);
        for Field { label, name, value } in &self.0 {
            for part in [label.as_bytes(), name, value] {
                bytes.extend((part.len() as u64).to_le_bytes());
                bytes.extend(part);
            }
        }
        Digest::of(&bytes)
    }
}

/// One line per run of fields with the same label.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.0.chunk_by(|a, b| a.label == b.label) {
            write!(f, "{}:", run[0].label)?;
            for Field { name, value, .. } in run {
                let equals = if name.is_empty() { "" } else { "=" };
                write!(
                    f,
                    " {}{equals}{}",
                    name.escape_ascii(),
                    value.escape_ascii()
                )?;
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
            format!("format: 5\ncudrive: {version}\npurpose: test\narg: -c a\\n\n")
        );
    }
}
