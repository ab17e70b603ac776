//! A kernel has two names: its own, which the runtime is given, and that of the host stub.

const STUB_PREFIX: &str = "__device_stub__";

/// A symbol that stands for a kernel in an object from clang.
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

    /// Walks the name from its start: read backwards, `3ns217__device_stub__k` has no one length.
    fn mangled_stub(symbol: &'a str) -> Option<Self> {
        let mut rest = symbol.strip_prefix("_Z")?;
        let nested = rest.starts_with('N');
        loop {
            rest = rest.trim_start_matches(['N', 'L']);
            let digits = rest.find(|c: char| !c.is_ascii_digit())?;
            let length = rest[..digits].parse().ok()?;
            let (name, signature) = rest[digits..].split_at_checked(length)?;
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

    /// For a stub, the name of the kernel that it launches.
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
