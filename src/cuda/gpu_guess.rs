//! What to suggest for words that name no GPU. Names that look alike often differ in capability, as
//! A100 and A1000 do, and code built for the wrong one does not load. So likeness is not enough.

use super::{Gpu, gpu};
use crate::text::{joined, nearest};

const ASK_THE_DRIVER: &str = "name its compute capability, like 8.6; \
    `nvidia-smi --query-gpu=compute_cap --format=csv` prints it";

/// The cure for `words`, the first of which is no GPU's name nor the start of one.
pub(super) fn suggestion(words: &[&str]) -> String {
    let Some(word) = words.iter().find(|word| !gpu::is_trim(word)) else {
        return ASK_THE_DRIVER.to_owned();
    };
    let mut guesses = with_number(words);
    if guesses.is_empty() {
        guesses.extend(misspelt(word).or_else(|| of_uniform_series(word)));
    }
    match guesses.as_slice() {
        [] => ASK_THE_DRIVER.to_owned(),
        [only] => format!("did you mean {}?", only.name),
        several => {
            let labelled = |gpu: &Gpu| format!("{} ({})", gpu.name, gpu.capability);
            let several = joined(several.iter().map(labelled), ", ");
            format!("several GPUs have that number; name one of {several}")
        }
    }
}

/// The GPUs that have the first model number among `words`: `4090`, or `H1OO` with letters for digits.
fn with_number(words: &[&str]) -> Vec<Gpu> {
    let is_number = |word: &&&str| word.contains(|c: char| c.is_ascii_digit());
    let Some(number) = words.iter().find(is_number) else {
        return Vec::new();
    };
    let number = number.replace(['O', 'o'], "0");
    let has_it = |gpu: &Gpu| {
        let mut own = gpu.name.split(' ');
        own.any(|word| word.eq_ignore_ascii_case(&number))
    };
    // The Quadros with a bare number are too old to be meant.
    let is_current = |gpu: &Gpu| gpu.capability.number >= 30;
    Gpu::all().filter(has_it).filter(is_current).collect()
}

/// The GPU whose name is a word, such as Orin, and one slip away from `word`.
fn misspelt(word: &str) -> Option<Gpu> {
    let word = word.to_ascii_lowercase();
    Gpu::all().find(|gpu| {
        gpu.name.chars().all(char::is_alphabetic)
            && word.len() <= gpu.name.len() + 1
            && strsim::damerau_levenshtein(&word, &gpu.name.to_ascii_lowercase()) == 1
    })
}

/// The nearest GPU of the series that `word` is in, if the whole series has one capability, as
/// H20, H100 and H200 have.
fn of_uniform_series(word: &str) -> Option<Gpu> {
    fn series(name: &str) -> Option<&str> {
        let letters = &name[..name.find(|c: char| c.is_ascii_digit())?];
        (letters.len() == 1).then_some(letters)
    }
    let wanted = series(word)?;
    let is_member = |gpu: &Gpu| series(gpu.name).is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    let members: Vec<Gpu> = Gpu::all().filter(is_member).collect();
    let name = nearest(word, members.iter().map(|gpu| gpu.name))?;
    let guess = *members.iter().find(|gpu| gpu.name == name)?;
    let is_uniform = members.iter().all(|gpu| gpu.capability == guess.capability);
    is_uniform.then_some(guess)
}
