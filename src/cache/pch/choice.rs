//! Which layers a source gets: those that exist, and a new one where that is likely to pay.

use std::path::PathBuf;
use std::time::Duration;

use super::leading::{self, Head};
use super::macros::Needs;
use super::{Built, Job, Layer, Precompiled};
use crate::cache::digest::Digest;
use crate::cache::observe::Executed;
use crate::cache::record::Record;
use crate::cache::store::touch;
use crate::system::Moment;

impl<O: Executed> Job<'_, '_, O> {
    pub(super) fn layers(&self, head: &Head) -> Option<Precompiled> {
        let mut layers = Precompiled::default();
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

    fn headers(&self, layers: &Precompiled) -> leading::Headers<'_> {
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
        leading::Headers {
            files: &self.cache.files,
            search_path: &self.survey.search_path,
            own_dirs,
        }
    }

    /// Remembers that each beginning of `run` was wanted. Returns the length of the longest that
    /// had been wanted before, or `covered`.
    fn note_request(&self, run: &[PathBuf], covered: usize) -> usize {
        let store = &self.cache.files.store;
        let is_repeated = |&end: &usize| {
            let slot = store.slot(self.recipe.key("request", None, &run[..end]), 0);
            let is_repeated = touch(&slot.path);
            if !is_repeated {
                let _ = store.write(&slot, &());
            }
            is_repeated
        };
        (covered + 1..=run.len())
            .rev()
            .find(is_repeated)
            .unwrap_or(covered)
    }

    /// A stored layer that serves this compile, if need be after a trial of macros that are new to it.
    pub(super) fn find(&self, below: &Precompiled, names: &[PathBuf]) -> Option<Layer> {
        let all = &self.recipe.macros;
        self.find_with(below, names, |needs| needs.are_met_by(all))
            .or_else(|| {
                self.find_with(below, names, |needs| needs.may_be_met_by(all))?;
                let started = Moment::now();
                self.adopt(below, names, &self.needs(below, names)?, started)
            })
    }

    /// The layer that was built with the used macros of `needs`, which a trial since `started` has
    /// found. It learns of the unused ones.
    pub(super) fn adopt(
        &self,
        below: &Precompiled,
        names: &[PathBuf],
        needs: &Needs,
        started: Moment,
    ) -> Option<Layer> {
        let mut layer = self.find_with(below, names, |built| built.used == needs.used)?;
        let files = &self.cache.files;
        for part in below.parts().chain(&layer.record.manifest.0) {
            part.confirm(files, started).ok()?;
        }
        layer.record.value.needs.unused.extend(needs.unused.clone());
        let _ = files.store.write(&layer.slot, &layer.record);
        Some(layer)
    }

    pub(super) fn find_with(
        &self,
        below: &Precompiled,
        names: &[PathBuf],
        fits: impl Fn(&Needs) -> bool,
    ) -> Option<Layer> {
        let key = self.recipe.key("layer", below.file(), names);
        let (record, slot) =
            Record::find(&self.cache.files, key, |built: &Built| fits(&built.needs)).ok()?;
        if record.value.file.is_some_and(|file| !self.is_intact(file))
            || self.prefix_header(below, names).is_err()
        {
            slot.vacate();
            return None;
        }
        Some(Layer {
            record,
            slot,
            names: names.to_vec(),
            is_new: false,
        })
    }

    /// Marking the file as used changes its stamp, and costs the next compile a hash of it. So
    /// that is done seldom.
    fn is_intact(&self, file: Digest) -> bool {
        const SELDOM: Duration = Duration::from_secs(600);
        let (files, path) = (&self.cache.files, self.path(file));
        let is_intact = files
            .status(&path)
            .and_then(|status| files.digest(&path, status))
            == Some(file);
        let age = path
            .metadata()
            .and_then(|meta| meta.modified())
            .map(|time| time.elapsed().unwrap_or_default());
        if is_intact && age.is_ok_and(|age| age > SELDOM) {
            touch(&path);
        }
        is_intact
    }
}
