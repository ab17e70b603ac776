//! Whether headers leave state behind that a precompiled header would lose.
//!
//! clang does not save the stacks of `#pragma push_macro`, `diagnostic push` and `visibility push`.
//! `clang -E` prints each pragma that took effect, except `push_macro`. clang reports each use of that
//! word once it is poisoned, and a pop then shows whether the push is still open.
//!
//! The Thrust of CUDA 13.0 leaves a `diagnostic push` open, so that stack is carried over: a layer
//! ends by popping it, and whatever comes next begins by repeating the pragmas that were on it.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::inputs::scan::words;

/// Beginnings of pragmas that clang saves, ignores, or applies to the next statement alone.
const HARMLESS: &[&str] = &[
    "GCC ivdep",
    "GCC novector",
    "GCC optimize",
    "GCC pop_options",
    "GCC push_options",
    "GCC target",
    "GCC unroll",
    "STDC",
    "clang attribute",
    "clang force_cuda_host_device",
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

/// The most diagnostic pushes that a layer may leave open.
const MOST_OPEN: usize = 16;

/// The header that ends a layer. In a system header, clang is silent about a pop too many.
pub fn closing_text() -> String {
    let pops = "#pragma clang diagnostic pop\n".repeat(MOST_OPEN);
    format!("#pragma clang system_header\n{pops}")
}

/// Follows the pragmas in clang's preprocessed text.
#[derive(Debug, Default)]
pub struct Pragmas {
    /// Each open diagnostic push, with the diagnostic pragmas that followed it.
    diagnostics: Vec<String>,
    visibility_depth: usize,
    has_unknown: bool,
    /// Whether one has an operand in which the parser, and not the preprocessor, expands macros.
    pub has_macro_operand: bool,
}

impl Pragmas {
    pub fn read(&mut self, line: &[u8]) {
        let Some(pragma) = line.trim_ascii_start().strip_prefix(b"#pragma") else {
            return;
        };
        let start: Vec<_> = words(pragma).take(3).collect();
        match start[..] {
            [b"GCC" | b"clang", b"diagnostic", b"pop"] => drop(self.diagnostics.pop()),
            [b"GCC" | b"clang", b"diagnostic", action] => {
                self.diagnostics
                    .extend((action == b"push").then(String::new));
                if let Some(open) = self.diagnostics.last_mut() {
                    open.extend([&*line.trim_ascii().to_str_lossy(), "\n"]);
                }
            }
            [b"GCC", b"visibility", b"push"] => self.visibility_depth += 1,
            [b"GCC", b"visibility", b"pop"] => {
                self.visibility_depth = self.visibility_depth.saturating_sub(1);
            }
            _ => {
                let mut operands = words(pragma).skip(1);
                self.has_macro_operand |= operands.any(|word| !word[0].is_ascii_digit());
                let text = bstr::join(" ", start);
                self.has_unknown |= !HARMLESS.iter().any(|known| text.starts_with_str(known));
            }
        }
    }

    /// The text that opens the diagnostic pushes again. `None` if other state would be lost.
    pub fn reopening(&self) -> Option<String> {
        (self.diagnostics.len() <= MOST_OPEN && self.visibility_depth == 0 && !self.has_unknown)
            .then(|| self.diagnostics.concat())
    }
}

/// Makes clang report each `push_macro`, and each `__BASE_FILE__`, which would name the prefix header.
pub const POISON: &str = "#pragma GCC poison push_macro __BASE_FILE__\n";

/// The macros that the errors from [`POISON`] show to be pushed. `None` if one is about anything else.
pub fn pushed_macros(errors: &[u8]) -> Option<BTreeSet<Vec<u8>>> {
    let name = |rest: &[u8]| {
        let operand = rest
            .trim_ascii_start()
            .strip_prefix(b"(")?
            .trim_ascii_start();
        let quoted = operand.strip_prefix(b"\\").unwrap_or(operand);
        Some(words(quoted.strip_prefix(b"\"")?).next()?.to_vec())
    };
    let mut pushed = BTreeSet::new();
    for error in errors.split_str("error: ").skip(1) {
        let names = Vec::from_iter(error.split_str("push_macro").skip(1).filter_map(name));
        if names.is_empty() || error.contains_str("__BASE_FILE__") {
            return None;
        }
        pushed.extend(names);
    }
    Some(pushed)
}

/// Whether a header has a pragma that asks for warnings about a macro. clang neither prints nor saves those.
pub fn annotates_macros(text: &[u8]) -> bool {
    text.find_iter("clang").any(|at| {
        let operand =
            text[at + "clang".len()..].trim_start_with(|c| c.is_whitespace() || c == '\\');
        ["deprecated", "final", "restrict_expansion"]
            .iter()
            .any(|name| operand.starts_with_str(name))
    })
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
    fn open_diagnostic_pushes_are_repeated_and_other_state_is_refused() {
        let reopening = |text: &str| {
            let mut pragmas = Pragmas::default();
            let lines = text.split(';').map(|line| format!(" #pragma {line}"));
            lines.for_each(|line| pragmas.read(line.as_bytes()));
            pragmas.reopening()
        };
        assert_eq!(reopening("unroll 4; pack(push, 1)").unwrap(), "");
        let nested = "GCC diagnostic pop;GCC diagnostic error \"-Wa\";GCC diagnostic push;\
            GCC diagnostic push;GCC diagnostic error \"-Wb\";clang diagnostic pop;\
            clang diagnostic ignored \"-Wc\"";
        assert_eq!(
            reopening(nested).unwrap(),
            "#pragma GCC diagnostic push\n#pragma clang diagnostic ignored \"-Wc\"\n"
        );
        let too_deep = ["GCC diagnostic push"; MOST_OPEN + 1].join(";");
        for text in [
            "GCC visibility push(hidden)",
            "redefine_extname a b",
            &too_deep,
        ] {
            assert_eq!(reopening(text), None, "{text}");
        }
    }

    #[test]
    fn each_error_must_spell_out_a_pushed_macro() {
        let errors = "a.h:1:9: error: poisoned\n#pragma push_macro( \"A\" )\n\
            a.h:2:1: error: poisoned\nSAVE(B)\nnote: expanded from here\n push_macro(\"B\")\n";
        assert_eq!(
            pushed_macros(errors.as_bytes()),
            Some([b"A".to_vec(), b"B".to_vec()].into())
        );
        assert_eq!(
            pushed_macros(b"error: poisoned\n#define SAVE(x) DO(push_macro(#x))"),
            None
        );
    }
}
