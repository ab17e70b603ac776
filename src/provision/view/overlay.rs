//! The headers of the active quirks.
//!
//! They depend on the host compiler too, and one view serves all of those, so each set has a
//! directory of its own inside the view.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::tree::{self, Tree, TreeEntry};
use crate::cuda::{Quirk, QuirkEffect, QuirkHeader};
use crate::error::Result;
use crate::system::{Stamp, files, fingerprint};
use crate::toolchain::{Part, Toolkit};

/// Where the overlays lie in a view.
pub const OVERLAY_DIR: &str = "quirks";

/// The headers that the active quirks add at one end of the search path.
#[derive(Debug, Default, Hash)]
pub struct Overlay {
    /// Names and texts. Rows that name one header each add their text to it.
    headers: BTreeMap<&'static str, String>,
    /// For each header of the toolkit, the functions that gain `noexcept`.
    patches: BTreeMap<&'static str, Vec<&'static str>>,
}

impl Overlay {
    pub fn first(quirks: &[&'static Quirk]) -> Self {
        let mut overlay = Self::default();
        for effect in quirks.iter().flat_map(|quirk| quirk.effects) {
            match effect {
                QuirkEffect::HeaderFirst(header) => overlay.add(header),
                QuirkEffect::Patch(patch) => overlay
                    .patches
                    .entry(patch.header)
                    .or_default()
                    .extend(patch.noexcept),
                _ => {}
            }
        }
        overlay
    }

    pub fn last(quirks: &[&'static Quirk]) -> Self {
        let mut overlay = Self::default();
        for effect in quirks.iter().flat_map(|quirk| quirk.effects) {
            if let QuirkEffect::HeaderLast(header) = effect {
                overlay.add(header);
            }
        }
        overlay
    }

    fn add(&mut self, header: &QuirkHeader) {
        *self.headers.entry(header.name).or_default() += header.text;
    }

    /// The overlay's directory, or `None` if it would be empty.
    pub fn ensure(&self, view: &Path, toolkit: &Toolkit) -> Result<Option<PathBuf>> {
        if self.headers.is_empty() && self.patches.is_empty() {
            return Ok(None);
        }
        let dir = view.join(OVERLAY_DIR).join(&fingerprint(self)[..12]);
        let originals: Vec<_> = self
            .originals(toolkit)
            .map(|(_, path)| Stamp::at(&path))
            .collect();
        tree::ensure(&dir, &(tree::FORMAT, originals), || self.contents(toolkit))?;
        Ok(Some(dir))
    }

    fn originals(&self, toolkit: &Toolkit) -> impl Iterator<Item = (&'static str, PathBuf)> {
        self.patches.keys().filter_map(|&name| {
            let original = toolkit
                .include_dirs
                .iter()
                .map(|place| place.dir.join(name))
                .find(|path| path.is_file())?;
            Some((name, original))
        })
    }

    fn contents(&self, toolkit: &Toolkit) -> Result<Tree> {
        let mut tree = Tree::new();
        if !self.patches.is_empty() {
            // The toolkit's headers find each other by quoted names, beside the includer and ahead of
            // any search path. So the whole chain from `cuda_runtime.h` down must start here.
            let crt = toolkit
                .path(Part::Crt)
                .map(|dir| files::children_where(dir, |_| true));
            for header in crt.unwrap_or_default() {
                tree.insert(
                    Path::new("crt").join(files::name(&header)),
                    TreeEntry::Link(header),
                );
            }
            if let Some(dir) = toolkit.path(Part::Headers) {
                tree.insert(
                    "cuda_runtime.h".into(),
                    TreeEntry::Link(dir.join("cuda_runtime.h")),
                );
            }
        }
        for (name, original) in self.originals(toolkit) {
            tree.insert(
                name.into(),
                TreeEntry::File(with_noexcept(&fs_err::read(original)?, &self.patches[name])),
            );
        }
        tree.extend(
            self.headers
                .iter()
                .map(|(name, text)| (name.into(), TreeEntry::File(text.clone().into()))),
        );
        Ok(tree)
    }
}

/// Adds glibc's `__THROW`, which is `noexcept` in every standard's spelling, to the declarations and
/// definitions of the C functions `names`. Lines keep their numbers.
fn with_noexcept(header: &[u8], names: &[&str]) -> Vec<u8> {
    let amend = |line: &[u8]| match names.iter().find_map(|name| end_of_parameters(line, name)) {
        Some(end) => [&line[..end], b" __THROW", &line[end..]].concat(),
        None => line.to_vec(),
    };
    header.lines_with_terminator().flat_map(amend).collect()
}

/// Where the parameters end, if `line` declares the C function `name` with no exception specification.
/// The C++ overloads for `float` are the toolkit's own, and clash with nothing.
fn end_of_parameters(line: &[u8], name: &str) -> Option<usize> {
    if !line.starts_with(b"extern ") && !line.starts_with(b"__func__(") {
        return None;
    }
    let start = line.find(format!(" {name}("))?;
    let end = start + line[start..].find_byte(b')')? + 1;
    matches!(line[end..].trim_start().first(), None | Some(b';' | b')')).then_some(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_declarations_of_the_c_functions_change() {
        let header = "extern double sinpi(double x);\n\
            extern float sinpif(float x) SPECIFIER;\n\
            __func__(double sinpi(double a))\r\n\
            DECL float sinpi(const float a);\n\
            \x20 return sinpi(a);\n";
        let amended = with_noexcept(header.as_bytes(), &["sinpi", "sinpif"]);
        let expected = header
            .replace("x);", "x) __THROW;")
            .replace("a))", "a) __THROW)");
        assert_eq!(amended.as_bstr(), expected);
    }
}
