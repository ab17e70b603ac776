//! What differs between two builds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::build::{Build, UnitKernel};
use super::growth::{SizeChange, stored_by};
use super::pairing::{self, Namesakes};
use crate::binary::{ImageKind, ImageTarget, MachineCode, Stack};

/// One form of code for one GPU, such as a cubin for sm_80.
pub type Form<'a> = (&'a ImageTarget, ImageKind);

/// All that differs between an old build and a new one.
#[derive(Debug)]
pub struct Changes<'a> {
    pub old: Build<'a>,
    pub new: Build<'a>,
    /// All images, as they lie in the files.
    pub device_code: SizeChange,
    /// The machine code of all kernels, unpacked.
    pub machine_code: SizeChange,
    pub by_form: BTreeMap<Form<'a>, SizeChange>,
    /// Each file that has device code in either build, under its newest name.
    pub by_file: Vec<(PathBuf, SizeChange)>,
    /// The largest change is first.
    pub kernels: Vec<KernelChange<'a>>,
    /// The deepest stack is first.
    pub new_stack: Vec<NewStack<'a>>,
    /// Each form that was lost, with the kernels that lost it. There may be none where the whole
    /// build lacks it.
    pub lost: BTreeMap<Form<'a>, Vec<UnitKernel<'a>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Added,
    Gone,
    Grown,
    Shrunk,
}

impl ChangeKind {
    pub const ALL: [Self; 4] = [Self::Added, Self::Gone, Self::Grown, Self::Shrunk];

    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Gone => "gone",
            Self::Grown => "grown",
            Self::Shrunk => "shrunk",
        }
    }
}

/// A kernel that only one build has, or whose size differs.
#[derive(Debug)]
pub struct KernelChange<'a> {
    pub kind: ChangeKind,
    /// The new one, unless it is gone.
    pub kernel: UnitKernel<'a>,
    /// Its machine code. Where both builds have the kernel, only the targets that both have count.
    pub size: SizeChange,
    /// Other units have a kernel of this name.
    pub has_namesakes: bool,
}

/// A kernel that needs more stack than before, on the target where it now needs most.
#[derive(Debug)]
pub struct NewStack<'a> {
    pub kernel: UnitKernel<'a>,
    pub target: &'a ImageTarget,
    /// `None` for a kernel that was added.
    pub old: Option<Stack>,
    pub new: Stack,
}

impl<'a> Changes<'a> {
    pub fn between(old: Build<'a>, new: Build<'a>) -> Self {
        let by_form = stored_by([old, new], |_, _, image| (&image.target, image.kind));
        let mut device_code = SizeChange::default();
        by_form.values().for_each(|&change| device_code += change);
        let kernels = [old, new].map(Build::kernels);
        let [before, after] = (kernels.each_ref()).map(|it| it.iter().map(UnitKernel::size).sum());
        let mut changes = Self {
            old,
            new,
            device_code,
            machine_code: SizeChange::between(before, after),
            by_file: by_file([old, new]),
            kernels: Vec::new(),
            new_stack: Vec::new(),
            lost: (by_form
                .iter()
                .filter(|(_, size)| size.new_size == 0 && size.old_size > 0))
            .map(|(&form, _)| (form, Vec::new()))
            .collect(),
            by_form,
        };
        pairing::pair(kernels).for_each(|namesakes| changes.add(namesakes));
        (changes.kernels).sort_by_key(|change| Reverse(change.size.growth.unsigned_abs()));
        changes.new_stack.sort_by_key(|it| Reverse(it.new));
        changes
    }

