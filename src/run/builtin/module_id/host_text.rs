//! Replaces cudafe++'s own module id in the host code that it wrote.

use bstr::ByteSlice;

use super::{ModuleId, stamp};
use crate::run::builtin::lines::line_marker;

/// Ways for code to read the name of a type or a function.
const NAME_READERS: [&str; 6] = [
    "__PRETTY_FUNCTION__",
    "__builtin_FUNCTION",
    "__builtin_FUNCSIG",
    "__builtin_source_location",
    ".name(",
    "->name(",
];

/// The text for the host compiler, and the id in it. With `may_defer` that is the placeholder,
/// unless the compiler could compute with the name, which no later stamp would correct.
pub fn host_text(
    text: &[u8],
    generated: &str,
    id: ModuleId,
    may_defer: bool,
) -> (Vec<u8>, ModuleId) {
    // The last line names the anonymous namespace for the stub, whether or not there is one.
    let has_anonymous_namespace = text.find_iter(&format!("_GLOBAL__N_{generated}")).count() > 1;
    let id = match may_defer && !(has_anonymous_namespace && reads_names(text)) {
        true => ModuleId::placeholder(&id.stem),
        false => id,
    };
    (stamp(text, generated, &id.to_string()), id)
}

/// Whether the code may read the name of a type or a function. Uses in `assert` and in the standard
/// library do not count, since those only hand the name on.
fn reads_names(text: &[u8]) -> bool {
    let mut in_standard_library = false;
    text.lines().any(|line| {
        if let Some(file) = line_marker(line) {
            in_standard_library =
                file.contains_str("/c++/") && !file.contains_str("source_location");
        }
        let readers = NAME_READERS
            .iter()
            .map(|reader| line.find_iter(reader).count());
        !in_standard_library && readers.sum::<usize>() > line.find_iter("__assert_fail").count()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const GENERATED: &str = "_4e1536d8_4_k_cu__Z1fPi";

    fn defers(code: &str) -> bool {
        let text =
            format!("{code}\n#define _NV_ANON_NAMESPACE _GLOBAL__N_@\n").replace('@', GENERATED);
        let id = ModuleId::new("k_cu", blake3::hash(b""));
        host_text(text.as_bytes(), GENERATED, id.clone(), true).1 != id
    }

    #[test]
    fn the_real_id_is_used_where_the_host_compiler_could_compute_with_it() {
        assert!(defers("const char *f() { return __PRETTY_FUNCTION__; }"));
        assert!(defers(
            "namespace _GLOBAL__N_@ { __assert_fail(\"x\", __PRETTY_FUNCTION__); }"
        ));
        assert!(!defers(
            "namespace _GLOBAL__N_@ { constexpr int h = hash(__PRETTY_FUNCTION__); }"
        ));
        assert!(!defers(
            "namespace _GLOBAL__N_@ { char c = typeid(T).name()[20]; }"
        ));
    }
}
