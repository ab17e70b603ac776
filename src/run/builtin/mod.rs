//! The steps that cudrive does itself.

mod depfile;
mod draft;
mod lines;
mod module_id;
mod publish;

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::binary;
use crate::error::{Error, Result};
use crate::plan::{Builtin, CLANG_ID_PLACEHOLDER, File};
use module_id::{Fingerprint, ModuleId};
pub use publish::publish;

/// Does the work of a step for `source`. `path` says where a file lies. Returns the text for
/// standard output, which is where the result of a step with no output goes.
pub fn run(
    builtin: &Builtin,
    source: Option<&Path>,
    path: &dyn Fn(&File) -> PathBuf,
) -> Result<Vec<u8>> {
    let read = |file: &File| fs_err::read(path(file));
    let read_id = |file: &File| ModuleId::read(&path(file));
    let write = |file: &File, content: &[u8]| {
        let output = path(file);
        std::fs::write(&output, content).map_err(|error| Error::cannot_write(&output, &error))
    };
    match builtin {
        Builtin::Stdin { output } => {
            let mut text = Vec::new();
            io::copy(&mut io::stdin(), &mut text)?;
            write(output, &text)
        }
        Builtin::Placeholder { stem, output } => {
            write(output, ModuleId::placeholder(stem).to_string().as_bytes())
        }
        Builtin::Fingerprint {
            seed,
            content,
            output,
        } => {
            let content = content.iter().map(|(form, file)| (*form, path(file)));
            write(output, &Fingerprint::of(seed, content)?.to_bytes())
        }
        Builtin::ModuleId {
            stem,
            place,
            fingerprint,
            output,
        } => {
            let id = Fingerprint::read(&path(fingerprint))?.id(stem, place);
            write(output, id.to_string().as_bytes())
        }
        Builtin::Stamp {
            module_id,
            copies,
            is_kept,
        } => {
            let id = read_id(module_id)?;
            // As with `Publish`, a flag may have kept the tool from writing a file.
            let mut written = copies.iter().filter(|(draft, _)| path(draft).exists());
            written.try_for_each(|(draft, output)| {
                // A stub names itself, and a sanitizer would record the random directory.
                let name = match is_kept {
                    true => File::INTERNAL_PREFIX.into(),
                    false => path(draft).with_file_name(File::INTERNAL_PREFIX),
                };
                let text = read(draft)?.replace(name.as_os_str().as_bytes(), "");
                write(output, &id.stamp(&text))
            })
        }
        Builtin::HostText {
            module_id,
            generated_id,
            text,
            may_defer,
            output,
            id_in_output,
        } => {
            let (id, generated) = (
                read_id(module_id)?,
                fs_err::read_to_string(path(generated_id))?,
            );
            let (text, id) = module_id::host_text(&read(text)?, generated.trim(), id, *may_defer);
            write(output, &text)?;
            write(id_in_output, id.to_string().as_bytes())
        }
        Builtin::Depfile {
            spec,
            passes,
            output,
        } => {
            let passes = passes.iter().map(|pass| (pass.file_type, path(pass)));
            let rule = depfile::rule(spec, source, passes)?;
            let Some(output) = output else {
                return Ok(rule);
            };
            write(output, &rule)
        }
        Builtin::FillFatbin {
            object,
            fatbin,
            module_id,
            output,
        } => {
            let mut object = read(object)?;
            if let Some(id) = module_id {
                object = read_id(id)?.stamp(&object);
            }
            write(output, &binary::fill_fatbin(&object, &read(fatbin)?)?)
        }
        Builtin::FinishPtx {
            ptx,
            module_id,
            output,
        } => {
            let ptx = binary::drop_host_references(&read(ptx)?);
            write(
                output,
                &module_id::stamp(&ptx, CLANG_ID_PLACEHOLDER, read_id(module_id)?.digits()),
            )
        }
        Builtin::Fatbin {
            spec,
            images,
            output,
        } => {
            let images = images.iter().map(read).collect::<io::Result<Vec<_>>>()?;
            write(output, &spec.write(&images)?)
        }
        Builtin::FinishModule {
            object,
            module_id,
            fatbin,
            output,
        } => {
            let id = read_id(module_id)?;
            let object = module_id::stamp(&read(object)?, CLANG_ID_PLACEHOLDER, id.digits());
            write(
                output,
                &binary::finish_module(&object, &id.to_string(), &read(fatbin)?)?,
            )
        }
        Builtin::Publish {
            staged,
            destination,
            overwrite,
        } => publish(&path(staged), &path(destination), *overwrite),
    }
    .map(|()| Vec::new())
}
