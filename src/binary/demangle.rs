//! A kernel's name as its author wrote it.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

use super::unit_name::{is_build_namespace, split_name, without_unit};
use crate::text::shortened;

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

/// A kernel's name in about `width` characters. What tells kernels apart comes late in a name, so
/// the namespaces go first, and then the end.
pub fn short_name(symbol: &str, width: usize) -> String {
    let name = demangle(symbol);
    if name.chars().count() <= width {
        return name;
    }
    let name = name.replace("(anonymous namespace)::", "");
    let unqualified = name.split_inclusive("::").map(|part| {
        let scope = part.strip_suffix("::").unwrap_or_default();
        let before = scope.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        if before.len() < scope.len() {
            before
        } else {
            part
        }
    });
    shortened(&unqualified.collect::<String>(), width.saturating_sub(3))
}

/// The name that all instantiations of a kernel template share: `ns::k` for `ns::k<int>(int*)`.
/// Any other kernel has its own name here, without its parameters.
pub fn template_name(symbol: &str) -> String {
    let symbol = without_unit(symbol);
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    let is_nested = rest.starts_with('N');
    rest = &rest[usize::from(is_nested)..];
    let mut names = Vec::new();
    if let Some(after) = rest.strip_prefix("St") {
        (names, rest) = (vec!["std"], after);
    }
    while let Some((name, after)) = split_name(rest.trim_start_matches('L')) {
        rest = after;
        if name.starts_with("_GLOBAL__N_") {
            names.push("(anonymous namespace)");
        } else if !name.starts_with("_INTERNAL_") && !is_build_namespace(name) {
            names.push(name);
        }
        if !is_nested {
            break;
        }
    }
    match names.is_empty() {
        true => symbol.to_owned(),
        false => names.join("::"),
    }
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
    fn instantiations_share_their_templates_name() {
        for (symbol, template) in [
            ("_ZN2ns2tkIiEEvPT_", "ns::tk"),
            ("_Z1k5Float", "k"),
            ("_ZN12_GLOBAL__N_1L1kIfEEvT_", "(anonymous namespace)::k"),
            ("__nv_static_23__f170aa15_4_k_cu__Z1kPf__Z2skPi", "sk"),
            ("_ZN3cub17CUB_300102_SM_8001kIiEEvv", "cub::k"),
            ("plain", "plain"),
        ] {
            assert_eq!(template_name(symbol), template);
        }
    }

    #[test]
    fn a_long_name_loses_its_namespaces_before_its_end() {
        let symbol = "_ZN2at6native5applyIN3c104HalfEEEvT_";
        assert_eq!(
            short_name(symbol, 40),
            "at::native::apply<c10::Half>(c10::Half)"
        );
        assert_eq!(short_name(symbol, 30), "apply<Half>(Half)");
        assert_eq!(short_name(symbol, 11), "apply<Ha...");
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
