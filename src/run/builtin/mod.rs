//! The steps that cudrive does itself.

mod depfile;
mod draft;
mod module_id;
mod publish;

use std::io;
use std::path::{Path, PathBuf};

use crate::binary;
use crate::error::{Error, Result};
use crate::plan::{Builtin, Step};
pub use publish::publish;

/// `inputs` and `output` are the step's files as paths. Returns the text for standard output,
/// which is where the result of a step with no output goes.
pub fn run(
    builtin: &Builtin,
    step: &Step,
    inputs: &[PathBuf],
    output: Option<&Path>,
) -> Result<Vec<u8>> {
    let result = match (builtin, inputs, output) {
        (Builtin::Publish(overwrite), [staged], Some(destination)) => {
            return publish(staged, destination, *overwrite).map(|()| Vec::new());
        }
        (Builtin::Stdin, ..) => {
            let mut text = Vec::new();
            io::copy(&mut io::stdin(), &mut text)?;
            text
        }
        (Builtin::FillFatbin, [object, fatbin], _) => {
            binary::fill_fatbin(&fs_err::read(object)?, &fs_err::read(fatbin)?)?
        }
        (Builtin::FinishModule, [object, id, fatbin], _) => {
            let id = fs_err::read_to_string(id)?;
            binary::finish_module(&fs_err::read(object)?, &id, &fs_err::read(fatbin)?)?
        }
        (Builtin::DropHostReferences, [ptx], _) => {
            binary::drop_host_references(&fs_err::read(ptx)?)
        }
        (Builtin::Fatbin(spec), ..) => {
            let images = inputs.iter().map(fs_err::read);
            spec.write(&images.collect::<io::Result<Vec<_>>>()?)?
        }
        (Builtin::ModuleId { stem, seed }, ..) => module_id::of(stem, seed, inputs)?.into(),
        (Builtin::Depfile(spec), ..) => depfile::rule(spec, step.source.as_deref(), inputs)?,
        (
            Builtin::Publish(_)
            | Builtin::FillFatbin
            | Builtin::FinishModule
            | Builtin::DropHostReferences,
            ..,
        ) => {
            return Err(Error::new(format!("{} has the wrong files", step.title())));
        }
    };
    match output {
        Some(output) => std::fs::write(output, result)
            .map(|()| Vec::new())
            .map_err(|error| Error::cannot_write(output, &error)),
        None => Ok(result),
    }
}

/// Calls `each` with every line of a file, which may be large, with its line ending.
fn for_each_line(path: &Path, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    use bstr::io::BufReadExt;
    io::BufReader::with_capacity(1 << 16, fs_err::File::open(path)?).for_byte_line_with_terminator(
        |line| {
            each(line);
            Ok(true)
        },
    )
}

/// What follows the number in `# 12 "file" 1 3`.
fn line_marker(line: &[u8]) -> Option<&[u8]> {
    let numbered = line.strip_prefix(b"# ")?;
    let digits = numbered
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    numbered[digits..]
        .strip_prefix(b" \"")
        .filter(|_| digits > 0)
}
