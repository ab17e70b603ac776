//! A source file that is edited between compiles.

use std::time::Duration;

use crate::lab::Lab;

pub const FILE: &str = "unit.cu";

/// A place in a source whose number can change.
#[derive(Clone, Copy)]
pub enum Place {
    Comment,
    Host,
    Kernel,
}

pub struct Unit {
    template: &'static str,
    revisions: [u32; 3],
}

impl Unit {
    pub fn new(template: &'static str) -> Self {
        // Four digits, so that an edit moves no later text.
        Self {
            template,
            revisions: [1001; 3],
        }
    }

    /// Saves the file in each lab, with a number at `place` that it never had before.
    pub fn edit<'a>(&mut self, place: Place, labs: impl IntoIterator<Item = &'a Lab>) {
        self.revisions[place as usize] += 2;
        let numbers = ["COMMENT_EDIT", "HOST_EDIT", "KERNEL_EDIT"]
            .into_iter()
            .zip(self.revisions);
        let text = numbers.fold(self.template.to_owned(), |text, (word, number)| {
            text.replace(word, &number.to_string())
        });
        for lab in labs {
            lab.sandbox.write(FILE, &text);
        }
        // Caches distrust a file that is as new as the compile.
        std::thread::sleep(Duration::from_millis(200));
    }
}
