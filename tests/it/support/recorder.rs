//! Runs CUDA programs with no GPU, against the recording runtime of `recorder.cpp`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{Cmd, DeviceCode, Sandbox, tool};

const SOURCE: &str = include_str!("recorder.cpp");

static NATIVE: LazyLock<PathBuf> = LazyLock::new(|| library("g++"));
static AARCH64: LazyLock<PathBuf> = LazyLock::new(|| library(CROSS_COMPILER));

/// Debian's compiler for aarch64, and the directory of that platform's C library.
pub const CROSS_COMPILER: &str = "aarch64-linux-gnu-g++";
const CROSS_ROOT: &str = "/usr/aarch64-linux-gnu";

/// The library is built once per compiler and version of its source, and shared by all tests.
fn library(compiler: &str) -> PathBuf {
    let name = format!(
        "librecorder-{:.16}.so",
        blake3::hash([compiler, SOURCE].concat().as_bytes()).to_hex()
    );
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !library.exists() {
        let partial = library.with_extension(std::process::id().to_string());
        let sandbox = Sandbox::new();
        sandbox
            .command(tool(compiler), "-Wall -Wextra -shared -fPIC -x c++ - -o")
            .arg(&partial)
            .stdin(SOURCE)
            .silent();
        fs_err::rename(partial, &library).unwrap();
    }
    library
}

/// The recording runtime, as a shared library to name on a link line. It then comes before NVIDIA's.
pub fn recorder() -> &'static Path {
    &NATIVE
}

/// As [`recorder`], for a program that is built for aarch64.
pub fn aarch64_recorder() -> &'static Path {
    &AARCH64
}

/// What a program asked of the runtime. Displays as one event a line: its kind, the fatbin's number, and details.
pub struct Recording {
    pub stdout: String,
    /// The device code of each registered fatbin.
    pub fatbins: Vec<DeviceCode>,
    events: Vec<Event>,
}

struct Event {
    kind: String,
    fatbin: usize,
    details: String,
    /// The name that the runtime would look up in the fatbin.
    device_name: Option<String>,
}

impl Event {
    fn parse(line: &str) -> Self {
        let mut columns = line.split('\t');
        let mut words = columns.next().unwrap().splitn(3, ' ');
        Self {
            kind: words.next().unwrap().into(),
            fatbin: words.next().unwrap().parse().unwrap(),
            details: words.next().unwrap_or_default().into(),
            device_name: columns.next().map(String::from),
        }
    }
}

impl Sandbox {
    /// Runs a program that was linked with the recording runtime or with NVIDIA's shared one.
    ///
    /// Asserts that it succeeds, that each fatbin is completed and unregistered once, and that each
    /// registered kernel and variable is in every cubin of its fatbin.
    #[track_caller]
    pub fn record(&self, program: impl AsRef<Path>) -> Recording {
        let program = self.command(self.path(program), "");
        self.recording_of(program.env("LD_PRELOAD", recorder()))
    }

    /// As [`Self::record`], for a program that was built for aarch64.
    #[track_caller]
    pub fn record_aarch64(&self, program: &str) -> Recording {
        let preload = format!("LD_PRELOAD={}", aarch64_recorder().display());
        self.recording_of(self.qemu().args(["-E", &preload]).arg(self.path(program)))
    }

    /// The emulator that runs an aarch64 program, which is its last argument.
    pub fn qemu(&self) -> Cmd<'_> {
        self.command(tool("qemu-aarch64"), "-L").arg(CROSS_ROOT)
    }

    #[track_caller]
    fn recording_of(&self, program: Cmd) -> Recording {
        let directory = tempfile::tempdir_in(self.root()).unwrap();
        let output = program.env("RECORDER_DIR", directory.path()).ok();
        assert!(
            directory.path().join("log").exists(),
            "nothing was recorded; a call that recorder.cpp lacks makes the linker take NVIDIA's runtime instead"
        );
        let events: Vec<_> = self
            .text(directory.path().join("log"))
            .lines()
            .map(Event::parse)
            .collect();
        let fatbins = events
            .iter()
            .filter(|event| event.kind == "fatbin")
            .map(|event| {
                self.device_code(directory.path().join(format!("{}.fatbin", event.fatbin)))
            })
            .collect();
        let recording = Recording {
            stdout: output.stdout,
            fatbins,
            events,
        };
        recording.assert_consistent();
        recording
    }
}

impl Recording {
    /// The details of each `kernel`, `variable`, `launch` or `copy` event, in the order they happened.
    pub fn details(&self, kind: &str) -> Vec<&str> {
        let events = self.events.iter().filter(|event| event.kind == kind);
        events.map(|event| event.details.as_str()).collect()
    }

    #[track_caller]
    fn assert_consistent(&self) {
        for (number, code) in self.fatbins.iter().enumerate() {
            let events = || self.events.iter().filter(|event| event.fatbin == number);
            for kind in ["complete", "unregister"] {
                let count = events().filter(|event| event.kind == kind).count();
                assert!(
                    count == 1,
                    "fatbin {number} has {count} `{kind}` events:\n{self}"
                );
            }
            for name in events().filter_map(|event| event.device_name.as_ref()) {
                assert!(
                    code.defines(name),
                    "{name} is registered, but not in fatbin {number}: {code:?}"
                );
            }
        }
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.events.iter().try_for_each(
            |Event {
                 kind,
                 fatbin,
                 details,
                 ..
             }| { writeln!(f, "{}", format!("{kind} {fatbin} {details}").trim_end()) },
        )
    }
}
