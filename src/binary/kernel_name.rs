//! The two names of a kernel: its own, which the runtime is given, and that of its host stub.

use super::unit_name::split_name;

const STUB_PREFIX: &str = "__device_stub__";

/// A host symbol that stands for a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KernelSymbol<'a> {
    /// The device-side name. nvcc's host code calls the kernel by it too.
    Kernel(&'a str),
    /// The host function that launches the kernel. clang puts the prefix before the kernel's
    /// identifier and then mangles, so the symbol is the kernel's but for that identifier.
    Stub {
        /// The mangled namespaces.
        scope: &'a str,
        /// The kernel's identifier.
        identifier: &'a str,
        /// The mangled template arguments and parameters.
        signature: &'a str,
    },
}

impl<'a> KernelSymbol<'a> {
    pub fn parse(symbol: &'a str) -> Self {
        match symbol.strip_prefix(STUB_PREFIX) {
            Some(identifier) => Self::Stub {
                scope: "",
                identifier,
                signature: "",
            },
            None => Self::mangled_stub(symbol).unwrap_or(Self::Kernel(symbol)),
        }
    }

    /// Reads a mangled symbol as a stub's, if it is one. It walks the name from its start: read
    /// backwards, `3ns217__device_stub__k` has no one length.
    fn mangled_stub(symbol: &'a str) -> Option<Self> {
        let mut rest = symbol.strip_prefix("_Z")?;
        let nested = rest.starts_with('N');
        loop {
            rest = rest.trim_start_matches(['N', 'L']);
            let (name, signature) = split_name(rest)?;
            if let Some(identifier) = name.strip_prefix(STUB_PREFIX) {
                return Some(Self::Stub {
                    scope: &symbol[..symbol.len() - rest.len()],
                    identifier,
                    signature,
                });
            }
            rest = nested.then_some(signature)?;
        }
    }

    /// For a stub of clang's, the name of the kernel that it launches.
    pub fn launches(self) -> Option<String> {
        match self {
            Self::Kernel(_) => None,
            Self::Stub {
                scope: "",
                identifier,
                ..
            } => Some(identifier.to_owned()),
            Self::Stub {
                scope,
                identifier,
                signature,
            } => Some(format!(
                "{scope}{}{identifier}{signature}",
                identifier.len()
            )),
        }
    }

    /// The symbols that the kernel behind this host function may have, from either compiler. The likeliest is first.
    pub(super) fn possible_kernels(self) -> Vec<String> {
        let by_nvcc = match self {
            // nvcc's stubs hold the kernel's mangled name, or what that would be without `extern "C"`.
            Self::Stub { identifier, .. } => {
                let plain = identifier.strip_prefix('Z').and_then(split_name);
                [
                    Some(format!("_{identifier}")),
                    plain.map(|(name, _)| name.to_owned()),
                ]
            }
            // Where a stub was inlined, the host function of the kernel's own name does its work.
            Self::Kernel(name) => [
                Some(name.to_owned()),
                name.strip_prefix("_ZL").map(|rest| format!("_Z{rest}")),
            ],
        };
        self.launches()
            .into_iter()
            .chain(by_nvcc.into_iter().flatten())
            .collect()
    }
}

/// The symbol up to its template arguments: `_ZN2ns5apply` for `_ZN2ns5applyIiEEvT_`.
pub(super) fn template_of(symbol: &str) -> Option<&str> {
    let mut rest = symbol.strip_prefix("_Z")?;
    while !rest.starts_with('I') {
        (_, rest) = split_name(rest.trim_start_matches(['N', 'L']))?;
    }
    symbol.strip_suffix(rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_stub_names_its_kernel() {
        for (stub, kernel) in [
            ("_Z16__device_stub__kPi", "_Z1kPi"),
            ("__device_stub__ck", "ck"),
            ("_ZL17__device_stub__skPi", "_ZL2skPi"),
            ("_ZN3ns217__device_stub__nkEPi", "_ZN3ns22nkEPi"),
            ("_Z17__device_stub__tkIiEvPT_", "_Z2tkIiEvPT_"),
        ] {
            assert_eq!(KernelSymbol::parse(stub).launches().unwrap(), kernel);
        }
    }

    #[test]
    fn a_stub_among_the_arguments_makes_no_stub() {
        for symbol in [
            "_Z1kPi",
            "ck",
            "_Z6launchIXadL_Z16__device_stub__kPiEEEvv",
            "_Z1f16__device_stub__k",
        ] {
            assert_eq!(KernelSymbol::parse(symbol), KernelSymbol::Kernel(symbol));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_symbol_panics(symbol in "_Z[NL0-9é]{0,6}(__device_stub__)?\\PC{0,8}") {
            KernelSymbol::parse(&symbol).launches();
        }
    }
}
