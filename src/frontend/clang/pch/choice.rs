//! Which layers a source gets: those that exist, and a new one where that is likely to pay.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use super::demand::Demand;
use super::layer::{Layers, Refusal};
use super::lookup::Stored;
use super::precompiler::Precompiler;
use super::reasons::Stop;
use super::run::Run;
use crate::frontend::pch_files::PchFiles;
use crate::system::Moment;

/// How long to wait for another compile's build. That one may have been suspended.
const LONGEST_WAIT: Duration = Duration::from_secs(180);
/// How many headers deep a run may descend.
const DEEPEST: usize = 8;

/// The layers for one pass.
#[derive(Clone)]
pub struct Choice {
    pub layers: Layers,
    /// The run of which they hold the beginning.
    pub run: Run,
    /// Why they hold no more of it.
    pub stop: Stop,
    /// The length of the run past which a layer has been refused.
    limit: usize,
}

impl Choice {
    fn new(layers: Layers, run: Run, stop: Stop) -> Self {
        Self {
            limit: run.statements.len(),
            layers,
            run,
            stop,
        }
    }

    /// The statements that a further layer could hold end at these lengths.
    fn open_cuts(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.run
            .cuts(self.layers.covered())
            .filter(|&end| end <= self.limit)
    }

    fn take(&mut self, stored: Stored) {
        match stored {
            Ok(layer) => self.layers.0.push(layer),
            Err(Refusal { why, fewer }) => {
                self.limit = self.layers.covered() + fewer;
                self.stop = Stop::Unfit(why);
            }
        }
    }
}

