//! What the clang front end needs in order to compile against each toolkit.

use super::{Effect, Header, Quirk, When};

pub(super) static QUIRKS: &[Quirk] = &[Quirk {
    id: "clang-curand-header",
    when: When::CLANG,
    effects: &[Effect::HeaderLast(Header {
        name: "curand_mtgp32_kernel.h",
        text: "",
    })],
    summary: "clang's prelude includes a cuRAND header, so an empty one stands in where cuRAND is not installed.",
}];
