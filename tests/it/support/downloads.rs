//! The real pip and Cargo, with the settings that they need to download.

use std::path::{Path, PathBuf};

use super::{Sandbox, tool};

impl Sandbox {
    /// Puts the pip of the `python3` that set the tests up on PATH, with the user's index, proxy
    /// and cache.
    pub fn use_real_pip(&mut self) -> &mut Self {
        let run = format!("exec '{}' -m pip \"$@\"", tool("python3").display());
        for name in ["pip", "pip3"] {
            self.script(format!("../pip/{name}"), &run);
        }
        self.inherit(|name| name == "HOME" || name.starts_with("PIP_"));
        self.prepend_path("../pip")
    }

    /// Gives the Cargo that builds the tests, and sets it up with the user's registry.
    pub fn use_cargo(&mut self) -> &'static Path {
        let cargo = Path::new(env!("CARGO"));
        let home = std::env::var_os("CARGO_HOME").map_or_else(
            || std::env::home_dir().unwrap().join(".cargo"),
            PathBuf::from,
        );
        self.inherit(|name| name.starts_with("CARGO_HTTP_") || name.starts_with("CARGO_REGISTR"));
        self.set("CARGO_HOME", home)
            .set("RUSTC", cargo.with_file_name("rustc"));
        cargo
    }

    /// Takes over the user's variables that are `wanted`, and those for proxies and certificates.
    fn inherit(&mut self, wanted: impl Fn(&str) -> bool) {
        for (name, value) in std::env::vars() {
            let upper = name.to_uppercase();
            let is_for_the_network = ["_PROXY", "CERT", "CA_BUNDLE"]
                .iter()
                .any(|it| upper.contains(it));
            if wanted(&upper) || is_for_the_network {
                self.set(name, value);
            }
        }
    }
}
