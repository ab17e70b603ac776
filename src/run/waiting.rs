//! The steps of one compile that wait for the same thing, most urgent first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::readiness::Priority;

/// A waiting step's rank. A step and its helpers share a priority, so each has its number of arrival too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(Priority, Reverse<u64>);

/// The places of the steps that wait.
#[derive(Default)]
pub struct Waiting {
    places: BTreeSet<Place>,
    arrivals: u64,
}

impl Waiting {
    pub fn join(&mut self, priority: Priority) -> Place {
        self.arrivals += 1;
        let place = Place(priority, Reverse(self.arrivals));
        self.places.insert(place);
        place
    }

    pub fn is_first(&self, place: Place) -> bool {
        self.places.last() == Some(&place)
    }

    pub fn leave(&mut self, place: Place) {
        self.places.remove(&place);
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }
}
