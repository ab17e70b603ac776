//! A source file that is edited between compiles.

use std::fmt;
use std::time::Duration;

use crate::lab::Lab;

pub const FILE: &str = "unit.cu";

/// A place in a source whose number can change.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Comment,
    Host,
    Kernel,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Comment => "comment",
            Self::Host => "host code",
            Self::Kernel => "kernel",
        })
    }
}

/// The number that stands at each place.
pub struct Unit([u32; 3]);

impl Unit {
    pub fn new() -> Self {
        // Four digits, so that an edit moves no later text.
        Self([1001; 3])
    }

    /// Saves `template` as the lab's file, with a number at `place` that it never had before.
    pub fn edit(&mut self, template: &str, place: Place, lab: &Lab) {
        self.0[place as usize] += 2;
        let numbers = ["COMMENT_EDIT", "HOST_EDIT", "KERNEL_EDIT"]
            .into_iter()
            .zip(self.0);
        let text = numbers.fold(template.to_owned(), |text, (word, number)| {
            text.replace(word, &number.to_string())
        });
        lab.sandbox.write(FILE, text);
        let_settle();
    }
}

/// Waits a moment after files are written, since caches distrust one that is as new as the compile.
pub fn let_settle() {
    std::thread::sleep(Duration::from_millis(200));
}