impl Precompiler<'_> {
    /// The layers for `source`, or why not even the prelude is precompiled.
    pub(super) fn choose(&self, source: &Path) -> Result<Choice, Stop> {
        let layers = self.prelude()?;
        let run = Run::of_source(source, &self.places(&layers)).ok_or(Stop::Unfinished)?;
        let mut choice = Choice::new(layers, run, Stop::NoMoreIncludes);
        match self.recipe.forgotten_warning() {
            Some(flag) => choice.stop = Stop::Flag(flag),
            None => self.extend(&mut choice, None, true),
        }
        Ok(choice)
    }

    fn prelude(&self) -> Result<Layers, Stop> {
        let (none, run) = (Layers::default(), Run::empty());
        let find = || self.find(&none, &run, 0);
        let stored = match find() {
            Some(stored) => stored,
            None => {
                let _turn = self.wait_for_turn(&none, b"")?;
                find()
                    .or_else(|| self.build(&none, &run, 0, self.ask_for_prelude()))
                    .ok_or(Stop::Unfinished)?
            }
        };
        stored
            .map(|layer| none.with(layer))
            .map_err(|refusal| Stop::Unfit(refusal.why))
    }

    /// Adds the layers that are stored, and the one that is in demand if `may_build`. `inherited` is
    /// when the header was last seen into which the run has descended.
    fn extend(&self, choice: &mut Choice, inherited: Option<Moment>, mut may_build: bool) {
        self.add_stored(choice);
        let is_rest_heavy = |choice: &Choice| self.is_heavy(choice, choice.limit, &choice.layers);
        if is_rest_heavy(choice) {
            let demand = self.ask_for(&choice.layers, &choice.run, choice.limit, inherited);
            if demand.stop != Stop::NoMoreIncludes {
                choice.stop = demand.stop.clone();
            }
            if let Some(inner) = self.within_edited(choice, &demand, may_build) {
                return *choice = inner;
            }
            if may_build && self.is_heavy(choice, demand.end, &choice.layers) {
                self.add_built(choice, &demand);
                may_build = false;
                if choice.stop == Stop::FirstSight && !is_rest_heavy(choice) {
                    choice.stop = Stop::Small;
                }
            }
        } else if choice.stop == Stop::NoMoreIncludes && choice.open_cuts().next().is_some() {
            choice.stop = Stop::Small;
        }
        if let Some(inner) = self.within_refused(choice, may_build) {
            *choice = inner;
        }
    }

    /// Whether the statements past those of `choice` and up to `end` add enough to `layers`.
    fn is_heavy(&self, choice: &Choice, end: usize, layers: &Layers) -> bool {
        let statements = choice.run.statements.get(choice.layers.covered()..end);
        self.are_heavy(statements.unwrap_or_default(), layers)
    }

    /// The choice that goes on within the edited header. Once the header is at rest, it is kept as long as it lacks little.
    fn within_edited(&self, outer: &Choice, demand: &Demand, may_build: bool) -> Option<Choice> {
        let (at, since) = demand.edited?;
        let is_at_rest = demand.end > at;
        let stop = |header: &Path| Stop::Edited(header.into());
        let inner = self.within(outer, at, stop, since, may_build && !is_at_rest)?;
        (!is_at_rest || !self.is_heavy(outer, demand.end, &inner.layers)).then_some(inner)
    }

    /// The choice that goes on within the first header that has been refused, whose own includes may well be fit.
    fn within_refused(&self, outer: &Choice, may_build: bool) -> Option<Choice> {
        let at = outer
            .run
            .cuts(outer.limit)
            .next()
            .filter(|_| matches!(outer.stop, Stop::Unfit(_)))?
            - 1;
        self.within(outer, at, |_| outer.stop.clone(), Moment::now(), may_build)
    }

    /// The choice that goes on within the header of the statement `at`, if it holds more than `outer`.
    fn within(
        &self,
        outer: &Choice,
        at: usize,
        stop: impl Fn(&Path) -> Stop,
        since: Moment,
        may_build: bool,
    ) -> Option<Choice> {
        let is_too_deep = outer.run.statements[at].holder.descent().len() >= DEEPEST;
        let run = outer
            .run
            .descend(at, &self.places(&outer.layers))
            .filter(|_| !is_too_deep)?;
        let header = run.statements[at].holder.clone();
        let mut inner = Choice::new(outer.layers.clone(), run, stop(&header.path));
        self.extend(&mut inner, Some(since), may_build);
        // A layer that holds the header has read it whole, so the pass would not read it again.
        let is_held = || self.held_files(&inner.layers).contains(&header.stamp.inode);
        (inner.layers.covered() > outer.layers.covered() && !is_held()).then_some(inner)
    }

    /// Adds stored layers, each the longest that fits.
    fn add_stored(&self, choice: &mut Choice) {
        loop {
            let longest = choice
                .open_cuts()
                .rev()
                .find_map(|end| self.find(&choice.layers, &choice.run, end));
            let Some(stored) = longest else {
                return;
            };
            choice.take(stored);
        }
    }

    /// Builds the layer that is in demand, or a shorter one if that is refused. If another compile
    /// has built one meanwhile, that one is taken.
    fn add_built(&self, choice: &mut Choice, demand: &Demand) {
        let covered = choice.layers.covered();
        let _turn = match self.wait_for_turn(&choice.layers, &choice.run.statements[covered].text) {
            Ok(turn) => turn,
            Err(stop) => return choice.stop = stop,
        };
        self.add_stored(choice);
        // Each try that gets past the survey costs as much as a plain compile.
        for _ in 0..2 {
            let end = choice.open_cuts().rfind(|&end| end <= demand.end);
            let is_wanted = |&end: &usize| {
                choice.layers.covered() == covered && self.is_heavy(choice, end, &choice.layers)
            };
            let Some(end) = end.filter(is_wanted) else {
                return;
            };
            match self.build(
                &choice.layers,
                &choice.run,
                end,
                demand.usual_macros.clone(),
            ) {
                Some(stored) => choice.take(stored),
                None => return choice.stop = Stop::Unfinished,
            }
        }
    }

    /// Waits until no other compile builds a layer on top of `below` that begins with `text`.
    fn wait_for_turn(&self, below: &Layers, text: &[u8]) -> Result<File, Stop> {
        let files = PchFiles(self.inputs);
        files.has_room().then_some(()).ok_or(Stop::NoRoom)?;
        let turn = files.turn(self.recipe.key("turn", below.file(), text), LONGEST_WAIT);
        turn.ok_or(Stop::Unfinished)
    }
}
