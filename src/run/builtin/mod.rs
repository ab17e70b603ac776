//! The steps that cudrive does itself.

mod depfile;
mod draft;
mod module_id;
mod publish;

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::binary;
use crate::error::{Error, Result};
use crate::plan::clang::UNIT_ID_HASH;
use crate::plan::{Builtin, File, Step};
use module_id::{Fingerprint, ModuleId};
pub use publish::publish;

/// `inputs` and `outputs` are the step's files as paths. Returns the text for standard output,
/// which is where the result of a step with no output goes.
pub fn run(
    builtin: &Builtin,
    step: &Step,
    inputs: &[PathBuf],
    outputs: &[PathBuf],
) -> Result<Vec<u8>> {
    let results = match (builtin, inputs, outputs) {
        (Builtin::Publish(overwrite), [staged], [destination]) => {
            return publish(staged, destination, *overwrite).map(|()| Vec::new());
        }
        (Builtin::Stamp { is_kept }, [id, drafts @ ..], _) => {
            let id = ModuleId::read(id)?;
            // As with `Publish`, a flag may have kept the tool from writing a file.
            for (draft, output) in drafts
                .iter()
                .zip(outputs)
                .filter(|(draft, _)| draft.exists())
            {
                // A stub names itself, and a sanitizer would record the random directory.
                let name = match is_kept {
                    true => File::DRAFT.into(),
                    false => draft.with_file_name(File::DRAFT),
                };
                let text = fs_err::read(draft)?.replace(name.as_os_str().as_bytes(), "");
                write(output, &id.stamp(&text))?;
            }
            return Ok(Vec::new());
        }
        (Builtin::HostText { may_defer }, [id, generated, draft], _) => {
            let (id, generated) = (ModuleId::read(id)?, fs_err::read_to_string(generated)?);
            let (text, id) =
                module_id::host_text(&fs_err::read(draft)?, generated.trim(), id, *may_defer);
            vec![text, id.to_string().into()]
        }
        _ => vec![one_result(builtin, step, inputs)?],
    };
    if outputs.is_empty() {
        return Ok(results.concat());
    }
    let mut files = outputs.iter().zip(results);
    files.try_for_each(|(output, result)| write(output, &result))?;
    Ok(Vec::new())
}

fn one_result(builtin: &Builtin, step: &Step, inputs: &[PathBuf]) -> Result<Vec<u8>> {
    Ok(match (builtin, inputs) {
        (Builtin::Stdin, _) => {
            let mut text = Vec::new();
            io::copy(&mut io::stdin(), &mut text)?;
            text
        }
        (Builtin::FillFatbin, [object, fatbin, id @ ..]) => {
            let mut object = fs_err::read(object)?;
            if let [id] = id {
                object = ModuleId::read(id)?.stamp(&object);
            }
            binary::fill_fatbin(&object, &fs_err::read(fatbin)?)?
        }
        (Builtin::FinishModule, [object, id, fatbin]) => {
            let id = ModuleId::read(id)?;
            let object = module_id::stamp(&fs_err::read(object)?, UNIT_ID_HASH, id.digits());
            binary::finish_module(&object, &id.to_string(), &fs_err::read(fatbin)?)?
        }
        (Builtin::FinishPtx, [ptx, id]) => {
            let ptx = binary::drop_host_references(&fs_err::read(ptx)?);
            module_id::stamp(&ptx, UNIT_ID_HASH, ModuleId::read(id)?.digits())
        }
        (Builtin::Fatbin(spec), _) => {
            let images = inputs.iter().map(fs_err::read);
            spec.write(&images.collect::<io::Result<Vec<_>>>()?)?
        }
        (Builtin::Placeholder { stem }, _) => ModuleId::placeholder(stem).to_string().into(),
        (Builtin::Fingerprint { seed, witnesses }, _) => {
            Fingerprint::of(seed, witnesses, inputs)?.to_bytes()
        }
        (Builtin::ModuleId { stem, place }, [fingerprint]) => Fingerprint::read(fingerprint)?
            .id(stem, place)
            .to_string()
            .into(),
        (Builtin::Depfile(spec), _) => depfile::rule(spec, step.source.as_deref(), inputs)?,
        _ => return Err(Error::new(format!("{} has the wrong files", step.title()))),
    })
}

fn write(output: &Path, content: &[u8]) -> Result<()> {
    std::fs::write(output, content).map_err(|error| Error::cannot_write(output, &error))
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
