//! How many rounds a run takes.

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Once,
    /// This many times the usual number.
    Times(usize),
}

impl Effort {
    /// The number of rounds that this run takes in place of `usual`.
    pub fn rounds(self, usual: usize) -> usize {
        match self {
            Self::Once => 1,
            Self::Times(times) => usual * times,
        }
    }
}
