//! Whether headers leave state behind that a precompiled header would lose.
//!
//! clang does not save the stacks of `#pragma push_macro`, `diagnostic push` and `visibility push`.
//! `clang -E` prints each pragma that took effect, except `push_macro`. clang reports each use of that
//! word and of `pop_macro` once they are poisoned, and the errors show which pushes are still open.
//!
//! The Thrust of CUDA 13.0 leaves a `diagnostic push` open, so that stack is carried over: a layer
//! ends by popping it, and whatever comes next begins by repeating the pragmas that were on it.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::reasons::Unfit;
use crate::inputs::scan::{split_word, words};

/// Beginnings of pragmas that clang saves, ignores, or applies to the next statement alone.
const HARMLESS: &[&str] = &[
    "GCC ivdep",
    "GCC novector",
    "GCC optimize",
    "GCC pop_options",
    "GCC push_options",
    "GCC target",
    "GCC unroll",
    "GCC warning",
    "STDC",
    "clang attribute",
    "clang force_cuda_host_device",
    "clang loop",
    "diag_",
    "endregion",
    "hd_warning_disable",
    "mark",
    "message",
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
/// The declaration is the landmark by which the layer's file is read.
pub fn closing_text() -> String {
    let pops = "#pragma clang diagnostic pop\n".repeat(MOST_OPEN);
    format!("#pragma clang system_header\n{pops}extern \"C++\" {{}}\n")
}

/// Follows the pragmas in clang's preprocessed text.
#[derive(Debug, Default)]
pub struct Pragmas {
    /// Each open diagnostic push, with the diagnostic pragmas that followed it.
    diagnostics: Vec<String>,
    visibility_depth: usize,
    /// clang saves this stack, but warns about it at a layer's end.
    pack_depth: usize,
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
                match start[..] {
                    [b"pack", b"push", ..] => self.pack_depth += 1,
                    [b"pack", b"pop", ..] => self.pack_depth = self.pack_depth.saturating_sub(1),
                    _ => {}
                }
                let mut operands = words(pragma).skip(1);
                self.has_macro_operand |= operands.any(|word| !word[0].is_ascii_digit());
                let text = bstr::join(" ", start);
                self.has_unknown |= !HARMLESS.iter().any(|known| text.starts_with_str(known));
            }
        }
    }

    /// The text that opens the diagnostic pushes again, unless other state would be lost.
    pub fn reopening(&self) -> Result<String, Unfit> {
        if self.has_unknown {
            return Err(Unfit::UnknownPragma);
        }
        let is_closed = self.diagnostics.len() <= MOST_OPEN
            && self.visibility_depth == 0
            && self.pack_depth == 0;
        is_closed
            .then(|| self.diagnostics.concat())
            .ok_or(Unfit::OpenPragma)
    }
}

/// Follows the pushes and pops of macros, in the errors about those poisoned words.
#[derive(Debug, Default)]
pub struct PushedMacros {
    /// How many pushes of each macro are open.
    open: BTreeMap<Vec<u8>, usize>,
    has_unreadable: bool,
}

impl PushedMacros {
    /// Takes in one error, with its notes and the lines that it quotes.
    ///
    /// A pragma takes effect in a `#pragma` line, or in the scratch space into which `_Pragma` puts its
    /// text. The word is also reported where a macro only passes it on, which means nothing yet.
    pub fn read(&mut self, error: &[u8]) {
        let quoted = error.lines().skip(1).map(without_line_number);
        let mut quoted = quoted.filter(|line| line.contains_str("_macro")).peekable();
        self.has_unreadable |= quoted.peek().is_none();
        for line in quoted {
            let directive = line
                .strip_prefix(b"#")
                .map(|rest| split_word(rest.trim_ascii_start()));
            let pragma = match directive {
                Some((b"pragma", rest)) => rest.trim_ascii_start(),
                Some((b"define", _)) => continue,
                // A token that `##` has made stands alone on its line.
                None if matches!(line, b"push_macro" | b"pop_macro")
                    && error.contains_str("<scratch space>") =>
                {
                    continue;
                }
                None if line.starts_with(b"push_macro") || line.starts_with(b"pop_macro") => {
                    self.has_unreadable |= !error.contains_str("<scratch space>");
                    line
                }
                None if !line.contains_str("*/") && !line.contains_str("%:") => continue,
                _ => b"",
            };
            self.has_unreadable |= self.apply(pragma).is_none();
            return;
        }
    }

    fn apply(&mut self, pragma: &[u8]) -> Option<()> {
        let (action, rest) = split_word(pragma);
        let operand = rest
            .trim_ascii_start()
            .strip_prefix(b"(")?
            .trim_ascii_start();
        let (name, _) = operand.strip_prefix(b"\"")?.split_once_str("\"")?;
        let open = self.open.entry(name.to_vec()).or_default();
        match action {
            b"push_macro" => *open += 1,
            b"pop_macro" => *open = open.saturating_sub(1),
            _ => return None,
        }
        Some(())
    }

    pub fn are_all_popped(&self) -> bool {
        !self.has_unreadable && self.open.values().all(|&open| open == 0)
    }
}

/// A line that clang quotes, without the number and the bar that newer versions put before it.
fn without_line_number(line: &[u8]) -> &[u8] {
    let after_digits = line
        .trim_ascii_start()
        .trim_start_with(|c| c.is_ascii_digit());
    after_digits
        .strip_prefix(b" |")
        .unwrap_or(line)
        .trim_ascii()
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
        assert_eq!(reopening("unroll 4; pack(push, 1); pack(pop)").unwrap(), "");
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
            "pack(push, 1)",
            &too_deep,
        ] {
            assert!(reopening(text).is_err(), "{text}");
        }
    }

    #[test]
    fn only_a_pragma_that_takes_effect_counts() {
        let are_popped = |errors: &[&str]| {
            let mut pushed = PushedMacros::default();
            errors
                .iter()
                .for_each(|error| pushed.read(format!("poisoned\n{error}").as_bytes()));
            pushed.are_all_popped()
        };
        let push = "    1 | # pragma push_macro( \"A\" )";
        let pop = "UNDO(A)\n<scratch space>:2:2: note: expanded from here\n pop_macro(\"A\")";
        let mention = "#define SAVE(x) DO(push_macro(#x))";
        assert!(are_popped(&[mention, push, pop]));
        assert!(!are_popped(&[pop, push]));
        assert!(!are_popped(&["#pragma /**/ push_macro(\"A\")"]));
        assert!(!are_popped(&["push_macro \\"]));
    }
}
