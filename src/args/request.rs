//! One call of the compiler, with option files and variables expanded and its meaning worked out.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::debug::DeviceDebug;
use super::dependencies::DependencyRequest;
use super::input::{Input, InputKind};
use super::item::{Item, ItemList};
use super::mode::Mode;
use super::table::Opt;
use super::targets::{Gencode, TargetName, TargetRequest};
use crate::cuda::Target;
use crate::flags::{FlagList, Tool};

/// What one call asks for. Whatever several options decide together is resolved once, here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    items: ItemList,
    mode: Mode,
    inputs: Vec<(PathBuf, InputKind)>,
    targets: TargetRequest,
    device_debug: DeviceDebug,
    dependencies: DependencyRequest,
    is_rdc: bool,
    keep_dir: Option<PathBuf>,
    host_flags: FlagList,
    linker_flags: FlagList,
}

/// A call with no arguments.
impl Default for Request {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Request {
    pub(super) fn new(items: Vec<Item>) -> Self {
        let items = ItemList(items);
        let language = items.value(Opt::Language);
        let inputs = items.0.iter().filter_map(|item| match item {
            Item::Input(path) => Some((path.clone(), InputKind::of(path, language))),
            _ => None,
        });
        let keeps = items.has(Opt::Keep) || items.has(Opt::SaveTemps);
        let host_words = items.words_for(Opt::Xcompiler, Opt::ForwardToCompiler);
        Self {
            mode: Mode::of(&items),
            inputs: inputs.collect(),
            targets: TargetRequest::of(&items),
            device_debug: DeviceDebug::of(&items),
            dependencies: DependencyRequest::of(&items),
            is_rdc: items.has(Opt::DeviceC) || items.value(Opt::Rdc) == Some("true".as_ref()),
            keep_dir: keeps.then(|| items.value(Opt::KeepDir).unwrap_or_default().into()),
            host_flags: FlagList::parse(Tool::Compiler, host_words),
            linker_flags: FlagList::for_linker(
                &items.words_for(Opt::Xlinker, Opt::ForwardToLinker),
            ),
            items,
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        (self.inputs.iter()).map(|(path, kind)| Input { path, kind: *kind })
    }

    pub fn targets(&self) -> &TargetRequest {
        &self.targets
    }

    pub fn device_debug(&self) -> DeviceDebug {
        self.device_debug
    }

    pub fn dependencies(&self) -> &DependencyRequest {
        &self.dependencies
    }

    /// Whether device code is relocatable.
    pub fn is_rdc(&self) -> bool {
        self.is_rdc
    }

    /// With `--keep`, where intermediate files go.
    pub fn keep_dir(&self) -> Option<&Path> {
        self.keep_dir.as_deref()
    }

    /// The user's flags for the host compiler: `-Xcompiler`, then the options that are forwarded.
    pub fn host_flags(&self) -> &FlagList {
        &self.host_flags
    }

    /// The user's flags for the linker: `-Xlinker`, then the options that are forwarded.
    pub fn linker_flags(&self) -> &FlagList {
        &self.linker_flags
    }

    /// The most steps that may run at once, if `-t` caps it.
    pub fn thread_cap(&self) -> Option<usize> {
        self.value(Opt::Threads)?
            .to_str()?
            .parse()
            .ok()
            .filter(|&threads| threads > 1)
    }

    /// The same call with this `-arch` in place of its own.
    pub fn with_arch(&self, target: Target) -> Self {
        let arch = TargetName::Real(target);
        let mut request = self.replacing(&[Opt::Arch], [Item::option(Opt::Arch, &arch)]);
        request.targets.arch = Some(arch);
        request
    }

    /// The same call with these `-gencode` options in place of its `-arch`, and without the
    /// switches in `dropped`.
    pub fn with_gencodes(&self, gencodes: Vec<Gencode>, dropped: &[Opt]) -> Self {
        let added = gencodes.iter().map(|it| Item::option(Opt::Gencode, it));
        let mut request = self.replacing(&[&[Opt::Arch], dropped].concat(), added);
        request.targets.arch = None;
        request.targets.gencodes.splice(..0, gencodes);
        request
    }

    /// Changes only the items, which nvcc and the module id see.
    fn replacing(&self, replaced: &[Opt], added: impl IntoIterator<Item = Item>) -> Self {
        let mut request = self.clone();
        let items = &mut request.items.0;
        items.retain(|item| !matches!(item, Item::Option { opt, .. } if replaced.contains(opt)));
        items.splice(..0, added);
        request
    }

    /// Everything, in command-line order.
    pub fn items(&self) -> &[Item] {
        &self.items.0
    }

    /// The command line as nvcc should get it.
    pub fn words(&self) -> Vec<OsString> {
        self.items().iter().flat_map(Item::words).collect()
    }

    pub fn has(&self, opt: Opt) -> bool {
        self.items.has(opt)
    }

    /// The value of each mention of an option, uncut.
    pub fn values(&self, opt: Opt) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.items.values(opt)
    }

