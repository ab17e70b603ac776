//! A sandbox in which every contender can compile, on one toolkit.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::contender::Contender::{self, *};
use crate::support::{Cmd, Sandbox, Toolkit, tool};

/// The newest toolkit that every contender supports.
const TOOLKIT: Toolkit = Toolkit::Wheels13_0;
const CLANG: &str = "clang++-22";

pub struct Lab {
    pub sandbox: Sandbox,
    cudrive: PathBuf,
    sccache_server: Option<Child>,
}

impl Lab {
    /// A lab for `cudrive`, with what `contender` needs besides.
    pub fn for_contender(contender: Contender, cudrive: &Path) -> Self {
        let mut lab = Self::alone(cudrive);
        match contender {
            Sccache => lab.start_sccache(),
            // Plain clang includes this header of cuRAND, which is not installed.
            Clang => _ = lab.sandbox.write("stand-ins/curand_mtgp32_kernel.h", ""),
            _ => {}
        }
        lab
    }

    /// Starts sccache's server, in place of the one that runs.
    pub fn start_sccache(&mut self) {
        self.stop_sccache();
        let sandbox = &mut self.sandbox;
        let private = sandbox.root().join("run");
        sandbox
            .set("SCCACHE_SERVER_UDS", private.join("sccache"))
            .set("SCCACHE_IDLE_TIMEOUT", "0");
        let server = sandbox
            .command(tool("sccache"), "")
            .env("SCCACHE_START_SERVER", "1");
        let server = server.env("SCCACHE_NO_DAEMON", "1").env("TMPDIR", &private);
        let sccache_server = server.into_std().stderr(Stdio::null()).spawn().unwrap();
        while !private.join("sccache").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.sccache_server = Some(sccache_server);
    }

    fn stop_sccache(&mut self) {
        if let Some(mut server) = self.sccache_server.take() {
            server.kill().unwrap();
            server.wait().unwrap();
            fs_err::remove_file(self.sandbox.root().join("run/sccache")).unwrap();
        }
    }

    /// A path in the lab at which nothing is.
    pub fn unused_path(&self, name: &str) -> PathBuf {
        let mut paths = (1..).map(|number| self.sandbox.path(format!("{name}-{number}")));
        paths.find(|path| !path.exists()).unwrap()
    }

    /// A lab for the program `cudrive` alone, with cache and data directories of its own.
    pub fn alone(cudrive: &Path) -> Self {
        let mut sandbox = Sandbox::on(TOOLKIT);
        sandbox.set("CUDRIVE_CLANG", CLANG);
        let lab = Self {
            sandbox,
            cudrive: cudrive.into(),
            sccache_server: None,
        };
        lab.empty_cudrives_cache();
        lab
    }

    /// Reads the compilers into memory, so that whoever goes first does not pay for that.
    pub fn warm_up(&self) {
        for contender in Contender::CUDRIVE {
            self.compile(contender, &[80])
                .args(["--no-cache", "k.cu"])
                .ok();
        }
    }

    /// This lab's cudrive, with `line` split into words as a shell would.
    pub fn cudrive(&self, line: &str) -> Cmd<'_> {
        self.sandbox.command(&self.cudrive, line)
    }

    /// Leaves what cudrive remembers of the toolchain, as on a machine that has compiled before.
    pub fn empty_cudrives_cache(&self) {
        self.cudrive("cache clear").ok();
        for contender in Contender::CUDRIVE {
            self.compile(contender, &[80]).args(["--plan", "k.cu"]).ok();
        }
    }

    /// An optimised compile for these compute capabilities; the caller adds the files.
    pub fn compile(&self, contender: Contender, targets: &[u32]) -> Cmd<'_> {
        self.command(&self.words(contender, targets))
    }

    /// A program and its arguments.
    pub fn command(&self, words: &[OsString]) -> Cmd<'_> {
        self.sandbox.command(&words[0], "").args(&words[1..])
    }

    /// The tree whose `bin/nvcc` a build system calls: the toolkit, or cudrive's view of it.
    pub fn cuda_home(&self, contender: Contender) -> PathBuf {
        let front_end = match contender {
            CudriveNvidia => "nvidia",
            CudriveClang => "clang",
            _ => return TOOLKIT.lib_dir().parent().unwrap().into(),
        };
        let line = format!("env --frontend={front_end} -- printenv CUDA_HOME");
        self.cudrive(&line).ok().stdout.trim_end().into()
    }

    /// Makes CMake, and the build that it writes, use the contender. The wheels' nvcc must be told where its libraries are.
    pub fn adopting<'a>(&self, contender: Contender, command: Cmd<'a>) -> Cmd<'a> {
        let command = command.env("CUDACXX", self.cuda_home(contender).join("bin/nvcc"));
        match contender.is_cudrive() {
            true => command,
            false => command.env("LIBRARY_PATH", TOOLKIT.lib_dir()),
        }
    }

    /// Every contender embeds a cubin and PTX for each target.
    pub fn words(&self, contender: Contender, targets: &[u32]) -> Vec<OsString> {
        let path = |path: PathBuf| path.display().to_string();
        let nvcc = path(TOOLKIT.program("nvcc"));
        let home = path(TOOLKIT.lib_dir().with_file_name(""));
        let mut words = match contender {
            Nvcc => vec![nvcc],
            NvccThreads => vec![nvcc, "-t2".into()],
            Ccache => vec![path(tool("ccache")), nvcc],
            Sccache => vec![path(tool("sccache")), nvcc],
            Clang => vec![
                path(tool(CLANG)),
                format!("--cuda-path={home}"),
                format!("-isystem{home}include/cccl"),
                "-idirafterstand-ins".into(),
                "--cuda-include-ptx=all".into(),
                "-Wno-unknown-cuda-version".into(),
            ],
            CudriveNvidia => vec![path(self.cudrive.clone()), "--frontend=nvidia".into()],
            CudriveClang => vec![path(self.cudrive.clone()), "--frontend=clang".into()],
        };
        words.extend(targets.iter().map(|sm| match contender {
            Clang => format!("--cuda-gpu-arch=sm_{sm}"),
            _ => format!("-gencode=arch=compute_{sm},code=[sm_{sm},compute_{sm}]"),
        }));
        words.extend(["-O3", "-c"].map(String::from));
        words.into_iter().map(OsString::from).collect()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.stop_sccache();
    }
}
