//! The steps that cudrive does itself.

mod depfile;
mod draft;
mod module_id;
mod publish;
mod relative;

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::binary;
use crate::error::{Error, Result};
use crate::plan::{Builtin, CLANG_ID_PLACEHOLDER, File, FileType, Step, rename_in_markers};
use module_id::{Fingerprint, HostIds, HostText, ModuleId};
pub use publish::publish;

/// Does the work of a built-in step. `path` says where a file lies. Returns the text for
/// standard output, which is where the result of a step with no output goes.
pub fn run(builtin: &Builtin, step: &Step, path: &dyn Fn(&File) -> PathBuf) -> Result<Vec<u8>> {
    let read = |file: &File| fs_err::read(path(file));
    let read_id = |file: &File| ModuleId::read(&path(file));
    let write = |file: &File, content: &[u8]| {
        let output = path(file);
        std::fs::write(&output, content).map_err(|error| Error::cannot_write(&output, &error))
    };
    let write_with = |file: &File, fill: &dyn Fn(std::fs::File) -> io::Result<()>| {
        let output = path(file);
        let written = std::fs::File::create(&output).and_then(fill);
        written.map_err(|error| Error::cannot_write(&output, &error))
    };
    let base = || (step.base.as_ref()).ok_or_else(|| Error::new("the step has no base directory"));
    let renaming = step.base.as_ref().filter(|base| base.renames_sources);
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
            salt,
        } => {
            let fingerprint = Fingerprint::read(&path(fingerprint))?;
            (salt.iter()).try_for_each(|salt| write(salt, fingerprint.salt(place)))?;
            write(output, fingerprint.id(stem, place).to_string().as_bytes())
        }
        Builtin::Stamp {
            module_id,
            copies,
            is_kept,
        } => {
            let ids = HostIds::read(&path(module_id))?;
            // As with `Publish`, a flag may have kept the tool from writing a file.
            let mut written = copies.iter().filter(|(draft, _)| path(draft).exists());
            written.try_for_each(|(draft, output)| {
                // A stub names itself, and a sanitizer would record the random directory.
                let (old, new) = match is_kept {
                    true => (File::INTERNAL_PREFIX.into(), "".as_ref()),
                    false => (path(draft), output.path.spelling()),
                };
                let text =
                    read(draft)?.replace(old.as_os_str().as_bytes(), new.as_os_str().as_bytes());
                let text = ids.id.stamp(&text);
                if output.file_type != FileType::Stub {
                    return write(output, &text);
                }
                let stub = module_id::with_fixed_parameter(&ids.with_alias(text));
                write_with(output, &|copy| {
                    rename_in_markers(&stub[..], copy, |name| renaming?.real_name(name))
                })
            })
        }
        Builtin::HostText {
            module_id,
            generated_id,
            text,
            salt,
            output,
            id_in_output,
        } => {
            let (id, generated) = (
                read_id(module_id)?,
                fs_err::read_to_string(path(generated_id))?,
            );
            let text = HostText {
                path: &path(text),
                generated: generated.trim(),
            };
            let ids = match salt {
                Some(salt) => text.deferred_ids(&id.stem, &read(salt)?)?,
                None => HostIds::plain(id),
            };
            write_with(output, &|copy| text.write(copy, &ids, renaming))?;
            write(id_in_output, ids.to_string().as_bytes())
        }
        Builtin::RelativeText { text, output } => {
            let base = base()?;
            write_with(output, &|copy| relative::text(&path(text), copy, base))
        }
        // As with `Publish`, a flag may have kept the tool from writing a file.
        Builtin::RelativePtx { ptx, .. } if !path(ptx).exists() => Ok(()),
        Builtin::RelativePtx {
            directory,
            ptx,
            output,
        } => {
            let base = base()?;
            write_with(output, &|copy| {
                relative::ptx(&path(ptx), copy, base, directory)
            })
        }
        Builtin::Depfile {
            spec,
            passes,
            output,
        } => {
            let passes = passes.iter().map(|pass| (pass.file_type, path(pass)));
            let rule = depfile::rule(spec, step.source.as_deref(), passes)?;
            let Some(output) = output else {
                return Ok(rule);
            };
            write(output, &rule)
        }
        Builtin::FillFatbin {
            object,
            fatbin,
            ids,
            output,
        } => {
            let mut object = read(object)?;
            if let Some([id, host_ids]) = ids {
                object = HostIds::read(&path(host_ids))?.stamp_object(&object, &read_id(id)?)?;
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
