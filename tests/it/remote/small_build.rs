//! The cheapest compile that has a stored step: ptxas on a few lines of PTX.

use std::cell::Cell;

use crate::support::{Cmd, Sandbox, Toolkit};

/// Keeps a loaded machine from making a healthy server look slow.
pub fn be_patient(sandbox: &mut Sandbox) {
    sandbox.set("CUDRIVE_REMOTE_TIMEOUT", "5m");
}

/// One user's sandbox, in which each compile has an empty local cache and so must ask the server.
pub struct SmallBuild {
    pub sandbox: Sandbox,
    compiles: Cell<usize>,
    expected: Vec<u8>,
}

/// A compile that has given the right cubin.
#[derive(Debug)]
pub struct Compiled {
    pub stderr: String,
    pub is_shared_hit: bool,
}

impl SmallBuild {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
        be_patient(&mut sandbox);
        sandbox.write(
            "k.ptx",
            ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n",
        );
        sandbox.nvcc("-arch=sm_80 -cubin k.ptx").silent();
        Self {
            expected: sandbox.read("k.cubin"),
            sandbox,
            compiles: Cell::new(0),
        }
    }

    pub fn with_cache(url: &str) -> Self {
        let mut build = Self::new();
        build.sandbox.set("CUDRIVE_REMOTE_CACHE", url);
        build
    }

    /// The next compile, with the name of its output, its trace and its cache.
    pub fn command(&self) -> (Cmd<'_>, String) {
        let name = format!("out{}", self.compiles.replace(self.compiles.get() + 1));
        let line = format!("-arch=sm_80 -cubin k.ptx -o {name}.cubin --trace {name}.json");
        let command = self.sandbox.cudrive(&line).env("CUDRIVE_CACHE_DIR", &name);
        (command, name)
    }

    #[track_caller]
    pub fn compile(&self) -> Compiled {
        let (command, name) = self.command();
        self.check(&name, command.ok().stderr)
    }

    #[track_caller]
    pub fn check(&self, name: &str, stderr: String) -> Compiled {
        assert!(
            self.sandbox.read(format!("{name}.cubin")) == self.expected,
            "{stderr}"
        );
        let trace = self.sandbox.text(format!("{name}.json"));
        Compiled {
            stderr,
            is_shared_hit: trace.contains("\"shared-cache\""),
        }
    }

    /// Asserts that a first compile fills the shared cache, and that a second finds the result there.
    #[track_caller]
    pub fn assert_shares(&self) {
        self.compile().silent_miss();
        self.compile().silent_hit();
    }
}

impl Compiled {
    #[track_caller]
    pub fn silent_hit(&self) {
        assert!(self.is_shared_hit && self.stderr.is_empty(), "{self:?}");
    }

    #[track_caller]
    pub fn silent_miss(&self) {
        assert!(!self.is_shared_hit && self.stderr.is_empty(), "{self:?}");
    }

    /// Asserts that it has printed one line: a warning with this cause, and a cure.
    #[track_caller]
    pub fn warns(&self, cause: &str) -> &Self {
        let text = &self.stderr;
        let is_warning = text.starts_with("cudrive: warning: ") && text.contains("; fix: ");
        assert!(is_warning && text.lines().count() == 1, "{self:?}");
        assert!(text.contains(cause), "expected `{cause}`: {self:?}");
        self
    }
}
