//! A list of files' names that is cheap to store and to compare.

use bstr::ByteSlice;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Names in one piece of memory, each with a NUL after it. A unit has thousands, and a hit in the
/// same place only compares them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Names(Vec<u8>);

impl Names {
    pub fn push(&mut self, name: &[u8]) {
        self.0.extend(name);
        self.0.push(0);
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let ended = self.0.strip_suffix(b"\0");
        ended.into_iter().flat_map(|names| names.split_str("\0"))
    }

    /// Whether all are printable ASCII that needs no escape between quotes.
    pub fn are_plain(&self) -> bool {
        let is_plain = |byte: &u8| matches!(byte, 0 | b' '..=b'~') && !b"\\\"".contains(byte);
        self.0.iter().all(is_plain)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Names {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|name| all.push(name.as_ref()));
        all
    }
}

impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.to_vec()))
    }
}