    /// The value that holds: the last one.
    pub fn value(&self, opt: Opt) -> Option<&OsStr> {
        self.items.value(opt)
    }

    pub fn path(&self, opt: Opt) -> Option<&Path> {
        self.value(opt).map(Path::new)
    }

    pub fn boolean(&self, opt: Opt) -> Option<bool> {
        self.value(opt).map(|value| value == "true")
    }

    /// The items of a list option, over all its mentions. Double quotes in them stay: nvcc
    /// leaves them to the shell, except in a macro, of which they are a part.
    pub fn list(&self, opt: Opt) -> Vec<OsString> {
        self.items.list(opt)
    }

    /// The words of an option such as `-Xptxas`. Quotes group as in a shell; nothing is expanded.
    pub fn shell_words(&self, opt: Opt) -> Vec<OsString> {
        self.items.shell_words(opt)
    }

    /// The words with a dash that are no option of nvcc's.
    pub fn unknown(&self) -> impl Iterator<Item = &OsStr> {
        self.items.unknown()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::CommandLine;
    use crate::config::Environment;
    use crate::cuda::ListEntry;
    use crate::flags::FlagEffect;

    fn parse(line: &str) -> Request {
        let line = CommandLine::parse(line.split(' ').map(Into::into), &Environment::default());
        line.unwrap().request
    }

    #[test]
    fn host_flags_come_from_lists_and_from_forwarded_options() {
        let line = "-g3 -Xcompiler -MF,'ab' -Xlinker -z,now";
        assert_eq!(parse(line).host_flags().words(), ["-MF", "ab"]);
        let request = parse(&format!("{line} -forward-unknown-to-host-compiler"));
        assert!(request.host_flags().has(FlagEffect::Debug));
        assert_eq!(request.linker_flags().words(), ["-z", "now"]);
    }

    #[test]
    fn a_target_that_does_not_parse_is_kept() {
        let request = parse("-arch=sm_75 -arch=sm_8O -code=sm_80,x");
        let invalid = |text: &str| TargetName::Invalid(text.into());
        assert_eq!(request.targets().arch, Some(invalid("sm_8O")));
        assert_eq!(request.targets().codes[1], invalid("x"));
        assert!(request.targets().named().eq([Target::plain(80)]));
    }

    #[test]
    fn replaced_targets_are_what_the_new_words_say() {
        let request = parse("-dlto -arch=native -gencode arch=compute_75,code=sm_75 k.cu");
        let target = Target::plain(90);
        let both = ListEntry {
            ptx: true,
            ..ListEntry::cubin_for(target)
        };
        let gencodes = vec![Gencode::for_entry(both), Gencode::for_lto(target)];
        for changed in [
            request.with_arch(target),
            request.with_gencodes(gencodes, &[Opt::Dlto]),
        ] {
            let words = changed.words().join(OsStr::new(" "));
            assert_eq!(parse(words.to_str().unwrap()), changed);
        }
    }
}