    pub fn of_kind(&self, kind: ChangeKind) -> impl Iterator<Item = &KernelChange<'a>> + Clone {
        self.kernels.iter().filter(move |it| it.kind == kind)
    }

    /// Whether either build has several files with device code.
    pub fn spans_files(&self) -> bool {
        let with_code = |build: Build| {
            build
                .binaries
                .iter()
                .filter(|it| !it.fatbins.is_empty())
                .count()
        };
        with_code(self.old).max(with_code(self.new)) > 1
    }

    /// Whether the new build has no image at all in this form.
    pub fn is_lost_everywhere(&self, form: Form) -> bool {
        self.by_form.get(&form).is_none_or(|it| it.new_size == 0)
    }

    fn add(&mut self, namesakes: Namesakes<'a>) {
        let Namesakes {
            pairs,
            unpaired: [gone, added],
        } = namesakes;
        let has_namesakes = pairs.len() + gone.len().max(added.len()) > 1;
        // An added kernel may be a further copy of an old one, or one that could not be paired.
        let known = pairs.iter().map(|[old, _]| old).chain(&gone);
        let known_stack = known.flat_map(|it| it.copy.code()).map(stack).max();
        for [old, new] in pairs {
            self.add_pair(&old, new, has_namesakes);
        }
        for kernel in added {
            let deeper =
                (kernel.copy.code()).filter(|&it| stack(it) > known_stack.unwrap_or_default());
            self.note_stack(&kernel, deeper.map(|code| (code, None)));
            self.kernels.push(KernelChange {
                kind: ChangeKind::Added,
                size: SizeChange::between(0, kernel.size()),
                kernel,
                has_namesakes,
            });
        }
        self.kernels
            .extend(gone.into_iter().map(|kernel| KernelChange {
                kind: ChangeKind::Gone,
                size: SizeChange::between(kernel.size(), 0),
                kernel,
                has_namesakes,
            }));
    }

    fn add_pair(&mut self, old: &UnitKernel<'a>, new: UnitKernel<'a>, has_namesakes: bool) {
        let [had, has] = [old, &new].map(|kernel| {
            let images = kernel.copy.images();
            BTreeSet::from_iter(images.map(|(image, _)| (&image.target, image.kind)))
        });
        // A device link keeps no PTX, but its inputs do.
        let was_linked = new.copy.fatbin.is_link_output && !old.copy.fatbin.is_link_output;
        let is_lost = |form: &&Form| !(was_linked && form.1 == ImageKind::Ptx);
        for &form in had.difference(&has).filter(is_lost) {
            self.lost.entry(form).or_default().push(new.clone());
        }

        let [before, after] = [old, &new]
            .map(|it| BTreeMap::from_iter(it.copy.code().map(|code| (code.target, code))));
        // On a target that is new to it, a kernel is held against its deepest stack on any other.
        let deepest = before.values().copied().map(stack).max();
        let stacks = after.values().filter_map(|&code| {
            let was = before.get(code.target).copied().map(stack).or(deepest)?;
            (stack(code) > was).then_some((code, Some(was)))
        });
        self.note_stack(&new, stacks);

        let mut size = SizeChange::default();
        for (target, code) in &after {
            if let Some(was) = before.get(target) {
                size += SizeChange::between(was.size, code.size);
            }
        }
        let kind = match size.growth {
            0 => return,
            1.. => ChangeKind::Grown,
            _ => ChangeKind::Shrunk,
        };
        self.kernels.push(KernelChange {
            kind,
            kernel: new,
            size,
            has_namesakes,
        });
    }

    /// Notes the deepest of the stacks that have grown. Each comes with what it was.
    fn note_stack(
        &mut self,
        kernel: &UnitKernel<'a>,
        grown: impl Iterator<Item = (MachineCode<'a>, Option<Stack>)>,
    ) {
        let deepest = grown.min_by_key(|&(code, _)| Reverse(stack(code)));
        self.new_stack.extend(deepest.map(|(code, old)| NewStack {
            kernel: kernel.clone(),
            target: code.target,
            old,
            new: stack(code),
        }));
    }
}

fn stack(code: MachineCode) -> Stack {
    code.resources.least_stack()
}

/// A file is known by its path where both builds have that, and else by the path without versions.
fn by_file(builds: [Build; 2]) -> Vec<(PathBuf, SizeChange)> {
    let paths = builds.map(|build| {
        Vec::from_iter(
            build
                .binaries
                .iter()
                .map(|it| build.inner_path(&it.location)),
        )
    });
    let [old, new] = paths.each_ref().map(BTreeSet::from_iter);
    let mut names = BTreeMap::new();
    let keys = [0, 1].map(|side| {
        let files = builds[side].binaries.iter().zip(&paths[side]);
        Vec::from_iter(files.map(|(binary, path)| {
            let key = match old.contains(path) && new.contains(path) {
                true => path.clone(),
                false => builds[side].versionless_path(&binary.location),
            };
            names.insert(key.clone(), path);
            key
        }))
    });
    let sizes = stored_by(builds, |index, side, _| &keys[side][index]);
    let named = sizes
        .into_iter()
        .map(|(key, size)| (names[key].clone(), size));
    let mut files: Vec<_> = named.collect();
    files.sort_by_key(|(_, size)| Reverse(size.growth.unsigned_abs()));
    files
}
