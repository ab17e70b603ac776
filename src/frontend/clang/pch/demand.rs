//! Which statements are worth a layer: those that have been asked for before, and whose headers are at rest.

use std::collections::HashSet;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::layer::Layers;
use super::macros::{IdentifierSet, Macro, MacroUse};
use super::precompiler::Precompiler;
use super::reasons::Stop;
use super::run::{Run, Statement, text_of};
use crate::store::Slot;
use crate::system::Moment;

/// The least text that is precompiled. With less, loading one more file costs about what parsing would.
const WORTH_PRECOMPILING: u64 = 300 * 1024;
/// How many compiles must find an edited header unchanged before it is precompiled again.
const QUIET_COMPILES: u32 = 3;

/// What is remembered of the last compile that began with some statements and had no layer for them.
#[derive(Serialize, Deserialize)]
struct Sighting {
    at: Moment,
    macros: Vec<Macro>,
    /// The header of the last statement that was last seen to change, and the compiles since then.
    edited: Option<(OsString, u32)>,
}

/// What earlier compiles say about the statements past some layers.
pub struct Demand {
    /// The length of the run up to which a layer is wanted, and why it is not wanted further.
    pub end: usize,
    pub stop: Stop,
    /// The first statement with a header that has been edited, and when that statement was last seen.
    pub edited: Option<(usize, Moment)>,
    /// The macro flags that the last compile with these statements had too. Finding out whether
    /// the headers use them would cost a trial, and is left until a compile differs in them.
    pub usual_macros: IdentifierSet,
}

impl Precompiler<'_> {
    /// The inodes of the headers that `layers` hold.
    pub(super) fn held_files(&self, layers: &Layers) -> HashSet<u64> {
        let places = self.places(layers);
        layers
            .headers()
            .filter_map(|path| Some(places.stamp(path)?.inode))
            .collect()
    }

    /// Whether `statements` bring in enough text beyond `layers`.
    pub(super) fn are_heavy(&self, statements: &[Statement], layers: &Layers) -> bool {
        let includes = Vec::from_iter(
            statements
                .iter()
                .flat_map(|statement| statement.includes.clone()),
        );
        if includes.is_empty() {
            return false;
        }
        let (places, mut seen, mut weight) = (self.places(layers), self.held_files(layers), 0);
        places.reach(&includes, &mut seen).any(|(_, stamp)| {
            weight += stamp.size;
            weight >= WORTH_PRECOMPILING
        })
    }

    fn sighting_slot(&self, statements: &[Statement]) -> Slot {
        Slot::only(self.recipe.key("sighting", None, &text_of(statements)))
    }

    /// The macro flags that this compile shares with an `earlier` one, or all if there was none.
    fn usual_macros(&self, earlier: Option<&Sighting>) -> IdentifierSet {
        let is_usual = |flag: &&Macro| earlier.is_none_or(|earlier| earlier.macros.contains(flag));
        MacroUse::names(self.recipe.macros.iter().filter(is_usual))
    }

    fn note_sighting(&self, slot: Slot, at: Moment, edited: Option<(OsString, u32)>) {
        let macros = self.recipe.macros.clone();
        self.inputs
            .store()
            .write(slot, &Sighting { at, macros, edited });
    }

    /// Notes that the prelude is wanted, and returns the usual macros. It is built at first sight, since every source needs it.
    pub(super) fn ask_for_prelude(&self) -> IdentifierSet {
        let slot = self.sighting_slot(&[]);
        let usual = self.usual_macros(self.inputs.store().read(slot).ok().as_ref());
        self.note_sighting(slot, Moment::now(), None);
        usual
    }

    /// Notes that the run's statements past `layers` and up to `limit` are wanted. Those that have not
    /// been seen by themselves count as seen at `inherited`, with the header in which they stand.
    pub(super) fn ask_for(
        &self,
        layers: &Layers,
        run: &Run,
        limit: usize,
        inherited: Option<Moment>,
    ) -> Demand {
        let now = Moment::now();
        let mut demand = Demand {
            end: layers.covered(),
            stop: Stop::NoMoreIncludes,
            edited: None,
            usual_macros: self.usual_macros(None),
        };
        let (places, mut seen) = (self.places(layers), self.held_files(layers));
        for end in run.cuts(layers.covered()).take_while(|&end| end <= limit) {
            let slot = self.sighting_slot(&run.statements[..end]);
            let earlier: Option<Sighting> = self.inputs.store().read(slot).ok();
            let since = earlier.as_ref().map(|earlier| earlier.at).or(inherited);
            let is_open = demand.stop == Stop::NoMoreIncludes;
            let mut edited = earlier.as_ref().and_then(|earlier| earlier.edited.clone());
            match since {
                Some(since) if is_open => {
                    let mut reached = places.reach(&run.statements[end - 1].includes, &mut seen);
                    edited = match reached.find(|(_, stamp)| !stamp.untouched_since(since)) {
                        Some((path, _)) => Some((path.into(), 0)),
                        None => edited.map(|(path, quiet)| (path, quiet.saturating_add(1))),
                    };
                    demand.edited = demand.edited.or(edited.as_ref().map(|_| (end - 1, since)));
                    match &edited {
                        Some((path, quiet)) if *quiet < QUIET_COMPILES => {
                            demand.stop = Stop::Edited(path.clone())
                        }
                        _ => {
                            (demand.end, demand.usual_macros) =
                                (end, self.usual_macros(earlier.as_ref()))
                        }
                    }
                }
                None if is_open => demand.stop = Stop::FirstSight,
                _ => {}
            }
            self.note_sighting(slot, now, edited);
        }
        demand
    }
}
