//! A clang step's command, taken apart into what a precompiled header shares with it and the rest.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::macros::{IdentifierSet, Macro};
use super::spelling::{HERE, NameFlags};
use crate::flags::{FlagEffect, Tool, ValueKind};
use crate::inputs::scan::words;
use crate::inputs::{ToolCall, fixed_words};
use crate::plan::{Action, Arg, Command, Step, StepKind, Vars, parse_flags};
use crate::store::{Digest, Key};

/// The part of a pass's command that its precompiled headers are built with.
pub struct Recipe<'a> {
    call: &'a ToolCall<'a>,
    /// All flags but those for this source alone, and but the macros.
    shared: Vec<Arg>,
    pub macros: Vec<Macro>,
    key: Key,
}

impl<'a> Recipe<'a> {
    /// The recipe, unless a flag rules precompiled headers out. `dir` is where they are kept, which
    /// clang records in them.
    pub fn of(call: &'a ToolCall<'a>, dir: &Path) -> Option<Self> {
        if call.flags.has_effect(FlagEffect::NoPrecompiledHeader)
            || call.undeclared_files().next().is_some()
        {
            return None;
        }
        let (shared, macros) = split(&call.command.args, call.step.source.as_deref()?);
        let mut key = Key::new("precompiled header");
        key.add("directory", dir.as_os_str().as_bytes());
        call.describe(&shared, &mut key);
        Some(Self {
            call,
            shared,
            macros,
            key,
        })
    }

    /// The key of something about a layer's `text` on top of the layer `below`.
    pub fn key(&self, what: &str, below: Option<Digest>, text: &[u8]) -> Digest {
        let mut key = self.key.clone();
        key.add("what", what);
        below.inspect(|below| key.add("below", below.as_bytes()));
        key.add("text", text);
        key.digest()
    }

    fn words(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.shared.iter().map(Arg::leading_text)
    }

    pub fn name_flags(&self) -> NameFlags {
        // Without /proc, clang would not take the name that marks relative ones.
        let ignores_maps =
            self.call.flags.has_effect(FlagEffect::Sanitizes) || !Path::new(HERE).exists();
        NameFlags::of(self.words(), ignores_maps)
    }

    /// Whether a flag has clang break long messages into lines.
    pub fn limits_columns(&self) -> bool {
        self.words()
            .any(|word| word.starts_with(b"-fmessage-length=") && !word.ends_with(b"=0"))
    }

    /// A warning that the flags ask for, and that clang works out from state which it does not save.
    pub fn forgotten_warning(&self) -> Option<&'static str> {
        const FORGOTTEN: [&str; 7] = [
            "everything",
            "packed",
            "padded",
            "padded-bitfield",
            "unsafe-buffer-usage",
            "unused-macros",
            "unused-private-field",
        ];
        let mut asked = self
            .words()
            .filter_map(|word| word.strip_prefix(b"-Werror=").or(word.strip_prefix(b"-W")));
        asked.find_map(|name| FORGOTTEN.into_iter().find(|known| name == known.as_bytes()))
    }

    /// The words in the shared flags. `-Wp,-DA=B` among them makes use of a macro `B`.
    pub fn other_words(&self) -> IdentifierSet {
        self.words()
            .flat_map(words)
            .flat_map(|word| {
                [
                    word,
                    word.strip_prefix(b"D")
                        .or(word.strip_prefix(b"U"))
                        .unwrap_or(word),
                ]
            })
            .map(<[u8]>::to_vec)
            .collect()
    }

    /// A step with the shared flags, `macros` and `rest`.
    pub fn step(
        &self,
        kind: StepKind,
        macros: &[Macro],
        rest: impl IntoIterator<Item = Arg>,
    ) -> Step {
        let macros = macros.iter().map(|flag| Arg::text(&flag.0));
        let args = self
            .shared
            .iter()
            .cloned()
            .chain(macros)
            .chain(rest)
            .collect();
        let (pass, program) = (self.call.step, self.call.command.program.clone());
        let here = ("PWD".into(), HERE.into());
        Step {
            env: Vars::new(pass.env.iter().cloned().chain([here]).collect()),
            source: pass.source.clone(),
            target: pass.target,
            ..Step::new(kind, Action::Spawn(Command { program, args }))
        }
    }
}

/// The flags that a precompiled header shares with the source, and the macros among them.
fn split(args: &[Arg], source: &Path) -> (Vec<Arg>, Vec<Macro>) {
    let (mut shared, mut macros) = (Vec::new(), Vec::new());
    for flag in parse_flags(Tool::CudaClang, args) {
        let is_for_this_source = flag.has(FlagEffect::ListsHeaders)
            || flag.value_kind() == ValueKind::Output
            || (flag.is_operand() && flag.words()[0] == source);
        match fixed_words(&flag, args) {
            Some(_) if is_for_this_source => {}
            Some(words) if flag.has(FlagEffect::Macro) => {
                macros.push(Macro(OsString::from_iter(words)));
            }
            words => shared.extend(words.into_iter().flatten().map(Arg::text)),
        }
    }
    (shared, macros)
}
