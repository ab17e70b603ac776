//! The form of a row in the tables of quirks.

use super::when::When;

/// A known peculiarity of some toolchains: when it applies, and what cudrive does about it.
#[derive(Debug, PartialEq, Eq)]
pub struct Quirk {
    /// Its name, which is stable, and which `list` shows.
    pub id: &'static str,
    pub when: When,
    /// What is done about it. Empty where the row records a fact that the release table or
    /// discovery acts on.
    pub effects: &'static [QuirkEffect],
    /// One sentence for `doctor`.
    pub summary: &'static str,
}

/// One thing that cudrive does for a quirk.
#[derive(Debug, PartialEq, Eq)]
pub enum QuirkEffect {
    /// Flags for the front end, on both sides.
    Flags(&'static [&'static str]),
    /// Flags for the front end's device passes only.
    DeviceFlags(&'static [&'static str]),
    /// A header of ours, searched before the toolkit's and the compiler's own.
    HeaderFirst(QuirkHeader),
    /// A header of ours, searched after all others.
    HeaderLast(QuirkHeader),
    /// An amended private copy of a toolkit header, which the view has in place of the original.
    Patch(Patch),
    /// The combination cannot work. The summary is the cause.
    Refuse { fix: &'static str },
}

/// A header that cudrive supplies for a quirk.
#[derive(Debug, PartialEq, Eq)]
pub struct QuirkHeader {
    /// The name by which it is included: `bits/c++config.h`.
    pub name: &'static str,
    pub text: &'static str,
}

/// A change to a private copy of one of the toolkit's headers.
#[derive(Debug, PartialEq, Eq)]
pub struct Patch {
    /// The name by which the header is included: `crt/math_functions.h`.
    pub header: &'static str,
    /// Functions whose declarations gain `noexcept`, to agree with the C library's.
    pub noexcept: &'static [&'static str],
}

impl Quirk {
    /// The cure, if this row refuses.
    pub fn refusal(&self) -> Option<&'static str> {
        self.effects.iter().find_map(|effect| match effect {
            QuirkEffect::Refuse { fix } => Some(*fix),
            _ => None,
        })
    }
}
