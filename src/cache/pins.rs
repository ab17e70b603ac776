//! Pins: the places that a result is tied to after all, though its key leaves them out.
//!
//! A relocation renames files in line markers, Make rules, messages and manifests. A place that has
//! reached the result in any other way is pinned, and the result then hits only where it is the same.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::intermediates::{Content, Intermediates};
use super::key::{CacheableStep, StepKey};
use super::outline::Outline;
use crate::flags::FlagEffect;
use crate::inputs::{
    InputContext, Manifest, Names, Places, RootNames, Site, bytes, continues_name, is_linked,
    is_within, occurrences, to_path,
};
use crate::plan::{File, FileType, Marker, for_each_piece};
use crate::text::joined;

/// A finished step, as far as its pins depend on it.
pub struct PinSearch<'a> {
    pub step: &'a CacheableStep<'a>,
    pub key: &'a StepKey,
    pub site: &'a Site,
    pub manifest: &'a Manifest,
    /// Where the tool looked for headers.
    pub search_path: &'a [PathBuf],
    pub outputs: &'a [Content],
    /// What it printed, on both streams.
    pub messages: &'a [u8],
    pub inputs: &'a InputContext<'a>,
    pub scratch: &'a Intermediates<'a>,
}

impl PinSearch<'_> {
    /// The pinned places. `None` if all are.
    pub fn pinned(&self) -> Option<Names> {
        let wraps = self.step.has(FlagEffect::ShapesMessages) || self.inputs.limits_columns;
        if wraps && !self.messages.is_empty() || self.has_unknown_name() {
            return None;
        }
        let dirs = self.site.places.all_dirs();
        let included = self.absolute_includes();
        let reached = dirs.filter(|dir| {
            included.iter().any(|name| name.starts_with(dir)) || self.is_reached_by_a_fixed_way(dir)
        });
        let base = self.base().filter(|base| self.is_written_out(base));
        // One search for both is usually all that is needed.
        let roots = Vec::from_iter(self.site.places.roots());
        let is_any_tied = self.is_any_tied(&roots);
        let roots = (roots.into_iter()).filter(|root| is_any_tied && self.is_any_tied(&[root]));
        let places = (reached.chain(roots).map(bytes))
            .chain(base)
            .chain(self.unsure_in_messages());
        Some(places.collect())
    }

    /// Whether any of `roots`, which are the toolkit or the view, has reached the result other than
    /// in the names of headers.
    fn is_any_tied(&self, roots: &[&Path]) -> bool {
        let Some(root_names) = self.site.places.root_names else {
            return false;
        };
        let is_in_root = |path: &Path| roots.iter().any(|dir| is_within(path, dir));
        let may_hold = |file: &&File| match root_names {
            RootNames::Copied => !Outline::exists_for(file.file_type),
            _ => file.file_type != FileType::MakeRule,
        };
        let dirs = Vec::from_iter(roots.iter().map(|dir| bytes(dir)));
        let mut outputs = self.step.step.outputs.iter().filter(may_hold);
        let mut headers = self.manifest.sources().filter(|path| is_in_root(path));
        let is_misnamed = match root_names {
            RootNames::Copied => false,
            // Only the view has a prefix map.
            RootNames::Mapped => headers.any(|path| !is_within(path, &self.inputs.roots.view)),
            RootNames::Preprocessed => {
                let mut links = self.manifest.links();
                // A `#line` can spell a root, and is then a marker like any other.
                let own = self.own_sources().filter(|path| !is_in_root(path));
                let mut values = self.key.key.fields().iter().map(|field| &field.value);
                links.any(|(link, real)| is_in_root(link) && !is_in_root(real))
                    || headers.any(|path| is_linked(path, &self.inputs.files))
                    || values.any(|value| dirs.iter().any(|dir| value.contains_str(dir)))
                    || self.is_in_any(own, &dirs)
            }
        };
        is_misnamed || outputs.any(|file| self.is_in_scratch_file(file, &dirs))
    }

    /// The source and the headers, but for those that the compiler has found in its own directories.
    fn own_sources(&self) -> impl Iterator<Item = &Path> {
        let named = Vec::from_iter(self.step.searched_dirs());
        let built_in = self.search_path.iter();
        let built_in = Vec::from_iter(built_in.filter(|dir| !named.contains(&dir.as_path())));
        let is_own = move |path: &&Path| !built_in.iter().any(|dir| is_within(path, dir));
        (self.step.outside_files()).chain(self.manifest.sources().filter(is_own))
    }

    fn base(&self) -> Option<&[u8]> {
        self.site.places.base.as_ref().map(|base| base.as_bytes())
    }

    /// Whether an output's markers name a file that no input does, so that nothing says where it moves.
    fn has_unknown_name(&self) -> bool {
        let outlines = self.outputs.iter().filter_map(|it| it.outline.as_ref());
        let mut names = outlines.flat_map(|outline| outline.names.iter()).peekable();
        if !self.key.omits_names || self.step.call.is_none() || names.peek().is_none() {
            return false;
        }
        let known: HashSet<&[u8]> = self.site.places.names.iter().collect();
        names.any(|name| !known.contains(name))
    }

    /// The absolute names that the headers include or probe. Those do not move with their directory.
    fn absolute_includes(&self) -> Vec<PathBuf> {
        let files = &self.inputs.files;
        let sources = self.manifest.sources().filter(|_| self.step.is_compiler());
        let mut included = Vec::new();
        for scan in sources.filter_map(|path| files.scan(path, files.status(path)?.stamp)) {
            let names = scan
                .names
                .iter()
                .chain(&scan.probes)
                .chain(&scan.macro_names);
            included.extend(
                names
                    .filter(|name| name.starts_with(b"/"))
                    .map(|name| to_path(name)),
            );
        }
        included
    }

    /// Whether a search for headers can have come into `dir` by a way that would not move with it,
    /// such as `CPATH` or a link.
    fn is_reached_by_a_fixed_way(&self, dir: &Path) -> bool {
        let is_fixed = |start: &&PathBuf| !self.key.moving.contains(start);
        let mut starts = self
            .search_path
            .iter()
            .filter(is_fixed)
            .map(PathBuf::as_path);
        let leads_there = |start: &Path| {
            let way = dir.strip_prefix(start).ok();
            is_within(start, dir) || way.is_some_and(|way| self.manifest.may_have_searched(way))
        };
        let is_spelt = |path: &Path| self.site.places.all_dirs().any(|it| is_within(path, it));
        let mut real_dirs = self.site.linked_dirs().filter(|(linked, _)| *linked == dir);
        starts.any(leads_there)
            || real_dirs.any(|(_, real)| {
                (self.manifest.sources()).any(|path| path.starts_with(real) && !is_spelt(path))
            })
    }

    /// Whether the base directory stands as text in the command, in a source or in an output.
    fn is_written_out(&self, base: &[u8]) -> bool {
        let dir = Path::new(std::ffi::OsStr::from_bytes(base));
        let is_own = |path: &&Path| path.is_relative() || path.starts_with(dir);
        let own = (self.step.outside_files().chain(self.manifest.sources())).filter(is_own);
        let is_read =
            |file: &&File| !matches!(file.file_type, FileType::MakeRule | FileType::DeviceText);
        let mut outputs = self.step.step.outputs.iter().filter(is_read);
        let mut values = self.key.key.fields().iter().map(|field| &field.value);
        values.any(|value| value.find_iter(base).any(|at| begins_path(&value[..at])))
            || self.is_in_any(own, &[base])
            || outputs.any(|file| self.is_in_scratch_file(file, &[base]))
    }

    /// The places in the messages that a relocation must not replace, or would not. It replaces names
    /// and the base directory, which may be there as quoted text, and no other directory.
    fn unsure_in_messages(&self) -> Vec<&[u8]> {
        let Places { dirs, names, .. } = &self.site.places;
        let in_base = self.base().map(|base| [base, b"/"].concat());
        let is_in_base = |dir: &&[u8]| in_base.as_ref().is_some_and(|it| dir.starts_with(it));
        let dirs = dirs.iter().map(|dir| dir.as_bytes());
        let other_dirs: HashSet<&[u8]> = dirs
            .filter(|dir| !is_in_base(dir) && Some(*dir) != self.base())
            .collect();
        let sought = names
            .iter()
            .chain(other_dirs.iter().copied())
            .chain(in_base.as_deref());
        let spans = occurrences(self.messages, sought).into_iter();
        let found: HashSet<&[u8]> = spans.map(|span| &self.messages[span]).collect();
        let as_place = |found| {
            self.base()
                .filter(|_| Some(found) == in_base.as_deref())
                .unwrap_or(found)
        };
        let is_unsure = |place: &&[u8]| other_dirs.contains(place) || self.may_be_quoted(place);
        found.into_iter().map(as_place).filter(is_unsure).collect()
    }

    /// Whether `place` is in any text from which a message can quote.
    fn may_be_quoted(&self, place: &[u8]) -> bool {
        let mut inputs = self.step.step.inputs.iter().filter(|it| it.is_scratch());
        inputs.any(|file| self.is_in_scratch_file(file, &[place]))
            || self.is_in_any(self.manifest.quoted_sources(), &[place])
    }

    fn is_in_any<'p>(&self, mut files: impl Iterator<Item = &'p Path>, places: &[&[u8]]) -> bool {
        files.any(|path| {
            let file = std::fs::File::open(self.inputs.files.absolute(path));
            file.is_ok_and(|file| holds(file, places, false))
        })
    }

    /// Whether a file holds any of `places` outside its line markers. PTX writes strings as lists of numbers.
    fn is_in_scratch_file(&self, file: &File, places: &[&[u8]]) -> bool {
        let has_markers = Outline::exists_for(file.file_type);
        let listed = places.iter().filter(|_| !has_markers);
        let listed = listed.flat_map(|&place| [joined(place, ", "), joined(place, ",")]);
        let listed = Vec::from_iter(listed);
        let forms = places.iter().copied();
        let forms = Vec::from_iter(forms.chain(listed.iter().map(String::as_bytes)));
        (self.scratch.open(file)).map_or(true, |text| holds(text, &forms, has_markers))
    }
}

/// Whether a text holds any of `forms` as a whole name. One that cannot be read may.
fn holds(text: impl Read, forms: &[&[u8]], skips_markers: bool) -> bool {
    let finders = Vec::from_iter(forms.iter().map(memchr::memmem::Finder::new));
    let is_in = |piece: &[u8], finder: &memchr::memmem::Finder| {
        finder.find_iter(piece).any(|at| {
            let goes_on = piece.get(at + finder.needle().len());
            let line = || {
                let start = piece[..at].rfind_byte(b'\n').map_or(0, |end| end + 1);
                piece[start..].lines_with_terminator().next()
            };
            !(goes_on.is_some_and(|&byte| continues_name(byte))
                || skips_markers && line().and_then(Marker::of).is_some())
        })
    };
    let mut is_found = false;
    let read = for_each_piece(text, |piece| {
        is_found = is_found || finders.iter().any(|finder| is_in(piece, finder));
    });
    is_found || read.is_err()
}

/// Whether a path can begin after this text, rather than go on.
fn begins_path(before: &[u8]) -> bool {
    !before.contains(&b'/') && !before.contains(&0)
        || before.last().is_some_and(|&byte| !continues_name(byte))
}
