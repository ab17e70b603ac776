//! Makes clang's relocatable PTX fit for nvlink.

use bstr::ByteSlice;

/// The array in which clang lists what only the host side uses of other files.
const HOST_REFERENCES: &str = " __clang_gpu_used_external[";

/// Removes clang's list of what the host side uses from relocatable PTX. The list names a kernel as
/// if it were a device function, and nvlink rejects that. nvlink keeps every visible kernel anyway.
pub fn drop_host_references(ptx: &[u8]) -> Vec<u8> {
    let is_list = |line: &[u8]| line.starts_with(b".global") && line.contains_str(HOST_REFERENCES);
    bstr::concat(ptx.lines_with_terminator().filter(|line| !is_list(line)))
}
