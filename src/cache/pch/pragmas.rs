//! Whether headers leave state behind that a precompiled header would lose.
//!
//! clang does not save the stacks of `#pragma push_macro`, `diagnostic push` and `visibility push`.
//! `clang -E` prints each pragma that took effect, except `push_macro`, so that one is tried out.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::cache::scan::{without_comments, words};

/// Beginnings of pragmas that clang saves, ignores, or applies to the next statement alone.
const HARMLESS: &[&str] = &[
    "GCC diagnostic",
    "GCC ivdep",
    "GCC novector",
    "GCC optimize",
    "GCC pop_options",
    "GCC push_options",
    "GCC target",
    "GCC unroll",
    "STDC",
    "clang attribute",
    "clang diagnostic",
    "clang force_cuda_host_device",
    "clang fp",
    "clang loop",
    "diag_",
    "endregion",
    "hd_warning_disable",
    "nounroll",
    "nv_",
    "omp",
    "pack",
    "region",
    "unroll",
    "warning",
];

/// Follows the pragmas in clang's preprocessed text.
#[derive(Debug, Default)]
pub struct Pragmas {
    diagnostic_depth: usize,
    visibility_depth: usize,
    has_unknown: bool,
}

impl Pragmas {
    pub fn read(&mut self, line: &[u8]) {
        let Some(pragma) = line.trim_ascii_start().strip_prefix(b"#pragma") else {
            return;
        };
        let start: Vec<_> = words(pragma).take(3).collect();
        let (depth, change) = match start[..] {
            [b"GCC" | b"clang", b"diagnostic", b"push"] => (&mut self.diagnostic_depth, 1),
            [b"GCC" | b"clang", b"diagnostic", b"pop"] => (&mut self.diagnostic_depth, -1),
            [b"GCC", b"visibility", b"push"] => (&mut self.visibility_depth, 1),
            [b"GCC", b"visibility", b"pop"] => (&mut self.visibility_depth, -1),
            _ => {
                let text = bstr::join(" ", start);
                self.has_unknown |= !HARMLESS.iter().any(|known| text.starts_with_str(known));
                return;
            }
        };
        *depth = depth.saturating_add_signed(change);
    }

    pub fn leave_nothing_behind(&self) -> bool {
        self.diagnostic_depth == 0 && self.visibility_depth == 0 && !self.has_unknown
    }
}

/// The macros that a header may push. `None` if one's name is not spelt out.
pub fn pushed_macros(text: &[u8]) -> Option<BTreeSet<Vec<u8>>> {
    const PRAGMA: &str = "push_macro";
    if !text.contains_str(PRAGMA) {
        return Some(BTreeSet::new());
    }
    let name = |rest: &[u8]| {
        let operand = rest
            .trim_ascii_start()
            .strip_prefix(b"(")?
            .trim_ascii_start();
        let quoted = operand.strip_prefix(b"\\").unwrap_or(operand);
        Some(words(quoted.strip_prefix(b"\"")?).next()?.to_vec())
    };
    let code = without_comments(text);
    code.split_str(PRAGMA).skip(1).map(name).collect()
}

/// Text that fails to preprocess if the macro has been pushed and not popped.
pub fn pop_test(name: &[u8]) -> Vec<u8> {
    const TEST: &str = "#undef @\n#define @ 271828\n#pragma pop_macro(\"@\")\n\
        #if @ + 0 != 271828\n#error\n#endif\n";
    TEST.as_bytes().replace("@", name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_push_or_an_unknown_pragma_is_left_behind() {
        for (text, is_clean) in [
            (
                "#pragma GCC diagnostic push\n #pragma clang diagnostic pop",
                true,
            ),
            (
                "#pragma unroll 4\n#pragma  pack(push, 1)\nint pragma;",
                true,
            ),
            (
                "#pragma GCC diagnostic pop\n#pragma GCC diagnostic push",
                false,
            ),
            ("#pragma GCC visibility push(hidden)", false),
            ("#pragma redefine_extname a b", false),
        ] {
            let mut pragmas = Pragmas::default();
            text.lines().for_each(|line| pragmas.read(line.as_bytes()));
            assert_eq!(pragmas.leave_nothing_behind(), is_clean, "{text}");
        }
    }

    #[test]
    fn pushed_macros_must_be_spelt_out() {
        let text =
            b"// push_macro\n#pragma push_macro( \"A\" )\n_Pragma(\"push_macro(\\\"B\\\")\")";
        assert_eq!(
            pushed_macros(text),
            Some([b"A".to_vec(), b"B".to_vec()].into())
        );
        assert_eq!(pushed_macros(b"#define SAVE(x) DO(push_macro(#x))"), None);
    }
}
