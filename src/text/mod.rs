//! Values as text: in a message, in a report, or as a word for a shell.

mod figures;
mod lists;
mod nearest;
pub mod shell;

pub use figures::{duration, percent, share};
pub use lists::{counted, either, joined, shortened, some_of};
pub use nearest::nearest;

/// Whether a word of a command line has one of these beginnings.
pub fn starts_with_any(word: &std::ffi::OsStr, beginnings: &[&str]) -> bool {
    (beginnings.iter()).any(|start| word.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Serialises a path for a report, where one that is not UTF-8 must not fail the whole.
pub fn lossy_path<S: serde::Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Serialises a type as its `Display` text, and reads it back through `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// A path or a word that serialises as text for people, and as its exact bytes for a binary format.
pub struct OsText<T>(pub T);

impl<T: AsRef<std::ffi::OsStr>> serde::Serialize for OsText<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.collect_str(&self.0.as_ref().display()),
            false => serializer.serialize_bytes(self.0.as_ref().as_encoded_bytes()),
        }
    }
}

/// [`OsText`] for `serialize_with`.
pub fn os_text<S: serde::Serializer>(
    text: &impl AsRef<std::ffi::OsStr>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&OsText(text), serializer)
}
