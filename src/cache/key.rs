//! Whether a step's result may be stored, and under which key.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::intermediates::{Content, Intermediates};
use super::outline::Outline;
use crate::flags::{FlagEffect, Tool};
use crate::inputs::{
    InputContext, Names, Omission, Places, RootNames, Spelling, ToolCall, Uncacheable, bytes,
    is_within, replace_dirs,
};
use crate::plan::{
    Action, Builtin, Caching, File, PathUse, STEADY_CWD, Step, escape_for_make, scratch_names,
};
use crate::store::{Digest, Key};

/// A step whose result may be stored, as far as its command shows.
pub struct CacheableStep<'a> {
    pub step: &'a Step,
    /// `None` for a step that cudrive does itself.
    pub call: Option<ToolCall<'a>>,
    inputs: &'a InputContext<'a>,
}

/// A step's key, with what it leaves out.
pub struct StepKey {
    pub key: Key,
    pub places: Places,
    /// The paths among the arguments that would move with a place.
    pub moving: Vec<PathBuf>,
    /// The digests of the inputs' line numbers, where the key leaves those out. Only messages hold them.
    pub lines: Vec<Digest>,
    /// Whether the directories in the inputs' line markers are among the places.
    pub omits_names: bool,
}

impl<'a> CacheableStep<'a> {
    pub fn of(step: &'a Step, inputs: &'a InputContext<'a>) -> Result<Self, Uncacheable> {
        let call = match (step.policy.caching, &step.action) {
            (Caching::Never, _) => return Err(Uncacheable::NeverStored),
            (Caching::UnknownTool, _) => return Err(Uncacheable::UnknownTool),
            (_, Action::Builtin(_)) => None,
            _ => Some(ToolCall::of(step, inputs)?),
        };
        if !step.has_storable_outputs() {
            return Err(Uncacheable::DirectOutput);
        }
        Ok(Self { step, call, inputs })
    }

    /// The files outside the scratch directory whose content is in the key.
    pub fn outside_files(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.step.inputs.iter().filter_map(File::outside_scratch);
        inputs.chain(self.undeclared_files())
    }

    fn undeclared_files(&self) -> impl Iterator<Item = &Path> {
        self.call.iter().flat_map(ToolCall::undeclared_files)
    }

    /// The directories that the command names, or whose files it does.
    pub fn searched_dirs(&self) -> impl Iterator<Item = &Path> {
        let compilers = self.call.iter().filter(|call| call.tool.is_compiler);
        let named = compilers.flat_map(|call| call.flags.values_with(FlagEffect::SearchesHeaders));
        let holders = self.outside_files().filter_map(Path::parent);
        named.map(Path::new).chain(holders).chain([Path::new("")])
    }

    pub fn has(&self, effect: FlagEffect) -> bool {
        (self.call.as_ref()).is_some_and(|call| call.flags.has_effect(effect))
    }

    pub fn is_compiler(&self) -> bool {
        self.call.as_ref().is_some_and(|call| call.tool.is_compiler)
    }

    pub fn key(&self, scratch: &Intermediates) -> Result<StepKey, Uncacheable> {
        let base = self.step.base.as_ref();
        let mut key = self.key_under(base.map(|base| base.dir.as_path()), scratch)?;
        if let Some(base) = base {
            key.key
                .add("renamed sources", base.renames_sources.to_string());
        }
        Ok(key)
    }

    /// A key that is the same for two steps if they would have one key with `base` for their base directory.
    pub fn key_as_if(&self, base: &Path, scratch: &Intermediates) -> Result<Key, Uncacheable> {
        let mut key = self.key_under(Some(base), scratch)?.key;
        key.add("as if", "under a base directory");
        Ok(key)
    }

    fn key_under(
        &self,
        base: Option<&Path>,
        scratch: &Intermediates,
    ) -> Result<StepKey, Uncacheable> {
        let is_imagined = base.is_some() && self.step.base.is_none();
        let unreadable = |name: &Path| Uncacheable::SpecialInput(name.to_owned());
        let in_scratch = self.step.inputs.iter().filter(|file| file.is_scratch());
        let contents = in_scratch
            .map(|file| scratch.content(file).map(|it| (file, it)).ok_or(file))
            .collect::<Result<Vec<_>, _>>()
            .map_err(|file| unreadable(file.path.spelling()))?;
        let outlines = contents.iter().filter_map(|(_, it)| it.outline.as_ref());
        let omission = self.omission(outlines, is_imagined);
        let mut spelling = Spelling::new(omission, self.inputs.roots, base);
        let pwd = self.call.as_ref().and_then(|call| call.tool.var("PWD"));
        let is_steady = is_imagined || base.is_some() && pwd == Some(STEADY_CWD.as_ref());
        spelling.has_steady_cwd = is_steady && !self.has(FlagEffect::RecordsSourcePath);

        let mut key = Key::new("step");
        key.add("kind", self.step.kind.to_string());
        if let Action::Builtin(builtin) = &self.step.action {
            self.describe_builtin(builtin, &spelling, &mut key)?;
        }
        if let Some(call) = &self.call {
            call.describe_in(&mut spelling, &call.command.args, &mut key);
        }
        let files = &self.inputs.files;
        let declared = self.step.inputs.iter().filter(|file| !file.is_scratch());
        let declared = declared.map(|file| (file.path.spelling(), spelling.of_input(&file.path)));
        let undeclared = (self.undeclared_files())
            .map(|path| (path, spelling.of_name(path.as_os_str().as_bytes())));
        for (path, name) in declared.chain(undeclared) {
            let digest = (files.status(path)).and_then(|status| files.digest(path, status));
            key.add_named(
                "input",
                name,
                digest.ok_or_else(|| unreadable(path))?.to_string(),
            );
        }
        let mut lines = Vec::new();
        for (file, content) in &contents {
            lines.extend(self.describe_input(file, content, &mut spelling, &mut key));
        }
        scratch_names(&self.step.outputs).for_each(|name| key.add("output", name.as_bytes()));
        Ok(StepKey {
            key,
            omits_names: spelling.omits_all(),
            places: spelling.places,
            moving: spelling.moving,
            lines,
        })
    }

