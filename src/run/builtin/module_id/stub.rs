//! Keeps a kernel's body from showing in the stub.

use bstr::ByteSlice;

/// What stands before the name of the parameter through which a stub registers its kernels.
const CALLBACK: &str = "__nv_cudaEntityRegisterCallback( void **";
/// The name that cicc gives that parameter where it has made no other temporary.
const FIRST_TEMPORARY: &str = "__T0";

/// The stub with a fixed name for that parameter. cicc numbers it after the temporaries of the device
/// code, so an edit to a kernel would change the host compiler's input.
pub fn with_fixed_parameter(stub: &[u8]) -> Vec<u8> {
    let fixed = |line: &[u8]| {
        let (name, _) = line.split_once_str(CALLBACK)?.1.split_once_str(")")?;
        let uses = [",", ")"].map(|end| {
            (
                [name, end.as_bytes()].concat(),
                [FIRST_TEMPORARY, end].concat(),
            )
        });
        let is_free = name.starts_with(b"__T") && !line.contains_str(FIRST_TEMPORARY);
        is_free
            .then(|| (uses.iter()).fold(line.to_vec(), |line, (old, new)| line.replace(old, new)))
    };
    let lines = stub.lines_with_terminator();
    lines
        .flat_map(|line| fixed(line).unwrap_or_else(|| line.to_vec()))
        .collect()
}

#[test]
fn the_parameter_is_renamed_wherever_it_is_used() {
    let stub = |name: &str| format!("void {CALLBACK}{name}) {{ f({name}); g({name}, __T123); }}\n");
    assert_eq!(
        with_fixed_parameter(stub("__T12").as_bytes()),
        stub("__T0").as_bytes()
    );
}
