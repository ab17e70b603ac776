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
    let mut guesses = with_words(words);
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

/// The GPUs whose names hold all of `words`, such as `4090`, or `H1OO` with letters for digits.
fn with_words(words: &[&str]) -> Vec<Gpu> {
    let fits = |gpu: &Gpu, word: &str| {
        let is_in_name = |word: &str| {
            gpu.name
                .split(' ')
                .any(|own| own.eq_ignore_ascii_case(word))
        };
        match word.eq_ignore_ascii_case("blackwell") {
            true => gpu.capability.number >= 100,
            false => gpu::is_trim(word) || is_in_name(word) || is_in_name(&word.replace('O', "0")),
        }
    };
    let has_number = words
        .iter()
        .any(|word| word.contains(|c: char| c.is_ascii_digit()));
    // The Quadros with a bare number are too old to be meant.
    let current = Gpu::all().filter(|gpu| has_number && gpu.capability.number >= 30);
    current
        .filter(|gpu| words.iter().all(|word| fits(gpu, word)))
        .collect()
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