    /// How much of its paths this step's output is sure not to hold.
    fn omission<'o>(
        &self,
        mut outlines: impl Iterator<Item = &'o Outline>,
        is_imagined: bool,
    ) -> Omission {
        use FlagEffect::{RecordsDirectory, RecordsSourcePath};
        let is_garbled = |outline: &Outline| {
            self.step.policy.paths == PathUse::ReportsPlainNames && !outline.names.are_plain()
        };
        let may_record = self.step.policy.paths == PathUse::Records
            || self.has(RecordsDirectory)
            || self.call.is_some() && outlines.any(|it| it.reads_positions || is_garbled(it));
        // NVIDIA's tools have no prefix maps. They get relative names, which need no omission.
        let maps_base = self.is_compiler() || self.call.is_none() || is_imagined;
        match (self.has(RecordsSourcePath), may_record, maps_base) {
            (true, ..) | (_, true, false) => Omission::Tool,
            (_, true, true) => self.root_names().map_or(Omission::Base, Omission::Roots),
            (_, false, _) => Omission::All,
        }
    }

    /// How the step comes by the names of the toolkit's headers, if those can follow the toolkit.
    fn root_names(&self) -> Option<RootNames> {
        let (roots, cwd) = (self.inputs.roots, &self.inputs.env.cwd);
        if (roots.inner_first().iter()).any(|(_, dir)| is_within(cwd, dir)) {
            return None;
        }
        let Some(call) = &self.call else {
            return Some(RootNames::Copied);
        };
        let maps = ["-ffile-prefix-map", "-fmacro-prefix-map"].into_iter();
        let mut mapped = (maps.flat_map(|flag| call.flags.values(flag)))
            .map(|map| map.as_bytes().split_str("=").next().unwrap_or_default());
        let is_map_of = |map: &[u8], dir: &Path| map.strip_suffix(b"/") == Some(bytes(dir));
        if self.step.policy.writes_source_text {
            // Any other map could leave a part of the toolkit's path in `__FILE__`, where no pin would see it.
            let base = self.step.base.iter().map(|base| &base.dir);
            let known = base.chain([&roots.toolkit, &roots.view]);
            return mapped
                .all(|map| known.clone().any(|dir| is_map_of(map, dir)))
                .then_some(RootNames::Preprocessed);
        }
        let is_clang = self.step.policy.tool == Some(Tool::CudaClang);
        (is_clang && !call.flags.has_debug_info() && mapped.any(|it| is_map_of(it, &roots.view)))
            .then_some(RootNames::Mapped)
    }

    fn describe_builtin(
        &self,
        builtin: &Builtin,
        spelling: &Spelling,
        key: &mut Key,
    ) -> Result<(), Uncacheable> {
        let mut builtin = builtin.clone();
        if let Builtin::Depfile { spec, .. } = &mut builtin {
            let of_name = |path: &Path| spelling.of_name(path.as_os_str().as_bytes());
            key.add(
                "source",
                of_name(self.step.source.as_deref().unwrap_or("".as_ref())),
            );
            for dir in &mut spec.system_dirs {
                *dir = OsString::from_vec(of_name(dir)).into();
            }
            for (dir, mark) in spelling.marked_dirs() {
                let dir = escape_for_make(dir);
                let target = replace_dirs(spec.target.as_bytes(), &[(dir.as_bytes(), mark)]);
                spec.target = OsString::from_vec(target);
            }
        }
        let parameters = postcard::to_stdvec(&builtin).map_err(|_| Uncacheable::UnknownTool)?;
        let digest = Digest::of(&parameters).to_string();
        key.add_named("a setting", "from the command line", digest);
        Ok(())
    }

    /// Adds a scratch file to the key. Returns the digest of its line numbers, if the key leaves them out.
    fn describe_input(
        &self,
        file: &File,
        content: &Content,
        spelling: &mut Spelling,
        key: &mut Key,
    ) -> Option<Digest> {
        let name = file.path.spelling().as_os_str().as_bytes();
        let Some(outline) = &content.outline else {
            key.add_named("input", name, content.digest.to_string());
            return None;
        };
        let skips_lines = self.is_compiler() && self.step.policy.paths == PathUse::Reports;
        let text = if skips_lines {
            outline.code
        } else {
            outline.whole
        };
        key.add_named("input", name, text.to_string());
        if spelling.omits_all() {
            spelling.places.names.append(&outline.names);
            return skips_lines.then_some(outline.lines);
        }
        if skips_lines {
            key.add_named("line numbers in", name, outline.lines.to_string());
        }
        // A name that is spelt from a mark has a NUL of its own, so no two lists run together.
        let spelt = (spelling.marked_dirs().next())
            .map(|_| Names::from_iter(outline.names.iter().map(|it| spelling.of_name(it))));
        let names = Digest::of(spelt.as_ref().unwrap_or(&outline.names).as_bytes());
        key.add_named("paths in", name, names.to_string());
        None
    }
}
