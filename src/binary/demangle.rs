//! A kernel's name as its author wrote it.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

/// How many times longer than its symbol a demangled name may be. A symbol can refer back to its
/// own parts, so that its text doubles with every few bytes. Templates that real libraries nest
/// stay far below this many times their symbol's length.
const GROWTH_LIMIT: usize = 64;

/// `k(float*)` for `_Z1kPf`. A symbol that is not C++, or cannot be read, stays as it is.
pub fn demangle(symbol: &str) -> String {
    let symbol = without_unit(symbol);
    let mut text = BoundedText(String::new(), symbol.len() * GROWTH_LIMIT);
    let options = DemangleOptions::new().no_return_type();
    // Without the prefix, `f` would be read as the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok());
    match parsed
        .flatten()
        .map(|parsed| parsed.structured_demangle(&mut text, &options))
    {
        Some(Ok(())) => text.0,
        _ => symbol.to_owned(),
    }
}

/// A kernel's symbol without the name of its unit. With `-rdc`, the symbol of an internal kernel
/// also names its unit: nvcc puts `__nv_static_<length>_<id>_` before it, and clang
/// `__intern__<hash>` after it.
pub(super) fn without_unit(symbol: &str) -> &str {
    let after_id = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse().ok()?..)?.strip_prefix('_')
    };
    let before_hash = || Some(symbol.rsplit_once("__intern__")?.0);
    after_id().or_else(before_hash).unwrap_or(symbol)
}

/// A text, and the length past which writing to it fails.
struct BoundedText(String, usize);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > self.1 {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_read_as_in_the_source() {
        for (symbol, name) in [
            ("_Z1kPf", "k(float*)"),
            ("f", "f"),
            ("_ZN2ns2tkIiEEvPT_", "ns::tk<int>(int*)"),
            ("__nv_static_23__f170aa15_4_k_cu__Z1kPf__Z2skPi", "sk(int*)"),
            ("_ZL2skPi__intern__7d3f0a6c", "sk(int*)"),
            ("_Z999", "_Z999"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn a_symbol_whose_text_explodes_stays_mangled() {
        let doubling = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
        let levels: String = doubling.map(|n| format!("S_IS{n}_S{n}_E")).collect();
        assert_eq!(
            demangle(&format!("_Z1k1aIiE{}", &levels[..10])),
            "k(a<int>, a<a<int>, a<int> >)"
        );
        let symbol = format!("_Z1k1aIiE{levels}");
        assert_eq!(demangle(&symbol), symbol);
    }
}
