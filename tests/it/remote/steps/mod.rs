//! Steps on a Remote Execution farm.

mod equality;
mod faults;
mod go_between;
mod load;

use super::servers::CacheServer;
use crate::support::{Cmd, Output, Sandbox, Span, Toolkit};

/// A kernel that ptxas assembles in a few milliseconds.
const PTX: &str =
    ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k()\n{\nret;\n}\n";
const ASSEMBLE: &str = "-arch=sm_80 -cubin k.ptx";

/// A machine that sends every step that it can, and has no cache to hide that. It has `k.ptx` too.
fn client(toolkit: Toolkit) -> Sandbox {
    let mut sandbox = Sandbox::on(toolkit);
    sandbox
        .set("CUDRIVE_REMOTE_STEPS", "all")
        .set("CUDRIVE_REMOTE_TIMEOUT", "10m")
        .set("CUDRIVE_CACHE", "off");
    sandbox.write("k.ptx", PTX);
    sandbox
}

/// A compile that has used a farm.
struct Sent {
    output: Output,
    steps: Vec<Span>,
}

impl Sent {
    fn run(sandbox: &Sandbox, farm: &impl CacheServer, command: Cmd) -> Self {
        let _ = fs_err::remove_file(sandbox.path("trace.json"));
        let command = command.env("CUDRIVE_TRACE", sandbox.path("trace.json"));
        Self {
            output: command.env("CUDRIVE_REMOTE_EXEC", farm.url()).run(),
            steps: sandbox.trace("trace.json"),
        }
    }

    /// The kinds of the steps whose results are the farm's, sorted.
    fn remote_kinds(&self) -> Vec<&str> {
        let remote = self.steps.iter().filter(|step| is_remote(step));
        let mut kinds = Vec::from_iter(remote.map(|step| step.kind.as_str()));
        kinds.sort_unstable();
        kinds
    }

    fn total(&self, field: &str) -> u64 {
        let values = self.steps.iter().map(|step| step.args[field].as_u64());
        values.flatten().sum()
    }
}

fn is_remote(step: &Span) -> bool {
    step.args["place"] == "farm"
}

fn size_of_ptxas(sandbox: &Sandbox) -> u64 {
    let ptxas = sandbox.toolkit().program("ptxas");
    fs_err::metadata(ptxas).unwrap().len()
}
