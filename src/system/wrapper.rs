//! Programs that run a compiler, and so say nothing of which one.

use std::io::Read;
use std::path::Path;

use super::files;

/// Whether `program` has the name of one that stands in front of a compiler.
pub fn is_launcher(program: &Path) -> bool {
    ["ccache", "sccache", "distcc", "icecc"].contains(&files::name(program))
}

/// Whether `tool` is a link to a launcher, under the compiler's name.
pub fn leads_to_launcher(tool: &Path) -> bool {
    tool.canonicalize().is_ok_and(|real| is_launcher(&real))
}

/// Whether `tool` is a script or a launcher: its answers can change while it does not.
pub fn is_wrapper(tool: &Path) -> bool {
    let mut magic = [0; 4];
    let read = files::open(tool).is_some_and(|mut file| file.read_exact(&mut magic).is_ok());
    !read || magic != object::elf::ELFMAG || leads_to_launcher(tool)
}
