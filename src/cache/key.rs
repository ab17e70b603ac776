//! Whether a step's result may be stored, and under which key.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::intermediates::Intermediates;
use crate::flags::FlagEffect;
use crate::inputs::{Files, InputContext, ToolCall, Uncacheable};
use crate::plan::{Action, Caching, File, Step, scratch_names};
use crate::store::{Digest, Key};

/// A step whose result may be stored, as far as its command shows.
pub struct CacheableStep<'a> {
    step: &'a Step,
    /// `None` for a step that cudrive does itself.
    pub call: Option<ToolCall<'a>>,
}

impl<'a> CacheableStep<'a> {
    pub fn of(step: &'a Step, inputs: &InputContext<'a>) -> Result<Self, Uncacheable> {
        let call = match (step.policy.caching, &step.action) {
            (Caching::Never, _) => return Err(Uncacheable::NeverStored),
            (Caching::UnknownTool, _) => return Err(Uncacheable::UnknownTool),
            (_, Action::Builtin(_)) => None,
            _ => Some(ToolCall::of(step, inputs)?),
        };
        if !step.has_storable_outputs() {
            return Err(Uncacheable::DirectOutput);
        }
        Ok(Self { step, call })
    }

    /// The files outside the scratch directory whose content is in the key.
    pub fn outside_files(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.step.inputs.iter().filter_map(File::outside_scratch);
        inputs.chain(self.call.iter().flat_map(ToolCall::undeclared_files))
    }

    /// The directories that the command names, or whose files it does.
    pub fn searched_dirs(&self) -> impl Iterator<Item = &Path> {
        let compilers = self.call.iter().filter(|call| call.tool.is_compiler);
        let named = compilers.flat_map(|call| call.flags.values_with(FlagEffect::SearchesHeaders));
        let holders = self.outside_files().filter_map(Path::parent);
        named.map(Path::new).chain(holders).chain([Path::new("")])
    }

    pub fn key(&self, files: &Files, scratch: &Intermediates) -> Result<Key, Uncacheable> {
        let mut key = Key::new("step");
        key.add("kind", self.step.kind.to_string());
        if let Action::Builtin(builtin) = &self.step.action {
            let parameters = postcard::to_stdvec(builtin).map_err(|_| Uncacheable::UnknownTool)?;
            let digest = Digest::of(&parameters).to_string();
            key.add_named("settings", "from the command line", digest);
            let source = self.step.source.as_deref().unwrap_or("".as_ref());
            key.add("source", source.as_os_str().as_bytes());
        }
        if let Some(call) = &self.call {
            call.describe(&call.command.args, &mut key);
        }
        let mut add_input = |name: &Path, digest: Option<Digest>| {
            let digest = digest.ok_or_else(|| Uncacheable::SpecialInput(name.to_owned()))?;
            key.add_named("input", name.as_os_str().as_bytes(), digest.to_string());
            Ok(())
        };
        for path in self.outside_files() {
            add_input(
                path,
                files
                    .status(path)
                    .and_then(|status| files.digest(path, status)),
            )?;
        }
        for file in self.step.inputs.iter().filter(|file| file.is_scratch()) {
            add_input(file.path.spelling(), scratch.digest(file))?;
        }
        scratch_names(&self.step.outputs).for_each(|name| key.add("output", name.as_bytes()));
        Ok(key)
    }
}
