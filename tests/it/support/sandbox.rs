//! A private directory tree and an emptied environment for one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{CUDRIVE, Cmd, KERNEL, Toolkit, installed, repository, tool};

/// Holds the working directory `work` and, beside it, `home`, `cache`, `data`, `run`, `tmp` and an
/// empty search root `system`. When it is dropped, `tmp` must hold no file.
pub struct Sandbox {
    directory: TempDir,
    vars: BTreeMap<OsString, OsString>,
    toolkit: Option<Toolkit>,
}

impl Sandbox {
    /// A machine with the system's compilers and no toolkit.
    pub fn new() -> Self {
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let mut sandbox = Self {
            directory: TempDir::with_prefix_in("sandbox", parent).unwrap(),
            vars: BTreeMap::new(),
            toolkit: None,
        };
        for (variable, name) in [
            ("PWD", "work"),
            ("HOME", "home"),
            ("XDG_CACHE_HOME", "cache"),
            ("XDG_DATA_HOME", "data"),
            ("XDG_RUNTIME_DIR", "run"),
            ("TMPDIR", "tmp"),
            ("CUDRIVE_SEARCH_ROOT", "system"),
        ] {
            let directory = sandbox.root().join(name);
            fs_err::create_dir(&directory).unwrap();
            sandbox.set(variable, directory);
        }
        sandbox
            .set("PATH", "/usr/bin:/bin")
            .set("LC_ALL", "C")
            .set("CUDRIVE_HANDOFF", "never");
        sandbox
    }

    /// A machine with `toolkit` selected, and `k.cu` and `main.cpp` in the working directory.
    #[track_caller]
    pub fn on(toolkit: Toolkit) -> Self {
        let mut sandbox = Self::new();
        sandbox.toolkit = Some(toolkit);
        sandbox.set("CUDRIVE_TOOLKIT", toolkit.root());
        sandbox.write("k.cu", KERNEL);
        sandbox.write("main.cpp", "int main() {}\n");
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.vars
            .insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.vars.remove(OsStr::new(name));
        self
    }

    /// Puts a directory first on PATH.
    pub fn prepend_path(&mut self, directory: impl AsRef<Path>) -> &mut Self {
        let mut path = self.path(directory).into_os_string();
        path.extend([OsStr::new(":"), &self.vars[OsStr::new("PATH")]]);
        self.set("PATH", path)
    }

    /// The parent of `work`, `home` and the rest.
    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    /// The absolute path of a file in the working directory.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join("work").join(name)
    }

    /// Writes a file, and the directories above it.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, content).unwrap();
        path
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, name: impl AsRef<Path>, body: &str) -> PathBuf {
        // A file that this process has open for writing leaks into the children of other test
        // threads, and running it then fails as "text file busy". So a child writes it.
        let path = self.write(name, "");
        fs_err::remove_file(&path).unwrap();
        self.command("tee", "")
            .arg(&path)
            .stdin(format!("#!/bin/sh\n{body}\n"))
            .ok();
        fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// Copies a file or tree, such as a toolkit that the test wants to break.
    pub fn copy(&self, from: impl AsRef<Path>, name: impl AsRef<Path>) -> PathBuf {
        let path = self.path(name);
        self.command("cp", "-aT")
            .arg(from.as_ref())
            .arg(&path)
            .silent();
        path
    }

    /// Selects a tree of links to the toolkit's files, to which the test may add, and gives its path.
    pub fn linked_toolkit(&mut self) -> PathBuf {
        let copy = self.root().join("toolkit");
        let link = self.command("cp", "-asT").arg(self.toolkit().root());
        link.arg(&copy).silent();
        self.set("CUDRIVE_TOOLKIT", &copy);
        copy
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs_err::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }

    /// Everything but directories under `directory`, relative to it and sorted.
    pub fn files(&self, directory: impl AsRef<Path>) -> Vec<PathBuf> {
        let directory = self.path(directory);
        WalkDir::new(&directory)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| entry.path().strip_prefix(&directory).unwrap().into())
            .collect()
    }

    /// cudrive, with `line` split into words as a shell would.
    pub fn cudrive(&self, line: &str) -> Cmd<'_> {
        self.command(CUDRIVE, line)
    }

    /// The selected toolkit's real nvcc. It is told where its libraries are, which that of the 13.0 wheels gets wrong.
    pub fn nvcc(&self, line: &str) -> Cmd<'_> {
        self.command(self.toolkit().program("nvcc"), line)
            .env("LIBRARY_PATH", self.toolkit().lib_dir())
    }

    /// The newest cuobjdump; on CUDA 12.0 an older one, since the newest rejects the cubins of that nvlink.
    pub fn cuobjdump(&self, line: &str) -> Cmd<'_> {
        let program = match self.toolkit {
            Some(Toolkit::Conda12_0) => tool("../binary-tools-12/bin/cuobjdump"),
            _ => tool("cuobjdump"),
        };
        self.command(&program, line)
            .env("NVDISASM_PATH", program.parent().unwrap())
    }

    /// A script, in which `$0` is cudrive, that may mount file systems of its own.
    pub fn with_mounts(&self, script: &str) -> Cmd<'_> {
        self.command("unshare", "--map-root-user --mount sh -ec")
            .args([script, CUDRIVE])
    }

    /// Any program: a name on the sandbox's PATH, or a path such as `./app`.
    pub fn command(&self, program: impl AsRef<OsStr>, line: &str) -> Cmd<'_> {
        let mut command = std::process::Command::new(program);
        command
            .args(shlex::split(line).expect("balanced quotes"))
            .current_dir(self.root().join("work"))
            .env_clear()
            .envs(&self.vars);
        Cmd::new(self, command)
    }

    pub fn toolkit(&self) -> Toolkit {
        self.toolkit.expect("a sandbox made by `Sandbox::on`")
    }

    /// Replaces the paths that differ between machines and runs, for snapshots.
    pub fn filter(&self, text: &str) -> String {
        [
            (self.root().join("work"), "[WORK]"),
            (self.root().into(), "[SANDBOX]"),
            (installed::directory(), "[TOOLS]"),
            (CUDRIVE.into(), "[CUDRIVE]"),
            (repository("fixtures"), "[FIXTURES]"),
        ]
        .iter()
        .fold(text.into(), |text: String, (path, label)| {
            text.replace(path.to_str().unwrap(), label)
        })
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let left = self.files("../tmp");
            assert!(left.is_empty(), "scratch files were left behind: {left:?}");
        }
    }
}
