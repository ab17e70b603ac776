//! Which layers a source gets: those that exist, and a new one where that is likely to pay.

use std::path::PathBuf;

use super::includes::{HeaderPlaces, LeadingIncludes};
use super::layer::Layers;
use super::precompiler::Precompiler;
use crate::store::Slot;

impl Precompiler<'_> {
    /// The layers for a source that begins with `head`. `None` if not even the prelude can be precompiled.
    pub(super) fn layers(&self, head: &LeadingIncludes) -> Option<Layers> {
        let mut layers = Layers::default();
        let prelude = self.find(&layers, &[]).or_else(|| self.build(&layers, &[]));
        if !layers.stack(prelude) {
            return None;
        }
        let headers = self.headers(&layers);
        let stable = head.names().take_while(|name| headers.is_stable(name));
        let run: Vec<_> = stable.cloned().collect();
        let mut covered = 0;
        while let Some((end, layer)) = (covered + 1..=run.len())
            .rev()
            .find_map(|end| Some((end, self.find(&layers, &run[covered..end])?)))
        {
            if !layers.stack(Some(layer)) {
                return Some(layers);
            }
            covered = end;
        }
        // The first source to use these flags is likely to be one that is being worked on.
        // For any other, a second request is the evidence that there will be a third.
        let asked_before = self.note_request(&run, covered);
        let end = if layers.0[0].is_new {
            run.len()
        } else {
            asked_before
        };
        if headers.are_heavy(&run[covered..end], &layers.headers().collect()) {
            let layer = self.build(&layers, &run[covered..end]);
            layers.stack(layer);
        }
        Some(layers)
    }

    fn headers(&self, layers: &Layers) -> HeaderPlaces<'_> {
        let variables = self.call.tool.var("CPATH").into_iter();
        let named = self
            .call
            .flags
            .values("-I")
            .chain(self.call.flags.values("-iquote"))
            .map(PathBuf::from);
        let is_the_toolkits =
            |dir: &PathBuf| layers.headers().any(|header| header.starts_with(dir));
        let own_dirs = named
            .chain(variables.flat_map(std::env::split_paths))
            .filter(|dir| !is_the_toolkits(dir))
            .collect();
        HeaderPlaces {
            files: self.files(),
            search_path: &self.identity.search_path,
            own_dirs,
        }
    }

    /// Remembers that each beginning of `run` was wanted. Returns the length of the longest that
    /// had been wanted before, or `covered`.
    fn note_request(&self, run: &[PathBuf], covered: usize) -> usize {
        let store = self.inputs.store();
        let is_repeated = |&end: &usize| {
            let slot = Slot::only(self.recipe.key("request", None, &run[..end]));
            let is_repeated = store.touch(slot);
            if !is_repeated {
                store.write(slot, &());
            }
            is_repeated
        };
        (covered + 1..=run.len())
            .rev()
            .find(is_repeated)
            .unwrap_or(covered)
    }
}
