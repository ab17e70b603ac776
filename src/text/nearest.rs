//! The guess behind "did you mean".

/// The candidate that a mistyped `word` most likely meant.
pub fn nearest<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    // No candidate is longer, and each character costs a pass over all of them.
    const COMPARED: usize = 64;
    let word: String = word.to_lowercase().chars().take(COMPARED).collect();
    candidates.into_iter().min_by_key(|candidate| {
        strsim::damerau_levenshtein(&word, &candidate.as_ref().to_lowercase())
    })
}

#[test]
fn only_the_start_of_a_long_word_is_compared() {
    let word = "a".repeat(64) + &"b".repeat(1000);
    let (start, whole) = ("a".repeat(64), word.clone());
    assert_eq!(nearest(&word, [&whole, &start]), Some(&start));
}
